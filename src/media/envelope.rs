//! A file's sound, boiled down to one level for each hundredth of a second.

use std::sync::Arc;

use ebur128::{EbuR128, Mode};

use super::Analyst;
use super::cores::{cores, on_all_cores};
use super::decode::{Layout, Wav, decode};
use super::threshold::Thresholds;
use crate::error::Result;
use crate::store::Confined;

pub(super) const CELLS_PER_SECOND: u32 = 100;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Measure {
    /// The mean square of all channels, without any constant offset.
    Power,
    /// The K-weighted power of ITU-R BS.1770, and the sample peak.
    Loudness,
}

#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Cell {
    pub power: f32,
    pub peak: f32,
}

impl Cell {
    pub fn amplified(self, gain: f32) -> Self {
        Self { power: self.power * gain * gain, peak: self.peak * gain }
    }
}

pub(super) struct Envelope {
    pub cells: Vec<Cell>,
    /// Not quite 100 where the sample rate is no multiple of that.
    pub cells_per_second: f64,
    pub thresholds: Thresholds,
}

impl Analyst<'_> {
    pub(super) fn envelope(&self, file: &Confined, stream: Option<usize>, measure: Measure) -> Result<Arc<Envelope>> {
        self.media.envelopes.get(file, (measure, stream), || {
            let meters = self.meters(file, stream, measure)?;
            self.job.cancel.check()?;
            let cells_per_second = meters.first().map_or(1.0, |meter| meter.cells_per_second);
            let cells: Vec<_> = meters.into_iter().flat_map(|meter| meter.cells).collect();
            let thresholds = if measure == Measure::Power { Thresholds::of(&cells) } else { Thresholds::even(0.0) };
            let bytes = size_of_val(&*cells);
            Ok((Envelope { cells, cells_per_second, thresholds }, bytes))
        })
    }

    /// In order of time. Copying a WAV out of the system's cache is most of its cost, so cores share it.
    fn meters(&self, file: &Confined, stream: Option<usize>, measure: Measure) -> Result<Vec<Meter>> {
        let (programs, cancel) = (&self.media.programs, &self.job.cancel);
        let parts: Vec<_> = (0..if Wav::open(file)?.is_some() { cores() as u64 } else { 1 }).collect();
        let meters = on_all_cores(&parts, |&part| {
            let mut meter = None;
            let mut sink =
                |layout, samples: &[f32]| meter.get_or_insert_with(|| Meter::new(layout, measure)).feed(samples);
            match Wav::open(file)? {
                Some(wav) => {
                    let unit = cell_frames(wav.spec.sample_rate).into();
                    let streamed =
                        wav.part(part, parts.len() as u64, unit).and_then(|wav| wav.stream(cancel, &mut sink));
                    streamed.map_err(|cause| file.failure(cause))?;
                }
                None => decode(programs, file, stream, cancel, &mut sink)?,
            }
            Ok(meter)
        });
        meters.into_iter().filter_map(Result::transpose).collect()
    }
}

fn cell_frames(rate: u32) -> u32 {
    (rate / CELLS_PER_SECOND).max(1)
}

struct Meter {
    cells: Vec<Cell>,
    cells_per_second: f64,
    /// The samples, of all channels, in one cell.
    cell_size: usize,
    /// Those of the cell that is not yet full.
    pending: Vec<f32>,
    weighting: Option<EbuR128>,
}

impl Meter {
    fn new(Layout { rate, channels }: Layout, measure: Measure) -> Self {
        let frames = cell_frames(rate);
        Self {
            cells: Vec::new(),
            cells_per_second: f64::from(rate) / f64::from(frames),
            cell_size: frames as usize * channels.max(1),
            pending: Vec::new(),
            weighting: (measure == Measure::Loudness)
                .then(|| EbuR128::new(channels as u32, rate, Mode::M).ok())
                .flatten(),
        }
    }

    fn feed(&mut self, mut samples: &[f32]) {
        if !self.pending.is_empty() {
            let missing;
            (missing, samples) = samples.split_at((self.cell_size - self.pending.len()).min(samples.len()));
            self.pending.extend(missing);
            if self.pending.len() == self.cell_size {
                self.cells.push(measure(&self.pending, self.weighting.as_mut()));
                self.pending.clear();
            }
        }
        let whole = samples.chunks_exact(self.cell_size);
        self.pending.extend(whole.remainder());
        self.cells.extend(whole.map(|cell| measure(cell, self.weighting.as_mut())));
    }
}

fn measure(samples: &[f32], weighting: Option<&mut EbuR128>) -> Cell {
    let Some(weighting) = weighting else { return Cell { power: variance(samples), peak: 0.0 } };
    let lufs = weighting.add_frames_f32(samples).and_then(|()| weighting.loudness_window(1000 / CELLS_PER_SECOND));
    Cell {
        power: lufs.map_or(0.0, |lufs| 10_f64.powf((lufs + super::loudness::OFFSET) / 10.0) as f32),
        peak: samples.iter().fold(0.0, |peak, sample| sample.abs().max(peak)),
    }
}

fn variance(samples: &[f32]) -> f32 {
    // Separate sums let the compiler add many samples at once.
    const LANES: usize = 16;
    let (mut sums, mut squares) = ([0.0; LANES], [0.0; LANES]);
    let (blocks, rest) = samples.as_chunks::<LANES>();
    for block in blocks {
        for lane in 0..LANES {
            sums[lane] += block[lane];
            squares[lane] += block[lane] * block[lane];
        }
    }
    let count = samples.len() as f32;
    let mean = sums.iter().chain(rest).sum::<f32>() / count;
    let square = (squares.iter().sum::<f32>() + rest.iter().map(|sample| sample * sample).sum::<f32>()) / count;
    (square - mean * mean).max(0.0)
}
