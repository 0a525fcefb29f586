//! Turns elements back into text, copying the source wherever nothing changed.

use std::sync::Arc;

use super::element::{Element, Tail};
use super::index::{Copied, Document, Xml};
use super::node::Node;

impl Document {
    /// This document with `root` in place of its root element. New lines end as the first one does.
    pub fn write(&self, root: &Element) -> Xml {
        let crlf = self.text.split_once('\n').is_some_and(|(line, _)| line.ends_with('\r'));
        let mut writer = Writer {
            out: String::with_capacity(self.text.len() + self.text.len() / 4),
            newline: if crlf { "\r\n" } else { "\n" },
            copies: Vec::new(),
        };
        writer.node(root.node(), 0);
        Xml { text: Arc::new(writer.out + &self.text[self.spans[0].end as usize..]), copies: writer.copies }
    }
}

impl Element {
    /// This element as a document of its own.
    pub fn to_xml(&self) -> String {
        let mut writer = Writer { out: String::new(), newline: "\n", copies: Vec::new() };
        writer.node(self.node(), 0);
        writer.out + "\n"
    }
}

struct Writer {
    out: String,
    newline: &'static str,
    copies: Vec<Copied>,
}

impl Writer {
    fn node(&mut self, node: Node, depth: usize) {
        let draft = match node {
            Node::Draft(draft) => draft,
            Node::Parsed(document, index) => return self.copy(document, index),
        };
        match &draft.lead {
            Some(lead) => self.out.push_str(lead),
            None if depth > 0 => self.line(depth),
            None => {}
        }
        self.out.extend(["<", &*draft.name, &draft.attributes]);
        if draft.children.is_empty() && matches!(draft.tail, Tail::None) {
            return self.out.push_str("/>");
        }
        self.out.push('>');
        for child in &draft.children {
            self.node(child.node(), depth + 1);
        }
        match &draft.tail {
            Tail::Original(raw) => self.out.push_str(raw),
            Tail::New(raw) if self.newline == "\n" => self.out.push_str(raw),
            Tail::New(raw) => self.out.push_str(&raw.replace('\n', self.newline)),
            Tail::None if draft.children.last().is_some_and(|last| last.node().origin().is_none()) => self.line(depth),
            Tail::None => {}
        }
        self.out.extend(["</", &*draft.name, ">"]);
    }

    fn copy(&mut self, from: &Arc<Document>, index: u32) {
        let (span, start) = (from.spans[index as usize], self.out.len());
        self.out.push_str(from.slice(span.lead, span.end));
        let runs_on = |last: &&mut Copied| {
            let is_next_sibling = last.nodes.end == index
                && from.spans[last.nodes.start as usize].lead as usize + last.bytes.len() == span.lead as usize;
            last.bytes.end == start && is_next_sibling
        };
        match self.copies.last_mut().filter(|last| Arc::ptr_eq(&last.from, from)).filter(runs_on) {
            Some(last) => (last.nodes.end, last.bytes.end) = (span.next, self.out.len()),
            None => {
                self.copies.push(Copied { from: from.clone(), nodes: index..span.next, bytes: start..self.out.len() })
            }
        }
    }

    fn line(&mut self, depth: usize) {
        self.out.push_str(self.newline);
        self.out.extend(std::iter::repeat_n(' ', depth));
    }
}
