//! What a verb is, and running one from its JSON.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::editor::Editor;
use super::verbs::VERBS;
use crate::error::{Result, ensure, error};
use crate::schema::{self, Object};

/// One kind of edit. Its fields are its input, and its doc comment is its manual.
pub(super) trait Operation: DeserializeOwned + JsonSchema {
    const NAME: &str;
    /// Its fields, as JSON.
    const EXAMPLE: &str;
    /// What `as` names, if it makes anything.
    const MAKES: Option<&str> = None;

    /// Returns what it did, for a person to read.
    fn apply(self, editor: &mut Editor) -> Result<String>;
}

/// An [`Operation`] with its type erased.
pub struct Verb {
    pub name: &'static str,
    pub makes: Option<&'static str>,
    pub schema: fn() -> Object,
    example: &'static str,
    run: fn(&Verb, Object, &mut Editor) -> Result<String>,
}

impl Verb {
    pub(super) const fn of<O: Operation>() -> Self {
        Self {
            name: O::NAME,
            makes: O::MAKES,
            schema: schema::of_input::<O>,
            example: O::EXAMPLE,
            run: |verb, fields, editor| {
                let operation = schema::read::<O>(fields.into()).map_err(|mut error| {
                    error.message += &format!(". Write {}", verb.signature());
                    error.with("signature", verb.signature())
                });
                operation?.apply(editor)
            },
        }
    }

    pub fn named(name: &str) -> Result<&'static Self> {
        VERBS.iter().find(|verb| verb.name == name).ok_or_else(|| {
            let known: Vec<_> = VERBS.iter().map(|verb| verb.name).collect();
            error!(InvalidArgument, "type: {name:.60} is not an operation; use one of {}", known.join(", "))
                .with("field", "type")
        })
    }

    /// As in `split_clip(clipId,offset,as?)`.
    pub fn signature(&self) -> String {
        let schema = (self.schema)();
        let field = |name: &String| if schema::is_required(&schema, name) { name.clone() } else { format!("{name}?") };
        let fields: Vec<_> = schema::properties(&schema).map(|(name, _)| field(name)).collect();
        format!("{}({}{})", self.name, fields.join(","), if self.makes.is_some() { ",as?" } else { "" })
    }

    pub fn example(&self) -> Object {
        let mut example = Object::from_iter([("type".to_owned(), self.name.into())]);
        example.extend(serde_json::from_str::<Object>(self.example).unwrap_or_default());
        example
    }
}

/// The fields that every operation may have.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope {
    r#type: String,
    r#as: Option<String>,
    sequence_id: Option<String>,
}

pub(super) fn run(editor: &mut Editor, default_sequence: usize, mut fields: Object) -> Result<String> {
    let envelope = ["type", "as", "sequenceId"].into_iter().filter_map(|field| fields.shift_remove_entry(field));
    let envelope: Envelope = schema::read(Value::Object(envelope.collect()))?;
    let verb = Verb::named(&envelope.r#type)?;
    if let Some(name) = &envelope.r#as {
        ensure!(verb.makes.is_some(), InvalidArgument, "as: {} makes nothing that has an id", verb.name);
        ensure!(
            (1..=64).contains(&name.len()) && !name.starts_with('$'),
            InvalidArgument,
            "as: give a name of 1 to 64 characters, without the $"
        );
        ensure!(!editor.names.contains_key(name), InvalidArgument, "as: the name {name} is already taken");
    }
    editor.sequence = match &envelope.sequence_id {
        Some(id) => super::find_sequence(&editor.project, Some(editor.resolve(id)?))?,
        None => default_sequence,
    };

    let before = editor.project.clone();
    let words = (verb.run)(verb, fields, editor)?;
    editor.settle(&before)?;
    let made = editor.made.take();
    editor.names.extend(envelope.r#as.zip(made));
    Ok(words)
}
