use std::borrow::Cow;
use std::fmt;
use std::ops::{Add, AddAssign, Neg, Sub, SubAssign};

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize};

use crate::bounded::{Int, inline_schema};

const LIMIT: i32 = 100_000_000;

/// A position or a distance in project frames. Arithmetic saturates, so no input can overflow it.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize)]
pub struct Frame(pub i32);

/// A length of at least one frame, as input.
pub type Length = Frames<1>;
/// A distance in either direction, as input.
pub type Offset = Frames<{ -LIMIT }>;
/// An input of at least `MIN` frames.
pub type Frames<const MIN: i32> = Int<MIN, LIMIT>;

impl Frame {
    pub const ZERO: Self = Self(0);
    pub const ONE: Self = Self(1);
    /// No timeline is longer: 19 days at 60 frames a second.
    pub const LIMIT: Self = Self(LIMIT);
    pub const NEVER: Self = Self(i32::MAX);

    pub fn nearest(frames: f64) -> Self {
        Self(frames.round() as i32)
    }

    pub fn as_f64(self) -> f64 {
        self.0.into()
    }

    pub fn scaled(self, factor: f64) -> Self {
        Self::nearest(self.as_f64() * factor)
    }
}

impl<const MIN: i32> From<Frames<MIN>> for Frame {
    fn from(frames: Frames<MIN>) -> Self {
        Self(frames.get())
    }
}

impl<'de> Deserialize<'de> for Frame {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Frames::<0>::deserialize(deserializer).map(Self::from)
    }
}

inline_schema!([] Frame, |generator| {
    "type": "integer",
    // Real files hold values that input may not, such as a negative source position.
    "minimum": if generator.contract().is_deserialize() { 0 } else { i32::MIN },
    "maximum": if generator.contract().is_deserialize() { LIMIT } else { i32::MAX },
});

impl Add for Frame {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0.saturating_add(other.0))
    }
}

impl Sub for Frame {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0.saturating_sub(other.0))
    }
}

impl Neg for Frame {
    type Output = Self;

    fn neg(self) -> Self {
        Self(self.0.saturating_neg())
    }
}

impl AddAssign for Frame {
    fn add_assign(&mut self, other: Self) {
        *self = *self + other;
    }
}

impl SubAssign for Frame {
    fn sub_assign(&mut self, other: Self) {
        *self = *self - other;
    }
}

impl fmt::Display for Frame {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// Frames from start up to, but not including, end.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Range {
    pub start: Frame,
    pub end: Frame,
}

impl Range {
    pub const ALL: Self = Self::new(Frame::ZERO, Frame::NEVER);

    pub const fn new(start: Frame, end: Frame) -> Self {
        Self { start, end }
    }

    pub fn at(start: Frame, length: Frame) -> Self {
        Self::new(start, start + length)
    }

    /// From MLT's `in` and `out`.
    pub fn inclusive(first: Frame, last: Frame) -> Self {
        Self::new(first, last + Frame::ONE)
    }

    /// MLT's `out`.
    pub fn last(self) -> Frame {
        self.end - Frame::ONE
    }

    pub fn length(self) -> Frame {
        self.end - self.start
    }

    pub fn middle(self) -> Frame {
        self.start + Frame(self.length().0 / 2)
    }

    pub fn is_empty(self) -> bool {
        self.end <= self.start
    }

    pub fn contains(self, frame: Frame) -> bool {
        self.start <= frame && frame < self.end
    }

    /// Whether a cut just before `frame` leaves some of this range on each side.
    pub fn straddles(self, frame: Frame) -> bool {
        self.start < frame && frame < self.end
    }

    pub fn overlap(self, other: Self) -> Option<Self> {
        Some(Self::new(self.start.max(other.start), self.end.min(other.end))).filter(|shared| !shared.is_empty())
    }

    /// The frames of `ranges`, in order and in as few ranges as they need.
    pub fn merged(ranges: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut ranges: Vec<_> = ranges.into_iter().filter(|range| !range.is_empty()).collect();
        ranges.sort();
        ranges.dedup_by(|next, last| {
            let touches = next.start <= last.end;
            if touches {
                last.end = last.end.max(next.end);
            }
            touches
        });
        ranges
    }

    pub fn shifted(self, by: Frame) -> Self {
        Self::new(self.start + by, self.end + by)
    }
}

impl fmt::Display for Range {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}..{}", self.start, self.end)
    }
}
