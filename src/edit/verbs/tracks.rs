//! Tracks, and new sequences.

use super::prelude::*;
use crate::project::{Onto, Track};

const MAX_TRACKS: usize = 256;
const MAX_SEQUENCES: usize = 1_000;

/// Adds a track: a video track on top, or an audio track at the bottom, so other labels stay.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AddTrack {
    kind: TrackKind,
    name: Option<Text>,
    /// Put it just above this track, which is of the same kind, instead.
    above_track_id: Option<String>,
}

impl Operation for AddTrack {
    const NAME: &str = "add_track";
    const EXAMPLE: &str = r#"{"kind": "audio", "name": "Music", "as": "music"}"#;
    const MAKES: Option<&str> = Some("the track");

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let count = editor.timeline().tracks.len();
        ensure!(count < MAX_TRACKS, InputLimit, "a sequence has at most {MAX_TRACKS} tracks");
        let below = self.above_track_id.map(|id| editor.find_track(&id)).transpose()?;
        let same_kind = below.is_none_or(|below| editor.track(below).kind == self.kind);
        ensure!(same_kind, InvalidArgument, "aboveTrackId: give another {} track", self.kind.word());
        let index = below.map_or(if self.kind == TrackKind::Video { count } else { 0 }, |below| below + 1);

        let mut track = Track::new(self.kind, &mut editor.project.ids);
        if let Some(name) = &self.name {
            track.set_name(name);
        }
        editor.make(track.id);
        editor.timeline_mut().tracks.insert(index, track);
        Ok(format!("Added the track {}", editor.label(index)))
    }
}

/// Renames, mutes or hides, or locks a track. What is left out stays.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetTrack {
    track_id: String,
    name: Option<Text>,
    /// Silences an audio track, or hides a video track.
    muted: Option<bool>,
    locked: Option<bool>,
}

impl Operation for SetTrack {
    const NAME: &str = "set_track";
    const EXAMPLE: &str = r#"{"trackId": "A2", "name": "Music", "locked": true}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let index = editor.find_track(&self.track_id)?;
        let (mut done, track) = (vec![format!("Set {}", editor.label(index))], editor.track_mut(index));
        if let Some(name) = &self.name {
            track.set_name(name);
            done.push(format!("named \"{:.80}\"", &**name));
        }
        if let Some(muted) = self.muted {
            track.set_muted(muted);
            done.push(if muted { "muted" } else { "not muted" }.to_owned());
        }
        if let Some(locked) = self.locked {
            track.set_locked(locked);
            done.push(if locked { "locked" } else { "unlocked" }.to_owned());
        }
        Ok(done.join(", "))
    }
}

/// Removes a track with all that is on it. Linked partners on other tracks stay.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RemoveTrack {
    track_id: String,
}

impl Operation for RemoveTrack {
    const NAME: &str = "remove_track";
    const EXAMPLE: &str = r#"{"trackId": "A2"}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let index = editor.editable_track(&self.track_id)?;
        let label = editor.label(index);
        let tracks = &mut editor.timeline_mut().tracks;
        let removed = tracks.remove(index);
        let has_kin = tracks.iter().any(|track| track.kind == removed.kind);
        ensure!(
            has_kin,
            InvalidArgument,
            "trackId: {label} is the last {} track; add another first",
            removed.kind.word()
        );
        for composition in tracks.iter_mut().flat_map(|track| track.compositions.iter_mut()) {
            if composition.onto == Onto::Track(removed.id) {
                composition.onto = Onto::TrackBelow;
            }
        }
        Ok(format!("Removed the track {label} and its {} clips", removed.clips.len()))
    }
}

/// Adds an empty sequence with the tracks A2, A1, V1 and V2. Give its id as an operation's
/// sequenceId to fill it, and as insert_clip's sourceId to nest it.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AddSequence {
    name: Text,
}

impl Operation for AddSequence {
    const NAME: &str = "add_sequence";
    const EXAMPLE: &str = r#"{"name": "Intro", "as": "intro"}"#;
    const MAKES: Option<&str> = Some("the sequence");

    fn apply(self, editor: &mut Editor) -> Result<String> {
        ensure!(
            editor.project.sequences.len() < MAX_SEQUENCES,
            InputLimit,
            "a project has at most {MAX_SEQUENCES} sequences"
        );
        let id = editor.project.add_sequence(&self.name)?;
        editor.make(id);
        Ok(format!("Added the sequence \"{:.80}\" as {id}", &*self.name))
    }
}
