//! Bins the hits of a search into the marks of a chart.

use std::collections::BTreeMap;

use super::axis::Kind;
use super::{Axis, Chart, ChartKind, ChartRequest, Mark, Reference, Shape, TimeScale, bulk, round_step};
use crate::error::{Error, Result};
use crate::event::{Time, Value, Zone, readable_span};
use crate::expr::percentile;
use crate::index::Snapshot;
use crate::model::Label;
use crate::report::{GroupValues, Scale};
use crate::search::{HitValues, Hits, Search, Unit};
use crate::sorting::Arrange;
use crate::wording::{capitalised, grouped};

const MOST_BINS: f64 = 40.0;
const MOST_PERIODS: usize = 80;
const MOST_CATEGORIES: usize = 24;
/// A scatter joins the hits that fall in one cell of a grid, which is coarser for more hits.
const MOST_POINTS: usize = 5000;

/// One expression's numbers for the hits.
struct Series {
    name: String,
    scale: Scale,
    numbers: Vec<Option<f64>>,
    overall_mean: Option<f64>,
}

struct Builder<'a> {
    snapshot: &'a Snapshot,
    unit: Unit,
    hits: Vec<u32>,
    zone: &'a Zone,
    noun: Label,
}

impl Chart {
    pub(crate) fn new(snapshot: &Snapshot, hits: &Hits, search: &Search, request: &ChartRequest) -> Result<Self> {
        let (all, visible) = (hits.count, hits.without_hidden(snapshot));
        let hits = visible.as_ref().unwrap_or(hits);
        let noun =
            if let Unit::Instance(own) = hits.unit { snapshot.spec(own).noun() } else { Label::regular("event") };
        let builder = Builder { snapshot, noun, unit: hits.unit, hits: hits.iter().collect(), zone: &search.zone };
        let series = builder.series(&request.metric)?;
        let mut chart = match &request.kind {
            ChartKind::Histogram => builder.histogram(&series),
            ChartKind::Trend => builder.trend(&series),
            ChartKind::Bars(by) => builder.by_category(&series, by, false)?,
            ChartKind::Boxes(by) => builder.by_category(&series, by, true)?,
            ChartKind::Scatter(across) => builder.scatter(&builder.series(across)?, &series),
        };
        let shown: u64 = chart.marks.iter().map(|mark| mark.hits).sum();
        let all_text = builder.noun.counted(all as u64);
        chart.note.insert_str(
            0,
            &if shown == all as u64 {
                format!("From {all_text}")
            } else {
                format!("{} of {all_text} have a value", grouped(shown))
            },
        );
        let other = match &request.kind {
            ChartKind::Bars(other) | ChartKind::Boxes(other) | ChartKind::Scatter(other) => Some(other),
            ChartKind::Histogram | ChartKind::Trend => None,
        };
        for text in [&request.metric].into_iter().chain(other) {
            chart.caveats.extend(HitValues::new(snapshot, hits.unit, text)?.caveats(&builder.hits)?);
        }
        chart.caveats.dedup();
        chart.subject = search.to_string();
        if let Some(filters) = chart.subject.strip_prefix('*').filter(|rest| rest.is_empty() || rest.starts_with(';')) {
            chart.subject = format!("Everything{filters}");
        }
        chart.fit_axes();
        Ok(chart)
    }

    fn fit_axes(&mut self) {
        let (mut xs, mut ys) = (Vec::new(), Vec::new());
        for mark in &self.marks {
            let (half, lowest, highest) = match mark.shape {
                Shape::Bar(width) => (width * 0.6, 0.0, mark.y),
                Shape::Point => (0.0, mark.y, mark.y),
                Shape::Box([least, .., greatest]) => (0.45, least, greatest),
            };
            xs.extend([mark.x - half, mark.x + half]);
            ys.extend([lowest, highest]);
        }
        self.references.iter().for_each(|line| if line.is_vertical { &mut xs } else { &mut ys }.push(line.at));
        let has_bars = self.marks.iter().any(|mark| matches!(mark.shape, Shape::Bar(_)));
        // Few marks get room beside them, or one bar would fill the chart.
        let is_sparse = self.marks.len() < 4 && !self.is_joined;
        for (axis, places, margin) in [(&mut self.x, xs, if is_sparse { 0.6 } else { 0.03 }), (&mut self.y, ys, 0.08)] {
            let (low, high) = extent(places.into_iter()).unwrap_or((0.0, 1.0));
            let margin = if high > low { (high - low) * margin } else { low.abs().max(1.0) * 0.5 };
            // The room does not reach far below zero, where the values cannot be.
            let span = high - low + margin;
            let floor = if low >= -0.1 * span && !matches!(axis.kind, Kind::Names(_)) {
                low.min(0.0) - 0.02 * span
            } else {
                f64::MIN
            };
            axis.range = ((low - margin).max(floor), high + margin);
        }
        if has_bars && self.marks.iter().all(|mark| mark.y >= 0.0) {
            self.y.range.0 = 0.0;
        }
    }
}

fn extent(numbers: impl Iterator<Item = f64>) -> Option<(f64, f64)> {
    numbers.map(|number| (number, number)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
}

fn mean(numbers: impl Iterator<Item = f64>) -> Option<f64> {
    numbers.collect::<crate::metric::Summary>().avg
}

impl Series {
    fn known(&self) -> impl Iterator<Item = f64> + Clone {
        self.numbers.iter().flatten().copied()
    }

    fn show(&self, figure: f64) -> String {
        self.scale.show_figure(Some(figure))
    }

    fn axis(&self, title: String, is_whole: bool) -> Axis {
        let (title, scale) = match &self.scale {
            Scale::Unit(unit) => (format!("{title} ({unit})"), self.scale.clone()),
            other => (title, other.clone()),
        };
        Axis { title, range: (0.0, 1.0), kind: Kind::Numbers { scale, is_whole } }
    }

    fn reference(&self, is_overall: bool, is_vertical: bool) -> Option<Reference> {
        let (name, at) = if is_overall { ("overall", self.overall_mean?) } else { ("result", mean(self.known())?) };
        Some(Reference { label: format!("{name} mean {}", self.show(at)), is_overall, is_vertical, at })
    }
}

impl Builder<'_> {
    fn series(&self, text: &str) -> Result<Series> {
        let values = HitValues::new(self.snapshot, self.unit, text)?;
        let found = values.map(&self.hits, self.zone, |value| {
            (
                value.as_number(),
                match value {
                    Value::Boolean(_) => Some(Scale::Share),
                    Value::Span(_) => Some(Scale::Span),
                    Value::Null => None,
                    _ => Some(Scale::Amount),
                },
            )
        })?;
        let own_scale = found.iter().find_map(|(_, scale)| scale.clone());
        if own_scale.is_some() && found.iter().all(|(number, _)| number.is_none()) {
            return Err(Error::Request(format!(
                "`{text}` is not a number. Chart a metric, and take this as its category"
            )));
        }
        let overall_mean = match (self.unit, values.expression.figure()) {
            (Unit::Instance(correlation), crate::expr::Figure::Metric { number, .. }) => {
                self.snapshot.overall(correlation, number).avg
            }
            _ => {
                let all: Vec<u32> = self.unit.everything(self.snapshot).ones().map(|number| number as u32).collect();
                mean(values.map(&all, self.zone, |value| value.as_number())?.into_iter().flatten())
            }
        };
        let scale =
            Scale::of_expression(self.snapshot, self.unit, &values.expression).or(own_scale).unwrap_or(Scale::Amount);
        Ok(Series {
            name: text.trim().to_owned(),
            scale,
            numbers: found.into_iter().map(|(number, _)| number).collect(),
            overall_mean,
        })
    }

    fn chart(&self, title: String, [x, y]: [Axis; 2], series: String, marks: Vec<Mark>) -> Chart {
        let (note, subject, zone) = (String::new(), String::new(), self.zone.clone());
        Chart {
            title,
            note,
            caveats: Vec::new(),
            x,
            y,
            series,
            marks,
            is_joined: false,
            references: Vec::new(),
            expressions: [None, None],
            categories: Vec::new(),
            subject,
            zone,
        }
    }

    fn histogram(&self, series: &Series) -> Chart {
        let (least, greatest) = extent(series.known()).unwrap_or_default();
        // Fewer hits get fewer bins, or each would stand alone.
        let narrowest =
            (greatest / 2.0 - least / 2.0) / ((series.known().count() as f64).sqrt() * 2.0).clamp(8.0, MOST_BINS) * 2.0;
        // The axis reaches to the overall mean, and a bar must still be seen on it.
        let reach = series.overall_mean.map_or(0.0, |mean| (mean - greatest).max(least - mean));
        let narrowest = narrowest.max(reach / (2.0 * MOST_BINS));
        let is_whole = series.known().all(|number| number.fract() == 0.0);
        let least_width = if is_whole || narrowest == 0.0 { 1.0 } else { 0.0 };
        let width = round_step(
            narrowest.max(least_width).max(least.abs().max(greatest.abs()) * 1e-14),
            series.scale == Scale::Span,
        );
        let is_discrete = is_whole && width == 1.0;
        let mut counts = BTreeMap::<i64, u64>::new();
        for number in series.known() {
            // By the bounds as they are rounded, so that a click on a bar finds just its hits.
            let bin = (number / width).floor() as i64;
            let bin = bin + i64::from(number >= (bin + 1) as f64 * width) - i64::from(number < bin as f64 * width);
            *counts.entry(bin).or_default() += 1;
        }
        let is_share = series.scale == Scale::Share;
        let mut x = series.axis(series.name.clone(), is_discrete);
        if is_share {
            x.kind = Kind::Names(vec!["false".into(), "true".into()]);
        }
        let mark = |(bin, hits): (i64, u64)| {
            let (from, to) = (bin as f64 * width, (bin + 1) as f64 * width);
            let about = format!("{} {}\n{}", series.name, x.range_text((from, to), false), self.noun.counted(hits));
            let middle = if is_discrete { from } else { f64::midpoint(from, to) };
            Mark { x: middle, y: hits as f64, shape: Shape::Bar(width * 0.9), hits, about, covers: [(from, to); 2] }
        };
        let marks = counts.into_iter().map(mark).collect();
        let y = Axis {
            title: capitalised(&self.noun.many),
            range: (0.0, 1.0),
            kind: Kind::Numbers { scale: Scale::Amount, is_whole: true },
        };
        let references = [false, true]
            .into_iter()
            .filter(|_| !is_share)
            .filter_map(|is_overall| series.reference(is_overall, true))
            .collect();
        let expressions = [Some(series.name.clone()), None];
        Chart {
            references,
            expressions,
            ..self.chart(
                format!("{} by {}", capitalised(&self.noun.many), series.name),
                [x, y],
                self.noun.many.clone(),
                marks,
            )
        }
    }

    fn trend(&self, series: &Series) -> Chart {
        let timed = self
            .hits
            .iter()
            .zip(&series.numbers)
            .filter_map(|(&hit, number)| Some((self.unit.start(self.snapshot, hit).get()?, (*number)?)));
        let points: Vec<(Time, f64)> = timed.collect();
        let (first, last) =
            bulk(points.iter().map(|(start, _)| *start)).unwrap_or((Time::saturating(0), Time::saturating(0)));
        let scale = TimeScale { origin: first, zone: self.zone.clone() };
        let bounds = scale.periods(0.0, scale.x(last), (points.len() / 3).clamp(12, MOST_PERIODS));
        let mut sums = vec![(0.0, 0_u64); bounds.len() - 1];
        for (start, number) in &points {
            if let Some((sum, count)) =
                bounds.partition_point(|bound| bound <= start).checked_sub(1).and_then(|period| sums.get_mut(period))
            {
                (*sum, *count) = (*sum + number, *count + 1);
            }
        }
        let time = if self.unit == Unit::Event { "time" } else { "start" };
        let x = Axis { title: format!("{time} ({})", self.zone), range: (0.0, 1.0), kind: Kind::Time(scale.clone()) };
        let mark = |(period, &(sum, hits)): (&[Time], &(f64, u64))| {
            let (y, covers) = (sum / hits as f64, (period[0].micros() as f64, period[1].micros() as f64));
            let about = format!("{}\n{} over {}", x.range_text(covers, false), series.show(y), self.noun.counted(hits));
            Mark { x: scale.x(period[0]), y, shape: Shape::Point, hits, about, covers: [covers; 2] }
        };
        let marks = bounds.windows(2).zip(&sums).filter(|(_, (_, hits))| *hits > 0).map(mark).collect();
        let length = bounds[1].seconds_since(bounds[0]);
        let period = match (length / 86_400.0 / 30.44).round() as u64 {
            0 => readable_span(length),
            1 => "month".into(),
            months => format!("{months} months"),
        };
        let axes = [x, series.axis(format!("Mean {}", series.name), false)];
        let chart = self.chart(format!("{} over time", series.name), axes, format!("mean per {period}"), marks);
        Chart {
            is_joined: true,
            references: Vec::from_iter(series.reference(true, false)),
            expressions: [Some(time.into()), None],
            ..chart
        }
    }

    fn by_category(&self, series: &Series, by: &str, has_boxes: bool) -> Result<Chart> {
        let values =
            HitValues::new(self.snapshot, self.unit, by)?.map(&self.hits, self.zone, |value| value.into_owned())?;
        let (mut groups, rows) = (GroupValues::default(), Vec::from_iter(0..values.len() as u32));
        let assigned = groups.assign(&rows, 1, |row, _| values[row as usize].clone());
        let mut numbers = vec![Vec::new(); groups.values.len()];
        assigned.iter().zip(&series.numbers).for_each(|(&group, number)| numbers[group as usize].extend(*number));
        let filled: Vec<usize> = groups
            .in_order()
            .into_iter()
            .map(|group| group as usize)
            .filter(|&group| !numbers[group].is_empty())
            .collect();
        let mut places = Vec::from_iter(0..filled.len());
        places.arrange_by_key(|&place| std::cmp::Reverse(numbers[filled[place]].len()));
        places.truncate(MOST_CATEGORIES);
        places.sort_unstable();

        let categories: Vec<Value<'static>> =
            places.iter().map(|&place| groups.values[filled[place]][0].clone()).collect();
        let names: Vec<String> = categories.iter().map(|value| value.readable(self.zone)).collect();
        let mark = |(x, &place): (usize, &usize)| {
            let own = &mut numbers[filled[place]];
            let (hits, average) = (own.len() as u64, mean(own.iter().copied()).unwrap_or(0.0));
            let spread = [0.0, 25.0, 50.0, 75.0, 100.0].map(|percent| percentile(own, percent).unwrap_or(0.0));
            let [least, lower, median, upper, greatest] = spread.map(|figure| series.show(figure));
            let (y, shape, figures) = match has_boxes {
                true => (
                    spread[2],
                    Shape::Box([spread[0], spread[1], spread[3], spread[4]]),
                    format!("median {median}\nquartiles {lower} and {upper}\nfrom {least} to {greatest}"),
                ),
                false => (average, Shape::Bar(0.7), format!("mean {}", series.show(average))),
            };
            Mark {
                x: x as f64,
                y,
                shape,
                hits,
                about: format!("{}\n{figures}\n{}", names[x], self.noun.counted(hits)),
                covers: [(0.0, 0.0); 2],
            }
        };
        let marks = places.iter().enumerate().map(mark).collect();
        let note = if filled.len() > places.len() {
            format!(", in the {MOST_CATEGORIES} largest of {} groups", grouped(filled.len() as u64))
        } else {
            String::new()
        };
        let (y_title, legend) = if has_boxes {
            (series.name.clone(), "quartiles and extremes")
        } else {
            (format!("Mean {}", series.name), "mean")
        };
        let axes = [
            Axis { title: by.trim().to_owned(), range: (0.0, 1.0), kind: Kind::Names(names) },
            series.axis(y_title, false),
        ];
        let chart = self.chart(format!("{} by {}", series.name, by.trim()), axes, legend.into(), marks);
        Ok(Chart {
            note,
            categories,
            references: Vec::from_iter(series.reference(true, false)),
            expressions: [Some(by.to_owned()), None],
            ..chart
        })
    }

    fn scatter(&self, across: &Series, up: &Series) -> Chart {
        let points: Vec<[f64; 2]> =
            across.numbers.iter().zip(&up.numbers).filter_map(|(x, y)| Some([(*x)?, (*y)?])).collect();
        let extents = [0, 1].map(|axis| extent(points.iter().map(|point| point[axis])).unwrap_or_default());
        let side = if points.len() > MOST_POINTS { (MOST_POINTS as f64).sqrt() } else { 1e6 };
        let mut cells = BTreeMap::<[u32; 2], ([(f64, f64); 2], u64)>::new();
        for point in &points {
            let cell = [0, 1]
                .map(|axis| ((point[axis] - extents[axis].0) / (extents[axis].1 - extents[axis].0) * side) as u32);
            let (bounds, hits) = cells.entry(cell).or_insert((point.map(|number| (number, number)), 0));
            *bounds = [0, 1].map(|axis| (bounds[axis].0.min(point[axis]), bounds[axis].1.max(point[axis])));
            *hits += 1;
        }
        let axes = [across, up]
            .map(|series| series.axis(series.name.clone(), series.known().all(|number| number.fract() == 0.0)));
        let mark = |(bounds, hits): ([(f64, f64); 2], u64)| {
            let [x, y] = bounds.map(|(low, high)| f64::midpoint(low, high));
            let about =
                format!("{} {}\n{} {}\n{}", across.name, across.show(x), up.name, up.show(y), self.noun.counted(hits));
            Mark { x, y, shape: Shape::Point, hits, about, covers: bounds.map(|(low, high)| (low, high.next_up())) }
        };
        let chart = self.chart(
            format!("{} against {}", up.name, across.name),
            axes,
            self.noun.many.clone(),
            cells.into_values().map(mark).collect(),
        );
        let references = across.reference(true, true).into_iter().chain(up.reference(true, false)).collect();
        Chart { references, expressions: [Some(across.name.clone()), Some(up.name.clone())], ..chart }
    }
}
