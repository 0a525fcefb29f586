//! Work that outlasts a call: renders, and long analyses.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use uuid::Uuid;

use crate::error::{Error, Result, ensure, error};
use crate::program::Cancel;

/// How many ended jobs are remembered.
const REMEMBERED: usize = 200;
/// How often one who waits looks whether there is still a reason to.
const GLANCE: Duration = Duration::from_millis(100);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum JobState {
    Queued,
    Running,
    Done,
    Failed,
    Cancelled,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct JobStatus {
    pub job_id: String,
    pub state: JobState,
    /// From 0 to 1.
    pub progress: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub seconds_left: Option<u64>,
    /// When done: a render's path, bytes and frames, or what timeline_analyze would have given.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[schemars(with = "Option<crate::schema::Object>")]
    pub result: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<Error>,
}

impl JobStatus {
    pub fn has_ended(&self) -> bool {
        !matches!(self.state, JobState::Queued | JobState::Running)
    }
}

pub struct Job {
    pub cancel: Cancel,
    /// Whether it must have the machine to itself, as far as others of its kind go.
    takes_turns: bool,
    status: Mutex<(JobStatus, Instant)>,
    changed: Condvar,
}

impl Job {
    pub fn status(&self) -> JobStatus {
        self.status.lock().0.clone()
    }

    pub fn report(&self, progress: f64) {
        self.update(|status, started| {
            status.progress = ((progress.min(0.99) * 100.0).floor() / 100.0).max(status.progress);
            let left = started.elapsed().as_secs_f64() * (1.0 - progress).max(0.0) / progress;
            status.seconds_left = (progress > 0.0).then_some(left.ceil() as u64);
        });
    }

    /// Waits for its end, at most `limit`, and for as long as `watch`, which sees each step, wants to.
    pub fn wait(&self, limit: Duration, watch: &dyn Fn(&JobStatus) -> bool) -> JobStatus {
        let deadline = Instant::now() + limit;
        loop {
            let status = self.status();
            if status.has_ended() || Instant::now() >= deadline || !watch(&status) {
                return status;
            }
            let unchanged =
                |(now, _): &mut (JobStatus, Instant)| (now.state, now.progress) == (status.state, status.progress);
            self.changed.wait_while_until(&mut self.status.lock(), unchanged, deadline.min(Instant::now() + GLANCE));
        }
    }

    /// Asks it to stop, and waits until it has.
    pub fn stop(&self) -> JobStatus {
        self.cancel.cancel();
        self.wait(Duration::from_secs(20), &|_| true)
    }

    fn update(&self, change: impl FnOnce(&mut JobStatus, &mut Instant)) {
        let (status, started) = &mut *self.status.lock();
        change(status, started);
        self.changed.notify_all();
    }

    fn run(&self, ahead: Vec<Arc<Job>>, work: impl FnOnce(&Job) -> Result<Value>) {
        for earlier in ahead {
            while !self.cancel.is_cancelled() && !earlier.wait(GLANCE, &|_| true).has_ended() {}
        }
        let outcome = self.cancel.check().and_then(|()| {
            self.update(|status, started| (status.state, *started) = (JobState::Running, Instant::now()));
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(self)));
            outcome.unwrap_or_else(|_| Err(error!(Internal, "the job failed unexpectedly; the log says why")))
        });
        self.update(|status, _| {
            status.seconds_left = None;
            match outcome {
                Ok(result) => (status.state, status.progress, status.result) = (JobState::Done, 1.0, Some(result)),
                Err(_) if self.cancel.is_cancelled() => status.state = JobState::Cancelled,
                Err(error) => (status.state, status.error) = (JobState::Failed, Some(error)),
            }
        });
    }
}

pub struct Jobs {
    /// Oldest first.
    all: Mutex<VecDeque<Arc<Job>>>,
    limit: usize,
}

impl Jobs {
    pub fn new(limit: usize) -> Self {
        Self { all: Mutex::default(), limit }
    }

    /// Runs `work` on a thread of its own: at once or, if it `takes_turns`, after others that do.
    pub fn start(
        &self,
        takes_turns: bool,
        work: impl FnOnce(&Job) -> Result<Value> + Send + 'static,
    ) -> Result<Arc<Job>> {
        let (job, ahead) = self.admit(takes_turns)?;
        let running = job.clone();
        let spawned = std::thread::Builder::new().spawn(move || running.run(ahead, work));
        spawned
            .inspect_err(|_| self.forget(&job))
            .map_err(|cause| error!(Busy, "no thread could be started: {cause}"))?;
        Ok(job)
    }

    /// Runs `work` on this thread. It counts against the limit, and a shutdown stops it.
    pub fn run_here<T>(&self, work: impl FnOnce(&Job) -> Result<T>) -> Result<T> {
        let ((job, ahead), mut made) = (self.admit(false)?, None);
        job.run(ahead, |job| work(job).map(|result| made = Some(result)).map(|()| Value::Null));
        self.forget(&job);
        made.ok_or_else(|| job.status().error.unwrap_or_else(|| error!(Busy, "the work was cancelled")))
    }

    /// A new job, and those that it must wait for.
    fn admit(&self, takes_turns: bool) -> Result<(Arc<Job>, Vec<Arc<Job>>)> {
        let mut all = self.all.lock();
        let active: Vec<_> = all.iter().filter(|job| !job.status().has_ended()).cloned().collect();
        ensure!(
            active.len() < self.limit,
            Busy,
            "{} jobs are waiting or running; wait for one, or cancel one",
            self.limit
        );
        if all.len() >= REMEMBERED + active.len() {
            let oldest = all.iter().position(|job| job.status().has_ended());
            oldest.and_then(|oldest| all.remove(oldest));
        }

        let job_id = Uuid::new_v4().to_string();
        let status =
            JobStatus { job_id, state: JobState::Queued, progress: 0.0, seconds_left: None, result: None, error: None };
        let status = Mutex::new((status, Instant::now()));
        let job = Arc::new(Job { cancel: Cancel::default(), takes_turns, status, changed: Condvar::new() });
        all.push_back(job.clone());
        Ok((job, active.into_iter().filter(|other| takes_turns && other.takes_turns).collect()))
    }

    pub fn get(&self, id: &str) -> Result<Arc<Job>> {
        let found = self.all.lock().iter().find(|job| job.status.lock().0.job_id == id).cloned();
        found.ok_or_else(|| error!(NotFound, "there is no job {id:.60}; jobs do not outlast a restart"))
    }

    /// Drops a job whose id no caller was given, so that it pushes no other out of memory.
    pub fn forget(&self, job: &Arc<Job>) {
        self.all.lock().retain(|other| !Arc::ptr_eq(other, job));
    }

    pub fn stop_all(&self) {
        let all = self.all.lock().clone();
        all.iter().for_each(|job| job.cancel.cancel());
        all.iter().for_each(|job| drop(job.stop()));
    }
}
