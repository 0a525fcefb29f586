//! Edits of the typed timeline. Synchronous, and without I/O: what needs files goes through [`Host`].
//!
//! A verb looks things up and changes them through an [`Editor`]. The editor then checks the
//! timeline's rules and carries the change into parent sequences, so no verb can forget to.

mod changes;
mod cut;
mod editor;
mod group;
mod operation;
mod place;
mod ripple;
mod settings;
mod settle;
mod slide;
mod trim;
mod verbs;

use std::collections::BTreeMap;

pub use changes::Changes;
pub use editor::{find_sequence, find_track};
pub use operation::Verb;
pub use verbs::VERBS;

use self::editor::Editor;
use crate::error::Result;
use crate::project::{Clip, Definition, Fingerprint, Project, Sequence, Track};
use crate::schema::Object;
use crate::time::Range;

/// What an edit may ask of the world outside the project.
pub trait Host {
    /// An effect's or a composition's definition.
    fn definition(&self, name: &str, is_composition: bool) -> Result<&Definition>;
    /// The path to store for a file that the caller names.
    fn stored_path(&self, path: &str) -> Result<String>;
    fn read_text(&self, path: &str) -> Result<String>;
    /// For each stored path, what `folder` holds in its place; nothing for one that is where it should be.
    fn find_missing(&self, files: &[(String, Fingerprint)], folder: &str) -> Result<Vec<Option<Found>>>;
    /// The pauses that an analysis found, unless `sequence` has changed since.
    fn silences(&self, analysis_id: &str, sequence: &Sequence) -> Result<Vec<Range>>;
    /// Where someone speaks on a track.
    fn speech(&self, project: &Project, track: &Track) -> Result<Vec<Range>>;
    /// A clip's loudness in LUFS and its peak in dB, unless it is silent.
    fn loudness(&self, project: &Project, clip: &Clip) -> Result<Option<(f64, f64)>>;
}

pub enum Found {
    One { stored_path: String, fingerprint: Fingerprint },
    None,
    Several(Vec<String>),
}

/// A batch that succeeded.
pub struct Edited {
    pub project: Project,
    pub changes: Changes,
    /// What each operation did, for a person to read.
    pub words: Vec<String>,
    /// The id behind each `as`.
    pub names: BTreeMap<String, String>,
}

/// Runs `operations` in order on a clone of `project`: all of them, or none.
pub fn apply(project: &Project, sequence: Option<&str>, operations: Vec<Object>, host: &dyn Host) -> Result<Edited> {
    let sequence = find_sequence(project, sequence)?;
    let mut editor = Editor::new(project.clone(), host);
    let mut words = Vec::new();
    for (index, operation) in operations.into_iter().enumerate() {
        let done = operation::run(&mut editor, sequence, operation);
        words.push(done.map_err(|error| error.within(format_args!("operations[{index}]")).with("operation", index))?);
    }
    editor.settle_parents(project)?;
    let Editor { project: edited, names, notes, .. } = editor;
    Ok(Edited { changes: Changes::between(project, &edited, notes), project: edited, words, names })
}
