//! What all MLT elements have in common: properties, and `in` and `out`.

use std::borrow::Cow;
use std::fmt::Display;

use crate::time::{Fps, Frame, Range};
use crate::xml::{Element, Node};

/// Marks the transitions and filters that Kdenlive adds for its own use.
pub const INTERNAL: (&str, &str) = ("internal_added", "237");

pub trait Properties<'a>: Copy {
    fn into_node(self) -> Node<'a>;

    /// Each `<property>` child by name, without decoding its value.
    fn property_nodes(self) -> impl Iterator<Item = (Cow<'a, str>, Node<'a>)> {
        self.into_node().children_named("property").filter_map(|child| Some((child.attribute("name")?, child)))
    }

    /// Several properties in one pass. As in MLT, an attribute counts as one, and the last one wins.
    fn properties<const N: usize>(self, names: [&str; N]) -> [Option<Cow<'a, str>>; N] {
        let mut values = self.into_node().attribute_values(names);
        for (name, node) in self.property_nodes() {
            if let Some(slot) = names.iter().position(|wanted| *wanted == name) {
                values[slot] = Some(node.text());
            }
        }
        values
    }

    /// A property, unless it is absent or empty.
    fn property(self, name: &str) -> Option<Cow<'a, str>> {
        let [value] = self.properties([name]);
        value.filter(|value| !value.is_empty())
    }

    fn flag(self, name: &str) -> bool {
        self.property(name).is_some_and(|value| value != "0")
    }

    fn number(self, name: &str) -> Option<usize> {
        self.property(name)?.trim().parse().ok()
    }

    fn id(self) -> Cow<'a, str> {
        self.into_node().attribute("id").unwrap_or_default()
    }

    /// The id that an entry or a track points at.
    fn target(self) -> Cow<'a, str> {
        self.into_node().attribute("producer").unwrap_or_default()
    }

    fn time(self, attribute: &str, fps: Fps) -> Option<Frame> {
        fps.parse(&self.into_node().attribute(attribute)?)
    }

    /// The frames from `in` to `out`, if there is an `out`.
    fn span(self, fps: Fps) -> Option<Range> {
        let [first, last] = self.into_node().attribute_values(["in", "out"]).map(|time| fps.parse(&time?));
        Some(Range::inclusive(first.unwrap_or_default(), last?))
    }

    fn is_internal(self) -> bool {
        self.flag(INTERNAL.0)
    }

    /// Kdenlive's name for a filter or a transition, else MLT's.
    fn asset(self) -> Cow<'a, str> {
        let [asset, service] = self.properties(["kdenlive_id", "mlt_service"]);
        asset.filter(|asset| !asset.is_empty()).or(service).unwrap_or_default()
    }
}

impl<'a> Properties<'a> for Node<'a> {
    fn into_node(self) -> Node<'a> {
        self
    }
}

impl<'a> Properties<'a> for &'a Element {
    fn into_node(self) -> Node<'a> {
        self.node()
    }
}

fn is_property(node: Node, name: &str) -> bool {
    node.is("property") && node.attribute("name").is_some_and(|found| found == name)
}

/// Setting what is already so changes no byte.
impl Element {
    pub(super) fn set(&mut self, name: &str, value: impl Display) {
        let value = value.to_string();
        let found = self.node().children().enumerate().filter(|(_, child)| is_property(*child, name)).last();
        match found.map(|(index, child)| (index, child.text() == value)) {
            Some((_, true)) => {}
            Some((index, false)) => self.children_mut()[index].set_text(&value),
            None => {
                let after = self.node().children().enumerate().filter(|(_, child)| child.is("property")).last();
                let index = after.map_or(0, |(index, _)| index + 1);
                let property = Element::new("property").with_attribute("name", name).with_text(&value);
                self.children_mut().insert(index, property);
            }
        }
    }

    pub(super) fn with(mut self, name: &str, value: impl Display) -> Self {
        self.set(name, value);
        self
    }

    pub(super) fn with_all<'a>(self, properties: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        properties.into_iter().fold(self, |element, (name, value)| element.with(name, value))
    }

    pub(super) fn unset(&mut self, name: &str) {
        self.remove_children(|child| is_property(child, name));
    }

    pub(super) fn set_flag(&mut self, name: &str, on: bool) {
        match (self.flag(name), on) {
            (false, true) => self.set(name, 1),
            (true, false) => self.unset(name),
            _ => {}
        }
    }

    /// Sets a property that holds a time, if the element has it.
    pub(super) fn refresh(&mut self, name: &str, frame: Frame, fps: Fps) {
        if self.property(name).is_some_and(|old| fps.parse(&old) != Some(frame)) {
            self.set(name, frame);
        }
    }

    pub(super) fn set_time(&mut self, attribute: &str, frame: Frame, fps: Fps) {
        if self.time(attribute, fps) != Some(frame) {
            self.set_attribute(attribute, frame);
        }
    }

    pub(super) fn set_span(&mut self, span: Range, fps: Fps) {
        if self.span(fps) != Some(span) {
            self.set_time("in", span.start, fps);
            self.set_time("out", span.last(), fps);
        }
    }
}

/// JSON laid out as Kdenlive lays it out.
pub fn json_text(value: &impl serde::Serialize) -> String {
    let mut json = Vec::new();
    let format = serde_json::ser::PrettyFormatter::with_indent(b"    ");
    // Writing plain data to memory does not fail.
    let _ = value.serialize(&mut serde_json::Serializer::with_formatter(&mut json, format));
    String::from_utf8(json).unwrap_or_default() + "\n"
}

/// A fresh UUID in braces.
pub fn new_uuid() -> String {
    uuid::Uuid::new_v4().braced().to_string()
}
