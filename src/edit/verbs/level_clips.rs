//! Making clips equally loud.

use super::effects::Target;
use super::prelude::*;

/// No clip is raised until its peak passes this, in dB.
const CEILING: f64 = -1.0;

/// Sets the gain of a clip, or of each clip on an audio track, so that it has a target loudness
/// before the track's volume. Gain stops short where a peak would pass -1 dB, and at +20 dB; changes says where.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct LevelClips {
    /// A clip, or an audio track.
    target: String,
    /// -16 by default.
    lufs: Option<Real<-60, -5>>,
}

impl Operation for LevelClips {
    const NAME: &str = "level_clips";
    const EXAMPLE: &str = r#"{"target": "A1", "lufs": -16}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let (target, fps) = (self.lufs.map_or(-16.0, Real::get), editor.fps);
        let found = Target::find(editor, &self.target)?;
        let places = if let Target::Clip(_) = found {
            vec![editor.editable_half(TrackKind::Audio, &self.target)?]
        } else {
            let track = editor.editable_track_of(TrackKind::Audio, &self.target)?;
            (0..editor.track(track).clips.len()).map(|index| Place { track, index }).collect()
        };
        let mut short = 0;
        for place in places {
            let (id, mut clip) = (editor.clip(place).id, editor.clip(place).clone());
            clip.set_gain_db(0.0, fps);
            let Some((loudness, peak)) = editor.host.loudness(&editor.project, &clip)? else {
                editor
                    .note(Subject::Effects, format_args!("{id} is silent or too short to measure, and stays as it is"));
                continue;
            };
            let wanted = target - loudness;
            let allowed = wanted.min(CEILING - peak).clamp(-60.0, 20.0);
            if (wanted - allowed).abs() > 0.05 {
                short += 1;
                editor.note(Subject::Effects, format_args!("{id} reaches only {:.1} LUFS", target + allowed - wanted));
            }
            editor.clip_mut(place).set_gain_db((allowed * 100.0).round() / 100.0, fps);
        }
        let but = if short > 0 { format!(", which {short} clips do not reach") } else { String::new() };
        Ok(format!("Levelled {} to {target} LUFS{but}", found.describe(editor)))
    }
}
