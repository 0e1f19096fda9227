//! The list of variants, the commonest first, each with the names of its steps.

use egui::text::{LayoutJob, TextWrapping};
use egui::{Align, Rect, Response, TextFormat, Ui, vec2};

use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, one_line, row_at, title};
use crate::gui::workspace::components::diagram::rough_width;
use crate::gui::workspace::components::virtual_list::VirtualList;
use crate::wording::{counted, grouped};
use crate::{Flow, Scale, Variant};

const HEADING_HEIGHT: f32 = 22.0;
const LINE_HEIGHT: f32 = 16.0;
const MOST_LINES: usize = 3;
/// So many of the commonest variants decide how many lines each gets.
const MEASURED_VARIANTS: usize = 8;
const MOST_NAMED: usize = 36;

#[derive(Default)]
pub(super) struct VariantList(VirtualList);

impl VariantList {
    /// Returns the variant under the pointer, and the one that was clicked.
    pub fn ui(&mut self, ui: &mut Ui, flow: &Flow, selected: Option<usize>) -> (Option<usize>, Option<usize>) {
        let variants = counted(flow.variants.len() as u64, "variant");
        title(ui, format!("{variants} of {}", flow.noun.counted(flow.instances)), BODY);
        let width = |variant| names(flow, variant).iter().map(|name| rough_width(name) + 16.0).sum::<f32>();
        let widest = flow.variants.iter().take(MEASURED_VARIANTS).map(width).fold(0.0, f32::max);
        let lines = ((widest / (ui.available_width() - 26.0)).ceil() as usize).clamp(1, MOST_LINES);
        let (height, mut hovered, mut clicked) = (HEADING_HEIGHT + lines as f32 * LINE_HEIGHT + 10.0, None, None);
        self.0.ui(ui, flow.variants.len() as f64 * f64::from(height), |ui, visible| {
            for index in visible.rows(0.0, height, flow.variants.len()) {
                let rect = visible.rect(index as f64 * f64::from(height), height - 2.0);
                let response = variant_ui(ui, flow, index, rect, selected == Some(index));
                hovered = response.hovered().then_some(index).or(hovered);
                clicked = response.clicked().then_some(index).or(clicked);
            }
        });
        (hovered, clicked)
    }
}

/// The first steps' names. A step that follows itself is named once, as `Call ×3`.
fn names(flow: &Flow, variant: &Variant) -> Vec<String> {
    let mut runs = variant.steps.chunk_by(|a, b| a == b);
    let name = |run: &[u32]| {
        let name = one_line(&flow.nodes[run[0] as usize].name, 48);
        if run.len() > 1 { format!("{name} ×{}", run.len()) } else { name }
    };
    let mut names: Vec<String> = runs.by_ref().take(MOST_NAMED).map(name).collect();
    names.extend(runs.next().map(|_| "…".into()));
    names
}

fn variant_ui(ui: &Ui, flow: &Flow, index: usize, rect: Rect, is_selected: bool) -> Response {
    let (palette, variant) = (palette(ui), &flow.variants[index]);
    let (names, share) = (names(flow, variant), variant.count as f64 / flow.instances as f64);
    let name = format!("Variant {}: {}", names.join(" → "), flow.noun.counted(variant.count));
    let response = row_at(ui, rect, ui.scope_id().with(index), &name, is_selected);
    let inner = rect.shrink2(vec2(8.0, 3.0));
    let (top, bottom) = inner.split_top_bottom_at_y(inner.top() + HEADING_HEIGHT);
    let facts = format!(
        "{}  ·  {}",
        counted(variant.steps.len() as u64, "step"),
        Scale::Span.show_figure(variant.elapsed.median)
    );
    let mut counts = Line::of(&grouped(variant.count), bold(BODY), palette.strong);
    counts.push(
        8.0,
        &if share < 0.001 { String::new() } else { format!("{:.1}%", share * 100.0) },
        regular(12.0),
        palette.text,
    );
    counts.paint(ui, Line::of(&facts, regular(SMALL), palette.subdued).paint(ui, top, Align::Max), Align::Min);
    ui.painter().hline(top.x_range(), rect.bottom(), (1.0, palette.raised));
    let share_width = (top.width() * share as f32).max(2.0);
    ui.painter().hline(top.left()..=top.left() + share_width, rect.bottom(), (2.0, palette.accent));

    let wrap = TextWrapping {
        max_width: bottom.width(),
        max_rows: (bottom.height() / LINE_HEIGHT) as usize,
        ..TextWrapping::default()
    };
    let mut job = LayoutJob { wrap, ..LayoutJob::default() };
    for (place, name) in names.iter().enumerate() {
        let format = |color| TextFormat {
            font_id: regular(12.0),
            color,
            line_height: Some(LINE_HEIGHT),
            ..TextFormat::default()
        };
        job.append(if place == 0 { "" } else { " → " }, 0.0, format(palette.subdued));
        job.append(name, 0.0, format(palette.text));
    }
    let galley = ui.painter().layout_job(job);
    let is_cut = galley.elided;
    ui.painter().galley(bottom.min.round(), galley, palette.text);
    if is_cut { response.on_hover_text(names.join("\n")) } else { response }
}
