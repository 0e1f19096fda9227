use super::*;
use crate::event::{Catalog, Field, FieldRef, Position, Time, Value, Zone};

/// Three events: a start, a logger reading with a list, and an end sixteen hours after the start.
struct Transport {
    catalog: Catalog,
    fields: Vec<FieldRef>,
}

impl EventData for Transport {
    fn event_type(&self, event: Position) -> u32 {
        event
    }

    fn time(&self, event: Position) -> Option<Time> {
        Time::from_micros(i64::from(event) * 8 * 3_600_000_000)
    }

    fn end(&self, _: Position) -> Option<Time> {
        None
    }

    fn field_of(&self, field: usize, event: Position, _: u32) -> Value<'_> {
        let wanted = &self.fields[field];
        match &wanted.field {
            _ if !wanted.applies_to(event) => Value::Null,
            Field::Type => self.catalog.types.get(event).into(),
            Field::Time => self.time(event).into(),
            Field::Attribute(attributes) => match (self.catalog.attributes.get(attributes[0]), event) {
                ("City", 0) => "Vienna".into(),
                ("City", 2) => "London".into(),
                ("Temps", 1) => Value::List([2, 4, 12, 48].map(Value::Integer).to_vec()),
                ("Costs", 0) => 10.into(),
                ("Costs", 1) => "n/a".into(),
                ("Costs", 2) => 2.5.into(),
                _ => Value::Null,
            },
        }
    }
}

fn run(text: &str) -> String {
    let mut catalog = Catalog::default();
    for name in ["Start", "Read", "End"] {
        catalog.types.intern(name);
    }
    for name in ["City", "Temps", "Costs", "Never"] {
        catalog.attributes.intern(name);
    }
    let mut binder = Binder::new(&catalog, &[]);
    let expression = match Syntax::parse(text).and_then(|syntax| binder.bind(&syntax, Level::Instance)) {
        Ok(expression) if binder.unknown_names.is_empty() => expression,
        Ok(_) => return binder.unknown_names[0].problem.clone(),
        Err(error) => return format!("{}: {}", error.span.start, error.problem),
    };
    let transport = Transport { fields: binder.fields, catalog };
    let value = Evaluator::new(&transport, &Zone::UTC).on_instance(&expression, &[0, 1, 2].as_slice());
    if value.is_null() { "null".into() } else { value.to_string() }
}

#[track_caller]
fn check(cases: &[(&str, &str)]) {
    for (text, expected) in cases {
        assert_eq!(run(text), *expected, "{text}");
    }
}

#[test]
fn names_read_the_last_event_that_has_them() {
    check(&[
        ("City", "London"),
        ("Start.City", "Vienna"),
        ("`Start`.`City`", "Vienna"),
        ("Read.City", "null"),
        ("type", "End"),
    ]);
}

#[test]
fn arithmetic_follows_precedence_and_null_propagates() {
    check(&[
        ("1 + 2 * 3 - -1", "8"),
        ("7 / 2", "3.5"),
        ("7 % 2", "1"),
        ("1 / 0", "null"),
        ("1 % 0", "null"),
        ("Never + 1", "null"),
        ("greatest(0, Never)", "null"),
        ("least(3, 1, 2)", "1"),
        ("coalesce(Never, 4)", "4"),
        ("round(2.345, 1)", "2.3"),
        ("9007199254740992 + 1", "9007199254740993"),
    ]);
}

#[test]
fn logic_has_three_values() {
    check(&[
        ("Never > 1 and false", "false"),
        ("Never > 1 and true", "null"),
        ("Never > 1 or true", "true"),
        ("not Never > 1", "null"),
        ("not 1 = 2 and true", "true"),
        ("if(Never > 1, 'a', 'b')", "b"),
        ("missing(Never)", "true"),
        ("contains(City, 'ond') and matches(City, '^L')", "true"),
    ]);
}

#[test]
fn aggregates_take_lists_element_by_element() {
    check(&[
        ("count()", "3"),
        ("count(Read)", "1"),
        ("count(Read where Temps > 10)", "1"),
        ("count(Read.Temps where Temps > 10)", "2"),
        ("count(Temps where Temps > avg(Temps))", "1"),
        ("max(greatest(0, Temps - 10, -5 - Temps))", "38"),
        ("sum(Temps)", "66"),
        ("median(Temps)", "8"),
        ("percentile(Temps, 75)", "21"),
        ("round(stddev(Temps), 3)", "21.44"),
        ("deviation(Temps, 5)", "13.5"),
        ("forecast(Temps)", "53"),
        ("distinct(City)", "2"),
        ("first(City)", "Vienna"),
        ("count(Never)", "0"),
        ("sum(Never)", "null"),
        ("sum(Costs)", "12.5"),
        ("max(Costs)", "10"),
    ]);
}

#[test]
fn times_make_spans_and_buckets() {
    check(&[
        ("hours(End.time - Start.time)", "16"),
        ("duration(Start, End)", "57600"),
        ("End.time - Start.time > 15h", "true"),
        ("Start.time + 90m", "1970-01-01T01:30:00Z"),
        ("End.time >= '1970-01-01T16:00'", "true"),
        ("week(time)", "1970-W01"),
        ("weekday(time)", "Thursday"),
        ("hour(time)", "16"),
    ]);
}

#[test]
fn functions_of_a_spreadsheet() {
    check(&[
        ("floor(-2.5)", "-3"),
        ("ceil(2.01)", "3"),
        ("floor(1234, 100)", "1200"),
        ("floor(0.3, 0.1)", "0.3"),
        ("ceil(duration(Start, End), 1d)", "86400"),
        ("floor(3, 0)", "null"),
        ("minute(time + 90s)", "1"),
        ("quarter(time + 90d)", "1970-Q2"),
        ("concat(upper(City), Never, '-', lower(Start.City), 7)", "LONDON-vienna7"),
        ("lower(Never)", "null"),
    ]);
}

#[test]
fn a_band_begins_at_its_limit_and_its_labels_sort() {
    check(&[
        ("band(99.9, 100, 1000)", "under 100"),
        ("band(100, 100, 1000)", "100 to 1000"),
        ("band(1000, 100, 1000)", "1000 and over"),
        ("band(-1, -2.5, 0)", "-2.5 to 0"),
        ("band(duration(Start, End), 90m, 2d)", "90m to 2d"),
        ("band(Never, 1)", "null"),
        ("band(1, 5, 5)", "11: each limit of a band must be larger than the one before"),
        ("band(1)", "0: write this as band(x, 100, 1000)"),
    ]);
    let sorted = ["under -5", "-5 to 20", "20 to 100", "100 to 90m", "90m to 2d", "2d and over", "a to z"];
    assert!(sorted.is_sorted_by(|a, b| group_order(&(*a).into(), &(*b).into()).is_lt()));
}

#[test]
fn a_name_follows_the_first_as_outside_quotes_and_brackets() {
    let mut catalog = Catalog::default();
    catalog.attributes.intern("Known as");
    catalog.attributes.intern("Sold as new");
    for (text, expression, name) in [
        ("avg(x) AS Cost as planned ", "avg(x)", Some("Cost as planned")),
        ("concat(a, ' as ') as `Bob's`", "concat(a, ' as ')", Some("Bob's")),
        ("Customer ID as \"Who\"", "Customer ID", Some("Who")),
        ("Known as", "Known as", None),
        ("Sold as new", "Sold as new", None),
        ("`a as b`", "`a as b`", None),
    ] {
        assert_eq!(split_name(text, &catalog), (expression, name));
    }
}

#[test]
fn every_function_has_help() {
    assert_eq!(spellings().find(|function| function.help().is_empty()).map(|function| function.name), None);
}

#[test]
fn mistakes_name_their_place_and_remedy() {
    check(&[
        ("sum(Costs", "3: this bracket is never closed. Add `)`"),
        ("1 +", "3: expected a value, a name or a function here"),
        ("City = 'Rome", "7: this quote is never closed. Add a closing '"),
        ("1 + huors(2)", "4: there is no function `huors`. Did you mean `hours`?"),
        ("if(1, 2)", "0: write this as if(condition, then, otherwise)"),
        ("End.Cots", "there is no attribute `Cots`. Did you mean `Costs`?"),
        ("Strat.City", "there is no event type `Strat`. Did you mean `Start`?"),
    ]);
    assert!(run(&"(".repeat(10_000)).contains("levels deep"));
    assert!(run(&format!("1{}", "+1".repeat(10_000))).contains("levels deep"));
}
