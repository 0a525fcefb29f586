//! The folders that callers may reach. Every path is resolved here, then opened through its
//! root's handle, so a link swapped in between still cannot lead outside.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use cap_std::fs::{Dir, Metadata, OpenOptions};

use super::locate::PathMap;
use crate::error::{Error, Result, ensure, error};

const MAX_LINKS: usize = 40;
const MAX_PATH_BYTES: usize = 4096;
const MAX_WALKED: usize = 500_000;

#[derive(Clone)]
pub struct Roots {
    roots: Arc<[Arc<Root>]>,
    pub(super) map: Arc<[PathMap]>,
}

#[derive(Debug)]
struct Root {
    path: PathBuf,
    handle: Dir,
}

/// A path inside a root, with no link or `..` in it. It need not exist.
#[derive(Debug, Clone)]
pub struct Confined {
    root: Arc<Root>,
    path: PathBuf,
}

impl Roots {
    pub fn open(folders: &[PathBuf], map: Vec<PathMap>) -> Result<Self> {
        let open = |folder: &PathBuf| {
            let path = folder.canonicalize()?;
            Ok(Arc::new(Root { handle: Dir::open_ambient_dir(&path, cap_std::ambient_authority())?, path }))
        };
        let named =
            |folder| open(folder).map_err(|cause: io::Error| error!(NotFound, "root {}: {cause}", folder.display()));
        ensure!(!folders.is_empty(), InvalidArgument, "give at least one --root");
        Ok(Self { roots: folders.iter().map(named).collect::<Result<_>>()?, map: map.into() })
    }

    pub fn all(&self) -> impl Iterator<Item = Confined> {
        self.roots.iter().map(|root| Confined { root: root.clone(), path: root.path.clone() })
    }

    /// Resolves a caller's path against `base`, or the first root.
    pub fn resolve(&self, base: Option<&Path>, path: &str) -> Result<Confined> {
        let is_sound = !path.is_empty() && path.len() <= MAX_PATH_BYTES && !path.contains(char::is_control);
        ensure!(is_sound, InvalidArgument, "path: give 1 to {MAX_PATH_BYTES} bytes, without control characters");
        let local = base.unwrap_or(&self.roots[0].path).join(PathMap::to_local(&self.map, path));
        // The same words whether or not anything is there.
        self.confine(&local).ok_or_else(|| {
            let roots: Vec<_> = self.roots.iter().map(|root| root.path.to_string_lossy()).collect();
            error!(ForbiddenPath, "{path} is outside the roots; use a path under {}", roots.join(" or "))
        })
    }

    pub fn confine(&self, absolute: &Path) -> Option<Confined> {
        let path = without_links(absolute)?;
        Some(Confined { root: self.roots.iter().find(|root| path.starts_with(&root.path))?.clone(), path })
    }
}

/// Like `canonicalize`, but a missing part is kept as it is: failing would tell what exists.
fn without_links(path: &Path) -> Option<PathBuf> {
    let parts =
        |path: &Path| path.components().rev().map(|part| part.as_os_str().to_owned()).collect::<Vec<OsString>>();
    let (mut resolved, mut waiting, mut links) = (PathBuf::new(), parts(path), 0);
    while let Some(part) = waiting.pop() {
        match Path::new(&part).components().next() {
            Some(Component::CurDir) | None => {}
            Some(Component::ParentDir) => drop(resolved.pop()),
            Some(_) => {
                resolved.push(part);
                if let Ok(target) = resolved.read_link() {
                    links += 1;
                    resolved.pop();
                    waiting.extend(parts(&target));
                }
            }
        }
        if links > MAX_LINKS {
            return None;
        }
    }
    Some(resolved)
}

impl Confined {
    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn name(&self) -> &str {
        self.path.file_name().and_then(|name| name.to_str()).unwrap_or_default()
    }

    /// In lower case.
    pub fn extension(&self) -> String {
        self.path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
    }

    /// The folder that holds this, or the root itself.
    pub fn folder(&self) -> Self {
        let path = self.path.parent().filter(|parent| parent.starts_with(&self.root.path)).unwrap_or(&self.path);
        Self { root: self.root.clone(), path: path.to_owned() }
    }

    pub fn metadata(&self) -> io::Result<Metadata> {
        self.root.handle.metadata(self.inside())
    }

    pub fn is_file(&self) -> bool {
        self.metadata().is_ok_and(|metadata| metadata.is_file())
    }

    /// Equal for one file under any two names.
    pub fn identity(&self) -> impl Eq + std::hash::Hash + use<> {
        #[cfg(unix)]
        let inode =
            self.metadata().ok().map(|it| (cap_std::fs::MetadataExt::dev(&it), cap_std::fs::MetadataExt::ino(&it)));
        #[cfg(not(unix))]
        let inode = None::<()>;
        inode.ok_or_else(|| self.path.clone())
    }

    /// Checks that a new file could be made here.
    pub fn ensure_free(&self) -> Result<()> {
        self.folder().open_folder()?;
        match self.root.handle.symlink_metadata(self.inside()) {
            Ok(_) => Err(self.failure(ErrorKind::AlreadyExists.into())),
            Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(()),
            Err(cause) => Err(self.failure(cause)),
        }
    }

    /// Opens a regular file. A pipe or a device is refused without waiting on it.
    pub fn open(&self) -> Result<File> {
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::custom_flags(&mut options, rustix::fs::OFlags::NONBLOCK.bits() as i32);
        let regular = |metadata: io::Result<Metadata>| {
            let is_file = metadata.map_err(|cause| self.failure(cause))?.is_file();
            ensure!(is_file, InvalidArgument, "{self} is not a regular file");
            Ok(())
        };
        regular(self.metadata())?;
        let file =
            self.root.handle.open_with(self.inside(), options.read(true)).map_err(|cause| self.failure(cause))?;
        regular(file.metadata())?;
        Ok(file.into_std())
    }

    pub fn open_folder(&self) -> Result<Dir> {
        self.root.handle.open_dir(self.inside()).map_err(|cause| self.failure(cause))
    }

    pub fn read(&self, limit: u64) -> Result<Vec<u8>> {
        let file = self.open()?;
        let too_large = || error!(InputLimit, "{self} is larger than the limit of {limit} bytes");
        let size = file.metadata().map_err(|cause| self.failure(cause))?.len();
        let mut bytes =
            Vec::with_capacity(Some(size).filter(|size| *size <= limit).ok_or_else(too_large)? as usize + 1);
        file.take(limit.saturating_add(1)).read_to_end(&mut bytes).map_err(|cause| self.failure(cause))?;
        Some(bytes).filter(|bytes| bytes.len() as u64 <= limit).ok_or_else(too_large)
    }

    /// Whether the file is just these bytes, found without holding a second copy of them.
    pub fn holds(&self, bytes: &[u8]) -> bool {
        let (Ok(mut file), mut block) = (self.open(), vec![0; 64 << 10]) else { return false };
        let same = bytes
            .chunks(block.len())
            .all(|part| file.read_exact(&mut block[..part.len()]).is_ok() && block[..part.len()] == *part);
        same && file.read(&mut block).is_ok_and(|more| more == 0)
    }

    pub fn read_text(&self, limit: u64) -> Result<String> {
        let text = String::from_utf8(self.read(limit)?);
        text.map_err(|cause| error!(InvalidEncoding, "{self} is not UTF-8 ({cause}); save it as UTF-8"))
    }

    /// Every regular file in this folder and below, in order of path. Links and hidden files are passed over.
    pub fn files(&self) -> Result<Vec<Self>> {
        ensure!(!self.is_file(), InvalidArgument, "path: {self} is a file; give a folder");
        self.open_folder()?;
        let (mut files, mut folders, mut walked) = (Vec::new(), vec![self.clone()], 0);
        while let Some(folder) = folders.pop() {
            for entry in self.root.handle.read_dir(folder.inside()).into_iter().flatten().flatten() {
                walked += 1;
                ensure!(
                    walked <= MAX_WALKED,
                    InputLimit,
                    "{self} holds over {MAX_WALKED} files; give a smaller folder"
                );
                let found = Self { root: self.root.clone(), path: folder.path.join(entry.file_name()) };
                match entry.file_type() {
                    _ if found.name().is_empty() || found.name().starts_with('.') => {}
                    Ok(kind) if kind.is_dir() => folders.push(found),
                    Ok(kind) if kind.is_file() => files.push(found),
                    _ => {}
                }
            }
        }
        files.sort_unstable_by(|a, b| a.path.cmp(&b.path));
        Ok(files)
    }

    pub fn failure(&self, cause: io::Error) -> Error {
        match cause.kind() {
            ErrorKind::NotFound | ErrorKind::NotADirectory => {
                error!(NotFound, "{self} does not exist; file_list shows what does")
            }
            ErrorKind::AlreadyExists => {
                error!(AlreadyExists, "{self} exists, and no file is ever replaced; choose another name")
            }
            ErrorKind::InvalidFilename | ErrorKind::InvalidInput => error!(InvalidArgument, "path: {self}: {cause}"),
            ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => error!(ForbiddenPath, "{self}: {cause}"),
            _ => error!(Storage, "{self}: {cause}"),
        }
    }

    fn inside(&self) -> &Path {
        let inside = self.path.strip_prefix(&self.root.path).ok();
        inside.filter(|inside| !inside.as_os_str().is_empty()).unwrap_or(Path::new("."))
    }
}

impl std::fmt::Display for Confined {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.path.display().fmt(f)
    }
}
