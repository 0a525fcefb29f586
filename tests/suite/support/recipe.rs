//! Runs the recipes of `docs/recipes.md` over MCP, as they are written.

use super::mcp::Mcp;
use super::{Daemon, Value, repository};

/// Gives the last reply of each tool that the recipe calls.
pub fn follow(daemon: &Daemon, heading: &str) -> Value {
    let page = std::fs::read_to_string(repository("docs/recipes.md")).unwrap();
    let section = page.split("\n## ").find(|section| section.starts_with(heading)).unwrap();
    let (mcp, mut replies, mut known) = (Mcp::connect(daemon), Value::Null, Value::Null);
    let mut calls = section.split("```js\n").nth(1).unwrap().split("```").next().unwrap().trim();
    while let Some((tool, rest)) = calls.split_once(' ') {
        let mut inputs = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let mut input = inputs.next().unwrap().unwrap();
        calls = rest[inputs.byte_offset()..].trim_start();
        fill(&mut input, &known);
        let reply = mcp.call(tool, &input).unwrap_or_else(|error| panic!("{tool}: {error}"));
        for (field, value) in reply.as_object().into_iter().flatten() {
            known[field] = value.clone();
        }
        replies[tool] = reply;
    }
    replies
}

/// `<a.0.b>` stands for that field of the latest reply that had it.
fn fill(value: &mut Value, known: &Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|item| fill(item, known)),
        Value::Object(fields) => fields.values_mut().for_each(|field| fill(field, known)),
        Value::String(text) if text.starts_with('<') => {
            let pointer = format!("/{}", text.trim_matches(['<', '>']).replace('.', "/"));
            *value = known.pointer(&pointer).unwrap_or_else(|| panic!("no reply has {text}")).clone();
        }
        _ => {}
    }
}
