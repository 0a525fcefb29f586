//! ```text
//! [abcdef][xy]  →  [ace]   [xy]     at speed 2
//! ```

use super::prelude::*;
use crate::project::SourceKind;

/// Plays the same stretch of audio or video, and its linked partner, at another speed. The clip
/// keeps its start, and its keyframes, compositions, subtitles and guides stretch with it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetSpeed {
    clip_id: String,
    /// 1 is normal, 2 twice as fast, -1 backwards. At least 0.01 either way.
    speed: Real<-100, 100>,
    /// True by default.
    keep_pitch: Option<bool>,
    /// Move all that starts later, on every unlocked track, to fit the new length. No other clip is cut.
    #[serde(default)]
    ripple: bool,
    #[serde(default)]
    except_tracks: Vec<String>,
}

impl Operation for SetSpeed {
    const NAME: &str = "set_speed";
    const EXAMPLE: &str = r#"{"clipId": "clip1", "speed": 2, "ripple": true}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let speed = (self.speed.get() * 1e6).round() / 1e6;
        ensure!(speed.abs() >= 0.01, InvalidArgument, "speed: {speed} is too slow; the least is 0.01");
        let pair = editor.editable_pair(&self.clip_id, None)?;
        let (old, described) = (editor.clip(pair[0]).range(), editor.describe(pair[0]));
        let (mut rewrites, mut length) = (Vec::new(), None);
        for &half in &pair {
            let mut clip = editor.clip(half).clone();
            ensure!(
                editor.project.source(clip.source).is_some_and(|source| source.kind() == SourceKind::Media),
                UnsupportedEdit,
                "{described} is not from an audio or video file, so its speed cannot be set here"
            );
            editor.ensure_not_remapped(&clip)?;
            ensure!(
                clip.range() == old,
                LinkedClips,
                "{described} and its partner cover different frames; trim them alike, or part them with ungroup_clips"
            );
            editor.project.set_speed(&mut clip, speed, self.keep_pitch != Some(false));
            length = length.or(Some(clip.length()));
            rewrites.push((half, Some(clip)));
        }
        let length = length.unwrap_or(old.length());
        if self.ripple {
            editor.slide(rewrites, |old| Shift::stretching(old, length), &self.except_tracks)?;
        } else {
            stretch_inside(editor, &pair, length)?;
            editor.rewrite_in_place(rewrites)?;
        }
        Ok(format!("Set the speed of {described} to {speed}"))
    }
}

/// Stretches the compositions that lie over the clips and, for a picture with its sound, the guides and subtitles.
fn stretch_inside(editor: &mut Editor, pair: &[Place], length: Frame) -> Result<()> {
    let (old, fps) = (editor.clip(pair[0]).range(), editor.fps);
    let (stretch, unchanged) = (TimeMap::stretching(old, length), TimeMap::delaying(Frame::ZERO));
    // What runs on well past the clip is timed with other clips too, and those stay.
    let along = |range: Range| {
        if old.contains(range.middle()) && fps.seconds(range.end - old.end) <= 1.0 { &stretch } else { &unchanged }
    };
    for half in pair {
        editor.track_mut(half.track).retime_compositions(along, fps);
    }
    if pair.len() == 1 {
        return Ok(());
    }
    let (before, link) = (editor.timeline().clone(), editor.clip(pair[0]).link);
    let carrier = before.carrier(0..before.tracks.len());
    editor.retime_marks(
        |range| if carrier(range).is_some_and(|clip| clip.link == link) { along(range) } else { &unchanged },
    )
}
