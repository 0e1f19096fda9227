//! Groups forms into patterns, and words each pattern.

use foldhash::HashMap;

use super::mask::VALUE;
use super::variables::{Token, find_variables};
use crate::event::{Interner, TextPool};
use crate::sorting::Arrange;

/// How a pattern shows what varies.
pub(crate) const WILDCARD: &str = "<*>";

/// The patterns of a set of forms. Their texts do not depend on the order of the forms.
#[derive(Default)]
pub(super) struct Grouping {
    pub patterns: Interner,
    /// For each form, the number of its pattern.
    pub of_form: Vec<u32>,
}

impl Grouping {
    /// Forms with the same constant words are one pattern.
    pub fn of(forms: &TextPool) -> Self {
        let tokens = find_variables(forms.iter());
        let (mut numbers, mut groups) = (HashMap::default(), Vec::<Vec<usize>>::new());
        for (form, own) in tokens.iter().enumerate() {
            let constants: Vec<u32> = own.iter().filter_map(Token::constant).collect();
            let group = *numbers.entry(constants).or_insert(groups.len());
            groups.resize_with(numbers.len(), Vec::new);
            groups[group].push(form);
        }
        let mut grouping = Self { patterns: Interner::default(), of_form: vec![0; forms.len()] };
        for group in groups {
            let pieces = Vec::from_iter(group.iter().map(|&form| pieces(forms.get(form as u32), &tokens[form])));
            let pattern = grouping.patterns.intern(&wording(&pieces));
            group.into_iter().for_each(|form| grouping.of_form[form] = pattern);
        }
        grouping
    }
}

/// The constant words of a form, and what stands before, between and after them.
fn pieces<'a>(form: &'a str, tokens: &[Token]) -> Vec<&'a str> {
    let (mut pieces, mut done) = (Vec::new(), 0);
    for Token { span, .. } in tokens.iter().filter(|token| token.constant().is_some()) {
        pieces.extend([&form[done..span.start], &form[span.clone()]]);
        done = span.end;
    }
    pieces.push(&form[done..]);
    pieces
}

fn wording(forms: &[Vec<&str>]) -> String {
    let piece = |place: usize| generalised(Vec::from_iter(forms.iter().map(|pieces| pieces[place])));
    let text: String = (0..forms[0].len()).map(piece).collect();
    if text.is_empty() { "(no message)".into() } else { text.replace(VALUE, WILDCARD) }
}

/// What the texts begin and end with, in whole words, and a value for the rest.
fn generalised(mut texts: Vec<&str>) -> String {
    texts.arrange_by_key(|text| (text.len(), *text));
    texts.dedup();
    let is_in_token = |c: char| c.is_alphanumeric() || c == VALUE || "_-./".contains(c);
    let shortest = texts[0];
    if texts.len() == 1 || !texts.iter().any(|text| text.contains(|c: char| c.is_alphanumeric() || c == VALUE)) {
        return shortest.to_owned();
    }
    let shared_end = |text: &&str| text.bytes().rev().zip(shortest.bytes().rev()).take_while(|(a, b)| a == b).count();
    let start = shortest.ceil_char_boundary(shortest.len() - texts.iter().map(shared_end).min().unwrap_or(0));
    let ending = shortest[start..].trim_start_matches(|c| c != '.' && is_in_token(c));
    let shared_start = |text: &&str| text.bytes().zip(shortest.bytes()).take_while(|(a, b)| a == b).count();
    let end = shortest.floor_char_boundary(texts.iter().map(shared_start).min().unwrap_or(0));
    let beginning = shortest[..end].trim_end_matches(is_in_token);
    // Beside another value, the new one would say nothing more.
    let beginning = beginning.trim_end().strip_suffix(VALUE).unwrap_or(beginning);
    let ending = ending.trim_start().strip_prefix(VALUE).unwrap_or(ending);
    let space = if beginning.is_empty() && texts.iter().any(|text| text.starts_with(' ')) { " " } else { "" };
    let last_space = if ending.is_empty() && texts.iter().any(|text| text.ends_with(' ')) { " " } else { "" };
    format!("{space}{beginning}{VALUE}{ending}{last_space}")
}
