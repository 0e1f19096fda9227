//! Scrolls through millions of lines of unequal height.
//!
//! The place is a row and an offset into it, so only the rows in view are ever measured.

use std::ops::Range;

use egui::{Rect, Ui, UiBuilder, pos2, vec2};
use foldhash::HashSet;

use super::ReaderState;
use super::actions::Action;
use super::columns::{Listing, ShownLine};
use super::row::{LINE_HEIGHT, RowStyle};
use super::scroll_bars::{self, BAR_WIDTH};
use super::selection::TextSelection;
use crate::gui::jobs::{Job, Jobs, Shared, finished};
use crate::gui::widgets::error_ui;
use crate::gui::workspace::ViewContext;
use crate::{Error, EventId, LogLine, Subject, Time};

/// So many rows are read beyond those in view, on either side.
const READ_AHEAD: usize = 96;
/// In points. A wheel that spins faster only loses some of its way.
const LONGEST_SCROLL: f32 = 4000.0;

/// The view begins `offset` points plus `screens` of its own height below the top of `row`.
#[derive(Clone, Copy, Default)]
struct Top {
    row: usize,
    offset: f32,
    screens: f32,
}

/// A place that outlasts the rows' numbers.
#[derive(Clone, Copy)]
pub(super) enum Bookmark {
    At(EventId, f32),
    /// Where new lines come in.
    End,
}

struct Page {
    listing: Shared<Listing>,
    first: usize,
    lines: Vec<ShownLine>,
    /// Where it was last shown. It stays so until the rows that the user has moved to are read.
    top: Top,
}

impl Page {
    fn line(&self, row: usize) -> Option<&ShownLine> {
        self.lines.get(row.checked_sub(self.first)?)
    }

    fn holds(&self, listing: &Shared<Listing>, rows: &Range<usize>) -> bool {
        self.listing == *listing && self.first <= rows.start && rows.end <= self.first + self.lines.len()
    }

    /// The same place with its offset inside its row, and with no room left below the last line.
    fn settled(&self, top: Top, view_height: f32, height: impl Fn(&ShownLine) -> f32) -> Top {
        let height = |row: usize| self.line(row).map(&height);
        let inside = |mut row: usize, mut offset: f32| {
            while let Some(above) = row.checked_sub(1).filter(|_| offset < 0.0).and_then(height) {
                (row, offset) = (row - 1, offset + above);
            }
            while let Some(own) = height(row).filter(|own| offset >= *own) {
                (row, offset) = (row + 1, offset - own);
            }
            Top { row, offset: offset.max(0.0), screens: 0.0 }
        };
        let top = inside(top.row, top.offset + top.screens * view_height);
        let (mut filled, mut below) = (-top.offset, (top.row..).map_while(height));
        while let Some(own) = (filled < view_height).then(|| below.next()).flatten() {
            filled += own;
        }
        if filled < view_height { inside(top.row, top.offset + filled - view_height) } else { top }
    }
}

pub(super) struct Pane {
    pub listing: Shared<Listing>,
    top: Top,
    /// How far the text is scrolled sideways, in points.
    pub left: f32,
    page: Option<Page>,
    reading: Option<Job<Page>>,
    error: Option<Error>,
    /// The rows that were wholly in view.
    pub in_view: Range<usize>,
    pub unfolded: HashSet<EventId>,
    pub selection: Option<TextSelection>,
    pub copying: Option<Job<String>>,
}

impl Pane {
    pub fn new(listing: Shared<Listing>) -> Self {
        Self {
            listing,
            top: Top::default(),
            left: 0.0,
            page: None,
            reading: None,
            error: None,
            in_view: 0..0,
            unfolded: HashSet::default(),
            selection: None,
            copying: None,
        }
    }

    pub fn turn_to(&mut self, listing: Shared<Listing>, jobs: &Jobs) {
        jobs.discard(std::mem::replace(&mut self.listing, listing));
        (self.reading, self.error, self.selection, self.in_view) = (None, None, None, 0..0);
    }

    pub fn bookmark(&self, is_following: bool) -> Option<Bookmark> {
        let lines = &self.listing.lines;
        match lines.id(self.top.row) {
            Some(id) if !is_following || self.in_view.end < lines.count() => Some(Bookmark::At(id, self.top.offset)),
            _ => is_following.then_some(Bookmark::End),
        }
    }

    pub fn open_at(&mut self, bookmark: Bookmark) {
        let lines = &self.listing.lines;
        self.top = match bookmark {
            Bookmark::At(id, offset) => Top { row: lines.row_near(id).unwrap_or(0), offset, screens: 0.0 },
            Bookmark::End => Top { row: lines.count(), ..Top::default() },
        };
    }

    pub fn put_on_top(&mut self, row: usize) {
        self.top = Top { row, ..Top::default() };
    }

    /// A little above the middle, since what follows a line is read more than what leads to it.
    pub fn centre(&mut self, row: usize) {
        self.top = Top { row, offset: 0.0, screens: -0.4 };
    }

    /// Scrolls no further than it must to a neighbour, and centres a row that is far away.
    pub fn reveal(&mut self, row: usize) {
        match row {
            _ if self.in_view.contains(&row) => {}
            _ if row + 1 == self.in_view.start => self.put_on_top(row),
            _ if row == self.in_view.end => self.top = Top { row: row + 1, offset: 0.0, screens: -1.0 },
            _ => self.centre(row),
        }
    }

    /// Whether the row is in view, or the view is on its way there.
    pub fn is_near(&self, row: usize) -> bool {
        self.in_view.contains(&row) || self.top.row.abs_diff(row) <= 1
    }

    pub fn turn_page(&mut self, screens: f32) {
        self.top.screens = (self.top.screens + screens).clamp(-4.0, 4.0);
    }

    /// The line in a row, if it has been read.
    pub fn line(&self, row: usize) -> Option<&LogLine> {
        Some(&self.page.as_ref().filter(|page| page.listing == self.listing)?.line(row)?.line)
    }

    pub fn stretch(&self) -> Option<[Time; 2]> {
        let mut times = self.in_view.clone().filter_map(|row| self.listing.lines.time(row));
        times.next().map(|first| [first, times.next_back().unwrap_or(first)])
    }

    /// The rows that can come into view from the present place, and `more` on either side.
    fn rows_in_reach(&self, view_height: f32, more: usize) -> Range<usize> {
        let distance = self.top.offset + self.top.screens * view_height;
        let [above, below] =
            [-distance, distance].map(|own| ((own.max(0.0) + view_height) / LINE_HEIGHT) as usize + 2 + more);
        self.top.row.saturating_sub(above)..self.listing.lines.count().min(self.top.row + below)
    }

    /// One page is read at a time, and each is shown, so that the text keeps up with a dragged scroll bar.
    fn keep_page_current(&mut self, jobs: &Jobs, view_height: f32) {
        match finished(&mut self.reading) {
            Some(Ok(page)) => self.page = Some(page),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        let soon = self.rows_in_reach(view_height, READ_AHEAD / 3);
        if self.reading.is_none()
            && self.error.is_none()
            && !self.page.as_ref().is_some_and(|page| page.holds(&self.listing, &soon))
        {
            let (listing, rows, top) = (self.listing.clone(), self.rows_in_reach(view_height, READ_AHEAD), self.top);
            self.reading =
                Some(jobs.start(move |_| Ok(Page { first: rows.start, lines: listing.read(rows)?, listing, top })));
        }
    }

    pub fn ui(
        &mut self,
        ui: &mut Ui,
        context: &ViewContext<'_>,
        state: &ReaderState,
        selected: Option<Subject>,
        actions: &mut Vec<Action>,
    ) {
        match finished(&mut self.copying) {
            Some(Ok(text)) => ui.ctx().copy_text(text),
            Some(Err(error)) => self.error = Some(error),
            None => {}
        }
        self.error.iter().for_each(|error| error_ui(ui, error));
        let (id, whole) = ui.allocate_space(ui.available_size());
        let (rect, track) = whole.split_left_right_at_x(whole.right() - BAR_WIDTH);
        let (rect, side_track) = rect.split_top_bottom_at_y(rect.bottom() - if state.wraps { 0.0 } else { BAR_WIDTH });
        if ui.rect_contains_pointer(whole) {
            let wheel = ui.input_mut(|input| std::mem::take(&mut input.smooth_scroll_delta));
            (self.top.offset, self.left) =
                ((self.top.offset - wheel.y).clamp(-LONGEST_SCROLL, LONGEST_SCROLL * 4.0), self.left - wheel.x);
        }
        if let Some(row) = scroll_bars::rows_ui(ui, id.with("rows"), track, &self.listing.lines, &self.in_view) {
            self.put_on_top(row);
        }
        self.keep_page_current(context.jobs, rect.height());
        let Some(mut page) = self.page.take() else { return };

        let mut inner = ui.new_child(UiBuilder::new().max_rect(rect));
        inner.shrink_clip_rect(rect);
        let listing = page.listing.clone();
        let style = RowStyle::new(&inner, context, &listing, state, &self.unfolded, rect);
        let is_current = page.holds(&self.listing, &self.rows_in_reach(rect.height(), 0));
        page.top = page
            .settled(if is_current { self.top } else { page.top }, rect.height(), |shown| style.height(&inner, shown));
        let mut rows = Vec::new();
        let mut y = rect.top() - page.top.offset.round();
        for (row, shown) in (page.top.row..).map_while(|row| Some((row, page.line(row)?))) {
            if y >= rect.bottom() {
                break;
            }
            let height = style.height(&inner, shown);
            rows.push((row, shown, Rect::from_min_size(pos2(rect.left(), y), vec2(rect.width(), height))));
            y += height;
        }
        let widest = rows.iter().map(|(_, shown, _)| style.galley(&inner, shown, None).size().x).fold(0.0, f32::max);
        self.left = scroll_bars::sideways_ui(
            ui,
            id.with("sideways"),
            side_track.with_min_x(style.text_left),
            widest,
            self.left,
        );

        let mut own_actions = Vec::new();
        for &(row, shown, row_rect) in &rows {
            let is_selected = selected == Some(Subject::Event(shown.line.id));
            let text = style.place(&inner, row, shown, row_rect, self.left);
            let response = style.background_ui(&inner, &text, is_selected, self.selection.as_ref());
            TextSelection::follow_pointer(&mut self.selection, &inner, &response, &text);
            style.contents_ui(&mut inner, &text, &response, is_selected, self.selection.as_ref(), &mut own_actions);
        }
        if page.listing == self.listing {
            actions.append(&mut own_actions);
            let mut whole_rows =
                rows.iter().filter(|(.., own)| rect.expand(0.5).contains_rect(*own)).map(|(row, ..)| *row);
            let first = whole_rows.next().unwrap_or(page.top.row);
            self.in_view = first..listing.lines.count().min(whole_rows.next_back().unwrap_or(first) + 1);
        }
        if is_current {
            let pulled = self.selection.as_ref().map_or(0.0, |selection| selection.pull(ui, rect));
            self.top = Top { offset: page.top.offset + pulled, ..page.top };
        }
        self.selection.iter().for_each(|selection| selection.offer_ui(ui, rect, actions));
        self.page = Some(page);
    }
}
