//! Ids of the things in a project. None is ever given out twice in a session.

use std::borrow::Cow;
use std::fmt;
use std::num::NonZeroU32;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use crate::bounded::inline_schema;

pub trait Id: Copy + Eq + fmt::Display {
    const PREFIX: &str;
    const COUNTER: usize;

    fn from_number(number: NonZeroU32) -> Self;
    fn number(self) -> u32;

    fn parse(text: &str) -> Option<Self> {
        let id = Self::from_number(text.strip_prefix(Self::PREFIX)?.parse().ok()?);
        (id.to_string() == text).then_some(id)
    }
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident = $prefix:literal;)+) => {
        #[allow(clippy::enum_variant_names, reason = "each is named for its type")]
        enum Counter { $($name,)+ }
        const COUNTERS: usize = [$($prefix),+].len();
        $(
            $(#[$doc])*
            #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
            pub struct $name(NonZeroU32);

            impl Id for $name {
                const PREFIX: &str = $prefix;
                const COUNTER: usize = Counter::$name as usize;

                fn from_number(number: NonZeroU32) -> Self {
                    Self(number)
                }

                fn number(self) -> u32 {
                    self.0.get()
                }
            }

            impl fmt::Display for $name {
                fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                    write!(f, concat!($prefix, "{}"), self.0)
                }
            }

            impl Serialize for $name {
                fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                    serializer.collect_str(self)
                }
            }

            inline_schema!([] $name, |_| {"type": "string"});
        )+
    };
}

ids! {
    ClipId = "clip";
    TrackId = "track";
    /// A bin clip. A sequence is one too, so this is also a sequence's id.
    SourceId = "source";
    CompositionId = "composition";
    /// Shared by the picture and the sound of an A/V pair.
    LinkId = "link";
    GroupId = "group";
    GuideId = "guide";
    CueId = "cue";
    ProducerId = "producer";
}

#[derive(Debug, Clone, Default)]
pub struct Ids {
    issued: [u32; COUNTERS],
    /// The highest number that ends an XML id.
    element: u64,
    /// The highest number of a bin clip or folder, which share one range.
    bin_item: u64,
}

impl Ids {
    pub fn next<I: Id>(&mut self) -> I {
        let issued = &mut self.issued[I::COUNTER];
        let number = NonZeroU32::MIN.saturating_add(*issued);
        *issued = number.get();
        I::from_number(number)
    }

    pub fn has_issued<I: Id>(&self, id: I) -> bool {
        id.number() <= self.issued[I::COUNTER]
    }

    /// An XML id that no element has, such as `filter31`.
    pub(super) fn element(&mut self, name: &str) -> String {
        self.element += 1;
        format!("{name}{}", self.element)
    }

    pub(super) fn reserve_element(&mut self, id: &str) {
        let digits = id.bytes().rev().take_while(u8::is_ascii_digit).count();
        self.element = self.element.max(id[id.len() - digits..].parse::<u32>().unwrap_or(0).into());
    }

    pub(super) fn bin_item(&mut self) -> u64 {
        self.bin_item += 1;
        self.bin_item
    }

    pub(super) fn reserve_bin_item(&mut self, number: &str) {
        self.bin_item = self.bin_item.max(number.parse::<u32>().unwrap_or(0).into());
    }
}
