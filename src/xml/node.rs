//! Reading an element, whether it is still the source's bytes or has been changed.

use std::borrow::Cow;
use std::sync::Arc;

use super::element::{Draft, Element};
use super::index::{Document, Span};
use super::text;

/// A borrowed [`Element`]. A comment or processing instruction is a node with an empty name.
#[derive(Debug, Clone, Copy)]
pub enum Node<'a> {
    Parsed(&'a Arc<Document>, u32),
    Draft(&'a Arc<Draft>),
}

impl<'a> Node<'a> {
    #[inline]
    pub fn name(self) -> &'a str {
        match self {
            Self::Parsed(document, index) => {
                let Span { start, name_end, .. } = document.spans[index as usize];
                document.slice((start + 1).min(name_end), name_end)
            }
            Self::Draft(draft) => &draft.name,
        }
    }

    /// Quicker than comparing its name, as one of another length is told apart without reading the text.
    #[inline]
    pub fn is(self, name: &str) -> bool {
        match self {
            Self::Parsed(document, index) => {
                let Span { start, name_end, .. } = document.spans[index as usize];
                document.text.as_bytes().get(start as usize + 1..name_end as usize) == Some(name.as_bytes())
            }
            Self::Draft(draft) => *draft.name == *name,
        }
    }

    #[inline]
    pub fn attributes(self) -> impl Iterator<Item = (&'a str, Cow<'a, str>)> {
        let raw = self.raw_attributes();
        text::attributes(raw).map(|(name, value)| (name, text::decode_attribute(&raw[value])))
    }

    #[inline]
    pub fn attribute(self, wanted: &str) -> Option<Cow<'a, str>> {
        let raw = self.raw_attributes();
        text::attributes(raw).find(|(name, _)| *name == wanted).map(|(_, value)| text::decode_attribute(&raw[value]))
    }

    /// Several attributes in one pass.
    #[inline]
    pub fn attribute_values<const N: usize>(self, names: [&str; N]) -> [Option<Cow<'a, str>>; N] {
        let mut values = [const { None }; N];
        for (name, value) in self.attributes() {
            if let Some(slot) = names.iter().position(|wanted| *wanted == name) {
                values[slot] = Some(value);
            }
        }
        values
    }

    pub fn text(self) -> Cow<'a, str> {
        match self {
            Self::Parsed(document, index) => {
                let span = document.spans[index as usize];
                text::decode_content(document.slice(span.content, span.content_end))
            }
            Self::Draft(draft) => text::decode_content(draft.tail.raw()),
        }
    }

    #[inline]
    pub fn children(self) -> Children<'a> {
        match self {
            Self::Parsed(document, index) => {
                Children::Parsed { document, at: index + 1, end: document.spans[index as usize].next }
            }
            Self::Draft(draft) => Children::Draft(draft.children.iter()),
        }
    }

    #[inline]
    pub fn children_named(self, name: &'a str) -> impl Iterator<Item = Node<'a>> {
        self.children().filter(move |child| child.is(name))
    }

    /// This node's place in its document's order, unless it is new.
    pub fn origin(self) -> Option<u32> {
        match self {
            Self::Parsed(_, index) => Some(index),
            Self::Draft(draft) => draft.origin,
        }
    }

    pub fn is_untouched(self) -> bool {
        matches!(self, Self::Parsed(..))
    }

    pub fn to_element(self) -> Element {
        match self {
            Self::Parsed(document, index) => Element::Parsed(document.clone(), index),
            Self::Draft(draft) => Element::Draft(draft.clone()),
        }
    }

    /// What stands between the name and the end of the start tag.
    #[inline]
    pub(super) fn raw_attributes(self) -> &'a str {
        match self {
            Self::Parsed(document, index) => {
                let span = document.spans[index as usize];
                if span.name_end == span.start {
                    return "";
                }
                let closer = if span.content == span.end { "/>" } else { ">" };
                document.slice(span.name_end, span.content - closer.len() as u32)
            }
            Self::Draft(draft) => &draft.attributes,
        }
    }
}

pub enum Children<'a> {
    Parsed { document: &'a Arc<Document>, at: u32, end: u32 },
    Draft(std::slice::Iter<'a, Element>),
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    #[inline]
    fn next(&mut self) -> Option<Node<'a>> {
        match self {
            Self::Parsed { document, at, end } => (at < end).then(|| {
                let index = *at;
                *at = document.spans[index as usize].next;
                Node::Parsed(document, index)
            }),
            Self::Draft(children) => children.next().map(Element::node),
        }
    }
}
