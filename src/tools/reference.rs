//! The manual that a caller can ask for: operations, and effects with their parameters.

use serde_json::Value;

use super::apply::whole_schema;
use super::prelude::*;
use crate::edit::{VERBS, Verb};
use crate::project::{AssetKind, Definition, Parameter, ParameterKind};
use crate::schema::{Object, without_nulls};

/// Matches beyond the first few come without their parameters.
const DETAILED: usize = 3;
const LISTED: usize = 25;

/// Gives an operation's exact fields and an example, or searches effects and compositions for their
/// parameters. With no input, lists every operation.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct Reference {
    /// An operation's type.
    operation: Option<String>,
    /// An effect's name, or words to search for.
    effect: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Manual {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    operations: Vec<OperationEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    effects: Option<Effects>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct OperationEntry {
    signature: String,
    description: String,
    /// Each field's JSON Schema.
    #[serde(skip_serializing_if = "Option::is_none")]
    fields: Option<Object>,
    #[serde(skip_serializing_if = "Option::is_none")]
    example: Option<Object>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Effects {
    /// Without Kdenlive's definitions, only the built-in ones are known.
    kdenlive_found: bool,
    count: usize,
    /// The best 25; ask for one by name to get its parameters.
    matches: Vec<EffectEntry>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EffectEntry {
    effect: String,
    /// audio or video for add_effect; composition for add_composition.
    kind: &'static str,
    title: String,
    description: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<Vec<ParameterEntry>>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ParameterEntry {
    name: String,
    title: String,
    takes: String,
    default: String,
    keyframes: bool,
}

impl Call for Reference {
    const NAME: &str = "reference";
    const ROUTE: (Method, &str) = (Method::Get, "/v1/reference");
    type Output = Json<Manual>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let operations = match (&self.operation, &self.effect) {
            (Some(name), _) => vec![operation(Verb::named(name)?, true)],
            (None, None) => VERBS.iter().map(|verb| operation(verb, false)).collect(),
            (None, Some(_)) => Vec::new(),
        };
        Ok(Json(Manual { operations, effects: self.effect.map(|query| search(app, &query.to_lowercase())) }))
    }
}

fn operation(verb: &Verb, in_full: bool) -> OperationEntry {
    let mut schema = whole_schema(verb);
    without_nulls(&mut schema);
    OperationEntry {
        signature: verb.signature(),
        description: schema["description"].as_str().unwrap_or_default().to_owned(),
        fields: schema.get("properties").and_then(Value::as_object).filter(|_| in_full).cloned(),
        example: in_full.then(|| verb.example()),
    }
}

fn search(app: &App, query: &str) -> Effects {
    let has_words = |text: &str| query.split_whitespace().all(|word| text.to_lowercase().contains(word));
    let rank = |it: &Definition| {
        let names = format!("{} {}", it.id, it.title);
        let parameters: String =
            it.parameters.iter().flat_map(|parameter| [&parameter.name, " ", &parameter.title, " "]).collect();
        let exact = it.id.to_lowercase() == query || it.title.to_lowercase() == query;
        [exact, has_words(&names), has_words(&format!("{names} {} {parameters}", it.description))]
            .iter()
            .position(|found| *found)
    };
    let mut found: Vec<_> = app.catalog.all().filter_map(|definition| Some((rank(definition)?, definition))).collect();
    found.sort_by_key(|(rank, _)| *rank);
    let detailed = found.iter().take_while(|(rank, _)| *rank == found[0].0).count().min(DETAILED);
    let entry = |(index, (_, it)): (usize, &(usize, &Definition))| EffectEntry {
        effect: it.id.clone(),
        kind: match it.kind {
            AssetKind::AudioEffect => "audio",
            AssetKind::VideoEffect => "video",
            AssetKind::Composition => "composition",
        },
        title: it.title.clone(),
        description: it.description.chars().take(160).collect(),
        params: (index < detailed).then(|| it.parameters.iter().filter_map(parameter).collect()),
    };
    let matches = found.iter().take(LISTED).enumerate().map(entry).collect();
    Effects { kdenlive_found: app.catalog.folder().is_some(), count: found.len(), matches }
}

fn parameter(parameter: &Parameter) -> Option<ParameterEntry> {
    (parameter.kind != ParameterKind::Fixed).then(|| ParameterEntry {
        name: parameter.name.clone(),
        title: parameter.title.clone(),
        takes: parameter.kind.to_string(),
        default: parameter.default.clone(),
        keyframes: parameter.animated,
    })
}
