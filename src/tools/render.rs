//! Renders, and the jobs that carry them.

use std::time::Duration;

use serde_json::json;

use super::info::window;
use super::prelude::*;
use crate::jobs::JobStatus;
use crate::program::Program;
use crate::project::Sequence;
use crate::render::{Preset, Stage};

/// Starts rendering the current revision, saved or not, to a new file. Follow it with job_status. It needs melt and ffprobe.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct RenderStart {
    session_id: String,
    expected_revision: Revision,
    /// Absolute, or from the project's folder. It must not exist.
    path: String,
    preset: Option<Preset>,
    sequence_id: Option<String>,
    start: Option<Frame>,
    end: Option<Frame>,
}

impl Call for RenderStart {
    const NAME: &str = "render_start";
    const ROUTE: (Method, &str) = (Method::Post, "/v1/sessions/{sessionId}/renders");
    type Output = Json<JobStatus>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let (session, snapshot) = app.at_revision(&self.session_id, self.expected_revision)?;
        let project = &*snapshot.project;
        let sequence = &project.sequences[find_sequence(project, self.sequence_id.as_deref())?];
        let target = session.locator.resolve(&self.path)?;
        let preset = Preset::choose(self.preset, &target.extension())?;
        target.ensure_free()?;
        let (range, programs) = (played(sequence, self.start, self.end)?, app.media.programs.clone());
        programs.find(Program::Melt).and(programs.find(Program::Ffprobe))?;

        let stage = Stage::new(&app.store, &session.locator, app.catalog.folder(), (project, sequence.id), &[range])?;
        let job = app.jobs.start(true, move |job| {
            let bytes = stage.render(&programs, preset, &target, job)?;
            Ok(json!({"path": target.to_string(), "bytes": bytes, "frames": range.length()}))
        })?;
        Ok(Json(job.status()))
    }
}

/// The frames from `start` to `end` that a sequence plays.
pub(super) fn played(sequence: &Sequence, start: Option<Frame>, end: Option<Frame>) -> Result<Range> {
    let length = sequence.played_length();
    ensure!(length > Frame::ZERO, InvalidRanges, "{} is empty, so there is nothing to play", sequence.name());
    let range = window(start, end, length)?;
    ensure!(range.end <= length, InvalidRanges, "{range} runs past the end, frame {length}");
    Ok(range)
}

/// Gives a job's state, progress and time left and, once it is done, its result.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct JobStatusCall {
    job_id: String,
    /// Wait up to this long for the job to end. Clients give up at 60.
    wait_seconds: Option<Int<0, 600>>,
}

impl Call for JobStatusCall {
    const NAME: &str = "job_status";
    const ROUTE: (Method, &str) = (Method::Get, "/v1/jobs/{jobId}");
    type Output = Json<JobStatus>;

    fn call(self, app: &Arc<App>, watch: Watch) -> Result<Self::Output> {
        let limit = Duration::from_secs(self.wait_seconds.map_or(0, Int::count) as u64);
        Ok(Json(app.jobs.get(&self.job_id)?.wait(limit, watch)))
    }
}

/// Stops a job. It leaves no partial file.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct JobCancel {
    job_id: String,
}

impl Call for JobCancel {
    const NAME: &str = "job_cancel";
    const ROUTE: (Method, &str) = (Method::Delete, "/v1/jobs/{jobId}");
    type Output = Json<JobStatus>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        Ok(Json(app.jobs.get(&self.job_id)?.stop()))
    }
}
