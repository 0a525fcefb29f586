//! A route for each tool. Its path, query and body together are the tool's input.

use std::sync::{Arc, OnceLock};

use axum::Router;
use axum::body::Bytes;
use axum::extract::rejection::{QueryRejection, RawPathParamsRejection};
use axum::extract::{DefaultBodyLimit, Query, RawPathParams};
use axum::http::header::CONTENT_TYPE;
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodFilter, on};
use serde_json::Value;

use crate::error::{Result, ensure, error};
use crate::schema::Object;
use crate::tools::{App, Method, Reply, TOOLS, Tool};

type Pairs = Vec<(String, String)>;

pub fn routes(app: &Arc<App>) -> Router {
    let routes = TOOLS.iter().fold(Router::new(), |router, tool| {
        let method = match tool.method {
            Method::Get => MethodFilter::GET,
            Method::Post => MethodFilter::POST,
            Method::Delete => MethodFilter::DELETE,
        };
        let endpoint = Arc::new(Endpoint { tool, app: app.clone(), schema: OnceLock::new() });
        router.route(tool.path, on(method, async move |path, query, body| endpoint.call(path, query, body).await))
    });
    // The guard has bounded the body already.
    routes.layer(DefaultBodyLimit::disable())
}

struct Endpoint {
    tool: &'static Tool,
    app: Arc<App>,
    /// Tells a query's numbers from its text.
    schema: OnceLock<Value>,
}

impl Endpoint {
    async fn call(
        &self,
        path: Result<RawPathParams, RawPathParamsRejection>,
        query: Result<Query<Pairs>, QueryRejection>,
        body: Bytes,
    ) -> Result<Response> {
        let path = path.map_err(|cause| error!(InvalidArgument, "{cause}"))?;
        let Query(query) = query.map_err(|cause| error!(InvalidArgument, "{cause}"))?;
        let mut input: Object = match body.trim_ascii() {
            [] => Object::new(),
            json => serde_json::from_slice(json)
                .map_err(|cause| error!(InvalidArgument, "the body is no JSON object: {:.300}", cause.to_string()))?,
        };
        for (name, text) in query {
            self.add_query(&mut input, name, &text)?;
        }
        for (name, text) in &path {
            let earlier = input.insert(name.to_owned(), text.into());
            ensure!(earlier.is_none_or(|earlier| earlier == text), InvalidArgument, "{name}: the path gives another");
        }
        Ok(match self.tool.run(self.app.clone(), input, |_| {}).await? {
            Reply::Json(json) => ([(CONTENT_TYPE, "application/json")], json).into_response(),
            Reply::Png(png) => ([(CONTENT_TYPE, "image/png")], png).into_response(),
        })
    }

    /// A list is given with commas, or by repeating its name.
    fn add_query(&self, input: &mut Object, name: String, text: &str) -> Result<()> {
        let types = &self.schema.get_or_init(|| (self.tool.input_schema)().into())["properties"][&name]["type"];
        let is =
            |wanted: &str| types == wanted || types.as_array().is_some_and(|types| types.iter().any(|it| it == wanted));
        let scalar = |text: &str| {
            let parsed =
                serde_json::from_str(text).ok().filter(|value: &Value| value.is_number() || value.is_boolean());
            parsed.filter(|_| !is("string")).unwrap_or_else(|| text.into())
        };
        if is("array")
            && let Value::Array(items) = input.entry(&name).or_insert(Value::Array(Vec::new()))
        {
            items.extend(text.split(',').map(scalar));
            return Ok(());
        }
        ensure!(!input.contains_key(&name), InvalidArgument, "{name:.60}: it is given twice");
        input.insert(name, scalar(text));
        Ok(())
    }
}
