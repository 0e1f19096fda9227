//! The first few of something, as rows with bars. A click on one keeps what it counts.

use egui::{Align, Rect, Sense, Ui, WidgetInfo, vec2};

use crate::Severity;
use crate::archive::Ranking;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, one_line, row};
use crate::gui::workspace::components::figures::paint_figures;
use crate::gui::workspace::{ViewContext, ViewRequests};
use crate::wording::shortened;

const ROW_HEIGHT: f32 = 25.0;
const COLUMN_WIDTH: f32 = 84.0;

/// A title, the link beside it, and the headings of columns. Returns whether the link was clicked.
pub(super) fn heading_ui(ui: &mut Ui, title: &str, link: &str, columns: &[&str]) -> bool {
    let (palette, (id, rect)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), 26.0)));
    let headings = columns.iter().map(|name| Line::of(name, regular(SMALL), palette.subdued));
    paint_figures(ui, rect, Line::default(), headings.collect(), COLUMN_WIDTH);
    let room = rect.with_min_x(rect.left() + 6.0).with_max_x(rect.right() - COLUMN_WIDTH * columns.len() as f32);
    let after_title = Line::of(title, bold(14.0), palette.strong).paint(ui, room, Align::Min);
    let after_link = Line::of(link, regular(12.0), palette.link).paint(ui, after_title, Align::Min);
    ui.painter().hline(rect.x_range(), rect.bottom(), (1.0, palette.divider));
    let response = ui.interact(room.with_max_x(after_link.left()), id, Sense::click());
    response.widget_info(|| WidgetInfo::labeled(egui::Role::Link, true, format!("{title}: {link}")));
    response.on_hover_cursor(egui::CursorIcon::PointingHand).clicked()
}

pub(super) fn ranking_ui(ui: &mut Ui, context: &ViewContext<'_>, ranking: &Ranking, requests: &mut ViewRequests<'_>) {
    let (palette, columns) = (palette(ui), Vec::from_iter(ranking.columns.iter().map(|(name, _)| name.as_str())));
    let gap = std::mem::replace(&mut ui.spacing_mut().item_spacing.y, 2.0);
    if heading_ui(ui, ranking.title, "See all", &columns) {
        requests.opens_question = Some(ranking.opens.clone());
    }
    for ranked in &ranking.rows {
        let cells = ranked.cells.iter().zip(&ranking.columns);
        let texts = Vec::from_iter(cells.map(|(cell, (_, scale))| scale.show_neatly(cell, context.zone)));
        let response = row(ui, ROW_HEIGHT, &format!("{}: {}", one_line(&ranked.name, 200), texts.join(", ")), false);
        let (rect, colour) = (
            response.rect,
            match ranked.severity {
                Some(Severity::Error | Severity::Fatal) => palette.error,
                Some(Severity::Warning) => palette.warning,
                _ => palette.accent,
            },
        );
        let bar = Rect::from_min_size(rect.min, vec2((rect.width() * ranked.share as f32).max(2.0), rect.height()));
        ui.painter().rect_filled(bar, 3.0, colour.gamma_multiply(0.16));
        let name = Line::of(&ranked.name, regular(BODY), if colour == palette.accent { palette.text } else { colour });
        paint_figures(
            ui,
            rect,
            name,
            texts.iter().map(|text| Line::of(text, regular(BODY), palette.text)).collect(),
            COLUMN_WIDTH,
        );
        if response.on_hover_text(shortened(&ranked.full_name, 2000)).clicked() {
            requests.place.narrow(context.focus, ranked.refinements.clone());
            context.show_results(&mut requests.place);
        }
    }
    ui.spacing_mut().item_spacing.y = gap;
    ui.add_space(14.0);
}
