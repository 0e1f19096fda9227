//! Which cases are still open, and how many were at each time.

use std::cmp::Reverse;

use super::backlog_chart::bound_text;
use super::counting::runs;
use crate::chart::{TimeScale, bulk};
use crate::error::{Error, Result};
use crate::event::{Time, Zone};
use crate::index::Snapshot;
use crate::parallel::ParMap;
use crate::progress::Progress;
use crate::report::InstanceId;
use crate::search::{Refinement, StepRule, Steps, Test, final_steps, is_closed, open_period};
use crate::sorting::Arrange;
use crate::wording::{first_few, unknown};

const MOST_PERIODS: usize = 120;

/// A case is open until its last step is one at which cases end.
#[derive(Clone, Debug)]
pub(crate) struct Backlog {
    /// The steps that close a case, the commonest first.
    pub ends: Vec<String>,
    /// All steps of the correlation, beginning with the usual ends.
    pub steps: Vec<String>,
    /// Whether the events show where cases end, or the user has said so. If not, no case counts as open.
    pub has_clear_ends: bool,
    /// The longest idle first.
    pub open: Vec<OpenCase>,
    pub periods: Vec<BacklogPeriod>,
    /// The latest time in the correlation, to which ages are counted.
    pub as_of: Option<Time>,
    rule: StepRule,
}

#[derive(Clone, Debug)]
pub(crate) struct OpenCase {
    pub id: InstanceId,
    /// A place in [`Backlog::steps`].
    pub last_step: usize,
    pub start: Option<Time>,
    /// When its last step ended.
    pub idle_since: Option<Time>,
}

#[derive(Clone, Debug)]
pub(crate) struct BacklogPeriod {
    pub from: Time,
    pub to: Time,
    pub started: u64,
    pub closed: u64,
    /// At its end.
    pub open: u64,
}

/// In how many cases a step occurs, in how many of them it is among the final steps, and in how many the very last.
#[derive(Clone, Copy, Default)]
struct Finality {
    cases: u64,
    as_final: u64,
    as_last: u64,
}

impl Finality {
    fn add(&mut self, other: Self) {
        self.cases += other.cases;
        self.as_final += other.as_final;
        self.as_last += other.as_last;
    }

    /// Of steps that are recorded together, one that nearly always comes before another closes nothing by itself.
    fn closes_cases(self) -> bool {
        self.as_final * 2 > self.cases && self.as_last * 10 >= self.as_final
    }
}

impl Backlog {
    /// Of the cases with these `numbers`. Without `ends`, those are judged by all cases of the correlation.
    pub fn of(
        snapshot: &Snapshot,
        correlation: usize,
        numbers: impl Iterator<Item = u32>,
        (rule, ends): (&StepRule, &[String]),
        zone: &Zone,
        progress: &Progress,
    ) -> Result<Self> {
        let rule = StepRule { resource: None, calendar: None, ..rule.clone() };
        let (steps, membership) = (Steps::new(&snapshot.store, &rule)?, snapshot.membership(correlation));
        let names = steps.names();
        if let Some(stranger) = ends.iter().find(|name| names.find(name).is_none()) {
            return Err(Error::Request(unknown("step", stranger, names.iter())));
        }
        let of_all = snapshot.remembered(&format!("backlog of {correlation} by {rule:?}"), || {
            let finishes =
                membership.instances().filter_map(|own| membership.end(own).latest(membership.finish(own)).get());
            let as_of = bulk(Vec::from_iter(finishes).iter().copied()).map(|(_, latest)| latest);
            judge_steps(snapshot, correlation, &steps, progress).map(|judged| (judged, as_of))
        })?;
        let (judged, as_of) = (&of_all.0, of_all.1);
        let usual = judged.iter().filter(|(_, is_end)| *is_end).map(|(label, _)| *label);
        let chosen: Vec<u32> = if ends.is_empty() { usual.collect() } else { steps.labels_of(ends) };
        let has_clear_ends = !chosen.is_empty();
        let closing = if has_clear_ends { chosen } else { judged.iter().map(|(label, _)| *label).collect() };
        let mut place = vec![0; names.len()];
        judged.iter().enumerate().for_each(|(index, (label, _))| place[*label as usize] = index);

        let of_run = |run: &[u32]| {
            let (mut own, mut open, mut starts, mut closings) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
            for &number in run {
                progress.check()?;
                steps.of(&snapshot.instance(correlation, number).members(), &mut own);
                let period = open_period(&own, &closing);
                starts.extend(period.map(|(start, _)| start));
                closings.extend(period.and_then(|(_, closing)| closing));
                if let Some(last) = own.last().filter(|_| !is_closed(&own, &closing)) {
                    open.push(OpenCase {
                        id: InstanceId { correlation, number },
                        last_step: place[last.label as usize],
                        start: period.map(|(start, _)| start),
                        idle_since: own.iter().filter_map(|step| step.work()).map(|[_, end]| end).max(),
                    });
                }
            }
            Ok((open, starts, closings))
        };
        let (mut open, mut starts, mut closings) = (Vec::new(), Vec::new(), Vec::new());
        for own in runs(&Vec::from_iter(numbers)).par_map(of_run).collect::<Result<Vec<_>>>()? {
            open.extend(own.0);
            starts.extend(own.1);
            closings.extend(own.2);
        }
        open.arrange_by_key(|case| (case.idle_since.is_none(), case.idle_since));
        let name = |label: u32| names.get(label).to_owned();
        Ok(Self {
            ends: closing.into_iter().map(name).collect(),
            steps: judged.iter().map(|(label, _)| name(*label)).collect(),
            has_clear_ends,
            periods: periods(starts, closings, as_of.filter(|_| !open.is_empty()), zone),
            open,
            as_of,
            rule,
        })
    }

    /// What counts as open, in a sentence.
    pub fn definition(&self) -> String {
        match &self.ends[..] {
            _ if !self.has_clear_ends => "There is no step after which most cases stop, so none counts as open".into(),
            [only] => format!("Open means that the last step is not {only}"),
            several => format!("Open means that the last step is none of {}", first_few(several, 10)),
        }
    }

    /// Keeps the cases that are open at the last, or that were just before `at`.
    pub fn open_cases(&self, at: Option<Time>, zone: &Zone) -> Refinement {
        let label = at.map_or("Still open".into(), |at| format!("Open at {}", bound_text(at, zone)));
        Refinement::new(label, Test::Open { rule: self.rule.clone(), ends: self.ends.clone(), at })
    }
}

/// Each step that occurs, and whether most cases that reach it go no further. Those come first, then the commonest.
///
/// The older half of the cases decides where it can, since recent cases rest at every step for a while.
fn judge_steps(
    snapshot: &Snapshot,
    correlation: usize,
    steps: &Steps<'_>,
    progress: &Progress,
) -> Result<Vec<(u32, bool)>> {
    let membership = snapshot.membership(correlation);
    let mut starts: Vec<_> = membership.instances().map(|number| membership.start(number)).collect();
    let Some(middle) = starts.len().checked_sub(1).map(|last| *starts.select_nth_unstable(last / 2).1) else {
        return Ok(Vec::new());
    };
    let count = steps.names().len();
    let of_run = |run: &[u32]| {
        let (mut halves, mut seen_in, mut own) = (vec![[Finality::default(); 2]; count], vec![None; count], Vec::new());
        for &number in run {
            progress.check()?;
            steps.of(&snapshot.instance(correlation, number).members(), &mut own);
            let half = usize::from(membership.start(number) > middle);
            let finals = final_steps(&own).len();
            for (from_the_end, step) in own.iter().rev().enumerate() {
                if seen_in[step.label as usize].replace(number) != Some(number) {
                    let [as_final, as_last] = [from_the_end < finals, from_the_end == 0].map(u64::from);
                    halves[step.label as usize][half].add(Finality { cases: 1, as_final, as_last });
                }
            }
        }
        Ok(halves)
    };
    let mut halves = vec![[Finality::default(); 2]; count];
    for of_run in runs(&Vec::from_iter(membership.instances())).par_map(of_run).collect::<Result<Vec<_>>>()? {
        halves.as_flattened_mut().iter_mut().zip(of_run.into_flattened()).for_each(|(all, own)| all.add(own));
    }
    let mut occurring: Vec<_> = (0..).zip(halves).filter(|(_, [older, newer])| older.cases + newer.cases > 0).collect();
    let ends = closing_steps(&occurring);
    occurring.arrange_by_key(|&(label, [older, newer])| {
        (!ends.contains(&label), Reverse(older.cases + newer.cases), steps.names().get(label))
    });
    Ok(occurring.into_iter().map(|(label, _)| (label, ends.contains(&label))).collect())
}

/// Where branches run side by side, either may come last and neither mostly does. Where that leaves a third of the older
/// cases open, their commonest last steps then close cases too, until three quarters are closed.
fn closing_steps(steps: &[(u32, [Finality; 2])]) -> Vec<u32> {
    let closes = |[older, newer]: [Finality; 2]| if older.cases > 0 { older } else { newer }.closes_cases();
    let (mut ends, mut others): (Vec<_>, Vec<_>) = steps.iter().copied().partition(|(_, halves)| closes(*halves));
    let ending_at = |steps: &[(u32, [Finality; 2])]| steps.iter().map(|(_, [older, _])| older.as_last).sum::<u64>();
    let all = ending_at(steps);
    if !ends.is_empty() && ending_at(&ends) * 3 < all * 2 {
        others.arrange_by_key(|(_, [older, _])| older.as_last);
        while ending_at(&ends) * 4 < all * 3 {
            ends.extend(others.pop());
        }
    }
    ends.into_iter().map(|(label, _)| label).collect()
}

/// Round periods from the first start to the last closing, or to `until` if that is later.
fn periods(mut starts: Vec<Time>, mut closings: Vec<Time>, until: Option<Time>, zone: &Zone) -> Vec<BacklogPeriod> {
    let Some((first, last)) = bulk(starts.iter().chain(&closings).copied()) else { return Vec::new() };
    rayon::join(|| starts.sort_unstable(), || closings.sort_unstable());
    let scale = TimeScale { origin: first, zone: zone.clone() };
    let before = |times: &[Time], bound: Time| times.partition_point(|time| *time < bound) as u64;
    let period = |bounds: &[Time]| {
        let (from, to) = (bounds[0], bounds[1]);
        let [started, closed] = [&starts, &closings].map(|times| before(times, to) - before(times, from));
        BacklogPeriod { from, to, started, closed, open: before(&starts, to) - before(&closings, to) }
    };
    let seconds = scale.x(last.max(until.unwrap_or(last)));
    // Work has a rhythm of days, weeks and months, which periods of two days or two weeks would blur.
    let days = seconds / 86_400.0;
    let most = match days / MOST_PERIODS as f64 {
        ..=1.0 => MOST_PERIODS,
        ..=7.0 => (days / 7.0).ceil() as usize,
        _ => ((days / 30.0).ceil() as usize).min(MOST_PERIODS),
    };
    scale.periods(0.0, seconds, most).windows(2).map(period).collect()
}
