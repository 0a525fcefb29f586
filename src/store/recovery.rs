//! Copies of unsaved work, in the state folder.
//!
//! A copy is `<project>.<session>.<revision>.json`, where `<project>` is a hash of the project's
//! path. Files are never replaced, so a newer copy is published before the older one is removed.

use std::fs::File;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::UNIX_EPOCH;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::open::digest;
use super::publish::{private_folder, private_mode, publish};
use super::roots::Confined;
use super::session::{Session, Snapshot};
use crate::error::{Result, ensure, error};
use crate::project::Written;

const FORMAT: u32 = 1;

pub(super) struct Recovery {
    folder: PathBuf,
}

/// A copy that a live session has. The lock tells other sessions, and other processes, to leave it be.
pub(super) struct Held {
    name: String,
    revision: u64,
    _lock: File,
}

/// Unsaved edits of a project that a session left behind.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Recoverable {
    /// The revision that the session had reached.
    pub revision: u64,
    /// Seconds since 1970.
    pub written_at: u64,
    #[serde(skip)]
    name: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Stored {
    format: u32,
    path: String,
    /// The MD5 of the file that the edits started from, unless the project was new.
    source_digest: Option<String>,
    /// The path and the MD5 of each of its subtitle files.
    source_side_files: Vec<(String, String)>,
    history: Vec<String>,
    project: Arc<String>,
    /// Each name, and the bytes in base64.
    side_files: Vec<(String, String)>,
}

pub(super) struct Recovered {
    pub source_digest: Option<String>,
    pub source_side_files: Vec<(String, String)>,
    pub history: Vec<String>,
    pub written: Written,
}

impl Recovery {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder }
    }

    pub fn prepare(&self) -> io::Result<()> {
        private_folder(&self.folder)?;
        tempfile::tempfile_in(&self.folder).map(drop)
    }

    /// Writes or clears a session's copy, as its state requires. False if unsaved edits are not on disk.
    pub fn update(&self, session: &Session) -> bool {
        let mut copy = session.recovery.lock();
        let new = match session.unsaved() {
            Some(unsaved)
                if copy
                    .as_ref()
                    .is_some_and(|held| held.revision == unsaved.revision && self.folder.join(&held.name).exists()) =>
            {
                return true;
            }
            Some(unsaved) => match self.write(session, &unsaved) {
                Ok(held) => Some(held),
                Err(cause) => {
                    tracing::error!(session = %session.id, %cause, "cannot write the recovery copy");
                    return false;
                }
            },
            None => None,
        };
        if let Some(old) =
            std::mem::replace(&mut *copy, new).filter(|old| copy.as_ref().is_none_or(|new| new.name != old.name))
        {
            self.remove(old);
        }
        true
    }

    fn write(&self, session: &Session, snapshot: &Snapshot) -> io::Result<Held> {
        let Written { xml, side_files } = session.write(&snapshot.project, session.file.name());
        let history = session.history().into_iter().filter(|it| it.revision <= snapshot.revision);
        let stored = Stored {
            format: FORMAT,
            path: session.file.to_string(),
            source_digest: session.original.digest(),
            source_side_files: session
                .original
                .side_files()
                .iter()
                .map(|(file, old)| (file.to_string(), old.clone()))
                .collect(),
            history: history.flat_map(|it| it.words.to_vec()).collect(),
            project: xml.text,
            side_files: side_files.into_iter().map(|(name, bytes)| (name, BASE64_STANDARD.encode(bytes))).collect(),
        };
        let name = format!("{}.{}.{}.json", key(&session.file), session.id, snapshot.revision);
        publish(&private_folder(&self.folder)?, &name, &*serde_json::to_vec(&stored)?, private_mode().as_ref())?;
        let lock = File::open(self.folder.join(&name))?;
        // Where files cannot be locked, the copy is still a copy.
        let _ = lock.lock();
        Ok(Held { name, revision: snapshot.revision, _lock: lock })
    }

    /// Takes a copy for a session at revision 0, unless another has it.
    fn take(&self, copy: &Recoverable) -> Option<Held> {
        let lock = File::open(self.folder.join(&copy.name)).ok()?;
        let is_free = !matches!(lock.try_lock(), Err(std::fs::TryLockError::WouldBlock));
        is_free.then(|| Held { name: copy.name.clone(), revision: 0, _lock: lock })
    }

    /// The newest copy of a project that no session has.
    pub fn find(&self, project: &Confined) -> Option<(Recoverable, Held)> {
        let key = key(project);
        let copies = std::fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(|entry| {
            let name = entry.file_name().into_string().ok()?;
            let revision = name.strip_prefix(&key)?.strip_suffix(".json")?.rsplit('.').next()?.parse().ok()?;
            Some((entry.metadata().ok()?.modified().ok()?.duration_since(UNIX_EPOCH).ok()?, revision, name))
        });
        let mut copies: Vec<_> = copies.collect();
        copies.sort_unstable_by(|a, b| b.cmp(a));
        let copies = copies.into_iter().map(|(written, revision, name)| Recoverable {
            revision,
            written_at: written.as_secs(),
            name,
        });
        copies.filter_map(|copy| self.take(&copy).map(|held| (copy, held))).next()
    }

    pub fn read(&self, Held { name, .. }: &Held) -> Result<Recovered> {
        #[derive(Deserialize)]
        struct Version {
            format: u32,
        }
        let unreadable =
            |cause: &dyn std::error::Error| error!(InvalidProject, "the recovery copy {name} cannot be read: {cause}");
        let bytes = std::fs::read(self.folder.join(name)).map_err(|cause| unreadable(&cause))?;
        let Version { format } = serde_json::from_slice(&bytes).map_err(|cause| unreadable(&cause))?;
        ensure!(format == FORMAT, UnsupportedVersion, "the recovery copy is of format {format}; update this program");
        let stored: Stored = serde_json::from_slice(&bytes).map_err(|cause| unreadable(&cause))?;
        let side_files = stored.side_files.into_iter().map(|(name, text)| Ok((name, BASE64_STANDARD.decode(text)?)));
        let side_files = side_files.collect::<Result<_, base64::DecodeError>>().map_err(|cause| unreadable(&cause))?;
        let written = Written { xml: stored.project.into(), side_files };
        let Stored { source_digest, source_side_files, history, .. } = stored;
        Ok(Recovered { source_digest, source_side_files, history, written })
    }

    pub fn remove(&self, held: Held) {
        let name = &held.name;
        if let Err(cause) = std::fs::remove_file(self.folder.join(name)) {
            tracing::warn!(name, %cause, "cannot remove a recovery copy");
        }
    }
}

fn key(project: &Confined) -> String {
    digest(project.path().as_os_str().as_encoded_bytes())
}
