//! Removing and inserting time.
//!
//! ```text
//! V1  [aaa··aa][bbb]   ripple_delete   [aaa][aa][bbb]    remove_ranges   [aaa][aa][bbb]
//! A1  [cccc··cccc]           →         [cccc][cccc]          on V1       [cccccccccc]
//! ```

use super::prelude::*;

/// Removes ranges from every unlocked track and closes up. Mixes, compositions, keyframes, guides
/// and subtitles follow, and every frame that remains looks and sounds as it did.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RippleDelete {
    /// In any order, without overlap, in the frames before this operation.
    ranges: Option<List<Range, 10_000>>,
    /// In place of ranges: the pauses that timeline_analyze found at this revision.
    analysis_id: Option<String>,
    /// Tracks that stay put, such as a music bed.
    #[serde(default)]
    except_tracks: Vec<String>,
}

impl Operation for RippleDelete {
    const NAME: &str = "ripple_delete";
    const EXAMPLE: &str = r#"{"ranges": [{"start": 25, "end": 50}], "exceptTracks": ["A2"]}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let ranges = match (self.ranges, self.analysis_id) {
            (Some(ranges), None) => ranges.into_vec(),
            (None, Some(id)) => editor.host.silences(&id, editor.timeline())?,
            _ => {
                return Err(error!(InvalidArgument, "ranges: give either ranges or analysisId").with("field", "ranges"));
            }
        };
        let removed = describe(&ranges);
        editor.ripple(&TimeMap::removing_all(ranges, editor.extent().end)?, &self.except_tracks)?;
        Ok(format!("Removed {removed} from all tracks{}", sparing(&self.except_tracks)))
    }
}

/// Removes ranges, across clips and gaps, from one track and closes up on that track only.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RemoveRanges {
    track_id: String,
    /// In any order, without overlap, in the frames before this operation.
    ranges: List<Range, 1_000>,
    /// Go ahead even if that pulls picture and sound apart.
    #[serde(default)]
    allow_desync: bool,
}

impl Operation for RemoveRanges {
    const NAME: &str = "remove_ranges";
    const EXAMPLE: &str = r#"{"trackId": "A2", "ranges": [{"start": 25, "end": 50}]}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let track = editor.editable_track(&self.track_id)?;
        let (removed, label) = (describe(&self.ranges), editor.label(track));
        let map = TimeMap::removing_all(self.ranges.into_vec(), editor.track(track).duration())?;
        let survives = editor.track(track).clips.iter().any(|clip| map.span(clip.range()).is_some());
        ensure!(survives, EmptyTrack, "that would remove every clip on {label}; use remove_clip if you mean it");
        if !self.allow_desync {
            let changes = |place: Place, clip: &Clip| place.track == track && !map.leaves_alone(clip.range());
            let in_sync = editor.ensure_in_sync(changes, |place| place.track != track);
            in_sync.map_err(|error| error.with_advice("use ripple_delete to cut both, or give allowDesync"))?;
        }
        editor.ripple_tracks(&[track], &map)?;
        Ok(format!("Removed {removed} from {label}"))
    }
}

/// Opens a gap on every unlocked track, splitting the clips that lie there.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct InsertGap {
    at: Frame,
    duration_frames: Length,
    #[serde(default)]
    except_tracks: Vec<String>,
}

impl Operation for InsertGap {
    const NAME: &str = "insert_gap";
    const EXAMPLE: &str = r#"{"at": 25, "durationFrames": 50}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let length = self.duration_frames.into();
        editor.ripple(&TimeMap::inserting(self.at, length), &self.except_tracks)?;
        Ok(format!("Opened a gap at {} on all tracks{}", Range::at(self.at, length), sparing(&self.except_tracks)))
    }
}

fn describe(ranges: &[Range]) -> String {
    let frames = ranges.iter().fold(Frame::ZERO, |sum, range| sum + range.length());
    let first: Vec<_> = ranges.iter().take(5).map(Range::to_string).collect();
    let more =
        if ranges.len() > first.len() { format!(" and {} more", ranges.len() - first.len()) } else { String::new() };
    format!("{frames} frames ({}{more})", first.join(", "))
}

fn sparing(tracks: &[String]) -> String {
    if tracks.is_empty() { String::new() } else { format!(" but {:.200}", tracks.join(", ")) }
}
