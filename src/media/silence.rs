//! Pauses on a track, and the speech between them.

use super::Analyst;
use super::hear::Hearing;
use crate::error::Result;
use crate::project::Track;
use crate::time::{Frame, Range};

pub struct PauseRules {
    /// In dB below full scale; by default each recording's own.
    pub threshold_db: Option<f64>,
    /// Kept before and after speech.
    pub before: Frame,
    pub after: Frame,
    /// Of what is left of a pause once the margins are kept.
    pub shortest: Frame,
    /// Whether frames without a clip count; other tracks may have a title or a picture there.
    pub include_gaps: bool,
}

impl Analyst<'_> {
    pub fn speech(&self, track: &Track, threshold_db: Option<f64>) -> Result<Vec<Range>> {
        let threshold = threshold_db.map(|decibels| 10_f32.powf(decibels as f32 / 10.0));
        let cells = self.hear_track(track, Hearing::Sound { threshold }, &mut |_, _| {})?;
        // Over 30 ms, as the threshold was found, so that noise does not flicker across it.
        let is_sound = |at: usize| {
            let around = &cells[at.saturating_sub(1)..cells.len().min(at + 2)];
            cells[at].power > 0.5 && around.iter().map(|cell| cell.power).sum::<f32>() > around.len() as f32
        };
        let frames = |cells: std::ops::Range<usize>| {
            Range::new(
                Frame((self.frames(cells.start) + 1e-6) as i32),
                Frame((self.frames(cells.end) - 1e-6).ceil() as i32),
            )
        };
        let heard: Vec<_> = (0..cells.len()).map(is_sound).collect();
        let mut end = 0;
        let runs = heard.chunk_by(|a, b| a == b).filter_map(|run| {
            end += run.len();
            run[0].then(|| frames(end - run.len()..end))
        });
        Ok(Range::merged(runs))
    }

    pub fn pauses(&self, track: &Track, rules: &PauseRules) -> Result<Vec<Range>> {
        let speech = self.speech(track, rules.threshold_db)?.into_iter();
        let mut kept: Vec<_> =
            speech.map(|speech| Range::new(speech.start - rules.before, speech.end + rules.after)).collect();
        if !rules.include_gaps {
            let played = track.clips.iter().filter(|clip| !self.project.is_disabled(clip)).map(|clip| clip.range());
            kept.extend(between(&Range::merged(played), track.duration()));
        }
        Ok(between(&Range::merged(kept), track.duration()).filter(|pause| pause.length() >= rules.shortest).collect())
    }
}

/// What `ranges` leave of `0..end`.
fn between(ranges: &[Range], end: Frame) -> impl Iterator<Item = Range> {
    let starts = [Frame::ZERO].into_iter().chain(ranges.iter().map(|range| range.end));
    let ends = ranges.iter().map(|range| range.start).chain([end]);
    starts.zip(ends).map(move |(start, stop)| Range::new(start, stop.min(end))).filter(|range| !range.is_empty())
}
