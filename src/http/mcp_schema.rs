//! Tools as MCP clients can bear them. Some strip an input schema of over 5,000 bytes, and some
//! refuse unions and null types, so these schemas are looser than OpenAPI's. Checking is exact in both.

use std::sync::Arc;

use rmcp::model::ToolAnnotations;
use serde_json::{Value, json};

use crate::edit::{VERBS, Verb};
use crate::schema::{Object, without_nulls};
use crate::tools::{Method, Tool};

pub fn describe(tool: &Tool) -> rmcp::model::Tool {
    let mut input = Value::from((tool.input_schema)());
    without_nulls(&mut input);
    if let Some(operation) = input.pointer_mut("/properties/operations/items") {
        *operation = flattened(operation["oneOf"].as_array().map_or(&[], Vec::as_slice));
    }
    let mut input: Object = serde_json::from_value(input).unwrap_or_default();
    input.entry("properties").or_insert(json!({}));
    let description = input.remove("description").and_then(|text| text.as_str().map(str::to_owned)).unwrap_or_default();

    let hints =
        ToolAnnotations::new().read_only(tool.read_only).destructive(tool.method == Method::Delete).open_world(false);
    let mut described = rmcp::model::Tool::new(tool.name, description, input).with_annotations(hints);
    described.output_schema = (tool.output_schema)().map(Arc::new);
    described
}

/// One object with every operation's fields, all optional, and their signatures in words.
fn flattened(operations: &[Value]) -> Value {
    let mut fields = Object::new();
    for (name, field) in operations.iter().filter_map(|operation| operation["properties"].as_object()).flatten() {
        let merged = fields.entry(name).or_insert_with(|| shape(field));
        if let (Some(Value::Array(known)), Some(more)) = (merged.get_mut("enum"), field["enum"].as_array()) {
            let new: Vec<_> = more.iter().filter(|value| !known.contains(value)).cloned().collect();
            known.extend(new);
        }
    }
    let mut flat = json!({"type": "object", "properties": fields, "required": ["type"]});
    flat["description"] = VERBS.iter().map(Verb::signature).collect::<Vec<_>>().join(" ").into();
    flat
}

/// A field's type, without its words and bounds.
fn shape(field: &Value) -> Value {
    let mut shape = json!({"type": field["type"]});
    if let Some(values) = field.get("enum") {
        shape["enum"] = values.clone();
    }
    if let Some(items) = field.get("items") {
        shape["items"] = self::shape(items);
    }
    if let Some(properties) = field["properties"].as_object() {
        shape["properties"] = properties.iter().map(|(name, field)| (name.clone(), self::shape(field))).collect();
    }
    shape
}
