//! Placing and swapping sound alone. Neither verb moves any other clip.

use super::prelude::*;
use super::replace_clip::with_source;
use crate::edit::place::Placement;

/// Places sound in a gap, or after the end, of an audio track.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct InsertAudioClip {
    track_id: String,
    source_id: String,
    at: Frame,
    source_in: Frame,
    source_out: Frame,
}

impl Operation for InsertAudioClip {
    const NAME: &str = "insert_audio_clip";
    const EXAMPLE: &str = r#"{"trackId": "A2", "sourceId": "source2", "at": 250, "sourceIn": 0, "sourceOut": 50}"#;
    const MAKES: Option<&str> = Some("the clip");

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let track = editor.editable_track_of(TrackKind::Audio, &self.track_id)?;
        let (source, shown) = (editor.find_source(&self.source_id)?, Range::new(self.source_in, self.source_out));
        editor.ensure_usable(source, TrackKind::Audio, shown)?;
        let id = editor.place_source(source.id, &[track], self.at, shown, Placement::Gap, &[])?;
        Ok(format!("Placed {} at {}", editor.describe(editor.locate(id)?), Range::at(self.at, shown.length())))
    }
}

/// Gives an audio clip another source, in the same place and length. Its effects and its link stay.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReplaceAudioClip {
    clip_id: String,
    source_id: String,
    source_in: Frame,
}

impl Operation for ReplaceAudioClip {
    const NAME: &str = "replace_audio_clip";
    const EXAMPLE: &str = r#"{"clipId": "clip1", "sourceId": "source2", "sourceIn": 0}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let place = editor.editable_half(TrackKind::Audio, &self.clip_id)?;
        let (source, described) = (editor.find_source(&self.source_id)?, editor.describe(place));
        let words = format!("Replaced the sound of {described} with {}", source.name());
        let (source, shown) = (source.id, Range::at(self.source_in, editor.clip(place).length()));
        let clip = with_source(editor, place, source, shown)?;
        *editor.clip_mut(place) = clip;
        Ok(words)
    }
}
