//! The open sessions, and the room that there is for them.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use dashmap::DashMap;
use parking_lot::Mutex;
use uuid::Uuid;

use super::Store;
use super::session::{Session, unknown_session};
use crate::error::{Error, Result, ensure, error};
use crate::limits::Limits;

const MAX_SESSIONS: usize = 32;

pub struct Sessions {
    open: DashMap<Uuid, Arc<Session>>,
    /// Held between counting and inserting.
    admission: Mutex<()>,
    bytes: Arc<AtomicU64>,
    limits: Limits,
}

/// A share of the bytes that open projects may have, given back when dropped.
pub(super) struct Reservation {
    total: Arc<AtomicU64>,
    bytes: u64,
}

impl Drop for Reservation {
    fn drop(&mut self) {
        self.total.fetch_sub(self.bytes, Ordering::Relaxed);
    }
}

impl Sessions {
    pub(super) fn new(limits: Limits) -> Self {
        Self { open: DashMap::new(), admission: Mutex::default(), bytes: Arc::default(), limits }
    }

    pub fn get(&self, id: &str) -> Result<Arc<Session>> {
        let session = id.parse().ok().and_then(|id: Uuid| Some(self.open.get(&id)?.clone()));
        session.inspect(|session| session.touch()).ok_or_else(|| unknown_session(id))
    }

    pub fn all(&self) -> Vec<Arc<Session>> {
        self.open.iter().map(|session| session.clone()).collect()
    }

    fn full(&self, what: &str) -> Error {
        error!(
            SessionLimit,
            "{what}, and none has been idle for {} seconds; free one with session_list and project_close",
            self.limits.idle_seconds
        )
    }
}

impl Store {
    /// Taken before a project is read, so that many opens at once cannot outgrow the limit.
    pub(super) fn reserve(&self, bytes: u64) -> Result<Reservation> {
        let Sessions { bytes: total, limits, .. } = &self.sessions;
        ensure!(
            bytes <= limits.total_bytes,
            InputLimit,
            "this project alone is past the {} bytes that open ones may have",
            limits.total_bytes
        );
        let fits = |used: u64| used.checked_add(bytes).filter(|sum| *sum <= limits.total_bytes);
        while total.fetch_update(Ordering::Relaxed, Ordering::Relaxed, fits).is_err() {
            if !self.evict_idlest() {
                return Err(self.sessions.full(&format!("open projects would pass {} bytes", limits.total_bytes)));
            }
        }
        Ok(Reservation { total: total.clone(), bytes })
    }

    pub(super) fn admit(&self, session: Session) -> Result<Arc<Session>> {
        let _admission = self.sessions.admission.lock();
        if self.sessions.open.len() >= MAX_SESSIONS && !self.evict_idlest() {
            return Err(self.sessions.full(&format!("{MAX_SESSIONS} sessions are open")));
        }
        let session = Arc::new(session);
        self.sessions.open.insert(session.id, session.clone());
        Ok(session)
    }

    /// Closes a session, and throws away what it has not saved.
    pub fn close(&self, id: &str) -> Result<()> {
        let id = self.sessions.get(id)?.id;
        let (_, session) = self.sessions.open.remove(&id).ok_or_else(|| unknown_session(&id.to_string()))?;
        session.discard();
        self.recovery.update(&session);
        // Freeing a large project takes a while, which the caller need not wait for.
        let revisions = session.history();
        drop(session);
        let _ = std::thread::Builder::new().spawn(move || drop(revisions));
        Ok(())
    }

    /// A session gives way only once its edits are safe on disk.
    fn evict_idlest(&self) -> bool {
        let idlest = self.sessions.all().into_iter().max_by_key(|session| session.idle());
        let Some(session) = idlest.filter(|it| it.idle() >= Duration::from_secs(self.limits.idle_seconds)) else {
            return false;
        };
        session.set_closed(true);
        let is_safe = self.recovery.update(&session);
        if is_safe {
            tracing::info!(session = %session.id, "closed an idle session to make room");
            self.sessions.open.remove(&session.id);
            session.recovery.lock().take();
        } else {
            session.set_closed(false);
        }
        is_safe
    }

    /// Brings every session's recovery copy up to date.
    pub fn update_recovery_copies(&self) {
        for session in self.sessions.all() {
            // A fault in one project must not cost the others their copies.
            let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| self.recovery.update(&session)));
        }
    }
}
