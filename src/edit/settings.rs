//! The caller's parameters for an effect or a composition, checked against its definition.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::Deserialize;
use serde_json::Value;

use super::editor::Editor;
use crate::bounded::{List, Text, inline_schema};
use crate::error::{Result, ensure, error};
use crate::project::{Definition, Ease, Key, Parameter, ParameterKind, Setting, SettingValue, number_text};
use crate::schema::{self, Object};
use crate::time::{Frame, Range, decimal};

#[derive(Debug, Default, Deserialize)]
pub(super) struct Params(Object);

inline_schema!([] Params, |generator| {
    "type": "object",
    "description": "Each parameter's value, or its keyframes. reference gives the names.",
    "additionalProperties": {"anyOf": [generator.subschema_for::<Scalar>(), generator.subschema_for::<Keys>()]},
});

type Keys = List<InputKey, 10_000>;

#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a number, a string, true or false")]
enum Scalar {
    Switch(bool),
    Number(f64),
    Text(Text),
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct InputKey {
    /// From the start of the clip, composition or sequence.
    frame: Frame,
    value: Scalar,
    /// The way to the next keyframe.
    ease: Option<InputEase>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum InputEase {
    Linear,
    Hold,
    Smooth,
    EaseIn,
    EaseOut,
}

impl Editor<'_> {
    /// Every parameter at its default, on something that shows the frames `shown`.
    pub fn default_settings(&self, definition: &Definition, shown: Range) -> Vec<Setting> {
        let (width, height) = self.project.size();
        let values = [
            ("%width", width.to_string()),
            ("%height", height.to_string()),
            ("%position", shown.start.to_string()),
            ("%out", (shown.length() - Frame::ONE).to_string()),
        ];
        let default = |parameter: &Parameter| {
            let text = values.iter().fold(parameter.default.clone(), |text, (name, value)| text.replace(name, value));
            constant(parameter, text)
        };
        definition.parameters.iter().map(default).collect()
    }

    /// `length` bounds the keyframes.
    pub fn settings(&self, definition: &Definition, params: Params, length: Frame) -> Result<Vec<Setting>> {
        let setting = |(name, value): (String, Value)| {
            let parameter = find_parameter(definition, &name)?;
            let field = format!("params.{name}");
            self.setting(parameter, value, length).map_err(|error| error.within(&field).with("field", field))
        };
        params.0.into_iter().map(setting).collect()
    }

    fn setting(&self, parameter: &Parameter, value: Value, length: Frame) -> Result<Setting> {
        if !value.is_array() {
            let value = serde_json::from_value(value).map_err(|cause| error!(InvalidArgument, "give {cause}"))?;
            return Ok(constant(parameter, self.stored_value(parameter, &value)?));
        }
        ensure!(parameter.animated, InvalidArgument, "this parameter takes one value, not keyframes");
        let key = |key: &InputKey| {
            ensure!(
                key.frame <= length,
                InvalidArgument,
                "keyframes count from the start of what they are on, so from 0 to {length}, not {}",
                key.frame
            );
            let ease = match key.ease.unwrap_or(InputEase::Linear) {
                InputEase::Linear => Ease::LINEAR,
                InputEase::Hold => Ease::HOLD,
                InputEase::Smooth => Ease::SMOOTH,
                InputEase::EaseIn => Ease::IN,
                InputEase::EaseOut => Ease::OUT,
            };
            Ok(Key { at: key.frame, ease, value: self.stored_value(parameter, &key.value)? })
        };
        let keys = schema::read::<Keys>(value)?.iter().map(key).collect::<Result<Vec<_>>>()?;
        ensure!(keys.is_sorted_by(|a, b| a.at < b.at), InvalidArgument, "each keyframe must be later than the last");
        Ok(Setting { name: parameter.name.clone(), value: SettingValue::Keys(keys) })
    }

    fn stored_value(&self, parameter: &Parameter, value: &Scalar) -> Result<String> {
        let text = match value {
            Scalar::Switch(on) => u8::from(*on).to_string(),
            Scalar::Number(number) => number_text(*number),
            Scalar::Text(text) => text.to_string(),
        };
        let fits = match &parameter.kind {
            ParameterKind::Number { min, max } => text.parse().is_ok_and(|number: f64| {
                number.is_finite() && min.is_none_or(|min| min <= number) && max.is_none_or(|max| number <= max)
            }),
            ParameterKind::Numbers => {
                let numbers: Option<Vec<_>> = text.split(' ').map(fraction).collect();
                let usual: Vec<_> = parameter.default.split(' ').collect();
                let opaque = usual.get(4).and_then(|word| fraction(word)).unwrap_or(1.0).max(1.0);
                match numbers.as_deref() {
                    Some([_, _, width, height, ..]) if width.min(*height) < 0.0 => false,
                    // MLT reads a missing opacity as 0.
                    Some([_, _, _, _]) if usual.len() == 5 => return Ok(format!("{text} {opaque}")),
                    Some([_, _, _, _, opacity]) => (0.0..=opaque).contains(opacity),
                    Some(numbers) => numbers.len() == usual.len(),
                    None => false,
                }
            }
            ParameterKind::SourceFrame => text.parse::<u32>().is_ok(),
            ParameterKind::Color => match text.strip_prefix('#').or(text.strip_prefix("0x")) {
                Some(digits) => matches!(digits.len(), 6 | 8) && digits.bytes().all(|byte| byte.is_ascii_hexdigit()),
                None => !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_lowercase()),
            },
            ParameterKind::Switch => text == "0" || text == "1",
            ParameterKind::Choice(choices) => choices.contains(&text),
            ParameterKind::File if !text.is_empty() => return self.host.stored_path(&text),
            // In an animated parameter these would be read as further keyframes.
            ParameterKind::Text => !(parameter.animated && text.contains([';', '='])),
            ParameterKind::File | ParameterKind::Fixed => true,
        };
        ensure!(fits, InvalidArgument, "give {}, as in \"{}\"", parameter.kind, parameter.default);
        Ok(text)
    }
}

/// `0.5` or `50%`.
fn fraction(word: &str) -> Option<f64> {
    word.strip_suffix('%').map_or_else(|| decimal(word), |percent| Some(decimal(percent)? / 100.0))
}

/// Kdenlive wants a keyframe on a parameter that can have them; on a colour, older releases cannot.
fn constant(parameter: &Parameter, value: String) -> Setting {
    let value =
        match parameter.animated && parameter.kind != ParameterKind::Color && !value.is_empty() && !value.contains('=')
        {
            true => SettingValue::Keys(vec![Key { at: Frame::ZERO, ease: Ease::LINEAR, value }]),
            false => SettingValue::Plain(value),
        };
    Setting { name: parameter.name.clone(), value }
}

fn find_parameter<'a>(definition: &'a Definition, name: &str) -> Result<&'a Parameter> {
    let settable = || definition.parameters.iter().filter(|parameter| parameter.kind != ParameterKind::Fixed);
    settable().find(|parameter| parameter.name == name).ok_or_else(|| {
        let known: Vec<_> = settable().map(|parameter| &*parameter.name).collect();
        error!(InvalidArgument, "params: {} has no parameter {name:.60}; it has {}", definition.id, known.join(", "))
            .with("field", "params")
    })
}
