//! What an effect or a composition is made of, and the ones that need nothing installed.

use std::fmt;

use super::animation::{Animation, Key};
use super::mlt::Properties;
use crate::time::{Fps, Frame};
use crate::xml::Element;

pub const VOLUME: &str = "volume";
pub const VOLUME_LEVEL: &str = "level";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AssetKind {
    AudioEffect,
    VideoEffect,
    Composition,
}

#[derive(Debug, Clone)]
pub struct Definition {
    /// Kdenlive's name for it.
    pub id: String,
    /// MLT's name for it.
    pub service: String,
    pub kind: AssetKind,
    pub title: String,
    pub description: String,
    /// Whether a stack may hold only one.
    pub unique: bool,
    /// Whether it must be told the clip's first and last frame.
    pub spans_clip: bool,
    pub parameters: Vec<Parameter>,
}

#[derive(Debug, Clone)]
pub struct Parameter {
    pub name: String,
    pub title: String,
    pub kind: ParameterKind,
    pub animated: bool,
    /// As stored. `%width` and `%height` stand for the project's size, `%position` for the first frame shown, and
    /// `%out` for the last keyframe.
    pub default: String,
}

#[derive(Debug, Clone, PartialEq)]
pub enum ParameterKind {
    /// Bounds are in stored units.
    Number {
        min: Option<f64>,
        max: Option<f64>,
    },
    /// Numbers with spaces between them: a point or a rectangle.
    Numbers,
    /// Counted from the source's start, unlike a keyframe.
    SourceFrame,
    Color,
    Switch,
    Choice(Vec<String>),
    File,
    Text,
    /// Always at its default.
    Fixed,
}

/// What a caller may give.
impl fmt::Display for ParameterKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number { min: Some(min), max: Some(max) } => write!(f, "a number from {min} to {max}"),
            Self::Number { min: Some(min), .. } => write!(f, "a number of at least {min}"),
            Self::Number { max: Some(max), .. } => write!(f, "a number of at most {max}"),
            Self::Number { .. } => f.write_str("a number"),
            Self::Numbers => {
                f.write_str("numbers in a string, with spaces between them; an opacity goes from 0 to its default")
            }
            Self::SourceFrame => f.write_str("a frame of the source, counted as sourceIn is"),
            Self::Color => f.write_str("a colour: #RRGGBB, 0xRRGGBBAA or a name"),
            Self::Switch => f.write_str("true or false"),
            Self::Choice(choices) => write!(f, "one of {}", choices.join(", ")),
            Self::File => {
                f.write_str("the path of a file under the roots, or the name of one of Kdenlive's wipes or LUTs")
            }
            Self::Text | Self::Fixed => f.write_str("text"),
        }
    }
}

/// A parameter's name and value.
#[derive(Debug, Clone, PartialEq)]
pub struct Setting {
    pub name: String,
    pub value: SettingValue,
}

#[derive(Debug, Clone, PartialEq)]
pub enum SettingValue {
    Plain(String),
    Keys(Vec<Key>),
}

impl Setting {
    /// Writes this setting, with its frame 0 at the service's frame `origin`.
    pub(super) fn store(&self, service: &mut Element, origin: Frame) {
        match &self.value {
            SettingValue::Plain(text) => service.set(&self.name, text),
            SettingValue::Keys(keys) => {
                if let Some(animation) = Animation::new(keys.clone()) {
                    service.set(&self.name, animation.delayed(origin));
                }
            }
        }
    }

    pub(super) fn all_of(service: &Element, origin: Frame, length: Frame, fps: Fps) -> Vec<Self> {
        let is_plumbing = |name: &str| {
            name.starts_with("kdenlive") || ["mlt_service", "disable", "version", "a_track", "b_track"].contains(&name)
        };
        let setting = |name: String, text: String| {
            let keys = Animation::parse(&text, length, fps).map(|animation| {
                animation.keys().iter().map(|key| Key { at: key.at - origin, ..key.clone() }).collect()
            });
            Self { name, value: keys.map_or(SettingValue::Plain(text), SettingValue::Keys) }
        };
        let parameters = service.property_nodes().filter(|(name, _)| !is_plumbing(name));
        parameters.map(|(name, node)| setting(name.into_owned(), node.text().into_owned())).collect()
    }
}

impl Definition {
    /// Whether its service comes in a package that Kdenlive can be installed without.
    pub fn is_plug_in(&self) -> bool {
        ["ladspa.", "frei0r.bigsh0t"].iter().any(|family| self.service.starts_with(family))
    }

    pub(super) fn element(&self, name: &str) -> Element {
        Element::new(name).with("mlt_service", &self.service).with("kdenlive_id", &self.id)
    }

    pub fn built_in() -> Vec<Self> {
        use AssetKind::{AudioEffect, Composition, VideoEffect};
        let number = |min, max| ParameterKind::Number { min: Some(min), max: Some(max) };
        let still = |name: &str, title: &str, kind, default: &str| Parameter {
            name: name.into(),
            title: title.into(),
            kind,
            animated: false,
            default: default.into(),
        };
        let keyed = |name, title, kind, default| Parameter { animated: true, ..still(name, title, kind, default) };
        let placement = || {
            vec![
                keyed("rect", "x y width height opacity(0-1)", ParameterKind::Numbers, "0 0 %width %height 1"),
                keyed("rotation", "Degrees", number(-360.0, 360.0), "0"),
                still("compositing", "Qt blend mode; 0 is normal", number(0.0, 29.0), "0"),
                still("distort", "Stretch to fill the rectangle", ParameterKind::Switch, "0"),
                still("rotate_center", "Turn about the centre", ParameterKind::Switch, "1"),
            ]
        };
        let define = |id: &str, service: &str, kind, title: &str, description: &str, parameters| Self {
            id: id.into(),
            service: service.into(),
            kind,
            title: title.into(),
            description: description.into(),
            unique: false,
            spans_clip: false,
            parameters,
        };
        let gain = vec![keyed(VOLUME_LEVEL, "Gain in dB", number(-100.0, 50.0), "0")];
        let anchor = keyed("rotate_anchor", "x y of the pivot, 0 to 1", ParameterKind::Numbers, "0.5 0.5");
        let dissolve = vec![
            still("resource", "Wipe image; empty for a plain dissolve", ParameterKind::File, ""),
            still("softness", "Softness of a wipe's edge", number(0.0, 1.0), "0"),
            still("reverse", "From the upper track to the lower", ParameterKind::Switch, "0"),
            still("alpha_over", "Use transparency", ParameterKind::Switch, "0"),
            still("fix_background_alpha", "Make padding transparent", ParameterKind::Switch, "1"),
        ];
        let transform = [placement(), vec![anchor]].concat();
        vec![
            define(VOLUME, "volume", AudioEffect, "Volume", "Makes sound louder or quieter.", gain),
            define("qtblend", "qtblend", VideoEffect, "Transform", "Moves, scales and turns a picture.", transform),
            define("qtblend", "qtblend", Composition, "Transform", "Places a track over the one below.", placement()),
            define("dissolve", "luma", Composition, "Dissolve", "Blends from the track below into this one.", dissolve),
        ]
    }
}
