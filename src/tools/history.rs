//! What each revision did, and going back to one.

use super::page::Page;
use super::prelude::*;
use crate::edit::Changes;
use crate::project::Project;

/// Tells what each revision did, in words that a person can review, oldest first.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectHistory {
    session_id: String,
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct History {
    revision: u64,
    /// Those that project_revert can go back to.
    revisions: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Entry {
    revision: u64,
    did: Arc<[String]>,
}

impl Call for ProjectHistory {
    const NAME: &str = "project_history";
    const ROUTE: (Method, &str) = (Method::Get, "/v1/sessions/{sessionId}/history");
    type Output = Json<History>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let history = app.store.sessions.get(&self.session_id)?.history();
        let revision = history.last().map_or(0, |current| current.revision);
        let page = Page::new(self.cursor.as_deref(), 50, revision)?;
        let revisions = page.of(&history).map(|it| Entry { revision: it.revision, did: it.words.clone() }).collect();
        Ok(Json(History { revision, revisions, next_cursor: page.next(history.len()) }))
    }
}

/// Makes the project what it was at an earlier revision. That is a new revision, so it can be undone too.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectRevert {
    session_id: String,
    expected_revision: Revision,
    to_revision: Revision,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Reverted {
    #[serde(flatten)]
    summary: Summary,
    changes: Changes,
}

impl Call for ProjectRevert {
    const NAME: &str = "project_revert";
    const ROUTE: (Method, &str) = (Method::Post, "/v1/sessions/{sessionId}/reverts");
    type Output = Json<Reverted>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let (session, current) = app.at_revision(&self.session_id, self.expected_revision)?;
        let earlier = session.revision(self.to_revision.count() as u64)?;
        let mut project = Project::clone(&earlier.project);
        // Ids given out since then stay used up.
        project.ids = current.project.ids.clone();
        let changes = Changes::between(&current.project, &project, Default::default());
        let snapshot =
            session.commit(current.revision, project, vec![format!("Went back to revision {}", earlier.revision)])?;
        Ok(Json(Reverted { summary: Summary::of(&session, &snapshot, None)?, changes }))
    }
}
