//! ```text
//! [aa][bbb]  →      [bbb] [aa]
//! ```

use super::prelude::*;
use crate::edit::place::Placement;
use crate::project::{ClipId, GroupId, Sequence};

/// Moves a clip with its linked partner and its group, leaving a gap. A mix with a clip that stays
/// behind becomes a plain cut first. The subtitles of a picture with its sound go along; guides stay.
/// To reorder, use mode insert, then ripple_delete on the gap.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct MoveClip {
    clip_id: String,
    /// The clip's new start.
    at: Frame,
    /// Another track of the same kind.
    track_id: Option<String>,
    #[serde(default)]
    mode: Placement,
    /// False moves this clip alone, out of its pair and its group.
    linked: Option<bool>,
    #[serde(default)]
    except_tracks: Vec<String>,
}

impl Operation for MoveClip {
    const NAME: &str = "move_clip";
    const EXAMPLE: &str = r#"{"clipId": "clip1", "at": 300}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let pair = editor.editable_pair(&self.clip_id, self.linked)?;
        let (id, described, kind) =
            (editor.clip(pair[0]).id, editor.describe(pair[0]), editor.track(pair[0].track).kind);
        let target = self.track_id.map(|id| editor.editable_track_of(kind, &id)).transpose()?;
        let target = target.filter(|target| *target != pair[0].track);
        let destinations = destinations(editor, &pair, target);
        let destination =
            |id: ClipId, from: usize| destinations.iter().find(|it| it.0 == id).and_then(|it| it.1).unwrap_or(from);
        if self.linked == Some(false) {
            let clip = editor.clip_mut(pair[0]);
            (clip.link, clip.group) = (None, None);
        }

        let root = editor.clip(pair[0]).group.map(|group| editor.timeline().root_group(group));
        let parents = editor.timeline().clone();
        let in_group = |group: Option<GroupId>| root.is_some() && group.map(|it| parents.root_group(it)) == root;
        let moves = |clip: &Clip| in_group(clip.group) || destinations.iter().any(|it| it.0 == clip.id);
        let carrier = parents.carrier(0..parents.tracks.len());
        let is_spoken = |range| carrier(range).is_some_and(|clip| clip.link.is_some() && moves(clip));
        if pair.len() > 1 {
            editor.timeline().subtitles.ensure_movable()?;
        }
        let cues = editor.timeline_mut().subtitles.lift(|cue| in_group(cue.group) || is_spoken(cue.range));
        let moving = |timeline: &Sequence| -> Vec<_> {
            timeline.clips().filter(|(_, clip)| moves(clip)).map(|(place, _)| place).collect()
        };
        let places = moving(&parents);
        let mut joints: Vec<_> = places.iter().flat_map(|&it| [it, Place { index: it.index + 1, ..it }]).collect();
        joints.dedup();
        for later in joints.into_iter().rev().filter(|it| parents.tracks[it.track].mix_before(it.index).is_some()) {
            // Two mixed clips stay mixed only if they go to the same track together.
            let fate = |clip: &Clip| moves(clip).then(|| destination(clip.id, later.track));
            if fate(parents.clip(later)) != fate(parents.clip(Place { index: later.index - 1, ..later })) {
                editor.unmix(later, Edge::Start);
            }
        }
        let mut lifted = Vec::new();
        for Place { track, index } in moving(editor.timeline()).into_iter().rev() {
            editor.unlocked(track)?;
            let clip = editor.track_mut(track).clips.remove(index);
            lifted.push((editor.unlocked(destination(clip.id, track))?, clip));
        }
        lifted.reverse();

        let start = lifted.iter().find(|(_, clip)| clip.id == id).map_or(self.at, |(_, clip)| clip.start);
        let by = self.at - start;
        lifted.iter_mut().for_each(|(_, clip)| clip.start += by);
        let mut compositions = Vec::new();
        for track in 0..editor.timeline().tracks.len() {
            while let Some(index) = editor.track(track).compositions.iter().position(|it| in_group(it.group)) {
                editor.unlocked(track)?;
                compositions.push((track, editor.track_mut(track).compositions.remove(index)));
            }
        }
        editor.place(lifted, self.mode, &self.except_tracks)?;
        editor.timeline_mut().subtitles.put(cues, by);
        for (track, mut composition) in compositions {
            composition.set_range(composition.range().shifted(by), editor.fps);
            super::compositions::put(editor, track, composition)?;
        }
        Ok(format!("Moved {described} to frame {} on {}", self.at, editor.label(target.unwrap_or(pair[0].track))))
    }
}

/// The new track of each half, if it has one. The other kind goes to the mirror track, and further
/// sounds keep their distance.
fn destinations(editor: &Editor, pair: &[Place], target: Option<usize>) -> Vec<(ClipId, Option<usize>)> {
    let kind = |track: usize| editor.timeline().tracks.get(track).map(|track| track.kind);
    let destination = |half: &Place| {
        let first = pair.iter().find(|first| kind(first.track) == kind(half.track))?;
        let to = if *first == pair[0] { target? } else { editor.mirror_track(target?)? };
        (half.track + to).checked_sub(first.track).filter(|to| kind(*to) == kind(half.track))
    };
    pair.iter().map(|half| (editor.clip(*half).id, destination(half))).collect()
}
