//! One timeline of a project.

use std::borrow::Cow;

use imbl::{OrdMap, Vector};

use super::clip::Clip;
use super::effect::{EffectHost, retime_effects};
use super::guide::Guide;
use super::ids::{ClipId, GroupId, Id, SourceId, TrackId};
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

    /// The other half of an A/V pair.
    pub fn partner(&self, place: Place) -> Option<Place> {
        let clip = self.clip(place);
        let is_partner = |other: &Clip| other.link == clip.link && other.id != clip.id;
        clip.link?;
        let in_sync = self.tracks.iter().enumerate().find_map(|(track, other)| {
            let index = other.first_from(clip.start);
            other.clips.get(index).is_some_and(is_partner).then_some(Place { track, index })
        });
        in_sync.or_else(|| self.clips().find(|(_, other)| is_partner(other)).map(|(place, _)| place))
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

    /// Moves all that is timed but on no track: master effects, guides, subtitles, zone and playhead.
    /// Call it before the clips move.
    pub fn retime_overlays(&mut self, map: &TimeMap, fps: Fps) -> Result<()> {
        let length = self.duration();
        retime_effects(&mut self.tractor, map, length, fps);
        self.guides = Guide::retime_all(&self.guides, |old| {
            map.span(old).unwrap_or(Range::at(map.frame(old.start), Frame::ZERO))
        });
        self.playhead = self.playhead.map(|frame| map.frame(frame));
        self.zone = self.zone.map(|zone| {
            map.span(zone).unwrap_or_else(|| Range::at(map.frame(zone.start), zone.length().min(Frame::ONE)))
        });
        self.subtitles.retime(|old| map.span(old))
    }

    /// Spreads the guides and subtitles of `old` over `length` frames from its start.
    pub fn stretch_marks(&mut self, old: Range, length: Frame) -> Result<()> {
        let factor = length.as_f64() / old.length().as_f64();
        let place =
            |at: Frame| if old.start < at && at <= old.end { old.start + (at - old.start).scaled(factor) } else { at };
        let start = |at: Frame| if old.contains(at) { place(at).min(old.start + length - Frame::ONE) } else { at };
        let end =
            |range: Range| if range.is_empty() { start(range.start) } else { place(range.end).max(start(range.start)) };
        let mut guides = Guide::retime_all(&self.guides, |range| Range::new(start(range.start), end(range)));
        guides.sort_by(|a, b| a.range.start.cmp(&b.range.start));
        self.guides = Guide::retime_all(&guides, |range| range);
        self.subtitles.retime(|range| Some(Range::new(start(range.start), end(range))))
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
