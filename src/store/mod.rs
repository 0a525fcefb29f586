//! Files and sessions: the only layer that opens a user's path, and the only writer of files.

mod inspect;
mod job_folder;
mod locate;
mod open;
mod publish;
mod recovery;
mod relink;
mod roots;
mod save;
mod session;
mod sessions;
mod token;

use std::path::PathBuf;

pub use inspect::MediaState;
pub use job_folder::JobFolder;
pub use locate::{Location, Locator, PathMap};
pub use open::OnRecovery;
pub use publish::publish;
pub use recovery::Recoverable;
pub use relink::{find_missing, fingerprint};
pub use roots::{Confined, Roots};
pub use save::SaveOptions;
pub use session::{Session, Snapshot};
pub use token::load_token;

use self::recovery::Recovery;
use self::sessions::Sessions;
use crate::error::Result;
use crate::limits::Limits;

pub struct Store {
    pub roots: Roots,
    pub sessions: Sessions,
    pub limits: Limits,
    recovery: Recovery,
    jobs_folder: PathBuf,
}

impl Store {
    pub fn new(roots: Roots, state_folder: PathBuf, limits: Limits) -> Self {
        let (recovery, jobs_folder) = (Recovery::new(state_folder.join("recovery")), state_folder.join("jobs"));
        Self { roots, sessions: Sessions::new(limits), limits, recovery, jobs_folder }
    }

    /// Better to learn at the start than after a crash that edits cannot be kept.
    pub fn prepare_recovery(&self) -> std::io::Result<()> {
        self.recovery.prepare()
    }

    pub fn job_folder(&self) -> Result<JobFolder> {
        JobFolder::new(&self.jobs_folder)
    }
}
