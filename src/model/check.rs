//! Checks declarations against each other and turns them into specifications.

use toml::Spanned;

use super::queries::{NamedQuery, QueryDeclaration};
use super::read::{
    AlertDeclaration, BridgeDeclaration, Declarations, ExtractDeclaration, MetricDeclaration, SetDeclaration,
};
use super::{
    AlertSpec, BUILT_IN_METRICS, CorrelationSpec, DEFAULT_PLACEHOLDERS, Extraction, KeyRule, Label, Linking,
    MetricSpec, Model, ModelFile, SetSpec, Shaping, Threshold, Types,
};
use crate::error::{Error, Result, SyntaxError};
use crate::event::{Catalog, MICROS_PER_SECOND, parse_span};
use crate::expr::{Binder, Level, Syntax};
use crate::wording::{regex_problem, unknown};

pub(super) fn model(file: ModelFile) -> Result<Model> {
    let declarations = super::read::declarations(&file)?;
    file.text_formats()?;
    let types = Types::check(&declarations.types, &file)?;
    let extractions = declarations.extract.iter().map(|declared| extraction(declared, &file)).collect::<Result<_>>()?;
    let shaping = Shaping::check(&declarations, &file)?;
    let calendars = super::calendar::calendars(&declarations.calendar, &file)?;
    let mut no_events = Catalog::default();
    no_events.calendars.extend(calendars.iter().map(|(calendar, _)| calendar.clone()));
    let checker = || Checker { file: &file, types: &types, no_events: &no_events, correlations: Vec::new() };
    let mut correlations = correlations(checker(), &declarations)?;
    correlations.iter_mut().for_each(|correlation| follow_type_names(correlation, &shaping));
    let case = marked_case(&declarations, &file)?;
    let queries = checker().queries(&declarations.query)?;
    Ok(Model { text: file.text, correlations, types, extractions, queries, shaping, calendars, case })
}

fn marked_case(declarations: &Declarations, file: &ModelFile) -> Result<Option<usize>> {
    let sets = declarations.correlation.iter().map(|set| (set.case, &set.name));
    let all = sets.chain(declarations.bridge.iter().map(|bridge| (bridge.case, &bridge.name)));
    let mut marked = all.enumerate().filter(|(_, (is_case, _))| *is_case);
    match (marked.next(), marked.next()) {
        (_, Some((_, (_, name)))) => {
            Err(file.error_at(name.span().start, "two correlations are marked as the case. Keep one `case = true`"))
        }
        (first, None) => Ok(first.map(|(number, _)| number)),
    }
}

/// A renamed type keeps its keys, and merged ones have the keys of them all.
fn follow_type_names(correlation: &mut CorrelationSpec, shaping: &Shaping) {
    let Linking::Set(set) = &mut correlation.linking else { return };
    for mut rule in std::mem::take(&mut set.rules) {
        rule.event_type = rule.event_type.map(|name| shaping.type_name(&name).to_owned());
        match set.rules.iter_mut().find(|known| known.event_type == rule.event_type) {
            Some(known) => {
                rule.keys.retain(|key| !known.keys.contains(key));
                known.keys.append(&mut rule.keys);
            }
            None => set.rules.push(rule),
        }
    }
}

fn extraction(declared: &ExtractDeclaration, file: &ModelFile) -> Result<Extraction> {
    let error = |problem: String| file.error_at(declared.pattern.span().start, problem);
    let pattern = regex::Regex::new(declared.pattern.get_ref()).map_err(|cause| error(regex_problem(&cause)))?;
    if pattern.capture_names().flatten().next().is_none() {
        return Err(error(format!("the pattern `{pattern}` names no attribute. Write its groups as (?<name>…)")));
    }
    Ok(Extraction { pattern, from: declared.from.clone() })
}

fn correlations(mut checker: Checker<'_>, declarations: &Declarations) -> Result<Vec<CorrelationSpec>> {
    for set in &declarations.correlation {
        checker.add(&set.name, set.label.as_ref(), Linking::Set(checker.set(set)?))?;
    }
    for bridge in &declarations.bridge {
        checker.add(&bridge.name, bridge.label.as_ref(), Linking::Bridge(checker.bridged_sets(bridge)?))?;
    }
    for metric in &declarations.metric {
        checker.add_metric(metric)?;
    }
    // Only now are all metric names known, which a metric may use before they are declared.
    for metric in &declarations.metric {
        checker.check_metric(metric)?;
    }
    for alert in &declarations.alert {
        checker.add_alert(alert)?;
    }
    Ok(checker.correlations)
}

struct Checker<'a> {
    file: &'a ModelFile,
    types: &'a Types,
    /// What expressions are tried against.
    no_events: &'a Catalog,
    correlations: Vec<CorrelationSpec>,
}

impl Checker<'_> {
    fn error<T>(&self, place: &Spanned<T>, problem: impl Into<String>) -> Error {
        self.file.error_at(place.span().start, problem)
    }

    fn check_name<'n>(&self, name: &Spanned<String>, mut taken: impl Iterator<Item = &'n str>) -> Result<()> {
        match name.get_ref().as_str() {
            blank if blank.trim().is_empty() => {
                Err(self.error(name, "the name is empty. Write one between the quotes"))
            }
            text if taken.any(|taken| taken == text) => {
                Err(self.error(name, format!("`{text}` is declared twice. Rename or remove one")))
            }
            _ => Ok(()),
        }
    }

    fn add(&mut self, name: &Spanned<String>, label: Option<&Spanned<toml::Value>>, linking: Linking) -> Result<()> {
        self.check_name(name, self.correlations.iter().map(|known| known.name.as_str()))?;
        self.correlations.push(CorrelationSpec {
            name: name.get_ref().clone(),
            label: label.map(|label| Label::check(label, self.file)).transpose()?,
            linking,
            metrics: Vec::new(),
            alerts: Vec::new(),
        });
        Ok(())
    }

    /// Finds a correlation of at most this rank.
    fn find(&self, name: &Spanned<String>, highest_rank: u8) -> Result<usize> {
        let known =
            self.correlations.iter().take_while(|known| known.rank() <= highest_rank).map(|known| known.name.as_str());
        let kind = if highest_rank == 2 { "correlation set" } else { "correlation" };
        known
            .clone()
            .position(|known| known == name.get_ref())
            .ok_or_else(|| self.error(name, unknown(kind, name.get_ref(), known)))
    }

    fn set(&self, set: &SetDeclaration) -> Result<SetSpec> {
        let rule = |(event_type, key): (&String, &toml::Value)| {
            Some(KeyRule {
                event_type: (event_type != "*").then(|| event_type.clone()),
                keys: alternative_keys(key)?,
                is_inherited: false,
            })
        };
        let mut rules = set
            .keys
            .get_ref()
            .iter()
            .map(rule)
            .collect::<Option<Vec<_>>>()
            .filter(|rules| !rules.is_empty())
            .ok_or_else(|| {
                self.error(
                    &set.keys,
                    r#"write keys as { Type = "attribute" }, { Type = ["a", "b"] } or { Type = { any = ["a", "b"] } }"#,
                )
            })?;
        for family in &self.types.families {
            let Some(rule) =
                rules.iter().find(|rule| !rule.is_inherited && rule.event_type.as_ref() == Some(&family.name)).cloned()
            else {
                continue;
            };
            for member in &family.members {
                if rules.iter().all(|own| own.event_type.as_ref() != Some(member)) {
                    rules.push(KeyRule { event_type: Some(member.clone()), is_inherited: true, ..rule.clone() });
                }
            }
        }
        let gap_micros = set.gap.as_ref().map(|gap| match parse_span(gap.get_ref()) {
            Some(seconds @ 0.0..) => Ok((seconds * MICROS_PER_SECOND as f64).round() as i64),
            _ => Err(self.error(gap, format!("`{}` is not a span. Write it like 90s, 30m, 4h or 2d", gap.get_ref()))),
        });
        let placeholders = match &set.ignore {
            Some(own) => own.iter().map(|placeholder| placeholder.trim().to_owned()).collect(),
            None => DEFAULT_PLACEHOLDERS.map(String::from).to_vec(),
        };
        Ok(SetSpec { rules, placeholders, gap_micros: gap_micros.transpose()? })
    }

    fn bridged_sets(&self, bridge: &BridgeDeclaration) -> Result<Vec<usize>> {
        let mut sets = bridge.sets.get_ref().iter().map(|name| self.find(name, 2)).collect::<Result<Vec<_>>>()?;
        sets.sort_unstable();
        sets.dedup();
        if sets.is_empty() {
            return Err(
                self.error(&bridge.sets, "a bridge needs at least one set. List the names of the sets that it joins")
            );
        }
        Ok(sets)
    }

    fn expression_error(
        &self,
        what: &str,
        name: &Spanned<String>,
        text: &Spanned<String>,
        error: &SyntaxError,
    ) -> Error {
        self.error(text, format!("in {what} `{}`, {error}", name.get_ref()))
    }

    fn add_metric(&mut self, metric: &MetricDeclaration) -> Result<()> {
        let on = self.find(&metric.on, 3)?;
        let name = metric.name.get_ref();
        if BUILT_IN_METRICS.contains(&name.as_str()) {
            return Err(
                self.error(&metric.name, format!("every instance already has a metric `{name}`. Choose another name"))
            );
        }
        self.check_name(&metric.name, self.correlations[on].metrics.iter().map(|known| known.name.as_str()))?;
        let value = Syntax::parse(metric.value.get_ref())
            .map_err(|error| self.expression_error("metric", &metric.name, &metric.value, &error))?;
        let threshold = Threshold { above: self.limit(&metric.warn_above)?, below: self.limit(&metric.warn_below)? };
        self.correlations[on].metrics.push(MetricSpec {
            name: name.clone(),
            value,
            unit: metric.unit.clone(),
            headline: metric.summary,
            is_pinned: metric.pinned,
            threshold,
        });
        Ok(())
    }

    fn queries(&self, declarations: &[QueryDeclaration]) -> Result<Vec<NamedQuery>> {
        let mut queries: Vec<NamedQuery> = Vec::new();
        for QueryDeclaration { name, params, text, tile, unit, warn_above, warn_below } in declarations {
            self.check_name(name, queries.iter().map(|known| known.name.as_str()))?;
            for (index, param) in params.iter().enumerate() {
                self.check_name(param, params[..index].iter().map(|known| known.get_ref().as_str()))?;
            }
            queries.push(NamedQuery {
                name: name.get_ref().clone(),
                params: params.iter().map(|param| param.get_ref().clone()).collect(),
                text: text.clone(),
                tile: tile.clone(),
                unit: unit.clone(),
                threshold: Threshold { above: self.limit(warn_above)?, below: self.limit(warn_below)? },
            });
        }
        Ok(queries)
    }

    fn limit(&self, declared: &Option<Spanned<toml::Value>>) -> Result<Option<f64>> {
        let number = |value: &toml::Value| match value {
            toml::Value::String(text) => super::measures::parse_limit(text),
            other => {
                other.as_float().or(other.as_integer().map(|whole| whole as f64)).filter(|number| number.is_finite())
            }
        };
        let problem = r#"a threshold is a number, a share such as "90%" or a span such as "2d""#;
        declared.as_ref().map(|value| number(value.get_ref()).ok_or_else(|| self.error(value, problem))).transpose()
    }

    /// Follows the metrics that this one reads, to find wrong calls and circles.
    fn check_metric(&self, metric: &MetricDeclaration) -> Result<()> {
        let correlation = &self.correlations[self.find(&metric.on, 3)?];
        let names = correlation.metric_names();
        let own = correlation.metric(metric.name.get_ref());
        let (mut pending, mut seen) = (Vec::from_iter(own), Vec::new());
        while let Some(number) = pending.pop() {
            let Some(declared) = number.checked_sub(BUILT_IN_METRICS.len()).filter(|_| !seen.contains(&number)) else {
                continue;
            };
            seen.push(number);
            let mut binder = Binder::new(self.no_events, &names);
            if let Err(error) = binder.bind_metric(&correlation.metrics[declared].value, number)
                && Some(number) == own
            {
                return Err(self.expression_error("metric", &metric.name, &metric.value, &error));
            }
            if own.is_some_and(|own| binder.metrics_read.contains(&own)) {
                let (name, through) = (metric.name.get_ref(), &names[number]);
                let problem = format!(
                    "metric `{name}` depends on itself through `{through}`. Write event.NAME where an attribute is meant"
                );
                return Err(self.error(&metric.value, problem));
            }
            pending.append(&mut binder.metrics_read);
        }
        Ok(())
    }

    fn add_alert(&mut self, alert: &AlertDeclaration) -> Result<()> {
        let on = self.find(&alert.on, 3)?;
        self.check_name(&alert.name, self.correlations[on].alerts.iter().map(|known| known.name.as_str()))?;
        let names = self.correlations[on].metric_names();
        let level = if alert.overall { Level::InstanceGroup } else { Level::Instance };
        let when = Syntax::parse(alert.when.get_ref())
            .and_then(|when| Binder::new(self.no_events, &names).bind(&when, level).map(|_| when))
            .map_err(|error| self.expression_error("alert", &alert.name, &alert.when, &error))?;
        self.correlations[on].alerts.push(AlertSpec {
            name: alert.name.get_ref().clone(),
            when,
            is_overall: alert.overall,
        });
        Ok(())
    }
}

fn alternative_keys(key: &toml::Value) -> Option<Vec<Vec<String>>> {
    match key.as_table() {
        Some(table) if table.len() == 1 => {
            table.get("any")?.as_array().filter(|any| !any.is_empty())?.iter().map(key_attributes).collect()
        }
        _ => Some(vec![key_attributes(key)?]),
    }
}

pub(super) fn key_attributes(key: &toml::Value) -> Option<Vec<String>> {
    let parts = key.as_array().map_or(std::slice::from_ref(key), Vec::as_slice);
    parts
        .iter()
        .map(|part| part.as_str().map(str::to_owned))
        .collect::<Option<Vec<_>>>()
        .filter(|parts| !parts.is_empty())
}
