//! A project or a media file is untrusted input to melt and FFmpeg, so on Linux the system holds
//! them to the roots, to one writable folder, and off the network.

use std::io;
use std::path::{Path, PathBuf};

/// What a program may reach besides the system's own files.
pub(super) struct Reach<'a> {
    pub program: &'a Path,
    pub readable: Vec<PathBuf>,
    pub writable: Option<&'a Path>,
}

/// How programs are confined here, for `doctor`.
pub fn confinement() -> String {
    let reach = Reach { program: Path::new("/"), readable: Vec::new(), writable: None };
    match std::thread::scope(|scope| scope.spawn(|| confine_thread(&reach)).join()) {
        Ok(Ok(true)) => "files by Landlock, network by seccomp".to_owned(),
        Ok(Ok(false)) => "by checking the project only, as this system has no Landlock".to_owned(),
        Ok(Err(cause)) => format!("failed, so programs cannot run: {cause}"),
        Err(_) => "failed".to_owned(),
    }
}

#[cfg(not(target_os = "linux"))]
pub(super) fn confine_thread(_: &Reach) -> io::Result<bool> {
    Ok(false)
}

/// Confines the calling thread for good, and so every process that it starts. False without Landlock.
#[cfg(target_os = "linux")]
pub(super) fn confine_thread(reach: &Reach) -> io::Result<bool> {
    linux::forbid_sockets().map_err(io::Error::other)?;
    linux::restrict_files(reach).map_err(io::Error::other)
}

#[cfg(target_os = "linux")]
mod linux {
    use std::path::{Path, PathBuf};

    use landlock::{
        ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetStatus, path_beneath_rules,
    };
    use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};

    use super::Reach;

    /// Programs, libraries, fonts, and what they ask about the machine.
    const SYSTEM: &str = "/nix/store /etc/fonts /etc/ld.so.cache /etc/localtime /var/cache/fontconfig \
                          /proc/cpuinfo /proc/meminfo /sys/devices/system/cpu /dev/urandom /dev/zero";
    /// The parts of an installation, under its prefix.
    const INSTALLED: &str = "bin lib lib32 lib64 libexec plugins share/mlt share/mlt-7 share/kdenlive share/fonts \
                             share/fontconfig share/qt5 share/qt6 share/mime share/ffmpeg share/locale";

    pub fn restrict_files(reach: &Reach) -> Result<bool, landlock::RulesetError> {
        let abi = ABI::V5;
        let program = reach.program.canonicalize().unwrap_or(reach.program.to_owned());
        let prefixes = ["/", "/usr", "/usr/local"].map(Path::new).into_iter().chain(program.ancestors().nth(2));
        let installed = prefixes.flat_map(|prefix| INSTALLED.split_whitespace().map(|part| prefix.join(part)));
        let own_fonts = [dirs::font_dir(), dirs::home_dir().map(|home| home.join(".fonts"))].into_iter().flatten();
        let system = SYSTEM.split_whitespace().map(PathBuf::from).chain(installed).chain(own_fonts);
        let data = AccessFs::ReadFile | AccessFs::ReadDir;
        let status = Ruleset::default()
            .handle_access(AccessFs::from_all(abi))?
            .create()?
            .add_rules(path_beneath_rules(system.chain([program.clone()]), AccessFs::from_read(abi)))?
            .add_rules(path_beneath_rules(&reach.readable, data))?
            .add_rules(path_beneath_rules(["/dev/null"], AccessFs::ReadFile | AccessFs::WriteFile))?
            .add_rules(path_beneath_rules(reach.writable, AccessFs::from_write(abi) | data))?
            .restrict_self()?;
        Ok(status.ruleset != RulesetStatus::NotEnforced)
    }

    /// Landlock knows only TCP. Without sockets there is no network of any kind.
    pub fn forbid_sockets() -> Result<(), seccompiler::Error> {
        let forbidden = [libc::SYS_socket, libc::SYS_io_uring_setup].map(|call| (call, Vec::new()));
        let refuse = SeccompAction::Errno(libc::EACCES as u32);
        let filter =
            SeccompFilter::new(forbidden.into(), SeccompAction::Allow, refuse, std::env::consts::ARCH.try_into()?)?;
        seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
    }
}
