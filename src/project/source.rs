//! The project's bin: what clips are made from.

use std::borrow::Cow;
use std::ops::Bound;

use super::clip::{Clip, Lane};
use super::files::file_name;
use super::ids::{ProducerId, SourceId};
use super::mlt::{Properties, new_uuid};
use super::producer::{BIN_ID, CLIP_NAME, CONTROL_UUID, FILE_HASH, FILE_SIZE, ORIGINAL_URL, Producer, Timing};
use super::track::TrackKind;
use super::{Project, Sequence};
use crate::error::{Result, ensure};
use crate::time::{Frame, Range};
use crate::xml::Element;

const CLIP_TYPE: &str = "kdenlive:clip_type";

#[derive(Debug, Clone, PartialEq)]
pub(super) struct BinClip {
    pub producer: ProducerId,
    /// False for media that the timeline plays but the bin has lost.
    pub in_bin: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum SourceKind {
    /// Audio or video in a file.
    Media,
    Image,
    /// Another MLT project, in a file.
    Playlist,
    Color,
    Title,
    Sequence,
    /// Noise, a counter and their like.
    Generator,
    /// A file played by a service that we do not know.
    Unknown,
}

impl SourceKind {
    pub(super) fn of(service: Option<&str>, resource: Option<&str>) -> Self {
        match service.unwrap_or("avformat") {
            "avformat" | "avformat-novalidate" | "timewarp" | "framebuffer" | "glaxnimate" => Self::Media,
            "qimage" | "pixbuf" => Self::Image,
            "xml" | "consumer" => Self::Playlist,
            "color" | "colour" => Self::Color,
            "kdenlivetitle" | "qtext" => Self::Title,
            _ if resource.is_none_or(|resource| resource.is_empty() || resource.starts_with('<')) => Self::Generator,
            _ => Self::Unknown,
        }
    }

    pub fn is_endless(self) -> bool {
        matches!(self, Self::Image | Self::Color | Self::Title)
    }

    pub fn is_file(self) -> bool {
        matches!(self, Self::Media | Self::Image | Self::Playlist | Self::Unknown)
    }
}

/// What probing a file found.
#[derive(Debug, Clone, PartialEq)]
pub struct MediaFacts {
    /// None for an image.
    pub length: Option<Frame>,
    /// The container's numbers for the streams to play.
    pub audio_stream: Option<u32>,
    pub video_stream: Option<u32>,
}

/// What Kdenlive noted of a file, to know it again when it moves.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Fingerprint {
    pub size: Option<u64>,
    pub hash: Option<String>,
}

/// A bin clip, to look at.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub id: SourceId,
    pub in_bin: bool,
    pub(super) producer: &'a Producer,
    sequence: Option<&'a Sequence>,
}

impl<'a> Source<'a> {
    pub fn kind(self) -> SourceKind {
        self.producer.kind
    }

    pub fn service(self) -> Cow<'a, str> {
        let unnamed = if self.sequence.is_some() { "tractor" } else { "avformat" };
        self.producer.element.property("mlt_service").unwrap_or(unnamed.into())
    }

    /// A file's path as the project stores it, or a colour.
    pub fn resource(self) -> Cow<'a, str> {
        self.producer.resource()
    }

    pub fn name(self) -> String {
        self.producer
            .element
            .property(CLIP_NAME)
            .map_or_else(|| file_name(&self.resource()).to_owned(), Cow::into_owned)
    }

    /// For a source without a natural end, the length at which it is inserted.
    pub fn duration(self) -> Frame {
        self.sequence.map(Sequence::played_length).or(self.producer.length).unwrap_or_default()
    }

    pub fn has(self, kind: TrackKind) -> bool {
        if let Some(sequence) = self.sequence {
            return sequence.tracks.iter().any(|track| track.kind == kind);
        }
        let [clip_type, audio, video] = self.producer.element.properties([CLIP_TYPE, "audio_index", "video_index"]);
        let (lacking_type, stream) = match kind {
            TrackKind::Audio if self.kind().is_endless() => return false,
            TrackKind::Audio => ("2", audio),
            TrackKind::Video => ("1", video),
        };
        clip_type.as_deref() != Some(lacking_type) && stream.as_deref() != Some("-1")
    }

    pub fn proxy(self) -> Option<Cow<'a, str>> {
        self.producer.proxy()
    }

    pub fn fingerprint(self) -> Fingerprint {
        let [size, hash] = self.producer.element.properties([FILE_SIZE, FILE_HASH]);
        Fingerprint {
            size: size.and_then(|size| size.parse().ok()).filter(|size| *size > 0),
            hash: hash.filter(|hash| !hash.is_empty()).map(Cow::into_owned),
        }
    }
}

impl Project {
    pub fn source(&self, id: SourceId) -> Option<Source<'_>> {
        let BinClip { producer, in_bin } = self.bin.get(&id)?;
        Some(Source { id, in_bin: *in_bin, producer: self.producer(*producer), sequence: self.sequence(id) })
    }

    pub fn source_count(&self) -> usize {
        self.bin.len()
    }

    pub fn sources(&self) -> impl Iterator<Item = Source<'_>> {
        self.bin.keys().filter_map(|id| self.source(*id))
    }

    /// The sources that `earlier` did not have yet.
    pub fn sources_beyond(&self, earlier: &Self) -> impl Iterator<Item = Source<'_>> {
        let last = earlier.bin.get_max().map_or(Bound::Unbounded, |(id, _)| Bound::Excluded(*id));
        self.bin.range((last, Bound::Unbounded)).filter_map(|(id, _)| self.source(*id))
    }

    /// Adds a file to the bin under `stored_path`. An image lasts five seconds unless told otherwise.
    pub fn add_media(&mut self, stored_path: &str, facts: &MediaFacts, noted: &Fingerprint) -> SourceId {
        let file = |name, service| {
            let element = Element::new(name).with_all([("mlt_service", service), ("resource", stored_path)]);
            let Fingerprint { size: Some(size), hash: Some(hash) } = noted else { return element };
            element.with(FILE_SIZE, size).with(FILE_HASH, hash)
        };
        let Some(length) = facts.length else {
            let image = file("producer", "qimage");
            return self.add_still(image.with("ttl", 25), self.fps().nearest_frame(5.0).max(Frame::ONE));
        };
        let stream = |number: Option<u32>| number.map_or(-1, i64::from);
        let clip_type = match (facts.audio_stream, facts.video_stream) {
            (Some(_), Some(_)) => 0,
            (Some(_), None) => 1,
            (None, _) => 2,
        };
        let media = file(if self.file.has_sequences { "chain" } else { "producer" }, "avformat")
            .with("audio_index", stream(facts.audio_stream))
            .with("video_index", stream(facts.video_stream))
            .with(CLIP_TYPE, clip_type);
        self.add_timed(media, length)
    }

    /// `rgba` is `0xRRGGBBAA`.
    pub fn add_color(&mut self, rgba: u32, name: &str, length: Frame) -> SourceId {
        let color =
            Element::new("producer").with("mlt_service", "color").with("resource", format_args!("{rgba:#010x}"));
        self.add_still(color.with(CLIP_NAME, name), length)
    }

    pub(super) fn add_still(&mut self, still: Element, length: Frame) -> SourceId {
        self.add_timed(still.with("kdenlive:duration", length).with(CLIP_TYPE, 2), length)
    }

    fn add_timed(&mut self, element: Element, length: Frame) -> SourceId {
        let id = self.ids.element(element.node().name());
        let mut element = element.with_attribute("id", id).with("length", length).with("eof", "pause");
        element.set_span(Range::at(Frame::ZERO, length), self.fps());
        self.add_to_bin(element.with(CONTROL_UUID, new_uuid()))
    }

    pub(super) fn add_to_bin(&mut self, element: Element) -> SourceId {
        let id = self.ids.next();
        let element = element.with(BIN_ID, self.ids.bin_item()).with("kdenlive:folderid", -1);
        let producer = self.add_producer(Producer { source: Some(id), ..Producer::new(element, self.fps()) });
        self.bin.insert(id, BinClip { producer, in_bin: true });
        id
    }

    /// A clip that shows `shown` of a source, on no track yet.
    pub fn new_clip(&mut self, source: SourceId, start: Frame, shown: Range) -> Clip {
        let (producer, entry) = (self.bin[&source].producer, Element::new("entry"));
        let id = self.ids.next();
        let mut clip =
            Clip { id, source, start, link: None, group: None, mix: None, shown, producer, lane: Lane::Main, entry };
        self.assign(&mut clip, source);
        clip
    }

    /// Makes `clip` play another source, at normal speed. A disabled clip stays so.
    pub fn replace_source(&mut self, clip: &mut Clip, source: SourceId) -> Result<()> {
        let disabled = self.is_disabled(clip);
        let is_sequence = self.sequence(source).is_some();
        ensure!(!(disabled && is_sequence), UnsupportedEdit, "{} is disabled; enable it in Kdenlive first", clip.id);
        self.assign(clip, source);
        if disabled {
            clip.producer = self.add_producer(self.producer(clip.producer).switched_off());
        }
        Ok(())
    }

    fn assign(&self, clip: &mut Clip, source: SourceId) {
        (clip.source, clip.producer) = (source, self.bin[&source].producer);
        if let Some(number) = self.producer(clip.producer).element.property(BIN_ID) {
            clip.entry.set(BIN_ID, number);
        }
        clip.entry.unset("kdenlive:audio_index");
        match self.sequence(source) {
            Some(sequence) => clip.entry.set("kdenlive:maxduration", sequence.played_length()),
            None => clip.entry.unset("kdenlive:maxduration"),
        }
    }

    /// Makes a clip of a nested sequence follow an edit of it. Some files hold stale twins of a
    /// sequence, and MLT plays whichever a clip names.
    pub fn refresh_nested(&self, clip: &mut Clip, length_changed: bool) {
        if !self.is_disabled(clip) && (length_changed || clip.producer != self.bin[&clip.source].producer) {
            self.assign(clip, clip.source);
        }
    }

    pub fn timing(&self, clip: &Clip) -> Timing {
        self.producer(clip.producer).timing
    }

    pub fn is_disabled(&self, clip: &Clip) -> bool {
        self.producer(clip.producer).disabled
    }

    /// The container's number for the audio stream that `clip` plays, if the project names one.
    pub fn audio_stream(&self, clip: &Clip) -> Option<usize> {
        self.producer(clip.producer).element.number("audio_index")
    }

    /// For a time in `clip`, in frames from its start, the time in its source, in seconds.
    pub fn source_clock(&self, clip: &Clip) -> impl Fn(f64) -> f64 + use<> {
        let (producer, shown, fps) = (self.producer(clip.producer), clip.shown, self.fps());
        let (timing, length) = (producer.timing, producer.length.unwrap_or_default());
        let remap = producer.remap(fps);
        move |offset| {
            let frame = shown.start.as_f64() + offset;
            match (timing, &remap) {
                (Timing::Speed(speed), _) if speed < 0.0 => (frame - length.as_f64()) * speed / fps.as_f64(),
                (Timing::Speed(speed), _) => frame * speed / fps.as_f64(),
                (_, Some(remap)) => {
                    let [from, to] =
                        [0, 1].map(|next| remap.number_at(Frame(frame as i32) + Frame(next)).unwrap_or(0.0));
                    from + (to - from) * frame.fract()
                }
                (_, None) => frame / fps.as_f64(),
            }
        }
    }

    /// How many frames `clip` has to choose from, unless they never end.
    pub fn available(&self, clip: &Clip) -> Option<Frame> {
        let producer = self.producer(clip.producer);
        match self.sequence(clip.source) {
            Some(sequence) if producer.timing == Timing::Normal => Some(sequence.played_length()),
            _ if let Some(remap) = producer.remap(self.fps()) => remap.keys().last().map(|key| key.at + Frame::ONE),
            _ => producer.length.filter(|_| !producer.kind.is_endless()),
        }
    }

    /// Plays the same stretch of the source at `speed`; a negative one plays it backwards.
    pub fn set_speed(&mut self, clip: &mut Clip, speed: f64, keep_pitch: bool) {
        let (fps, old) = (self.fps(), self.producer(clip.producer));
        let old_speed = if let Timing::Speed(speed) = old.timing { speed } else { 1.0 };
        let new = old.at_speed(speed, keep_pitch, self.producer(self.bin[&clip.source].producer), fps);

        let factor = (old_speed / speed).abs();
        let turns_round = (old_speed < 0.0) != (speed < 0.0);
        let first = if turns_round { old.length.unwrap_or_default() - clip.shown.end } else { clip.shown.start };
        let available = new.length.unwrap_or_default().max(Frame::ONE);
        let length = clip.length().scaled(factor).clamp(Frame::ONE, available);
        clip.stretch(Range::at(first.scaled(factor).clamp(Frame::ZERO, available - length), length), fps);
        clip.producer = self.add_producer(new);
    }

    /// Points a source, and every copy of it, at another file.
    pub fn relink(&mut self, source: SourceId, stored_path: &str, found: &Fingerprint) {
        self.update_producers(source, |producer| {
            if producer.element.property(ORIGINAL_URL).is_some() {
                producer.element.set(ORIGINAL_URL, stored_path);
            }
            if producer.proxy().is_none() {
                producer.set_resource(stored_path);
            }
            // Kdenlive asks the user about a file that is not the one it noted.
            if let Some(hash) = found.hash.as_ref().filter(|_| producer.element.property(FILE_HASH).is_some()) {
                producer.element.set(FILE_HASH, hash);
            }
        });
    }
}
