//! One line of the reader: its columns, its text, and its buttons.

use std::ops::Range;
use std::sync::Arc;

use egui::text::LayoutJob;
use egui::{Align2, Color32, Galley, Pos2, Rect, Response, Role, Sense, TextFormat, Ui, WidgetInfo, pos2, vec2};
use foldhash::HashSet;

use super::actions::Action;
use super::columns::{Columns, Listing, ShownLine};
use super::selection::TextSelection;
use super::{Among, ReaderState, case_noun};
use crate::gui::icons;
use crate::gui::keys::spelled;
use crate::gui::theme::{mono, palette, regular};
use crate::gui::widgets::one_line;
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::components::log_colours::{category_colour, severity_colour};
use crate::wording::{counted, grouped};
use crate::{EventId, Severity, Subject};

pub(super) const LINE_HEIGHT: f32 = 18.0;
/// For the star, and for the caret of a stack trace.
const ICON_WIDTH: f32 = 16.0;
const GAP: f32 = 10.0;
const BUTTON_WIDTH: f32 = 24.0;

/// What all rows of one frame share.
pub(super) struct RowStyle<'a> {
    context: &'a ViewContext<'a>,
    listing: &'a Listing,
    state: &'a ReaderState,
    unfolded: &'a HashSet<EventId>,
    columns: Columns,
    /// Where the time, the source and the severity begin.
    lefts: [f32; 3],
    pub text_left: f32,
    view: Rect,
}

/// A row, and where its text stands on the screen.
pub(super) struct PlacedText<'a> {
    pub row: usize,
    pub shown: &'a ShownLine,
    pub rect: Rect,
    /// The part of the line's text that is laid out.
    pub bytes: Range<usize>,
    origin: Pos2,
    galley: Arc<Galley>,
}

impl PlacedText<'_> {
    pub fn byte_at(&self, pointer: Pos2) -> usize {
        let character = self.galley.cursor_from_pos(pointer - self.origin).index.0;
        let own = &self.shown.line.text[self.bytes.clone()];
        self.bytes.start + own.char_indices().nth(character).map_or(own.len(), |(at, _)| at)
    }
}

impl<'a> RowStyle<'a> {
    pub fn new(
        ui: &Ui,
        context: &'a ViewContext<'a>,
        listing: &'a Listing,
        state: &'a ReaderState,
        unfolded: &'a HashSet<EventId>,
        view: Rect,
    ) -> Self {
        let columns = Columns::new(context, listing, state.shows_headers);
        let letter = ui.painter().layout_no_wrap("0".repeat(20), mono(), Color32::PLACEHOLDER).size().x / 20.0;
        let after = |left: f32, letters: usize| {
            if letters == 0 { left } else { (left + letters as f32 * letter + GAP).round() }
        };
        let time = view.left() + ICON_WIDTH + 2.0;
        let source = after(time, columns.time) + 4.0;
        let severity = after(source, columns.source);
        let text_left = after(severity, columns.severity) + ICON_WIDTH - GAP + 2.0;
        Self { context, listing, state, unfolded, columns, lefts: [time, source, severity], text_left, view }
    }

    fn bytes(&self, ShownLine { line, .. }: &ShownLine) -> Range<usize> {
        let start = if self.state.shows_headers { 0 } else { line.header };
        start..if self.unfolded.contains(&line.id) { line.text.len() } else { line.first_line_end() }
    }

    pub fn height(&self, ui: &Ui, shown: &ShownLine) -> f32 {
        self.galley(ui, shown, None).rows.len().max(1) as f32 * LINE_HEIGHT
    }

    pub fn galley(&self, ui: &Ui, shown: &ShownLine, selected: Option<Range<usize>>) -> Arc<Galley> {
        let (palette, ShownLine { line, matches }, bytes) = (palette(ui), shown, self.bytes(shown));
        let own_colour = match line.severity {
            Some(Severity::Info) | None => palette.text,
            severity => severity_colour(ui, severity),
        };
        let format = |color, background| TextFormat {
            font_id: mono(),
            color,
            background,
            line_height: Some(LINE_HEIGHT),
            valign: egui::Align::Center,
            ..TextFormat::default()
        };
        let marked =
            matches.iter().chain(&selected).chain([&line.fields, &bytes]).flat_map(|range| [range.start, range.end]);
        let mut cuts =
            Vec::from_iter(marked.chain([line.header]).filter(|cut| (bytes.start..=bytes.end).contains(cut)));
        cuts.sort_unstable();
        cuts.dedup();
        let mut job = LayoutJob::default();
        for piece in cuts.windows(2).map(|ends| ends[0]..ends[1]) {
            let style = match piece.start {
                at if selected.as_ref().is_some_and(|own| own.contains(&at)) => {
                    format(palette.on_accent, palette.accent)
                }
                at if matches.iter().any(|own| own.contains(&at)) => format(palette.strong, palette.highlight),
                at if at < line.header || line.fields.contains(&at) => format(palette.subdued, Color32::TRANSPARENT),
                at if at >= line.first_line_end() => format(palette.text, Color32::TRANSPARENT),
                _ => format(own_colour, Color32::TRANSPARENT),
            };
            job.append(&line.text[piece], 0.0, style);
        }
        let remark = match (line.text[bytes.end..].matches('\n').count() as u64, line.bytes_left_out as u64) {
            (0, 0) => String::new(),
            (0, left_out) => format!("{} more bytes, which copying the line includes", grouped(left_out)),
            (folded, _) => format!("+{}", counted(folded, "line")),
        };
        let hides_match = matches.iter().any(|own| own.start >= bytes.end);
        job.append(
            &remark,
            GAP,
            format(palette.link, if hides_match { palette.highlight } else { Color32::TRANSPARENT }),
        );
        job.wrap.max_width =
            if self.state.wraps { (self.view.right() - self.text_left - 4.0).max(80.0) } else { f32::INFINITY };
        ui.painter().layout_job(job)
    }

    pub fn place<'t>(&self, ui: &Ui, row: usize, shown: &'t ShownLine, rect: Rect, scrolled: f32) -> PlacedText<'t> {
        let origin = pos2((self.text_left - scrolled).round(), rect.top());
        PlacedText { row, shown, rect, bytes: self.bytes(shown), origin, galley: self.galley(ui, shown, None) }
    }

    pub fn background_ui(
        &self,
        ui: &Ui,
        text: &PlacedText<'_>,
        is_selected: bool,
        selection: Option<&TextSelection>,
    ) -> Response {
        let (palette, line) = (palette(ui), &text.shown.line);
        let response = ui.interact(text.rect, ui.scope_id().with(line.id), Sense::CLICK | Sense::DRAG);
        response.widget_info(|| {
            WidgetInfo::selected(Role::Button, true, is_selected, one_line(&line.text[text.bytes.clone()], 600))
        });
        let fill = match line.severity {
            _ if is_selected || selection.is_some_and(|own| own.holds_whole(text.row)) => palette.selection,
            _ if response.contains_pointer() => palette.raised,
            // The other lines of the selected request.
            _ if self.context.selection.instance().is_some_and(|case| self.listing.lines.is_in(text.row, case.id)) => {
                palette.selection.gamma_multiply(0.6)
            }
            Some(Severity::Error | Severity::Fatal) => palette.error.gamma_multiply(0.07),
            _ => Color32::TRANSPARENT,
        };
        ui.painter().rect_filled(text.rect, 0.0, fill);
        response
    }

    pub fn contents_ui(
        &self,
        ui: &mut Ui,
        text: &PlacedText<'_>,
        response: &Response,
        is_selected: bool,
        selection: Option<&TextSelection>,
        actions: &mut Vec<Action>,
    ) {
        let (row, line) = (text.row, &text.shown.line);
        self.paint_columns(ui, text);
        let galley = self.galley(ui, text.shown, selection.and_then(|own| own.bytes_in(row)));
        ui.painter().with_clip_rect(self.view.with_min_x(self.text_left)).galley(
            text.origin,
            galley,
            Color32::PLACEHOLDER,
        );
        actions.extend((response.clicked() && !response.double_clicked()).then_some(Action::Select(row)));

        let cell = |right: f32, width: f32| {
            Rect::from_min_size(pos2(right - width, text.rect.top()), vec2(width, LINE_HEIGHT))
        };
        if line.first_line_end() < line.text.len() {
            let (icon, name) =
                if self.unfolded.contains(&line.id) { (icons::DOWN, "Fold") } else { (icons::NEXT, "Unfold") };
            let caret = icon_ui(ui, response, cell(self.text_left, ICON_WIDTH), icon, name, "Space");
            actions.extend(caret.then_some(Action::Fold(row)));
        }
        let is_starred = self.context.note(Subject::Event(line.id)).is_some_and(|note| note.starred);
        let offers = [
            Some((
                icons::STAR,
                if is_starred { "Take the star off this line" } else { "Star this line" },
                "M",
                Action::Star(row),
            )),
            line.pattern.is_some().then_some((icons::HIDE, "Hide lines like this", "H", Action::Hide(row))),
            Some((icons::CONTEXT, "Show in context", "C", Action::Context(row, Among::All))),
        ];
        let is_idle = !selection.is_some_and(TextSelection::is_dragged);
        if (ui.rect_contains_pointer(text.rect) && is_idle) || is_selected {
            let bar = cell(text.rect.right(), BUTTON_WIDTH * offers.iter().flatten().count() as f32);
            ui.painter().rect_filled(bar, 3.0, palette(ui).input);
            for (number, &(icon, name, key, action)) in offers.iter().flatten().enumerate() {
                let rect = cell(bar.right() - number as f32 * BUTTON_WIDTH, BUTTON_WIDTH);
                actions.extend(icon_ui(ui, response, rect, icon, name, key).then_some(action));
            }
        }
        response.context_menu(|ui| {
            let of_case = format!("All lines of its {}", case_noun(self.context));
            let more = [
                (!self.context.info.correlations.is_empty()).then_some((
                    of_case.as_str(),
                    "R",
                    Action::Context(row, Among::Case),
                )),
                line.pattern.is_some().then_some(("Only lines like this", "", Action::OnlyPattern(row))),
                (self.columns.source > 0).then_some(("Only this source", "", Action::OnlySource(row))),
                Some(("Copy the line", "Ctrl+C", Action::CopyRows(row, row))),
            ];
            let offers = offers.iter().rev().flatten().map(|&(_, name, key, action)| (name, key, action));
            for (name, key, action) in offers.chain(more.into_iter().flatten()) {
                actions.extend(
                    ui.add(egui::Button::new(name).shortcut_text(spelled(ui, key))).clicked().then_some(action),
                );
            }
            ui.separator();
            crate::gui::widgets::weak(ui, "Double-click a value to extract it or search for it");
        });
    }

    fn paint_columns(&self, ui: &Ui, text: &PlacedText<'_>) {
        let (palette, painter, line, top) = (palette(ui), ui.painter(), &text.shown.line, text.rect.top());
        let middle = top + LINE_HEIGHT / 2.0;
        if self.listing.lines.stands_out(text.row) {
            painter.rect_filled(
                text.rect.with_max_x(self.lefts[1].max(self.lefts[0] + 8.0) - 9.0),
                0.0,
                palette.highlight,
            );
        }
        if let Some(note) = self.context.note(Subject::Event(line.id)) {
            let icon = if note.starred { icons::STAR } else { icons::NOTE };
            painter.text(
                pos2(self.view.left() + 2.0, middle),
                Align2::LEFT_CENTER,
                icon,
                regular(13.0),
                palette.warning,
            );
        }
        let severity =
            line.severity.map_or("", |own| ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"][own as usize]);
        let cells = [
            (self.columns.time, self.columns.time_text(self.context, line.time), palette.subdued),
            (self.columns.source, self.listing.labels[line.source].clone(), category_colour(ui, line.source)),
            (self.columns.severity, severity.to_owned(), severity_colour(ui, line.severity)),
        ];
        for (left, (_, content, colour)) in self.lefts.into_iter().zip(cells).filter(|(_, (width, ..))| *width > 0) {
            let format = TextFormat {
                line_height: Some(LINE_HEIGHT),
                valign: egui::Align::Center,
                ..TextFormat::simple(mono(), colour)
            };
            painter.galley(pos2(left, top), painter.layout_job(LayoutJob::single_section(content, format)), colour);
        }
        if self.columns.source > 0 {
            painter.vline(
                self.lefts[1] - 5.0,
                text.rect.y_range().shrink(1.0),
                (2.0, category_colour(ui, line.source)),
            );
            let cell = Rect::from_x_y_ranges(self.lefts[1]..=self.lefts[2], text.rect.y_range());
            let hover = ui.interact(cell, ui.scope_id().with((line.id, "source")), Sense::hover());
            hover.on_hover_text(one_line(&self.listing.sources[line.source], 300));
        }
    }
}

/// A small button on a row. Returns whether it was clicked.
fn icon_ui(ui: &Ui, row: &Response, rect: Rect, icon: &str, name: &str, key: &str) -> bool {
    let response = ui.interact(rect, row.id.with(icon), Sense::CLICK);
    response.widget_info(|| WidgetInfo::labeled(Role::Button, true, name));
    let colour = if response.hovered() { palette(ui).strong } else { palette(ui).link };
    ui.painter().text(rect.center(), Align2::CENTER_CENTER, icon, regular(14.0), colour);
    response.on_hover_text(format!("{name} ({key})")).clicked()
}
