//! ```text
//! [aaaaa][bbbbb]  →  [aaa╳╳╳╳bbb]     both clips reach past the cut, so nothing moves
//! ```

use std::sync::Arc;

use super::prelude::*;
use super::trim_clip::touching;
use crate::project::{ClipId, Mix};

/// Mixes a clip with the one before it, on the linked track too, or changes the length of that
/// mix. It is centred on the cut as far as spare source frames allow, and nothing moves.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AddCrossfade {
    /// The later clip.
    clip_id: String,
    duration_frames: Frames<2>,
    /// Needs no spare frames: the clip, and all that starts later, moves up to overlap the one before.
    #[serde(default)]
    ripple: bool,
}

impl Operation for AddCrossfade {
    const NAME: &str = "add_crossfade";
    const EXAMPLE: &str = r#"{"clipId": "clip2", "durationFrames": 12}"#;
    const MAKES: Option<&str> = Some("the later clip, which holds the mix");

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let (length, pair) = (Frame::from(self.duration_frames), editor.editable_pair(&self.clip_id, None)?);
        let (id, described) = (editor.clip(pair[0]).id, editor.describe(pair[0]));
        ensure!(
            touching(editor, pair[0], Edge::Start).is_some(),
            InvalidArgument,
            "no clip ends where {described} starts"
        );
        let joined = pair.iter().filter(|half| touching(editor, **half, Edge::Start).is_some());
        let joined: Vec<_> = joined.map(|half| (editor.clip(*half).id, editor.clip(*half).mix.clone())).collect();

        let (mut room_before, mut room_after) = (length, length);
        for (id, _) in &joined {
            editor.unmix(editor.locate(*id)?, Edge::Start);
        }
        if self.ripple {
            make_spare(editor, &joined.iter().map(|(id, _)| *id).collect::<Vec<_>>(), length)?;
        }
        for (id, _) in &joined {
            let (before, after) = room(editor, *id)?;
            (room_before, room_after) = (room_before.min(before), room_after.min(after));
        }
        ensure!(
            room_before + room_after >= length,
            InvalidSourceRange,
            "a mix needs source frames beyond the cut, and there is room for {room_before} before {described} and \
             {room_after} after the clip before it; give ripple to overlap the clips instead, or shorten the mix"
        );
        let before = Frame(length.0 / 2).clamp(length - room_after, room_before);
        for (id, old) in joined {
            let later = editor.locate(id)?;
            let earlier = Place { index: later.index - 1, ..later };
            let mix =
                old.map_or_else(|| Mix::crossfade(editor.track(later.track).kind, Frame::ZERO), Arc::unwrap_or_clone);
            *editor.clip_mut(earlier) = editor.trimmed(editor.clip(earlier), Edge::End, length - before)?;
            *editor.clip_mut(later) = editor.trimmed(editor.clip(later), Edge::Start, -before)?;
            editor.clip_mut(later).mix = Some(Arc::new(mix.with_after_cut(length - before)));
        }
        editor.make(id);
        Ok(format!("Crossfaded into {described} over {length} frames"))
    }
}

/// Ripple-trims `length` frames away from the cut at which the clips start, half on each side.
fn make_spare(editor: &mut Editor, clips: &[ClipId], length: Frame) -> Result<()> {
    let before = Frame(length.0 / 2);
    for (edge, by) in [(Edge::End, before - length), (Edge::Start, before)] {
        let side =
            |id: &ClipId| editor.locate(*id).map(|it| Place { index: it.index - usize::from(edge == Edge::End), ..it });
        let places = clips.iter().map(side).collect::<Result<Vec<_>>>()?;
        editor.ripple_trim(&places, edge, by, &[])?;
    }
    Ok(())
}

/// How far a mix can reach before and after the plain cut at which a clip starts.
fn room(editor: &Editor, id: ClipId) -> Result<(Frame, Frame)> {
    let later = editor.locate(id)?;
    let track = editor.track(later.track);
    let earlier = touching(editor, later, Edge::Start).filter(|_| track.can_mix()).ok_or_else(|| {
        error!(
            UnsupportedEdit,
            "{} is of an old kind that holds no mixes; save the project once in Kdenlive",
            editor.label(later.track)
        )
    })?;
    // Each clip keeps a frame outside this mix, and two mixes never overlap.
    let unmixed = |place: Place, mix: usize| {
        editor.clip(place).length() - track.mix_before(mix).map_or(Frame::ONE, Range::length)
    };
    Ok((
        editor.spare(editor.clip(later), Edge::Start).min(unmixed(earlier, earlier.index)),
        editor.spare(editor.clip(earlier), Edge::End).min(unmixed(later, later.index + 1)),
    ))
}

/// Turns the mix into a clip, on the linked track too, back into a plain cut.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RemoveCrossfade {
    /// The later clip.
    clip_id: String,
}

impl Operation for RemoveCrossfade {
    const NAME: &str = "remove_crossfade";
    const EXAMPLE: &str = r#"{"clipId": "clip2"}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let pair = editor.editable_pair(&self.clip_id, None)?;
        let described = editor.describe(pair[0]);
        ensure!(editor.clip(pair[0]).mix.is_some(), UnknownTarget, "{described} has no mix with the clip before it");
        pair.into_iter().for_each(|half| editor.unmix(half, Edge::Start));
        Ok(format!("Removed the crossfade into {described}"))
    }
}
