//! A sequence's transitions: the user's compositions, and the ones that blend each track in.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::Writer;
use crate::project::composition::Onto;
use crate::project::mlt::{INTERNAL, Properties};
use crate::project::sequence::Sequence;
use crate::project::track::{Track, TrackKind};
use crate::time::{Fps, Frame};
use crate::xml::{Element, Node};

impl Writer<'_> {
    pub(super) fn transitions(&mut self, tractor: &mut Element, sequence: &Sequence, old_tracks: &[Track]) {
        // These numbers count the background.
        let number = |id| sequence.tracks.iter().position(|track| track.id == id).map(|track| track + 1);
        let renumbered = |transition: Node, side| match transition.number(side).unwrap_or(0) {
            0 => Some(0),
            old => number(old_tracks.get(old - 1)?.id),
        };
        let same_tracks = sequence.tracks.iter().map(|track| track.id).eq(old_tracks.iter().map(|track| track.id));
        let modelled: FxHashSet<_> =
            old_tracks.iter().flat_map(|track| &track.compositions).map(|it| it.transition.node().origin()).collect();

        let mut transitions = Vec::new();
        for old in tractor.node().children_named("transition").filter(|old| !modelled.contains(&old.origin())) {
            if same_tracks {
                transitions.push(old.to_element());
            } else if let Some(upper) = renumbered(old, "b_track") {
                let lower = renumbered(old, "a_track").unwrap_or(0);
                transitions.push(old.to_element().with("a_track", lower).with("b_track", upper));
            }
        }
        let mut reorder = !same_tracks;
        for (index, track) in sequence.tracks.iter().enumerate() {
            if old_tracks.iter().all(|old| old.id != track.id) {
                transitions.push(self.named(blend(track.kind).with("a_track", 0).with("b_track", index + 1)));
            }
            let below = sequence.video_below(index).map_or(0, |below| below + 1);
            for composition in &track.compositions {
                let lower = match composition.onto {
                    Onto::TrackBelow => None,
                    Onto::Background => Some(0),
                    Onto::Track(id) => number(id),
                };
                let mut transition = composition.transition(self.project.size(), self.fps);
                let tracks = [lower.unwrap_or(below), index + 1];
                if ["a_track", "b_track"].map(|side| transition.number(side)) != tracks.map(Some) {
                    transition = transition.with("a_track", tracks[0]).with("b_track", tracks[1]);
                    transition.set_flag("force_track", lower.is_some());
                    reorder = true;
                }
                reorder |= composition.never_ends();
                transitions.push(self.named(transition));
            }
        }

        transitions.sort_by_key(|transition| transition.node().origin().unwrap_or(u32::MAX));
        if reorder {
            transitions.sort_by_cached_key(|transition| rank(transition, self.fps));
        }
        tractor.replace_children(|child| child.is("transition"), transitions, &["filter"]);
    }

    pub(super) fn named(&mut self, mut transition: Element) -> Element {
        if transition.node().origin().is_none() {
            transition.set_attribute("id", self.ids.element("transition"));
        }
        transition
    }
}

/// MLT composites in file order: sound, then compositions from the top down, then plain tracks.
/// The first that is active takes its track, so one that never ends comes after the others there.
fn rank(transition: &Element, fps: Fps) -> impl Ord + use<> {
    let stage = match transition.is_internal() {
        true if transition.asset() == "mix" => 0,
        false => 1,
        true => 2,
    };
    let never_ends = transition.time("out", fps) == Some(Frame::ZERO);
    (stage, Reverse(transition.number("a_track")), transition.number("b_track"), never_ends)
}

fn blend(kind: TrackKind) -> Element {
    let service: &[_] = match kind {
        TrackKind::Audio => &[("mlt_service", "mix"), ("kdenlive_id", "mix"), ("accepts_blanks", "1"), ("sum", "1")],
        TrackKind::Video => &[("mlt_service", "qtblend"), ("kdenlive_id", "qtblend")],
    };
    Element::new("transition").with_all(service.iter().copied()).with_all([INTERNAL, ("always_active", "1")])
}
