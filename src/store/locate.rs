//! Between the paths that a project stores and the files here, by Kdenlive's rules.

use std::path::{Path, PathBuf};
use std::str::FromStr;

use super::roots::{Confined, Roots};
use crate::error::{Result, error};

/// One folder as the user's Kdenlive knows it, and as it is mounted here.
#[derive(Debug, Clone, serde::Deserialize)]
#[serde(try_from = "String")]
pub struct PathMap {
    host: String,
    local: String,
}

impl FromStr for PathMap {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let sides = text.split_once('=').filter(|(host, local)| is_absolute(host) && is_absolute(local));
        let (host, local) = sides.ok_or("a path map is HOST=LOCAL, both absolute")?;
        Ok(Self { host: forward(host).trim_end_matches('/').into(), local: local.trim_end_matches('/').into() })
    }
}

impl TryFrom<String> for PathMap {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl PathMap {
    pub(super) fn to_local(maps: &[Self], path: &str) -> String {
        rebased(maps.iter().map(|map| (&*map.host, &*map.local)), &forward(path)).unwrap_or_else(|| path.to_owned())
    }

    fn to_host(maps: &[Self], path: &str) -> String {
        rebased(maps.iter().map(|map| (&*map.local, &*map.host)), path).unwrap_or_else(|| path.to_owned())
    }
}

/// `path` with the longest of these folders that holds it swapped for its twin.
fn rebased<'a>(folders: impl Iterator<Item = (&'a str, &'a str)>, path: &str) -> Option<String> {
    let inside = |from| path.strip_prefix(from).filter(|rest| rest.is_empty() || rest.starts_with('/'));
    let (rest, to) = folders.filter_map(|(from, to)| Some((inside(from)?, to))).min_by_key(|(rest, _)| rest.len())?;
    Some(format!("{to}{rest}"))
}

fn has_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

fn is_absolute(path: &str) -> bool {
    path.starts_with(['/', '\\']) || has_drive(path)
}

/// With the slashes of a Windows path turned.
fn forward(path: &str) -> String {
    if has_drive(path) || !path.contains('/') { path.replace('\\', "/") } else { path.to_owned() }
}

/// Whether a name is a slideshow's pattern, `shot%04d.png` or `.all.png`, that some file beside it fits.
fn has_slides(pattern: &Confined) -> bool {
    let name = pattern.name().split('?').next().unwrap_or_default();
    let numbered = name
        .split_once('%')
        .and_then(|(head, rest)| Some((head, rest.trim_start_matches(char::is_numeric).strip_prefix('d')?)));
    let fits = |found: &str| match numbered {
        Some((head, tail)) => {
            found.strip_prefix(head).and_then(|it| it.strip_suffix(tail)).is_some_and(|it| it.parse::<u64>().is_ok())
        }
        None => found.ends_with(&name[".all".len()..]),
    };
    let entries =
        (numbered.is_some() || name.starts_with(".all.")).then(|| pattern.folder().open_folder().ok()?.entries().ok());
    entries.flatten().is_some_and(|entries| entries.flatten().any(|entry| fits(&entry.file_name().to_string_lossy())))
}

pub enum Location {
    Present(Confined),
    Missing,
    /// Outside the roots; whether it exists is not looked at.
    Forbidden,
    /// A URL or a device.
    Unsupported,
}

/// Resolves the paths of one project.
#[derive(Clone)]
pub struct Locator {
    roots: Roots,
    /// The project's folder.
    folder: PathBuf,
    /// Where relative paths start.
    base: PathBuf,
    /// The root that the project names, if it is gone.
    former_root: Option<String>,
}

impl Locator {
    pub fn new(roots: &Roots, folder: &Path, stored_root: Option<&str>) -> Self {
        let named = stored_root.filter(|root| is_absolute(root)).map(forward);
        // Kdenlive keeps to a root that exists, even when the project was copied elsewhere.
        let living = named.as_ref().map(|root| PathBuf::from(PathMap::to_local(&roots.map, root)));
        let living = living.filter(|root| root.is_absolute()).and_then(|root| root.canonicalize().ok());
        let former_root = named.filter(|_| living.is_none()).map(|root| root.trim_end_matches('/').to_owned());
        Self { roots: roots.clone(), folder: folder.to_owned(), base: living.unwrap_or(folder.to_owned()), former_root }
    }

    /// A path that a caller gave.
    pub fn resolve(&self, path: &str) -> Result<Confined> {
        self.roots.resolve(Some(&self.folder), path)
    }

    pub fn locate(&self, stored: &str) -> Location {
        match self.as_stored(stored) {
            lost @ (Location::Missing | Location::Forbidden) => self.moved(&forward(stored)).unwrap_or(lost),
            found => found,
        }
    }

    /// Whether a file is not where its stored path says, even if it can be found.
    pub(super) fn has_moved(&self, stored: &str) -> bool {
        !matches!(self.as_stored(stored), Location::Present(_))
    }

    fn as_stored(&self, stored: &str) -> Location {
        let stored = forward(&stored.replace("$CURRENTPATH", &self.folder.to_string_lossy()));
        let scheme = stored.split_once(':').map(|(scheme, _)| scheme);
        let has_scheme = scheme.is_some_and(|it| it.len() > 1 && it.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let local = PathMap::to_local(&self.roots.map, &stored);
        let is_foreign = is_absolute(&local) && !Path::new(&local).is_absolute();
        let first = if is_foreign { Location::Missing } else { self.look(&self.base.join(local)) };
        if has_scheme && !matches!(first, Location::Present(_)) { Location::Unsupported } else { first }
    }

    /// The file behind a stored path, or why it cannot be read.
    pub fn require(&self, stored: &str) -> Result<Confined> {
        match self.locate(stored) {
            Location::Present(file) => Ok(file),
            Location::Missing => Err(error!(InvalidMedia, "{stored} is missing; find it with relink_media")),
            Location::Forbidden => Err(error!(InvalidMedia, "{stored} is outside the roots; add its folder as a root")),
            Location::Unsupported => Err(error!(InvalidMedia, "{stored} is not a local file")),
        }
    }

    /// The path to store so that the user's Kdenlive finds `file`.
    pub fn stored_path(&self, file: &Path) -> String {
        // Kdenlive and MLT take a relative path with a colon in it for a URL.
        match file.strip_prefix(&self.base).map(|inside| inside.to_string_lossy()).ok().filter(|it| !it.contains(':')) {
            // Without a slash, a backslash in the name would pass for that of a Windows path.
            Some(inside) if forward(&inside) != inside && cfg!(unix) => format!("./{inside}"),
            Some(inside) => inside.replace(std::path::MAIN_SEPARATOR, "/"),
            None => PathMap::to_host(&self.roots.map, &file.to_string_lossy()),
        }
    }

    fn look(&self, path: &Path) -> Location {
        let Some(file) = self.roots.confine(path) else { return Location::Forbidden };
        if file.is_file() || has_slides(&file) { Location::Present(file) } else { Location::Missing }
    }

    /// Kdenlive tries an absolute path of a moved project again at the matching new place.
    fn moved(&self, stored: &str) -> Option<Location> {
        let (mut old, mut new) = (self.former_root.as_deref()?, self.folder.as_path());
        if let Some(path) = rebased([(old, new.to_str()?)].into_iter(), stored) {
            return Some(self.look(Path::new(&path)));
        }
        // Kdenlive looks no further for a Windows path.
        if has_drive(stored) && !cfg!(windows) {
            return None;
        }
        while let Some((parent, _)) = old.rsplit_once('/').filter(|(_, name)| new.file_name() == Some(name.as_ref())) {
            (old, new) = (parent, new.parent()?);
        }
        let found = self.look(Path::new(&rebased([(old, new.to_str()?)].into_iter(), stored)?));
        matches!(found, Location::Present(_)).then_some(found)
    }
}
