//! A session's life: opened or created, listed, saved, closed.

use super::info::{Info, ProjectInfo};
use super::prelude::*;
use crate::store::{OnRecovery, Recoverable, SaveOptions, Session, Snapshot};
use crate::time::Fps;

/// Opens a .kdenlive file as a session at revision 0, and gives what project_info gives.
/// project_validate tells whether its media are there.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectOpen {
    /// Absolute, or from the first root.
    path: String,
    /// Open the unsaved edits that an earlier session left, which a reply reports as recovery.
    #[serde(default)]
    resume: bool,
    /// Throw those edits away.
    #[serde(default)]
    discard_recovery: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Opened {
    #[serde(flatten)]
    info: Info,
    /// Unsaved edits of this project are kept. Open it with resume to go on with them.
    #[serde(skip_serializing_if = "Option::is_none")]
    recovery: Option<Recoverable>,
}

impl Call for ProjectOpen {
    const NAME: &str = "project_open";
    const ROUTE: (Method, &str) = (Method::Post, "/v1/sessions");
    type Output = Json<Opened>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let on_recovery = match (self.resume, self.discard_recovery) {
            (false, false) => OnRecovery::Report,
            (true, false) => OnRecovery::Resume,
            (false, true) => OnRecovery::Discard,
            (true, true) => return Err(error!(InvalidArgument, "resume: give this or discardRecovery, not both")),
        };
        let (session, recovery) = app.store.open(&self.path, on_recovery)?;
        Ok(Json(Opened { info: ProjectInfo::default().read(&session, &session.snapshot())?, recovery }))
    }
}

/// Starts an empty project with the tracks A2, A1, V1 and V2. Nothing is written until project_save_as.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectCreate {
    /// The .kdenlive file that it will be saved as.
    path: String,
    /// Even, as is height.
    width: Int<16, 16_384>,
    height: Int<16, 16_384>,
    fps: Rate,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = r#"{"numerator": 25, "denominator": 1}"#)]
struct Rate {
    numerator: Int<1, 1_000_000>,
    denominator: Int<1, 1_000_000>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct Created {
    #[serde(flatten)]
    info: Info,
    warnings: Vec<&'static str>,
    /// Unsaved edits of a project of this name are kept. project_open with resume goes on with them.
    #[serde(skip_serializing_if = "Option::is_none")]
    recovery: Option<Recoverable>,
}

impl Call for ProjectCreate {
    const NAME: &str = "project_create";
    const ROUTE: (Method, &str) = (Method::Post, "/v1/projects");
    type Output = Json<Created>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let fps = Fps::new(self.fps.numerator.count() as u32, self.fps.denominator.count() as u32);
        let fps = fps.filter(|fps| (1.0..=1000.0).contains(&fps.as_f64()));
        let fps =
            fps.ok_or_else(|| error!(InvalidArgument, "fps: give 1 to 1000 frames a second").with("field", "fps"))?;
        let size = (self.width.count() as u32, self.height.count() as u32);
        ensure!(
            size.0.is_multiple_of(2) && size.1.is_multiple_of(2),
            InvalidArgument,
            "width, height: Kdenlive needs both to be even"
        );
        let session = app.store.create(&self.path, size, fps)?;
        let snapshot = session.snapshot();
        let warning = "Kdenlive 26.08 warns of a non-standard frame rate when it first opens a project of this size \
                       at a fractional rate; a whole rate avoids that";
        let warnings = snapshot.project.has_unusual_rate().then_some(warning).into_iter().collect();
        Ok(Json(Created {
            info: ProjectInfo::default().read(&session, &snapshot)?,
            warnings,
            recovery: app.store.recoverable(&session),
        }))
    }
}

/// Lists the open sessions.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct SessionList {}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Listed {
    sessions: Vec<SessionInfo>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SessionInfo {
    session_id: String,
    path: String,
    revision: u64,
    unsaved: bool,
    idle_seconds: u64,
}

impl Call for SessionList {
    const NAME: &str = "session_list";
    const ROUTE: (Method, &str) = (Method::Get, "/v1/sessions");
    type Output = Json<Listed>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let mut open = app.store.sessions.all();
        open.sort_by_cached_key(|session| session.idle());
        let sessions = open.iter().map(|session| SessionInfo {
            session_id: session.id.to_string(),
            path: session.file.to_string(),
            revision: session.snapshot().revision,
            unsaved: session.unsaved().is_some(),
            idle_seconds: session.idle().as_secs(),
        });
        Ok(Json(Listed { sessions: sessions.collect() }))
    }
}

/// Saves the session as a new .kdenlive file in the project's folder. It never replaces a file.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectSaveAs {
    session_id: String,
    expected_revision: Revision,
    /// A new file name.
    path: String,
    /// Fail if media are missing, where otherwise they are warnings.
    #[serde(default)]
    require_media: bool,
    /// Save even though the original has changed on disk since it was opened.
    #[serde(default)]
    allow_stale_source: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Saved {
    path: String,
    revision: u64,
    bytes: usize,
    /// Always true: the original is only ever read.
    source_preserved: bool,
    warnings: Vec<String>,
}

impl Call for ProjectSaveAs {
    const NAME: &str = "project_save_as";
    const ROUTE: (Method, &str) = (Method::Post, "/v1/sessions/{sessionId}/saves");
    type Output = Json<Saved>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let (session, snapshot) = app.at_revision(&self.session_id, self.expected_revision)?;
        let options = SaveOptions { require_media: self.require_media, allow_stale_source: self.allow_stale_source };
        let saved = app.store.save(&session, &snapshot, &self.path, options)?;
        let (path, revision) = (saved.file.to_string(), snapshot.revision);
        Ok(Json(Saved { path, revision, bytes: saved.bytes, source_preserved: true, warnings: saved.warnings }))
    }
}

/// Closes a session. Edits that were not saved are thrown away.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectClose {
    session_id: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Closed {
    closed: bool,
}

impl Call for ProjectClose {
    const NAME: &str = "project_close";
    const ROUTE: (Method, &str) = (Method::Delete, "/v1/sessions/{sessionId}");
    type Output = Json<Closed>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        app.store.close(&self.session_id).map(|()| Json(Closed { closed: true }))
    }
}

impl App {
    /// A session and its current revision, if that is the one that the caller expects.
    pub(super) fn at_revision(&self, id: &str, expected: Revision) -> Result<(Arc<Session>, Snapshot)> {
        let session = self.store.sessions.get(id)?;
        let snapshot = session.expect(expected.count() as u64)?;
        Ok((session, snapshot))
    }
}
