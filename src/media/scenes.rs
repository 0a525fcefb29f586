//! Cuts inside video, as ffmpeg scores them.

use std::io::{BufRead, BufReader};

use super::Analyst;
use crate::error::Result;
use crate::program::{Program, Run};
use crate::project::{SourceKind, Track};
use crate::store::Confined;
use crate::time::Frame;

/// Every change of at least this is kept, so that another threshold needs no second pass.
const LEAST_SCORE: f64 = 0.05;

pub(super) struct Change {
    seconds: f64,
    score: f64,
}

impl Analyst<'_> {
    /// The first frame of each new scene inside the track's clips. `threshold` is from 0 to 1.
    pub fn scenes(&self, track: &Track, threshold: f64) -> Result<Vec<Frame>> {
        let mut cuts = Vec::new();
        for (index, clip) in track.clips.iter().enumerate() {
            let Some(source) = self.project.source(clip.source).filter(|it| it.kind() == SourceKind::Media) else {
                continue;
            };
            let file = self.locator.require(&source.resource())?;
            let changes = self.media.scenes.get(&file, (), || self.changes(&file))?;
            let times: Vec<_> = changes.iter().filter(|it| it.score >= threshold).map(|it| it.seconds).collect();
            let clock = self.project.source_clock(clip);
            let scene = |offset: i32| times.partition_point(|seconds| *seconds <= clock(f64::from(offset) + 0.5));
            let inside = (1..clip.length().0).filter(|&offset| scene(offset) != scene(offset - 1));
            cuts.extend(inside.map(|offset| clip.start + Frame(offset)));
            self.job.report((index + 1) as f64 / track.clips.len() as f64);
        }
        cuts.sort_unstable();
        cuts.dedup();
        Ok(cuts)
    }

    fn changes(&self, file: &Confined) -> Result<(Vec<Change>, usize)> {
        let filters = format!("scale=160:-2,select=gte(scene\\,{LEAST_SCORE}),metadata=print:file=-");
        let run = Run::new(self.media.programs.find(Program::Ffmpeg)?).words("-v error -nostdin").input(file.path());
        let (mut changes, mut seconds) = (Vec::new(), None);
        let read = |stdout| {
            for line in BufReader::new(stdout).lines() {
                let line = line?;
                let number = |label| line.split_once(label)?.1.trim().parse::<f64>().ok();
                seconds = number("pts_time:").or(seconds);
                changes.extend(seconds.zip(number("scene_score=")).map(|(seconds, score)| Change { seconds, score }));
            }
            Ok(())
        };
        run.words(&format!("-map 0:V:0 -vf {filters} -f null -")).until(&self.job.cancel).stream(read, |_| {})?;
        let bytes = size_of_val(&*changes);
        Ok((changes, bytes))
    }
}
