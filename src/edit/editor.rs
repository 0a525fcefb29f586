//! A batch in progress: the project so far, and the look-ups that verbs share.

use std::collections::BTreeMap;
use std::fmt::Display;

use super::Host;
use super::changes::{Notes, Subject};
use crate::error::{Result, ensure, error};
use crate::project::{Clip, ClipId, Id, Place, Project, Sequence, Source, SourceId, Track, TrackKind};
use crate::time::Fps;

pub(super) struct Editor<'a> {
    pub project: Project,
    pub host: &'a dyn Host,
    pub fps: Fps,
    /// The index of the sequence that the current operation acts on.
    pub sequence: usize,
    pub names: BTreeMap<String, String>,
    /// The id of what the current operation made.
    pub made: Option<String>,
    pub notes: Notes,
    /// The sequences whose picture or sound an operation has changed.
    pub edited: Vec<SourceId>,
}

/// The index of a sequence: the one with this id, or the active one.
pub fn find_sequence(project: &Project, id: Option<&str>) -> Result<usize> {
    let wanted = id.map_or(Some(project.active_id()), SourceId::parse);
    project.sequences.iter().position(|sequence| Some(sequence.id) == wanted).ok_or_else(|| {
        error!(UnknownTarget, "there is no sequence {:.60}; project_info lists them", id.unwrap_or_default())
    })
}

pub fn find_track(sequence: &Sequence, id: &str) -> Result<usize> {
    sequence.find_track(id).ok_or_else(|| {
        let labels: Vec<_> = (0..sequence.tracks.len()).map(|track| sequence.label(track)).collect();
        error!(UnknownTarget, "there is no track {id:.60}; this sequence has {}", labels.join(", "))
    })
}

impl<'a> Editor<'a> {
    pub fn new(project: Project, host: &'a dyn Host) -> Self {
        let fps = project.fps();
        Self {
            project,
            host,
            fps,
            sequence: 0,
            names: BTreeMap::new(),
            made: None,
            notes: Notes::default(),
            edited: Vec::new(),
        }
    }

    pub fn timeline(&self) -> &Sequence {
        &self.project.sequences[self.sequence]
    }

    pub fn timeline_mut(&mut self) -> &mut Sequence {
        &mut self.project.sequences[self.sequence]
    }

    pub fn track(&self, track: usize) -> &Track {
        &self.timeline().tracks[track]
    }

    pub fn track_mut(&mut self, track: usize) -> &mut Track {
        &mut self.timeline_mut().tracks[track]
    }

    pub fn clip(&self, place: Place) -> &Clip {
        self.timeline().clip(place)
    }

    pub fn clip_mut(&mut self, place: Place) -> &mut Clip {
        self.timeline_mut().clip_mut(place)
    }

    pub fn label(&self, track: usize) -> String {
        self.timeline().label(track)
    }

    /// As in `clip4 (intro.mp4 on V1)`.
    pub fn describe(&self, place: Place) -> String {
        let clip = self.clip(place);
        let name = self.project.source(clip.source).map(Source::name).unwrap_or_default();
        format!("{} ({name:.60} on {})", clip.id, self.label(place.track))
    }

    pub fn make(&mut self, id: impl Display) {
        self.made = Some(id.to_string());
    }

    pub fn note(&mut self, subject: Subject, note: impl Display) {
        self.notes.add(subject, note);
    }

    /// The id behind `$name`, or `id` itself.
    pub fn resolve<'s>(&'s self, id: &'s str) -> Result<&'s str> {
        let Some(name) = id.strip_prefix('$') else { return Ok(id) };
        let named = self.names.get(name).map(String::as_str);
        named.ok_or_else(|| error!(UnknownTarget, "no earlier operation of this batch has \"as\":\"{name:.60}\""))
    }

    pub fn find_track(&self, id: &str) -> Result<usize> {
        find_track(self.timeline(), self.resolve(id)?)
    }

    pub fn find_tracks(&self, ids: &[String]) -> Result<Vec<usize>> {
        ids.iter().map(|id| self.find_track(id)).collect()
    }

    pub fn unlocked(&self, track: usize) -> Result<usize> {
        let label = || self.label(track);
        ensure!(!self.track(track).is_locked(), LockedTrack, "{} is locked; unlock it with set_track", label());
        Ok(track)
    }

    pub fn editable_track(&self, id: &str) -> Result<usize> {
        self.unlocked(self.find_track(id)?)
    }

    pub fn editable_track_of(&self, kind: TrackKind, id: &str) -> Result<usize> {
        let track = self.editable_track(id)?;
        if self.track(track).kind == kind {
            return Ok(track);
        }
        Err(wrong_kind(kind, &self.label(track)))
    }

    pub fn editable_clip(&self, id: &str) -> Result<Place> {
        let id = self.resolve(id)?;
        let parsed = ClipId::parse(id);
        let place = parsed.and_then(|id| self.timeline().find_clip(id)).ok_or_else(|| {
            match self.project.sequences.iter().find(|other| parsed.and_then(|id| other.find_clip(id)).is_some()) {
                Some(other) => error!(UnknownTarget, "{id} is in another sequence; give sequenceId {}", other.id),
                None => error!(UnknownTarget, "there is no clip {id:.60}; project_info lists them"),
            }
        })?;
        self.unlocked(place.track)?;
        Ok(place)
    }

    /// The clip, or its linked partner, that is on a track of this kind.
    pub fn editable_half(&self, kind: TrackKind, id: &str) -> Result<Place> {
        let place = self.editable_clip(id)?;
        let half = if self.track(place.track).kind == kind { Some(place) } else { self.timeline().partner(place) };
        let half = half.ok_or_else(|| wrong_kind(kind, &self.describe(place)))?;
        self.unlocked(half.track)?;
        Ok(half)
    }

    /// The clip and, unless `linked` is false, its partners.
    pub fn editable_pair(&self, id: &str, linked: Option<bool>) -> Result<Vec<Place>> {
        let place = self.editable_clip(id)?;
        let partners = if linked == Some(false) { Vec::new() } else { self.timeline().partners(place) };
        [place].into_iter().chain(partners).map(|half| self.unlocked(half.track).map(|_| half)).collect()
    }

    /// Where a clip is now, after changes that may have moved it.
    pub fn locate(&self, id: ClipId) -> Result<Place> {
        let place = self.timeline().find_clip(id);
        place.ok_or_else(|| error!(UnsupportedEdit, "{id} lies wholly inside a mix; use remove_crossfade first"))
    }

    pub fn find_source(&self, id: &str) -> Result<Source<'_>> {
        let id = self.resolve(id)?;
        let source = SourceId::parse(id).and_then(|id| self.project.source(id)).filter(|source| source.in_bin);
        source.ok_or_else(|| error!(UnknownSource, "the bin has no source {id:.60}; project_info lists them as media"))
    }
}

/// That `what` lacks the sound or the picture that an operation needs.
pub(super) fn wrong_kind(needed: TrackKind, what: &str) -> crate::error::Error {
    match needed {
        TrackKind::Audio => error!(InvalidAudio, "{what} has no sound; this needs audio"),
        TrackKind::Video => error!(InvalidArgument, "{what} has no picture; this needs video"),
    }
}
