//! The level below which a recording is silent, from the recording itself.
//!
//! A noise floor is a steady level that nothing is much quieter than, well below the speech. Where
//! the noise is higher for a while, two like pauses with only speech between them show that.
//! Without a floor (a gated or synthetic voice, or no pause at all) only near-silence counts, so a
//! doubt never costs a word.

use std::ops::Range;

use super::envelope::Cell;

/// Quieter than the least that 16-bit sound can be.
const DIGITAL_SILENCE: f32 = -100.0;
/// Levels are taken over this many cells, and steadiness over this many levels: 30 and 300 ms.
const CELLS_PER_LEVEL: usize = 3;
const LEVELS_PER_STRETCH: usize = 10;
const STEADY_WITHIN: f32 = 9.0;
/// How far apart two levels may be and count as the same noise, and how far noise dips.
const ALIKE_WITHIN: f32 = 3.0;
const DEEPEST_DIP: f32 = 6.0;
/// How far below the speech a floor must lie, and how far below it anything is silent.
const LEAST_CONTRAST: f32 = 6.0;
const LEAST_LOCAL_CONTRAST: f32 = 10.0;
const INAUDIBLE_BELOW_SPEECH: f32 = 45.0;
/// How many later pauses are looked at for one that is alike.
const PAUSES_AHEAD: usize = 8;

/// The power below which each part of a recording is silent.
pub(super) struct Thresholds(Vec<f32>);

impl Thresholds {
    pub fn even(power: f32) -> Self {
        Self(vec![power])
    }

    pub fn of(cells: &[Cell]) -> Self {
        let mean = |cells: &[Cell]| cells.iter().map(|cell| cell.power).sum::<f32>() / cells.len() as f32;
        let levels: Vec<_> = cells.chunks(CELLS_PER_LEVEL).map(|cells| 10.0 * mean(cells).log10()).collect();
        let mut live: Vec<_> = levels.iter().copied().filter(is_live).collect();
        let Some(speech) = percentile(&mut live, 98) else { return Self::even(power(DIGITAL_SILENCE)) };
        let stretches: Vec<_> = levels.chunks_exact(LEVELS_PER_STRETCH).map(Stretch::of).collect();

        let above = |floor: f32| floor + ((speech - floor) / 4.0).clamp(3.5, 10.0);
        let floor = overall_floor(&levels, &mut live, &stretches, speech);
        let overall = floor.map_or(f32::MIN, above).max(speech - INAUDIBLE_BELOW_SPEECH);
        let mut thresholds = vec![power(overall); stretches.len() + 1];
        for (span, floor) in
            local_floors(&stretches, speech).into_iter().filter(|(_, floor)| floor + ALIKE_WITHIN > overall)
        {
            thresholds[span].fill(power(above(floor).max(overall)));
        }
        Self(thresholds)
    }

    pub fn at(&self, cell: usize) -> f32 {
        self.0[(cell / (CELLS_PER_LEVEL * LEVELS_PER_STRETCH)).min(self.0.len() - 1)]
    }
}

#[derive(Clone, Copy)]
struct Stretch {
    low: f32,
    high: f32,
}

impl Stretch {
    fn of(levels: &[f32]) -> Self {
        let widened = |it: Self, level: &f32| Self { low: level.min(it.low), high: level.max(it.high) };
        levels.iter().fold(Self { low: f32::MAX, high: f32::MIN }, widened)
    }

    /// Its level, if that is steady and below `ceiling`.
    fn noise(self, ceiling: f32) -> Option<f32> {
        let middle = (self.low + self.high) / 2.0;
        (is_live(&self.low) && self.high - self.low < STEADY_WITHIN && middle < ceiling).then_some(middle)
    }
}

fn overall_floor(levels: &[f32], live: &mut [f32], stretches: &[Stretch], speech: f32) -> Option<f32> {
    let quietest = percentile(live, 2)?;
    let lowest = stretches.iter().filter(|stretch| stretch.low < quietest + DEEPEST_DIP);
    let mut steady: Vec<_> = lowest.filter_map(|stretch| stretch.noise(speech - LEAST_CONTRAST)).collect();
    // Where pauses are digital silence, a steady quiet stretch is quiet sound, not noise.
    let inner = levels.iter().rposition(is_live)? + 1 - levels.iter().position(is_live)?;
    let is_gated = (inner - live.len()) * 2 > steady.len() * LEVELS_PER_STRETCH;
    percentile(&mut steady, 50).filter(|_| !is_gated)
}

/// The stretches from each pause to the end of the next like it, and their floor.
fn local_floors(stretches: &[Stretch], speech: f32) -> Vec<(Range<usize>, f32)> {
    let noise = |stretch: &Stretch| stretch.noise(speech - LEAST_LOCAL_CONTRAST);
    let alike = |a: f32, b: f32| (a - b).abs() < ALIKE_WITHIN;
    let (mut pauses, mut end) = (Vec::new(), 0);
    for run in stretches.chunk_by(|a, b| noise(a).zip(noise(b)).is_some_and(|(a, b)| alike(a, b))) {
        end += run.len();
        if run.len() > 1 {
            pauses.push((end - run.len()..end, run.iter().filter_map(noise).sum::<f32>() / run.len() as f32));
        }
    }
    let floor = |(index, (first, floor)): (usize, &(Range<usize>, f32))| {
        let (next, _) = pauses[index + 1..].iter().take(PAUSES_AHEAD).find(|(_, other)| alike(*floor, *other))?;
        let between = &stretches[first.end..next.start];
        let holds = between.iter().all(|stretch| stretch.low > floor - DEEPEST_DIP);
        let is_speech = between.iter().any(|stretch| stretch.high > floor + LEAST_LOCAL_CONTRAST);
        (holds && is_speech).then_some((first.start..next.end, *floor))
    };
    pauses.iter().enumerate().filter_map(floor).collect()
}

fn is_live(level: &f32) -> bool {
    *level > DIGITAL_SILENCE
}

fn power(decibels: f32) -> f32 {
    10_f32.powf(decibels / 10.0)
}

fn percentile(levels: &mut [f32], percent: usize) -> Option<f32> {
    let index = levels.len().checked_sub(1)? * percent / 100;
    Some(*levels.select_nth_unstable_by(index, f32::total_cmp).1)
}
