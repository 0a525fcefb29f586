//! Running melt on a stage, and not trusting it.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Scale;
use super::stage::{PROJECT, Stage};
use crate::error::{Result, error};
use crate::jobs::Job;
use crate::program::{Program, Programs, Run};

/// Older releases now and then lose their encoder's thread as they start, and wait for ever. So an
/// output that is open but gets no first frame is tried again, with more patience each time.
const FIRST_FRAME_SECONDS: [u64; 3] = [5, 20, 300];
const LATER_FRAME_SECONDS: u64 = 300;

pub(super) struct Melt<'a> {
    pub stage: &'a Stage,
    /// A file in the stage's folder.
    pub output: &'a str,
    pub properties: &'a str,
    pub scale: Scale,
    pub limit: Duration,
}

impl Melt<'_> {
    pub fn run(&self, programs: &Programs, job: &Job) -> Result<()> {
        let (output, mut outcome) = (self.stage.folder.path().join(self.output), Ok(()));
        for patience in FIRST_FRAME_SECONDS {
            // When the output was opened or the last frame came, and that frame's line.
            let last = Mutex::new((Instant::now(), String::new()));
            let stalled = || {
                let (since, line) = &mut *last.lock();
                if line.is_empty() && !output.exists() {
                    *since = Instant::now();
                }
                since.elapsed().as_secs() >= if line.is_empty() { patience } else { LATER_FRAME_SECONDS }
            };
            outcome = self.attempt(Run::new(programs.find(Program::Melt)?).unless(&stalled), job, &last);
            if outcome.is_ok() || !stalled() || !last.lock().1.is_empty() {
                break;
            }
            let _ = std::fs::remove_file(&output);
        }
        outcome
    }

    fn attempt<'a>(&'a self, run: Run<'a>, job: &Job, last: &Mutex<(Instant, String)>) -> Result<()> {
        let Self { stage, output, properties, scale, limit } = self;
        // Given a width and a height in place of a scale, melt would leave effects at their old pixels.
        let scale = if scale.size == stage.size { String::new() } else { format!("scale={}", scale.factor) };
        let words = format!("xml:{PROJECT} -progress2 -consumer avformat:{output} {properties} real_time=-1 {scale}");
        let run = run.words(&words).reading(&stage.roots).inside(stage.folder.path()).within(*limit).until(&job.cancel);

        let mut complaint = None;
        let drain = |mut stdout| std::io::copy(&mut stdout, &mut std::io::sink()).map(drop);
        run.stream(drain, |line| {
            let frame =
                line.split_once("Current Frame:").and_then(|(_, rest)| rest.split(',').next()?.trim().parse().ok());
            if let Some(frame) = frame.filter(|frame: &f64| *frame > 0.0 && last.lock().1 != line) {
                *last.lock() = (Instant::now(), line.to_owned());
                job.report(frame / stage.length.as_f64());
            }
            // melt carries on with a placeholder, or without the effect.
            if line.contains("failed to load") && !line.contains("audiolevel") {
                complaint.get_or_insert_with(|| line.trim().to_owned());
            }
        })?;
        complaint.map_or(Ok(()), |line| {
            Err(error!(
                ProgramFailed,
                "melt cannot load a file, which may be damaged, or an effect, which may need frei0r-plugins or swh-plugins: {line}"
            ))
        })
    }
}
