//! The list of variants, the commonest first.

use egui::{Align, Rect, Ui, vec2};

use super::{Lit, mark_of};
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, one_line, row_at, title};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::components::virtual_list::VirtualList;
use crate::wording::{counted, grouped};
use crate::{Flow, Refinement, Scale};

const ROW_HEIGHT: f32 = 48.0;
const MARK_WIDTH: f32 = 12.0;
const MOST_TOLD: usize = 30;

/// Returns what narrows the search to the variant that was clicked.
pub(super) fn variants_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    flow: &Flow,
    lit: Option<&Lit>,
) -> Option<Refinement> {
    title(
        ui,
        format!("{} of {}", counted(flow.variants.len() as u64, "variant"), counted(flow.instances, "instance")),
        BODY,
    );
    let (id, mut chosen) = (ui.scope_id().with("variants"), None);
    let mut list: VirtualList = ui.data(|data| data.get_temp(id)).unwrap_or_default();
    list.ui(ui, flow.variants.len() as f64 * f64::from(ROW_HEIGHT), |ui, viewport| {
        for index in viewport.rows(0.0, ROW_HEIGHT, flow.variants.len()) {
            let rect = viewport.rect(index as f64 * f64::from(ROW_HEIGHT), ROW_HEIGHT - 2.0);
            if variant_ui(ui, context, flow, index, rect, lit.is_some_and(|[.., variants]| variants.contains(&index))) {
                chosen = Some(flow.hits_of_variant(&flow.variants[index]));
            }
        }
    });
    ui.data_mut(|data| data.insert_temp(id, list));
    chosen
}

/// True when it is clicked.
fn variant_ui(ui: &Ui, context: &ViewContext<'_>, flow: &Flow, index: usize, rect: Rect, is_lit: bool) -> bool {
    let (palette, variant) = (palette(ui), &flow.variants[index]);
    let (steps, share) = (counted(variant.steps.len() as u64, "step"), variant.count as f64 / flow.instances as f64);
    let response = row_at(
        ui,
        rect,
        ui.scope_id().with(index),
        &format!("Variant {}: {} with {steps}", index + 1, counted(variant.count, "instance")),
        is_lit,
    );
    let (top, bottom) = rect.shrink2(vec2(8.0, 4.0)).split_top_bottom_at_fraction(0.5);
    let facts = format!("{steps}  ·  {}", Scale::Span.show_figure(variant.median_seconds));
    let mut counts = Line::of(&grouped(variant.count), bold(BODY), palette.strong);
    counts.push(
        8.0,
        &if share < 0.0005 { String::new() } else { format!("{:.1}%", share * 100.0) },
        regular(12.0),
        palette.text,
    );
    counts.paint(ui, Line::of(&facts, regular(SMALL), palette.subdued).paint(ui, top, Align::Max), Align::Min);
    ui.painter().hline(top.x_range(), rect.bottom(), (1.0, palette.raised));
    ui.painter().hline(
        top.left()..=top.left() + (top.width() * share as f32).max(2.0),
        rect.bottom(),
        (2.0, palette.accent),
    );

    let room = (bottom.width() / MARK_WIDTH) as usize;
    let painted = if variant.steps.len() > room { room.saturating_sub(4) } else { room };
    for (place, &step) in variant.steps.iter().take(painted).enumerate() {
        let (mark, left) = (mark_of(context, flow, step as usize), bottom.left() - 2.0 + place as f32 * MARK_WIDTH);
        let own = Rect::from_x_y_ranges(left..=left + MARK_WIDTH, bottom.y_range());
        context.offer_type_menu(ui, own, &flow.nodes[step as usize].name);
        mark.paint(
            ui.painter(),
            bottom.left_center() + vec2(4.0 + place as f32 * MARK_WIDTH, 0.0),
            4.0,
            mark.colour(ui),
        );
    }
    if let more @ 1.. = variant.steps.len().saturating_sub(painted) {
        Line::of(&format!("+{}", grouped(more as u64)), regular(SMALL), palette.subdued).paint(ui, bottom, Align::Max);
    }
    let response = response.on_hover_ui(|ui| {
        ui.spacing_mut().item_spacing.y = 1.0;
        for &step in variant.steps.iter().take(MOST_TOLD) {
            let (_, rect) = ui.allocate_space(vec2(240.0, 16.0));
            Line::of(&one_line(&flow.nodes[step as usize].name, 60), regular(12.0), palette.text).paint(
                ui,
                mark_of(context, flow, step as usize).lead(ui, rect),
                Align::Min,
            );
        }
        if let more @ 1.. = variant.steps.len().saturating_sub(MOST_TOLD) {
            ui.weak(format!("and {}", counted(more as u64, "more step")));
        }
    });
    response.clicked()
}
