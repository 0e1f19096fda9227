//! The selected instance over time, in a lane for each event type.

use egui::{Align, Ui, vec2};
use egui_plot::{GridMark, HoverPosition, Line, MarkerShape, Points};

use super::charts::plot;
use super::place::Selection;
use super::time_axis::TimeAxis;
use super::{Scene, Wishes};
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{self, one_line, weak};
use crate::wording::{counted, grouped};
use crate::{EventId, InstanceSummary, Timeline, TimelineMark};

/// Beyond this many marks, the line that joins them in order is only a scribble.
const MOST_JOINED: usize = 200;
const CLICK_RADIUS: f32 = 12.0;

pub(super) fn timeline_height(timeline: &Timeline) -> f32 {
    78.0 + 18.0 * timeline.lanes.len().max(2) as f32
}

pub(super) fn timeline_ui(
    ui: &mut Ui,
    scene: &Scene<'_>,
    instance: &InstanceSummary,
    timeline: &Timeline,
    is_matched: impl Fn(EventId) -> bool,
    wishes: &mut Wishes<'_>,
) {
    let palette = palette(ui);
    let (_, rect) = ui.allocate_space(vec2(ui.available_width(), 18.0));
    let mut heading = widgets::Line::of("Timeline", bold(BODY), palette.strong);
    heading.push(8.0, &instance.title(), regular(BODY), palette.text);
    if timeline.untimed > 0 {
        heading.push(8.0, &format!("without {} untimed", grouped(timeline.untimed)), regular(12.0), palette.subdued);
    }
    let rest = heading.paint(ui, rect, Align::Min);
    if rest.width() > 300.0 {
        widgets::Line::of("Drag pans · Ctrl+wheel zooms · double-click resets", regular(SMALL), palette.subdued).paint(
            ui,
            rest,
            Align::Max,
        );
    }
    let Some(origin) = instance.start else { return drop(weak(ui, "None of these events has a time")) };

    let (axis, lanes) = (TimeAxis::new(origin, scene.zone), &timeline.lanes);
    let position = |lane: usize, mark: &TimelineMark| [axis.x(mark.time), -(lane as f64)];
    let mut marks: Vec<(usize, &TimelineMark)> =
        lanes.iter().enumerate().flat_map(|(index, lane)| lane.marks.iter().map(move |mark| (index, mark))).collect();
    marks.sort_by_key(|(_, mark)| (mark.time, mark.event));
    let hover = |hovered: &HoverPosition<'_>| {
        let HoverPosition::NearDataPoint { position, index, .. } = hovered else { return None };
        let lane = lanes.get(-position.y as usize)?;
        let mark = lane.marks.get(*index)?;
        let crowd = if mark.count > 1 {
            format!("\nand {}", counted(u64::from(mark.count) - 1, "more event"))
        } else {
            String::new()
        };
        Some(format!(
            "{}\n{}\n{} after the start{crowd}",
            lane.event_type,
            mark.time.readable(scene.zone),
            crate::Scale::Span.show_figure(Some(axis.x(mark.time)))
        ))
    };
    // Where lanes are too many for the height, only some are named.
    let named_every = (lanes.len() as f32 * 13.0 / (ui.available_height() - 24.0).max(13.0)).ceil().max(1.0) as usize;
    let lane_marks = |_| {
        (0..lanes.len())
            .step_by(named_every)
            .map(|lane| GridMark { value: -(lane as f64), step_size: 1000.0 })
            .collect()
    };
    let colours: Vec<_> = lanes.iter().map(|lane| scene.mark(&lane.event_type).colour(ui)).collect();
    let length = instance.elapsed.unwrap_or(0.0);
    let margin = if length > 0.0 { length * 0.02 } else { 30.0 };

    let shown = axis
        .apply(plot(ui, ("timeline", instance.id), ui.available_height()))
        .allow_drag([true, false])
        .allow_zoom([true, false])
        .allow_axis_zoom_drag([true, false])
        .include_x(-margin)
        .include_x(length + margin)
        .default_y_bounds(0.4 - lanes.len() as f64, 0.6)
        .set_margin_fraction(vec2(0.0, 0.0))
        .y_grid_spacer(lane_marks)
        .y_axis_formatter(|mark, _| {
            lanes.get(-mark.value as usize).map_or(String::new(), |lane| one_line(&lane.event_type, 26) + " ")
        })
        .label_formatter(hover)
        .show(ui, |plot| {
            if marks.len() <= MOST_JOINED {
                // One path would be drawn with wedges where it doubles back, so each leg is its own line.
                for leg in marks.windows(2) {
                    let ends: Vec<_> = leg.iter().map(|(lane, mark)| position(*lane, mark)).collect();
                    plot.line(Line::new("", ends).color(palette.subdued.gamma_multiply(0.5)).allow_hover(false));
                }
            }
            let lit = |wanted: &dyn Fn(EventId) -> bool| {
                marks
                    .iter()
                    .filter(|(_, mark)| wanted(mark.event))
                    .map(|(lane, mark)| position(*lane, mark))
                    .collect::<Vec<_>>()
            };
            plot.points(
                Points::new("matched", lit(&is_matched)).radius(8.5).color(palette.highlight).allow_hover(false),
            );
            for (lane, mark, end) in marks.iter().filter_map(|(lane, mark)| Some((*lane, mark, mark.end?))) {
                plot.line(
                    Line::new("", vec![position(lane, mark), [axis.x(end), -(lane as f64)]])
                        .color(colours[lane])
                        .width(4.0)
                        .allow_hover(false),
                );
            }
            for (index, lane) in lanes.iter().enumerate() {
                let points: Vec<_> = lane.marks.iter().map(|mark| position(index, mark)).collect();
                plot.points(
                    Points::new(&lane.event_type, points)
                        .shape(scene.mark(&lane.event_type).shape())
                        .radius(4.5)
                        .color(colours[index]),
                );
            }
            let selected = lit(&|event| wishes.place.selection == Some(Selection::Event(event)));
            plot.points(
                Points::new("selected", selected)
                    .shape(MarkerShape::Circle)
                    .filled(false)
                    .radius(8.5)
                    .color(palette.strong)
                    .allow_hover(false),
            );
        });
    if let Some(pointer) = shown.response.interact_pointer_pos().filter(|_| shown.response.clicked()) {
        let distance = |&(lane, mark): &(usize, &TimelineMark)| {
            shown.transform.position_from_point(&position(lane, mark).into()).distance(pointer)
        };
        let nearest = marks
            .iter()
            .filter(|mark| distance(mark) < CLICK_RADIUS)
            .min_by(|a, b| distance(a).total_cmp(&distance(b)));
        wishes.place.selection = nearest.map(|(_, mark)| Selection::Event(mark.event)).or(wishes.place.selection);
    }
    shown.response.accessible_name(format!("Timeline of {}", instance.title()));
}
