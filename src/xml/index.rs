//! Checks that text is well-formed XML and records where each node lies.

use std::ops::Range;
use std::sync::Arc;

use xmlparser::{ElementEnd, StrSpan, Token, Tokenizer};

use super::node::Node;
use super::text;
use crate::error::{Error, Result, bail, ensure, error};

#[derive(Debug, Clone, Copy)]
pub struct XmlLimits {
    pub elements: usize,
    pub depth: usize,
}

impl Default for XmlLimits {
    fn default() -> Self {
        Self { elements: 2_000_000, depth: 128 }
    }
}

/// Well-formed XML text with an index of its nodes, in document order.
#[derive(Debug)]
pub struct Document {
    pub(super) text: Arc<String>,
    pub(super) spans: Vec<Span>,
}

/// Text that is yet to be indexed. It knows which of its parts were copied from a [`Document`].
#[derive(Clone)]
pub struct Xml {
    pub text: Arc<String>,
    pub(super) copies: Vec<Copied>,
}

impl<T: Into<Arc<String>>> From<T> for Xml {
    fn from(text: T) -> Self {
        Self { text: text.into(), copies: Vec::new() }
    }
}

/// Whole nodes that follow each other, copied byte for byte with the text before each.
#[derive(Clone)]
pub(super) struct Copied {
    pub from: Arc<Document>,
    /// Their indexes there, with those of all nodes inside them.
    pub nodes: Range<u32>,
    /// Where the copy lies.
    pub bytes: Range<usize>,
}

/// Byte offsets of one element, comment or processing instruction:
///
/// ```text
///     <name a="1">…content…</name>
/// ^   ^    ^      ^        ^      ^
/// lead start name_end content content_end end
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Span {
    pub lead: u32,
    pub start: u32,
    /// Equal to `start` for a comment or processing instruction.
    pub name_end: u32,
    pub content: u32,
    pub content_end: u32,
    pub end: u32,
    /// The index of the first node that is not inside this one.
    pub next: u32,
}

impl Document {
    /// Parts that were copied from a document were checked there, so only the text around them is read.
    pub fn parse(xml: impl Into<Xml>, limits: XmlLimits) -> Result<Arc<Self>> {
        let Xml { text, copies } = xml.into();
        ensure!(u32::try_from(text.len()).is_ok(), XmlLimit, "XML of 4 GiB or more cannot be indexed");
        let mut indexer = Indexer {
            text: &text,
            limits,
            spans: Vec::with_capacity(text.len() / 64),
            open: Vec::new(),
            attributes: Vec::new(),
            markup_end: 0,
            plain_until: 0,
        };
        let start_of = |copy: usize| copies.get(copy).map_or(text.len(), |copy| copy.bytes.start);
        indexer.read(Tokenizer::from(&text[..start_of(0)]))?;
        for (index, copy) in copies.iter().enumerate() {
            indexer.adopt(copy)?;
            indexer.read(Tokenizer::from_fragment(&text, copy.bytes.end..start_of(index + 1)))?;
        }
        let spans = indexer.finish()?;
        Ok(Arc::new(Self { text, spans }))
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn root(self: &Arc<Self>) -> Node<'_> {
        Node::Parsed(self, 0)
    }

    /// Every node at any depth, in document order.
    pub fn nodes(self: &Arc<Self>) -> impl Iterator<Item = Node<'_>> {
        (0..self.spans.len() as u32).map(|index| Node::Parsed(self, index))
    }

    pub(super) fn slice(&self, from: u32, to: u32) -> &str {
        &self.text[from as usize..to as usize]
    }
}

struct Indexer<'a> {
    text: &'a str,
    limits: XmlLimits,
    spans: Vec<Span>,
    open: Vec<usize>,
    attributes: Vec<&'a str>,
    markup_end: u32,
    /// No `&` lies between the last text that was checked and here.
    plain_until: usize,
}

impl<'a> Indexer<'a> {
    fn read(&mut self, mut tokens: Tokenizer<'a>) -> Result<()> {
        loop {
            // A token is large, and moving it out of its wrappers takes a fifth of the time.
            match &tokens.next() {
                Some(Ok(token)) => self.take(token)?,
                Some(Err(cause)) => bail!(InvalidXml, "the XML is malformed: {cause}"),
                None => return Ok(()),
            }
        }
    }

    fn adopt(&mut self, Copied { from, nodes, bytes }: &Copied) -> Result<()> {
        let (spans, first) = (&from.spans[nodes.start as usize..nodes.end as usize], self.spans.len() as u32);
        self.ensure_room(spans.len())?;
        let moved = |offset: u32| offset - spans[0].lead + bytes.start as u32;
        self.spans.extend(spans.iter().map(|span| Span {
            lead: moved(span.lead),
            start: moved(span.start),
            name_end: moved(span.name_end),
            content: moved(span.content),
            content_end: moved(span.content_end),
            end: moved(span.end),
            next: span.next - nodes.start + first,
        }));
        self.markup_end = bytes.end as u32;
        Ok(())
    }

    fn ensure_room(&self, more: usize) -> Result<()> {
        ensure!(
            self.spans.len() + more <= self.limits.elements,
            XmlLimit,
            "more than {} elements",
            self.limits.elements
        );
        Ok(())
    }

    #[inline]
    fn take(&mut self, token: &Token<'a>) -> Result<()> {
        match *token {
            Token::ElementStart { span, .. } => {
                ensure!(
                    self.open.len() < self.limits.depth,
                    XmlLimit,
                    "elements nest deeper than {} levels",
                    self.limits.depth
                );
                self.open.push(self.spans.len());
                self.push(span, span.end())?;
            }
            Token::Attribute { span, local, value, .. } => {
                self.attributes.push(&self.text[span.start()..local.end()]);
                self.check_references(value)?;
            }
            Token::ElementEnd { end, span } => self.end_tag(end, span)?,
            Token::Text { text } => self.check_references(text)?,
            Token::Comment { span, .. } | Token::ProcessingInstruction { span, .. } if !self.open.is_empty() => {
                self.push(span, span.start())?;
                self.markup_end = span.end() as u32;
            }
            Token::Declaration { encoding: Some(encoding), .. } => ensure!(
                ["utf-8", "utf8"].iter().any(|name| encoding.eq_ignore_ascii_case(name)),
                InvalidEncoding,
                "the XML declares the encoding {encoding}; save it as UTF-8"
            ),
            Token::DtdStart { .. } | Token::EmptyDtd { .. } => {
                bail!(UnsafeXml, "the XML has a DOCTYPE, which Kdenlive never writes; remove it")
            }
            _ => {}
        }
        Ok(())
    }

    fn push(&mut self, span: StrSpan, name_end: usize) -> Result<()> {
        self.ensure_room(1)?;
        let end = span.end() as u32;
        self.spans.push(Span {
            lead: self.markup_end,
            start: span.start() as u32,
            name_end: name_end as u32,
            content: end,
            content_end: end,
            end,
            next: self.spans.len() as u32 + 1,
        });
        Ok(())
    }

    fn end_tag(&mut self, kind: ElementEnd, tag: StrSpan) -> Result<()> {
        let Some(&index) = self.open.last() else {
            return Err(self.malformed(tag.start(), "a closing tag closes nothing"));
        };
        self.markup_end = tag.end() as u32;
        if self.attributes.len() > 1 {
            self.attributes.sort_unstable_by_key(|name| (name.len(), *name));
            if let Some(pair) = self.attributes.windows(2).find(|pair| pair[0] == pair[1]) {
                return Err(self.malformed(tag.start(), &format!("the attribute {} is repeated", pair[0])));
            }
        }
        self.attributes.clear();

        let next = self.spans.len() as u32;
        let span = &mut self.spans[index];
        match kind {
            ElementEnd::Open => {
                span.content = self.markup_end;
                return Ok(());
            }
            ElementEnd::Empty => (span.content, span.content_end) = (self.markup_end, self.markup_end),
            ElementEnd::Close(_, local) => {
                let opened = &self.text[span.start as usize + 1..span.name_end as usize];
                if opened != &self.text[tag.start() + 2..local.end()] {
                    return Err(self.malformed(tag.start(), &format!("<{opened}> is closed by {tag}")));
                }
                span.content_end = tag.start() as u32;
            }
        }
        (span.end, span.next) = (self.markup_end, next);
        self.open.pop();
        Ok(())
    }

    #[inline]
    fn check_references(&mut self, raw: StrSpan) -> Result<()> {
        if raw.end() <= self.plain_until {
            return Ok(());
        }
        let rest = &self.text.as_bytes()[raw.end()..];
        self.plain_until = raw.end() + memchr::memchr(b'&', rest).unwrap_or(rest.len());
        match raw.match_indices('&').find(|(at, _)| text::reference(&raw[*at..]).is_none()) {
            Some((at, _)) => Err(self.malformed(raw.start() + at, "an & starts no known entity")),
            None => Ok(()),
        }
    }

    fn finish(mut self) -> Result<Vec<Span>> {
        ensure!(!self.spans.is_empty(), InvalidXml, "the file holds no XML element");
        ensure!(self.open.is_empty(), InvalidXml, "the XML ends before its elements do; the file may be cut short");
        self.spans.shrink_to_fit();
        Ok(self.spans)
    }

    #[cold]
    fn malformed(&self, offset: usize, cause: &str) -> Error {
        let line = memchr::memchr_iter(b'\n', &self.text.as_bytes()[..offset]).count() + 1;
        error!(InvalidXml, "the XML is malformed on line {line}: {cause}")
    }
}
