//! A transition between two overlapping clips on one track. Its length is their overlap.

use std::borrow::Cow;

use super::animation::Keyframes;
use super::clip::Lane;
use super::mlt::Properties;
use super::track::TrackKind;
use crate::time::{Fps, Frame, Range};
use crate::xml::Element;

pub(super) const CUT: &str = "kdenlive:mixcut";

#[derive(Debug, Clone, PartialEq)]
pub struct Mix {
    /// How many of its frames lie after the cut that it replaced.
    pub after_cut: Frame,
    /// The playlist into which `transition`, as it stands, leads.
    pub(super) into: Lane,
    pub(super) transition: Element,
}

impl Mix {
    pub fn crossfade(kind: TrackKind, after_cut: Frame) -> Self {
        let service: &[_] = match kind {
            TrackKind::Audio => {
                &[("mlt_service", "mix"), ("kdenlive_id", "mix"), ("start", "-1"), ("accepts_blanks", "1")]
            }
            TrackKind::Video => &[
                ("mlt_service", "luma"),
                ("kdenlive_id", "luma"),
                ("resource", ""),
                ("softness", "0"),
                ("alpha_over", "0"),
                ("fix_background_alpha", "1"),
                ("invert", "0"),
            ],
        };
        let transition = Element::new("transition").with("a_track", 0).with("b_track", 1);
        Self {
            after_cut,
            into: Lane::Second,
            transition: transition.with_all(service.iter().copied()).with("reverse", 0),
        }
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.transition.asset()
    }

    pub fn with_after_cut(&self, after_cut: Frame) -> Self {
        Self { after_cut, ..self.clone() }
    }

    /// The frame at which the clips would meet without the mix.
    pub fn cut(&self, overlap: Range) -> Frame {
        (overlap.end - self.after_cut).min(overlap.end).max(overlap.start)
    }

    /// When both clips start on one frame, this is the playlist where Kdenlive looks for the later one.
    pub(super) fn presumed_lane(&self) -> Lane {
        if self.transition.flag("reverse") { Lane::Main } else { Lane::Second }
    }

    /// Unlike every other `out`, a mix's is the frame after its last.
    pub(super) fn stored_overlap(transition: &Element, fps: Fps) -> Option<Range> {
        transition.span(fps).map(|span| Range::new(span.start, span.last()))
    }

    /// The transition over `overlap`, leading into the playlist `into`.
    pub(super) fn transition(&self, overlap: Range, into: Lane, kind: TrackKind, fps: Fps) -> Element {
        let mut transition = self.transition.clone();
        let span = Range::inclusive(overlap.start, overlap.end);
        if let Some(old) = transition.span(fps) {
            Keyframes::stretch(&mut transition, old.length(), span.length(), fps);
        }
        transition.set_span(span, fps);
        transition.set(CUT, overlap.end - self.cut(overlap));
        if into != self.into {
            let reversed = transition.flag("reverse");
            let is_luma = transition.property("mlt_service").is_some_and(|service| service == "luma");
            let swapped = transition.flag("a_track");
            if kind == TrackKind::Audio || (is_luma && reversed && !swapped && into == Lane::Second) {
                transition.set("reverse", u8::from(!reversed));
            } else {
                transition.set("a_track", u8::from(!swapped));
                transition.set("b_track", u8::from(swapped));
            }
        }
        transition
    }
}
