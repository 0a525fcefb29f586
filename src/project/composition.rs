//! A transition between two tracks, owned by the upper one.

use std::borrow::Cow;

use super::animation::{Animation, Keyframes};
use super::assets::{Definition, Setting};
use super::ids::{CompositionId, GroupId, TrackId};
use super::mlt::Properties;
use crate::time::{Fps, Frame, Range, TimeMap};
use crate::xml::Element;

#[derive(Debug, Clone, PartialEq)]
pub struct Composition {
    pub id: CompositionId,
    pub onto: Onto,
    pub group: Option<GroupId>,
    pub(super) range: Range,
    pub(super) transition: Element,
}

/// What the owning track is laid over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Onto {
    TrackBelow,
    Track(TrackId),
    Background,
}

impl Composition {
    pub fn new(id: CompositionId, definition: &Definition, range: Range) -> Self {
        Self { id, onto: Onto::TrackBelow, group: None, range, transition: definition.element("transition") }
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.transition.asset()
    }

    pub fn range(&self) -> Range {
        self.range
    }

    /// Sets parameters whose keyframes count from the composition's start.
    pub fn apply(&mut self, settings: &[Setting]) {
        for setting in settings {
            setting.store(&mut self.transition, Frame::ZERO);
        }
    }

    pub fn settings(&self, fps: Fps) -> Vec<Setting> {
        Setting::all_of(&self.transition, Frame::ZERO, self.range.length(), fps)
    }

    /// Equal for two revisions of a composition whose parameters are the same.
    pub fn settings_identity(&self) -> impl PartialEq {
        (&self.transition, self.onto)
    }

    /// Its animation stretches to the new length.
    pub fn set_range(&mut self, range: Range, fps: Fps) {
        Keyframes::stretch(&mut self.transition, self.range.length(), range.length(), fps);
        self.range = range;
    }

    /// MLT, and so Kdenlive, never ends a transition whose last frame is frame 0.
    pub fn never_ends(&self) -> bool {
        self.range.end == Frame::ONE
    }

    /// Whether keyframes can make it lay its track over the others just as no composition would.
    pub fn can_rest(&self) -> bool {
        let changes_pixels = self.transition.flag("compositing") || self.transition.flag("distort");
        self.name() == "qtblend" && self.onto == Onto::TrackBelow && !changes_pixels
    }

    /// Its transition. One that never ends comes to rest after its only frame.
    pub(super) fn transition(&self, (width, height): (u32, u32), fps: Fps) -> Element {
        let mut transition = self.transition.clone();
        transition.set_span(self.range, fps);
        for (name, rest) in [("rect", format!("0 0 {width} {height} 1")), ("rotation", "0".to_owned())] {
            if let Some(old) = self.transition.property(name).filter(|_| self.never_ends() && self.can_rest()) {
                let keys = Animation::parse(&old, Frame::ONE, fps);
                let first = keys.as_ref().map_or(&*old, |animation| &animation.keys()[0].value);
                transition.set(name, format_args!("0={first};1={rest}"));
            }
        }
        transition
    }

    /// Follows a cut; false if nothing of it is left.
    pub(super) fn retime(&mut self, map: &TimeMap, fps: Fps) -> bool {
        let Some(range) = map.span(self.range) else { return false };
        if map.whole(self.range).is_none() {
            Keyframes::of(&self.transition, self.range.length(), fps)
                .retime(&mut self.transition, &map.within(self.range));
        }
        self.range = range;
        true
    }
}
