//! Volume and fades, as effects that Kdenlive shows and edits.

use super::prelude::*;
use crate::project::Fade;

/// Sets a clip's volume and fades; what is left out stays, and 0 removes. Other effects, and volume
/// keyframes, stay. Given a video clip, it acts on the linked sound.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetClipAudio {
    clip_id: String,
    gain_db: Option<Real<-60, 20>>,
    /// 0, or at least 2.
    fade_in_frames: Option<Frame>,
    fade_out_frames: Option<Frame>,
}

impl Operation for SetClipAudio {
    const NAME: &str = "set_clip_audio";
    const EXAMPLE: &str = r#"{"clipId": "clip1", "gainDb": -6, "fadeInFrames": 12, "fadeOutFrames": 25}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let (place, fps) = (editor.editable_half(TrackKind::Audio, &self.clip_id)?, editor.fps);
        if let Some(gain) = self.gain_db {
            editor.clip_mut(place).set_gain_db(gain.get(), fps);
        }
        let fades = set_fades(editor, place, [self.fade_in_frames, self.fade_out_frames])?;
        Ok(format!("Set {} to {} dB, {fades}", editor.describe(place), editor.clip(place).gain_db(fps)))
    }
}

/// Fades a clip's picture from and to black; what is left out stays, and 0 removes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetVideoFades {
    clip_id: String,
    /// 0, or at least 2.
    fade_in_frames: Option<Frame>,
    fade_out_frames: Option<Frame>,
    /// Fade to what lies below, not to black. By default true for titles only.
    transparent: Option<bool>,
}

impl Operation for SetVideoFades {
    const NAME: &str = "set_video_fades";
    const EXAMPLE: &str = r#"{"clipId": "clip1", "fadeInFrames": 12, "fadeOutFrames": 25}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let (place, fps) = (editor.editable_half(TrackKind::Video, &self.clip_id)?, editor.fps);
        let had = Edge::BOTH.map(|edge| editor.clip(place).fade(TrackKind::Video, edge, fps) > Frame::ZERO);
        let fades = set_fades(editor, place, [self.fade_in_frames, self.fade_out_frames])?;
        let source = editor.project.source(editor.clip(place).source);
        let is_title = source.is_some_and(|source| source.kind() == crate::project::SourceKind::Title);
        for (edge, had) in Edge::BOTH.into_iter().zip(had) {
            if let Some(transparent) = self.transparent.or((!had).then_some(is_title)) {
                let mut clip = editor.clip(place).clone();
                editor.project.set_fade_transparent(&mut clip, edge, transparent);
                *editor.clip_mut(place) = clip;
            }
        }
        Ok(format!("Gave {} {fades}", editor.describe(place)))
    }
}

fn set_fades(editor: &mut Editor, place: Place, wanted: [Option<Frame>; 2]) -> Result<String> {
    let (kind, fps, described) = (editor.track(place.track).kind, editor.fps, editor.describe(place));
    let clip = editor.clip_mut(place);
    let [fade_in, fade_out] = [0, 1].map(|side| wanted[side].unwrap_or_else(|| clip.fade(kind, Edge::BOTH[side], fps)));
    for ((edge, length), field) in Edge::BOTH.into_iter().zip(wanted).zip(["fadeInFrames", "fadeOutFrames"]) {
        let Some(length) = length else { continue };
        ensure!(length != Frame::ONE, InvalidArgument, "{field}: a fade is 0 or at least {} frames", Fade::SHORTEST);
        ensure!(
            length == Frame::ZERO || fade_in + fade_out <= clip.length(),
            InvalidArgument,
            "{field}: fades of {fade_in} and {fade_out} frames do not fit the {} of {described}",
            clip.length()
        );
        clip.set_fade(Fade { kind, edge, length }, fps);
    }
    Ok(format!("fades of {fade_in} frames in and {fade_out} out"))
}
