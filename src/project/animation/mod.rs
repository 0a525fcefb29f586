//! Keyframes: reading them, and keeping their values when time is cut or stretched.

mod ease;
mod retime;
mod value;

use std::fmt;

pub use ease::Ease;
pub use value::number_text;

use super::mlt::Properties;
use crate::time::{Fps, Frame, TimeMap};
use crate::xml::Element;

/// The editor's handles on the picture. It sets several parameters from each, so their keys must follow too.
pub(super) const RECTANGLE: &str = "kdenlive:fakerect";
const POINT: &str = "kdenlive:point";

#[derive(Debug, Clone, PartialEq)]
pub struct Key {
    pub at: Frame,
    /// Shapes the stretch that starts at this key.
    pub ease: Ease,
    pub value: String,
}

/// One parameter's keys: at least one, in order of time.
#[derive(Debug, Clone, PartialEq)]
pub struct Animation {
    keys: Vec<Key>,
    notation: Notation,
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Notation {
    /// `0=1;25~=0.5`. A negative time counts from the end.
    List { counts_from_end: bool },
    /// Rotoscoping's `{"0": […], "25": […]}`.
    Spline,
}

impl Animation {
    /// Of two keys on one frame, the later wins.
    pub fn new(mut keys: Vec<Key>) -> Option<Self> {
        keys.reverse();
        keys.sort_by_key(|key| key.at);
        keys.dedup_by_key(|key| key.at);
        (!keys.is_empty()).then_some(Self { keys, notation: Notation::List { counts_from_end: false } })
    }

    pub fn constant(at: Frame, value: String) -> Self {
        Self { keys: vec![Key { at, ease: Ease::LINEAR, value }], notation: Notation::List { counts_from_end: false } }
    }

    /// Reads a parameter of something `length` frames long, if it is keyframed.
    pub fn parse(text: &str, length: Frame, fps: Fps) -> Option<Self> {
        if text.starts_with('{') {
            let splines: serde_json::Map<_, _> = serde_json::from_str(text).ok()?;
            let key = |(at, spline): (String, serde_json::Value)| {
                Some(Key { at: Frame(at.parse().ok()?), ease: Ease::LINEAR, value: spline.to_string() })
            };
            let keys = splines.into_iter().map(key).collect::<Option<_>>()?;
            return Some(Self { notation: Notation::Spline, ..Self::new(keys)? });
        }
        text.find('=')?;
        let mut counts_from_end = false;
        let items = text.split(';').filter(|item| !item.trim().is_empty()).enumerate();
        let keys = items.map(|(index, item)| {
            let (time, value) = item.split_once('=').or((index == 0).then_some(("0", item)))?;
            let (time, ease) = Ease::split_off(time.trim());
            let at = fps.parse(time)?;
            counts_from_end |= at < Frame::ZERO;
            let at = if at < Frame::ZERO { (length + at).max(Frame::ZERO) } else { at };
            Some(Key { at, ease, value: value.to_owned() })
        });
        let animation = Self::new(keys.collect::<Option<_>>()?)?;
        // A caption such as "1=one" is text.
        let is_text = matches!(&*animation.keys, [only] if value::components(&only.value).is_empty());
        (!is_text).then_some(Self { notation: Notation::List { counts_from_end }, ..animation })
    }

    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// The first number in the value at `frame`.
    pub fn number_at(&self, frame: Frame) -> Option<f64> {
        self.components_at(frame).first().copied()
    }

    /// The index of the key that rules `frame`.
    fn key_at(&self, frame: Frame) -> usize {
        self.keys.partition_point(|key| key.at <= frame).saturating_sub(1)
    }

    /// The keys on both sides of `frame`, unless the value is held there.
    fn stretch_at(&self, frame: Frame) -> Option<(&Key, &Key)> {
        let index = self.key_at(frame);
        let (from, to) = (&self.keys[index], self.keys.get(index + 1)?);
        (from.at <= frame).then_some((from, to))
    }

    fn components_at(&self, frame: Frame) -> Vec<f64> {
        let index = self.key_at(frame);
        let Some((from, _)) = self.stretch_at(frame) else { return value::components(&self.keys[index].value) };
        let around = [index.saturating_sub(1), index, index + 1, (index + 2).min(self.keys.len() - 1)];
        let around = around.map(|index| (self.keys[index].at.as_f64(), value::components(&self.keys[index].value)));
        let component = |(n, &own): (usize, &f64)| {
            let points = around.each_ref().map(|(at, values)| (*at, values.get(n).copied().unwrap_or(own)));
            from.ease.interpolate(points, frame.as_f64())
        };
        around[1].1.iter().enumerate().map(component).collect()
    }

    fn value_at(&self, frame: Frame) -> String {
        let key = &self.keys[self.key_at(frame)];
        if key.at == frame || self.stretch_at(frame).is_none() {
            return key.value.clone();
        }
        value::with_components(&key.value, &self.components_at(frame))
    }

    /// The same change, from `frames` later or, cut short, earlier.
    pub fn delayed(&self, frames: Frame) -> Self {
        retime::through(std::slice::from_ref(self), &TimeMap::delaying(frames)).remove(0)
    }

    fn moved(&self, place: impl Fn(Frame) -> Frame) -> Self {
        let keys = self.keys.iter().map(|key| Key { at: place(key.at), ..key.clone() }).collect();
        self.with_keys(keys)
    }

    fn with_keys(&self, keys: Vec<Key>) -> Self {
        let notation = match self.notation {
            Notation::List { .. } => Notation::List { counts_from_end: false },
            Notation::Spline => Notation::Spline,
        };
        Self { notation, ..Self::new(keys).unwrap_or_else(|| self.clone()) }
    }
}

impl fmt::Display for Animation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let keys = self.keys.iter();
        match self.notation {
            Notation::List { .. } => {
                let keys: Vec<_> = keys.map(|key| format!("{}{}={}", key.at, key.ease, key.value)).collect();
                f.write_str(&keys.join(";"))
            }
            Notation::Spline => {
                let keys: Vec<_> = keys.map(|key| format!("\"{}\":{}", key.at, key.value)).collect();
                write!(f, "{{{}}}", keys.join(","))
            }
        }
    }
}

/// The keyframed parameters of a filter or a transition.
pub struct Keyframes {
    names: Vec<String>,
    animations: Vec<Animation>,
}

impl Keyframes {
    pub fn of(service: &Element, length: Frame, fps: Fps) -> Self {
        let parsed = service.property_nodes().filter_map(|(name, node)| {
            let animation = Animation::parse(&node.text(), length, fps)?;
            let is_parameter =
                (!name.starts_with("kdenlive") && name != "argument") || name == RECTANGLE || name == POINT;
            is_parameter.then(|| (name.into_owned(), animation))
        });
        let (names, animations) = parsed.unzip();
        Self { names, animations }
    }

    /// Gives every frame that survives `map` the values that it had.
    pub fn retime(self, service: &mut Element, map: &TimeMap) {
        let retimed = retime::through(&self.animations, map);
        self.store(service, retimed);
    }

    /// Moves each key, with its value, to another frame.
    pub fn move_keys(self, service: &mut Element, place: impl Fn(Frame) -> Frame) {
        let moved = self.animations.iter().map(|animation| animation.moved(&place)).collect();
        self.store(service, moved);
    }

    /// Plays the same change over `new` frames in place of `old`.
    pub fn stretch(service: &mut Element, old: Frame, new: Frame, fps: Fps) {
        if old == new {
            return;
        }
        let mut keyframes = Self::of(service, old, fps);
        let follows_length = |animation: &Animation| {
            animation.notation == Notation::List { counts_from_end: true } && animation.keys.len() <= 2
        };
        let pairs = keyframes.names.into_iter().zip(keyframes.animations);
        (keyframes.names, keyframes.animations) = pairs.filter(|(_, animation)| !follows_length(animation)).unzip();
        let factor = (new.as_f64() - 1.0) / (old.as_f64() - 1.0).max(1.0);
        keyframes.move_keys(service, |at| at.scaled(factor).min(new - Frame::ONE));
    }

    fn store(self, service: &mut Element, changed: Vec<Animation>) {
        for ((name, old), new) in self.names.iter().zip(self.animations).zip(changed) {
            if new != old {
                service.set(name, new);
            }
        }
    }
}
