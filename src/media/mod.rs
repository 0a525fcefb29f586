//! What is in media files: their lengths, their pauses, their loudness and their scenes.

mod cache;
mod cores;
mod decode;
mod edit_list;
mod envelope;
mod ffprobe;
mod hear;
mod loudness;
mod probe;
mod scenes;
mod silence;
mod threshold;

use std::cell::RefCell;
use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use cores::on_all_cores;
pub use ffprobe::duration_seconds;
pub use loudness::Loudness;
pub use probe::MediaType;
pub use silence::PauseRules;

use self::cache::Cache;
use self::envelope::{Envelope, Measure};
use crate::error::{Result, ensure};
use crate::jobs::Job;
use crate::program::Programs;
use crate::project::{Project, SourceId};
use crate::store::Locator;

/// What is measured, and of which stream.
type Reading = (Measure, Option<usize>);

/// The programs, and what has been learnt of each file.
pub struct Media {
    pub programs: Programs,
    envelopes: Cache<Reading, Envelope>,
    scenes: Cache<(), Vec<scenes::Change>>,
}

impl Media {
    pub fn new(programs: Programs) -> Self {
        Self { programs, envelopes: Cache::default(), scenes: Cache::default() }
    }
}

/// Analyses the clips of one revision of one project.
pub struct Analyst<'a> {
    media: &'a Media,
    project: &'a Project,
    locator: &'a Locator,
    job: &'a Job,
    /// Many clips share a source, and a nested sequence is costly to mix.
    heard: RefCell<FxHashMap<(SourceId, Reading), Arc<Envelope>>>,
}

impl<'a> Analyst<'a> {
    pub fn new(media: &'a Media, project: &'a Project, locator: &'a Locator, job: &'a Job) -> Self {
        Self { media, project, locator, job, heard: RefCell::default() }
    }
}

fn ensure_shallow(depth: usize) -> Result<()> {
    const DEEPEST_NESTING: usize = 8;
    ensure!(depth < DEEPEST_NESTING, InputLimit, "sequences nest deeper than {DEEPEST_NESTING} levels");
    Ok(())
}
