//! A sequence's tractor: its tracks, its settings and every stored duration.

use std::fmt::Display;

use super::{Writer, whole};
use crate::project::effect::extend_effects;
use crate::project::groups;
use crate::project::guide::Guide;
use crate::project::mlt::Properties;
use crate::project::read::{DOCUMENT, SEQUENCE};
use crate::project::sequence::Sequence;
use crate::project::track::{Track, TrackKind};
use crate::time::Frame;
use crate::xml::{Element, Node};

const MARKERS: &str = "kdenlive:markers";

/// Whether a member of a sequence is its cached preview rather than one of the user's tracks.
pub fn is_preview(service: Node) -> bool {
    let is_cache = |id: &str| matches!(id, "timeline_preview" | "timeline_overlay");
    is_cache(&service.id()) || service.property("kdenlive:playlistid").is_some_and(|id| is_cache(&id))
}

/// A sequence's settings, which old projects keep on the bin.
struct Settings<'a> {
    holder: &'a mut Element,
    prefix: &'static str,
}

impl Settings<'_> {
    fn get(&self, name: &str) -> Option<String> {
        self.holder.property(&format!("{}{name}", self.prefix)).map(Into::into)
    }

    fn set(&mut self, name: &str, value: impl Display) {
        self.holder.set(&format!("{}{name}", self.prefix), value);
    }

    fn unset(&mut self, name: &str) {
        self.holder.unset(&format!("{}{name}", self.prefix));
    }
}

impl<'a> Writer<'a> {
    pub(super) fn sequence(&mut self, sequence: &'a Sequence, name: &str, stored_path: &dyn Fn(&str) -> String) {
        let unedited = self.unedited.sequence(sequence.id);
        let edited = unedited != Some(sequence);
        let mut tractor = sequence.tractor.clone();
        if edited {
            let old_tracks = unedited.map_or(&[][..], |unedited| &unedited.tracks);
            self.tracks(&mut tractor, sequence, old_tracks);
            self.transitions(&mut tractor, sequence, old_tracks);
            self.durations(&mut tractor, sequence, unedited);
            let mut settings = self.settings(&mut tractor);
            renumber_tracks(&mut settings, &sequence.tracks, old_tracks);
            store_marks(&mut settings, sequence, unedited);
            for stale in ["timelineHash", "previewchunks", "dirtypreviewchunks"] {
                settings.unset(stale);
            }
        }
        self.subtitles(&mut tractor, &sequence.subtitles, edited, name, stored_path);
        self.name_filters(&mut tractor, false);
        self.put(tractor);
    }

    fn settings<'b>(&'b mut self, tractor: &'b mut Element) -> Settings<'b> {
        match self.project.file.has_sequences {
            true => Settings { holder: tractor, prefix: SEQUENCE },
            false => Settings { holder: &mut self.main_bin, prefix: DOCUMENT },
        }
    }

    fn tracks(&mut self, tractor: &mut Element, sequence: &'a Sequence, old_tracks: &'a [Track]) {
        for track in &sequence.tracks {
            self.track(track, old_tracks.iter().find(|old| old.id == track.id));
        }
        let removed = old_tracks.iter().filter(|old| sequence.tracks.iter().all(|track| track.id != old.id));
        let elements = removed.flat_map(|track| track.playlists.iter().chain([&track.service]));
        self.dropped.extend(elements.map(|element| element.id().into_owned()));

        let old_members = || tractor.node().children_named("track");
        for preview in old_members().skip(1 + old_tracks.len()) {
            self.drop_preview(&preview.target());
        }
        let background = old_members().take(1).map(Node::to_element);
        let members = background.chain(sequence.tracks.iter().map(|track| track.member.clone())).collect();
        tractor.replace_children(|child| child.is("track"), members, &[]);
    }

    /// Nothing compares a preview with the timeline, so the monitor would show the old picture.
    fn drop_preview(&mut self, id: &str) {
        let playlist = self.project.file.document.root().children().find(|service| service.id() == id);
        let chunks = playlist.into_iter().flat_map(|playlist| playlist.children_named("entry"));
        self.dropped.extend(chunks.map(|chunk| chunk.target().into_owned()).chain([id.to_owned()]));
    }

    fn durations(&mut self, tractor: &mut Element, sequence: &Sequence, unedited: Option<&Sequence>) {
        let (fps, length) = (self.fps, sequence.played_length());
        let old_length = unedited.map(Sequence::played_length);
        if old_length == Some(length) {
            return;
        }
        // The background runs on past the end, and bounds what a parent sequence may show.
        let mut background = sequence.background.clone();
        let padding = background.span(fps).map(|span| span.length() - old_length.unwrap_or_default());
        let padded = length + padding.unwrap_or_default().max(Frame::ZERO);
        if padding.is_some() {
            background.set_span(whole(padded), fps);
        }
        if background.property("length").and_then(|length| fps.parse(&length)).is_some_and(|length| length < padded) {
            background.set("length", padded);
        }
        self.put(background);

        let runs_with_background = !self.project.file.has_sequences
            && tractor.span(fps).is_some_and(|span| span.length() > old_length.unwrap_or_default() + Frame::ONE);
        tractor.set_span(whole(if runs_with_background { padded } else { length }), fps);
        for name in ["kdenlive:duration", "kdenlive:maxduration", "length"] {
            tractor.refresh(name, whole(length).end, fps);
        }
        extend_effects(tractor, old_length.unwrap_or_default(), length, fps);
        let id = tractor.id();
        self.main_bin.update_children("entry", |entry| {
            if entry.target() == id {
                entry.set_span(whole(length), fps);
            }
        });
    }
}

fn renumber_tracks(settings: &mut Settings, tracks: &[Track], old_tracks: &[Track]) {
    if tracks.iter().map(|track| track.id).eq(old_tracks.iter().map(|track| track.id)) {
        return;
    }
    let first = |kind| tracks.iter().position(|track| track.kind == kind);
    let last_audio = tracks.iter().rposition(|track| track.kind == TrackKind::Audio);
    let video = first(TrackKind::Video);
    for (name, fallback) in [("activeTrack", video.or(last_audio)), ("videoTarget", video), ("audioTarget", last_audio)]
    {
        let old = settings.get(name).and_then(|number| old_tracks.get(number.parse::<usize>().ok()?));
        if old.is_some() || old_tracks.is_empty() {
            let kept = old.and_then(|old| tracks.iter().position(|track| track.id == old.id));
            settings.set(name, kept.or(fallback).map_or(-1, |number| number as i64));
        }
    }
    if settings.prefix == SEQUENCE {
        settings.set("tracksCount", tracks.len());
        settings.set("tracks", tracks.len());
        settings.set("hasAudio", u8::from(last_audio.is_some()));
        settings.set("hasVideo", u8::from(video.is_some()));
    }
}

fn store_marks(settings: &mut Settings, sequence: &Sequence, unedited: Option<&Sequence>) {
    let trees = groups::trees(sequence);
    let stored = settings.get("groups");
    let unmoved = unedited.is_some_and(|unedited| groups::trees(unedited) == trees);
    // A leaf that named nothing must not come to name a clip that has moved there.
    let clean = || stored.as_deref().map_or(0, |json| json.matches("\"Leaf\"").count()) == groups::leaf_count(&trees);
    let guides_changed = unedited.is_none_or(|unedited| unedited.guides != sequence.guides);
    // Kdenlive carries an old project's settings over only if its groups are among them.
    if !(unmoved && clean()) || (guides_changed && stored.is_none()) {
        settings.set("groups", groups::json(&trees, stored.as_deref().unwrap_or_default()));
    }
    if guides_changed {
        let guides = Guide::write_all(&sequence.guides);
        settings.set("guides", &guides);
        // As a bin clip, a sequence may hold its guides a second time.
        if settings.prefix == SEQUENCE && settings.holder.property(MARKERS).is_some() {
            settings.holder.set(MARKERS, guides);
        }
    }
    if let Some(zone) = sequence.zone {
        settings.set("zonein", zone.start);
        settings.set("zoneout", zone.end);
    }
    if let Some(playhead) = sequence.playhead {
        settings.set("position", playhead);
    }
}
