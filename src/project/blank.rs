//! New sequences, and new projects.

use std::time::{SystemTime, UNIX_EPOCH};

use imbl::{OrdMap, Vector};

use super::ids::SourceId;
use super::mlt::{Properties, new_uuid};
use super::producer::{BIN_ID, CLIP_NAME, CONTROL_UUID, NO_SOUND, SEQUENCE_UUID};
use super::read::{DOCUMENT, SEQUENCE, SideFiles, WRAPPER};
use super::subtitles::Subtitles;
use super::track::{Track, TrackKind};
use super::{Project, Sequence};
use crate::error::{Result, ensure};
use crate::time::{Fps, Frame, Range};
use crate::xml::{Element, XmlLimits};

const TRACKS: [TrackKind; 4] = [TrackKind::Audio, TrackKind::Audio, TrackKind::Video, TrackKind::Video];

impl Project {
    /// An empty project with the tracks A2, A1, V1 and V2.
    pub fn blank(size: (u32, u32), fps: Fps, side_files: &dyn SideFiles) -> Result<Self> {
        let uuid = new_uuid();
        let created = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis().to_string();
        let settings = [
            ("version", "1.1"),
            ("patchversion", "1"),
            ("documentid", &created),
            ("audioChannels", "2"),
            ("uuid", &uuid),
            ("activetimeline", &uuid),
            ("opensequences", &uuid),
            ("profile", &stock_profile(size, fps).unwrap_or_default()),
        ];
        let pointer = |name| {
            Element::new(name).with_attribute("producer", &uuid).with_attribute("in", 0).with_attribute("out", 0)
        };
        let bin =
            settings.iter().fold(Element::new("playlist").with_attribute("id", "main_bin"), |bin, (name, value)| {
                bin.with(&format!("{DOCUMENT}{name}"), value)
            });
        let (background, tractor) = empty_sequence("Sequence 1", &uuid, &uuid, "producer0", fps);
        let wrapper = Element::new("tractor").with_attribute("id", "tractor0").with(WRAPPER, 1);
        let root = Element::new("mlt")
            .with_attribute("LC_NUMERIC", "C")
            .with_attribute("producer", "main_bin")
            .with_attribute("version", "7.0.0")
            .with_child(profile(size, fps))
            .with_child(background)
            .with_child(tractor.with(BIN_ID, 1))
            .with_child(bin.with("xml_retain", 1).with_child(pointer("entry")))
            .with_child(wrapper.with_child(pointer("track")));

        let read = |xml| Self::read(xml, XmlLimits::default(), side_files);
        let mut trackless = read(format!("<?xml version=\"1.0\" encoding=\"utf-8\"?>\n{}", root.to_xml()).into())?;
        trackless.sequences[0].tracks = TRACKS.map(|kind| Track::new(kind, &mut trackless.ids)).into();
        read(trackless.write(side_files.project_name(), &str::to_owned).xml)
    }

    /// Whether Kdenlive 26.08 calls the frame rate non-standard when it first opens this new project.
    pub fn has_unusual_rate(&self) -> bool {
        self.fps().as_f64().fract() != 0.0 && stock_profile(self.size(), self.fps()).is_none()
    }

    /// Adds an empty sequence with the tracks A2, A1, V1 and V2.
    pub fn add_sequence(&mut self, name: &str) -> Result<SourceId> {
        ensure!(
            self.file.has_sequences,
            UnsupportedEdit,
            "document version {} holds only one sequence; save the project once in Kdenlive 23.04 or later",
            self.version()
        );
        let first = self.file.main_bin.property(&format!("{DOCUMENT}uuid")).unwrap_or_default().into_owned();
        let (background, tractor) =
            empty_sequence(name, &new_uuid(), &first, &self.ids.element("producer"), self.fps());
        let id = self.add_to_bin(tractor);
        let sequence = Sequence {
            id,
            tracks: TRACKS.map(|kind| Track::new(kind, &mut self.ids)).into(),
            group_parents: OrdMap::new(),
            guides: Vector::new(),
            subtitles: Subtitles::default(),
            zone: None,
            playhead: None,
            previewed: false,
            stored_length: Frame::ZERO,
            tractor: self.producer(self.bin[&id].producer).element.clone(),
            // Only the active sequence is black; others let a parent's lower tracks show through.
            background: background.with("resource", 0),
        };
        self.sequences.push(sequence);
        Ok(id)
    }
}

/// A background, and a tractor with nothing else on it.
fn empty_sequence(name: &str, uuid: &str, first_uuid: &str, background_id: &str, fps: Fps) -> (Element, Element) {
    let mut background =
        Element::new("producer").with_attribute("id", background_id).with("length", Frame::NEVER).with_all([
            ("eof", "continue"),
            ("mlt_service", "color"),
            ("resource", "black"),
            ("mlt_image_format", "rgba"),
            (NO_SOUND, "0"),
            ("kdenlive:playlistid", "black_track"),
        ]);
    background.set_span(Range::at(Frame::ZERO, fps.nearest_frame(300.0)), fps);
    let tractor = Element::new("tractor")
        .with_attribute("id", uuid)
        .with_attribute("in", 0)
        .with_attribute("out", 0)
        .with_all([(SEQUENCE_UUID, uuid), (CONTROL_UUID, uuid), (CLIP_NAME, name), ("kdenlive:producer_type", "17")])
        .with_all([("kdenlive:clip_type", "0"), ("kdenlive:duration", "1"), ("kdenlive:maxduration", "1")])
        .with(&format!("{SEQUENCE}documentuuid"), first_uuid)
        .with_child(Element::new("track").with_attribute("producer", background_id));
    (background, tractor)
}

/// The name of the profile that comes with MLT for this size and rate. For any other, Kdenlive makes
/// one up, but then frowns on a fractional rate, and its `--render` falls back to PAL.
fn stock_profile(size: (u32, u32), fps: Fps) -> Option<String> {
    let rate = match fps.fraction() {
        (24_000, 1001) => 2398,
        (30_000, 1001) => 2997,
        (60_000, 1001) => 5994,
        (whole @ (24 | 25 | 30 | 50 | 60), 1) => whole,
        _ => return None,
    };
    let family = match (size, rate) {
        ((1280, 720), _) => "atsc_720p",
        ((1920, 1080), _) => "atsc_1080p",
        ((2560, 1440), _) => "qhd_1440p",
        ((3840, 2160), _) => "uhd_2160p",
        ((1080, 1920), 30 | 60) => "vertical_hd",
        ((1080, 1080), 30 | 60) => "square_1080p",
        _ => return None,
    };
    Some(format!("{family}_{rate}"))
}

fn profile((width, height): (u32, u32), fps: Fps) -> Element {
    let common = (1..=width.min(height)).rev().find(|n| width % n == 0 && height % n == 0).unwrap_or(1);
    let (numerator, denominator) = fps.fraction();
    let attributes = [
        ("width", width),
        ("height", height),
        ("frame_rate_num", numerator),
        ("frame_rate_den", denominator),
        ("progressive", 1),
        ("sample_aspect_num", 1),
        ("sample_aspect_den", 1),
        ("display_aspect_num", width / common),
        ("display_aspect_den", height / common),
        ("colorspace", 709),
    ];
    let description = format!("{width}x{height} {:.2} fps", fps.as_f64());
    let profile = Element::new("profile").with_attribute("description", description);
    attributes.into_iter().fold(profile, |profile, (name, value)| profile.with_attribute(name, value))
}
