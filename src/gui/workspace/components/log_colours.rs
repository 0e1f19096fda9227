//! The colours of severities and sources, which are the same in every view.

use egui::{Color32, Ui};

use crate::gui::theme::palette;
use crate::{Layer, Severity};

/// For text. What is no trouble stays grey.
pub(crate) fn severity_colour(ui: &Ui, severity: Option<Severity>) -> Color32 {
    match severity {
        Some(Severity::Error | Severity::Fatal) => palette(ui).error,
        Some(Severity::Warning) => palette(ui).warning,
        _ => palette(ui).subdued,
    }
}

/// Of a source, a service or a pattern, by its number.
pub(crate) fn category_colour(ui: &Ui, number: usize) -> Color32 {
    // Orange comes late, since beside warnings it would pass for one.
    const ORDER: [usize; 7] = [1, 2, 5, 6, 4, 0, 3];
    palette(ui).categories[ORDER[number % ORDER.len()]]
}

pub(crate) fn layer_colour(ui: &Ui, layer: &Layer) -> Color32 {
    let palette = palette(ui);
    match (layer.severity, &layer.value) {
        (Some(Severity::Fatal), _) => palette.error.lerp_to_gamma(palette.strong, 0.4),
        (Some(Severity::Info), _) => palette.accent.lerp_to_gamma(palette.canvas, 0.45),
        (Some(Severity::Debug), _) => palette.accent.lerp_to_gamma(palette.canvas, 0.7),
        (Some(Severity::Trace), _) => palette.divider,
        (Some(severity), _) => severity_colour(ui, Some(severity)),
        (None, Some(_)) => category_colour(ui, layer.category),
        (None, None) => palette.subdued.lerp_to_gamma(palette.canvas, 0.45),
    }
}
