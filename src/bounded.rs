//! Input values whose bounds are part of their type, so the schema and the check cannot disagree.

use std::borrow::Cow;
use std::fmt;
use std::ops::Deref;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

/// Implements `JsonSchema` for a small type whose schema is always written in place.
macro_rules! inline_schema {
    ([$($generics:tt)*] $type:ty, |$generator:pat_param| $schema:tt) => {
        impl<$($generics)*> JsonSchema for $type {
            fn inline_schema() -> bool {
                true
            }

            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}
pub(crate) use inline_schema;

/// A whole number from `MIN` to `MAX`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Int<const MIN: i32, const MAX: i32>(i32);

impl<const MIN: i32, const MAX: i32> Int<MIN, MAX> {
    pub fn get(self) -> i32 {
        self.0
    }

    pub fn count(self) -> usize {
        const { assert!(MIN >= 0) };
        self.0 as usize
    }
}

impl<'de, const MIN: i32, const MAX: i32> Deserialize<'de> for Int<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // JSON Schema counts 2.0 as an integer, and some clients write it so.
        let number = Real::<MIN, MAX>::deserialize(deserializer)?.0;
        if number.fract() != 0.0 {
            return Err(D::Error::custom(format!("{number} is not a whole number")));
        }
        Ok(Self(number as i32))
    }
}

inline_schema!([const MIN: i32, const MAX: i32] Int<MIN, MAX>, |_| {"type": "integer", "minimum": MIN, "maximum": MAX});

/// A number from `MIN` to `MAX`.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Real<const MIN: i32, const MAX: i32>(f64);

impl<const MIN: i32, const MAX: i32> Real<MIN, MAX> {
    pub fn get(self) -> f64 {
        self.0
    }
}

impl<'de, const MIN: i32, const MAX: i32> Deserialize<'de> for Real<MIN, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = serde_json::Number::deserialize(deserializer)?;
        number
            .as_f64()
            .filter(|value| (f64::from(MIN)..=f64::from(MAX)).contains(value))
            .map(Self)
            .ok_or_else(|| D::Error::custom(format!("{number} is outside {MIN} to {MAX}")))
    }
}

inline_schema!([const MIN: i32, const MAX: i32] Real<MIN, MAX>, |_| {"type": "number", "minimum": MIN, "maximum": MAX});

/// A list of one to `MAX` items.
#[derive(Debug, Clone)]
pub struct List<T, const MAX: usize>(Vec<T>);

impl<T, const MAX: usize> List<T, MAX> {
    pub fn into_vec(self) -> Vec<T> {
        self.0
    }
}

impl<T, const MAX: usize> Deref for List<T, MAX> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<'de, T: Deserialize<'de>, const MAX: usize> Deserialize<'de> for List<T, MAX> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let items = Vec::deserialize(deserializer)?;
        if !(1..=MAX).contains(&items.len()) {
            return Err(D::Error::custom(format!("takes 1 to {MAX} items, not {}", items.len())));
        }
        Ok(Self(items))
    }
}

inline_schema!([T: JsonSchema, const MAX: usize] List<T, MAX>, |generator| {
    "type": "array", "items": generator.subschema_for::<T>(), "minItems": 1, "maxItems": MAX
});

/// Text that XML can hold, with `\n` as its only line end.
#[derive(Debug, Clone, Default, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Text(String);

impl Text {
    const MAX_CHARACTERS: usize = 10_000;
}

impl TryFrom<String> for Text {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        if text.chars().count() > Self::MAX_CHARACTERS {
            return Err(format!("is longer than {} characters", Self::MAX_CHARACTERS));
        }
        match text.chars().find(|c| !xmlparser::XmlCharExt::is_xml_char(c)) {
            Some(c) => Err(format!("holds U+{:04X}, which a project file cannot store", u32::from(c))),
            None => Ok(Self(text.replace("\r\n", "\n").replace('\r', "\n"))),
        }
    }
}

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

inline_schema!([] Text, |_| {"type": "string", "maxLength": Text::MAX_CHARACTERS});
