//! A stretch of a source, placed on a track.

use std::sync::Arc;

use super::animation::Keyframes;
use super::effect::EffectHost;
use super::fade::{Edge, Fade};
use super::ids::{ClipId, GroupId, LinkId, ProducerId, SourceId};
use super::mix::Mix;
use super::mlt::Properties;
use crate::time::{Fps, Frame, Range, TimeMap};
use crate::xml::Element;

#[derive(Debug, Clone, PartialEq)]
pub struct Clip {
    pub id: ClipId,
    pub source: SourceId,
    pub start: Frame,
    pub link: Option<LinkId>,
    /// The innermost ordinary group that holds it.
    pub group: Option<GroupId>,
    /// The transition from the clip before, over the frames that the two share.
    pub mix: Option<Arc<Mix>>,
    /// The frames of its producer that it shows; after a speed change, changed frames.
    pub(super) shown: Range,
    pub(super) producer: ProducerId,
    /// The playlist that it was read from, which it keeps if it can.
    pub(super) lane: Lane,
    pub(super) entry: Element,
}

/// One of a track's two playlists. Mixed clips overlap, so they alternate.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Lane {
    #[default]
    Main,
    Second,
}

impl Lane {
    pub const BOTH: [Self; 2] = [Self::Main, Self::Second];

    pub fn other(self) -> Self {
        if self == Self::Main { Self::Second } else { Self::Main }
    }
}

impl Clip {
    pub fn shown(&self) -> Range {
        self.shown
    }

    pub fn length(&self) -> Frame {
        self.shown.length()
    }

    pub fn end(&self) -> Frame {
        self.start + self.length()
    }

    pub fn range(&self) -> Range {
        Range::at(self.start, self.length())
    }

    pub fn edge(&self, edge: Edge) -> Frame {
        match edge {
            Edge::Start => self.start,
            Edge::End => self.end(),
        }
    }

    /// Cuts the clip down to the timeline frames `window`, which look and sound as they did.
    /// It keeps what is left of the fades on `edges`, and no others.
    pub fn keep(&mut self, window: Range, edges: &[Edge], fps: Fps) {
        let (lost_before, lost_after) = (window.start - self.start, self.end() - window.end);
        let shown = Range::at(self.shown.start + lost_before, window.length());
        self.start = window.start;
        self.reframe(shown, fps, |edge, length| match edge {
            _ if !edges.contains(&edge) => Frame::ZERO,
            Edge::Start => length - lost_before,
            Edge::End => length - lost_after,
        });
    }

    /// Moves one edge, as a trim in the editor does: the fade goes with it, and the rest stays put.
    pub fn trim(&mut self, edge: Edge, by: Frame, fps: Fps) {
        let mut shown = self.shown;
        match edge {
            Edge::Start => (shown.start, self.start) = (shown.start + by, self.start + by),
            Edge::End => shown.end += by,
        }
        self.reframe(shown, fps, |_, length| length);
    }

    /// Shows the frames from `first` on. Keyframes keep their distance from the clip's start.
    pub fn slip(&mut self, first: Frame, fps: Fps) {
        let (old, by) = (self.shown, first - self.shown.start);
        let map = TimeMap::delaying(by);
        self.carry(old.shifted(by), fps, |at| at + by, |keyframes, filter| keyframes.retime(filter, &map));
    }

    /// Shows `shown`, the same content at another speed. Keyframes stretch with it.
    pub(super) fn stretch(&mut self, shown: Range, fps: Fps) {
        let (old, factor) = (self.shown, shown.length().as_f64() / self.length().as_f64());
        let place = |at: Frame| (shown.start + (at - old.start).scaled(factor)).max(Frame::ZERO);
        // Keys that would land before frame 0 give way to one that has the value there.
        let lost = TimeMap::lifting(Range::new(
            Frame::ZERO,
            (old.start - shown.start.scaled(factor.recip())).max(Frame::ZERO),
        ));
        self.carry(shown, fps, place, |keyframes, filter| {
            keyframes.retime(filter, &lost);
            Keyframes::of(filter, old.length(), fps).move_keys(filter, place);
        });
    }

    /// Shows `shown`, taking the effects along: zones through `place`, keyframes through `rekey`.
    fn carry(
        &mut self,
        shown: Range,
        fps: Fps,
        place: impl Fn(Frame) -> Frame,
        rekey: impl Fn(Keyframes, &mut Element),
    ) {
        let old = self.shown;
        self.update_effects(|mut effect| {
            let filter = &mut effect.0;
            match (Fade::of(filter, fps), filter.span(fps)) {
                (Some(fade), _) => return fade.placed(effect, fade.length, shown, fps),
                (None, None) => rekey(Keyframes::of(filter, old.length(), fps), filter),
                (None, Some(span)) => {
                    let start = place(span.start).max(Frame::ZERO);
                    let new = if span == old { shown } else { Range::new(start, place(span.end)) };
                    if new.length() < Fade::SHORTEST && span != old {
                        return None;
                    }
                    Keyframes::stretch(filter, span.length(), new.length(), fps);
                    filter.set_span(new, fps);
                }
            }
            Some(effect)
        });
        self.shown = shown;
    }

    /// Shows other frames of the same producer. Keyframes belong to those frames, so most stay as they are.
    fn reframe(&mut self, shown: Range, fps: Fps, fade_length: impl Fn(Edge, Frame) -> Frame) {
        let old = std::mem::replace(&mut self.shown, shown);
        self.update_effects(|mut effect| {
            if let Some(fade) = Fade::of(&effect.0, fps) {
                let length = fade_length(fade.edge, fade.length);
                let unmoved = fade.edge.of(old) == fade.edge.of(shown) && length == fade.length;
                let fits = length <= shown.length() || shown == old;
                return if unmoved && fits { Some(effect) } else { fade.placed(effect, length, shown, fps) };
            }
            let is_zone = effect.zone(fps).is_some();
            let filter = &mut effect.0;
            match filter.span(fps) {
                Some(span) if span == old && !is_zone => {
                    let map = TimeMap::delaying(old.start - shown.start);
                    Keyframes::of(filter, old.length(), fps).retime(filter, &map);
                    filter.set_span(shown, fps);
                }
                Some(_) => {}
                // Keys counted from the end would move with it.
                None => Keyframes::of(filter, old.length(), fps).move_keys(filter, |at| at),
            }
            Some(effect)
        });
    }
}

impl EffectHost for Clip {
    fn stack(&self) -> &Element {
        &self.entry
    }

    fn stack_mut(&mut self) -> &mut Element {
        &mut self.entry
    }
}
