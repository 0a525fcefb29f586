//! The world outside the project, as an edit in one session sees it.

use super::App;
use crate::edit::{Found, Host};
use crate::error::Result;
use crate::media::Analyst;
use crate::project::{Clip, Definition, Fingerprint, Project, Sequence, Track};
use crate::store::{self, Session};
use crate::time::Range;

/// The largest subtitle file that is imported.
const TEXT_BYTES: u64 = 8 << 20;

pub(super) struct SessionHost<'a> {
    pub app: &'a App,
    pub session: &'a Session,
    pub revision: u64,
}

impl SessionHost<'_> {
    fn analyse<T>(&self, project: &Project, work: impl FnOnce(&Analyst) -> Result<T>) -> Result<T> {
        self.app.jobs.run_here(|job| work(&Analyst::new(&self.app.media, project, &self.session.locator, job)))
    }
}

impl Host for SessionHost<'_> {
    fn definition(&self, name: &str, is_composition: bool) -> Result<&Definition> {
        self.app.catalog.find(name, is_composition)
    }

    fn stored_path(&self, path: &str) -> Result<String> {
        let file = self.session.locator.resolve(path)?;
        match file.open() {
            Ok(_) => Ok(self.session.locator.stored_path(file.path())),
            Err(missing) => self.app.catalog.bundled(path).ok_or(missing),
        }
    }

    fn read_text(&self, path: &str) -> Result<String> {
        self.session.locator.resolve(path)?.read_text(TEXT_BYTES)
    }

    fn find_missing(&self, files: &[(String, Fingerprint)], folder: &str) -> Result<Vec<Option<Found>>> {
        store::find_missing(files, &self.session.locator, folder)
    }

    fn silences(&self, analysis_id: &str, sequence: &Sequence) -> Result<Vec<Range>> {
        self.app.analyses.pauses(analysis_id, self.session, self.revision, sequence)
    }

    fn speech(&self, project: &Project, track: &Track) -> Result<Vec<Range>> {
        self.analyse(project, |analyst| analyst.speech(track, None))
    }

    fn loudness(&self, project: &Project, clip: &Clip) -> Result<Option<(f64, f64)>> {
        self.analyse(project, |analyst| analyst.clip_loudness(clip)).map(|it| it.lufs.zip(it.peak_db))
    }
}
