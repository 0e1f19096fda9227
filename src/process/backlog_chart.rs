//! A backlog as a chart: bars for the cases started and closed in each period, and a line for those open.

use super::backlog::{Backlog, BacklogPeriod};
use crate::chart::{Axis, CATEGORIES, Canvas, TimeScale};
use crate::event::{Time, Zone};
use crate::report::Scale;
use crate::wording::grouped;

/// The part of a period that stays free on either side of its bars.
const BAR_MARGIN: f64 = 0.1;

pub(crate) struct BacklogChart<'a> {
    periods: &'a [BacklogPeriod],
    pub axes: [Axis; 2],
    /// The number of open cases at each bound of a period, the first bound included.
    pub line: Vec<[f64; 2]>,
    pub summary: String,
}

/// Without a clock time at midnight.
pub(super) fn bound_text(time: Time, zone: &Zone) -> String {
    time.readable(zone).replace(" 00:00:00", "")
}

impl BacklogPeriod {
    pub fn in_words(&self, zone: &Zone) -> String {
        let [from, to] = [self.from, self.to].map(|time| bound_text(time, zone));
        let [started, closed, open] = [self.started, self.closed, self.open].map(grouped);
        format!("{from} until {to}\n{started} started and {closed} closed\n{open} open at the end")
    }
}

impl<'a> BacklogChart<'a> {
    pub const SERIES: [&'static str; 3] = ["Started", "Closed", "Open"];

    /// `None` if no case has a time.
    pub fn new(Backlog { periods, open, .. }: &'a Backlog, zone: &Zone) -> Option<Self> {
        let (first, peak) = (periods.first()?, periods.iter().rev().max_by_key(|period| period.open)?);
        let scale = TimeScale { origin: first.from, zone: zone.clone() };
        let before = [0.0, (first.open + first.closed - first.started) as f64];
        let line =
            Vec::from_iter([before].into_iter().chain(periods.iter().map(|own| [scale.x(own.to), own.open as f64])));
        let highest = periods.iter().map(|own| own.open.max(own.started).max(own.closed)).max()?;
        let cases = Axis::of_numbers("Cases", (0.0, highest.max(1) as f64 * 1.06), Scale::Amount, true);
        let mut summary = format!("{} open at the end", grouped(open.len() as u64));
        if peak.open > open.len() as u64 {
            summary += &format!(", down from {} on {}", grouped(peak.open), bound_text(peak.to, zone));
        }
        Some(Self { periods, axes: [Axis::of_time(scale, line[line.len() - 1][0]), cases], line, summary })
    }

    /// The edges and the height of each bar of the first series or of the second.
    pub fn bars(&self, series: usize) -> impl Iterator<Item = ([f64; 2], f64)> {
        let shares = [[BAR_MARGIN, 0.5], [0.5, 1.0 - BAR_MARGIN]][series];
        self.periods.iter().zip(self.line.windows(2)).map(move |(period, bounds)| {
            let (from, to) = (bounds[0][0], bounds[1][0]);
            (shares.map(|share| from + (to - from) * share), [period.started, period.closed][series] as f64)
        })
    }

    pub fn period_at(&self, x: f64) -> Option<usize> {
        self.line.windows(2).position(|bounds| (bounds[0][0]..bounds[1][0]).contains(&x))
    }

    pub fn to_svg(&self) -> String {
        let (mut canvas, colours) =
            (Canvas::new([&self.axes[0], &self.axes[1]], None), [1, 2, 0].map(|place| CATEGORIES[place]));
        canvas
            .legend(Self::SERIES.into_iter().zip(colours).map(|(name, colour)| (name, colour, r#"stroke-width="4""#)));
        for (series, colour) in colours.into_iter().enumerate().take(2) {
            for (edges, height) in self.bars(series) {
                let ([left, right], top, bottom) = (edges.map(|x| canvas.x(x)), canvas.y(height), canvas.y(0.0));
                let (width, height) = (right - left, bottom - top);
                canvas.add(format_args!(
                    r#"<rect x="{left:.1}" y="{top:.1}" width="{width:.1}" height="{height:.1}" fill="{colour}"/>"#
                ));
            }
        }
        for leg in self.line.windows(2) {
            let ends = [canvas.x(leg[0][0]), canvas.y(leg[0][1]), canvas.x(leg[1][0]), canvas.y(leg[1][1])];
            canvas.line(ends, colours[2], r#"stroke-width="2.5" stroke-linecap="round""#);
        }
        canvas.finish()
    }
}
