//! Reading one track: two playlists and their transitions become clips at positions.

use std::borrow::Cow;
use std::sync::Arc;

use imbl::Vector;

use super::{Reader, index};
use crate::error::{Result, bail, ensure, error};
use crate::project::clip::{Clip, Lane};
use crate::project::mix::{self, Mix};
use crate::project::mlt::Properties;
use crate::project::problem::ProblemCode;
use crate::project::source::SourceKind;
use crate::project::track::{AUDIO_TRACK, Track, TrackKind};
use crate::time::{Frame, Range};
use crate::xml::{Element, Node};

impl Reader<'_> {
    pub(super) fn track(&mut self, member: Node, service: &Element) -> Result<Track> {
        let members = service.node().children_named("track");
        let playlists = members
            .map(|member| Ok(self.service(member, &member.target())?.element.clone()))
            .collect::<Result<Vec<_>>>()?;
        let lanes = if service.node().is("playlist") { std::slice::from_ref(service) } else { &playlists };
        ensure!(
            lanes.iter().all(|lane| lane.node().is("playlist")) && (playlists.len() == 2 || lanes == [service.clone()]),
            InvalidProject,
            "the track {} is neither a playlist nor a tractor of two playlists",
            service.id()
        );
        for element in playlists.iter().chain([service]) {
            ensure!(self.claimed.insert(element.node().origin()), InvalidProject, "two tracks share {}", element.id());
        }

        let mut clips = Vec::new();
        for (playlist, lane) in lanes.iter().zip(Lane::BOTH) {
            self.playlist(playlist.node(), lane, &mut clips)?;
        }
        if clips.last().is_some_and(|clip| clip.lane == Lane::Second) {
            clips.sort_by_key(Clip::range);
        }
        self.mixes(service, &mut clips);
        Ok(Track {
            id: self.ids.next(),
            kind: if service.flag(AUDIO_TRACK) { TrackKind::Audio } else { TrackKind::Video },
            tangled: self.check_overlaps(&clips),
            stored_length: clips.iter().map(Clip::end).max().unwrap_or_default(),
            clips: clips.into(),
            compositions: Vector::new(),
            service: service.clone(),
            playlists,
            member: member.to_element(),
        })
    }

    fn playlist(&mut self, playlist: Node, lane: Lane, clips: &mut Vec<Clip>) -> Result<()> {
        let mut at = Frame::ZERO;
        for item in playlist.children() {
            match item.name() {
                "blank" => at += self.frame(item.attribute("length"))?.unwrap_or_default().max(Frame::ZERO),
                "entry" => {
                    let clip = self.clip(item, at, lane)?;
                    at = clip.end();
                    clips.push(clip);
                }
                name @ ("producer" | "chain" | "playlist" | "tractor") => {
                    bail!(InvalidProject, "{} has a <{name}> inside it; save it once in Kdenlive", playlist.id())
                }
                _ => {}
            }
        }
        ensure!(at <= Frame::LIMIT, InputLimit, "{} is longer than {} frames", playlist.id(), Frame::LIMIT);
        Ok(())
    }

    fn clip(&mut self, entry: Node, start: Frame, lane: Lane) -> Result<Clip> {
        let [target, first, last] = entry.attribute_values(["producer", "in", "out"]);
        let producer = self.producer(entry, &target.unwrap_or_default())?;
        let source = self.source_of(producer);
        let (kind, available) = (self.producers[index(producer)].kind, self.producers[index(producer)].length);
        let first = self.frame(first)?.unwrap_or_default().max(Frame::ZERO);
        let last = self.frame(last)?.filter(|last| *last >= Frame::ZERO);
        let last = last.or(available.map(|length| length - Frame::ONE)).unwrap_or_default().max(Frame::ZERO);
        let shown = Range::inclusive(first.min(last), first.max(last));
        let id = self.ids.next();
        if let Some(available) = available.filter(|length| shown.end > *length && kind != SourceKind::Sequence) {
            let message = format!(
                "the clip at frame {start} shows {shown} of a source of {available} frames, so later clips move left"
            );
            self.report(ProblemCode::PastSourceEnd, message);
        }
        Ok(Clip {
            id,
            source,
            start,
            link: None,
            group: None,
            mix: None,
            shown,
            producer,
            lane,
            entry: entry.to_element(),
        })
    }

    fn frame(&self, time: Option<Cow<str>>) -> Result<Option<Frame>> {
        let unreadable = |time: &str| error!(InvalidProject, "a playlist has \"{time:.60}\" for a time");
        time.map(|time| self.fps.parse(&time).ok_or_else(|| unreadable(&time))).transpose()
    }

    /// Gives each transition to the later of the two clips that it joins.
    fn mixes(&mut self, tractor: &Element, clips: &mut [Clip]) {
        for transition in tractor.node().children_named("transition").map(Node::to_element) {
            let stored = Mix::stored_overlap(&transition, self.fps).unwrap_or_default();
            let before_end = clips.partition_point(|clip| clip.start < stored.end);
            let joins = |&later: &usize| {
                let overlap = clips[later - 1].range().overlap(clips[later].range());
                clips[later].mix.is_none() && overlap.and_then(|overlap| overlap.overlap(stored)).is_some()
            };
            let Some(later) = (1..before_end).rev().take(3).find(joins) else {
                let message = format!("the mix at {stored} joins no two clips, so Kdenlive drops it");
                self.report(ProblemCode::StrayMix, message);
                continue;
            };
            let after_cut = transition.property(mix::CUT).and_then(|frames| self.fps.parse(&frames));
            let mut mix = Mix { after_cut: after_cut.unwrap_or_default(), into: Lane::Second, transition };
            if clips[later - 1].range() == clips[later].range() && clips[later].lane != mix.presumed_lane() {
                clips.swap(later - 1, later);
            }
            mix.into = clips[later].lane;
            clips[later].mix = Some(Arc::new(mix));
        }
    }

    fn check_overlaps(&mut self, clips: &[Clip]) -> bool {
        let before = self.problems.len();
        for (earlier, later) in Track::clashes(clips) {
            let message =
                format!("the clips at {} and {} overlap without a mix that fits", earlier.range(), later.range());
            self.report(ProblemCode::Overlap, message);
        }
        self.problems.len() > before
    }
}
