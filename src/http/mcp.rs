//! The tools over MCP: streamable HTTP, or standard input.

use std::sync::{Arc, LazyLock};

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

use super::mcp_schema::describe;
use crate::jobs::JobStatus;
use crate::tools::{App, INSTRUCTIONS, Reply, TOOLS};

static LISTED: LazyLock<Vec<rmcp::model::Tool>> = LazyLock::new(|| TOOLS.iter().map(describe).collect());

#[derive(Clone)]
pub(super) struct Server(Arc<App>);

/// Stateless: a project session is named in each call, so it works over any connection and transport.
pub(super) fn service(app: Arc<App>) -> StreamableHttpService<Server, NeverSessionManager> {
    // The guard checks hosts and sizes for every route.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(usize::MAX);
    StreamableHttpService::new(move || Ok(Server(app.clone())), Arc::default(), config)
}

/// Serves until standard input ends.
pub async fn serve_stdio(app: Arc<App>) -> std::io::Result<()> {
    let running = Server(app).serve(rmcp::transport::stdio()).await.map_err(std::io::Error::other)?;
    running.waiting().await.map(drop).map_err(std::io::Error::other)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(env!("CARGO_PKG_NAME"), env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(LISTED.clone()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = TOOLS.iter().find(|tool| tool.name == request.name);
        let tool =
            tool.ok_or_else(|| ErrorData::invalid_params(format!("there is no tool {:.60}", request.name), None))?;
        let (runtime, token) = (tokio::runtime::Handle::current(), context.meta.get_progress_token());
        let (peer, cancelled) = (context.peer, context.ct);
        let notify = move |status: &JobStatus| {
            if let Some(token) = token.clone() {
                let mut progress = ProgressNotificationParam::new(token, status.progress).with_total(1.0);
                progress.message = status.seconds_left.map(|seconds| format!("about {seconds} s left"));
                // A client that has gone needs no progress.
                let _ = runtime.block_on(peer.notify_progress(progress));
            }
        };
        let outcome = cancelled
            .run_until_cancelled(tool.run(self.0.clone(), request.arguments.unwrap_or_default(), notify))
            .await;
        let result = match outcome.ok_or_else(|| ErrorData::internal_error("the call was cancelled", None))? {
            // Some clients show the model only the text, and some only the structure.
            Ok(Reply::Json(json)) => {
                let structured = serde_json::from_str(&json).ok();
                let mut result = CallToolResult::success(vec![ContentBlock::text(json)]);
                result.structured_content = structured;
                result
            }
            Ok(Reply::Png(png)) => {
                CallToolResult::success(vec![ContentBlock::image(BASE64_STANDARD.encode(png), "image/png")])
            }
            // Text only: clients check structured content against the output schema, even an error's.
            Err(error) => {
                CallToolResult::error(vec![ContentBlock::text(serde_json::to_string(&error).unwrap_or_default())])
            }
        };
        Ok(result.into())
    }
}
