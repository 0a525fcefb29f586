//! ```text
//!                                    with ripple
//! [aa][bbb][cc]  →  [aa]     [cc]    [aa][cc]
//! ```

use super::prelude::*;

/// Removes a clip and its linked partner. Their mixes become plain cuts first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RemoveClip {
    clip_id: String,
    /// Close the gap: all that follows moves up, on every unlocked track. No other clip is cut.
    #[serde(default)]
    ripple: bool,
    /// False leaves the partner.
    linked: Option<bool>,
    #[serde(default)]
    except_tracks: Vec<String>,
}

impl Operation for RemoveClip {
    const NAME: &str = "remove_clip";
    const EXAMPLE: &str = r#"{"clipId": "clip1", "ripple": true}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let pair = editor.editable_pair(&self.clip_id, self.linked)?;
        let described = editor.describe(pair[0]);
        let ids: Vec<_> = pair.iter().map(|half| editor.clip(*half).id).collect();
        let places = ids.into_iter().map(|id| editor.unmix_both(id)).collect::<Result<Vec<_>>>()?;
        // Halves that differ close only as much as the shortest leaves.
        let gap =
            places.iter().map(|half| editor.clip(*half).length()).min().filter(|_| self.ripple).unwrap_or_default();
        let rewrites = places.into_iter().map(|half| (half, None)).collect();
        editor.slide(rewrites, |old| Shift::at(old.end, -gap), &self.except_tracks)?;
        Ok(format!("Removed {described}{}", if self.ripple { " and closed the gap" } else { "" }))
    }
}
