//! Guides. A frame holds at most one, so its frame names it.

use super::prelude::*;
use crate::project::Guide;

/// Adds a guide, or changes the one on that frame.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetGuide {
    at: Frame,
    text: Text,
    /// Makes it a range guide.
    duration_frames: Option<Frame>,
    /// The number of one of the project's guide categories, which gives its colour.
    category: Option<Int<0, 1_000>>,
}

impl Operation for SetGuide {
    const NAME: &str = "set_guide";
    const EXAMPLE: &str = r#"{"at": 100, "text": "Chapter 2"}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let found = editor.timeline().guides.binary_search_by_key(&self.at, |guide| guide.range.start);
        let mut guide = match found {
            Ok(index) => editor.timeline_mut().guides.remove(index),
            Err(_) => Guide::new(editor.project.ids.next(), self.at),
        };
        guide.text = (*self.text).into();
        guide.range.end = self.duration_frames.map_or(guide.range.end, |length| self.at + length);
        guide.category = self.category.map_or(guide.category, |category| category.get().into());
        editor.timeline_mut().guides.insert(found.unwrap_or_else(|index| index), guide);
        Ok(format!("Set the guide \"{:.80}\" at frame {}", &*self.text, self.at))
    }
}

/// Removes the guide on a frame.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RemoveGuide {
    at: Frame,
}

impl Operation for RemoveGuide {
    const NAME: &str = "remove_guide";
    const EXAMPLE: &str = r#"{"at": 100}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let guides = &mut editor.timeline_mut().guides;
        let found = guides.binary_search_by_key(&self.at, |guide| guide.range.start);
        let index = found.map_err(|_| error!(UnknownTarget, "at: no guide is on frame {}", self.at))?;
        Ok(format!("Removed the guide \"{:.80}\" at frame {}", guides.remove(index).text, self.at))
    }
}
