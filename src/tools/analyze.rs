//! Listening to a track, or watching it.

use std::collections::VecDeque;
use std::sync::Weak;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;
use uuid::Uuid;

use super::page::Page;
use super::prelude::*;
use super::tool::ensure_fitting;
use crate::jobs::{Job, JobState, JobStatus};
use crate::media::{Analyst, Loudness, PauseRules};
use crate::project::{ClipId, Project, Sequence, SourceId, Track, TrackKind};
use crate::store::{Session, Snapshot};

/// How long a call waits before it hands over a job.
const PATIENCE: Duration = Duration::from_secs(20);
const REMEMBERED: usize = 256;

/// Finds pauses (silence), measures loudness per clip and track, or finds cuts inside video
/// (scenes), in timeline frames. Give a silence analysisId to ripple_delete to remove every pause.
/// After 20 s it gives a job for job_status instead.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct TimelineAnalyze {
    session_id: String,
    sequence_id: Option<String>,
    kind: Kind,
    /// An audio track; for scenes, a video track.
    track_id: String,
    /// Silence: by default from each recording's own noise floor.
    threshold_db: Option<Real<-120, 0>>,
    /// Silence: frames kept before speech; 0.15 s by default.
    margin_before: Option<Frame>,
    /// Silence: frames kept after speech; 0.25 s by default.
    margin_after: Option<Frame>,
    /// Silence: the shortest cut, after the margins; 0.25 s by default.
    min_frames: Option<Frame>,
    /// Silence: also where the track has no clip.
    #[serde(default)]
    include_gaps: bool,
    /// Scenes: how different two frames must be; 0.3 by default.
    threshold: Option<Real<0, 1>>,
    /// 100 by default.
    limit: Option<Int<1, 50_000>>,
    cursor: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Silence,
    Loudness,
    Scenes,
}

#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
#[schemars(extend("type" = "object"))]
pub(super) enum Outcome {
    Done(#[schemars(with = "Analysis")] Value),
    Working(JobStatus),
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Analysis {
    analysis_id: String,
    revision: u64,
    count: usize,
    /// Silence: the pauses, and their frames together.
    #[serde(skip_serializing_if = "Option::is_none")]
    ranges: Option<Vec<Range>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    total_frames: Option<Frame>,
    #[serde(skip_serializing_if = "Option::is_none")]
    track: Option<Loudness>,
    #[serde(skip_serializing_if = "Option::is_none")]
    clips: Option<Vec<ClipLoudness>>,
    /// Scenes: the first frame of each new one.
    #[serde(skip_serializing_if = "Option::is_none")]
    cuts: Option<Vec<Frame>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClipLoudness {
    clip_id: ClipId,
    #[serde(flatten)]
    loudness: Loudness,
}

impl Call for TimelineAnalyze {
    const NAME: &str = "timeline_analyze";
    const ROUTE: (Method, &str) = (Method::Post, "/v1/sessions/{sessionId}/analyses");
    const READ_ONLY: bool = true;
    type Output = Json<Outcome>;

    fn call(self, app: &Arc<App>, watch: Watch) -> Result<Self::Output> {
        let (silence, scenes) = (self.kind == Kind::Silence, self.kind == Kind::Scenes);
        ensure_fitting(&[
            ("thresholdDb", self.threshold_db.is_some() && !silence),
            ("marginBefore", self.margin_before.is_some() && !silence),
            ("marginAfter", self.margin_after.is_some() && !silence),
            ("minFrames", self.min_frames.is_some() && !silence),
            ("includeGaps", self.include_gaps && !silence),
            ("threshold", self.threshold.is_some() && !scenes),
        ])?;
        let (session, shared) = (app.store.sessions.get(&self.session_id)?, app.clone());
        let snapshot = session.snapshot();
        let job = app.jobs.start(false, move |job| {
            let analysis = self.analyse(&shared, &session, &snapshot, job)?;
            serde_json::to_value(analysis).map_err(|cause| error!(Internal, "{cause}"))
        })?;
        let status = job.wait(PATIENCE, watch);
        if status.has_ended() {
            app.jobs.forget(&job);
        }
        match status {
            JobStatus { state: JobState::Done, result: Some(analysis), .. } => Ok(Json(Outcome::Done(analysis))),
            JobStatus { error: Some(error), .. } => Err(error),
            working => Ok(Json(Outcome::Working(working))),
        }
    }
}

impl TimelineAnalyze {
    fn analyse(&self, app: &App, session: &Session, snapshot: &Snapshot, job: &Job) -> Result<Analysis> {
        let (project, revision) = (&*snapshot.project, snapshot.revision);
        let sequence = &project.sequences[find_sequence(project, self.sequence_id.as_deref())?];
        let number = find_track(sequence, &self.track_id)?;
        let (track, needed) =
            (&sequence.tracks[number], if self.kind == Kind::Scenes { TrackKind::Video } else { TrackKind::Audio });
        ensure!(
            track.kind == needed,
            InvalidArgument,
            "trackId: give one of the {} tracks, not {}",
            needed.word(),
            sequence.label(number)
        );
        let page = Page::new(self.cursor.as_deref(), self.limit.map_or(100, Int::count), revision)?;
        let analyst = Analyst::new(&app.media, project, &session.locator, job);

        let mut analysis = Analysis { analysis_id: Uuid::new_v4().to_string(), revision, ..Analysis::default() };
        match self.kind {
            Kind::Silence => {
                let pauses = analyst.pauses(track, &self.rules(project))?;
                (analysis.count, analysis.ranges) = (pauses.len(), Some(page.of(&pauses).copied().collect()));
                analysis.total_frames = Some(pauses.iter().fold(Frame::ZERO, |sum, pause| sum + pause.length()));
                let (id, project) = (analysis.analysis_id.clone(), Arc::downgrade(&snapshot.project));
                app.analyses.keep(Kept {
                    id,
                    session: session.id,
                    revision,
                    project,
                    sequence: sequence.id,
                    track: number,
                    pauses,
                });
            }
            Kind::Loudness => {
                let (whole, clips) = analyst.track_loudness(track)?;
                (analysis.count, analysis.track) = (clips.len(), Some(whole));
                analysis.clips =
                    Some(page.of(clips).map(|(clip_id, loudness)| ClipLoudness { clip_id, loudness }).collect());
            }
            Kind::Scenes => {
                let cuts = analyst.scenes(track, self.threshold.map_or(0.3, Real::get))?;
                (analysis.count, analysis.cuts) = (cuts.len(), Some(page.of(cuts).collect()));
            }
        }
        Ok(Analysis { next_cursor: page.next(analysis.count), ..analysis })
    }

    fn rules(&self, project: &Project) -> PauseRules {
        let frames = |given: Option<Frame>, seconds| given.unwrap_or_else(|| project.fps().nearest_frame(seconds));
        PauseRules {
            threshold_db: self.threshold_db.map(Real::get),
            before: frames(self.margin_before, 0.15),
            after: frames(self.margin_after, 0.25),
            shortest: frames(self.min_frames, 0.25),
            include_gaps: self.include_gaps,
        }
    }
}

/// The latest silence analyses, so that their ranges need not pass through the caller.
#[derive(Default)]
pub(super) struct Analyses(Mutex<VecDeque<Kept>>);

struct Kept {
    id: String,
    session: Uuid,
    revision: u64,
    project: Weak<Project>,
    sequence: SourceId,
    track: usize,
    pauses: Vec<Range>,
}

impl Analyses {
    fn keep(&self, analysis: Kept) {
        let mut kept = self.0.lock();
        if kept.len() == REMEMBERED {
            kept.pop_front();
        }
        kept.push_back(analysis);
    }

    pub fn pauses(&self, id: &str, session: &Session, revision: u64, now: &Sequence) -> Result<Vec<Range>> {
        let kept = self.0.lock();
        let analysis = kept.iter().find(|it| it.id == id && it.session == session.id);
        let analysis = analysis
            .ok_or_else(|| error!(UnknownTarget, "analysisId: this session has no silence analysis {id:.60}"))?;
        ensure!(
            analysis.sequence == now.id,
            InvalidArgument,
            "analysisId: it is of {}; give that sequenceId",
            analysis.sequence
        );
        // Earlier operations of the same batch may have changed the track, too.
        let project = analysis.project.upgrade().filter(|_| analysis.revision == revision);
        let heard = project.as_ref().and_then(|project| project.sequence(now.id)?.tracks.get(analysis.track));
        let layout =
            |track: &Track| track.clips.iter().map(|clip| (clip.start, clip.source, clip.shown())).collect::<Vec<_>>();
        ensure!(
            heard.is_some_and(|heard| now
                .tracks
                .iter()
                .any(|track| track.id == heard.id && layout(track) == layout(heard))),
            RevisionConflict,
            "analysisId: the timeline has changed since revision {}; call timeline_analyze again",
            analysis.revision
        );
        Ok(analysis.pauses.clone())
    }
}
