//! Finding the files that a project has lost.

use std::io::{self, Read, Seek, SeekFrom};

use rustc_hash::FxHashMap;

use super::locate::{Location, Locator};
use super::open::digest;
use super::roots::Confined;
use crate::edit::Found;
use crate::error::Result;
use crate::project::{Fingerprint, Project, Source, SourceId};

/// Kdenlive hashes this many bytes from each end of a file.
const HASHED: u64 = 1_000_000;

struct Candidate {
    file: Confined,
    size: u64,
    hash: std::cell::OnceCell<Option<String>>,
}

impl Candidate {
    fn hash(&self) -> Option<&String> {
        let read = || -> io::Result<String> {
            let (mut file, mut bytes) = (self.file.open().map_err(io::Error::other)?, Vec::new());
            if self.size > 2 * HASHED {
                (&file).take(HASHED).read_to_end(&mut bytes)?;
                file.seek(SeekFrom::End(-(HASHED as i64)))?;
            }
            file.take(2 * HASHED).read_to_end(&mut bytes)?;
            Ok(digest(&bytes))
        };
        self.hash.get_or_init(|| read().ok()).as_ref()
    }
}

/// For each source that is missing or out of reach, what `folder` and those below it hold.
pub fn find_missing(project: &Project, locator: &Locator, folder: &str) -> Result<Vec<(SourceId, Found)>> {
    let files = locator.resolve(folder)?.files()?.into_iter();
    let candidates =
        files.filter_map(|file| Some(Candidate { size: file.metadata().ok()?.len(), file, hash: Default::default() }));
    let candidates: Vec<_> = candidates.collect();
    let (mut by_size, mut by_name) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
    for candidate in &candidates {
        by_size.entry(candidate.size).or_default().push(candidate);
        by_name.entry(candidate.file.name()).or_default().push(candidate);
    }

    let search = |source: Source| {
        let (Fingerprint { size, hash }, name) = (source.fingerprint(), source.file_name());
        let has_name = |candidate: &&Candidate| candidate.file.name() == name;
        let pool = size.map_or(by_name.get(&*name), |size| by_size.get(&size)).into_iter().flatten().copied();
        let identical: Vec<_> = pool.clone().filter(|it| hash.is_some() && it.hash() == hash.as_ref()).collect();
        let fitting: Vec<_> = match &*identical {
            [] => pool.filter(has_name).collect(),
            // Copies of one file are told apart by name, if that does it.
            [_, _, ..] if identical.iter().any(has_name) => identical.into_iter().filter(has_name).collect(),
            _ => identical,
        };
        let stored = |candidate: &&Candidate| locator.stored_path(candidate.file.path());
        match &*fitting {
            [] => Found::None,
            [only] => {
                let fingerprint = Fingerprint { size: Some(only.size), hash: only.hash().cloned() };
                Found::One { stored_path: stored(only), fingerprint }
            }
            several => Found::Several(several.iter().take(3).map(stored).collect()),
        }
    };
    let is_lost = |source: &Source| {
        source.kind().is_file() && matches!(locator.locate(&source.resource()), Location::Missing | Location::Forbidden)
    };
    Ok(project.sources().filter(is_lost).map(|source| (source.id, search(source))).collect())
}
