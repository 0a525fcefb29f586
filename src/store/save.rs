//! Saving a revision as a new file beside the original.

use cap_std::fs::Dir;

use super::Store;
use super::open::ensure_project_extension;
use super::publish::Staged;
use super::roots::Confined;
use super::session::{Session, Snapshot};
use crate::error::{Result, bail, ensure, error};
use crate::project::{Problem, Project, Written};

const LISTED_WARNINGS: usize = 20;

#[derive(Clone, Copy)]
pub struct SaveOptions {
    pub require_media: bool,
    pub allow_stale_source: bool,
}

pub struct Saved {
    pub file: Confined,
    pub bytes: usize,
    pub warnings: Vec<String>,
}

impl Store {
    pub fn save(&self, session: &Session, snapshot: &Snapshot, path: &str, options: SaveOptions) -> Result<Saved> {
        let target = target(session, path)?;
        let (folder, project) = (target.folder().open_folder()?, &*snapshot.project);
        let Written { xml, side_files } = session.write(project, target.name());
        let text = xml.text.clone();
        let mode = session.file.metadata().ok().map(|metadata| metadata.permissions());

        // The disk and the checks take about as long as each other.
        let (staged, checked) = std::thread::scope(|scope| {
            let staging = scope.spawn(|| {
                let changed = session.original.changed_file(&session.file, self.limits.project_bytes);
                if let Some(file) = changed.filter(|_| !options.allow_stale_source) {
                    bail!(
                        ExternalChange,
                        "{file} has changed on disk since it was opened; open it again, or give allowStaleSource"
                    );
                }
                let files = side_files
                    .iter()
                    .map(|(name, bytes)| (&**name, &**bytes))
                    .chain([(target.name(), text.as_bytes())]);
                let staged = files.map(|(name, bytes)| Ok((name, Staged::new(&folder, bytes, mode.as_ref())?)));
                staged.collect::<std::io::Result<Vec<_>>>().map_err(|cause| target.failure(cause))
            });
            let checked = self.reread(project, xml, target.name(), &side_files).and_then(|reread| {
                ensure_faithful(project, &reread)?;
                warnings(session, project, &reread, options)
            });
            (staging.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)), checked)
        });
        let (staged, warnings) = (staged?, checked?);
        publish_all(session, &folder, staged)?;

        session.mark_saved(snapshot.revision);
        self.recovery.update(session);
        Ok(Saved { file: target, bytes: text.len(), warnings })
    }
}

fn target(session: &Session, path: &str) -> Result<Confined> {
    let (target, source) = (session.locator.resolve(path)?, &session.file);
    ensure_project_extension(&target)?;
    ensure!(
        !(session.original.is_file() && target.identity() == source.identity()),
        OverwriteOriginal,
        "{target} is the original, which is never changed; choose another name"
    );
    ensure!(
        target.folder().path() == source.folder().path(),
        RelativeMedia,
        "a project finds its media from its own folder, so give just a file name, to save in {}",
        source.folder()
    );
    target.ensure_free()?;
    Ok(target)
}

/// The last line of defence: we never publish a problem that the source did not have.
fn ensure_faithful(project: &Project, reread: &Project) -> Result<()> {
    let fault = match Problem::first_new(reread.source_problems(), project.source_problems()) {
        Some(problem) => &problem.message,
        None if !project.has_same_clips(reread) => "its clips are not where the edits put them",
        None => return Ok(()),
    };
    Err(error!(
        InvalidProject,
        "nothing was saved, as the file would have a new fault: {fault}; revert the edit that caused it"
    ))
}

fn warnings(session: &Session, project: &Project, reread: &Project, options: SaveOptions) -> Result<Vec<String>> {
    let media = session.media(project, reread);
    let faults = media.iter().filter_map(|media| Some(format!("{} {}", media.resource, media.status.fault()?)));
    let mut warnings: Vec<_> = faults.collect();
    if let Some(more) = warnings.len().checked_sub(LISTED_WARNINGS).filter(|more| *more > 0) {
        warnings.truncate(LISTED_WARNINGS);
        warnings.push(format!("{more} more files cannot be used; project_validate lists them"));
    }
    match warnings.first().filter(|_| options.require_media) {
        Some(first) => {
            Err(error!(InvalidMedia, "{first}; use relink_media, or save without requireMedia")
                .with("media", &warnings))
        }
        None => Ok(warnings),
    }
}

/// The project comes last, so that it is never there without its side files.
fn publish_all(session: &Session, folder: &Dir, staged: Vec<(&str, Staged)>) -> Result<()> {
    let mut published = Vec::new();
    for (name, file) in staged {
        if let Err(cause) = file.publish(name) {
            published.into_iter().for_each(|name| drop(folder.remove_file(name)));
            return Err(session.locator.resolve(name)?.failure(cause));
        }
        published.push(name);
    }
    Ok(())
}
