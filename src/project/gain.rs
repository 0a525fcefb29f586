//! A clip's volume. Its gain is its Volume effects that have no keyframes; those that have stay the user's.

use super::animation::{Animation, Key, number_text};
use super::assets::{VOLUME, VOLUME_LEVEL};
use super::clip::Clip;
use super::effect::{Effect, EffectHost};
use super::mlt::Properties;
use super::sequence::Sequence;
use super::track::Track;
use crate::time::{Fps, Frame};
use crate::xml::Element;

/// Marks the Volume effect that ducking made, so that ducking again replaces it.
const DUCKING: &str = "kdenlive:ducking";

impl Effect {
    fn volume(level: &Animation) -> Self {
        Self(Element::new("filter").with("mlt_service", VOLUME).with("kdenlive_id", VOLUME).with(VOLUME_LEVEL, level))
    }

    fn level(&self, length: Frame, fps: Fps) -> Option<Animation> {
        (self.name() == VOLUME).then(|| self.animation(VOLUME_LEVEL, length, fps))?
    }

    /// The gain of a Volume effect that is the same all through the clip.
    fn steady_gain(&self, fps: Fps) -> Option<f64> {
        let level = self.level(Frame::LIMIT, fps).filter(|level| level.keys().len() == 1)?;
        level.number_at(Frame::ZERO).filter(|_| self.zone(fps).is_none())
    }
}

impl Clip {
    pub fn gain_db(&self, fps: Fps) -> f64 {
        let enabled = self.effects().into_iter().filter(Effect::is_enabled);
        enabled.filter_map(|effect| effect.steady_gain(fps)).fold(0.0, |sum, gain| sum + gain)
    }

    pub fn set_gain_db(&mut self, gain: f64, fps: Fps) {
        let level = |gain| Animation::constant(self.shown.start, number_text(gain));
        let mut unplaced = Some(gain).filter(|gain| number_text(*gain) != "0");
        let mut effects = self.effects();
        effects.retain_mut(|effect| {
            let Some(old) = effect.steady_gain(fps).filter(|_| effect.is_enabled() || effect.is_built_in()) else {
                return true;
            };
            let gain = unplaced.take();
            if old != gain.unwrap_or(0.0) {
                effect.0.set(VOLUME_LEVEL, level(gain.unwrap_or(0.0)));
            }
            effect.set_enabled(gain.is_some());
            gain.is_some() || effect.is_built_in()
        });
        effects.extend(unplaced.map(|gain| Effect::volume(&level(gain))));
        self.set_effects(effects);
    }

    /// Replaces earlier ducking by `keys`, in dB at frames from the clip's start.
    pub fn set_ducking(&mut self, keys: Vec<Key>) {
        let mut effects = self.effects();
        effects.retain(|effect| !effect.0.flag(DUCKING));
        let placed = keys.into_iter().map(|key| Key { at: key.at + self.shown.start, ..key });
        effects.extend(Animation::new(placed.collect()).map(|level| Effect(Effect::volume(&level).0.with(DUCKING, 1))));
        self.set_effects(effects);
    }

    /// What its Volume effects and fades multiply the sound by, at each frame from its start.
    pub fn amplitude(&self, fps: Fps) -> impl Fn(Frame) -> f64 + use<> {
        let (shown, fades) = (self.shown, self.fades(fps).collect::<Vec<_>>());
        let volume = volume(&self.entry, shown.length(), fps);
        move |offset| {
            let at = shown.start + offset;
            let faded = fades.iter().map(|fade| {
                let from_edge = (at.as_f64() + 0.5 - fade.edge.of(shown).as_f64()).abs();
                (from_edge / fade.length.as_f64().max(1.0)).min(1.0)
            });
            volume(at) * faded.product::<f64>()
        }
    }
}

impl Track {
    /// What its Volume effects and its fader multiply the sound by, at each frame.
    pub fn amplitude(&self, fps: Fps) -> impl Fn(Frame) -> f64 + use<> {
        volume(&self.service, self.duration(), fps)
    }
}

impl Sequence {
    /// What the master's Volume effects and its fader multiply the sound by, at each frame.
    pub fn amplitude(&self, fps: Fps) -> impl Fn(Frame) -> f64 + use<> {
        volume(&self.tractor, self.duration(), fps)
    }
}

fn volume(host: &Element, length: Frame, fps: Fps) -> impl Fn(Frame) -> f64 + use<> {
    let filters = host.node().children_named("filter").map(|filter| Effect(filter.to_element()));
    let levels = filters.filter(Effect::is_enabled).filter_map(|it| Some((it.level(length, fps)?, it.zone(fps))));
    let levels: Vec<_> = levels.collect();
    move |at| {
        let active = levels.iter().filter(|(_, zone)| zone.is_none_or(|zone| zone.contains(at)));
        let decibels = active.filter_map(|(level, zone)| level.number_at(at - zone.unwrap_or_default().start));
        10_f64.powf(decibels.sum::<f64>() / 20.0)
    }
}
