//! The optional programs: finding them, and running them confined.

mod confine;
mod run;

use std::path::{Path, PathBuf};

pub use confine::confinement;
pub use run::{Cancel, Run};

use crate::catalog::bundles;
use crate::error::{Result, error};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Program {
    Melt,
    Ffmpeg,
    Ffprobe,
}

impl Program {
    pub const ALL: [Self; 3] = [Self::Melt, Self::Ffmpeg, Self::Ffprobe];

    /// Distributions name melt in several ways.
    fn names(self) -> &'static [&'static str] {
        match self {
            Self::Melt => &["melt", "melt-7", "mlt-melt"],
            Self::Ffmpeg => &["ffmpeg"],
            Self::Ffprobe => &["ffprobe"],
        }
    }

    pub fn name(self) -> &'static str {
        self.names()[0]
    }

    pub fn enables(self) -> &'static str {
        match self {
            Self::Melt => "rendering, and viewing frames",
            Self::Ffmpeg => "finding scenes, and analysing sound in Opus, AC-3 and other rare formats",
            Self::Ffprobe => "importing video, and checking a render's length",
        }
    }
}

/// Where the user says that the programs are. ffprobe is looked for beside ffmpeg.
#[derive(Debug, Clone, Default)]
pub struct Programs {
    pub melt: Option<PathBuf>,
    pub ffmpeg: Option<PathBuf>,
}

impl Programs {
    /// Looked up at each use, so that installing one needs no restart.
    pub fn find(&self, program: Program) -> Result<PathBuf> {
        let (configured, package, variable) = match program {
            Program::Melt => (self.melt.clone(), "melt", "KDENLIVE_MCP_MELT"),
            Program::Ffmpeg => (self.ffmpeg.clone(), "ffmpeg", "KDENLIVE_MCP_FFMPEG"),
            Program::Ffprobe => {
                (self.ffmpeg.as_ref().map(|it| it.with_file_name("ffprobe")), "ffmpeg", "KDENLIVE_MCP_FFMPEG")
            }
        };
        let missing = configured.as_deref().unwrap_or(Path::new(program.name())).display().to_string();
        let names = configured.map_or_else(|| program.names().iter().map(PathBuf::from).collect(), |path| vec![path]);
        let on_path = std::env::split_paths(&std::env::var_os("PATH").unwrap_or_default()).collect::<Vec<_>>();
        let bundled = bundles().flat_map(|bundle| ["bin", "MacOS"].map(|folder| bundle.join(folder)));
        let in_folder = |folder: PathBuf| names.iter().find_map(|name| executable(&folder, name));
        on_path.into_iter().chain(bundled).chain([PathBuf::from("/")]).find_map(in_folder).ok_or_else(|| {
            error!(
                MissingProgram,
                "{missing} was not found, and is needed for {}; install the {package} package, or set {variable}",
                program.enables()
            )
        })
    }
}

/// A name with a folder in it stands for itself.
fn executable(folder: &Path, name: &Path) -> Option<PathBuf> {
    let path = if name.components().count() > 1 { name.to_owned() } else { folder.join(name) };
    let found =
        [path.with_extension(std::env::consts::EXE_EXTENSION), path].into_iter().rfind(|path| path.is_file())?;
    std::path::absolute(found).ok()
}
