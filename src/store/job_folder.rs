//! A folder for one job, in the state folder.

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use tempfile::TempDir;

use super::publish::{private_folder, publish};
use crate::error::{Error, Result, error};

/// A folder is locked just after it is made, so one that is older and not locked was left by a crash.
const SETTLED: Duration = Duration::from_secs(10);

/// Removed when dropped.
pub struct JobFolder {
    folder: TempDir,
    _lock: Option<File>,
}

impl JobFolder {
    pub(super) fn new(parent: &Path) -> Result<Self> {
        private_folder(parent).map_err(unwritable)?;
        for left in parent.read_dir().map_err(unwritable)?.flatten() {
            let age = left.metadata().ok().and_then(|metadata| metadata.modified().ok()?.elapsed().ok());
            if age > Some(SETTLED) && locked(&left.path()).is_some() {
                let _ = std::fs::remove_dir_all(left.path());
            }
        }
        let folder = parent.canonicalize().and_then(tempfile::tempdir_in).map_err(unwritable)?;
        Ok(Self { _lock: locked(folder.path()), folder })
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Writes a new file, and gives its path.
    pub fn write(&self, name: &str, bytes: &[u8]) -> Result<String> {
        private_folder(self.path()).and_then(|folder| publish(&folder, name, bytes, None)).map_err(unwritable)?;
        Ok(self.path().join(name).to_string_lossy().into_owned())
    }
}

fn locked(folder: &Path) -> Option<File> {
    File::open(folder).ok().filter(|folder| folder.try_lock().is_ok())
}

fn unwritable(cause: std::io::Error) -> Error {
    error!(Storage, "the state folder cannot be written in: {cause}")
}
