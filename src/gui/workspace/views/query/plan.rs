//! A query's plan as boxes and arrows, each operator with its counts.

use egui::text::LayoutJob;
use egui::{Align, Rect, StrokeKind, Ui, Vec2, vec2};

use crate::PlanStep;
use crate::gui::theme::{SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, row_at};
use crate::gui::workspace::components::diagram::{Layout, Sheet};
use crate::stream::Standpoint;
use crate::wording::{counted, grouped};

const BOX: Vec2 = vec2(132.0, 82.0);

pub(super) struct PlanDiagram {
    pub steps: Vec<PlanStep>,
    links: Vec<(usize, usize)>,
    layout: Layout,
}

impl PlanDiagram {
    /// It can take longer than a frame.
    pub fn new(steps: Vec<PlanStep>) -> Self {
        let ends = steps.iter().flat_map(|step| step.inputs.iter().map(|input| (input - 1, step.number - 1)));
        let links = Vec::from_iter(ends);
        Self { layout: Layout::new(&vec![BOX; steps.len()], &links, true), links, steps }
    }

    /// `traced` is how many rows of each operator a trace has found; it is empty without one.
    pub fn ui(&self, ui: &mut Ui, sheet: &mut Sheet, standpoint: &Standpoint, traced: &[usize], picked: &mut usize) {
        let (palette, shown) = (palette(ui), sheet.ui(ui, &self.layout, "Plan"));
        let traced_in = |node: usize| traced.get(node).copied().filter(|rows| *rows > 0);
        for (route, (from, to)) in self.layout.routes.iter().zip(&self.links) {
            let is_lit = traced_in(*from).and(traced_in(*to)).is_some();
            shown.arrow(route, 1.5, if is_lit { palette.warning } else { palette.subdued });
        }
        for (node, (step, rect)) in self.steps.iter().zip(&self.layout.nodes).enumerate() {
            let (rect, label) = (shown.rect(*rect), step.stages.join(" | "));
            let counters = standpoint.counters.get(node).copied().unwrap_or_default();
            let flow = match step.inputs.is_empty() {
                true => format!("{} out", grouped(counters.rows_out)),
                false => format!("{} in, {} out", grouped(counters.rows_in), grouped(counters.rows_out)),
            };
            let held = step.keeps_state.then(|| format!("holds {}", grouped(counters.state)));
            let cost = held
                .into_iter()
                .chain([format!("{:.1} ms", counters.busy_seconds * 1000.0)])
                .collect::<Vec<_>>()
                .join(" · ");
            shown.painter().rect_filled(rect, 4.0, palette.raised);
            let response =
                row_at(&shown.ui, rect, shown.response.id.with(node), &format!("{label}: {flow}"), node == *picked);
            let outline = traced_in(node)
                .map_or(if node == *picked { palette.link } else { palette.divider }, |_| palette.warning);
            shown.painter().rect_stroke(rect, 4.0, (1.2, outline), StrokeKind::Inside);
            let line = |top: f32| {
                Rect::from_min_size(rect.min + vec2(8.0, top) * shown.zoom, vec2(BOX.x - 14.0, 18.0) * shown.zoom)
            };
            let mut heading = LayoutJob::simple(label, shown.font(bold(12.5)), palette.strong, line(0.0).width());
            heading.wrap.max_rows = 2;
            shown.painter().galley(line(6.0).min, shown.painter().layout_job(heading), palette.strong);
            Line::of(&flow, shown.font(regular(12.5)), palette.text).paint(&shown.ui, line(41.0), Align::Min);
            let last = match traced_in(node) {
                Some(rows) => Line::of(
                    &format!("{} traced", counted(rows as u64, "row")),
                    shown.font(bold(SMALL)),
                    palette.warning,
                ),
                None => Line::of(&cost, shown.font(regular(SMALL)), palette.subdued),
            };
            last.paint(&shown.ui, line(59.0), Align::Min);
            if response.on_hover_text(format!("{}\n{flow}\n{cost}", step.stages.join("\n| "))).clicked() {
                *picked = node;
            }
        }
        sheet.buttons_ui(ui, &shown, &self.layout, "Click an operator to see its rows");
    }
}
