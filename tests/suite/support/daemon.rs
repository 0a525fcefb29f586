use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;

use reqwest::blocking::{Client, RequestBuilder};
use reqwest::{Method, StatusCode};
use tempfile::TempDir;

use super::{Session, Value, json, repository};

pub const TOKEN: &str = "a-token-for-tests";

/// The binary, untouched by the settings of whoever runs the tests.
pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_kdenlive-mcp"));
    for (name, _) in std::env::vars().filter(|(name, _)| name.starts_with("KDENLIVE_MCP_")) {
        command.env_remove(name);
    }
    command
}

/// A temporary folder with `root`, which holds the fixtures, and beside it `outside` and `state`.
#[derive(Clone)]
pub struct Folder(Arc<TempDir>);

impl Folder {
    pub fn new() -> Self {
        let folder = Self(Arc::new(tempfile::tempdir_in(std::env::temp_dir().canonicalize().unwrap()).unwrap()));
        std::fs::create_dir(folder.outside("")).unwrap();
        folder.copy_in(&repository("fixtures/projects"), "");
        folder
    }

    pub fn copy_in(&self, from: &Path, to: &str) {
        std::fs::create_dir_all(self.path(to)).unwrap();
        for entry in from.read_dir().unwrap().map(Result::unwrap) {
            let target = Path::new(to).join(entry.file_name());
            match entry.path().is_dir() {
                true => self.copy_in(&entry.path(), target.to_str().unwrap()),
                false => self.write(target.to_str().unwrap(), std::fs::read(entry.path()).unwrap()),
            }
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("root").join(name).components().collect()
    }

    pub fn outside(&self, name: &str) -> PathBuf {
        self.0.path().join("outside").join(name)
    }

    pub fn state(&self) -> PathBuf {
        self.0.path().join("state")
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        std::fs::write(self.path(name), content).unwrap();
    }

    /// Changes the first `old` in a file.
    #[track_caller]
    pub fn patch(&self, name: &str, old: &str, new: &str) {
        let text = self.read(name);
        assert!(text.contains(old), "{name} has no {old}");
        self.write(name, text.replacen(old, new, 1));
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        let entries = self.path(folder).read_dir().into_iter().flatten();
        let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    pub fn command(&self) -> Command {
        let mut command = command();
        command.args(["--listen", "127.0.0.1:0", "--root"]).arg(self.path(""));
        command.env("KDENLIVE_MCP_TOKEN", TOKEN).env("KDENLIVE_MCP_STATE_DIR", self.state());
        command.env("KDENLIVE_MCP_LOG", "warn").env("KDENLIVE_MCP_KDENLIVE_DATA", repository("fixtures/definitions"));
        command
    }
}

pub struct Daemon {
    pub folder: Folder,
    pub url: String,
    pub process: Child,
    pub stdout: BufReader<ChildStdout>,
    client: Client,
}

impl Daemon {
    pub fn start() -> Self {
        Self::with(&[])
    }

    pub fn with(arguments: &[&str]) -> Self {
        let folder = Folder::new();
        Self::spawn(folder.command().args(arguments), &folder)
    }

    pub fn spawn(command: &mut Command, folder: &Folder) -> Self {
        let mut process = command.stdout(Stdio::piped()).spawn().unwrap();
        let (mut stdout, mut greeting) = (BufReader::new(process.stdout.take().unwrap()), String::new());
        stdout.read_line(&mut greeting).unwrap();
        let url = greeting.split_whitespace().nth(2).expect("the daemon did not start").to_owned();
        let client = Client::builder().no_proxy().timeout(None).build().unwrap();
        Self { folder: folder.clone(), url, process, stdout, client }
    }

    /// Without the token.
    pub fn bare(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url))
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.bare(method, path).bearer_auth(TOKEN)
    }

    /// The reply, or the error.
    pub fn call(&self, method: Method, path: &str, body: Option<Value>) -> Result<Value, Value> {
        let request = self.request(method, path);
        let response = body.iter().fold(request, RequestBuilder::json).send().unwrap();
        let (status, reply) = (response.status(), response.json::<Value>().unwrap());
        assert!(status != StatusCode::INTERNAL_SERVER_ERROR, "{reply}");
        if status == StatusCode::OK { Ok(reply) } else { Err(reply) }
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call(Method::GET, path, None).unwrap()
    }

    pub fn post(&self, path: &str, body: Value) -> Result<Value, Value> {
        self.call(Method::POST, path, Some(body))
    }

    pub fn try_open(&self, input: Value) -> Result<Session<'_>, Value> {
        self.post("/v1/sessions", input).map(|opened| Session::new(self, opened))
    }

    /// Opens `name`.kdenlive.
    #[track_caller]
    pub fn open(&self, name: &str) -> Session<'_> {
        self.try_open(json!({"path": format!("{name}.kdenlive")})).unwrap()
    }

    pub fn create(&self, (width, height): (u32, u32), (numerator, denominator): (u32, u32)) -> Session<'_> {
        let fps = json!({"numerator": numerator, "denominator": denominator});
        let input = json!({"path": "new.kdenlive", "width": width, "height": height, "fps": fps});
        Session::new(self, self.post("/v1/projects", input).unwrap())
    }

    /// Waits for a job's end.
    pub fn finish(&self, job: &Value) -> Value {
        self.get(&format!("/v1/jobs/{}?waitSeconds=300", super::text(&job["jobId"])))
    }

    #[cfg(unix)]
    pub fn terminate(&mut self) -> std::process::ExitStatus {
        super::run(Command::new("kill").arg(self.process.id().to_string()));
        self.process.wait().unwrap()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
