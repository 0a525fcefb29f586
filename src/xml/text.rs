//! Between raw XML, already known to be well-formed, and the text that it stands for.

use std::borrow::Cow;
use std::ops::Range;

use ::xml::escape::{escape_str_attribute, escape_str_pcdata};
use xmlparser::{Reference, Stream};

/// The character that the reference at the start of `raw` stands for, and the reference's length.
pub fn reference(raw: &str) -> Option<(char, usize)> {
    // The library's own error works out a line and column, so it must not see a long text.
    let end = raw.bytes().take(32).position(|byte| byte == b';')? + 1;
    match Stream::from(&raw[..end]).consume_reference().ok()? {
        // The library reads a number that is no character as U+FFFD.
        Reference::Char('\u{fffd}')
            if !(raw[..end].to_lowercase().ends_with("fffd;") || raw[..end].ends_with("65533;")) =>
        {
            None
        }
        Reference::Char(c) => Some((c, end)),
        Reference::Entity(_) => None,
    }
}

/// The character data of an element's content, without any markup in it.
pub fn decode_content(raw: &str) -> Cow<'_, str> {
    if memchr::memchr3(b'&', b'<', b'\r', raw.as_bytes()).is_none() {
        return raw.into();
    }
    let raw = raw.replace("\r\n", "\n").replace('\r', "\n");
    let mut text = String::with_capacity(raw.len());
    let mut rest = raw.as_str();
    while let Some((plain, markup)) = rest.split_once('<') {
        push_resolved(&mut text, plain);
        let skip = |end| markup.split_once(end).map_or("", |(_, after)| after);
        rest = if let Some((literal, after)) = markup.strip_prefix("![CDATA[").and_then(|c| c.split_once("]]>")) {
            text.push_str(literal);
            after
        } else if markup.starts_with("!--") {
            skip("-->")
        } else if markup.starts_with('?') {
            skip("?>")
        } else {
            skip(">")
        };
    }
    push_resolved(&mut text, rest);
    text.into()
}

#[inline]
pub fn decode_attribute(raw: &str) -> Cow<'_, str> {
    if !raw.bytes().fold(false, |special, byte| special | (byte == b'&') | (byte < b' ')) {
        return raw.into();
    }
    let mut text = String::with_capacity(raw.len());
    push_resolved(&mut text, &raw.replace("\r\n", " ").replace(['\r', '\n', '\t'], " "));
    text.into()
}

fn push_resolved(text: &mut String, mut raw: &str) {
    while let Some(at) = raw.find('&') {
        let (c, length) = reference(&raw[at..]).unwrap_or(('&', 1));
        text.push_str(&raw[..at]);
        text.push(c);
        raw = &raw[at + length..];
    }
    text.push_str(raw);
}

pub fn encode_content(text: &str) -> String {
    escape_str_pcdata(text).replace('\r', "&#13;")
}

pub fn encode_attribute(text: &str) -> String {
    escape_str_attribute(text).replace('\t', "&#9;")
}

/// Each attribute's name, and where its value lies, in the part of a tag after the element's name.
#[inline]
pub fn attributes(raw: &str) -> impl Iterator<Item = (&str, Range<usize>)> {
    let bytes = raw.as_bytes();
    let mut at = 0;
    std::iter::from_fn(move || {
        let equals = at + bytes[at..].iter().position(|&byte| byte == b'=')?;
        let open = equals + bytes[equals..].iter().position(|byte| matches!(byte, b'"' | b'\''))?;
        let close = open + 1 + memchr::memchr(bytes[open], &bytes[open + 1..])?;
        let name = raw[at..equals].trim_ascii();
        at = close + 1;
        Some((name, open + 1..close))
    })
}
