//! The OpenAPI document, from the table of tools.

use serde_json::Value;
use utoipa::openapi::path::{HttpMethod, OperationBuilder, ParameterBuilder, ParameterIn};
use utoipa::openapi::request_body::RequestBodyBuilder;
use utoipa::openapi::security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme};
use utoipa::openapi::{
    ComponentsBuilder, Content, InfoBuilder, OpenApiBuilder, Paths, Ref, RefOr, Required, ResponseBuilder, Schema,
};

use crate::error::Error;
use crate::schema::{self, Object};
use crate::tools::{INSTRUCTIONS, Method, TOOLS, Tool};

const JSON: &str = "application/json";

pub fn openapi_json() -> serde_json::Result<String> {
    let mut paths = Paths::new();
    for tool in TOOLS {
        let method = match tool.method {
            Method::Get => HttpMethod::Get,
            Method::Post => HttpMethod::Post,
            Method::Delete => HttpMethod::Delete,
        };
        paths.add_path_operation(tool.path, vec![method], operation(tool)?);
    }
    let health = OperationBuilder::new().operation_id(Some("health")).summary(Some("Answers while the daemon runs."));
    let health =
        health.security(SecurityRequirement::default()).response("200", ResponseBuilder::new().description("It runs."));
    paths.add_path_operation("/healthz", vec![HttpMethod::Get], health);

    let components = ComponentsBuilder::new()
        .schema("Error", load(schema::of_output::<Error>().into())?)
        .security_scheme("token", SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer)));
    let info = InfoBuilder::new().title(env!("CARGO_PKG_NAME")).version(env!("CARGO_PKG_VERSION"));
    let document = OpenApiBuilder::new()
        .info(info.description(Some(INSTRUCTIONS.replace('\n', "\n\n"))))
        .paths(paths)
        .components(Some(components.build()))
        .security(Some([SecurityRequirement::new("token", [""; 0])]));
    Ok(document.build().to_pretty_json()? + "\n")
}

fn operation(tool: &Tool) -> serde_json::Result<OperationBuilder> {
    let mut input = (tool.input_schema)();
    let description = input.remove("description").and_then(|text| text.as_str().map(str::to_owned));
    let mut operation =
        OperationBuilder::new().operation_id(Some(tool.name)).summary(Some(tool.name)).description(description);

    let (mut body, mut required) = (Object::new(), Vec::new());
    for (name, field) in schema::properties(&input) {
        let (is_required, in_path) = (schema::is_required(&input, name), tool.path.contains(&format!("{{{name}}}")));
        if in_path || tool.method != Method::Post {
            let mut field = field.clone();
            schema::without_nulls(&mut field);
            let parameter = ParameterBuilder::new()
                .name(name)
                .parameter_in(if in_path { ParameterIn::Path } else { ParameterIn::Query })
                .required(if is_required { Required::True } else { Required::False })
                .description(field["description"].as_str());
            operation = operation.parameter(parameter.schema(Some(load(field)?)));
        } else {
            body.insert(name.clone(), field.clone());
            required.extend(is_required.then_some(name));
        }
    }
    if tool.method == Method::Post {
        let body = serde_json::json!({"type": "object", "properties": body, "required": required, "additionalProperties": false});
        let body =
            RequestBodyBuilder::new().required(Some(Required::True)).content(JSON, Content::new(Some(load(body)?)));
        operation = operation.request_body(Some(body.build()));
    }

    let done = ResponseBuilder::new().description("Done.");
    let done = match (tool.output_schema)() {
        Some(output) => done.content(JSON, Content::new(Some(load(output.into())?))),
        None => done.content("image/png", Content::default()),
    };
    let failed = |meaning| {
        ResponseBuilder::new().description(meaning).content(JSON, Content::new(Some(Ref::from_schema_name("Error"))))
    };
    Ok(operation
        .response("200", done)
        .response("4XX", failed("Refused; nothing has changed."))
        .response("5XX", failed("The disk or the daemon failed; nothing has changed.")))
}

fn load(schema: Value) -> serde_json::Result<RefOr<Schema>> {
    serde_json::from_value(schema)
}
