//! Keeps the form and the severity of every event, and the patterns that the forms make.

use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use super::form_table::FormIndex;
use super::grouping::Grouping;
use super::header::Level;
use super::message::push_form;
use super::roles::{MessagePlace, Roles};
use crate::event::{Batch, Interner, Position, Reading, Severity, TextPool};
use crate::paged::{Page, Paged, Pages};
use crate::parallel::ParMap;

/// The pattern of the messages for whose forms there was no more room.
pub(crate) const OTHER_MESSAGES: &str = "(other messages)";

// What an event has in place of its form's number plus `FIRST_FORM`. Small numbers pack best.
const NO_MESSAGE: u32 = 0;
const NO_ROOM: u32 = 1;
const FIRST_FORM: u32 = 2;

/// Rows are reduced to their forms in pieces of this many, on all cores.
const PIECE: usize = 1 << 10;

/// It depends only on the events and their order, and not on how they were cut into imports or batches.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Miner {
    forms: Page<TextPool>,
    /// These three go by position. Each is as long as its last entry other than 0 needs.
    form_of_event: Paged<u32>,
    /// 1 is the mildest.
    severities: Paged<u8>,
    /// 1 is the first of `field_names`.
    message_fields: Paged<u8>,
    field_names: Interner,
    events: usize,
    messages: u64,
    without_room: u64,
    severity_counts: [u64; 6],
    #[serde(skip)]
    index: Option<FormIndex>,
    #[serde(skip)]
    grouping: OnceLock<Patterns>,
}

struct Patterns {
    names: Interner,
    /// By an event's entry in `form_of_event`.
    of_form: Vec<Option<u32>>,
}

/// What a row has by itself.
struct Reduced {
    severity: Option<Severity>,
    message: Option<(MessagePlace, Form)>,
}

#[derive(Clone, Copy)]
enum Form {
    Known(u32),
    /// Its number among the new forms of its piece.
    New(u32),
}

impl Miner {
    /// How many events it has seen.
    pub fn len(&self) -> usize {
        self.events
    }

    /// Takes the next events, which are these rows of a batch and all of one source.
    pub fn add(&mut self, batch: &Batch, rows: Range<usize>, reading: &Reading) {
        let roles = Roles::new(batch, reading);
        let mut index = self.index.take().unwrap_or_else(|| FormIndex::of(self.forms.get()));
        let starts = Vec::from_iter(rows.clone().step_by(PIECE));
        let piece = |&start: &usize| reduce(batch, start..rows.end.min(start + PIECE), &roles, &index);
        let pieces: Vec<_> = match starts.as_slice() {
            [only] => vec![piece(only)],
            _ => starts.iter().par_map(piece).collect(),
        };
        let mut field_of_column = vec![0; batch.columns.len()];
        for (reduced, new_forms) in pieces {
            for Reduced { severity, message } in reduced {
                if let Some(severity) = severity {
                    self.severities.grow(self.events, 0);
                    self.severities.push(severity as u8 + 1);
                    self.severity_counts[severity as usize] += 1;
                }
                if let Some((place, form)) = message {
                    let number = match form {
                        Form::Known(number) => Some(number),
                        Form::New(own) => self.intern(&mut index, new_forms.get(own)),
                    };
                    self.form_of_event.grow(self.events, NO_MESSAGE);
                    self.form_of_event.push(number.map_or(NO_ROOM, |number| number + FIRST_FORM));
                    self.messages += 1;
                    self.without_room += u64::from(number.is_none());
                    if let MessagePlace::Cell { column, .. } = place {
                        if field_of_column[column] == 0 {
                            let number = self.field_names.intern(&batch.head.columns[column].name);
                            field_of_column[column] = u8::try_from(number + 1).unwrap_or(0);
                        }
                        self.message_fields.grow(self.events, 0);
                        self.message_fields.push(field_of_column[column]);
                    }
                }
                self.events += 1;
            }
        }
        self.index = Some(index);
    }

    fn intern(&mut self, index: &mut FormIndex, form: &str) -> Option<u32> {
        index.find(FormIndex::hash(form)).or_else(|| {
            let (known, number) = (self.forms.get().len(), index.intern(self.forms.get_mut(), form));
            if self.forms.get().len() > known || (number.is_none() && self.without_room == 0) {
                self.grouping.take();
            }
            number
        })
    }

    fn patterns(&self) -> &Patterns {
        self.grouping.get_or_init(|| {
            let Grouping { mut patterns, of_form } = Grouping::of(self.forms.get());
            let others = (self.without_room > 0).then(|| patterns.intern(OTHER_MESSAGES));
            Patterns {
                names: patterns,
                of_form: [None, others].into_iter().chain(of_form.into_iter().map(Some)).collect(),
            }
        })
    }

    pub fn pattern_names(&self) -> &Interner {
        &self.patterns().names
    }

    #[inline]
    pub fn pattern(&self, event: Position) -> Option<u32> {
        self.patterns().of_form[self.form_of_event.get(event as usize)? as usize]
    }

    #[inline]
    pub fn severity(&self, event: Position) -> Option<Severity> {
        Some(Severity::ALL[self.severities.get(event as usize)?.checked_sub(1)? as usize])
    }

    /// For the patterns of many events: each one's form, and the pattern of each form.
    pub fn pattern_column(&self) -> (&Paged<u32>, &[Option<u32>]) {
        (&self.form_of_event, &self.patterns().of_form)
    }

    /// Each event's severity plus one, or 0.
    pub fn severity_column(&self) -> &Paged<u8> {
        &self.severities
    }

    pub fn message_field(&self, event: Position) -> Option<&str> {
        Some(self.field_names.get(self.message_fields.get(event as usize)?.checked_sub(1)?.into()))
    }

    /// The attributes that hold some event's message.
    pub fn message_fields(&self) -> impl Iterator<Item = &str> {
        self.field_names.iter()
    }

    pub fn message_count(&self) -> u64 {
        self.messages
    }

    pub fn severity_counts(&self) -> [u64; 6] {
        self.severity_counts
    }

    /// Changes whenever the pattern of an earlier event may have.
    pub fn form_count(&self) -> usize {
        self.forms.get().len()
    }

    pub fn list_pages<'a>(&'a mut self, pages: &mut Pages<'a>) {
        pages.push(&mut self.forms);
        self.form_of_event.list_pages(pages);
        self.severities.list_pages(pages);
        self.message_fields.list_pages(pages);
    }
}

/// The rows by themselves, and the forms among them that `index` does not have.
fn reduce(batch: &Batch, rows: Range<usize>, roles: &Roles<'_>, index: &FormIndex) -> (Vec<Reduced>, TextPool) {
    let (mut new_forms, mut form) = (TextPool::default(), String::new());
    let reduce_row = |row: usize| {
        let (level, mut in_text) = (roles.level(row), Level::default());
        let message = roles.message(row, level.is_some()).map(|place| {
            let text = match place {
                MessagePlace::Cell { column, code } => batch.columns[column].text(code),
                MessagePlace::Type(number) => batch.head.type_names.get(number),
            };
            form.clear();
            in_text = push_form(text, roles.are_lines, &mut form);
            (place, index.find(FormIndex::hash(&form)).map_or_else(|| Form::New(new_forms.push(&form)), Form::Known))
        });
        Reduced { severity: roles.severity(row, level, in_text.stated, in_text.hinted), message }
    };
    (rows.map(reduce_row).collect(), new_forms)
}
