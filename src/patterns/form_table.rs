//! Numbers the distinct forms of an archive's messages, in bounded memory.

use std::hash::{Hash, Hasher};

use foldhash::HashMap;
use xxhash_rust::xxh3::{Xxh3Default, xxh3_64};

use super::mask::VALUE;
use super::tokens::{is_value, tokens};
use super::words::WordKind;
use crate::event::TextPool;

/// Messages of further forms are counted together.
pub(crate) const MOST_FORMS: usize = 50_000;
/// After so many forms that differ only in names, those names are masked at once. One message about
/// a million users would otherwise leave no room for the next new message.
const CROWD: u32 = 64;

/// Finds forms in a list that is kept elsewhere. It depends only on that list, and so is never saved.
#[derive(Default)]
pub(super) struct FormIndex {
    numbers: HashMap<u64, u32>,
    crowds: HashMap<u64, Crowd>,
}

/// The forms that have the same English words in the same places.
struct Crowd {
    size: u32,
    first: u32,
    /// A bit for each token in which a form has differed from the first.
    varying: u128,
}

impl FormIndex {
    pub fn of(forms: &TextPool) -> Self {
        let mut index = Self::default();
        (0..forms.len() as u32).for_each(|number| index.list(forms, number));
        index
    }

    /// What [`find`](Self::find) takes.
    pub fn hash(form: &str) -> u64 {
        xxh3_64(form.as_bytes())
    }

    pub fn find(&self, hash: u64) -> Option<u32> {
        self.numbers.get(&hash).copied()
    }

    /// The number of `form`, which is added to `forms` if need be. `None` if there is no more room.
    pub fn intern(&mut self, forms: &mut TextPool, form: &str) -> Option<u32> {
        if let Some(number) = self.find(Self::hash(form)) {
            return Some(number);
        }
        let crowd = self.crowds.get(&skeleton(form)).filter(|crowd| crowd.size >= CROWD);
        let masked = crowd.map(|crowd| without_tokens(form, crowd.varying));
        let form = masked.as_deref().unwrap_or(form);
        self.find(Self::hash(form)).or_else(|| {
            let number = (forms.len() < MOST_FORMS).then(|| forms.push(form))?;
            self.list(forms, number);
            Some(number)
        })
    }

    fn list(&mut self, forms: &TextPool, number: u32) {
        let form = forms.get(number);
        self.numbers.insert(Self::hash(form), number);
        let crowd = self.crowds.entry(skeleton(form)).or_insert(Crowd { size: 0, first: number, varying: 0 });
        let first = forms.get(crowd.first);
        for (place, (own, other)) in (0..u128::BITS).zip(tokens(form).zip(tokens(first))) {
            crowd.varying |= u128::from(form[own] != first[other]) << place;
        }
        crowd.size += 1;
    }
}

/// A digest of the English words and their places. In another language, the first word stands in for them.
fn skeleton(form: &str) -> u64 {
    let (mut digest, mut english) = (Xxh3Default::new(), 0);
    for word in tokens(form).map(|token| &form[token]) {
        let is_english = !is_value(word) && WordKind::of(word).is_english();
        english += usize::from(is_english);
        if is_english { word } else { "" }.hash(&mut digest);
    }
    tokens(form).next().filter(|_| english < 2).map(|first| &form[first]).hash(&mut digest);
    digest.finish()
}

fn without_tokens(form: &str, unwanted: u128) -> String {
    let (mut masked, mut copied) = (String::new(), 0);
    for (_, token) in (0..u128::BITS).zip(tokens(form)).filter(|(place, _)| unwanted >> place & 1 == 1) {
        masked.push_str(&form[copied..token.start]);
        masked.push(VALUE);
        copied = token.end;
    }
    masked + &form[copied..]
}
