//! A track: clips at positions, and the compositions that lay it over others.

use std::borrow::Cow;

use imbl::Vector;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::clip::Clip;
use super::composition::Composition;
use super::effect::{EffectHost, retime_effects};
use super::ids::{Ids, TrackId};
use super::mlt::Properties;
use crate::time::{Fps, Frame, Range, TimeMap};
use crate::xml::Element;

pub(super) const AUDIO_TRACK: &str = "kdenlive:audio_track";
const NAME: &str = "kdenlive:track_name";
const LOCKED: &str = "kdenlive:locked_track";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum TrackKind {
    Audio,
    Video,
}

impl TrackKind {
    pub fn other(self) -> Self {
        if self == Self::Audio { Self::Video } else { Self::Audio }
    }

    pub fn word(self) -> &'static str {
        if self == Self::Audio { "audio" } else { "video" }
    }
}

#[derive(Debug, Clone)]
pub struct Track {
    pub id: TrackId,
    pub kind: TrackKind,
    /// In order of start. Two overlap only where the later one has a mix.
    pub clips: Vector<Clip>,
    /// In order of start.
    pub compositions: Vector<Composition>,
    /// Whether the file broke the rule on overlaps, so that no search may count on it.
    pub(super) tangled: bool,
    /// Its duration in the file, which the spans of its effects keep to until it is written.
    pub(super) stored_length: Frame,
    /// A tractor of two playlists or, in old files, one bare playlist.
    pub(super) service: Element,
    /// The tractor's playlists. Their entries are as they were read.
    pub(super) playlists: Vec<Element>,
    /// The `<track>` that puts it in its sequence.
    pub(super) member: Element,
}

/// Equality that is immediate for a clone.
pub fn same<T: Clone + PartialEq>(a: &Vector<T>, b: &Vector<T>) -> bool {
    a.ptr_eq(b) || a == b
}

impl PartialEq for Track {
    fn eq(&self, other: &Self) -> bool {
        (self.id, &self.service, &self.playlists, &self.member)
            == (other.id, &other.service, &other.playlists, &other.member)
            && same(&self.clips, &other.clips)
            && same(&self.compositions, &other.compositions)
    }
}

impl Track {
    pub fn new(kind: TrackKind, ids: &mut Ids) -> Self {
        let mut element = |name| {
            let mut element = Element::new(name).with_attribute("id", ids.element(name));
            element.set_flag(AUDIO_TRACK, kind == TrackKind::Audio);
            element
        };
        let member = |of: &Element| Element::new("track").with_attribute("producer", of.id());
        let playlists = vec![element("playlist"), element("playlist")];
        let service =
            playlists.iter().fold(element("tractor").with("kdenlive:timeline_active", 1), |tractor, playlist| {
                tractor.with_child(member(playlist).with_attribute("hide", kind.other().word()))
            });
        Self {
            id: ids.next(),
            kind,
            clips: Vector::new(),
            compositions: Vector::new(),
            tangled: false,
            stored_length: Frame::ZERO,
            member: member(&service),
            service,
            playlists,
        }
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.service.property(NAME).unwrap_or_default()
    }

    pub fn set_name(&mut self, name: &str) {
        self.service.set(NAME, name);
    }

    pub fn is_locked(&self) -> bool {
        self.service.flag(LOCKED)
    }

    pub fn set_locked(&mut self, locked: bool) {
        self.service.set_flag(LOCKED, locked);
    }

    /// Muted, or hidden.
    pub fn is_muted(&self) -> bool {
        let first = self.service.node().children_named("track").next().unwrap_or(self.member.node());
        first.attribute("hide").is_some_and(|hide| hide == "both")
    }

    pub fn set_muted(&mut self, muted: bool) {
        let hide = if muted { "both" } else { self.kind.other().word() };
        if self.can_mix() {
            self.service.update_children("track", |member| member.set_attribute("hide", hide));
        } else {
            self.member.set_attribute("hide", hide);
        }
    }

    pub fn can_mix(&self) -> bool {
        !self.playlists.is_empty()
    }

    pub fn duration(&self) -> Frame {
        let candidates = if self.tangled { usize::MAX } else { 2 };
        self.clips.iter().rev().take(candidates).map(Clip::end).max().unwrap_or_default()
    }

    /// The index of the first clip that starts at or after `frame`.
    pub fn first_from(&self, frame: Frame) -> usize {
        let order = |clip: &Clip| clip.start.cmp(&frame).then(std::cmp::Ordering::Greater);
        self.clips.binary_search_by(order).unwrap_or_else(|index| index)
    }

    /// Indexes that include every clip with a frame in `range`.
    pub fn around(&self, range: Range) -> std::ops::Range<usize> {
        let first = if self.tangled { 0 } else { self.first_from(range.start).saturating_sub(2) };
        first..self.first_from(range.end).max(first)
    }

    /// The clips with a frame in `range`.
    pub fn clips_in(&self, range: Range) -> impl Iterator<Item = &Clip> {
        let around = self.around(range);
        let near = (!around.is_empty()).then(|| self.clips.focus().narrow(around));
        near.into_iter().flatten().filter(move |clip| clip.range().overlap(range).is_some())
    }

    /// The clip that has `frame`; inside a mix, the one that would have it without the mix.
    pub fn clip_at(&self, frame: Frame) -> Option<&Clip> {
        let index = self.first_from(frame + Frame::ONE).checked_sub(1)?;
        let mix = self.clips[index].mix.as_ref().and_then(|mix| Some(mix.cut(self.mix_before(index)?)));
        Some(&self.clips[index - usize::from(mix > Some(frame))]).filter(|clip| frame < clip.end())
    }

    /// The frames over which the clip at `index` mixes with the one before.
    pub fn mix_before(&self, index: usize) -> Option<Range> {
        let clip = self.clips.get(index).filter(|clip| clip.mix.is_some())?;
        self.clips.get(index.checked_sub(1)?)?.range().overlap(clip.range())
    }

    /// Each pair of clips that overlap in a way that no track can hold: without a mix, one inside
    /// the other, or with a third.
    pub fn clashes<'a>(clips: impl IntoIterator<Item = &'a Clip>) -> impl Iterator<Item = (&'a Clip, &'a Clip)> {
        let (mut previous, mut furthest): (Option<&Clip>, Option<&Clip>) = (None, None);
        clips.into_iter().filter_map(move |clip| {
            let cannot_mix = |earlier: &&Clip| {
                let mixes = clip.mix.is_some() && earlier.start <= clip.start && earlier.end() <= clip.end();
                clip.start < earlier.end() && !mixes
            };
            let clash = furthest.filter(|earlier| clip.start < earlier.end()).or(previous.filter(cannot_mix));
            furthest = furthest.into_iter().chain(previous.replace(clip)).max_by_key(|earlier| earlier.end());
            Some((clash?, clip))
        })
    }

    pub fn insert(&mut self, clip: Clip) {
        self.clips.insert(self.first_from(clip.start + Frame::ONE), clip);
    }

    /// Puts `clips` in place of those at `indexes`.
    pub fn splice(&mut self, indexes: std::ops::Range<usize>, clips: Vec<Clip>) {
        let after = self.clips.split_off(indexes.end);
        self.clips.truncate(indexes.start);
        self.clips.append(clips.into());
        self.clips.append(after);
    }

    /// Moves the clips from index `first` on.
    pub fn move_clips(&mut self, first: usize, by: Frame) {
        if first < self.clips.len() {
            self.clips.focus_mut().narrow(first..).into_iter().for_each(|clip| clip.start += by);
        }
    }

    /// Puts each composition through the map that `along` gives for its frames.
    pub fn retime_compositions<'m>(&mut self, along: impl Fn(Range) -> &'m TimeMap, fps: Fps) {
        let mut compositions: Vec<_> = self.compositions.iter().cloned().collect();
        compositions.retain_mut(|it| it.retime(along(it.range), fps));
        compositions.sort_by_key(|it| it.range);
        self.compositions = compositions.into();
    }

    /// Moves the keyframes and zones of its own effects.
    pub fn retime_effects(&mut self, map: &TimeMap, fps: Fps) {
        for host in std::iter::once(&mut self.service).chain(&mut self.playlists) {
            retime_effects(host, map, self.stored_length, fps);
        }
    }
}

impl EffectHost for Track {
    fn stack(&self) -> &Element {
        &self.service
    }

    fn stack_mut(&mut self) -> &mut Element {
        &mut self.service
    }
}
