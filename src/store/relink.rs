//! Finding the files that a project has lost.

use std::io::{self, Read, Seek, SeekFrom};

use rustc_hash::FxHashMap;

use super::locate::{Location, Locator};
use super::open::digest;
use super::roots::Confined;
use crate::edit::Found;
use crate::error::Result;
use crate::project::{Fingerprint, bundled_file, file_name};

/// Kdenlive hashes this many bytes from each end of a file.
const HASHED: u64 = 1_000_000;

struct Candidate {
    file: Confined,
    size: u64,
    hash: std::cell::OnceCell<Option<String>>,
}

/// What Kdenlive would note of a file.
pub fn fingerprint(file: &Confined) -> Fingerprint {
    Candidate::new(file.clone()).map(|it| it.fingerprint()).unwrap_or_default()
}

impl Candidate {
    fn new(file: Confined) -> Option<Self> {
        Some(Self { size: file.metadata().ok()?.len(), file, hash: Default::default() })
    }

    fn fingerprint(&self) -> Fingerprint {
        Fingerprint { size: Some(self.size), hash: self.hash().cloned() }
    }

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

/// For each stored path that is missing or out of reach, what `folder` and those below it hold.
pub fn find_missing(files: &[(String, Fingerprint)], locator: &Locator, folder: &str) -> Result<Vec<Option<Found>>> {
    let candidates: Vec<_> = locator.resolve(folder)?.files()?.into_iter().filter_map(Candidate::new).collect();
    let (mut by_size, mut by_name) = (FxHashMap::<_, Vec<_>>::default(), FxHashMap::<_, Vec<_>>::default());
    for candidate in &candidates {
        by_size.entry(candidate.size).or_default().push(candidate);
        by_name.entry(candidate.file.name()).or_default().push(candidate);
    }

    let search = |path: &str, Fingerprint { size, hash }: &Fingerprint| {
        let name = file_name(path);
        let has_name = |candidate: &&Candidate| candidate.file.name() == name;
        let pool = size.map_or(by_name.get(name), |size| by_size.get(&size)).into_iter().flatten().copied();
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
            [only] => Found::One { stored_path: stored(only), fingerprint: only.fingerprint() },
            several => Found::Several(several.iter().take(3).map(stored).collect()),
        }
    };
    let find = |(stored, noted): &(String, Fingerprint)| match locator.locate(stored) {
        // Kdenlive would find it too, but only with a dialog.
        Location::Present(file) if locator.has_moved(stored) => {
            Some(Found::One { stored_path: locator.stored_path(file.path()), fingerprint: fingerprint(&file) })
        }
        Location::Missing | Location::Forbidden if bundled_file(stored).is_none() => Some(search(stored, noted)),
        _ => None,
    };
    Ok(files.iter().map(find).collect())
}
