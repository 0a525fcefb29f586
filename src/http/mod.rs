//! The transports. They carry JSON to the table of tools and back, and hold no logic of a tool.

mod docs;
mod failure;
mod guard;
mod mcp;
mod mcp_schema;
mod openapi;
mod rest;
mod server;

use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::http::HeaderName;
use axum::middleware::from_fn_with_state;
use axum::response::IntoResponse;
use axum::routing::get;
use tower::ServiceBuilder;
use tower_http::catch_panic::CatchPanicLayer;
use tower_http::request_id::{MakeRequestUuid, PropagateRequestIdLayer, SetRequestIdLayer};
use tower_http::trace::TraceLayer;

pub use guard::Access;
pub use mcp::serve_stdio;
pub use openapi::openapi_json;
pub use server::serve;

use self::guard::Guard;
use crate::error::error;
use crate::tools::App;

const REQUEST_ID: HeaderName = HeaderName::from_static("x-request-id");

fn router(app: Arc<App>, access: Access) -> Router {
    let guard = Arc::new(Guard::new(access, app.store.limits));
    let tools = rest::routes(&app)
        .route_service("/mcp", mcp::service(app))
        .method_not_allowed_fallback(failure::wrong_method)
        .fallback(async || error!(NotFound, "there is no such route; /openapi.json lists them"))
        .layer(from_fn_with_state(guard.clone(), guard::admit));
    let public = Router::new()
        .route("/healthz", get(async || axum::Json(serde_json::json!({"status": "ok"}))))
        .merge(docs::routes())
        .method_not_allowed_fallback(failure::wrong_method);

    // The path alone: a query string is the caller's, and may hold anything.
    let span = |request: &Request| {
        let id = request.headers().get(REQUEST_ID).and_then(|id| id.to_str().ok()).unwrap_or_default();
        tracing::info_span!("request", id = format_args!("{id:.64}"), method = %request.method(), path = request.uri().path())
    };
    let panicked = |_| error!(Internal, "the request failed unexpectedly; the log says why").into_response();
    public.merge(tools).layer(
        ServiceBuilder::new()
            .layer(SetRequestIdLayer::new(REQUEST_ID, MakeRequestUuid))
            .layer(PropagateRequestIdLayer::new(REQUEST_ID))
            .layer(TraceLayer::new_for_http().make_span_with(span))
            .layer(CatchPanicLayer::custom(panicked))
            .layer(from_fn_with_state(guard, guard::check_host)),
    )
}
