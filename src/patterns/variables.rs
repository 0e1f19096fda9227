//! Finds the words that are values, by comparing forms that are alike but for them.
//!
//! Each round judges all forms as the round before left them, so the order of the forms does not matter.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::tokens::{is_value, tokens};
use super::words::{WordKind, announces_name, is_unit};

/// A value that is found can bring more forms together, but seldom more than twice.
const MOST_ROUNDS: usize = 4;
/// Stands for a value among the numbers of words.
const ANY: u32 = u32::MAX;

pub(super) struct Token {
    pub span: Range<usize>,
    /// The number of the word, or `ANY` once it is known to vary.
    word: u32,
    kind: WordKind,
    /// Whether what stands before it announces a value.
    is_announced: bool,
}

impl Token {
    pub fn constant(&self) -> Option<u32> {
        (self.word != ANY).then_some(self.word)
    }
}

/// The tokens of each form, with the variable ones marked.
pub(super) fn find_variables<'a>(forms: impl Iterator<Item = &'a str>) -> Vec<Vec<Token>> {
    let mut words = HashMap::default();
    let mut forms: Vec<Vec<Token>> = forms.map(|form| tokens_of(form, &mut words)).collect();
    for _ in 0..MOST_ROUNDS {
        let mut found = Found::default();
        let classes = classes(&forms);
        found.compare_single_words(&classes);
        found.compare_runs_of_names(&classes);
        if found.places.is_empty() {
            break;
        }
        let changes = found.tokens(&classes);
        changes.into_iter().for_each(|(form, token)| forms[form][token].word = ANY);
    }
    forms
}

fn tokens_of<'a>(form: &'a str, words: &mut HashMap<&'a str, (u32, WordKind)>) -> Vec<Token> {
    let mut previous = 0..0;
    let token = |span: Range<usize>| {
        let (text, before, gap) = (&form[span.clone()], &form[previous.clone()], &form[previous.end..span.start]);
        let next = words.len() as u32;
        let (word, mut kind) = *words.entry(text).or_insert_with(|| (next, WordKind::of(text)));
        let after = &form[span.end..];
        if after.starts_with('(') && kind == WordKind::Name {
            kind = WordKind::Code;
        }
        let is_key = after.starts_with('=') || after.starts_with("\":");
        let is_quoted = ['"', '\''].iter().any(|&quote| gap.ends_with(quote) && after.starts_with(quote));
        let is_assigned = gap.trim_end_matches(['"', '\'']).ends_with('=') || gap == " = ";
        let varies = is_value(text)
            || (is_value(before) && gap.len() <= 1 && !is_key && is_unit(text))
            || (is_assigned && !is_key && kind != WordKind::Outcome)
            || (is_quoted && !is_key && span.start > 1 && matches!(kind, WordKind::Name | WordKind::Common));
        let is_announced = !is_key && (is_quoted || gap.contains([':', '[', '(', '=']) || announces_name(before));
        previous = span.clone();
        Token {
            span,
            word: if varies { ANY } else { word },
            kind: if is_key { WordKind::Grammar } else { kind },
            is_announced,
        }
    };
    tokens(form).map(token).collect()
}

/// A constant word, or a run of values.
#[derive(Clone, Copy)]
struct Item {
    word: u32,
    kind: WordKind,
    is_announced: bool,
}

/// The forms that have the same items.
struct Class {
    items: Vec<Item>,
    /// Each form with the token at which each item begins.
    forms: Vec<(usize, Vec<usize>)>,
}

impl Class {
    fn constants(&self) -> usize {
        self.items.iter().filter(|item| item.word != ANY).count()
    }
}

fn classes(forms: &[Vec<Token>]) -> Vec<Class> {
    let mut classes: HashMap<Vec<u32>, Class> = HashMap::default();
    for (number, tokens) in forms.iter().enumerate() {
        let begins_item = |&at: &usize| tokens[at].word != ANY || at == 0 || tokens[at - 1].word != ANY;
        let starts: Vec<usize> = (0..tokens.len()).filter(begins_item).collect();
        let own = || starts.iter().map(|&at| &tokens[at]);
        let class = classes.entry(own().map(|token| token.word).collect()).or_insert_with(|| Class {
            items: own().map(|token| Item { word: token.word, kind: token.kind, is_announced: false }).collect(),
            forms: Vec::new(),
        });
        for (item, token) in class.items.iter_mut().zip(own()) {
            item.is_announced |= token.is_announced;
            item.kind = item.kind.min(token.kind);
        }
        class.forms.push((number, starts));
    }
    classes.into_values().collect()
}

/// Adds a word to the hash of a sequence.
fn extended(hash: u64, word: u32) -> u64 {
    (hash.rotate_left(23) ^ (u64::from(word) + 1)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[derive(Default)]
struct Found {
    /// By class and item.
    places: HashSet<(usize, usize)>,
    /// Names that have been seen to vary among many, and so are values wherever they stand.
    names: HashSet<u32>,
}

impl Found {
    /// By form and token.
    fn tokens(&self, classes: &[Class]) -> Vec<(usize, usize)> {
        let mut tokens = Vec::new();
        for (number, class) in classes.iter().enumerate() {
            for (place, item) in class.items.iter().enumerate() {
                let is_known_name = item.kind == WordKind::Name && self.names.contains(&item.word);
                if self.places.contains(&(number, place)) || (is_known_name && class.constants() > 1) {
                    tokens.extend(class.forms.iter().map(|(form, starts)| (*form, starts[place])));
                }
            }
        }
        tokens
    }

    /// Looks at the classes that differ in one place only.
    fn compare_single_words(&mut self, classes: &[Class]) {
        let mut gaps: Vec<(u64, u32, u32)> = Vec::new();
        for (number, class) in (0..).zip(classes) {
            let term = |(place, item): (u32, &Item)| extended(extended(extended(0, place), item.word), place);
            let terms = || (0..).zip(&class.items).map(term);
            let whole = terms().fold(0, u64::wrapping_add);
            gaps.extend(
                (0..).zip(terms()).map(|(place, own)| (extended(whole.wrapping_sub(own), place), number, place)),
            );
        }
        gaps.sort_unstable();
        for family in gaps.chunk_by(|a, b| a.0 == b.0).filter(|family| family.len() > 1) {
            let places = || family.iter().map(|&(_, class, place)| (class as usize, place as usize));
            let item = |(class, place): (usize, usize)| classes[class].items[place];
            let first = (family[0].1 as usize, family[0].2 as usize);
            let others = classes[first.0].constants() - usize::from(item(first).word != ANY);
            let variants = Variants::count(places().map(item), others);
            for place in places().filter(|&place| item(place).word != ANY && variants.is_value(item(place).kind)) {
                self.places.insert(place);
                self.names.extend((variants.names >= 4 && others >= 2).then_some(item(place).word));
            }
        }
    }

    /// Looks at the classes that have the same English words, and differ in names of several words or in several names.
    fn compare_runs_of_names(&mut self, classes: &[Class]) {
        const FEWEST_FILLINGS: usize = 4;
        let is_open = |item: &Item| item.word == ANY || !item.kind.is_english();
        let mut families: HashMap<u64, Vec<usize>> = HashMap::default();
        for (number, class) in classes.iter().enumerate() {
            if class.items.iter().filter(|item| !is_open(item)).count() >= 2 {
                let runs = class.items.chunk_by(|a, b| is_open(a) && is_open(b));
                let skeleton = runs.map(|run| if is_open(&run[0]) { ANY } else { run[0].word }).fold(0, extended);
                families.entry(skeleton).or_default().push(number);
            }
        }
        for family in families.values().filter(|family| family.len() >= FEWEST_FILLINGS) {
            // For each run: its distinct fillings, and how many classes have each word in it.
            let mut runs: Vec<(HashSet<u64>, HashMap<u32, usize>)> = Vec::new();
            let runs_of = |class: usize| classes[class].items.chunk_by(|a, b| is_open(a) && is_open(b));
            for (place, run) in family.iter().flat_map(|&class| runs_of(class).enumerate()) {
                runs.resize_with(runs.len().max(place + 1), Default::default);
                runs[place].0.insert(run.iter().map(|item| item.word).fold(0, extended));
                run.iter().for_each(|item| *runs[place].1.entry(item.word).or_default() += 1);
            }
            for &class in family {
                let items = runs_of(class).zip(&runs).flat_map(|(run, seen)| run.iter().map(move |item| (item, seen)));
                for (place, (item, (fillings, uses))) in items.enumerate() {
                    let needed = if item.kind == WordKind::Name { FEWEST_FILLINGS } else { 2 * FEWEST_FILLINGS };
                    if item.word != ANY && fillings.len() >= needed && uses[&item.word] < family.len() {
                        self.places.insert((class, place));
                    }
                }
            }
        }
    }
}

/// What stands in the one place in which some classes differ.
#[derive(Default)]
struct Variants {
    names: usize,
    code: usize,
    common: usize,
    outcomes: usize,
    has_value: bool,
    is_announced: bool,
    /// How many constant words the classes share.
    shared: usize,
}

impl Variants {
    fn count(items: impl Iterator<Item = Item>, shared: usize) -> Self {
        let mut variants = Self { shared, ..Self::default() };
        for item in items {
            variants.is_announced |= item.is_announced;
            match item.kind {
                _ if item.word == ANY => variants.has_value = true,
                WordKind::Name => variants.names += 1,
                WordKind::Code => variants.code += 1,
                WordKind::Common => variants.common += 1,
                WordKind::Outcome | WordKind::Grammar => variants.outcomes += 1,
            }
        }
        variants
    }

    /// The more a word looks like data, and the more the classes share, the fewer variants make it a value.
    fn is_value(&self, kind: WordKind) -> bool {
        let data = self.names + usize::from(self.has_value);
        let nouns = data + self.code + self.common;
        let doubt = match self.shared {
            0 => return false,
            1 => 3 - usize::from(self.is_announced),
            _ => 1 - usize::from(self.is_announced),
        };
        match kind {
            WordKind::Name => data + usize::from(self.has_value) >= 2 + doubt || nouns >= 4 + doubt,
            WordKind::Code => data + self.code >= 3 + 2 * doubt,
            WordKind::Common => (data >= 2 + doubt && data >= self.common) || nouns >= 4 + 3 * doubt,
            WordKind::Outcome | WordKind::Grammar => data >= 8 && data >= 4 * self.outcomes,
        }
    }
}
