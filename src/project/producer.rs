//! The MLT services that clips play: a bin clip itself, or one of the timeline's copies of it.

use std::borrow::Cow;

use super::animation::Animation;
use super::ids::SourceId;
use super::mlt::Properties;
use super::source::SourceKind;
use crate::time::{Fps, Frame, Range, decimal};
use crate::xml::Element;

pub(super) const BIN_ID: &str = "kdenlive:id";
pub(super) const CONTROL_UUID: &str = "kdenlive:control_uuid";
pub(super) const SEQUENCE_UUID: &str = "kdenlive:uuid";
pub(super) const CLIP_NAME: &str = "kdenlive:clipname";
pub(super) const ORIGINAL_URL: &str = "kdenlive:originalurl";
const PROXY: &str = "kdenlive:proxy";
pub(super) const FILE_HASH: &str = "kdenlive:file_hash";
pub(super) const FILE_SIZE: &str = "kdenlive:file_size";
pub(super) const NO_SOUND: &str = "set.test_audio";
pub(super) const NO_PICTURE: &str = "set.test_image";

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Producer {
    /// None for one that neither the bin nor a clip uses.
    pub source: Option<SourceId>,
    pub kind: SourceKind,
    pub length: Option<Frame>,
    pub timing: Timing,
    /// Whether it gives neither picture nor sound.
    pub disabled: bool,
    pub element: Element,
}

/// How a clip's frames follow its source's.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Timing {
    Normal,
    /// Negative plays backwards.
    Speed(f64),
    Remapped,
}

/// What ties a copy to its bin clip, from the most telling to the least.
pub(super) type Identity<'a> = [Option<Cow<'a, str>>; 3];

impl Producer {
    pub fn new(element: Element, fps: Fps) -> Self {
        Self::with_identity(&element, fps).0
    }

    pub fn with_identity(element: &Element, fps: Fps) -> (Self, Identity<'_>) {
        let [service, length, speed, resource, control, sequence, number, silent, dark] = element.properties([
            "mlt_service",
            "length",
            "warp_speed",
            "resource",
            CONTROL_UUID,
            SEQUENCE_UUID,
            BIN_ID,
            NO_SOUND,
            NO_PICTURE,
        ]);
        let is_tractor = element.node().is("tractor");
        let kind =
            if is_tractor { SourceKind::Sequence } else { SourceKind::of(service.as_deref(), resource.as_deref()) };
        let is_remap = |link: crate::xml::Node| link.asset() == "timeremap";
        let timing = match speed.as_deref().and_then(decimal) {
            Some(speed) if service.as_deref() == Some("timewarp") => Timing::Speed(speed),
            _ if element.node().children_named("link").any(is_remap) => Timing::Remapped,
            _ => Timing::Normal,
        };
        let length = length.and_then(|length| fps.parse(&length)).or_else(|| Some(element.span(fps)?.end));
        let identity = if is_tractor { [sequence, number, None] } else { [control, number, resource] };
        let disabled = [silent, dark].iter().all(|flag| flag.as_deref() == Some("1"));
        let producer = Self { source: None, kind, length, timing, disabled, element: element.clone() };
        (producer, identity.map(|key| key.filter(|key| !key.is_empty())))
    }

    /// The real media's path, as stored: not a proxy's, and without a speed before it.
    pub fn resource(&self) -> Cow<'_, str> {
        let [original, warped, resource] = self.element.properties([ORIGINAL_URL, "warp_resource", "resource"]);
        let played = warped.or(resource).unwrap_or_default();
        original.filter(|original| !original.is_empty() && self.proxy().is_some()).unwrap_or(played)
    }

    /// Whether every clip plays this very producer, rather than a copy for its own playlist.
    pub fn is_shared(&self) -> bool {
        self.timing == Timing::Normal
            && ((self.kind.is_endless() && !self.disabled) || self.kind == SourceKind::Sequence)
    }

    /// Source seconds at each of its frames, if it has a time remap.
    pub fn remap(&self, fps: Fps) -> Option<Animation> {
        let links = self.element.node().children_named("link").take_while(|_| self.timing == Timing::Remapped);
        let mut maps = links.flat_map(|link| link.properties(["time_map", "map"]));
        maps.find_map(|map| Animation::parse(&map?, self.length.unwrap_or_default(), fps))
    }

    /// The path of the small copy that Kdenlive plays in the media's place.
    pub fn proxy(&self) -> Option<Cow<'_, str>> {
        self.element.property(PROXY).filter(|proxy| proxy.len() > 1)
    }

    pub fn set_proxy(&mut self, path: &str) {
        let [warped, resource] = self.element.properties(["warp_resource", "resource"]);
        if warped.or(resource) == self.proxy() {
            self.set_resource(path);
        }
        self.element.set(PROXY, path);
    }

    pub fn set_resource(&mut self, path: &str) {
        if self.element.property("warp_resource").is_some() {
            let resource = self.element.property("resource").unwrap_or_default();
            let speed = resource.split_once(':').map_or("1", |(speed, _)| speed).to_owned();
            self.element.set("resource", format_args!("{speed}:{path}"));
            self.element.set("warp_resource", path);
        } else {
            self.element.set("resource", path);
        }
    }

    /// MLT shortens an entry that runs past its producer, even one that has no natural end.
    pub fn lengthen(&mut self, length: Frame, fps: Fps) {
        if self.length.is_none_or(|old| old < length) {
            self.set_length(length, fps);
        }
    }

    fn set_length(&mut self, length: Frame, fps: Fps) {
        self.length = Some(length);
        self.element.set("length", length);
        self.element.set_span(Range::at(Frame::ZERO, length), fps);
    }

    pub fn switched_off(&self) -> Self {
        let element = self.element.detached().with(NO_SOUND, 1).with(NO_PICTURE, 1);
        Self { element, disabled: true, ..self.clone() }
    }

    /// A producer of the same media as the bin clip `original`, at another speed.
    pub fn at_speed(&self, speed: f64, keep_pitch: bool, original: &Self, fps: Fps) -> Self {
        let [warped, resource] = self.element.properties(["warp_resource", "resource"]);
        let path = warped.or(resource).unwrap_or_default().into_owned();
        let mut copy = Self { element: self.element.detached(), timing: Timing::Normal, ..self.clone() };
        let element = &mut copy.element;
        // These describe the old producer, frame rate and all.
        element.remove_children(|child| {
            let name = child.attribute("name").unwrap_or_default();
            child.is("link") || name.starts_with("meta.") || name.starts_with("warp_")
        });
        element.rename("producer");
        if speed == 1.0 {
            element.set("mlt_service", original.element.asset().trim_end_matches("-novalidate"));
            element.set("resource", &path);
        } else {
            copy.timing = Timing::Speed(speed);
            element.set("mlt_service", "timewarp");
            element.set("resource", format_args!("{speed}:{path}"));
            element.set("warp_speed", speed);
            element.set("warp_resource", &path);
            element.set("warp_pitch", u8::from(keep_pitch));
        }
        copy.set_length(original.length.unwrap_or_default().scaled(speed.abs().recip()).max(Frame::ONE), fps);
        copy
    }
}
