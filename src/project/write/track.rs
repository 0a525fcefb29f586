//! Clips at positions become two playlists, their blanks, the mixes and the producer copies.

use std::borrow::Cow;

use rustc_hash::FxHashMap;

use super::Writer;
use crate::project::clip::{Clip, Lane};
use crate::project::effect::extend_effects;
use crate::project::ids::{ProducerId, SourceId};
use crate::project::mlt::Properties;
use crate::project::producer::{NO_PICTURE, NO_SOUND, Producer, Timing};
use crate::project::track::{Track, TrackKind, same};
use crate::time::Frame;
use crate::xml::{Element, Node};

/// Clips with the same role on one playlist share a copy of their producer.
type Role<'a> = (Option<SourceId>, bool, Option<Cow<'a, str>>);

/// The XML id to use on one playlist for each producer, and for each role.
#[derive(Default)]
struct Copies<'a> {
    by_producer: FxHashMap<ProducerId, Cow<'a, str>>,
    by_role: FxHashMap<Role<'a>, Cow<'a, str>>,
}

impl<'a> Writer<'a> {
    pub(super) fn track(&mut self, track: &'a Track, unedited: Option<&'a Track>) {
        let mut service = track.service.clone();
        let mut playlists = track.playlists.clone();
        if unedited.is_none_or(|unedited| !same(&unedited.clips, &track.clips)) {
            let lanes = lanes(track);
            let targets = if track.can_mix() { &mut playlists[..] } else { std::slice::from_mut(&mut service) };
            for (playlist, lane) in targets.iter_mut().zip(Lane::BOTH) {
                let clips = track.clips.iter().zip(&lanes).filter(|(_, on)| **on == lane).map(|(clip, _)| clip);
                let were_here = unedited.iter().flat_map(|track| &track.clips).filter(|clip| clip.lane == lane);
                let copies = self.copies_of(were_here);
                self.fill(playlist, clips, track.kind, copies);
            }
            self.mixes(&mut service, track, &lanes);

            let duration = track.duration();
            if unedited.map(Track::duration) != Some(duration) {
                match duration {
                    _ if !track.can_mix() => {}
                    Frame::ZERO => service.remove_attribute("out"),
                    _ => service.set_span(super::whole(duration), self.fps),
                }
                for host in playlists.iter_mut().chain([&mut service]) {
                    extend_effects(host, unedited.map(Track::duration).unwrap_or_default(), duration, self.fps);
                }
            }
        }
        self.name_filters(&mut service, false);
        for element in playlists.into_iter().chain([service]) {
            self.put(element);
        }
    }

    fn fill(
        &mut self,
        playlist: &mut Element,
        clips: impl Iterator<Item = &'a Clip>,
        kind: TrackKind,
        mut copies: Copies<'a>,
    ) {
        let old = playlist.clone();
        let mut old_blanks = blanks_before_entries(old.node());
        let (mut items, mut at) = (Vec::new(), Frame::ZERO);
        for clip in clips {
            let is_piece = !self.unedited.ids.has_issued(clip.id);
            if clip.start > at {
                let old = clip.entry.node().origin().and_then(|origin| old_blanks.remove(&origin));
                let mut blank = old.map_or_else(|| Element::new("blank"), Node::to_element);
                blank.set_time("length", clip.start - at, self.fps);
                items.push(blank);
            }
            let mut entry = clip.entry.clone();
            let producer = self.producer_for(clip, is_piece, kind, &mut copies);
            entry.set_attribute_text("producer", &producer);
            entry.set_span(clip.shown, self.fps);
            self.name_filters(&mut entry, is_piece);
            items.push(entry);
            at = clip.end();
        }
        playlist.replace_children(|child| matches!(child.name(), "entry" | "blank"), items, &["filter"]);
    }

    fn role(&self, producer: ProducerId) -> Role<'a> {
        let producer = self.project.producer(producer);
        (producer.source, producer.disabled, producer.element.property("audio_index"))
    }

    fn copies_of(&self, clips: impl Iterator<Item = &'a Clip>) -> Copies<'a> {
        let mut copies = Copies::default();
        for clip in clips {
            copies.by_producer.entry(clip.producer).or_insert_with(|| {
                let producer = self.project.producer(clip.producer);
                if producer.timing == Timing::Normal {
                    copies.by_role.entry(self.role(clip.producer)).or_insert_with(|| producer.element.id());
                }
                producer.element.id()
            });
        }
        copies
    }

    /// A producer is one decoder with one read position. So each playlist has its own for a source,
    /// and each clip with a speed change has its own.
    fn producer_for(&mut self, clip: &Clip, is_piece: bool, kind: TrackKind, copies: &mut Copies<'a>) -> Cow<'a, str> {
        let producer = self.project.producer(clip.producer);
        let is_exclusive = producer.timing != Timing::Normal;
        if let Some(id) = copies.by_producer.get(&clip.producer).filter(|_| !(is_exclusive && is_piece)) {
            return id.clone();
        }
        if is_exclusive {
            return self.copy(producer, kind).into();
        }
        let id = if producer.is_shared() {
            producer.element.id()
        } else {
            let role = self.role(clip.producer);
            copies.by_role.entry(role).or_insert_with(|| self.copy(producer, kind).into()).clone()
        };
        copies.by_producer.insert(clip.producer, id.clone());
        id
    }

    fn copy(&mut self, producer: &Producer, kind: TrackKind) -> String {
        let id = self.ids.element(producer.element.node().name());
        let mut copy = self.lengthened(producer).detached().with_attribute("id", &id);
        if !(copy.flag(NO_SOUND) && copy.flag(NO_PICTURE)) {
            copy.set(NO_SOUND, u8::from(kind == TrackKind::Video));
            copy.set(NO_PICTURE, u8::from(kind == TrackKind::Audio));
        }
        self.name_filters(&mut copy, true);
        copy.update_children("link", |link| link.set_attribute("id", self.ids.element("link")));
        self.put(copy);
        id
    }

    fn mixes(&mut self, tractor: &mut Element, track: &Track, lanes: &[Lane]) {
        let mut transitions = Vec::new();
        for (index, clip) in track.clips.iter().enumerate() {
            if let Some((mix, overlap)) = clip.mix.as_ref().and_then(|mix| Some((mix, track.mix_before(index)?))) {
                transitions.push(self.named(mix.transition(overlap, lanes[index], track.kind, self.fps)));
            }
        }
        transitions.sort_by_key(|transition| transition.node().origin().unwrap_or(u32::MAX));
        tractor.replace_children(|child| child.is("transition"), transitions, &["filter"]);
    }
}

/// The playlist for each clip. A lone clip belongs on the first; mixed ones keep theirs if they can.
fn lanes(track: &Track) -> Vec<Lane> {
    let mut ends = [Frame::ZERO; 2];
    let nexts = track.clips.iter().skip(1).map(Some).chain([None]);
    let lane = |(clip, next): (&Clip, Option<&Clip>)| {
        let next = next.filter(|next| next.start < clip.end());
        let wanted = match next.and_then(|next| next.mix.as_ref().filter(|_| next.start == clip.start)) {
            Some(mix) => mix.presumed_lane().other(),
            None if next.is_some() => clip.lane,
            None => Lane::Main,
        };
        let lane = if ends[wanted as usize] <= clip.start { wanted } else { wanted.other() };
        ends[lane as usize] = clip.end();
        lane
    };
    track.clips.iter().zip(nexts).map(lane).collect()
}

/// The blank that each entry had before it, so that a gap that stays keeps its bytes.
fn blanks_before_entries(playlist: Node<'_>) -> FxHashMap<u32, Node<'_>> {
    let mut blank = None;
    let pairs = playlist.children().filter_map(|child| match child.name() {
        "entry" => blank.take().and_then(|blank| Some((child.origin()?, blank))),
        "blank" => {
            blank = Some(child);
            None
        }
        _ => None,
    });
    pairs.collect()
}
