//! One XML element and all inside it, as a tree.

use std::ops::Range;

use quick_xml::XmlVersion;
use quick_xml::events::BytesStart;

use crate::event::TextPool;

/// One element and all inside it, in flat buffers that are reused.
#[derive(Default)]
pub(super) struct Tree {
    strings: TextPool,
    /// In document order.
    nodes: Vec<Node>,
}

struct Node {
    name: u32,
    /// Names and values in turn.
    attributes: Range<u32>,
    text: Option<u32>,
    /// The node after this one's last descendant.
    end: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Element<'a> {
    tree: &'a Tree,
    index: usize,
}

impl<'a> Element<'a> {
    fn node(self) -> &'a Node {
        &self.tree.nodes[self.index]
    }

    /// Without its namespace prefix.
    pub fn name(self) -> &'a str {
        self.tree.strings.get(self.node().name)
    }

    pub fn text(self) -> &'a str {
        self.node().text.map_or("", |text| self.tree.strings.get(text))
    }

    pub fn attributes(self) -> impl Iterator<Item = (&'a str, &'a str)> {
        let strings = &self.tree.strings;
        self.node().attributes.clone().step_by(2).map(|name| (strings.get(name), strings.get(name + 1)))
    }

    pub fn attribute(self, name: &str) -> Option<&'a str> {
        self.attributes().find(|(known, _)| *known == name).map(|(_, value)| value)
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let Self { tree, index } = self;
        let end = self.node().end.min(tree.nodes.len());
        let siblings = std::iter::successors(Some(index + 1), move |&child| tree.nodes.get(child).map(|node| node.end));
        siblings.take_while(move |&child| child < end).map(move |index| Self { tree, index })
    }

    /// This element and its descendants.
    pub fn size(self) -> usize {
        self.node().end.min(self.tree.nodes.len()) - self.index
    }
}

impl Tree {
    pub fn clear(&mut self) {
        self.strings.truncate(0);
        self.nodes.clear();
    }

    /// How many elements it has.
    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// By its place in the document.
    pub fn element(&self, index: usize) -> Element<'_> {
        Element { tree: self, index }
    }

    /// Adds an element without an end. An error tells what is wrong with its attributes.
    pub fn open(&mut self, tag: &BytesStart<'_>) -> Result<(), String> {
        let name = self.strings.push(tag.local_name().into_inner());
        let mut outcome = Ok(());
        for attribute in tag.attributes().with_checks(false) {
            let Ok(attribute) = attribute else {
                outcome = Err(format!("an attribute of <{}> is malformed. Write each as name=\"value\"", tag.name().0));
                break;
            };
            if attribute.key.as_namespace_binding().is_none() && !attribute.key.0.starts_with("xsi:") {
                self.strings.push(attribute.key.local_name().into_inner());
                // An entity that XML does not define stays as it was written. None is ever fetched.
                match attribute.normalized_value(XmlVersion::Implicit1_0) {
                    Ok(value) => self.strings.push(&value),
                    Err(_) => self.strings.push(&attribute.value),
                };
            }
        }
        self.nodes.push(Node { name, attributes: name + 1..self.strings.len() as u32, text: None, end: usize::MAX });
        outcome
    }

    pub fn close(&mut self, index: usize, text: &str) {
        self.nodes[index].end = self.nodes.len();
        self.nodes[index].text = Some(text.trim()).filter(|text| !text.is_empty()).map(|text| self.strings.push(text));
    }
}
