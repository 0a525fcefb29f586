//! ```text
//! [/aaaaaaa\]  →  [/aaa][aaaa\]     each fade stays on its own edge
//! ```

use super::prelude::*;

/// Splits a clip, and its linked partner, in two. Picture and sound stay the same.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SplitClip {
    clip_id: String,
    /// Frames from the clip's start.
    offset: Frame,
}

impl Operation for SplitClip {
    const NAME: &str = "split_clip";
    const EXAMPLE: &str = r#"{"clipId": "clip1", "offset": 25, "as": "rest"}"#;
    const MAKES: Option<&str> = Some("the later piece");

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let pair = editor.editable_pair(&self.clip_id, None)?;
        let (clip, described) = (editor.clip(pair[0]), editor.describe(pair[0]));
        let at = clip.start + self.offset;
        ensure!(
            clip.range().straddles(at),
            InvalidSplit,
            "offset: {described} is {} frames long, so the offset must be above 0 and below that",
            clip.length()
        );
        let crossing = pair.iter().filter(|half| editor.clip(**half).range().straddles(at));
        let tracks: Vec<_> = crossing.map(|half| half.track).collect();
        editor.cut_clips(&tracks, &TimeMap::inserting(at, Frame::ZERO))?;
        let track = editor.track(pair[0].track);
        editor.make(track.clips[track.first_from(at)].id);
        Ok(format!("Split {described} at frame {at}"))
    }
}
