//! A plot axis with ticks on round clock times and calendar dates.

use egui_plot::{GridInput, GridMark, Plot};
use jiff::civil::DateTime;
use jiff::{Span, ToSpan};

use crate::{Time, Zone};

const DAY: f64 = 86_400.0;
const MONTH: f64 = 30.44 * DAY;
const CLOCK_STEPS: [f64; 23] = [
    1e-6,
    1e-5,
    1e-4,
    1e-3,
    5e-3,
    0.02,
    0.1,
    0.5,
    1.0,
    5.0,
    15.0,
    30.0,
    60.0,
    300.0,
    900.0,
    1800.0,
    3600.0,
    10_800.0,
    21_600.0,
    43_200.0,
    DAY,
    2.0 * DAY,
    7.0 * DAY,
];
const MONTH_STEPS: [i32; 10] = [1, 2, 3, 6, 12, 24, 60, 240, 1200, 12_000];

/// Plots count seconds from `origin`: as `f64`, seconds since 1970 would lose the microseconds.
#[derive(Clone)]
pub(super) struct TimeAxis {
    origin: Time,
    zone: Zone,
}

impl TimeAxis {
    pub fn new(origin: Time, zone: &Zone) -> Self {
        Self { origin, zone: zone.clone() }
    }

    pub fn x(&self, time: Time) -> f64 {
        time.seconds_since(self.origin)
    }

    fn clock(&self, x: f64) -> DateTime {
        self.zone.clock_at(Time::saturating(self.origin.micros().saturating_add((x * 1e6).round() as i64)))
    }

    pub fn apply<'a>(&self, plot: Plot<'a>) -> Plot<'a> {
        let (for_marks, for_labels) = (self.clone(), self.clone());
        plot.x_grid_spacer(move |input| for_marks.marks(&input))
            .x_axis_formatter(move |mark, range| for_labels.label(mark.value, range.end() - range.start()))
    }

    fn marks(&self, &GridInput { bounds: (low, high), base_step_size }: &GridInput) -> Vec<GridMark> {
        // egui_plot's base step is 8 points long, and a label needs about 80.
        let (least, left) = (base_step_size * 10.0, self.clock(low));
        let (first, step): (Option<DateTime>, Span) = match CLOCK_STEPS.into_iter().find(|step| *step >= least) {
            Some(seconds) => {
                let (micros, monday) = ((seconds * 1e6).round() as i64, jiff::civil::datetime(1970, 1, 5, 0, 0, 0, 0));
                let past = (left.duration_since(monday).as_micros() as i64).rem_euclid(micros);
                (left.checked_sub(past.microseconds()).ok(), micros.microseconds())
            }
            None => {
                let months =
                    MONTH_STEPS.into_iter().find(|months| f64::from(*months) * MONTH >= least).unwrap_or(24_000);
                let past = (i32::from(left.year()) * 12 + i32::from(left.month()) - 1) % months;
                (left.first_of_month().start_of_day().checked_sub(past.months()).ok(), months.months())
            }
        };
        let values = first
            .into_iter()
            .flat_map(|first| first.series(step))
            .map(|clock| (self.zone.micros_at(clock).0 - self.origin.micros()) as f64 / 1e6);
        values
            .take(200)
            .take_while(|x| *x <= high)
            .filter(|x| *x >= low)
            .map(|value| GridMark { value, step_size: high - low })
            .collect()
    }

    /// Each tick says only what sets it apart, and the date where a day begins.
    fn label(&self, x: f64, visible_seconds: f64) -> String {
        let clock = self.clock(x);
        let layout =
            match (clock.month(), clock.day(), clock.hour(), clock.minute(), clock.second(), clock.subsec_nanosecond())
            {
                (1, 1, 0, 0, 0, 0) if visible_seconds > 40.0 * MONTH => "%Y",
                (_, 1, 0, 0, 0, 0) if visible_seconds > 3.0 * MONTH => "%b %Y",
                (.., 0, 0, 0, 0) => "%-d %b",
                (.., 0, 0) => "%H:%M",
                (.., 0) => "%H:%M:%S",
                _ => ":%S%.f",
            };
        clock.strftime(layout).to_string()
    }
}
