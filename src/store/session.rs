//! One open project and its revisions. Work happens on a snapshot; the lock is held only to take
//! one or to commit, so nothing slow ever waits on anything slow.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use uuid::Uuid;

use super::locate::Locator;
use super::open::Original;
use super::recovery::Held;
use super::roots::Confined;
use super::sessions::Reservation;
use crate::error::{Error, Result, ensure, error};
use crate::limits::Limits;
use crate::project::Project;

pub struct Session {
    pub id: Uuid,
    /// The project's file, which need not exist if the project is new.
    pub file: Confined,
    pub locator: Locator,
    pub(super) original: Original,
    /// Its recovery copy. Locked while a new one is written.
    pub(super) recovery: Mutex<Option<Held>>,
    limits: Limits,
    state: Mutex<State>,
    _bytes: Reservation,
}

/// One revision of a session's project.
#[derive(Clone)]
pub struct Snapshot {
    pub revision: u64,
    pub project: Arc<Project>,
    /// What made this revision, for a person to read.
    pub words: Arc<[String]>,
}

struct State {
    current: Snapshot,
    /// Oldest first.
    earlier: VecDeque<Snapshot>,
    /// Revision 0, which is always kept.
    opened: Snapshot,
    /// The last revision that a file holds.
    saved: Option<u64>,
    last_used: Instant,
    closed: bool,
}

impl Session {
    pub(super) fn new(
        file: Confined,
        locator: Locator,
        original: Original,
        opened: Snapshot,
        limits: Limits,
        bytes: Reservation,
    ) -> Self {
        let state = State {
            current: opened.clone(),
            earlier: VecDeque::new(),
            opened,
            saved: (!original.is_recovered()).then_some(0),
            last_used: Instant::now(),
            closed: false,
        };
        let (id, state) = (Uuid::new_v4(), Mutex::new(state));
        Self { id, file, locator, original, recovery: Mutex::default(), limits, state, _bytes: bytes }
    }

    pub fn snapshot(&self) -> Snapshot {
        self.state.lock().current.clone()
    }

    /// The current revision, if it is the one that the caller expects.
    pub fn expect(&self, revision: u64) -> Result<Snapshot> {
        Ok(self.lock_at(revision)?.current.clone())
    }

    /// Makes `project` the next revision, unless another call has made one since `base`.
    pub fn commit(&self, base: u64, project: Project, words: Vec<String>) -> Result<Snapshot> {
        let limit = self.limits.project_elements;
        let fits = project.least_elements() <= limit.max(self.snapshot().project.least_elements());
        ensure!(fits, InputLimit, "the project would grow past {limit} elements, and could not be saved");
        let next = Snapshot { revision: base + 1, project: Arc::new(project), words: words.into() };
        let mut state = self.lock_at(base)?;
        let previous = std::mem::replace(&mut state.current, next.clone());
        state.earlier.extend(Some(previous).filter(|previous| previous.revision > 0));
        let forgotten = (state.earlier.len() > self.limits.history_depth).then(|| state.earlier.pop_front());
        drop(state);
        drop(forgotten);
        Ok(next)
    }

    /// The revisions that are kept, oldest first.
    pub fn history(&self) -> Vec<Snapshot> {
        let state = self.state.lock();
        let current = Some(&state.current).filter(|current| current.revision > 0);
        [&state.opened].into_iter().chain(&state.earlier).chain(current).cloned().collect()
    }

    pub fn revision(&self, revision: u64) -> Result<Snapshot> {
        let kept = self.history().into_iter().find(|snapshot| snapshot.revision == revision);
        kept.ok_or_else(|| {
            error!(UnknownTarget, "revision {revision} is not kept; project_history lists those that are")
        })
    }

    /// The current revision, if no file holds it.
    pub fn unsaved(&self) -> Option<Snapshot> {
        let state = self.state.lock();
        (state.saved != Some(state.current.revision)).then(|| state.current.clone())
    }

    pub(super) fn mark_saved(&self, revision: u64) {
        let saved = &mut self.state.lock().saved;
        *saved = Some(revision).max(*saved);
    }

    /// Nothing is left to recover of edits that the caller threw away.
    pub(super) fn discard(&self) {
        let mut state = self.state.lock();
        (state.closed, state.saved) = (true, Some(state.current.revision));
    }

    pub(super) fn set_closed(&self, closed: bool) {
        self.state.lock().closed = closed;
    }

    pub(super) fn touch(&self) {
        self.state.lock().last_used = Instant::now();
    }

    pub fn idle(&self) -> Duration {
        self.state.lock().last_used.elapsed()
    }

    fn lock_at(&self, expected: u64) -> Result<MutexGuard<'_, State>> {
        let state = self.state.lock();
        match state.current.revision {
            _ if state.closed => Err(unknown_session(&self.id.to_string())),
            revision if revision == expected => Ok(state),
            revision => Err(error!(
                RevisionConflict,
                "expectedRevision is {expected}, but the session is at {revision}; read project_info and try again"
            )
            .with("revision", revision)),
        }
    }
}

pub(super) fn unknown_session(id: &str) -> Error {
    error!(
        UnknownSession,
        "there is no session {id:.60}; session_list shows those that are open, and project_open opens one or resumes its unsaved edits"
    )
}
