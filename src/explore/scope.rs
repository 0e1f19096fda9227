//! What views and reports ask of a search itself.

use crate::event::Time;
use crate::search::{Rank, Search};

impl Search {
    /// The same search for just one correlation or for events, if it leaves anything out.
    pub(crate) fn narrowing(&self, correlation: Option<&str>) -> Option<Self> {
        let narrowing = Self { ranks: Vec::new(), correlations: Vec::new(), sort: None, ..self.clone() };
        (narrowing.to_string() != "*").then(|| Self {
            ranks: Vec::from_iter(correlation.is_none().then_some(Rank::Event)),
            correlations: Vec::from_iter(correlation.map(str::to_owned)),
            ..narrowing
        })
    }

    /// From and to, as they would be typed: midnights are days, and the last of those is included. Empty if open.
    pub(crate) fn period_texts(&self) -> [String; 2] {
        [(self.from, 0), (self.to, 1)].map(|(time, before)| match time.map(|time| (time, time.readable(&self.zone))) {
            Some((time, clock)) if clock.ends_with(" 00:00:00") => {
                self.zone.clock_at(Time::saturating(time.micros() - before)).date().to_string()
            }
            other => other.map(|(_, clock)| clock).unwrap_or_default(),
        })
    }

    /// Those of its scopes too.
    pub(crate) fn correlation_names(&mut self) -> Vec<&mut String> {
        let of_scope = self.within.iter_mut().flat_map(|scope| scope.correlation_names());
        self.correlations.iter_mut().chain(of_scope).collect()
    }
}
