//! Playing a revision through melt: to a file, or to single frames.

mod melt;
mod preset;
mod stage;

use std::time::Duration;

pub use preset::{Preset, Scale};
pub use stage::Stage;

use self::melt::Melt;
use crate::error::{Result, ensure, error};
use crate::jobs::Job;
use crate::media::duration_seconds;
use crate::program::Programs;
use crate::store::{Confined, publish};
use crate::time::Frame;

const FRAMES_TIME_LIMIT: Duration = Duration::from_secs(50);

impl Stage {
    /// Renders to `target`, and returns its size. Nothing is there unless all of it is.
    pub fn render(&self, programs: &Programs, preset: Preset, target: &Confined, job: &Job) -> Result<u64> {
        // A job that came first may have taken the name.
        target.ensure_free()?;
        let output = format!("output.{}", target.extension());
        let (scale, properties) = (preset.scale(self.size), &preset.properties(&target.extension()));
        Melt { stage: self, output: &output, properties, scale, limit: Duration::MAX }.run(programs, job)?;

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
    pub fn frames(&self, programs: &Programs, scale: Scale, job: &Job) -> Result<Vec<Vec<u8>>> {
        let (output, properties) = ("frames.raw", "f=rawvideo vcodec=rawvideo pix_fmt=rgba an=1");
        Melt { stage: self, output, properties, scale, limit: FRAMES_TIME_LIMIT }.run(programs, job)?;
        let raw = std::fs::read(self.folder.path().join(output));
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
}
