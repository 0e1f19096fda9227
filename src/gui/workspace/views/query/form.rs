//! The temporal query as it is typed, and how its result is shown.

use serde::{Deserialize, Serialize};

use crate::NamedQuery;
use crate::expr::quote_name;

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct QueryForm {
    pub text: String,
    /// The named query from which the text was taken.
    pub name: Option<String>,
    pub shown_as: QueryDisplay,
    /// The column that the chart shows.
    pub measure: Option<String>,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(crate) enum QueryDisplay {
    #[default]
    Table,
    Chart,
    Lifetimes,
    Replay,
}

impl QueryForm {
    /// A template cannot run as it is, so it opens as a call to fill in.
    pub fn open(&mut self, query: &NamedQuery) {
        (self.text, self.name) = match &query.params[..] {
            [] => (query.text.clone(), Some(query.name.clone())),
            params => (format!("from {}({})", quote_name(&query.name), params.join(", ")), None),
        };
        self.measure.clone_from(&query.tile);
    }

    pub fn open_as_chart(&mut self, query: &NamedQuery) {
        self.open(query);
        self.shown_as = QueryDisplay::Chart;
    }
}
