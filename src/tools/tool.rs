//! What a tool is.

use std::cell::Cell;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::App;
use crate::error::{Result, error};
use crate::jobs::JobStatus;
use crate::schema::{self, Object};

/// Told of a job's progress while a call waits for it. False once the caller has gone.
pub type Watch<'a> = &'a dyn Fn(&JobStatus) -> bool;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    Get,
    Post,
    Delete,
}

/// One tool. Its fields are its input, and its doc comment is its description.
pub(super) trait Call: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const ROUTE: (Method, &str);
    const READ_ONLY: bool = matches!(Self::ROUTE.0, Method::Get);
    type Output: Output;

    /// Runs on a thread that may block.
    fn call(self, app: &Arc<App>, watch: Watch) -> Result<Self::Output>;
}

/// Refuses the first field that is out of place, rather than ignoring it.
pub(super) fn ensure_fitting(fields: &[(&'static str, bool)]) -> Result<()> {
    fields.iter().find(|(_, is_stray)| *is_stray).map_or(Ok(()), |(field, _)| {
        Err(error!(InvalidArgument, "{field}: this is for another kind; leave it out").with("field", field))
    })
}

pub enum Reply {
    Json(String),
    Png(Vec<u8>),
}

pub(super) trait Output {
    /// None for an image.
    fn schema() -> Option<Object>;
    fn into_reply(self) -> Result<Reply>;
}

pub(super) struct Json<T>(pub T);
pub(super) struct Png(pub Vec<u8>);

impl<T: Serialize + JsonSchema> Output for Json<T> {
    fn schema() -> Option<Object> {
        Some(schema::of_output::<T>())
    }

    fn into_reply(self) -> Result<Reply> {
        serde_json::to_string(&self.0).map(Reply::Json).map_err(|cause| error!(Internal, "{cause}"))
    }
}

impl Output for Png {
    fn schema() -> Option<Object> {
        None
    }

    fn into_reply(self) -> Result<Reply> {
        Ok(Reply::Png(self.0))
    }
}

/// A [`Call`] with its types erased.
pub struct Tool {
    pub name: &'static str,
    pub method: Method,
    pub path: &'static str,
    pub read_only: bool,
    pub input_schema: fn() -> Object,
    pub output_schema: fn() -> Option<Object>,
    call: fn(&Arc<App>, Object, Watch) -> Result<Reply>,
}

impl Tool {
    pub(super) const fn of<C: Call>() -> Self {
        Self {
            name: C::NAME,
            method: C::ROUTE.0,
            path: C::ROUTE.1,
            read_only: C::READ_ONLY,
            input_schema: schema::of_input::<C>,
            output_schema: C::Output::schema,
            call: |app, input, watch| schema::read::<C>(input.into())?.call(app, watch)?.into_reply(),
        }
    }

    /// Runs off the runtime's threads, to its end even if the caller leaves. A panic costs this call only.
    pub async fn run(
        &'static self,
        app: Arc<App>,
        input: Object,
        progress: impl Fn(&JobStatus) + Send + 'static,
    ) -> Result<Reply> {
        let started = std::time::Instant::now();
        let caller = Arc::new(());
        let (is_there, told) = (Arc::downgrade(&caller), Cell::new(None));
        let watch = move |status: &JobStatus| {
            if told.replace(Some(status.progress)) != Some(status.progress) {
                progress(status);
            }
            is_there.strong_count() > 0
        };
        let outcome = tokio::task::spawn_blocking(move || (self.call)(&app, input, &watch)).await;
        let outcome =
            outcome.unwrap_or_else(|_| Err(error!(Internal, "{} failed unexpectedly; the log says why", self.name)));
        let code = outcome.as_ref().err().map(|error| tracing::field::debug(error.code));
        tracing::info!(tool = self.name, micros = started.elapsed().as_micros() as u64, error = code, "called");
        outcome
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Code;
    use crate::store::{Roots, Store};

    #[tokio::test]
    async fn a_panic_costs_one_call() {
        static PANICS: Tool =
            Tool { call: |_, _, _| panic!("a fault"), ..Tool::of::<crate::tools::sessions::SessionList>() };
        static WORKS: Tool = Tool::of::<crate::tools::sessions::SessionList>();
        let folder = tempfile::tempdir().unwrap();
        let roots = Roots::open(&[folder.path().into()], Vec::new()).unwrap();
        let app =
            Arc::new(App::new(Store::new(roots, folder.path().into(), Default::default()), Default::default(), None));
        assert_eq!(PANICS.run(app.clone(), Object::new(), |_| {}).await.err().unwrap().code, Code::Internal);
        assert!(WORKS.run(app, Object::new(), |_| {}).await.is_ok());
    }
}
