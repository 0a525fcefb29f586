//! The level below which a recording is silent, from the recording itself.
//!
//! A noise floor is a steady level that nothing is much quieter than, well below the speech.
//! Without one (a gated or synthetic voice, or no pause at all) only near-silence counts, so a
//! doubt never costs a word.

use super::envelope::Cell;

/// Quieter than the least that 16-bit sound can be.
const DIGITAL_SILENCE: f32 = -100.0;
/// Levels are taken over this many cells, and steadiness over this many levels: 30 and 300 ms.
const CELLS_PER_LEVEL: usize = 3;
const LEVELS_PER_STRETCH: usize = 10;
const STEADY_WITHIN: f32 = 9.0;
/// How far below the speech a floor must lie, and how far below it anything is silent.
const LEAST_CONTRAST: f32 = 6.0;
const INAUDIBLE_BELOW_SPEECH: f32 = 45.0;

/// As power.
pub(super) fn silence_threshold(cells: &[Cell]) -> f32 {
    let mean = |cells: &[Cell]| cells.iter().map(|cell| cell.power).sum::<f32>() / cells.len() as f32;
    let levels: Vec<_> = cells.chunks(CELLS_PER_LEVEL).map(|cells| 10.0 * mean(cells).log10()).collect();
    let is_live = |level: &f32| *level > DIGITAL_SILENCE;
    let mut live: Vec<_> = levels.iter().copied().filter(is_live).collect();
    let (Some(speech), Some(quietest)) = (percentile(&mut live, 98), percentile(&mut live, 2)) else {
        return 10_f32.powf(DIGITAL_SILENCE / 10.0);
    };

    let steady = levels.chunks_exact(LEVELS_PER_STRETCH).filter_map(|stretch| {
        let (low, high) =
            stretch.iter().fold((f32::MAX, f32::MIN), |(low, high), level| (level.min(low), level.max(high)));
        let middle = (low + high) / 2.0;
        (is_live(&low) && high - low < STEADY_WITHIN && middle < speech - LEAST_CONTRAST && low < quietest + 6.0)
            .then_some(middle)
    });
    let mut steady: Vec<_> = steady.collect();
    // Where pauses are digital silence, a steady quiet stretch is quiet sound, not noise.
    let inner = levels
        .iter()
        .position(is_live)
        .zip(levels.iter().rposition(is_live))
        .map_or(0, |(first, last)| last + 1 - first);
    let is_gated = (inner - live.len()) * 2 > steady.len() * LEVELS_PER_STRETCH;
    let floor = percentile(&mut steady, 50).filter(|_| !is_gated);
    let above_floor = floor.map_or(f32::MIN, |floor| floor + ((speech - floor) / 4.0).clamp(3.5, 10.0));
    10_f32.powf(above_floor.max(speech - INAUDIBLE_BELOW_SPEECH) / 10.0)
}

fn percentile(levels: &mut [f32], percent: usize) -> Option<f32> {
    let index = levels.len().checked_sub(1)? * percent / 100;
    Some(*levels.select_nth_unstable_by(index, f32::total_cmp).1)
}
