//! ```text
//!                plain          ripple        roll           slip
//! [abcd][wxyz]   [ab]  [wxyz]   [ab][wxyz]    [ab][uvwxyz]   [cdef][wxyz]
//! ```

use super::prelude::*;
use crate::time::Offset;

/// Moves one edge of a clip and its linked partner, or slips them. A fade goes with its edge.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct TrimClip {
    clip_id: String,
    /// Not needed for slip.
    edge: Option<Edge>,
    /// Frames to move the edge by, or to slip by: later is positive, earlier negative.
    by: Offset,
    #[serde(default)]
    mode: Mode,
    /// False leaves the partner as it is.
    linked: Option<bool>,
    #[serde(default)]
    except_tracks: Vec<String>,
}

/// plain (default) moves only the edge; ripple also moves all that follows; roll moves the cut between two clips; slip shows other frames in the same place.
#[derive(Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Mode {
    #[default]
    Plain,
    Ripple,
    Roll,
    Slip,
}

impl Operation for TrimClip {
    const NAME: &str = "trim_clip";
    const EXAMPLE: &str = r#"{"clipId": "clip1", "edge": "end", "by": -10, "mode": "ripple"}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let pair = editor.editable_pair(&self.clip_id, self.linked)?;
        let (by, described) = (Frame::from(self.by), editor.describe(pair[0]));
        if self.mode == Mode::Slip {
            for half in pair {
                *editor.clip_mut(half) = editor.slipped(editor.clip(half), by)?;
            }
            return Ok(format!("Slipped {described} by {by} frames"));
        }
        let edge = self.edge.ok_or_else(|| error!(InvalidArgument, "edge: give start or end").with("field", "edge"))?;
        if self.mode == Mode::Ripple {
            editor.ripple_trim(&pair, edge, by, &self.except_tracks)?;
        }
        for &half in pair.iter().filter(|_| self.mode != Mode::Ripple) {
            let neighbour = touching(editor, half, edge).filter(|_| self.mode == Mode::Roll);
            let is_lone = self.mode == Mode::Roll && neighbour.is_none() && half == pair[0];
            ensure!(!is_lone, InvalidArgument, "mode: no clip touches that edge of {described}");
            for (place, edge) in [(half, edge)].into_iter().chain(neighbour.map(|place| (place, edge.opposite()))) {
                *editor.clip_mut(place) = editor.trimmed(editor.clip(place), edge, by)?;
            }
        }
        let side = if edge == Edge::Start { "start" } else { "end" };
        Ok(format!("Trimmed the {side} of {described} by {by} frames"))
    }
}

/// The clip that meets, or mixes with, one edge of the clip at `place`.
pub(super) fn touching(editor: &Editor, place: Place, edge: Edge) -> Option<Place> {
    let index = if edge == Edge::Start { place.index.checked_sub(1)? } else { place.index + 1 };
    let clips = &editor.track(place.track).clips;
    let (earlier, later) = (clips.get(index.min(place.index))?, clips.get(index.max(place.index))?);
    (later.start <= earlier.end()).then_some(Place { index, ..place })
}
