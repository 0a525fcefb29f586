//! ```text
//! voice      ▂▅▇▅▂ ▂▅▂        ▂▇▅
//! music  ───╲__________╱────╲_____╱───
//! ```

use super::prelude::*;
use crate::project::{Ease, Key, number_text};

/// Lowers music while someone speaks, as volume keyframes that stay editable. Duck after cutting
/// the voice; ducking again replaces them.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct DuckMusic {
    /// The music's track.
    track_id: String,
    voice_track_id: String,
    /// -12 by default.
    gain_db: Option<Real<-60, 0>>,
    /// How long the way down, and up, takes; a third of a second by default.
    duration_frames: Option<Length>,
}

impl Operation for DuckMusic {
    const NAME: &str = "duck_music";
    const EXAMPLE: &str = r#"{"trackId": "A2", "voiceTrackId": "A1", "gainDb": -12}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let music = editor.editable_track_of(TrackKind::Audio, &self.track_id)?;
        let voice = editor.find_track(&self.voice_track_id)?;
        let is_voice = voice != music && editor.track(voice).kind == TrackKind::Audio;
        ensure!(is_voice, InvalidArgument, "voiceTrackId: give another audio track than the music's");
        let depth = self.gain_db.map_or(-12.0, Real::get);
        let ramp = self.duration_frames.map_or(editor.fps.nearest_frame(1.0 / 3.0).max(Frame::ONE), Frame::from);

        // Music does not come up for a pause that it would spend going up and down.
        let mut lows: Vec<Range> = Vec::new();
        for speech in editor.host.speech(&editor.project, editor.track(voice))? {
            match lows.last_mut().filter(|last| speech.start - last.end <= ramp.scaled(3.0)) {
                Some(last) => last.end = speech.end,
                None => lows.push(speech),
            }
        }
        if lows.is_empty() {
            let label = editor.label(voice);
            editor.note(Subject::Effects, format_args!("nobody speaks on {label}, so nothing is ducked"));
        }
        for clip in editor.track_mut(music).clips.iter_mut() {
            clip.set_ducking(keys(clip.range(), &lows, ramp, depth));
        }
        Ok(format!(
            "Ducked {} by {depth} dB under {} stretches of {}",
            editor.label(music),
            lows.len(),
            editor.label(voice)
        ))
    }
}

/// The corners of the volume curve that fall on `clip`, from its start; none if it is never lowered.
fn keys(clip: Range, lows: &[Range], ramp: Frame, depth: f64) -> Vec<Key> {
    let first = lows.partition_point(|low| low.end + ramp <= clip.start);
    let near = &lows[first..lows.partition_point(|low| low.start - ramp < clip.end).max(first)];
    let level = |at: Frame| {
        let around = near.iter().skip(near.partition_point(|low| low.end < at).saturating_sub(1)).take(2);
        let distance = around.map(|low| (low.start - at).max(at - low.end).max(Frame::ZERO)).min().unwrap_or(ramp);
        depth * (1.0 - distance.min(ramp).as_f64() / ramp.as_f64())
    };
    let corners = near.iter().flat_map(|low| [clip.start, low.start - ramp, low.start, low.end, low.end + ramp]);
    let on_clip = corners.map(|at| at.clamp(clip.start, clip.last()));
    on_clip.map(|at| Key { at: at - clip.start, ease: Ease::LINEAR, value: number_text(level(at)) }).collect()
}
