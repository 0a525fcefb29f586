//! Cuts inside video, as ffmpeg scores them.

use std::collections::hash_map::Entry;
use std::io::{BufRead, BufReader};

use rustc_hash::FxHashMap;

use super::{Analyst, ensure_shallow};
use crate::error::Result;
use crate::program::{Program, Run};
use crate::project::{SourceId, SourceKind, Track, TrackKind};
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
        self.scenes_within(track, threshold, 0)
    }

    fn scenes_within(&self, track: &Track, threshold: f64, depth: usize) -> Result<Vec<Frame>> {
        let (mut cuts, mut known) = (Vec::new(), FxHashMap::default());
        for (index, clip) in track.clips.iter().enumerate() {
            let times = match known.entry(clip.source) {
                Entry::Occupied(times) => times.into_mut(),
                Entry::Vacant(slot) => slot.insert(self.scene_times(clip.source, threshold, depth)?),
            };
            let clock = self.project.source_clock(clip);
            let scene = |offset: i32| times.partition_point(|seconds| *seconds <= clock(f64::from(offset) + 0.5));
            let inside = (1..clip.length().0).take_while(|_| !times.is_empty());
            cuts.extend(inside.filter(|&offset| scene(offset) != scene(offset - 1)).map(|it| clip.start + Frame(it)));
            if depth == 0 {
                self.job.report((index + 1) as f64 / track.clips.len() as f64);
            }
        }
        cuts.sort_unstable();
        cuts.dedup();
        Ok(cuts)
    }

    /// Where a source's scenes start, in seconds. In a sequence, so does one at each edge of a picture.
    fn scene_times(&self, source: SourceId, threshold: f64, depth: usize) -> Result<Vec<f64>> {
        self.job.cancel.check()?;
        if let Some(sequence) = self.project.sequence(source) {
            ensure_shallow(depth)?;
            let mut cuts = Vec::new();
            for track in sequence.tracks.iter().filter(|it| it.kind == TrackKind::Video && !it.is_muted()) {
                cuts.extend(self.scenes_within(track, threshold, depth + 1)?);
                cuts.extend(track.clips.iter().flat_map(|clip| [clip.start, clip.end()]));
            }
            cuts.sort_unstable();
            return Ok(cuts.into_iter().map(|frame| self.project.fps().seconds(frame)).collect());
        }
        let Some(source) = self.project.source(source).filter(|it| it.kind() == SourceKind::Media) else {
            return Ok(Vec::new());
        };
        let file = self.locator.require(&source.resource())?;
        let changes = self.media.scenes.get(&file, (), || self.changes(&file))?;
        Ok(changes.iter().filter(|it| it.score >= threshold).map(|it| it.seconds).collect())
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
