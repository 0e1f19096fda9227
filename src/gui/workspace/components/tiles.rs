//! Metrics and the latest figures of queries as tiles, which turn red past their threshold.

use egui::{Align, Rect, Ui, vec2};

use crate::expr::quote_name;
use crate::gui::icons;
use crate::gui::jobs::Latest;
use crate::gui::theme::{BODY, SMALL, bold, palette, regular};
use crate::gui::widgets::{Line, error_ui, row_at, title};
use crate::gui::workspace::ViewContext;
use crate::gui::workspace::place::{Focus, Place};
use crate::gui::workspace::views::chart::ChartView;
use crate::gui::workspace::views::query::QueryView;
use crate::model::Label;
use crate::sorting::Arrange;
use crate::stream::{NamedTiles, QueryTile, query_tiles};
use crate::wording::{capitalised, grouped};
use crate::{MetricLevels, Zone};

const NARROWEST: f32 = 124.0;
pub(crate) const TILE_HEIGHT: f32 = 64.0;
const MOST_DECLARED: usize = 5;
const GAP: f32 = 6.0;

pub(crate) struct Tile<'a> {
    pub name: &'a str,
    pub figure: String,
    pub reference: String,
    /// How the figure is past its threshold.
    pub breach: Option<String>,
    pub about: String,
}

/// The tiles of the model's queries.
#[derive(Default)]
pub(crate) struct QueryTiles(Latest<(Zone, u64), Vec<NamedTiles>>);

impl QueryTiles {
    pub fn ui(&mut self, ui: &mut Ui, context: &ViewContext<'_>, place: &mut Place) {
        let answered = self.0.ask(context.jobs, &(context.zone.clone(), context.generation), || {
            let archive = context.archive.clone();
            move |(zone, _): (Zone, u64), progress: &_| Ok(query_tiles(&archive.snapshot, &zone, progress))
        });
        for (query, tiles) in answered.into_iter().flatten() {
            let tiles: Vec<Tile<'_>> = match tiles {
                Ok(tiles) => tiles.iter().map(|tile| Tile::of_query(query, tile, context.zone)).collect(),
                Err(error) => return error_ui(ui, error),
            };
            if !tiles.is_empty() {
                title(ui, format!("Latest of “{query}”"), BODY);
                let clicked = tiles_ui(ui, &tiles).and(context.info.queries.iter().find(|named| named.name == *query));
                clicked.into_iter().for_each(|query| place.open_with::<QueryView>(|form| form.open_as_chart(query)));
                ui.add_space(4.0);
            }
        }
    }
}

impl<'a> Tile<'a> {
    fn of_query(query: &'a str, tile: &'a QueryTile, zone: &Zone) -> Self {
        Self {
            name: &tile.name,
            figure: tile.figure.clone(),
            reference: format!("from {}", zone.clock_at(tile.since).strftime("%-d %b %H:%M")),
            breach: tile.breach.clone(),
            about: format!("The row of “{query}” that starts last, at {}", tile.since.readable(zone)),
        }
    }

    fn of(levels: &'a MetricLevels, noun: &Label) -> Self {
        let ([figure, overall], [breach, _]) = (levels.readable_headlines(), levels.breaches());
        let rests_on = noun.counted(levels.result.count);
        Self {
            name: &levels.name,
            figure,
            reference: if levels.result == levels.overall {
                format!("{} of {}", levels.headline_name(), grouped(levels.result.count))
            } else {
                format!("all: {overall}")
            },
            breach,
            about: format!(
                "The {} of {} over the {rests_on} with a value\nOver all {}: {overall}",
                levels.headline_name(),
                levels.name,
                noun.many
            ),
        }
    }
}

/// The hits in focus and as many of their metrics as fit: first those in the query, then the pinned ones.
pub(crate) fn result_tiles_ui(ui: &mut Ui, context: &ViewContext<'_>, place: &mut Place) {
    let (Some(focus), (hits @ 1.., all)) = (context.focus, context.focus_counts()) else { return };
    let (noun, name) = (context.noun(), capitalised(&context.kind_name(Some(focus))));
    let count = Tile {
        name: &name,
        figure: grouped(hits),
        reference: format!("of {}", noun.counted(all)),
        breach: None,
        about: format!("The {} that were found, as {focus} links them", noun.many),
    };
    let levels = foremost_levels(context);
    let tiles = [count].into_iter().chain(levels.iter().map(|levels| Tile::of(levels, &noun)));
    match tiles_ui(ui, &Vec::from_iter(tiles.take(fitting(ui)))) {
        Some(0) => place.open::<ChartView>(),
        Some(index) => open_chart(levels[index - 1], place),
        None => {}
    }
}

/// As many of the model's own metrics as fit.
pub(crate) fn declared_tiles_ui(ui: &mut Ui, context: &ViewContext<'_>, place: &mut Place) {
    let declared = foremost_levels(context).into_iter().filter(|levels| !levels.is_built_in);
    pinned_tiles_ui(ui, context, &Vec::from_iter(declared.take(fitting(ui).min(MOST_DECLARED))), place);
}

fn foremost_levels<'a>(context: &'a ViewContext<'_>) -> Vec<&'a MetricLevels> {
    let mut levels: Vec<&MetricLevels> = context.levels().collect();
    let is_asked_for = |name: &str| context.found.is_some_and(|found| found.results.mentions(name));
    levels.arrange_by_key(|levels| (!is_asked_for(&levels.name), !levels.is_pinned));
    levels
}

fn open_chart(levels: &MetricLevels, place: &mut Place) {
    place.open_with::<ChartView>(|state| state.metric = Some(quote_name(&levels.name).into_owned()));
    place.focus = Focus::Correlation(levels.correlation.clone());
}

pub(crate) fn pinned_tiles_ui(ui: &mut Ui, context: &ViewContext<'_>, pinned: &[&MetricLevels], place: &mut Place) {
    let tiles: Vec<Tile<'_>> =
        pinned.iter().map(|levels| Tile::of(levels, &context.noun_of(Some(&levels.correlation)))).collect();
    tiles_ui(ui, &tiles).into_iter().for_each(|index| open_chart(pinned[index], place));
}

/// In as many bands as they need. Returns the one that was clicked.
pub(crate) fn tiles_ui(ui: &mut Ui, tiles: &[Tile<'_>]) -> Option<usize> {
    let per_band = fitting(ui);
    let bands = tiles.chunks(per_band).enumerate();
    bands.filter_map(|(number, band)| Some(number * per_band + band_ui(ui, band)?)).last()
}

fn fitting(ui: &Ui) -> usize {
    (((ui.available_width() + GAP) / (NARROWEST + GAP)) as usize).max(1)
}

fn band_ui(ui: &mut Ui, tiles: &[Tile<'_>]) -> Option<usize> {
    let mut clicked = None;
    let (palette, (id, band)) = (palette(ui), ui.allocate_space(vec2(ui.available_width(), TILE_HEIGHT)));
    let width = ((band.width() + GAP) / tiles.len() as f32 - GAP).min(230.0);
    for (index, Tile { name, figure, reference, breach, about }) in tiles.iter().enumerate() {
        let tile = Rect::from_min_size(band.min + vec2(index as f32 * (width + GAP), 0.0), vec2(width, TILE_HEIGHT));
        ui.painter().rect_filled(tile, 4.0, palette.raised);
        let response = row_at(
            ui,
            tile,
            id.with(index),
            &format!("{name}: {figure}, {}", breach.as_ref().unwrap_or(reference)),
            false,
        );
        let (figure_colour, last_line) = match breach {
            Some(breach) => {
                ui.painter().rect(
                    tile,
                    4.0,
                    palette.error.gamma_multiply(0.1),
                    (1.0, palette.error),
                    egui::StrokeKind::Inside,
                );
                (palette.error, Line::of(&format!("{} {breach}", icons::WARNING), bold(SMALL), palette.error))
            }
            None => (palette.strong, Line::of(reference, regular(SMALL), palette.subdued)),
        };
        let line = |top: f32, height: f32| Rect::from_min_size(tile.min + vec2(10.0, top), vec2(width - 14.0, height));
        Line::of(name, regular(SMALL), palette.subdued).paint(ui, line(5.0, 16.0), Align::Min);
        Line::of(figure, bold(18.0), figure_colour).paint(ui, line(20.0, 24.0), Align::Min);
        last_line.paint(ui, line(43.0, 16.0), Align::Min);
        let response = if about.is_empty() { response } else { response.on_hover_text(about) };
        clicked = response.clicked().then_some(index).or(clicked);
    }
    clicked
}
