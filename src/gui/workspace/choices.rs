//! The expressions that menus offer for the hits in focus.

use super::ViewContext;
use crate::expr::{quote_name, with_name, wrapped_in};
use crate::gui::menu::Choice;
use crate::process::ReadyFigure;
use crate::sorting::Arrange;
use crate::wording::capitalised;
use crate::{MetricLevels, Scale};

const FIRST_MEASURES: usize = 4;
const BUCKETS: [&str; 7] = ["month", "week", "day", "quarter", "year", "weekday", "hour"];
/// The words before a number's name, and the call, in which `#` stands for it.
const AMOUNT_MEASURES: [(&str, &str); 6] = [
    ("Mean", "avg(#)"),
    ("Median", "median(#)"),
    ("Total", "sum(#)"),
    ("Smallest", "min(#)"),
    ("Largest", "max(#)"),
    ("90th percentile of", "percentile(#, 90)"),
];
const SHARE_MEASURES: [(&str, &str); 2] = [("Share", "avg(#)"), ("Number", "sum(#)")];

impl ViewContext<'_> {
    /// The metrics of the correlation in focus.
    pub fn levels(&self) -> impl Iterator<Item = &MetricLevels> {
        self.found.zip(self.focus).into_iter().flat_map(|(found, focus)| found.levels_of(focus))
    }

    /// The attributes that are no times, by name.
    pub fn attributes(&self) -> Vec<String> {
        let mut names: Vec<String> = self
            .info
            .attributes
            .iter()
            .filter(|(_, uses)| !uses.kinds.contains(&"time"))
            .map(|(name, _)| name.clone())
            .collect();
        names.arrange_by_key(|name| name.to_lowercase());
        names
    }

    /// What hits can be grouped by. The facets come first, since their values repeat.
    pub fn categories(&self) -> Vec<String> {
        let (of_type, time) = if self.focus.is_some() { ("last(type)", "start") } else { ("type", "time") };
        let facets = self
            .insights
            .facets
            .value
            .iter()
            .flatten()
            .skip(1)
            .filter(|facet| facet.distinct > 1)
            .map(|facet| facet.field.clone());
        let shares = self.levels().filter(|levels| levels.scale == Scale::Share).map(|levels| levels.name.clone());
        let first = facets.chain(shares.map(|name| quote_name(&name).into_owned()));
        let buckets = BUCKETS.map(|bucket| format!("{bucket}({time})"));
        distinct(first.chain([of_type.into()]).chain(buckets).chain(self.attributes()))
    }

    /// What gives each hit a number: the metrics, then the attributes that hold one.
    pub fn numbers(&self) -> Vec<String> {
        let is_number = |kind: &&str| matches!(*kind, "integer" | "decimal");
        let attributes = self
            .info
            .attributes
            .iter()
            .filter(|(_, uses)| uses.kinds.iter().any(is_number) && !uses.kinds.contains(&"list"));
        distinct(
            self.levels()
                .map(|levels| &levels.name)
                .chain(attributes.map(|(name, _)| name))
                .map(|name| quote_name(name).into_owned()),
        )
    }

    /// Those of [`numbers`](Self::numbers) that are more than yes or no.
    pub fn amounts(&self) -> Vec<String> {
        self.numbers().into_iter().filter(|number| !self.is_share(number)).collect()
    }

    fn is_share(&self, number: &str) -> bool {
        self.levels().any(|levels| levels.scale == Scale::Share && quote_name(&levels.name) == number)
    }

    /// The figures of a case that need no formula, such as its waiting time.
    fn ready_figures(&self) -> impl Iterator<Item = &ReadyFigure> {
        self.focus.and(self.insights.ready_figures.current()).into_iter().flatten()
    }

    /// Those of them that are numbers, or the others.
    pub fn ready_choices(&self, are_numbers: bool) -> impl Iterator<Item = Choice> {
        let wanted = self.ready_figures().filter(move |figure| figure.is_number == are_numbers);
        wanted.map(|figure| named(&figure.expression, figure.name.clone()))
    }

    /// What a chart can draw.
    pub fn charted_numbers(&self) -> Vec<Choice> {
        let ready = self.ready_figures().filter(|figure| figure.is_number);
        let ready = ready.map(|figure| Choice { label: figure.name.clone(), value: figure.expression.clone() });
        self.numbers().into_iter().map(Choice::from).chain(ready).collect()
    }

    /// The categories, with those of time in plain words.
    pub fn groupings(&self) -> Vec<Choice> {
        let in_words = |category: String| {
            let bucket = BUCKETS.iter().find(|bucket| wrapped_in(&category, bucket).is_some());
            match bucket.map(|bucket| capitalised(bucket)).or((category == "last(type)").then(|| "Last step".into())) {
                Some(name) => named(&category, name),
                None => category.into(),
            }
        };
        self.categories().into_iter().map(in_words).chain(self.ready_choices(false)).collect()
    }

    fn counts(&self) -> [Choice; 2] {
        [named("count()", capitalised(&self.noun().many)), named("share()", "Share".into())]
    }

    fn measures_of(&self, number: &str) -> Vec<Choice> {
        let kinds = if self.is_share(number) { &SHARE_MEASURES[..] } else { &AMOUNT_MEASURES[..] };
        let measure = |(words, call): &(&str, &str)| {
            named(&call.replace('#', number), format!("{words} {}", number.trim_matches('`')))
        };
        kinds.iter().map(measure).collect()
    }

    pub fn measures(&self) -> Vec<Choice> {
        // A case may have several payments, of which only the total is beyond doubt.
        let is_list_of_numbers =
            |kinds: &[&str]| kinds.contains(&"list") && kinds.iter().any(|own| matches!(*own, "integer" | "decimal"));
        let lists = self.info.attributes.iter().filter(|(_, uses)| is_list_of_numbers(&uses.kinds));
        let totals = lists.map(|(name, _)| named(&format!("sum({})", quote_name(name)), format!("Total {name}")));
        let each = self.numbers().into_iter().flat_map(|number| self.measures_of(&number)).chain(totals);
        let different = |name: String| named(&format!("distinct({})", quote_name(&name)), format!("Different {name}"));
        let ready = self.ready_figures().filter(|figure| figure.is_number).flat_map(
            |ReadyFigure { name, expression, .. }| {
                let name = name[..1].to_lowercase() + &name[1..];
                AMOUNT_MEASURES.map(|(words, call)| named(&call.replace('#', expression), format!("{words} {name}")))
            },
        );
        self.counts().into_iter().chain(each).chain(ready).chain(self.attributes().into_iter().map(different)).collect()
    }

    /// What a table measures when it is first grouped.
    pub fn first_measures(&self) -> Vec<String> {
        let levels = self.levels().filter(|levels| !levels.is_built_in || levels.scale == Scale::Span);
        let means =
            levels.take(FIRST_MEASURES).map(|levels| self.measures_of(&quote_name(&levels.name)).swap_remove(0));
        self.counts().into_iter().chain(means).map(|choice| choice.value).collect()
    }

    pub fn columns(&self) -> Vec<Choice> {
        let own = if self.focus.is_some() { ["start", "end"] } else { ["type", "time"] };
        let names = self.levels().map(|levels| &levels.name).chain(self.info.attributes.iter().map(|(name, _)| name));
        let names = own.map(String::from).into_iter().chain(names.map(|name| quote_name(name).into_owned()));
        let mut choices: Vec<Choice> = distinct(names).into_iter().map(Choice::from).collect();
        let after_metrics = (own.len() + self.levels().count()).min(choices.len());
        choices.splice(after_metrics..after_metrics, self.ready_choices(true).chain(self.ready_choices(false)));
        choices
    }
}

fn named(expression: &str, name: String) -> Choice {
    Choice { value: with_name(expression, &name), label: name }
}

fn distinct(names: impl Iterator<Item = String>) -> Vec<String> {
    let mut seen = foldhash::HashSet::default();
    names.filter(|name| seen.insert(name.clone())).collect()
}
