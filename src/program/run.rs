//! Running a program to its end, or to its time limit, or until it is cancelled.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use super::confine::{Reach, confine_thread};
use crate::error::{Result, ensure, error};
use crate::store::{Confined, Roots};

const POLL: Duration = Duration::from_millis(2);
const KEPT_LINES: usize = 3;
/// The environment that a program inherits; the token is not part of it.
const INHERITED: [&str; 10] = [
    "PATH",
    "HOME",
    "SYSTEMROOT",
    "LD_LIBRARY_PATH",
    "MLT_REPOSITORY",
    "MLT_DATA",
    "MLT_PROFILES_PATH",
    "FREI0R_PATH",
    "LADSPA_PATH",
    "QT_PLUGIN_PATH",
];
/// Containers that hold their own data. Playlists and scripts, which name other files, are not among them.
const FORMATS: &str = "mov,matroska,avi,mpegts,mpeg,mxf,flv,asf,ogg,dv,gif,apng,nut,ivf,yuv4mpegpipe,\
                       wav,w64,mp3,flac,aac,ac3,eac3,dts,aiff,caf,wv,ape,amr";

/// Asks work to stop.
#[derive(Debug, Clone, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }

    pub fn check(&self) -> Result<()> {
        ensure!(!self.is_cancelled(), Busy, "the work was cancelled");
        Ok(())
    }
}

pub struct Run<'a> {
    program: PathBuf,
    arguments: Vec<OsString>,
    readable: Vec<PathBuf>,
    folder: Option<&'a Path>,
    limit: Option<Duration>,
    cancel: Cancel,
    stalled: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Run<'a> {
    pub fn new(program: PathBuf) -> Self {
        Self {
            program,
            arguments: Vec::new(),
            readable: Vec::new(),
            folder: None,
            limit: None,
            cancel: Cancel::default(),
            stalled: &|| false,
        }
    }

    /// Arguments that we wrote, with spaces between them.
    pub fn words(mut self, words: &str) -> Self {
        self.arguments.extend(words.split_whitespace().map(OsString::from));
        self
    }

    /// Gives ffmpeg or ffprobe one file, and no other.
    pub fn input(mut self, file: &Path) -> Self {
        self = self.words("-hide_banner -protocol_whitelist file -format_whitelist").words(FORMATS).words("-i");
        self.arguments.push([OsString::from("file:"), file.into()].into_iter().collect());
        self.readable.push(file.to_owned());
        self
    }

    pub fn reading(mut self, roots: &Roots) -> Self {
        self.readable.extend(roots.all().map(|root: Confined| root.path().to_owned()));
        self
    }

    /// Its working folder, and the only one that it may write in.
    pub fn inside(self, folder: &'a Path) -> Self {
        Self { folder: Some(folder), ..self }
    }

    pub fn within(self, limit: Duration) -> Self {
        Self { limit: Some(limit), ..self }
    }

    pub fn until(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Ends it as soon as `stalled` says so.
    pub fn unless(self, stalled: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { stalled, ..self }
    }

    /// All that it prints on standard output, up to a bound.
    pub fn output(self) -> Result<Vec<u8>> {
        let mut output = Vec::new();
        self.stream(|stdout| stdout.take(64 << 20).read_to_end(&mut output).map(drop), |_| {})?;
        Ok(output)
    }

    /// Gives standard output to `read`, and each line of standard error to `watch`.
    pub fn stream(
        self,
        read: impl FnOnce(ChildStdout) -> io::Result<()> + Send,
        watch: impl FnMut(&str) + Send,
    ) -> Result<()> {
        let name = self.program.file_name().unwrap_or_default().to_string_lossy();
        let failed = |cause: io::Error| error!(ProgramFailed, "{name}: {cause}");
        let mut child = self.spawn().map_err(failed)?;
        let (stdout, stderr, started) = (child.stdout.take(), child.stderr.take(), Instant::now());
        let overdue = || self.limit.is_some_and(|limit| started.elapsed() > limit) || (self.stalled)();
        std::thread::scope(|scope| {
            let reader = scope.spawn(|| stdout.map_or(Ok(()), read));
            let watcher = scope.spawn(|| stderr.map(|stderr| last_lines(stderr, watch)));
            let status = loop {
                match child.try_wait() {
                    Ok(None) if self.cancel.is_cancelled() || overdue() => break kill(&mut child),
                    Ok(None) => std::thread::sleep(POLL.max(started.elapsed() / 100).min(20 * POLL)),
                    Ok(Some(status)) => break Ok(status),
                    Err(cause) => break Err(cause),
                }
            };
            let (read, said) = (reader.join(), watcher.join().ok().flatten().unwrap_or_default());
            self.cancel.check()?;
            let status = status.map_err(failed)?;
            ensure!(status.success() || !overdue(), ProgramFailed, "{name} did not finish in time");
            ensure!(status.success(), ProgramFailed, "{name} failed ({status}): {said}");
            read.unwrap_or_else(|panic| std::panic::resume_unwind(panic)).map_err(failed)
        })
    }

    fn spawn(&self) -> io::Result<Child> {
        let mut command = Command::new(&self.program);
        let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        command.args(&self.arguments).env_clear().envs(inherited).env("LC_ALL", "C.UTF-8");
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(folder) = self.folder {
            command
                .current_dir(folder)
                .envs(["TMPDIR", "XDG_CACHE_HOME", "XDG_RUNTIME_DIR"].map(|name| (name, folder)));
        }
        if cfg!(target_os = "linux") {
            // Qt draws titles without a screen, but older MLT will not start it unless one is named.
            command.env("QT_QPA_PLATFORM", "offscreen").env("DISPLAY", "none");
        }
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(&mut command, 0);

        let reach = Reach { program: &self.program, readable: self.readable.clone(), writable: self.folder };
        let confined = || confine_thread(&reach).and_then(|_| command.spawn());
        std::thread::scope(|scope| scope.spawn(confined).join())
            .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
    }
}

/// Ends a program, and any that it started.
fn kill(child: &mut Child) -> io::Result<std::process::ExitStatus> {
    #[cfg(unix)]
    let _ = rustix::process::kill_process_group(rustix::process::Pid::from_child(child), rustix::process::Signal::KILL);
    child.kill()?;
    child.wait()
}

fn last_lines(stderr: impl Read, mut watch: impl FnMut(&str)) -> String {
    let mut last = VecDeque::new();
    for line in BufReader::new(stderr).split(b'\n').map_while(Result::ok) {
        let line = String::from_utf8_lossy(&line);
        watch(&line);
        last.push_back(line.trim().chars().take(200).collect::<String>());
        last.drain(..last.len().saturating_sub(KEPT_LINES));
    }
    Vec::from(last).join("; ")
}
