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
        joint(editor, pair[0])?;
        let joined = pair.iter().filter(|half| touching(editor, **half, Edge::Start).is_some());
        let joined: Vec<_> = joined.map(|half| editor.clip(*half).clone()).collect();

        if self.ripple {
            move_up(editor, &pair, length)?;
        }
        for clip in &joined {
            editor.unmix(editor.locate(clip.id)?, Edge::Start);
        }
        let (mut room_before, mut room_after) = (length, length);
        for clip in &joined {
            let (before, after) = room(editor, clip.id)?;
            (room_before, room_after) = (room_before.min(before), room_after.min(after));
        }
        ensure!(
            room_before + room_after >= length,
            InvalidSourceRange,
            "a mix needs source frames beyond the cut, and there is room for {room_before} before {described} and \
             {room_after} after the clip before it; give ripple to overlap the clips instead, or shorten the mix"
        );
        let before = Frame(length.0 / 2).clamp(length - room_after, room_before);
        for old in joined {
            let later = editor.locate(old.id)?;
            let earlier = Place { index: later.index - 1, ..later };

            *editor.clip_mut(earlier) = editor.trimmed(editor.clip(earlier), Edge::End, length - before)?;
            *editor.clip_mut(later) = editor.trimmed(editor.clip(later), Edge::Start, -before)?;
            editor.clip_mut(later).mix = Some(mix_of(&old, editor.track(later.track).kind, length - before));
        }
        editor.make(id);
        Ok(format!("Crossfaded into {described} over {length} frames"))
    }
}

/// The clip that ends where `later` starts.
fn joint(editor: &Editor, later: Place) -> Result<Place> {
    touching(editor, later, Edge::Start)
        .ok_or_else(|| error!(InvalidArgument, "no clip ends where {} starts", editor.describe(later)))
}

/// Moves a clip, and all that follows, until it overlaps the one before by `length`. No source frame is lost.
fn move_up(editor: &mut Editor, pair: &[Place], length: Frame) -> Result<()> {
    let overlap = |half: &Place| editor.track(half.track).mix_before(half.index).map_or(Frame::ZERO, Range::length);
    let shift = overlap(&pair[0]) - length;
    let mut rewrites = Vec::new();
    for half in pair {
        let mut clip = editor.clip(*half).clone();
        if let Some(earlier) = touching(editor, *half, Edge::Start).map(|place| editor.clip(place)) {
            let overlap = overlap(half) - shift;
            ensure!(
                overlap < earlier.length().min(clip.length()),
                InvalidSourceRange,
                "{} and {} are too short to overlap by {overlap} frames",
                earlier.id,
                clip.id
            );
            clip.mix = Some(mix_of(&clip, editor.track(half.track).kind, overlap - Frame(overlap.0 / 2)));
        }
        clip.start += shift;
        rewrites.push((*half, Some(clip)));
    }
    editor.slide(rewrites, &Shift::at(editor.clip(pair[0]).start, shift), &[])
}

/// The mix that leads into `clip`, or else a crossfade.
fn mix_of(clip: &Clip, kind: TrackKind, after_cut: Frame) -> Arc<Mix> {
    Arc::new(clip.mix.as_ref().map_or_else(|| Mix::crossfade(kind, after_cut), |mix| mix.with_after_cut(after_cut)))
}

/// How far a mix can reach before and after the plain cut at which a clip starts.
fn room(editor: &Editor, id: ClipId) -> Result<(Frame, Frame)> {
    let later = editor.locate(id)?;
    let (track, label) = (editor.track(later.track), editor.label(later.track));
    ensure!(
        track.can_mix(),
        UnsupportedEdit,
        "{label} is of an old kind that holds no mixes; save the project once in Kdenlive"
    );
    let earlier = joint(editor, later)?;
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
