//! The state of a session in a few lines, as most replies give it.

use super::prelude::*;
use crate::project::{Sequence, SourceId, TrackId, TrackKind};
use crate::store::{Session, Snapshot};
use crate::time::Fps;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Summary<Contents = NoContents> {
    session_id: String,
    revision: u64,
    document_version: String,
    fps: Fps,
    width: u32,
    height: u32,
    /// Where the last clip ends.
    duration: Frame,
    sequence_id: SourceId,
    sequence_count: usize,
    /// In file order: A2, A1, V1, V2.
    tracks: Vec<TrackSummary<Contents>>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct NoContents {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct TrackSummary<Contents> {
    id: TrackId,
    label: String,
    name: String,
    kind: TrackKind,
    locked: bool,
    /// Or hidden.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    muted: bool,
    duration: Frame,
    clip_count: usize,
    #[serde(flatten)]
    contents: Contents,
}

impl Summary {
    /// Of the sequence with this id, or the active one.
    pub fn of(session: &Session, snapshot: &Snapshot, sequence: Option<&str>) -> Result<Self> {
        let sequence = &snapshot.project.sequences[find_sequence(&snapshot.project, sequence)?];
        Ok(Summary::new(session, snapshot, sequence, |_| NoContents {}))
    }
}

impl<Contents> Summary<Contents> {
    pub fn new(
        session: &Session,
        snapshot: &Snapshot,
        sequence: &Sequence,
        mut contents: impl FnMut(usize) -> Contents,
    ) -> Self {
        let project = &snapshot.project;
        let tracks = sequence.tracks.iter().enumerate().map(|(index, track)| TrackSummary {
            id: track.id,
            label: sequence.label(index),
            name: track.name().into_owned(),
            kind: track.kind,
            locked: track.is_locked(),
            muted: track.is_muted(),
            duration: track.duration(),
            clip_count: track.clips.len(),
            contents: contents(index),
        });
        Self {
            session_id: session.id.to_string(),
            revision: snapshot.revision,
            document_version: project.version().to_owned(),
            fps: project.fps(),
            width: project.size().0,
            height: project.size().1,
            duration: sequence.duration(),
            sequence_id: sequence.id,
            sequence_count: project.sequences.len(),
            tracks: tracks.collect(),
        }
    }
}
