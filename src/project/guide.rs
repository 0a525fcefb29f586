//! Guides: notes on a frame, or a range of frames, of a sequence.

use std::sync::Arc;

use imbl::Vector;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::ids::{GuideId, Ids};
use super::mlt::json_text;
use crate::time::{Frame, Range};

#[derive(Debug, Clone, PartialEq)]
pub struct Guide {
    pub id: GuideId,
    /// Empty for a guide on a single frame.
    pub range: Range,
    pub text: Arc<str>,
    pub category: i64,
    unknown: Arc<Map<String, Value>>,
}

#[derive(Serialize, Deserialize)]
struct Stored {
    #[serde(default)]
    comment: Arc<str>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    duration: Option<i32>,
    pos: i32,
    #[serde(default, rename = "type")]
    category: i64,
    #[serde(flatten)]
    unknown: Arc<Map<String, Value>>,
}

impl Guide {
    pub fn new(id: GuideId, at: Frame) -> Self {
        Self { id, range: Range::new(at, at), text: "".into(), category: 0, unknown: Arc::default() }
    }

    /// In order of position.
    pub(super) fn parse_all(json: &str, ids: &mut Ids) -> serde_json::Result<Vector<Self>> {
        let mut stored: Vec<Stored> = serde_json::from_str(json)?;
        stored.sort_by_key(|guide| guide.pos);
        let guide = |Stored { comment, duration, pos, category, unknown }| {
            let range = Range::at(Frame(pos), Frame(duration.unwrap_or(0).max(0)));
            Self { id: ids.next(), range, text: comment, category, unknown }
        };
        Ok(stored.into_iter().map(guide).collect())
    }

    pub(super) fn write_all(guides: &Vector<Self>) -> String {
        let stored = guides.iter().map(|guide| Stored {
            comment: guide.text.clone(),
            duration: Some(guide.range.length().0).filter(|frames| *frames > 0),
            pos: guide.range.start.0,
            category: guide.category,
            unknown: guide.unknown.clone(),
        });
        json_text(&stored.collect::<Vec<_>>())
    }

    /// Kdenlive keeps one guide a frame, so those that meet are merged and no text is lost.
    pub(super) fn retime_all(guides: &Vector<Self>, place: impl Fn(Range) -> Range) -> Vector<Self> {
        let mut moved: Vec<_> =
            guides.iter().map(|guide| Self { range: place(guide.range), ..guide.clone() }).collect();
        moved.sort_by_key(|guide| guide.range.start);
        moved.dedup_by(|later, kept| {
            let meet = later.range.start == kept.range.start;
            if meet {
                kept.absorb(later);
            }
            meet
        });
        moved.into()
    }

    fn absorb(&mut self, other: &Self) {
        self.range.end = self.range.end.max(other.range.end);
        if self.text.is_empty() {
            self.text = other.text.clone();
        } else if !other.text.is_empty() && other.text != self.text {
            self.text = format!("{} / {}", self.text, other.text).into();
        }
    }
}
