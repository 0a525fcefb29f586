//! The one table of tools. Transports only carry JSON to it and back.

mod analyze;
mod apply;
mod file_list;
mod history;
mod host;
mod import;
mod info;
mod page;
mod reference;
mod render;
mod sessions;
mod summary;
mod tool;
mod transcript;
mod validate;
mod view;

use std::path::PathBuf;

pub use tool::{Method, Reply, Tool};

use self::analyze::Analyses;
use crate::catalog::Catalog;
use crate::jobs::Jobs;
use crate::media::Media;
use crate::program::Programs;
use crate::store::Store;

pub static TOOLS: &[Tool] = &[
    Tool::of::<file_list::FileList>(),
    Tool::of::<sessions::ProjectOpen>(),
    Tool::of::<sessions::ProjectCreate>(),
    Tool::of::<info::ProjectInfo>(),
    Tool::of::<validate::ProjectValidate>(),
    Tool::of::<import::ProjectImportMedia>(),
    Tool::of::<import::ProjectImportAudio>(),
    Tool::of::<apply::TimelineApply>(),
    Tool::of::<reference::Reference>(),
    Tool::of::<analyze::TimelineAnalyze>(),
    Tool::of::<transcript::TranscriptRead>(),
    Tool::of::<view::TimelineView>(),
    Tool::of::<history::ProjectHistory>(),
    Tool::of::<history::ProjectRevert>(),
    Tool::of::<sessions::ProjectSaveAs>(),
    Tool::of::<render::RenderStart>(),
    Tool::of::<render::JobStatusCall>(),
    Tool::of::<render::JobCancel>(),
    Tool::of::<sessions::SessionList>(),
    Tool::of::<sessions::ProjectClose>(),
];

/// The method, for whoever has only the list of tools to go by.
pub const INSTRUCTIONS: &str = "\
Edits saved Kdenlive projects. The original file is never changed: you edit a session, then save a new file beside it.
Method: project_open (or project_create, then project_import_media); one timeline_apply with all your operations; \
timeline_view to check; project_save_as; project_close. file_list finds projects and media.
Times are whole frames at the project's fps; ranges are half-open. Tracks go by label (V1, A2) or id. \
Each change needs expectedRevision, which every reply gives. A batch is all or nothing; dryRun tries one, and \
project_revert undoes any.
In a batch, give \"as\":\"name\" to an operation that makes something, and use \"$name\" as its id later on.
Cut with ripple_delete: it keeps picture, sound, subtitles and guides in sync. Put a music bed in exceptTracks.
Dead air: timeline_analyze kind silence, then ripple_delete with its analysisId. Cut by words: transcript_read, then ripple_delete.
A crossfade needs spare source frames beyond the cut; between whole files give it ripple. Keyframes count from the clip's start. Add and duck music last.
reference gives any operation's fields with an example, and searches effects. Read changes in each reply: it tells what shrank or went.";

/// All that the tools work on.
pub struct App {
    pub store: Store,
    pub media: Media,
    pub catalog: Catalog,
    pub jobs: Jobs,
    analyses: Analyses,
}

impl App {
    pub fn new(store: Store, programs: Programs, kdenlive_data: Option<PathBuf>) -> Self {
        let (media, catalog, jobs) = (Media::new(programs), Catalog::new(kdenlive_data), Jobs::new(store.limits.jobs));
        Self { store, media, catalog, jobs, analyses: Analyses::default() }
    }
}

/// What every tool's file needs.
mod prelude {
    pub(super) use std::sync::Arc;

    pub(super) use schemars::JsonSchema;
    pub(super) use serde::{Deserialize, Serialize};

    pub(super) use super::App;
    pub(super) use super::summary::Summary;
    pub(super) use super::tool::{Call, Json, Method, Watch};
    pub(super) use crate::bounded::{Int, List, Real};
    pub(super) use crate::edit::{find_sequence, find_track};
    pub(super) use crate::error::{Result, ensure, error};
    pub(super) use crate::time::{Frame, Range};

    pub(super) type Revision = Int<0, { i32::MAX }>;
}
