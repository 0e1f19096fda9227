//! The colour and shape of an event type.

use egui::{Color32, Painter, Pos2, Rect, Shape, Stroke, Ui, vec2};

use foldhash::HashMap;

use super::theme::palette;
use crate::{Info, Severity};

/// The corners of each shape after the circle.
const SHAPES: [&[(f32, f32)]; 5] = [
    &[],
    &[(-0.9, -0.9), (0.9, -0.9), (0.9, 0.9), (-0.9, 0.9)],
    &[(0.0, -1.2), (1.2, 0.0), (0.0, 1.2), (-1.2, 0.0)],
    &[(0.0, -1.1), (1.1, 0.9), (-1.1, 0.9)],
    &[(-1.1, -0.9), (1.1, -0.9), (0.0, 1.1)],
];

/// How one event type looks in every view. Past seven types the shape changes too.
#[derive(Clone, Copy)]
pub(super) struct TypeMark {
    pub index: usize,
    /// What the type's name spells, which then gives the colour.
    severity: Option<Severity>,
}

impl TypeMark {
    pub fn nth(index: usize) -> Self {
        Self { index, severity: None }
    }

    /// For the type with this number and this name.
    pub fn named(index: usize, name: &str) -> Self {
        Self { index, severity: Severity::of_type(name) }
    }

    pub fn of_types(info: &Info) -> HashMap<String, Self> {
        info.types.iter().enumerate().map(|(index, (name, _))| (name.clone(), Self::named(index, name))).collect()
    }

    pub fn colour(self, ui: &Ui) -> Color32 {
        palette(ui).category(self.index, self.severity)
    }

    pub fn paint(self, painter: &Painter, centre: Pos2, radius: f32, colour: Color32) {
        let corners = SHAPES[self.index / 7 % SHAPES.len()];
        let points: Vec<Pos2> = corners.iter().map(|&(x, y)| centre + vec2(x, y) * radius).collect();
        painter.add(if points.is_empty() {
            Shape::circle_filled(centre, radius, colour)
        } else {
            Shape::convex_polygon(points, colour, Stroke::NONE)
        });
    }

    /// Paints the mark at the left of `rect`, and returns the rest.
    pub fn lead(self, ui: &Ui, rect: Rect) -> Rect {
        self.paint(ui.painter(), rect.left_center() + vec2(5.0, 0.0), 4.0, self.colour(ui));
        rect.with_min_x(rect.left() + 17.0)
    }
}
