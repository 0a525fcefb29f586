//! Running a batch of operations.

use std::borrow::Cow;
use std::collections::BTreeMap;

use schemars::{Schema, SchemaGenerator, json_schema};
use serde_json::{Value, json};

use super::host::SessionHost;
use super::prelude::*;
use crate::bounded::inline_schema;
use crate::edit::{self, Changes, VERBS, Verb};
use crate::schema::Object;
use crate::store::Snapshot;

/// Edits the timeline. Operations run in order, each on the result of the one before, all or none.
/// The reply's changes tell what really happened. reference explains each operation.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct TimelineApply {
    session_id: String,
    expected_revision: Revision,
    operations: List<Operation, 100>,
    sequence_id: Option<String>,
    /// Only report what would happen.
    #[serde(default)]
    dry_run: bool,
}

/// Read when its turn comes, so that its error has its index and its signature.
#[derive(Deserialize)]
struct Operation(Object);

inline_schema!([] Operation, |_| {"oneOf": VERBS.iter().map(whole_schema).collect::<Vec<_>>()});

/// A verb's own fields, and those that every operation has.
pub(super) fn whole_schema(verb: &Verb) -> Value {
    let mut schema = Value::from((verb.schema)());
    schema["properties"]["type"] = json!({"type": "string", "enum": [verb.name]});
    if let Some(made) = verb.makes {
        let description = format!("A name for {made}, which later operations of the batch write as $name.");
        schema["properties"]["as"] = json!({"type": ["string", "null"], "description": description});
    }
    let description = "Another sequence than the batch's.";
    schema["properties"]["sequenceId"] = json!({"type": ["string", "null"], "description": description});
    let required = schema["required"].as_array().into_iter().flatten().cloned();
    schema["required"] = [json!("type")].into_iter().chain(required).collect();
    schema
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Applied {
    #[serde(flatten)]
    summary: Summary,
    /// The summary and the changes are then what would be, and the revision is as it was.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    dry_run: bool,
    changes: Changes,
    /// The id behind each as.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    #[schemars(default)]
    names: BTreeMap<String, String>,
}

impl Call for TimelineApply {
    const NAME: &str = "timeline_apply";
    const ROUTE: (Method, &str) = (Method::Post, "/v1/sessions/{sessionId}/edits");
    type Output = Json<Applied>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let (session, base) = app.at_revision(&self.session_id, self.expected_revision)?;
        let host = SessionHost { app, session: &session, revision: base.revision };
        let operations = self.operations.into_vec().into_iter().map(|operation| operation.0).collect();
        let edited = edit::apply(&base.project, self.sequence_id.as_deref(), operations, &host)?;
        let snapshot = match self.dry_run {
            true => Snapshot { project: Arc::new(edited.project), ..base },
            false => session.commit(base.revision, edited.project, edited.words)?,
        };
        let summary = Summary::of(&session, &snapshot, self.sequence_id.as_deref())?;
        Ok(Json(Applied { summary, dry_run: self.dry_run, changes: edited.changes, names: edited.names }))
    }
}
