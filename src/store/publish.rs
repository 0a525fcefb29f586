//! The one way in which a file is written: whole or not at all, and never over another.

use std::io::{self, ErrorKind, Read};
use std::path::Path;

use cap_std::fs::{Dir, OpenOptions, Permissions};

/// Writes `content` as a new file in `folder`.
pub fn publish(folder: &Dir, name: &str, content: impl Read, mode: Option<&Permissions>) -> io::Result<()> {
    Staged::new(folder, content, mode)?.publish(name)
}

/// A folder of our own, made if need be, that only this user can enter.
pub fn private_folder(path: &Path) -> io::Result<Dir> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)?;
    Dir::open_ambient_dir(path, cap_std::ambient_authority())
}

/// The mode of a file that only this user may read.
pub fn private_mode() -> Option<Permissions> {
    #[cfg(unix)]
    return Some(cap_std::fs::PermissionsExt::from_mode(0o600));
    #[cfg(not(unix))]
    None
}

/// A synced temporary file, removed when dropped.
pub struct Staged<'a> {
    folder: &'a Dir,
    name: String,
}

impl<'a> Staged<'a> {
    pub fn new(folder: &'a Dir, mut content: impl Read, mode: Option<&Permissions>) -> io::Result<Self> {
        let name = format!(".kdenlive-mcp-{}.tmp", uuid::Uuid::new_v4().simple());
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        cap_std::fs::OpenOptionsExt::mode(&mut options, if mode.is_some() { 0o600 } else { 0o666 });
        let file = folder.open_with(&name, options.write(true).create_new(true))?;
        let staged = Self { folder, name };
        if let Some(mode) = mode {
            // A file system without modes refuses this, and has nothing to protect with them.
            let _ = file.set_permissions(mode.clone());
        }
        let mut file = file.into_std();
        io::copy(&mut content, &mut file)?;
        file.sync_all()?;
        Ok(staged)
    }

    pub fn publish(self, name: &str) -> io::Result<()> {
        match self.folder.hard_link(&self.name, self.folder, name) {
            Err(cause) if matches!(cause.kind(), ErrorKind::PermissionDenied | ErrorKind::Unsupported) => {
                self.rename_exclusively(name)?;
            }
            linked => linked?,
        }
        let folder = self.folder;
        drop(self);
        sync(folder).inspect_err(|_| drop(folder.remove_file(name)))
    }

    /// For file systems without hard links, such as exFAT.
    fn rename_exclusively(&self, name: &str) -> io::Result<()> {
        #[cfg(any(target_os = "linux", target_vendor = "apple"))]
        match rustix::fs::renameat_with(self.folder, &self.name, self.folder, name, rustix::fs::RenameFlags::NOREPLACE)
        {
            Err(rustix::io::Errno::INVAL | rustix::io::Errno::NOSYS | rustix::io::Errno::NOTSUP) => {}
            renamed => return Ok(renamed?),
        }
        Err(io::Error::other(format!(
            "this file system has neither hard links nor an exclusive rename, so {name} cannot be made safely; \
             work in a folder on another one"
        )))
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        let _ = self.folder.remove_file(&self.name);
    }
}

fn sync(folder: &Dir) -> io::Result<()> {
    if cfg!(windows) {
        return Ok(());
    }
    match folder.open(".")?.sync_all() {
        // Some mounts cannot sync a folder.
        Err(cause) if matches!(cause.kind(), ErrorKind::InvalidInput | ErrorKind::Unsupported) => Ok(()),
        synced => synced,
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn without_hard_links_a_file_is_still_never_replaced() {
        let temporary = tempfile::tempdir().unwrap();
        let folder = private_folder(temporary.path()).unwrap();
        let rename = |text: &str| Staged::new(&folder, text.as_bytes(), None).unwrap().rename_exclusively("a");
        rename("first").unwrap();
        assert_eq!(rename("second").unwrap_err().kind(), ErrorKind::AlreadyExists);
        assert_eq!(folder.read_to_string("a").unwrap(), "first");
        assert_eq!(folder.entries().unwrap().count(), 1);
    }
}
