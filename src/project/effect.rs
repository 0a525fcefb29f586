//! Effects, and the stacks of them on clips, tracks and sequences.

use std::borrow::Cow;

use super::animation::{Animation, Keyframes, RECTANGLE};
use super::assets::{Definition, Setting};
use super::fade::Fade;
use super::mlt::Properties;
use crate::time::{Fps, Frame, Range, TimeMap};
use crate::xml::{Element, Node};

const ZONE: &str = "kdenlive:force_in_out";
const FOLLOWS_HOST: &str = "kdenlive:sync_in_out";
const BUILT_IN: &str = "kdenlive:builtin";

/// A filter that the user added. Its keyframe 0 is its `in`, in its host's frames, or else frame 0.
#[derive(Debug, Clone, PartialEq)]
pub struct Effect(pub(super) Element);

impl Effect {
    /// An effect at its defaults, on a host that shows the frames `shown`.
    pub fn new(definition: &Definition, settings: &[Setting], shown: Range, fps: Fps) -> Self {
        let mut effect = Self(definition.element("filter"));
        if definition.spans_clip {
            effect.0.set_span(shown, fps);
            effect.0.set(FOLLOWS_HOST, 1);
        }
        effect.apply(settings, shown, fps);
        effect
    }

    pub fn name(&self) -> Cow<'_, str> {
        self.0.asset()
    }

    pub fn is_enabled(&self) -> bool {
        !self.0.flag("disable")
    }

    pub fn set_enabled(&mut self, enabled: bool) {
        self.0.set_flag("disable", !enabled);
    }

    /// Whether Kdenlive keeps this effect on every clip, switched off until it is used.
    pub fn is_built_in(&self) -> bool {
        self.0.flag(BUILT_IN)
    }

    pub fn is_placeholder(&self) -> bool {
        self.is_built_in() && !self.is_enabled()
    }

    /// The frames of its host to which the user confined it.
    pub fn zone(&self, fps: Fps) -> Option<Range> {
        self.0.span(fps).filter(|_| self.0.flag(ZONE))
    }

    /// Sets parameters whose keyframes count from the start of `shown`.
    pub fn apply(&mut self, settings: &[Setting], shown: Range, fps: Fps) {
        let origin = shown.start - self.0.time("in", fps).unwrap_or_default();
        for setting in settings {
            setting.store(&mut self.0, origin);
        }
        self.refresh_rectangle();
    }

    /// The editor's rectangle on the picture overrules the parameters that it stands for. For FFmpeg's
    /// filters it makes a missing one from those, but not for Delogo.
    fn refresh_rectangle(&mut self) {
        if self.name() == "avfilter.delogo" {
            let sides = self.0.properties(["av.x", "av.y", "av.w", "av.h"]).map(Option::unwrap_or_default).join(" ");
            self.0.set(RECTANGLE, sides);
        } else if self.name().starts_with("avfilter.") {
            self.0.unset(RECTANGLE);
        }
    }

    /// Each parameter, with keyframes counted from the start of `shown`.
    pub fn settings(&self, shown: Range, fps: Fps) -> Vec<Setting> {
        Setting::all_of(&self.0, shown.start - self.0.time("in", fps).unwrap_or_default(), shown.length(), fps)
    }

    pub(super) fn animation(&self, parameter: &str, length: Frame, fps: Fps) -> Option<Animation> {
        let text = self.0.property(parameter)?;
        Animation::parse(&text, length, fps).or_else(|| Some(Animation::constant(Frame::ZERO, text.into_owned())))
    }

    /// Follows a cut of the track or sequence, `length` frames long, that it is on.
    fn retimed(mut self, map: &TimeMap, length: Frame, fps: Fps) -> Option<Self> {
        let own = self.0.span(fps).filter(|_| !runs_throughout(&self.0, length, fps));
        let Some(old) = own.filter(|span| !span.is_empty()) else {
            Keyframes::of(&self.0, length, fps).retime(&mut self.0, map);
            return Some(self);
        };
        // MLT reads a span of frame 0 alone as "always".
        let new = map.span(old).filter(|new| new.last() > Frame::ZERO || *new == old)?;
        if map.whole(old).is_none() {
            Keyframes::of(&self.0, old.length(), fps).retime(&mut self.0, &map.within(old));
        }
        self.0.set_span(new, fps);
        Some(self)
    }
}

/// The mixer, the meter and the subtitles are filters too, but not effects.
pub(super) fn is_effect(node: Node) -> bool {
    node.is("filter") && {
        let [internal, service] = node.properties([super::mlt::INTERNAL.0, "mlt_service"]);
        internal.is_none() && service.as_deref() != Some("audiolevel")
    }
}

/// A clip, a track or a sequence.
pub trait EffectHost {
    fn stack(&self) -> &Element;
    fn stack_mut(&mut self) -> &mut Element;

    fn effects(&self) -> Vec<Effect> {
        self.stack().node().children().filter(|child| is_effect(*child)).map(|node| Effect(node.to_element())).collect()
    }

    fn set_effects(&mut self, effects: Vec<Effect>) {
        self.stack_mut().replace_children(is_effect, effects.into_iter().map(|effect| effect.0).collect(), &[]);
    }

    /// Replaces each effect by what `update` makes of it.
    fn update_effects(&mut self, update: impl FnMut(Effect) -> Option<Effect>)
    where
        Self: Sized,
    {
        let effects = self.effects();
        if !effects.is_empty() {
            self.set_effects(effects.into_iter().filter_map(update).collect());
        }
    }
}

impl EffectHost for Element {
    fn stack(&self) -> &Element {
        self
    }

    fn stack_mut(&mut self) -> &mut Element {
        self
    }
}

/// Moves the keyframes and zones of a track's or a sequence's effects. A zone that is cut away goes.
pub(super) fn retime_effects(host: &mut Element, map: &TimeMap, length: Frame, fps: Fps) {
    host.update_effects(|effect| effect.retimed(map, length, fps));
}

/// Whether a filter's span only says "all of" a track or sequence of this length.
fn runs_throughout(filter: &Element, length: Frame, fps: Fps) -> bool {
    let covers = |span: Range| span.start == Frame::ZERO && (span.end >= length || filter.flag(FOLLOWS_HOST));
    let covers = filter.span(fps).is_some_and(covers);
    covers && !filter.flag(ZONE) && Fade::of(filter, fps).is_none()
}

/// Keeps the effects that ran to the old end of a track or sequence running to its new end.
pub(super) fn extend_effects(host: &mut Element, old: Frame, new: Frame, fps: Fps) {
    host.update_children("filter", |filter| {
        if is_effect(filter.node()) && runs_throughout(filter, old, fps) {
            filter.set_time("out", (new - Frame::ONE).max(Frame::ZERO), fps);
        }
    });
}
