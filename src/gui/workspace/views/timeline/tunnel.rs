//! The event tunnel: a polar plot with time as the radius, and a sector for each value.

use std::f32::consts::TAU;

use egui::{Align2, Pos2, Sense, Ui, Vec2, vec2};

use super::canvas::{self, Canvas};
use crate::gui::jobs::Shared;
use crate::gui::theme::{SMALL, palette, regular};
use crate::gui::widgets::{one_line, tip};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::place::Place;
use crate::wording::counted;
use crate::{Dots, InstanceId};

/// Clockwise from the top, in turns.
fn direction(turns: f32) -> Vec2 {
    Vec2::angled((turns - 0.25) * TAU)
}

pub(super) fn tunnel_ui(
    ui: &mut Ui,
    context: &ViewContext<'_>,
    canvas: &mut Canvas,
    dots: &Shared<Dots>,
    selected: Option<InstanceId>,
    place: &mut Place,
) {
    let (palette, (rect, response)) =
        (palette(ui), ui.allocate_exact_size(ui.available_size(), Sense::click_and_drag()));
    let (painter, centre) = (ui.painter_at(rect), rect.center());
    let radius = (rect.height() / 2.0 - 24.0).min(rect.width() / 2.0 - 110.0).max(40.0);

    let viewport = canvas.viewport(context, dots, &response);
    viewport.size = [radius * 2.0; 2];
    let hole = Dots::tunnel_radius(viewport, viewport.seconds.0) as f32;
    let share_at = |point: Pos2| f64::from((point.distance(centre) / radius - hole) / (1.0 - hole));
    let (both, time_alone) = canvas::zoom_of(ui, &response);
    let dragged = response
        .interact_pointer_pos()
        .map_or(0.0, |pointer| share_at(pointer - response.drag_delta()) - share_at(pointer));
    canvas::move_time(
        viewport,
        both * time_alone,
        response.hover_pos().map_or(0.5, share_at).clamp(0.0, 1.0),
        dragged + canvas::pan_of(ui, &response),
    );
    let viewport = *viewport;

    let rings = canvas::ticks(dots, context, viewport.seconds, radius / 34.0);
    let ring_radius = |seconds: f64| Dots::tunnel_radius(&viewport, seconds) as f32 * radius;
    for ring in rings.iter().map(|tick| ring_radius(tick.at)).chain([hole * radius, radius]) {
        painter.circle_stroke(centre, ring, (1.0, palette.divider));
    }
    let sectors = dots.classes.len() as f32;
    let mut last_label = egui::Rect::NOTHING;
    for (index, class) in dots.classes.iter().enumerate() {
        let (edge, middle) = (direction(index as f32 / sectors), direction((index as f32 + 0.5) / sectors));
        painter.line_segment(
            [centre + edge * hole * radius, centre + edge * radius],
            (1.0, palette.subdued.gamma_multiply(0.5)),
        );
        let side = if middle.x.abs() < 0.01 {
            Align2::CENTER_TOP
        } else if middle.x > 0.0 {
            Align2::LEFT_CENTER
        } else {
            Align2::RIGHT_CENTER
        };
        let anchor = centre + middle * (radius + 10.0);
        let letters = ((rect.width() / 2.0 - (anchor.x - centre.x).abs()) / 6.8) as usize;
        let label = painter.layout_no_wrap(one_line(&class.name, letters.clamp(5, 32)), regular(12.0), palette.text);
        let at = side.anchor_size(anchor, label.size());
        if !at.shrink(1.0).intersects(last_label) {
            last_label = at;
            painter.galley(at.min.round(), label, palette.text);
        }
    }

    let Some(drawn) = canvas.drawn(ui, context, dots, viewport, selected, true) else { return };
    response.widget_info(|| {
        egui::WidgetInfo::labeled(
            egui::Role::Image,
            true,
            format!(
                "Event tunnel: {} in {}",
                counted(drawn.picture.events, "event"),
                counted(sectors as u64, "sector")
            ),
        )
    });
    let on_screen = |[x, y]: [f64; 2]| centre + vec2(x as f32, y as f32) * radius;
    drawn.paint(ui, &painter, if drawn.picture.dots.len() > 800 { 2.0 } else { 3.2 }, on_screen);
    for tick in rings {
        let label = painter.layout_no_wrap(tick.label, regular(SMALL), palette.text);
        let at = Align2::CENTER_CENTER.anchor_size(centre - vec2(0.0, ring_radius(tick.at)), label.size());
        painter.rect_filled(at.expand2(vec2(3.0, 0.0)), 3.0, palette.canvas.gamma_multiply(0.85));
        painter.galley(at.min.round(), label, palette.text);
    }
    let is_on_a_dot = drawn.point(ui, context, &response, on_screen, place);
    if let Some(pointer) =
        response.hover_pos().filter(|pointer| !is_on_a_dot && (0.0..=1.0).contains(&share_at(*pointer)))
    {
        painter.circle_stroke(centre, pointer.distance(centre), (1.0, palette.subdued));
        let sector = (((pointer - centre).angle() / TAU + 0.25).rem_euclid(1.0) * sectors) as usize;
        let time = canvas::time_text(
            dots,
            context,
            &viewport,
            viewport.seconds.0 + (viewport.seconds.1 - viewport.seconds.0) * share_at(pointer),
        );
        tip(&response, &format!("{}\n{time}", dots.classes.get(sector).map_or("", |class| &class.name)));
    }
}
