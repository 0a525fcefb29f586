//! Fades: effects that belong to one edge of a clip.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Project;
use super::animation::Keyframes;
use super::clip::Clip;
use super::effect::{Effect, EffectHost};
use super::mlt::Properties;
use super::track::TrackKind;
use crate::time::{Fps, Frame, Range, decimal};
use crate::xml::Element;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Edge {
    Start,
    End,
}

impl Edge {
    pub const BOTH: [Self; 2] = [Self::Start, Self::End];

    pub fn of(self, range: Range) -> Frame {
        if self == Self::Start { range.start } else { range.end }
    }

    pub fn opposite(self) -> Self {
        if self == Self::Start { Self::End } else { Self::Start }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Fade {
    pub kind: TrackKind,
    pub edge: Edge,
    pub length: Frame,
}

/// Kdenlive's name for each fade, and the properties of a new one.
type Recipe = (&'static str, TrackKind, Edge, [(&'static str, &'static str); 3]);
const FADES: [Recipe; 4] = [
    ("fadein", TrackKind::Audio, Edge::Start, [("mlt_service", "volume"), ("gain", "0"), ("end", "1")]),
    ("fadeout", TrackKind::Audio, Edge::End, [("mlt_service", "volume"), ("gain", "1"), ("end", "0")]),
    ("fade_from_black", TrackKind::Video, Edge::Start, [BRIGHTNESS, ("level", "0=0;-1=1"), ("alpha", "1")]),
    ("fade_to_black", TrackKind::Video, Edge::End, [BRIGHTNESS, ("level", "0=1;-1=0"), ("alpha", "1")]),
];
const BRIGHTNESS: (&str, &str) = ("mlt_service", "brightness");

impl Fade {
    /// MLT reads a filter on frame 0 alone as always active.
    pub const SHORTEST: Frame = Frame(2);

    fn recipe(kind: TrackKind, edge: Edge) -> Recipe {
        FADES[2 * kind as usize + edge as usize]
    }

    pub fn is_name(name: &str) -> bool {
        FADES.iter().any(|(known, ..)| *known == name)
    }

    /// Only the length counts: Kdenlive moves a fade to its edge, wherever the file has it.
    pub(super) fn of(filter: &Element, fps: Fps) -> Option<Self> {
        let length = filter.span(fps)?.length();
        let name = filter.asset();
        FADES.iter().find(|(known, ..)| *known == name).map(|&(_, kind, edge, _)| Self { kind, edge, length })
    }

    /// This fade's `effect` at its edge of `shown`, or nothing if too little of it is left.
    pub(super) fn placed(self, mut effect: Effect, length: Frame, shown: Range, fps: Fps) -> Option<Effect> {
        let length = Some(length.min(shown.length())).filter(|length| *length >= Self::SHORTEST)?;
        let start = if self.edge == Edge::Start { shown.start } else { shown.end - length };
        Keyframes::stretch(&mut effect.0, self.length, length, fps);
        effect.0.set_span(Range::at(start, length), fps);
        Some(effect)
    }
}

impl Clip {
    /// The fades that are switched on.
    pub fn fades(&self, fps: Fps) -> impl Iterator<Item = Fade> {
        self.effects().into_iter().filter_map(move |effect| Fade::of(&effect.0, fps).filter(|_| effect.is_enabled()))
    }

    pub fn fade(&self, kind: TrackKind, edge: Edge, fps: Fps) -> Frame {
        self.fades(fps).find(|fade| (fade.kind, fade.edge) == (kind, edge)).map_or(Frame::ZERO, |fade| fade.length)
    }

    /// A length of 0 removes the fade. One that is there keeps its curve.
    pub fn set_fade(&mut self, wanted: Fade, fps: Fps) {
        let (name, .., properties) = Fade::recipe(wanted.kind, wanted.edge);
        let mut effects = self.effects();
        let index = effects.iter().position(|effect| effect.name() == name).unwrap_or(effects.len());
        let old = effects.get(index).cloned();
        effects.retain(|effect| effect.name() != name);

        let new = || Effect(Element::new("filter").with_all(properties).with("kdenlive_id", name));
        let mut effect = old.unwrap_or_else(new);
        effect.set_enabled(true);
        let fade = Fade::of(&effect.0, fps).unwrap_or(wanted);
        effects.splice(index..index, fade.placed(effect, wanted.length, self.shown, fps));
        self.set_effects(effects);
    }
}

impl Project {
    /// Makes a picture's fade, if there is one, go to transparent or to black.
    pub fn set_fade_transparent(&self, clip: &mut Clip, edge: Edge, transparent: bool) {
        let (name, _, _, [_, (level, curve), (alpha, full)]) = Fade::recipe(TrackKind::Video, edge);
        // Before version 1.03 an alpha of -1 says so, and Kdenlive's upgrade reads nothing else.
        let is_old = decimal(self.version()).is_some_and(|version| version < 1.03);
        let (moving, still) = if transparent && !is_old { (alpha, level) } else { (level, alpha) };
        let full = if transparent && is_old { "-1" } else { full };
        clip.entry.update_children("filter", |filter| {
            if filter.asset() == name {
                if filter.property(moving).is_none_or(|value| !value.contains('=')) {
                    filter.set(moving, curve);
                }
                filter.set(still, full);
            }
        });
    }
}
