//! Charts of a metric over the hits of a search: what to draw, in a form that the window and a picture file share.

mod axis;
mod build;
mod canvas;
mod drawing;
mod picture;

use serde::{Deserialize, Serialize};

pub use self::axis::{Axis, Tick};
pub(crate) use self::axis::{SAMPLED_TIMES, TimeScale, bulk, reach, round_step};
pub(crate) use self::canvas::{CATEGORIES, Canvas, FRAME};
pub(crate) use self::drawing::MARK;
pub(crate) use self::picture::{escaped, pixels_of, png_of, save_picture};
use crate::event::{Value, Zone};
use crate::search::{Refinement, Test};

/// What a chart should show.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ChartRequest {
    /// The set or bridge whose instances to chart; `None` for events.
    pub correlation: Option<String>,
    /// A metric, or any expression that gives each hit a number.
    pub metric: String,
    /// How to show it.
    pub kind: ChartKind,
}

/// The forms of a chart.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum ChartKind {
    /// How many hits have which value.
    #[default]
    Histogram,
    /// The mean for each period in which hits start.
    Trend,
    /// The mean for each value of this expression.
    Bars(String),
    /// The quartiles and extremes for each value of this expression.
    Boxes(String),
    /// Each hit, with this other metric along the horizontal axis.
    Scatter(String),
}

/// A chart with few enough marks to draw on every frame.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Chart {
    /// What it shows.
    pub title: String,
    /// How many hits it rests on, and what it leaves out.
    pub note: String,
    /// What a reader should know so as not to misread it.
    pub caveats: Vec<String>,
    /// The horizontal axis.
    #[doc(hidden)]
    pub x: Axis,
    /// The vertical axis.
    pub(crate) y: Axis,
    /// What the marks stand for, for the legend.
    pub(crate) series: String,
    /// Ordered along the horizontal axis.
    #[doc(hidden)]
    pub marks: Vec<Mark>,
    /// Whether a line joins the marks.
    pub(crate) is_joined: bool,
    /// Levels to compare the marks with.
    #[doc(hidden)]
    pub references: Vec<Reference>,
    /// The expressions along the axes, where narrowing by them makes sense.
    expressions: [Option<String>; 2],
    /// For an axis of categories, the value of each.
    categories: Vec<Value<'static>>,
    /// The search, in words.
    subject: String,
    zone: Zone,
}

/// One bar, point or box.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mark {
    /// Its middle along the horizontal axis.
    pub x: f64,
    /// The top of a bar, the middle of a point, or the median of a box.
    pub y: f64,
    /// What it looks like.
    pub shape: Shape,
    /// How many hits it stands for.
    pub hits: u64,
    /// Its values in words, on a few lines.
    pub about: String,
    /// The half-open ranges of the values that it stands for, along each axis.
    covers: [(f64, f64); 2],
}

/// The looks of a mark.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Shape {
    /// From zero up, this wide.
    Bar(f64),
    /// A dot.
    Point,
    /// The least value, the lower and upper quartiles, and the greatest.
    Box([f64; 4]),
}

/// A line across the chart.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reference {
    /// Its name with its value, for the legend.
    pub label: String,
    /// Whether it is of the whole correlation, and not of the hits.
    pub is_overall: bool,
    /// Whether `at` is on the horizontal axis.
    pub is_vertical: bool,
    /// Where it crosses its axis.
    pub at: f64,
}

impl Mark {
    /// In points: a dot grows a little with the hits that it stands for.
    pub(crate) fn radius(&self) -> f64 {
        (2.5 + (self.hits as f64).log10() * 1.2).min(7.0)
    }
}

impl Chart {
    /// What narrows the search to the hits behind the marks whose middles are in these ranges. Empty if there are none.
    ///
    /// Only a scatter has hits apart along the vertical axis; the others pass over `ys`.
    #[doc(hidden)]
    pub fn hits_within(&self, xs: (f64, f64), ys: (f64, f64)) -> Vec<Refinement> {
        let is_within = |mark: &&Mark| {
            (xs.0..=xs.1).contains(&mark.x) && (self.expressions[1].is_none() || (ys.0..=ys.1).contains(&mark.y))
        };
        let chosen: Vec<&Mark> = self.marks.iter().filter(is_within).collect();
        let along = |(index, axis): (usize, &Axis)| {
            let expression = self.expressions[index].clone().filter(|_| !chosen.is_empty())?;
            if index == 0 && !self.categories.is_empty() {
                let values: Vec<_> = chosen.iter().map(|mark| &self.categories[mark.x as usize]).collect();
                return Some(Refinement::group(&expression, &values, &self.zone));
            }
            let (from, to) =
                chosen.iter().map(|mark| mark.covers[index]).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))?;
            let label = format!("{expression} {}", axis.range_text((from, to), self.expressions[1].is_some()));
            Some(Refinement::new(label, Test::Between { expression, from: Some(from), to: Some(to) }))
        };
        [&self.x, &self.y].into_iter().enumerate().filter_map(along).collect()
    }
}
