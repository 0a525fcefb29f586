//! A copy of a project that `melt` may be given. MLT opens whatever a file names, so the copy has
//! only what the sequence plays, only services that we know, and only absolute, checked paths.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::files::{drawn_wipe, is_path, names_file};
use super::mlt::Properties;
use super::producer::Producer;
use super::write::subtitles::is_subtitle_filter;
use super::{Project, SourceId, SourceKind, title};
use crate::error::{Result, bail, ensure, error};
use crate::time::{Fps, Frame, Range};
use crate::xml::{Document, Element, Node, Xml, XmlLimits};

const ELEMENTS: [&str; 15] = [
    "",
    "profile",
    "producer",
    "chain",
    "link",
    "playlist",
    "entry",
    "blank",
    "tractor",
    "multitrack",
    "track",
    "filter",
    "transition",
    "property",
    "properties",
];
const FILE_SERVICES: [&str; 7] =
    ["avformat", "avformat-novalidate", "timewarp", "glaxnimate", "qimage", "pixbuf", "xml"];
const GENERATORS: [&str; 8] = ["color", "colour", "kdenlivetitle", "qtext", "noise", "tone", "count", "blipflash"];
/// Filters that load code, take commands, write files or open a producer of their own choosing.
const UNSAFE_FILTERS: [&str; 12] = [
    "movie",
    "sendcmd",
    "zmq",
    "avfilter.frei0r",
    "avfilter.ladspa",
    "avfilter.lv2",
    "metadata",
    "signature",
    "vidstabdetect",
    "webvfx",
    "jack",
    "region",
];
/// Files that MLT or FFmpeg would follow to other files.
const INDIRECT: [&str; 8] = ["mlt", "xml", "kdenlive", "melt", "m3u", "m3u8", "ffconcat", "sdp"];

/// Turns stored paths into ones that the renderer may open.
pub trait Files {
    fn media(&self, stored: &str) -> Result<String>;
    /// The path of a checked copy of another MLT file.
    fn playlist(&self, stored: &str) -> Result<String>;
    /// The path of a subtitle file that was written for this render.
    fn subtitles(&self, stored: &str) -> Result<Option<String>>;
}

/// MLT XML, ready to be checked.
pub struct Playable {
    document: Arc<Document>,
    fps: Fps,
}

impl Project {
    /// The id of a sequence's element in what [`Project::write`] gives.
    pub fn element_id(&self, sequence: SourceId) -> String {
        self.sequence(sequence).map(|sequence| sequence.tractor.id().into_owned()).unwrap_or_default()
    }
}

impl Playable {
    pub fn parse(xml: Xml, limits: XmlLimits, fps: Fps) -> Result<Self> {
        Ok(Self { document: Document::parse(xml, limits)?, fps })
    }

    pub fn stored_root(&self) -> Option<String> {
        self.document.root().attribute("root").filter(|root| !root.is_empty()).map(Into::into)
    }

    /// Plays what MLT would: the last service.
    pub fn whole(&self, files: &dyn Files) -> Result<String> {
        let is_service = |node: &Node| matches!(node.name(), "producer" | "chain" | "playlist" | "tractor");
        let last = self.document.root().children().filter(is_service).last();
        self.with(
            &self.document.root().to_element(),
            last.ok_or_else(|| error!(InvalidMedia, "a playlist file is empty"))?,
            None,
            files,
        )
    }

    /// Plays `ranges` of one service, one after another.
    pub fn ranges(&self, id: &str, ranges: &[Range], files: &dyn Files) -> Result<String> {
        let played = self.document.root().children_named("tractor").filter(|tractor| tractor.id() == id).last();
        let played = played.ok_or_else(|| error!(Internal, "the sequence {id} was not written"))?;
        let entries = ranges.iter().map(|&range| {
            let mut entry = Element::new("entry").with_attribute("producer", id);
            entry.set_span(range, self.fps);
            entry
        });
        self.with(
            &self.thinned(played, ranges),
            played,
            Some(entries.fold(Element::new("playlist"), Element::with_child)),
            files,
        )
    }

    /// The root, with a gap for each clip of `sequence` that is muted or has no frame in `ranges`.
    /// MLT would open its file all the same, which takes time and fails if it is missing.
    fn thinned(&self, sequence: Node, ranges: &[Range]) -> Element {
        let root = self.document.root();
        let tracks: FxHashSet<_> = sequence.children_named("track").map(Properties::target).collect();
        let tractors = root.children_named("tractor").filter(|track| tracks.contains(&track.id()));
        let members = tractors.chain([sequence]).flat_map(|tractor| tractor.children_named("track"));
        let is_muted: FxHashMap<_, _> =
            members.map(|it| (it.target(), it.attribute("hide").as_deref() == Some("both"))).collect();
        let mut thinned = root.to_element();
        thinned.update_children("playlist", |playlist| {
            let Some(&is_muted) = is_muted.get(&*playlist.id()) else { return };
            let mut at = Frame::ZERO;
            for item in playlist.children_mut() {
                let length = match item.node().name() {
                    "blank" => item.time("length", self.fps),
                    "entry" => item.span(self.fps).map(Range::length),
                    _ => continue,
                };
                let Some(place) = length.filter(|length| *length > Frame::ZERO).map(|length| Range::at(at, length))
                else {
                    break;
                };
                if is_muted || ranges.iter().all(|range| range.overlap(place).is_none()) {
                    *item = Element::new("blank").with_attribute("length", place.length());
                }
                at = place.end;
            }
        });
        thinned
    }

    fn with(&self, old_root: &Element, played: Node, last: Option<Element>, files: &dyn Files) -> Result<String> {
        let old_root = old_root.node();
        let services: FxHashMap<_, _> = old_root.children().map(|service| (service.id(), service)).collect();
        let (mut needed, mut waiting) = (FxHashSet::from_iter([played.origin()]), vec![played]);
        while let Some(node) = waiting.pop() {
            let used = node.attribute("producer").and_then(|id| services.get(&id).copied());
            waiting.extend(used.filter(|service| needed.insert(service.origin())));
            waiting.extend(node.children().filter(|child| child.name() != "property"));
        }

        let mut root = Element::new("mlt").with_attribute("LC_NUMERIC", "C").with_attribute("root", "/");
        for node in old_root.children().filter(|node| node.is("profile") || needed.contains(&node.origin())) {
            root.children_mut().push(self.checked(node, files)?);
        }
        root.children_mut().extend(last);
        Ok(root.to_xml())
    }

    fn checked(&self, node: Node, files: &dyn Files) -> Result<Element> {
        let name = node.name();
        let holds_xml = name == "property" && node.children().any(|child| !child.name().is_empty());
        ensure!(ELEMENTS.contains(&name) && !holds_xml, InvalidMedia, "a <{name}> like this one is not safe to render");
        let mut element = node.to_element();
        if matches!(name, "" | "property" | "profile") {
            return Ok(element);
        }
        // The first loads a preset, which can set any other property; the others are more names for a resource.
        let [preset, source, factory] = node.properties(["properties", "src", "factory"]);
        let is_plain = preset.is_none() && source.is_none() && factory.is_none_or(|it| ["", "loader"].contains(&&*it));
        ensure!(is_plain, InvalidMedia, "{} has a property that is not safe to render", node.id());

        let mut children = Vec::new();
        for child in node.children() {
            if !is_subtitle_filter(child) {
                children.push(self.checked(child, files)?);
            } else if let Some(path) = files.subtitles(&child.property("av.filename").unwrap_or_default())? {
                let styled = child.properties(["av.force_style", "av.alpha", "disable"]);
                let styled = ["av.force_style", "av.alpha", "disable"].into_iter().zip(&styled);
                let filter =
                    Element::new("filter").with("mlt_service", super::subtitles::SERVICE).with("av.filename", path);
                children.push(filter.with_all(styled.filter_map(|(name, value)| Some((name, value.as_deref()?)))));
            }
        }
        element.replace_children(|_| true, children, &[]);
        match name {
            "producer" | "chain" => self.checked_producer(element, files),
            "filter" | "transition" | "link" => checked_service(element, files),
            _ => Ok(element),
        }
    }

    fn checked_producer(&self, element: Element, files: &dyn Files) -> Result<Element> {
        let mut producer = Producer::new(element, self.fps);
        let stored = producer.resource().into_owned();
        let [played, original] = producer.element.properties(["mlt_service", "kdenlive:original.mlt_service"]);
        let (played, original) = (played.unwrap_or("avformat".into()).into_owned(), original.map(|it| it.into_owned()));
        let service = original.filter(|original| played != "timewarp" && !original.is_empty()).unwrap_or(played);
        ensure!(
            producer.element.property("argument").is_none(),
            InvalidMedia,
            "{stored} has an argument, which is not safe"
        );

        if FILE_SERVICES.contains(&&*service) {
            let is_playlist = service == "xml" || (service == "timewarp" && is_indirect(&stored));
            let path = if is_playlist { files.playlist(&stored)? } else { direct(&stored, files)? };
            let speed =
                producer.element.property("resource").and_then(|it| crate::time::decimal(it.split_once(':')?.0));
            let (was_proxy, element) = (producer.proxy().is_some(), &mut producer.element);
            match speed.filter(|_| service == "timewarp") {
                Some(speed) => {
                    *element =
                        element.clone().with("resource", format_args!("{speed}:{path}")).with("warp_resource", path)
                }
                None => element.set("resource", path),
            }
            // What was noted of a proxy is not true of the original.
            element.remove_children(|child| {
                was_proxy
                    && child.attribute("name").is_some_and(|name| name.starts_with("meta.") || name == "aspect_ratio")
            });
            element.set("mlt_service", service.trim_end_matches("-novalidate"));
            element.unset("lut");
        } else if GENERATORS.contains(&&*service)
            || (service.starts_with("frei0r.") && producer.kind == SourceKind::Generator)
        {
            if is_path(&stored) && producer.kind != SourceKind::Color {
                producer.element.set("resource", direct(&stored, files)?);
            }
            checked_title(&mut producer.element, files)?;
        } else {
            bail!(
                InvalidMedia,
                "{} uses the service {service}, which is not rendered here; render in Kdenlive",
                producer.element.id()
            );
        }
        Ok(producer.element)
    }
}

fn is_indirect(path: &str) -> bool {
    path.rsplit('.').next().is_some_and(|extension| INDIRECT.contains(&&*extension.to_lowercase()))
}

fn direct(stored: &str, files: &dyn Files) -> Result<String> {
    let path = files.media(stored)?;
    ensure!(!is_indirect(&path), InvalidMedia, "{stored} names further files, so it is not safe to render this way");
    Ok(path)
}

fn checked_service(mut element: Element, files: &dyn Files) -> Result<Element> {
    let services = element.properties(["mlt_service", "filter", "transition"]);
    if let Some(service) = services.iter().flatten().find(|it| UNSAFE_FILTERS.iter().any(|name| it.contains(name))) {
        bail!(InvalidMedia, "the effect {service} is not safe to render here; remove it, or render in Kdenlive");
    }
    let attributes = element.node().attributes().map(|(name, value)| (name.to_owned(), value.into_owned()));
    let properties = element.property_nodes().map(|(name, node)| (name.into_owned(), node.text().into_owned()));
    let disabled = element.flag("disable");
    for (name, value) in attributes.chain(properties).collect::<Vec<_>>() {
        // An older melt knows a time remap only by its older name, and would play the clip plain.
        if name == "time_map" {
            element.set("map", &value);
        }
        let is_file = names_file(&name) || name.ends_with(".resource") || name == "av.f";
        if let Some(number) = drawn_wipe(&value).filter(|_| is_file) {
            element.set(&name, format_args!("%luma{number:02}.pgm"));
        } else if (is_file && is_path(&value)) || (name == "results" && is_path(&value) && !value.contains('=')) {
            element.set(&name, if disabled { String::new() } else { direct(&value, files)? });
        } else if is_file && value.contains([':', '<']) && !value.starts_with("colo") {
            bail!(InvalidMedia, "{name} of {} is no file, so it is not safe to render", element.asset());
        }
    }
    Ok(element)
}

fn checked_title(producer: &mut Element, files: &dyn Files) -> Result<()> {
    let is_readable = producer.property(title::LAYOUT).is_none() || title::layout(producer.node()).is_some();
    ensure!(is_readable, InvalidMedia, "the title {} is malformed", producer.id());
    let mut outcome = Ok(());
    title::update_images(producer, |image, url| {
        match image.node().attribute("base64").map_or_else(|| direct(url, files), |_| Ok(String::new())) {
            Ok(path) => image.set_attribute("url", path),
            Err(refusal) => outcome = Err(refusal),
        }
    });
    outcome
}
