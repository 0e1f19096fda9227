//! Streams through XML, and holds one element at a time as a tree.

use std::io::BufRead;

use foldhash::HashSet;
use quick_xml::Reader;
use quick_xml::errors::SyntaxError;
use quick_xml::escape::{resolve_predefined_entity, unescape};
use quick_xml::events::Event;

use super::tape::Tape;
use super::xml_element::{Element, Tree};
use super::{MAX_NESTING, Records};
use crate::advice::Advice;
use crate::error::{Error, Result};
use crate::warning::Warning;

const CUT_OFF: &str = "the file ends inside this element. Import the whole file again to add the rest";

/// What lies ahead at the current depth.
#[derive(PartialEq, Eq)]
pub(super) enum Step {
    /// An element opens. It must be entered or read.
    Open,
    /// The element that was entered last closes.
    Close,
    End,
}

pub(super) struct XmlStream {
    reader: Reader<Tape>,
    buffer: Vec<u8>,
    tree: Tree,
    /// The elements that were entered.
    entered: Vec<String>,
    is_empty_element: bool,
    /// What is wrong with the opening tag.
    fault: Option<String>,
    /// Names of elements that were read whole, at which reading can resume after a broken one.
    record_names: HashSet<String>,
    /// The text so far of the open elements, outermost first.
    texts: String,
    has_rejected_tail: bool,
    /// Markup that was looked for up to the end of the input, and is never closed.
    unclosed: Vec<(&'static [u8], SyntaxError)>,
    /// How many elements in a row were nested too deep.
    too_deep: usize,
}

/// The next event. Markup that is known never to close fails at once, and not after another search to the end.
fn next_event<'b>(
    reader: &mut Reader<Tape>,
    buffer: &'b mut Vec<u8>,
    unclosed: &mut Vec<(&'static [u8], SyntaxError)>,
) -> quick_xml::Result<Event<'b>> {
    buffer.clear();
    let tape = reader.get_mut();
    let ahead = &tape.arrived()[tape.recorded_bytes().len()..];
    if let Some((opener, error)) = unclosed.iter().find(|(opener, _)| ahead.starts_with(opener)) {
        tape.consume(opener.len());
        return Err((*error).into());
    }
    reader.read_event_into(buffer).inspect_err(|error| {
        let quick_xml::Error::Syntax(error) = error else { return };
        let opener: &[u8] = match error {
            SyntaxError::UnclosedComment => b"<!--",
            SyntaxError::UnclosedCData => b"<![CDATA[",
            SyntaxError::UnclosedPI => b"<?",
            _ => return,
        };
        if reader.get_mut().ahead().is_ok_and(<[u8]>::is_empty) {
            unclosed.push((opener, *error));
        }
    })
}

fn reader(tape: Tape) -> Reader<Tape> {
    let mut reader = Reader::from_reader(tape);
    // Nesting is checked here, where a fault can cost one record instead of the rest of the file.
    let config = reader.config_mut();
    (config.check_end_names, config.allow_unmatched_ends, config.allow_dangling_amp) = (false, true, true);
    reader
}

impl XmlStream {
    pub fn new(tape: Tape) -> Self {
        Self {
            reader: reader(tape),
            buffer: Vec::new(),
            tree: Tree::default(),
            entered: Vec::new(),
            is_empty_element: false,
            fault: None,
            record_names: HashSet::default(),
            texts: String::new(),
            has_rejected_tail: false,
            unclosed: Vec::new(),
            too_deep: 0,
        }
    }

    pub fn tape(&self) -> &Tape {
        self.reader.get_ref()
    }

    pub fn depth(&self) -> usize {
        self.entered.len()
    }

    /// The element that has just opened or been read.
    pub fn element(&self) -> Element<'_> {
        self.tree.element(0)
    }

    /// Goes back to `kept` bytes after the mark, with a parser that has forgotten its trouble.
    fn restart(&mut self, kept: usize) {
        let mut tape = std::mem::replace(self.reader.get_mut(), Tape::over(""));
        tape.rewind(kept);
        self.reader = reader(tape);
    }

    pub fn step(&mut self, records: &mut Records) -> Result<Step> {
        if std::mem::take(&mut self.is_empty_element) {
            self.entered.pop();
            return Ok(Step::Close);
        }
        loop {
            self.reader.get_mut().mark();
            let event = next_event(&mut self.reader, &mut self.buffer, &mut self.unclosed);
            self.is_empty_element = matches!(event, Ok(Event::Empty(_)));
            match event {
                Ok(Event::Start(tag) | Event::Empty(tag)) => {
                    self.tree.clear();
                    self.fault = self.tree.open(&tag).err();
                    return Ok(Step::Open);
                }
                Ok(Event::End(tag)) => {
                    if let Some(depth) = self.entered.iter().rposition(|name| name == tag.local_name().into_inner()) {
                        self.entered.truncate(depth);
                        return Ok(Step::Close);
                    }
                }
                Ok(Event::Text(text))
                    if !text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').is_empty() =>
                {
                    records.warn("text that stands between the events was skipped".to_owned());
                }
                Ok(Event::Eof) => {
                    if let Some(name) = self.entered.last().filter(|_| !self.has_rejected_tail && !self.tape().is_cut())
                    {
                        records.warn(Warning::CutOff {
                            line: self.tape().line(),
                            is_compressed: false,
                            inside: Some(name.to_string()),
                        });
                    }
                    self.entered.clear();
                    self.tape().finish(records);
                    return Ok(Step::End);
                }
                Ok(_) => {}
                Err(error) => {
                    let reason = self.explain(error)?;
                    // The rest of the line goes too, so that reading always moves on.
                    self.reader.get_mut().read_to_line_end()?;
                    self.give_up(reason, records);
                }
            }
        }
    }

    /// Goes inside the element that has just opened.
    pub fn enter(&mut self) -> Result<()> {
        if self.depth() == MAX_NESTING {
            return Err(self.nesting_fault());
        }
        self.entered.push(self.element().name().to_owned());
        Ok(())
    }

    fn nesting_fault(&self) -> Error {
        let problem =
            format!("elements are nested more than {MAX_NESTING} deep here. Look for one that is never closed");
        self.tape().fault(problem)
    }

    /// Reads the element that has just opened to its end. If it is malformed, it is rejected and the result is false.
    pub fn read_element(&mut self, records: &mut Records) -> Result<bool> {
        let outcome = if std::mem::take(&mut self.is_empty_element) {
            self.tree.close(0, "");
            Ok(())
        } else {
            self.read_content()?
        };
        match (outcome, self.fault.take()) {
            // Each would be read to the full depth again, only to be rejected.
            (Err(_), _) if self.too_deep > MAX_NESTING => return Err(self.nesting_fault()),
            (Err(reason), _) => self.give_up(reason, records),
            (Ok(()), Some(reason)) => self.tape().reject(records, reason),
            (Ok(()), None) => {
                self.too_deep = 0;
                if !self.record_names.contains(self.element().name()) {
                    self.record_names.insert(self.element().name().to_owned());
                }
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The inner error tells why the element's end could not be found.
    fn read_content(&mut self) -> Result<Result<(), String>> {
        let Self { reader, buffer, tree, texts, fault, entered, unclosed, too_deep, .. } = self;
        texts.clear();
        // Each open element, and where its text begins.
        let mut open = vec![(0, 0)];
        while let Some(&(index, _)) = open.last() {
            let event = match next_event(reader, buffer, unclosed) {
                Ok(event) => event,
                Err(error) => return self.explain(error).map(Err),
            };
            let innermost = || tree.element(index).name().to_owned();
            match event {
                Event::Start(_) if open.len() == MAX_NESTING => {
                    *too_deep += 1;
                    return Ok(Err(format!(
                        "this element is never closed, or nested more than {MAX_NESTING} deep. Check its tags"
                    )));
                }
                Event::Start(ref tag) | Event::Empty(ref tag) => {
                    let index = tree.len();
                    *fault = fault.take().or(tree.open(tag).err());
                    if matches!(event, Event::Start(_)) {
                        open.push((index, texts.len()))
                    } else {
                        tree.close(index, "")
                    }
                }
                Event::End(tag) => {
                    let name = tag.local_name().into_inner();
                    let depth = open.iter().rposition(|&(index, _)| tree.element(index).name() == name);
                    if depth != Some(open.len() - 1) {
                        let problem =
                            format!("</{name}> stands where </{}> should. {}", innermost(), Advice::MEND_AND_IMPORT);
                        if depth.is_none() && entered.iter().any(|outer| outer == name) {
                            return Ok(Err(problem));
                        }
                        fault.get_or_insert(problem);
                    }
                    for (index, start) in open.drain(depth.unwrap_or(open.len())..).rev() {
                        tree.close(index, &texts[start..]);
                        texts.truncate(start);
                    }
                }
                Event::Text(text) => texts.push_str(&text.xml10_content()),
                Event::CData(text) => texts.push_str(&text.xml10_content()),
                Event::GeneralRef(name) => match resolve_predefined_entity(&name) {
                    Some(text) => texts.push_str(text),
                    None => {
                        let written = format!("&{};", &*name);
                        texts.push_str(unescape(&written).as_deref().unwrap_or(&written));
                    }
                },
                Event::Eof => return Ok(Err(CUT_OFF.into())),
                _ => {}
            }
        }
        Ok(Ok(()))
    }

    /// The reason to reject a record, or the error that ends the reading.
    fn explain(&mut self, error: quick_xml::Error) -> Result<String> {
        match error {
            quick_xml::Error::Io(error) => Err(self.tape().failure(&error)),
            _ if self.reader.get_mut().ahead()?.is_empty() => Ok(CUT_OFF.into()),
            other => Ok(format!("this is not well-formed XML: {other}. {}", Advice::MEND_AND_IMPORT)),
        }
    }

    /// Rejects a record whose end is unknown, up to where the next one seems to begin.
    fn give_up(&mut self, reason: String, records: &mut Records) {
        let raw = self.tape().recorded_bytes();
        let name_at = |start: usize| {
            let name = raw[start..].split(|byte| byte.is_ascii_whitespace() || b"/>".contains(byte)).next()?;
            std::str::from_utf8(name).ok()?.rsplit(':').next()
        };
        let is_record = |name: &str| self.record_names.contains(name) || Some(name) == name_at(1);
        let is_resumable = |&start: &usize| match raw.get(start + 1) {
            Some(b'/') => name_at(start + 2).is_some_and(|name| self.entered.iter().any(|outer| outer == name)),
            _ => name_at(start + 1).is_some_and(is_record),
        };
        let next = memchr::memchr_iter(b'<', raw).filter(|&start| start > 0).find(is_resumable);
        let kept = next.unwrap_or(raw.len());
        self.has_rejected_tail = next.is_none() && reason == CUT_OFF;
        let reason = if next.is_some() && reason == CUT_OFF {
            format!("this element is never closed. {}", Advice::MEND_AND_IMPORT)
        } else {
            reason
        };
        self.restart(kept);
        self.tape().reject(records, reason);
    }

    /// For a look at the head of a file: reads on from an opening tag, and keeps what there is even if it breaks off.
    pub fn read_leniently(&mut self) {
        if std::mem::take(&mut self.is_empty_element) {
            self.tree.close(0, "");
        } else {
            let _ = self.read_content();
        }
    }
}
