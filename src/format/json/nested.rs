//! Records that lie several lists deep, as the spans of a trace do. What stands beside each list goes on its records.

use serde_json::{Map, Value};

use crate::format::known_layout::KnownLayout;

type Object = Map<String, Value>;

/// The way from an object to its records, as a known layout spells it.
#[derive(Clone)]
pub(super) struct RecordPath {
    layout: &'static KnownLayout,
    /// Each has the names that the member may go by.
    steps: Vec<&'static str>,
    /// Whether it applies to each object of a file, and not to the one that is the file.
    begins_with_each: bool,
}

fn names(step: &str) -> impl Iterator<Item = &str> {
    step.trim_end_matches("[]").split('|')
}

impl RecordPath {
    pub fn all_of(layout: &'static KnownLayout) -> impl Iterator<Item = Self> {
        layout.records.iter().map(move |path| {
            let own = path.strip_prefix("[].");
            Self { layout, steps: own.unwrap_or(path).split('.').collect(), begins_with_each: own.is_some() }
        })
    }

    pub fn begins_with_each(&self) -> bool {
        self.begins_with_each
    }

    /// The rest of the way, if its first list is the one that `path` leads to.
    pub fn after(&self, path: &[String]) -> Option<Self> {
        let (outer, rest) = self.steps.split_at(self.steps.iter().position(|step| step.ends_with("[]"))? + 1);
        let is_same =
            outer.len() == path.len() && outer.iter().zip(path).all(|(step, own)| names(step).any(|name| name == own));
        is_same.then(|| Self { steps: rest.to_vec(), ..self.clone() })
    }

    /// Whether objects are records as they are.
    pub fn is_at_end(&self) -> bool {
        self.steps.is_empty()
    }

    /// Hands each record in `object` to `take`. An error says that the object is of another kind.
    pub fn each_record(&self, object: Object, take: &mut dyn FnMut(Object)) -> Result<(), String> {
        let first = self.steps.first().copied().unwrap_or_default();
        let is_whole_message = self.steps.len() > 2;
        if is_whole_message && !object.is_empty() && !names(first).any(|name| object.contains_key(name)) {
            let name = names(first).next().unwrap_or_default();
            return Err(format!(
                "this object has no `{name}`, as the first of the file has. Import it from a file of its own"
            ));
        }
        self.descend(object, &self.steps, &Object::new(), take);
        Ok(())
    }

    fn descend(&self, mut object: Object, steps: &[&str], inherited: &Object, take: &mut dyn FnMut(Object)) {
        let inner = steps.first().and_then(|step| names(step).find_map(|name| object.shift_remove(name)));
        object.iter_mut().for_each(|(name, value)| self.simplify(name, value));
        for (name, value) in inherited {
            match &self.layout.lookup {
                Some(lookup) if steps.is_empty() && *name == lookup.table => {
                    let entry = object.get(&lookup.field).and_then(|id| value.get(id.as_str()?)).cloned();
                    object.extend(entry.map(|entry| (lookup.name.clone(), entry)));
                }
                _ => _ = object.entry(name).or_insert_with(|| value.clone()),
            }
        }
        let children = match inner {
            _ if steps.is_empty() => return take(object),
            Some(Value::Array(children)) => children,
            other => Vec::from_iter(other),
        };
        for child in children {
            if let Value::Object(child) = child {
                self.descend(child, &steps[1..], &object, take);
            }
        }
    }

    /// Makes an object of a list of keys and values, and takes values out of OpenTelemetry's wrappers.
    fn simplify(&self, name: &str, value: &mut Value) {
        match value {
            Value::Array(pairs) if self.layout.pairs.iter().any(|list| list == name) => {
                if let Some(object) = self.object_of(pairs) {
                    *value = object.into();
                }
            }
            Value::Array(elements) => elements.iter_mut().for_each(|element| self.simplify("", element)),
            Value::Object(members) => match self.unwrapped(members) {
                Some(plain) => *value = plain,
                None => members.iter_mut().for_each(|(name, member)| self.simplify(name, member)),
            },
            _ => {}
        }
    }

    /// A key that is repeated gets a list.
    fn object_of(&self, pairs: &[Value]) -> Option<Object> {
        let mut object = Object::new();
        for pair in pairs {
            let mut value = pair["value"].clone();
            self.simplify("", &mut value);
            match object.get_mut(pair["key"].as_str()?) {
                Some(Value::Array(earlier)) => earlier.push(value),
                Some(earlier) => *earlier = vec![earlier.take(), value].into(),
                None => _ = object.insert(pair["key"].as_str()?.to_owned(), value),
            }
        }
        Some(object)
    }

    fn unwrapped(&self, wrapper: &Object) -> Option<Value> {
        let (name, inner) = wrapper.iter().next().filter(|_| wrapper.len() == 1)?;
        let kind = name.strip_suffix("Value").or_else(|| name.strip_suffix("_value"))?;
        match kind {
            "string" | "bool" | "double" | "bytes" => Some(inner.clone()),
            // Integers are written as text, since JavaScript would round them.
            "int" => {
                Some(inner.as_str().and_then(|digits| digits.parse::<i64>().ok()).map_or(inner.clone(), Value::from))
            }
            "array" => Some(inner["values"].clone()).map(|mut values| {
                self.simplify("", &mut values);
                values
            }),
            "kvlist" => self.object_of(inner["values"].as_array()?).map(Value::from),
            _ => None,
        }
    }
}
