//! ```text
//! [aaaaa][bbbbb]  →  [aaa╳╳╳╳bbb]     both clips reach past the cut, so nothing moves
//! ```

use std::sync::Arc;

use super::prelude::*;
use super::trim_clip::touching;
use crate::edit::cut::plain_cut;
use crate::project::Mix;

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
        Joint::at(editor, pair[0])?;
        let joined = pair.iter().filter(|half| touching(editor, **half, Edge::Start).is_some());
        let joined: Vec<_> = joined.map(|half| editor.clip(*half).id).collect();
        if self.ripple {
            move_up(editor, &pair, length)?;
        }
        let joints = joined.into_iter().map(|id| Joint::at(editor, editor.locate(id)?)).collect::<Result<Vec<_>>>()?;
        let [room_before, room_after] =
            [0, 1].map(|side| joints.iter().map(|it| it.room[side]).fold(length, Frame::min));
        ensure!(
            room_before + room_after >= length,
            InvalidSourceRange,
            "a mix needs source frames beyond the cut, and there is room for {room_before} before {described} and \
             {room_after} after the clip before it; give ripple to overlap the clips instead, or shorten the mix"
        );
        let before = Frame(length.0 / 2).clamp(length - room_after, room_before);
        for Joint { earlier, later, reach, .. } in joints {
            let moves = [(later, Edge::Start, reach[0] - before), (earlier, Edge::End, length - before - reach[1])];
            for (place, edge, by) in moves.into_iter().filter(|(.., by)| *by != Frame::ZERO) {
                *editor.clip_mut(place) = editor.trimmed(editor.clip(place), edge, by)?;
            }
            editor.clip_mut(later).mix =
                Some(mix_of(editor.clip(later), editor.track(later.track).kind, length - before));
        }
        editor.make(id);
        Ok(format!("Crossfaded into {described} over {length} frames"))
    }
}

/// Where two clips meet. Each pair of lengths is before the cut, and after it.
struct Joint {
    earlier: Place,
    later: Place,
    /// How far their mix reaches now, and how far one can.
    reach: [Frame; 2],
    room: [Frame; 2],
}

impl Joint {
    fn at(editor: &Editor, later: Place) -> Result<Self> {
        let (track, label) = (editor.track(later.track), editor.label(later.track));
        ensure!(
            track.can_mix(),
            UnsupportedEdit,
            "{label} is of an old kind that holds no mixes; save the project once in Kdenlive"
        );
        let earlier = touching(editor, later, Edge::Start);
        let earlier =
            earlier.ok_or_else(|| error!(InvalidArgument, "no clip ends where {} starts", editor.describe(later)))?;
        let (first, second) = (editor.clip(earlier), editor.clip(later));
        let cut = plain_cut(first, second).unwrap_or(second.start);
        // Each clip keeps a frame outside this mix, and two mixes never overlap.
        let start = track.mix_before(earlier.index).map_or(first.start + Frame::ONE, |mix| mix.end);
        let end = track.mix_before(later.index + 1).map_or(second.end() - Frame::ONE, |mix| mix.start);
        let reach = [cut - second.start, first.end() - cut];
        let room = [
            (reach[0] + editor.spare(second, Edge::Start)).min(cut - start),
            (reach[1] + editor.spare(first, Edge::End)).min(end - cut),
        ];
        Ok(Self { earlier, later, reach, room })
    }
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
    editor.slide(rewrites, |old| Shift::at(old.start, shift), &[])
}

/// The mix that leads into `clip`, or else a crossfade.
fn mix_of(clip: &Clip, kind: TrackKind, after_cut: Frame) -> Arc<Mix> {
    Arc::new(clip.mix.as_ref().map_or_else(|| Mix::crossfade(kind, after_cut), |mix| mix.with_after_cut(after_cut)))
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
