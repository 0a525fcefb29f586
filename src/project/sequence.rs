//! One timeline of a project.

use std::borrow::Cow;

use imbl::{OrdMap, Vector};

use super::clip::Clip;
use super::effect::{EffectHost, retime_effects};
use super::guide::Guide;
use super::ids::{ClipId, GroupId, Id, Ids, SourceId, TrackId};
use super::mlt::Properties;
use super::subtitles::Subtitles;
use super::track::{Track, TrackKind};
use crate::error::Result;
use crate::time::{Fps, Frame, Range, TimeMap};
use crate::xml::Element;

#[derive(Debug, Clone, PartialEq)]
pub struct Sequence {
    pub id: SourceId,
    /// From the bottom up: A2, A1, V1, V2.
    pub tracks: Vec<Track>,
    /// Each ordinary group that lies inside another, and that other.
    pub group_parents: OrdMap<GroupId, GroupId>,
    /// In order of position.
    pub guides: Vector<Guide>,
    pub subtitles: Subtitles,
    pub zone: Option<Range>,
    pub playhead: Option<Frame>,
    /// Whether the file holds a timeline preview, which any change makes stale.
    pub(super) previewed: bool,
    /// Its length in the file, which the spans of its effects keep to until it is written.
    pub(super) stored_length: Frame,
    pub(super) tractor: Element,
    pub(super) background: Element,
}

/// Where a clip is, until the next change to its track.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Place {
    pub track: usize,
    pub index: usize,
}

impl Sequence {
    pub fn name(&self) -> Cow<'_, str> {
        self.tractor.property("kdenlive:clipname").unwrap_or("Timeline".into())
    }

    pub fn has_preview(&self) -> bool {
        self.previewed
    }

    /// Where the last clip ends.
    pub fn duration(&self) -> Frame {
        self.tracks.iter().map(Track::duration).max().unwrap_or_default()
    }

    /// What Kdenlive renders, and lets another sequence show: muted tracks do not count, subtitles do.
    pub fn played_length(&self) -> Frame {
        let tracks = self.tracks.iter().filter(|track| !track.is_muted()).map(Track::duration);
        tracks.chain(self.subtitles.is_shown().then(|| self.subtitles.end())).max().unwrap_or_default()
    }

    /// The editor's name for a track: V1 is the lowest video track, and A1 the highest audio track.
    pub fn label(&self, track: usize) -> String {
        let kind = self.tracks[track].kind;
        let (letter, counted) = match kind {
            TrackKind::Audio => ('A', &self.tracks[track..]),
            TrackKind::Video => ('V', &self.tracks[..=track]),
        };
        format!("{letter}{}", counted.iter().filter(|other| other.kind == kind).count())
    }

    /// By id or by label.
    pub fn find_track(&self, name: &str) -> Option<usize> {
        let id = TrackId::parse(name);
        let named = |&track: &usize| Some(self.tracks[track].id) == id || self.label(track).eq_ignore_ascii_case(name);
        (0..self.tracks.len()).find(named)
    }

    pub fn find_clip(&self, id: ClipId) -> Option<Place> {
        self.tracks.iter().enumerate().find_map(|(track, Track { clips, .. })| {
            let index = clips.leaves().flatten().position(|clip| clip.id == id)?;
            Some(Place { track, index })
        })
    }

    pub fn clip(&self, place: Place) -> &Clip {
        &self.tracks[place.track].clips[place.index]
    }

    pub fn clip_mut(&mut self, place: Place) -> &mut Clip {
        &mut self.tracks[place.track].clips[place.index]
    }

    pub fn clips(&self) -> impl Iterator<Item = (Place, &Clip)> {
        self.tracks.iter().enumerate().flat_map(|(track, Track { clips, .. })| {
            clips.leaves().flatten().enumerate().map(move |(index, clip)| (Place { track, index }, clip))
        })
    }

    /// The other half of an A/V pair. For a picture with several sounds, the highest of them.
    pub fn partner(&self, place: Place) -> Option<Place> {
        let (clip, kind) = (self.clip(place), self.tracks[place.track].kind);
        let link = clip.link?;
        let mut tracks = self.tracks.iter().enumerate().rev().filter(|(_, track)| track.kind != kind);
        let in_sync = tracks.find_map(|(track, other)| {
            let index = other.first_from(clip.start);
            other.clips.get(index).is_some_and(|other| other.link == Some(link)).then_some(Place { track, index })
        });
        in_sync.or_else(|| self.partners(place).into_iter().find(|other| self.tracks[other.track].kind != kind))
    }

    /// Every other clip with its link, from the top down. A recording with several audio streams has a sound for each.
    pub fn partners(&self, place: Place) -> Vec<Place> {
        let Some(link) = self.clip(place).link else { return Vec::new() };
        let linked = self.clips().filter(|(other, clip)| clip.link == Some(link) && *other != place);
        let mut partners: Vec<_> = linked.map(|(other, _)| other).collect();
        partners.reverse();
        partners
    }

    /// `group`, and each group around it from the inside out.
    pub(super) fn enclosing(&self, group: GroupId) -> impl Iterator<Item = GroupId> {
        std::iter::successors(Some(group), |inner| self.group_parents.get(inner).copied())
    }

    /// The outermost group around `group`.
    pub fn root_group(&self, group: GroupId) -> GroupId {
        self.enclosing(group).last().unwrap_or(group)
    }

    pub fn group_depth(&self) -> usize {
        self.group_parents.keys().map(|group| self.enclosing(*group).count()).max().unwrap_or(1)
    }

    /// The nearest video track below `track`.
    pub fn video_below(&self, track: usize) -> Option<usize> {
        self.tracks[..track].iter().rposition(|below| below.kind == TrackKind::Video)
    }

    /// For the frames of a guide or a subtitle, the clip on `tracks` that it belongs to: of those under its
    /// middle, sound that has a picture, else other sound, else a picture, each from A1 or V1 outwards.
    pub fn carrier<'a>(&'a self, tracks: impl Iterator<Item = usize>) -> impl Fn(Range) -> Option<&'a Clip> {
        let played = tracks.map(|track| &self.tracks[track]).filter(|track| !track.is_muted());
        let (sounds, pictures): (Vec<_>, Vec<_>) = played.partition(|track| track.kind == TrackKind::Audio);
        move |range| {
            let under = |track: &&'a Track| track.clip_at(range.middle());
            let mut sounds = sounds.iter().rev().filter_map(under).peekable();
            let first = sounds.peek().copied();
            sounds.find(|clip| clip.link.is_some()).or(first).or_else(|| pictures.iter().find_map(under))
        }
    }

    /// Moves the keyframes and zones of the master's effects.
    pub fn retime_effects(&mut self, map: &TimeMap, fps: Fps) {
        retime_effects(&mut self.tractor, map, self.stored_length, fps);
    }

    /// Puts each guide and subtitle, the zone and the playhead through the map that `along` gives for its frames.
    pub fn retime_marks<'m>(&mut self, along: impl Fn(Range) -> &'m TimeMap, ids: &mut Ids) -> Result<()> {
        let place = |old: Range, least: Frame| {
            let map = along(old);
            map.span(old).unwrap_or_else(|| Range::at(map.frame(old.start), old.length().min(least)))
        };
        self.guides = Guide::retime_all(&self.guides, |old| place(old, Frame::ZERO));
        self.playhead = self.playhead.map(|frame| place(Range::new(frame, frame), Frame::ZERO).start);
        self.zone = self.zone.map(|zone| place(zone, Frame::ONE));
        self.subtitles.retime(&along, ids)
    }
}

impl EffectHost for Sequence {
    fn stack(&self) -> &Element {
        &self.tractor
    }

    fn stack_mut(&mut self) -> &mut Element {
        &mut self.tractor
    }
}
