//! ```text
//!             gap             insert           overwrite
//! [aaaa]      [aaaa][nn]      [aa][nn][aa]     [a][nn][a]
//! ```

use super::prelude::*;
use crate::edit::place::Placement;

/// Places any source: media, an image, a title or another sequence. One with picture and sound
/// becomes a linked pair, on V1 and A1, V2 and A2, and so on.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct InsertClip {
    track_id: String,
    source_id: String,
    at: Frame,
    source_in: Option<Frame>,
    /// The source's end by default. An image or a title can be any length.
    source_out: Option<Frame>,
    #[serde(default)]
    mode: Placement,
    /// False places only the picture, or only the sound.
    linked: Option<bool>,
    /// Tracks that mode insert does not push.
    #[serde(default)]
    except_tracks: Vec<String>,
}

impl Operation for InsertClip {
    const NAME: &str = "insert_clip";
    const EXAMPLE: &str =
        r#"{"trackId": "V1", "sourceId": "source2", "at": 250, "sourceIn": 25, "sourceOut": 75, "as": "shot"}"#;
    const MAKES: Option<&str> = Some("the clip on trackId");

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let track = editor.editable_track(&self.track_id)?;
        let (source, kind) = (editor.find_source(&self.source_id)?, editor.track(track).kind);
        let shown = Range::new(self.source_in.unwrap_or_default(), self.source_out.unwrap_or(source.duration()));
        editor.ensure_usable(source, kind, shown)?;

        let mirror = editor.mirror_track(track).filter(|_| self.linked != Some(false) && source.has(kind.other()));
        let mirror = mirror.map(|mirror| editor.unlocked(mirror)).transpose()?;
        let tracks: Vec<_> = [track].into_iter().chain(mirror).collect();
        let id = editor.place_source(source.id, &tracks, self.at, shown, self.mode, &self.except_tracks)?;
        Ok(format!("Placed {} at {}", editor.describe(editor.locate(id)?), Range::at(self.at, shown.length())))
    }
}
