//! Translates the XML declarations of the EventCloud thesis into a TOML model.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use roxmltree::{Document, Node};

use super::ModelFile;
use crate::error::{Error, Result};
use crate::expr::quote_name;
use crate::wording::unknown;

const VARIABLES: [&str; 9] = ["Value", "Average", "Count", "Deviation", "Duration", "ForeCast", "Max", "Min", "Sum"];

pub(super) fn to_toml(file: &ModelFile) -> Result<ModelFile> {
    let document = Document::parse(file.text.trim_end()).map_err(|error| {
        Error::input(
            &file.name,
            Some(error.pos().row.into()),
            format!("this is not well-formed XML: {error}. Mend it and try again"),
        )
    })?;
    let translator = Translator { file };
    let mut toml = ModelFile::new(&file.name, "");
    for node in document.descendants().filter(Node::is_element) {
        let declaration = match node.tag_name().name().to_lowercase().as_str() {
            // One without keys only refers to a set that is declared elsewhere.
            "correlationset" if node.children().any(|child| child.is_element()) => translator.set(node)?,
            "bridgedcorrelation" => translator.bridge(node)?,
            "metric" => translator.metric(node)?,
            _ => continue,
        };
        toml.text += &declaration;
        toml.text.push('\n');
        toml.source_lines.resize(toml.text.lines().count(), document.text_pos_at(node.range().start).row.into());
    }
    if toml.text.is_empty() {
        return Err(file
            .error_at(0, "this XML declares no Correlationset, BridgedCorrelation or Metric. Is it the event file?"));
    }
    Ok(toml)
}

fn quoted(text: &str) -> String {
    toml::Value::from(text).to_string()
}

fn below<'a, 'i>(node: Node<'a, 'i>, name: &'static str) -> impl Iterator<Item = Node<'a, 'i>> {
    node.descendants().filter(move |below| below.tag_name().name().eq_ignore_ascii_case(name))
}

fn attribute<'a>(node: Node<'a, '_>, names: &[&str]) -> Option<&'a str> {
    node.attributes()
        .find(|attribute| names.iter().any(|name| name.eq_ignore_ascii_case(attribute.name())))
        .map(|attribute| attribute.value().trim())
}

struct Translator<'a> {
    file: &'a ModelFile,
}

impl Translator<'_> {
    fn error(&self, node: Node<'_, '_>, problem: impl Into<String>) -> Error {
        self.file.error_at(node.range().start, problem)
    }

    fn required<'a>(&self, node: Node<'a, '_>, names: &[&str]) -> Result<&'a str> {
        attribute(node, names).ok_or_else(|| {
            self.error(node, format!("<{}> needs an attribute {}=\"…\"", node.tag_name().name(), names[0]))
        })
    }

    /// The last part of the URI.
    fn event_type<'a>(&self, node: Node<'a, '_>) -> Result<&'a str> {
        let uri = self.required(node, &["eventtypeUri", "eventObjectTypeUri"])?;
        Ok(uri.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or(uri))
    }

    /// `//A/@b` is the attribute `A.b` at any depth, which a model writes as `*.A.b`.
    fn selected(&self, node: Node<'_, '_>, selector: &str, event_type: &str) -> Result<String> {
        let steps: Vec<&str> = selector
            .trim()
            .trim_start_matches('/')
            .trim_end_matches("/text()")
            .split('/')
            .map(|step| step.trim_start_matches('@'))
            .collect();
        if steps.iter().any(|step| step.is_empty() || step.contains(|c| "[]()*| ".contains(c))) {
            return Err(self.error(
                node,
                format!("the selector `{}` cannot be read. Write it as //Name, //A/B or //A/@b", selector.trim()),
            ));
        }
        let local = steps
            .iter()
            .skip(usize::from(steps.len() > 1 && steps[0] == event_type))
            .map(|step| step.rsplit(':').next().unwrap_or(step));
        Ok(format!("*.{}", local.collect::<Vec<_>>().join(".")))
    }

    fn selectors(&self, node: Node<'_, '_>, event_type: &str) -> Result<Vec<String>> {
        let found = below(node, "XPathSelector")
            .map(|selector| self.selected(selector, selector.text().unwrap_or_default(), event_type))
            .collect::<Result<Vec<_>>>()?;
        if found.is_empty() {
            Err(self.error(node, format!("<{}> needs an <XPathSelector>", node.tag_name().name())))
        } else {
            Ok(found)
        }
    }

    /// Each tuple gives a type one part of its key, so several tuples make a composite key.
    fn set(&self, node: Node<'_, '_>) -> Result<String> {
        let mut keys = BTreeMap::<&str, Vec<String>>::new();
        for data in below(node, "CorrelationData") {
            let event_type = self.event_type(data)?;
            keys.entry(event_type).or_default().extend(self.selectors(data, event_type)?);
        }
        let rule = |(event_type, parts): (&str, Vec<String>)| {
            format!(
                "{} = {}",
                quoted(event_type),
                if parts.len() == 1 { quoted(&parts[0]) } else { toml::Value::from(parts).to_string() }
            )
        };
        let rules: Vec<String> = keys.into_iter().map(rule).collect();
        Ok(format!(
            "[[correlation]]\nname = {}\nkeys = {{ {} }}\n",
            quoted(self.required(node, &["identifier"])?),
            rules.join(", ")
        ))
    }

    fn bridge(&self, node: Node<'_, '_>) -> Result<String> {
        let sets =
            below(node, "Correlationset").map(|set| self.required(set, &["identifier"])).collect::<Result<Vec<_>>>()?;
        Ok(format!(
            "[[bridge]]\nname = {}\nsets = {}\n",
            quoted(self.required(node, &["identifier"])?),
            toml::Value::from(sets)
        ))
    }

    fn metric(&self, node: Node<'_, '_>) -> Result<String> {
        static PLACEHOLDER: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\{\s*([^{}]*?)\s*\}").expect("a valid pattern"));
        let variable = |variable| Ok((self.required(variable, &["identifier"])?, self.variable(variable)?));
        let variables = below(node, "Variable").map(variable).collect::<Result<BTreeMap<_, _>>>()?;
        let expression =
            below(node, "Expression").next().ok_or_else(|| self.error(node, "<Metric> needs an <Expression>"))?;
        let text = expression.text().unwrap_or_default().trim();
        if let Some(missing) = PLACEHOLDER.captures_iter(text).find(|found| !variables.contains_key(&found[1])) {
            return Err(self.error(expression, unknown("variable", &missing[1], variables.keys().copied())));
        }
        let value = PLACEHOLDER.replace_all(text, |found: &Captures<'_>| variables[&found[1]].clone());
        let summary = attribute(node, &["aggregationMethod"])
            .map(|method| format!("summary = {}\n", quoted(&method.to_lowercase().replace("average", "avg"))));
        let (name, on) = (self.required(node, &["identifier"])?, self.required(node, &["correlationSetIdentifier"])?);
        Ok(format!(
            "[[metric]]\nname = {}\non = {}\nvalue = {}\n{}",
            quoted(name),
            quoted(on),
            quoted(&value),
            summary.unwrap_or_default()
        ))
    }

    fn variable(&self, variable: Node<'_, '_>) -> Result<String> {
        let kind = variable.first_element_child().unwrap_or(variable);
        let mut inputs = Vec::new();
        for selector in
            kind.descendants().filter(|node| attribute(*node, &["eventObjectTypeUri", "eventtypeUri"]).is_some())
        {
            let event_type = self.event_type(selector)?;
            let field = |name: &str| format!("{}.{}", quote_name(event_type), quote_name(name));
            let filter = attribute(selector, &["xpathFilterExpression"])
                .filter(|filter| !filter.is_empty())
                .map(|filter| self.filter(selector, filter, event_type, &field));
            inputs.push((
                field(&self.selectors(selector, event_type)?[0]),
                filter.transpose()?.map_or(String::new(), |filter| format!(" where {filter}")),
            ));
        }
        let over = |aggregate: &str, (field, filter): &(String, String)| format!("{aggregate}({field}{filter})");
        Ok(match (kind.tag_name().name().to_lowercase().as_str(), inputs.as_slice()) {
            ("value", [input]) => over("last", input),
            ("average", [input]) => over("avg", input),
            (same @ ("count" | "forecast" | "max" | "min" | "sum"), [input]) => over(same, input),
            ("duration", [input]) => format!("({} - {})", over("max", input), over("min", input)),
            ("duration", [start, end]) => format!("({} - {})", over("last", end), over("first", start)),
            ("deviation", [input]) => {
                let given = kind
                    .attributes()
                    .map(|attribute| attribute.value())
                    .chain(kind.children().filter_map(|child| child.text()))
                    .find_map(|text| text.trim().parse::<f64>().ok());
                format!(
                    "deviation({}, {}{})",
                    input.0,
                    given.map_or_else(|| over("avg", input), |number| number.to_string()),
                    input.1
                )
            }
            (known, _) if VARIABLES.iter().any(|name| name.eq_ignore_ascii_case(known)) => {
                return Err(self.error(kind, "this variable needs one <EventObjectDataSelector>"));
            }
            _ => return Err(self.error(kind, unknown("kind of variable", kind.tag_name().name(), VARIABLES))),
        })
    }

    /// `//Location=Madrid`, and several such joined by `and` or `or`.
    fn filter(
        &self,
        node: Node<'_, '_>,
        filter: &str,
        event_type: &str,
        field: &dyn Fn(&str) -> String,
    ) -> Result<String> {
        static COMPARISON: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"^\s*([^<>=!\s]+)\s*(!=|<=|>=|=|<|>)\s*('[^']*'|"[^"]*"|.*?)\s*(?:\s(and|or)\s+(/.*))?$"#)
                .expect("a valid pattern")
        });
        let parts = COMPARISON.captures(filter).ok_or_else(|| {
            self.error(node, format!("the filter `{filter}` cannot be read. Write it like //Location=Madrid"))
        })?;
        let value = match &parts[3] {
            literal
                if literal.starts_with(['\'', '"'])
                    || crate::event::Entry::infer(literal) != crate::event::Entry::Text =>
            {
                literal.to_owned()
            }
            text => format!("'{}'", text.replace('\'', "''")),
        };
        let rest = parts.get(5).map(|rest| {
            self.filter(node, rest.as_str(), event_type, field).map(|rest| format!(" {} {rest}", &parts[4]))
        });
        Ok(format!(
            "{} {} {value}{}",
            field(&self.selected(node, &parts[1], event_type)?),
            &parts[2],
            rest.transpose()?.unwrap_or_default()
        ))
    }
}
