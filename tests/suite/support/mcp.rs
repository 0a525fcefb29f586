//! The daemon through rmcp's own client.

use std::sync::{Arc, Mutex};

use rmcp::model::{CallToolRequestParams, CallToolResult, ProgressNotificationParam};
use rmcp::service::{NotificationContext, RunningService};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::{ClientHandler, RoleClient, ServiceExt};
use tokio::runtime::Runtime;

use super::{Daemon, TOKEN, Value};

/// Gathers progress notifications.
#[derive(Clone, Default)]
pub struct Listener(pub Arc<Mutex<Vec<f64>>>);

impl ClientHandler for Listener {
    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        self.0.lock().unwrap().push(progress.progress);
    }
}

pub struct Mcp {
    pub client: RunningService<RoleClient, Listener>,
    pub runtime: Runtime,
}

impl Mcp {
    pub fn connect(daemon: &Daemon) -> Self {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let config = StreamableHttpClientTransportConfig::with_uri(format!("{}/mcp", daemon.url)).auth_header(TOKEN);
        let client = runtime.block_on(async {
            let http = reqwest::Client::builder().no_proxy().build().unwrap();
            Listener::default().serve(StreamableHttpClientTransport::with_client(http, config)).await.unwrap()
        });
        Self { client, runtime }
    }

    pub fn raw(&self, tool: &str, input: &Value) -> CallToolResult {
        let request = CallToolRequestParams::new(tool.to_owned()).with_arguments(input.as_object().unwrap().clone());
        self.runtime.block_on(self.client.call_tool(request)).unwrap()
    }

    /// The reply, or the error. An image is its media type.
    pub fn call(&self, tool: &str, input: &Value) -> Result<Value, Value> {
        let result = self.raw(tool, input);
        if let Some(image) = result.content[0].as_image() {
            return Ok(image.mime_type.clone().into());
        }
        let reply: Value = serde_json::from_str(&result.content[0].as_text().unwrap().text).unwrap();
        let failed = result.is_error == Some(true);
        assert_eq!(result.structured_content.as_ref(), Some(&reply).filter(|_| !failed));
        if failed { Err(reply) } else { Ok(reply) }
    }
}
