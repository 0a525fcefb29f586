//! Title clips, whose layout is an XML document inside a property.

use std::borrow::Cow;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::ids::SourceId;
use super::mlt::Properties;
use super::producer::{CLIP_NAME, FILE_HASH};
use super::source::Source;
use super::{Project, SourceKind};
use crate::error::{Result, ensure, error};
use crate::time::Frame;
use crate::xml::{Document, Element, Node, XmlLimits};

pub(super) const LAYOUT: &str = "xmldata";
/// Installed on most Linux desktops. Kdenlive asks the user about a font that is not.
const USUAL_FONT: &str = "DejaVu Sans";

#[derive(Debug, Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TitlePosition {
    Top,
    #[default]
    Center,
    Bottom,
}

/// Colours are `0xRRGGBBAA`.
pub struct TitleStyle<'a> {
    pub font: Option<&'a str>,
    pub pixels: Option<u32>,
    pub color: u32,
    pub background: u32,
    pub position: TitlePosition,
}

pub(super) fn layout(producer: Node) -> Option<Arc<Document>> {
    Document::parse(producer.property(LAYOUT)?.into_owned(), XmlLimits::default()).ok()
}

/// Lets `update` work on each image of a title, given its path.
pub(super) fn update_images(producer: &mut Element, mut update: impl FnMut(&mut Element, &str)) {
    let Some(layout) = layout(producer.node()) else { return };
    let mut root = layout.root().to_element();
    root.update_children("item", |item| {
        item.update_children("content", |content| {
            if let Some(url) = content.node().attribute("url").filter(|url| !url.is_empty()).map(Cow::into_owned) {
                update(content, &url);
            }
        });
    });
    producer.set(LAYOUT, layout.write(&root).text);
}

fn longest_line(text: &str) -> u32 {
    text.lines().map(|line| line.chars().count()).max().unwrap_or(0).max(1) as u32
}

fn line_count(text: &str) -> u32 {
    text.lines().count().max(1) as u32
}

fn box_height(pixels: u32, lines: u32) -> u32 {
    pixels * lines * 5 / 4
}

/// The font size at which `text` is `width` wide; a letter is about two thirds as wide as it is high.
fn size_to_fit(text: &str, width: u32) -> u32 {
    (width * 3 / 2 / longest_line(text)).max(1)
}

/// Sets a box's text. Titles do not wrap, so a longer one that would leave the frame gets a smaller font, and one
/// with more lines moves up.
fn fill_box(item: &mut Element, text: &str, (frame_width, frame_height): (u32, u32)) {
    let number = |node: Node, name| crate::time::decimal(&node.attribute(name)?);
    let left = item.node().children_named("position").find_map(|position| number(position, "x")).unwrap_or(0.0);
    let mut grown_height = None;
    item.update_children("content", |content| {
        let (node, frame_width) = (content.node(), f64::from(frame_width));
        let right = left + number(node, "box-width").unwrap_or(0.0);
        let room = match number(node, "alignment").unwrap_or(1.0) as u32 & 6 {
            4 => (left + right).min(2.0 * frame_width - left - right),
            2 => right,
            _ => frame_width - left,
        };
        let fitting = size_to_fit(text, room.clamp(frame_width / 8.0, frame_width) as u32);
        let overflows = number(node, "font-pixel-size").is_some_and(|size| size > fitting.into());
        if overflows && longest_line(text) > longest_line(&node.text()) {
            content.set_attribute("font-pixel-size", fitting);
        }
        let (lines, pixels) = (line_count(text), number(content.node(), "font-pixel-size"));
        if let Some(pixels) = pixels.filter(|_| lines > line_count(&content.node().text())) {
            let pixels = (pixels as u32).min(frame_height * 2 / 3 / lines).max(1);
            content.set_attribute("font-pixel-size", pixels);
            content.set_attribute("box-height", grown_height.insert(box_height(pixels, lines)));
        }
        content.set_text(text);
    });
    item.update_children("position", |position| {
        let lowest = grown_height.map(|height| (frame_height - frame_height / 24).saturating_sub(height));
        if let Some(top) = lowest.filter(|top| number(position.node(), "y") > Some(f64::from(*top))) {
            position.set_attribute("y", top);
        }
    });
}

fn is_text(item: Node) -> bool {
    item.attribute("type").is_some_and(|kind| kind == "QGraphicsTextItem")
}

fn text_boxes(layout: &Arc<Document>) -> impl Iterator<Item = Node<'_>> {
    let items = layout.root().children_named("item").filter(|item| is_text(*item));
    items.flat_map(|item| item.children_named("content"))
}

impl Source<'_> {
    /// The text in each box of a title.
    pub fn title_texts(self) -> Vec<String> {
        let layout = (self.kind() == SourceKind::Title).then(|| layout(self.producer.element.node())).flatten();
        layout.iter().flat_map(text_boxes).map(|content| content.text().into_owned()).collect()
    }
}

impl Project {
    pub fn add_title(&mut self, text: &str, style: &TitleStyle, length: Frame) -> SourceId {
        let (width, height) = self.size();
        let lines = line_count(text);
        // Large, but inside the safe area.
        let fitting =
            (width.min(height) / 10).min(size_to_fit(text, width * 9 / 10)).min(height * 2 / 3 / lines).max(1);
        let pixels = style.pixels.unwrap_or(fitting);
        let (box_width, box_height) = (width * 9 / 10, box_height(pixels, lines));
        let spare = i64::from(height) - i64::from(box_height);
        let top = match style.position {
            TitlePosition::Top => i64::from(height / 12),
            TitlePosition::Center => spare / 2,
            TitlePosition::Bottom => spare - i64::from(height / 12),
        };

        let rgba = |color: u32| color.to_be_bytes().map(|channel| channel.to_string()).join(",");
        let font = style.font.map(str::to_owned).or_else(|| self.font_in_use()).unwrap_or(USUAL_FONT.to_owned());
        let position = Element::new("position")
            .with_attribute("x", (width - box_width) / 2)
            .with_attribute("y", top)
            .with_child(Element::new("transform").with_text("1,0,0,0,1,0,0,0,1"));
        let content = Element::new("content")
            .with_attribute("font", font)
            .with_attribute("font-pixel-size", pixels)
            .with_attribute("font-weight", 400)
            .with_attribute("font-color", rgba(style.color))
            .with_attribute("font-outline", pixels.div_ceil(24))
            .with_attribute("font-outline-color", "0,0,0,255")
            .with_attribute("alignment", 4)
            .with_attribute("box-width", box_width)
            .with_attribute("box-height", box_height)
            .with_text(text);
        let item = Element::new("item").with_attribute("type", "QGraphicsTextItem").with_attribute("z-index", 0);
        let viewport = |name| Element::new(name).with_attribute("rect", format_args!("0,0,{width},{height}"));
        let layout = Element::new("kdenlivetitle")
            .with_attribute("width", width)
            .with_attribute("height", height)
            .with_attribute("duration", length)
            .with_attribute("out", length - Frame::ONE)
            .with_attribute("LC_NUMERIC", "C")
            .with_child(item.with_child(position).with_child(content))
            .with_child(viewport("startviewport"))
            .with_child(viewport("endviewport"))
            .with_child(Element::new("background").with_attribute("color", rgba(style.background)));

        let name: String = text.lines().next().unwrap_or_default().chars().take(40).collect();
        let title = Element::new("producer").with("mlt_service", "kdenlivetitle").with(LAYOUT, layout.to_xml());
        self.add_still(title.with(CLIP_NAME, name), length)
    }

    /// A font that the user is known to have.
    fn font_in_use(&self) -> Option<String> {
        self.sources().filter(|source| source.kind() == SourceKind::Title).find_map(|title| {
            let layout = layout(title.producer.element.node())?;
            text_boxes(&layout).find_map(|content| Some(content.attribute("font")?.into_owned()))
        })
    }

    /// Changes the text in one box of a title, wherever the title is used.
    pub fn set_title_text(&mut self, source: SourceId, wanted: usize, text: &str) -> Result<()> {
        let layout = self.source(source).and_then(|source| layout(source.producer.element.node()));
        let layout = layout.ok_or_else(|| error!(InvalidArgument, "{source} is not a title"))?;
        let (mut root, mut boxes) = (layout.root().to_element(), 0);
        root.update_children("item", |item| {
            if is_text(item.node()) {
                if boxes == wanted {
                    fill_box(item, text, self.size());
                }
                boxes += 1;
            }
        });
        ensure!(wanted < boxes, InvalidArgument, "index: {source} has {boxes} text boxes, counted from 0");
        let layout = layout.write(&root).text;
        self.update_producers(source, |producer| {
            producer.element.set(LAYOUT, &layout);
            producer.element.unset(FILE_HASH);
        });
        Ok(())
    }
}
