//! Playing a revision through melt: to a file, or to single frames.

mod preset;
mod stage;

use std::time::Duration;

pub use preset::{Preset, Scale};
pub use stage::Stage;

use crate::error::{Result, ensure, error};
use crate::jobs::Job;
use crate::media::duration_seconds;
use crate::program::{Program, Programs, Run};
use crate::store::{Confined, publish};
use crate::time::Frame;

const FRAMES_TIME_LIMIT: Duration = Duration::from_secs(50);

impl Stage {
    /// Renders to `target`, and returns its size. Nothing is there unless all of it is.
    pub fn render(&self, programs: &Programs, preset: Preset, target: &Confined, job: &Job) -> Result<u64> {
        let output = format!("output.{}", target.extension());
        let (scale, properties) = (preset.scale(self.size), preset.properties(&target.extension()));
        let consumer = format!("-progress2 -consumer avformat:{output} {properties}");
        self.melt(
            programs,
            scale,
            &consumer,
            |run| run.until(&job.cancel),
            |line| {
                let percent =
                    line.rsplit_once("percentage:").and_then(|(_, percent)| percent.trim().parse::<f64>().ok());
                percent.into_iter().for_each(|percent| job.report(percent / 100.0));
            },
        )?;

        // melt exits with 0 whatever became of its output.
        let rendered = self.folder.path().join(output);
        let (made, wanted) = (duration_seconds(programs, &rendered)?, self.fps.seconds(self.length));
        let slack = if preset == Preset::Audio { 0.1 } else { self.fps.seconds(Frame::ONE) / 2.0 };
        ensure!(
            (made - wanted).abs() <= slack,
            ProgramFailed,
            "melt made {made:.3} seconds in place of {wanted:.3}; is the disk full?"
        );

        let file = std::fs::File::open(&rendered).map_err(|cause| target.failure(cause))?;
        let bytes = file.metadata().map_err(|cause| target.failure(cause))?.len();
        job.cancel.check()?;
        publish(&target.folder().open_folder()?, target.name(), file, None).map_err(|cause| target.failure(cause))?;
        Ok(bytes)
    }

    /// Each frame as rows of RGBA pixels.
    pub fn frames(&self, programs: &Programs, scale: Scale) -> Result<Vec<Vec<u8>>> {
        let consumer = "-consumer avformat:frames.raw f=rawvideo vcodec=rawvideo pix_fmt=rgba an=1 real_time=-1";
        self.melt(programs, scale, consumer, |run| run.within(FRAMES_TIME_LIMIT), |_| {})?;
        let raw = std::fs::read(self.folder.path().join("frames.raw"));
        let raw = raw.map_err(|cause| error!(ProgramFailed, "melt made no frames: {cause}"))?;
        let frames: Vec<_> =
            raw.chunks_exact(scale.size.0 as usize * scale.size.1 as usize * 4).map(<[u8]>::to_vec).collect();
        ensure!(
            frames.len() == self.length.0 as usize,
            ProgramFailed,
            "melt made {} of {} frames",
            frames.len(),
            self.length
        );
        Ok(frames)
    }

    fn melt<'a>(
        &'a self,
        programs: &Programs,
        scale: Scale,
        consumer: &str,
        bounded: impl FnOnce(Run<'a>) -> Run<'a>,
        mut watch: impl FnMut(&str) + Send,
    ) -> Result<()> {
        let run = Run::new(programs.find(Program::Melt)?).reading(&self.roots).inside(self.folder.path());
        // Given a width and a height in place of a scale, melt would leave effects at their old pixels.
        let scale = if scale.size == self.size { String::new() } else { format!("scale={}", scale.factor) };
        let mut complaint = None;
        let drain = |mut stdout| std::io::copy(&mut stdout, &mut std::io::sink()).map(drop);
        bounded(run.words(&format!("xml:{} {consumer} {scale}", stage::PROJECT))).stream(drain, |line| {
            watch(line);
            // melt carries on with a placeholder, or without the effect.
            if line.contains("failed to load") && !line.contains("audiolevel") {
                complaint.get_or_insert_with(|| line.trim().to_owned());
            }
        })?;
        complaint.map_or(Ok(()), |line| Err(error!(ProgramFailed, "this melt cannot play all of the project: {line}")))
    }
}
