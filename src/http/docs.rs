//! The OpenAPI document, and a page for trying it that needs no network.

use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::extract::Path;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::get;
use utoipa_swagger_ui::Config;

use super::openapi::openapi_json;
use crate::error::{Result, error};

const PAGE: &str = r##"<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>kdenlive-mcp</title>
<link rel="icon" href="data:,">
<link rel="stylesheet" href="/docs/swagger-ui.css">
<div id="api"></div>
<script src="/docs/swagger-ui-bundle.js"></script>
<script>SwaggerUIBundle({url: "/openapi.json", dom_id: "#api", validatorUrl: null})</script>
"##;

static DOCUMENT: LazyLock<Result<String>> =
    LazyLock::new(|| openapi_json().map_err(|cause| error!(Internal, "{cause}")));

pub fn routes() -> Router {
    Router::new()
        .route(
            "/openapi.json",
            get(async || {
                DOCUMENT.as_deref().map(|json| ([(CONTENT_TYPE, "application/json")], json)).map_err(Clone::clone)
            }),
        )
        .route("/docs", get(Html(PAGE)))
        .route("/docs/", get(Html(PAGE)))
        .route("/docs/{file}", get(asset))
}

async fn asset(Path(name): Path<String>) -> Result<Response> {
    let wanted = Some(name).filter(|name| PAGE.contains(&format!("\"/docs/{name}\"")));
    let file = wanted.and_then(|name| utoipa_swagger_ui::serve(&name, Arc::new(Config::default())).ok()?);
    let file = file.ok_or_else(|| error!(NotFound, "the page has no such file"))?;
    Ok(([(CONTENT_TYPE, file.content_type)], file.bytes).into_response())
}
