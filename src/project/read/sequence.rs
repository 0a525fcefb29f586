//! Reading sequences: which there are, their tracks, and what lies across the tracks.

use std::borrow::Cow;

use imbl::{OrdMap, Vector};

use super::{DOCUMENT, Reader, SEQUENCE, WRAPPER, index};
use crate::error::{Result, ensure, error};
use crate::project::composition::{Composition, Onto};
use crate::project::guide::Guide;
use crate::project::ids::SourceId;
use crate::project::mlt::Properties;
use crate::project::problem::ProblemCode;
use crate::project::producer::Timing;
use crate::project::sequence::Sequence;
use crate::project::source::SourceKind;
use crate::project::{groups, write};
use crate::time::{Frame, Range};
use crate::xml::{Element, Node};

impl<'a> Reader<'a> {
    /// All sequences, and the id of the active one.
    pub(super) fn sequences(&mut self) -> Result<(Vec<Sequence>, SourceId)> {
        let last = self.elements.iter().rfind(|element| element.node().is("tractor"));
        let last = last.ok_or_else(|| error!(InvalidProject, "the project has no timeline"))?;
        let shown = last.node().children_named("track").next().filter(|_| last.flag(WRAPPER));
        let Some(shown) = shown else {
            let id = self.ids.next();
            return Ok((vec![self.sequence(id, last)?], id));
        };
        self.has_sequences = true;
        let active = self.producer(shown, &shown.target())?;
        let active = self.source_of(active);

        let tractors = self.bin.iter().map(|(id, clip)| (*id, &self.producers[index(clip.producer)]));
        let tractors = tractors.filter(|(id, producer)| producer.kind == SourceKind::Sequence || *id == active);
        let tractors: Vec<_> = tractors.map(|(id, producer)| (id, self.services[&*producer.element.id()])).collect();
        let sequences = tractors.into_iter().map(|(id, service)| self.sequence(id, service.element));
        let sequences = sequences.collect::<Result<Vec<_>>>()?;
        self.check_nesting(&sequences);
        Ok((sequences, active))
    }

    /// A setting of the sequence whose tractor is given.
    pub(super) fn setting(&self, tractor: &'a Element, name: &str) -> Option<Cow<'a, str>> {
        let value = match self.has_sequences {
            true => tractor.property(&format!("{SEQUENCE}{name}")),
            false => self.main_bin.property(&format!("{DOCUMENT}{name}")),
        };
        value.filter(|value| !value.trim().is_empty())
    }

    fn sequence(&mut self, id: SourceId, tractor: &'a Element) -> Result<Sequence> {
        let mut members = tractor.node().children_named("track");
        let background = members.next().ok_or_else(|| error!(InvalidProject, "{} has no tracks", tractor.id()))?;
        let background = self.service(background, &background.target())?.element.clone();
        let (mut tracks, mut previewed) = (Vec::new(), false);
        for member in members {
            let service = self.service(member, &member.target())?.element;
            if write::is_preview(service.node()) {
                previewed = true;
            } else {
                ensure!(!previewed, InvalidProject, "the track {} comes after the timeline preview", service.id());
                tracks.push(self.track(member, service)?);
            }
        }

        let frame = |name| self.fps.parse(&self.setting(tractor, name)?);
        let mut sequence = Sequence {
            id,
            tracks,
            group_parents: OrdMap::new(),
            guides: Vector::new(),
            zone: frame("zonein").zip(frame("zoneout")).map(|(start, end)| Range::new(start, end)),
            playhead: frame("position"),
            subtitles: self.subtitles(tractor),
            previewed,
            stored_length: Frame::ZERO,
            tractor: tractor.clone(),
            background,
        };
        sequence.stored_length = sequence.played_length();
        self.compositions(&mut sequence, tractor.node());
        if let Some(json) = self.setting(tractor, "guides") {
            let guides = Guide::parse_all(&json, &mut self.ids);
            sequence.guides = self.readable("guides", guides);
        }
        if let Some(json) = self.setting(tractor, "groups") {
            let dangling = groups::read(&mut sequence, &json, &mut self.ids);
            for leaf in self.readable("groups", dangling) {
                let message = format!("a group names a {leaf} (track:frame) where none starts, so Kdenlive drops it");
                self.report(ProblemCode::DanglingGroup, message);
            }
        }
        Ok(sequence)
    }

    pub(super) fn readable<T: Default>(&mut self, what: &str, parsed: serde_json::Result<T>) -> T {
        parsed.unwrap_or_else(|cause| {
            self.report(ProblemCode::Unreadable, format!("the {what} cannot be read: {cause}"));
            T::default()
        })
    }

    fn compositions(&mut self, sequence: &mut Sequence, tractor: Node) {
        let mut found = vec![Vec::new(); sequence.tracks.len()];
        for transition in tractor.children_named("transition").filter(|transition| !transition.is_internal()) {
            let Some(range) = transition.span(self.fps).filter(|range| !range.is_empty()) else { continue };
            // These numbers count the background.
            let track = |name| transition.number(name)?.checked_sub(1).filter(|track| *track < found.len());
            let Some(owner) = track("b_track") else {
                let message = format!("the composition at {range} is on no track, so Kdenlive drops it");
                self.report(ProblemCode::StrayComposition, message);
                continue;
            };
            let onto = match track("a_track") {
                below if below == sequence.video_below(owner) && !transition.flag("force_track") => Onto::TrackBelow,
                Some(other) => Onto::Track(sequence.tracks[other].id),
                None => Onto::Background,
            };
            let (id, transition) = (self.ids.next(), transition.to_element());
            found[owner].push(Composition { id, onto, group: None, range, transition });
        }
        for (track, mut compositions) in sequence.tracks.iter_mut().zip(found) {
            compositions.sort_by_key(|composition| composition.range);
            for pair in compositions.windows(2).filter(|pair| pair[1].range.start < pair[0].range.end) {
                let message = format!("the compositions at {} and {} overlap", pair[0].range, pair[1].range);
                self.report(ProblemCode::StrayComposition, message);
            }
            track.compositions = compositions.into();
        }
    }

    fn check_nesting(&mut self, sequences: &[Sequence]) {
        if sequences.len() < 2 {
            return;
        }
        let lengths: rustc_hash::FxHashMap<_, _> = sequences.iter().map(|it| (it.id, it.played_length())).collect();
        for (_, clip) in sequences.iter().flat_map(Sequence::clips) {
            let at_normal_speed = self.producers[index(clip.producer)].timing == Timing::Normal;
            // Kdenlive often stores a sequence as one frame longer than its clips.
            let length = lengths.get(&clip.source).filter(|length| at_normal_speed && clip.shown.last() > **length);
            if let Some(length) = length {
                let message =
                    format!("the clip at frame {} shows {} of a sequence of {length} frames", clip.start, clip.shown);
                self.report(ProblemCode::PastSourceEnd, message);
            }
        }
    }
}
