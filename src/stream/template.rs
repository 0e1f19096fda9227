//! Puts arguments in place of a named query's parameters.

use super::syntax::MOST_BYTES;
use crate::expr::Syntax;
use crate::model::NamedQuery;
use crate::wording::{counted, unknown};

pub(super) fn expand(query: &NamedQuery, arguments: &[String]) -> Result<String, String> {
    if arguments.len() != query.params.len() {
        let (name, count) = (&query.name, counted(query.params.len() as u64, "argument"));
        return Err(format!("it takes {count}. Write it as {name}({})", query.params.join(", ")));
    }
    let mut parts = query.text.split('$');
    let mut text = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let (name, rest) = part.split_at(part.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(part.len()));
        let is_in_text = ['"', '\'', '`'].into_iter().any(|quote| text.matches(quote).count() % 2 == 1);
        match query.params.iter().position(|param| param == name).map(|number| &arguments[number]) {
            Some(argument) if is_in_text => text += argument.trim_matches(['"', '\'', '`']),
            Some(argument) if Syntax::parse(argument).is_ok_and(|syntax| syntax.is_compound()) => {
                text.extend(["(", argument, ")"]);
            }
            Some(argument) => text += argument,
            // Such as the end of a regular expression, or a price.
            None if is_in_text => text.extend(["$", name]),
            None => return Err(unknown("parameter", name, query.params.iter().map(String::as_str))),
        }
        text += rest;
        // The parser refuses it.
        if text.len() > MOST_BYTES {
            break;
        }
    }
    Ok(text)
}
