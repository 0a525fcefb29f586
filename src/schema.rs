//! JSON schemas of wire types, and reading input against them.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::{RecursiveTransform, ReplaceConstValue};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::error::{Result, error};

pub type Object = Map<String, Value>;

pub fn of_input<T: JsonSchema>() -> Object {
    generate::<T>(SchemaSettings::draft2020_12().for_deserialize())
}

pub fn of_output<T: JsonSchema>() -> Object {
    generate::<T>(SchemaSettings::draft2020_12().for_serialize())
}

/// Everything inlined, and only keywords that all clients know.
fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Object {
    (settings.inline_subschemas, settings.meta_schema) = (true, None);
    let plain = RecursiveTransform(|schema: &mut schemars::Schema| {
        schema.remove("format");
        schema.remove("title");
        if let Some(Value::String(description)) = schema.get_mut("description") {
            *description = description.replace('\n', " ");
        }
    });
    let settings = settings.with_transform(ReplaceConstValue::default()).with_transform(plain);
    settings.into_generator().into_root_schema_for::<T>().as_object().cloned().unwrap_or_default()
}

pub fn properties(schema: &Object) -> impl Iterator<Item = (&String, &Value)> {
    schema.get("properties").and_then(Value::as_object).into_iter().flatten()
}

pub fn is_required(schema: &Object, field: &str) -> bool {
    schema.get("required").and_then(Value::as_array).is_some_and(|names| names.iter().any(|name| name == field))
}

/// Says that an optional field is left out, not null. Both are accepted.
pub fn without_nulls(schema: &mut Value) {
    let Value::Object(keywords) = schema else { return };
    if let Some([only, null]) = keywords.get("anyOf").and_then(Value::as_array).map(Vec::as_slice)
        && null["type"] == "null"
    {
        let only = only.as_object().cloned().unwrap_or_default();
        keywords.remove("anyOf");
        keywords.extend(only);
    }
    for (keyword, value) in keywords {
        match (&**keyword, &mut *value) {
            ("type", Value::Array(types)) => {
                *value = types.iter().find(|it| *it != "null").cloned().unwrap_or_default()
            }
            ("enum", Value::Array(values)) => values.retain(|value| !value.is_null()),
            (_, Value::Array(schemas)) => schemas.iter_mut().for_each(without_nulls),
            _ => without_nulls(value),
        }
    }
}

/// Reads input, naming the field that is wrong.
pub fn read<T: DeserializeOwned>(input: Value) -> Result<T> {
    serde_path_to_error::deserialize(input).map_err(|failure| {
        let (path, cause) = (failure.path().to_string(), failure.inner().to_string());
        let missing = cause.strip_prefix("missing field `").map(|rest| rest.trim_end_matches('`'));
        let field = match missing {
            Some(missing) if path == "." => missing.to_owned(),
            Some(missing) => format!("{path}.{missing}"),
            None => path,
        };
        // The cause quotes the input, which may be huge.
        let cause: String = cause.chars().take(600).collect();
        let field: String = field.chars().take(200).collect();
        let error = error!(InvalidArgument, "{cause}");
        if field == "." { error } else { error.within(&field).with("field", field) }
    })
}
