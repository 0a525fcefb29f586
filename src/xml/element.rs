//! Changing an element. Only the path to a change is copied, so clones are cheap snapshots.

use std::fmt::Display;
use std::sync::Arc;

use super::index::Document;
use super::node::Node;
use super::text;

/// An element, owned. Two are equal when one is an unchanged clone of the other.
#[derive(Debug, Clone)]
pub enum Element {
    Parsed(Arc<Document>, u32),
    Draft(Arc<Draft>),
}

/// An element that is new or was changed. Its strings are raw XML.
#[derive(Debug, Clone, Default)]
pub struct Draft {
    pub(super) origin: Option<u32>,
    /// The text before the element; a new one is put on a line of its own.
    pub(super) lead: Option<Box<str>>,
    pub(super) name: Box<str>,
    pub(super) attributes: String,
    pub(super) children: Vec<Element>,
    pub(super) tail: Tail,
}

/// The text after the last child.
#[derive(Debug, Clone, Default)]
pub(super) enum Tail {
    #[default]
    None,
    Original(Box<str>),
    New(Box<str>),
}

impl Tail {
    pub fn raw(&self) -> &str {
        match self {
            Self::None => "",
            Self::Original(raw) | Self::New(raw) => raw,
        }
    }
}

impl PartialEq for Element {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Parsed(a, i), Self::Parsed(b, j)) => i == j && Arc::ptr_eq(a, b),
            (Self::Draft(a), Self::Draft(b)) => Arc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl Element {
    pub fn new(name: &str) -> Self {
        Self::Draft(Arc::new(Draft { name: name.into(), ..Draft::default() }))
    }

    #[inline]
    pub fn node(&self) -> Node<'_> {
        match self {
            Self::Parsed(document, index) => Node::Parsed(document, *index),
            Self::Draft(draft) => Node::Draft(draft),
        }
    }

    /// A copy that has no place in the document yet.
    pub fn detached(&self) -> Self {
        let mut copy = self.clone();
        let draft = copy.draft();
        (draft.origin, draft.lead) = (None, None);
        copy
    }

    pub fn rename(&mut self, name: &str) {
        self.draft().name = name.into();
    }

    pub fn with_attribute(mut self, name: &str, value: impl Display) -> Self {
        self.set_attribute(name, value);
        self
    }

    pub fn with_text(mut self, text: &str) -> Self {
        self.set_text(text);
        self
    }

    pub fn with_child(mut self, child: Element) -> Self {
        self.children_mut().push(child);
        self
    }

    pub fn set_attribute(&mut self, name: &str, value: impl Display) {
        self.set_attribute_text(name, &value.to_string());
    }

    pub fn set_attribute_text(&mut self, name: &str, value: &str) {
        if self.node().attribute(name).is_some_and(|old| old == value) {
            return;
        }
        let (raw, value) = (&mut self.draft().attributes, text::encode_attribute(value));
        let found = text::attributes(raw).find(|(found, _)| *found == name).map(|(_, place)| place);
        match found {
            Some(place) => raw.replace_range(place, &value),
            None => raw.extend([" ", name, "=\"", &value, "\""]),
        }
    }

    pub fn remove_attribute(&mut self, name: &str) {
        let mut start = 0;
        let found = text::attributes(self.node().raw_attributes()).find_map(|(found, value)| {
            let place = std::mem::replace(&mut start, value.end + 1)..start;
            (found == name).then_some(place)
        });
        if let Some(place) = found {
            self.draft().attributes.replace_range(place, "");
        }
    }

    /// Replaces all content.
    pub fn set_text(&mut self, text: &str) {
        if self.node().text() != text {
            let draft = self.draft();
            draft.children.clear();
            draft.tail = if text.is_empty() { Tail::None } else { Tail::New(text::encode_content(text).into()) };
        }
    }

    pub fn children_mut(&mut self) -> &mut Vec<Element> {
        &mut self.draft().children
    }

    /// Lets `change` work on each child called `name`; if it changes none, nothing is copied.
    pub fn update_children(&mut self, name: &str, mut change: impl FnMut(&mut Element)) {
        let named = self.node().children().enumerate().filter(|(_, child)| child.is(name));
        let changed: Vec<_> = named
            .filter_map(|(index, child)| {
                let original = child.to_element();
                let mut updated = original.clone();
                change(&mut updated);
                (updated != original).then_some((index, updated))
            })
            .collect();
        for (index, child) in changed {
            self.children_mut()[index] = child;
        }
    }

    pub fn remove_children(&mut self, unwanted: impl Fn(Node) -> bool) {
        if self.node().children().any(&unwanted) {
            self.children_mut().retain(|child| !unwanted(child.node()));
        }
    }

    /// Puts `new` in place of the children that `replaced` picks. The others, comments among them,
    /// stay beside the neighbours that they had. With nothing to replace, `new` goes before the
    /// first child named in `before`, or last.
    pub fn replace_children(&mut self, replaced: impl Fn(Node) -> bool, new: Vec<Element>, before: &[&str]) {
        let old = || self.node().children();
        let mut wanted = new.iter();
        if old().filter(|child| replaced(*child)).all(|child| wanted.next() == Some(&child.to_element()))
            && wanted.next().is_none()
        {
            return;
        }
        let first = old().position(&replaced).or_else(|| old().position(|child| before.contains(&child.name())));
        let first = first.unwrap_or(usize::MAX);
        let mut merged: Vec<_> = old().take(first).map(Node::to_element).collect();
        let mut others = old().skip(first).filter(|child| !replaced(*child)).peekable();
        let last = old().last().and_then(Node::origin);
        for element in new {
            let origin = element.node().origin().filter(|origin| Some(*origin) <= last);
            while let Some(other) = others.next_if(|other| other.origin().is_some() && other.origin() < origin) {
                merged.push(other.to_element());
            }
            merged.push(element);
        }
        merged.extend(others.map(Node::to_element));
        *self.children_mut() = merged;
    }

    fn draft(&mut self) -> &mut Draft {
        match self {
            Self::Draft(draft) => Arc::make_mut(draft),
            Self::Parsed(document, index) => {
                let (node, span) = (Node::Parsed(document, *index), document.spans[*index as usize]);
                let last = node.children().last().and_then(Node::origin);
                let tail = last.map_or(span.content, |last| document.spans[last as usize].end);
                let tail = document.slice(tail, span.content_end);
                *self = Self::Draft(Arc::new(Draft {
                    origin: Some(*index),
                    lead: Some(document.slice(span.lead, span.start).into()),
                    name: node.name().into(),
                    attributes: node.raw_attributes().into(),
                    children: node.children().map(Node::to_element).collect(),
                    tail: if tail.is_empty() { Tail::None } else { Tail::Original(tail.into()) },
                }));
                self.draft()
            }
        }
    }
}
