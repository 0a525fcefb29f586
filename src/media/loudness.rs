//! Integrated loudness, gated as EBU R 128 says, of clips and tracks as they are played.

use schemars::JsonSchema;
use serde::Serialize;

use super::Analyst;
use super::envelope::{CELLS_PER_SECOND, Cell};
use super::hear::Hearing;
use crate::error::Result;
use crate::project::{Clip, ClipId, Track};

/// LUFS are decibels of K-weighted power, less this.
pub(super) const OFFSET: f64 = 0.691;
const BLOCK: usize = CELLS_PER_SECOND as usize * 4 / 10;
const ABSOLUTE_GATE: f64 = -70.0;
const RELATIVE_GATE: f64 = -10.0;

/// A clip's is with its own Volume effects and fades. A track's is with the track's volume too, but not the master's.
#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Loudness {
    /// Null for silence, or for less than 0.4 s.
    pub lufs: Option<f64>,
    /// The highest sample, in dB below full scale.
    pub peak_db: Option<f64>,
}

impl Loudness {
    fn of(cells: &[Cell]) -> Self {
        let power = |block: &[Cell]| block.iter().map(|cell| f64::from(cell.power)).sum::<f64>() / BLOCK as f64;
        let blocks: Vec<_> = cells.windows(BLOCK).step_by(BLOCK / 4).map(power).collect();
        let lufs = |power: f64| 10.0 * power.log10() - OFFSET;
        let gated = |gate: f64| {
            let louder = blocks.iter().filter(|power| lufs(**power) > gate);
            lufs(louder.clone().sum::<f64>() / louder.count() as f64)
        };
        let peak = cells.iter().fold(0.0, |peak, cell| cell.peak.max(peak));
        let rounded = |decibels: f64| decibels.is_finite().then(|| (decibels * 100.0).round() / 100.0);
        Self {
            lufs: rounded(gated((gated(ABSOLUTE_GATE) + RELATIVE_GATE).max(ABSOLUTE_GATE))),
            peak_db: rounded(20.0 * f64::from(peak).log10()),
        }
    }
}

impl Analyst<'_> {
    pub fn clip_loudness(&self, clip: &Clip) -> Result<Loudness> {
        Ok(Loudness::of(&self.hear_clip(clip, Hearing::Loudness, 0)?))
    }

    /// The whole track's, and each clip's.
    pub fn track_loudness(&self, track: &Track) -> Result<(Loudness, Vec<(ClipId, Loudness)>)> {
        let mut clips = Vec::new();
        let cells =
            self.hear_track(track, Hearing::Loudness, &mut |clip, cells| clips.push((clip.id, Loudness::of(cells))))?;
        Ok((Loudness::of(&cells), clips))
    }
}
