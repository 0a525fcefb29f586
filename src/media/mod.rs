//! What is in media files: their lengths, their pauses, their loudness and their scenes.

mod cache;
mod decode;
mod envelope;
mod ffprobe;
mod hear;
mod loudness;
mod probe;
mod scenes;
mod silence;
mod threshold;

pub use ffprobe::duration_seconds;
pub use loudness::Loudness;
pub use probe::MediaType;
pub use silence::PauseRules;

use self::cache::Cache;
use self::envelope::Envelope;
use crate::program::{Cancel, Programs};
use crate::project::Project;
use crate::store::Locator;

/// The programs, and what has been learnt of each file.
pub struct Media {
    pub programs: Programs,
    envelopes: Cache<(envelope::Measure, Option<usize>), Envelope>,
    scenes: Cache<(), Vec<scenes::Change>>,
}

impl Media {
    pub fn new(programs: Programs) -> Self {
        Self { programs, envelopes: Cache::default(), scenes: Cache::default() }
    }
}

/// Analyses the clips of one revision of one project.
pub struct Analyst<'a> {
    pub media: &'a Media,
    pub project: &'a Project,
    pub locator: &'a Locator,
    pub cancel: &'a Cancel,
    /// Told the share of a track's clips that is done.
    pub progress: &'a dyn Fn(f64),
}
