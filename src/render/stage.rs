//! A job's own folder, holding a checked copy of the project for melt.

use std::cell::Cell;
use std::path::PathBuf;

use crate::error::{Result, ensure, error};
use crate::project::{Files, Playable, Project, SourceId, Written, bundled_file};
use crate::store::{JobFolder, Location, Locator, Roots, Store};
use crate::time::{Fps, Frame, Range};

pub(super) const PROJECT: &str = "project.mlt";
/// How many other MLT files a project may lead to; it also ends a loop of them.
const MAX_PLAYLISTS: usize = 64;

/// Removed when dropped.
pub struct Stage {
    pub(super) folder: JobFolder,
    pub(super) roots: Roots,
    pub(super) fps: Fps,
    pub(super) size: (u32, u32),
    pub(super) length: Frame,
}

impl Stage {
    /// Prepares to play `ranges` of a sequence, one after another. `bundled` is Kdenlive's data folder.
    pub fn new(
        store: &Store,
        locator: &Locator,
        bundled: Option<PathBuf>,
        (project, sequence): (&Project, SourceId),
        ranges: &[Range],
    ) -> Result<Self> {
        let folder = store.job_folder()?;
        let Written { xml, side_files } = project.write("subtitles", &str::to_owned);
        let shared = Shared { store, bundled, folder: &folder, side_files, fps: project.fps(), written: Cell::new(0) };
        let playable = Playable::parse(xml, store.limits.xml(), project.fps())?;
        let checked = playable.ranges(&project.element_id(sequence), ranges, &Resolver { shared: &shared, locator })?;
        shared.folder.write(PROJECT, checked.as_bytes())?;

        let length = ranges.iter().fold(Frame::ZERO, |sum, range| sum + range.length());
        Ok(Self { roots: store.roots.clone(), fps: project.fps(), size: project.size(), length, folder })
    }
}

struct Shared<'a> {
    store: &'a Store,
    bundled: Option<PathBuf>,
    folder: &'a JobFolder,
    side_files: Vec<(String, Vec<u8>)>,
    fps: Fps,
    written: Cell<usize>,
}

impl Shared<'_> {
    /// A name that no file in the folder has.
    fn name(&self, extension: &str) -> String {
        format!("{}.{extension}", self.written.replace(self.written.get() + 1))
    }
}

struct Resolver<'a> {
    shared: &'a Shared<'a>,
    locator: &'a Locator,
}

impl Files for Resolver<'_> {
    fn media(&self, stored: &str) -> Result<String> {
        let bundled =
            bundled_file(stored).zip(self.shared.bundled.as_ref()).map(|(inside, folder)| folder.join(inside));
        if let Some(file) = bundled.filter(|_| !matches!(self.locator.locate(stored), Location::Present(_))) {
            let bytes =
                std::fs::read(&file).map_err(|_| error!(InvalidMedia, "this Kdenlive does not have {stored}"))?;
            return self
                .shared
                .folder
                .write(&self.shared.name(&file.extension().unwrap_or_default().to_string_lossy()), &bytes);
        }
        Ok(self.locator.require(stored)?.to_string())
    }

    fn playlist(&self, stored: &str) -> Result<String> {
        let Shared { store, fps, written, .. } = self.shared;
        ensure!(
            written.get() < MAX_PLAYLISTS,
            InvalidMedia,
            "{stored} leads to itself, or to over {MAX_PLAYLISTS} other files"
        );
        let (name, file) = (self.shared.name("mlt"), self.locator.require(stored)?);
        let playable = Playable::parse(file.read_text(store.limits.project_bytes)?.into(), store.limits.xml(), *fps)?;
        let locator = Locator::new(&store.roots, file.folder().path(), playable.stored_root().as_deref());
        self.shared
            .folder
            .write(&name, playable.whole(&Resolver { shared: self.shared, locator: &locator })?.as_bytes())
    }

    fn subtitles(&self, stored: &str) -> Result<Option<String>> {
        let found = self.shared.side_files.iter().find(|(name, _)| name == stored);
        let extension = stored.rsplit('.').next().unwrap_or_default();
        found.map(|(_, bytes)| self.shared.folder.write(&self.shared.name(extension), bytes)).transpose()
    }
}
