//! A text input that offers ways to go on typing.

use std::sync::Arc;

use egui::text::{CCursor, CCursorRange, LayoutJob};
use egui::text_edit::TextEditOutput;
use egui::{
    Align, EventFilter, FontId, Galley, Id, Key, Margin, Modifiers, Popup, Response, RichText, Stroke, TextBuffer,
    TextEdit, TextFormat, Ui, vec2,
};

use super::function_help::spelling_ui;
use super::jobs::{Jobs, Latest};
use super::theme::{BODY, palette, regular};
use super::widgets::{Line, row};
use crate::expr::open_call;
use crate::wording::grouped;
use crate::{Completion, CompletionKind, Completions, Error, Result};

/// How the input looks.
pub(super) struct Look<'a> {
    /// For screen readers, and for giving it the focus.
    pub name: &'static str,
    pub hint: &'a str,
    pub icon: Option<&'a str>,
    pub font: FontId,
    /// With more than one it wraps, and Enter begins a new line.
    pub rows: usize,
    /// Its place is underlined, if it is about the text.
    pub error: Option<&'a Error>,
}

#[derive(Default)]
pub(super) struct Completer {
    /// Keyed by the text and the cursor in bytes; the answer remembers the text.
    offers: Latest<(String, usize), (String, Completions)>,
    /// Typing opens the list, and anything else closes it.
    is_open: bool,
    highlighted: Option<usize>,
    cursor: usize,
}

impl Completer {
    /// Whether the list is on show, and so has the arrow keys, Tab and Escape.
    pub fn is_showing(&self) -> bool {
        self.is_open && self.offers.value.as_ref().is_some_and(|(_, found)| !found.offers.is_empty())
    }

    /// `complete` is called on another thread, with the text and the cursor.
    pub fn ui<C>(
        &mut self,
        ui: &mut Ui,
        jobs: &Jobs,
        look: &Look<'_>,
        text: &mut String,
        complete: impl FnOnce() -> C,
    ) -> Response
    where
        C: FnOnce(&str, usize) -> Result<Completions> + Send + 'static,
    {
        let is_showing = self.is_showing();
        let mut chosen = if is_showing { self.read_keys(ui) } else { None };
        let keys = EventFilter { tab: is_showing, escape: is_showing, horizontal_arrows: true, vertical_arrows: true };
        let output = input_ui(ui, look, text, keys);
        let response = output.response.response.clone().accessible_name(look.name);
        let at = output.cursor_range.map(|range| range.primary);
        if response.changed() {
            (self.is_open, self.highlighted) = (true, None);
        }
        if let Some(cursor) =
            at.map(|at| text.char_indices().nth(at.index.into()).map_or(text.len(), |(offset, _)| offset))
        {
            self.is_open &= response.changed() || cursor == self.cursor;
            self.cursor = cursor;
        }
        self.is_open &= !ui.input(|input| input.key_pressed(Key::Enter));
        let call = text.get(..self.cursor).filter(|_| response.has_focus() && look.icon.is_none()).and_then(open_call);
        if let Some(call) = call.as_ref().filter(|_| !self.is_showing()) {
            let help = Popup::from_response(&response).id(response.id.with("help")).kind(egui::PopupKind::Tooltip);
            help.sense(egui::Sense::hover()).width(320.0).show(|ui| spelling_ui(ui, call));
        }
        if !self.is_open {
            self.offers = Latest::default();
            return response;
        }
        self.offers.ask(&jobs.urgent(), &(text.clone(), self.cursor), || {
            let complete = complete();
            move |(text, cursor): (String, usize), _: &_| complete(&text, cursor).map(|found| (text, found))
        });
        let Some((asked, found)) = self.offers.value.clone().filter(|(_, found)| !found.offers.is_empty()) else {
            self.is_open = response.has_focus();
            return response;
        };

        let start = CCursor::new(text.get(..found.replaces.start).unwrap_or(text).chars().count());
        let word = output.galley.pos_from_cursor(start).translate(output.galley_pos.to_vec2());
        let left = (word.left() - 12.0).clamp(response.rect.left(), response.rect.right());
        let top = if look.rows > 1 { word.bottom() } else { response.rect.bottom() } + 2.0;
        let list = Popup::from_response(&response)
            .at_position(egui::pos2(left, top))
            .accessible_name("Completions")
            .show(|ui| {
                ui.set_width(320.0);
                ui.spacing_mut().item_spacing.y = 0.0;
                let clicked = found
                    .offers
                    .iter()
                    .enumerate()
                    .filter(|(index, offer)| offer_ui(ui, offer, self.highlighted == Some(*index)));
                chosen = clicked.last().map(|(index, _)| index).or(chosen);
                let offer = found.offers.get(self.highlighted.unwrap_or(0));
                let function = offer.filter(|offer| offer.kind == CompletionKind::Function);
                if let Some(spelling) = function.and_then(|offer| open_call(&offer.text)).or(call) {
                    ui.separator();
                    spelling_ui(ui, &spelling);
                }
            });
        self.is_open = response.has_focus() || list.is_some_and(|list| list.response.contains_pointer());
        if let Some(offer) = chosen.and_then(|index| found.offers.get(index)).filter(|_| asked == *text) {
            text.replace_range(found.replaces.clone(), &offer.text);
            self.cursor = found.replaces.start + offer.text.len();
            Self::put_cursor(ui, response.id, &text[..self.cursor]);
            response.request_focus();
            // A field leads on to its values.
            (self.is_open, self.highlighted) = (offer.text.ends_with('='), None);
        }
        response
    }

    /// Puts an input's cursor after `before`, the beginning of its text.
    pub fn put_cursor(ui: &Ui, input: Id, before: &str) {
        let mut state = TextEdit::load_state(ui.ctx(), input).unwrap_or_default();
        state.cursor.set_char_range(Some(CCursorRange::one(CCursor::end_of_str(before))));
        state.store(ui.ctx(), input);
    }

    /// Returns the offer that a key has taken.
    fn read_keys(&mut self, ui: &Ui) -> Option<usize> {
        let count = self.offers.value.as_ref()?.1.offers.len();
        let pressed = |key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key));
        if pressed(Key::ArrowDown) {
            self.highlighted = Some(self.highlighted.map_or(0, |index| (index + 1) % count));
        }
        if pressed(Key::ArrowUp) {
            self.highlighted = Some(self.highlighted.map_or(count - 1, |index| (index + count - 1) % count));
        }
        self.is_open &= !pressed(Key::Escape);
        if pressed(Key::Tab) { self.highlighted.or(Some(0)) } else { self.highlighted.filter(|_| pressed(Key::Enter)) }
    }
}

fn input_ui(ui: &mut Ui, look: &Look<'_>, text: &mut String, keys: EventFilter) -> TextEditOutput {
    let (mut layouter, size) = (underlining(look.error, look.font.clone()), look.font.size);
    let mut layouter =
        |ui: &Ui, text: &dyn TextBuffer, width| layouter(ui, text, if look.rows > 1 { width } else { f32::INFINITY });
    if look.rows > 1 {
        TextEdit::multiline(text).desired_rows(look.rows)
    } else {
        TextEdit::singleline(text).return_key(None)
    }
    .id(Id::unique(look.name))
    .font(look.font.clone())
    .prefix(
        RichText::new(look.icon.map_or(String::new(), |icon| format!("{icon} "))).size(size).color(palette(ui).subdued),
    )
    .hint_text(RichText::new(look.hint).font(regular(size)))
    .margin(if look.icon.is_some() { Margin::symmetric(10, 7) } else { Margin::symmetric(4, 5) })
    .desired_width(ui.available_width())
    .event_filter(keys)
    .layouter(&mut layouter)
    .show(ui)
}

/// True when it is clicked.
fn offer_ui(ui: &mut Ui, offer: &Completion, is_highlighted: bool) -> bool {
    let palette = palette(ui);
    let kind = match offer.kind {
        CompletionKind::Metric => "metric",
        CompletionKind::Field => "field",
        CompletionKind::Type => "type",
        CompletionKind::Function => "function",
        CompletionKind::Query => "named query",
        CompletionKind::Stage | CompletionKind::Value | CompletionKind::Word => "",
    };
    let count = offer.count.map_or(String::new(), grouped);
    let response = row(ui, 24.0, format!("Complete {} {count}", offer.label).trim_end(), is_highlighted);
    let rest =
        Line::of(&count, regular(12.0), palette.subdued).paint(ui, response.rect.shrink2(vec2(6.0, 0.0)), Align::Max);
    let mut line = Line::of(&offer.label, regular(BODY), palette.strong);
    line.push(8.0, kind, regular(12.0), palette.subdued);
    line.paint(ui, rest, Align::Min);
    response.clicked()
}

/// Lays out an input's text with the place of `error` marked, if the error is about that text.
fn underlining(error: Option<&Error>, font: FontId) -> impl FnMut(&Ui, &dyn TextBuffer, f32) -> Arc<Galley> {
    move |ui, text, width| {
        let (palette, text) = (palette(ui), text.as_str());
        let faulty = match error {
            Some(Error::Syntax(error)) if error.text == text => error.span.clone(),
            _ => 0..0,
        };
        let plain = TextFormat::simple(font.clone(), palette.strong);
        let marked = TextFormat { color: palette.error, underline: Stroke::new(2.0, palette.error), ..plain.clone() };
        let mut job = LayoutJob::default();
        job.wrap.max_width = width;
        for (part, format) in [(0..faulty.start, &plain), (faulty.clone(), &marked), (faulty.end..text.len(), &plain)] {
            job.append(text.get(part).unwrap_or_default(), 0.0, format.clone());
        }
        ui.painter().layout_job(job)
    }
}
