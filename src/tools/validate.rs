//! Whether Kdenlive will open a revision whole.

use super::prelude::*;
use crate::project::Problem;
use crate::store::MediaState;

const LISTED_PROBLEMS: usize = 100;

/// Checks that every file is there, and finds what Kdenlive would silently drop or repair.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectValidate {
    session_id: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Validation {
    /// No problems, and every file present or generated.
    valid: bool,
    revision: u64,
    media: Vec<MediaState>,
    /// The first 100.
    problems: Vec<Problem>,
    problem_count: usize,
}

impl Call for ProjectValidate {
    const NAME: &str = "project_validate";
    const ROUTE: (Method, &str) = (Method::Get, "/v1/sessions/{sessionId}/validation");
    type Output = Json<Validation>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let session = app.store.sessions.get(&self.session_id)?;
        let snapshot = session.snapshot();
        let (media, mut problems) = app.store.validate(&session, &snapshot.project)?;
        let valid = problems.is_empty() && media.iter().all(|media| media.status.fault().is_none());
        let problem_count = problems.len();
        problems.truncate(LISTED_PROBLEMS);
        Ok(Json(Validation { valid, revision: snapshot.revision, media, problems, problem_count }))
    }
}
