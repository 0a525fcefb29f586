//! Starting a session: from a file, from a recovery copy, or from nothing.

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use md5::{Digest, Md5};

use super::Store;
use super::locate::{Location, Locator};
use super::recovery::{Held, Recoverable};
use super::roots::Confined;
use super::session::{Session, Snapshot};
use super::sessions::Reservation;
use crate::error::{Code, Result, ensure, error};
use crate::project::{Project, SideFiles, Written};
use crate::time::Fps;
use crate::xml::XmlLimits;

/// What to do about unsaved edits that an earlier session left.
#[derive(Clone, Copy, PartialEq)]
pub enum OnRecovery {
    Report,
    Resume,
    Discard,
}

/// What was on disk when the session's edits began.
pub(super) enum Original {
    /// The project is new.
    Nothing,
    Read {
        project: Arc<Project>,
        side_files: Vec<(Confined, String)>,
        digest: OnceLock<String>,
    },
    Recovered {
        digest: Option<String>,
        side_files: Vec<(Confined, String)>,
    },
}

pub(super) fn digest(bytes: &[u8]) -> String {
    Md5::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Original {
    pub fn is_recovered(&self) -> bool {
        matches!(self, Self::Recovered { .. })
    }

    pub fn side_files(&self) -> &[(Confined, String)] {
        if let Self::Read { side_files, .. } | Self::Recovered { side_files, .. } = self { side_files } else { &[] }
    }

    pub fn is_file(&self) -> bool {
        !matches!(self, Self::Nothing | Self::Recovered { digest: None, .. })
    }

    pub fn digest(&self) -> Option<String> {
        match self {
            Self::Nothing => None,
            Self::Read { project, digest: cached, .. } => {
                Some(cached.get_or_init(|| digest(project.source_text().as_bytes())).clone())
            }
            Self::Recovered { digest, .. } => digest.clone(),
        }
    }

    /// The project's file, or one of its subtitle files, if it is no longer as it was.
    pub fn changed_file<'a>(&'a self, file: &'a Confined, limit: u64) -> Option<&'a Confined> {
        let differs = |file: &Confined, old: &str| file.read(limit).ok().is_none_or(|bytes| digest(&bytes) != old);
        let has_changed = match self {
            Self::Nothing => false,
            Self::Recovered { digest, .. } => digest.as_ref().is_some_and(|old| differs(file, old)),
            Self::Read { project, .. } => !file.holds(project.source_text().as_bytes()),
        };
        let side_file = || self.side_files().iter().find(|(file, old)| differs(file, old)).map(|(file, _)| file);
        has_changed.then_some(file).or_else(side_file)
    }
}

impl Store {
    /// Opens a project. Also returns the newest unsaved edits of it that no open session holds.
    pub fn open(&self, path: &str, on_recovery: OnRecovery) -> Result<(Arc<Session>, Option<Recoverable>)> {
        let file = self.project_path(path)?;
        let copy = self.recovery.find(&file);
        if on_recovery == OnRecovery::Resume {
            let (_, held) = copy.ok_or_else(|| error!(NotFound, "resume: no unsaved edits of {file} are kept"))?;
            return Ok((self.resume(file, held)?, None));
        }
        let session = match (self.read(file), &copy) {
            // A project that was never saved has only its copy.
            (Err(error), Some(_)) if error.code == Code::NotFound && on_recovery == OnRecovery::Discard => {
                copy.into_iter().for_each(|(_, held)| self.recovery.remove(held));
                return Err(error.with_advice("its unsaved edits are now discarded"));
            }
            (Err(error), Some(_)) => return Err(error.with_advice("unsaved edits of it are kept, which resume opens")),
            (read, _) => read?,
        };
        let copy = match copy {
            Some((_, held)) if on_recovery == OnRecovery::Discard => {
                self.recovery.remove(held);
                self.recovery.find(&session.file)
            }
            kept => kept,
        };
        Ok((session, copy.map(|(copy, _)| copy)))
    }

    pub fn create(&self, path: &str, size: (u32, u32), fps: Fps) -> Result<Arc<Session>> {
        let file = self.project_path(path)?;
        file.ensure_free()?;
        let project = Project::blank(size, fps, &InMemory { name: file.name(), files: &[] })?;
        let bytes = self.reserve(project.source_text().len() as u64)?;
        let words = format!("Created {} at {}x{}", file.name(), size.0, size.1);
        self.admit(self.session(file, Arc::new(project), Original::Nothing, vec![words], bytes))
    }

    /// The newest unsaved edits of a session's project that no open session holds.
    pub fn recoverable(&self, session: &Session) -> Option<Recoverable> {
        self.recovery.find(&session.file).map(|(copy, _)| copy)
    }

    fn project_path(&self, path: &str) -> Result<Confined> {
        let file = self.roots.resolve(None, path)?;
        ensure_project_extension(&file)?;
        Ok(file)
    }

    fn read(&self, file: Confined) -> Result<Arc<Session>> {
        let size = file.metadata().map_err(|cause| file.failure(cause))?.len();
        let bytes = self.reserve(if size > self.limits.project_bytes { 0 } else { size })?;
        let on_disk = OnDisk { store: self, project: &file, read: RefCell::default() };
        let project = Project::read(file.read_text(self.limits.project_bytes)?.into(), self.limits.xml(), &on_disk);
        let project = Arc::new(project.map_err(|error| error.within(file.name()))?);
        let original =
            Original::Read { project: project.clone(), side_files: on_disk.read.take(), digest: OnceLock::new() };
        let words = format!("Opened {}", file.name());
        self.admit(self.session(file, project, original, vec![words], bytes))
    }

    fn resume(&self, file: Confined, held: Held) -> Result<Arc<Session>> {
        let recovered = self.recovery.read(&held)?;
        let Written { xml, side_files } = recovered.written;
        let bytes = self.reserve(xml.text.len() as u64)?;
        // Edits may have outgrown the limit; they can then be opened and cut down, though not saved as they are.
        let limits = XmlLimits { elements: usize::MAX, ..self.limits.xml() };
        let project = Project::read(xml, limits, &InMemory { name: file.name(), files: &side_files })?;
        let side_files = recovered.source_side_files.into_iter();
        let side_files =
            side_files.filter_map(|(path, old)| Some((self.roots.resolve(None, &path).ok()?, old))).collect();
        let original = Original::Recovered { digest: recovered.source_digest, side_files };
        let session = self.session(file, Arc::new(project), original, recovered.history, bytes);
        *session.recovery.lock() = Some(held);
        self.admit(session)
    }

    fn session(
        &self,
        file: Confined,
        project: Arc<Project>,
        original: Original,
        words: Vec<String>,
        bytes: Reservation,
    ) -> Session {
        let locator = Locator::new(&self.roots, file.folder().path(), project.stored_root().as_deref());
        let opened = Snapshot { revision: 0, project, words: words.into() };
        Session::new(file, locator, original, opened, self.limits, bytes)
    }
}

pub(super) fn ensure_project_extension(file: &Confined) -> Result<()> {
    ensure!(file.extension() == "kdenlive", InvalidExtension, "path: {file} does not end in .kdenlive");
    Ok(())
}

struct OnDisk<'a> {
    store: &'a Store,
    project: &'a Confined,
    read: RefCell<Vec<(Confined, String)>>,
}

impl SideFiles for OnDisk<'_> {
    fn project_name(&self) -> &str {
        self.project.name()
    }

    fn read(&self, root: Option<&str>, path: &str) -> Option<Vec<u8>> {
        let locator = Locator::new(&self.store.roots, self.project.folder().path(), root);
        let Location::Present(file) = locator.locate(path) else { return None };
        let bytes = file.read(self.store.limits.project_bytes).ok()?;
        self.read.borrow_mut().push((file, digest(&bytes)));
        Some(bytes)
    }
}

/// Side files that are not on disk, or not yet.
pub(super) struct InMemory<'a> {
    pub name: &'a str,
    pub files: &'a [(String, Vec<u8>)],
}

impl SideFiles for InMemory<'_> {
    fn project_name(&self) -> &str {
        self.name
    }

    fn read(&self, _: Option<&str>, path: &str) -> Option<Vec<u8>> {
        self.files.iter().find(|(name, _)| name == path).map(|(_, bytes)| bytes.clone())
    }
}
