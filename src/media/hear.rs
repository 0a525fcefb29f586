//! From sources' envelopes to the timeline's, through trims, speed and nesting.

use std::ops::Range;
use std::sync::Arc;

use super::Analyst;
use super::envelope::{CELLS_PER_SECOND, Cell, Envelope, Measure};
use crate::error::{Result, ensure, error};
use crate::project::{Clip, Sequence, SourceKind, Track, TrackKind};
use crate::time::Frame;

const LONGEST_HOURS: f64 = 24.0;
const DEEPEST_NESTING: usize = 8;

/// What to listen for.
#[derive(Clone, Copy)]
pub(super) enum Hearing {
    /// Each cell's power as a multiple of this threshold, or of its recording's own.
    Sound { threshold: Option<f32> },
    /// As it is played, with each clip's volume and fades.
    Loudness,
}

impl Analyst<'_> {
    /// The cells that cover a stretch of frames.
    pub(super) fn cells(&self, start: Frame, end: Frame) -> Range<usize> {
        let cell = |frame| (self.project.fps().seconds(frame) * f64::from(CELLS_PER_SECOND)).round() as usize;
        cell(start)..cell(end)
    }

    pub(super) fn frames(&self, cell: usize) -> f64 {
        cell as f64 / f64::from(CELLS_PER_SECOND) * self.project.fps().as_f64()
    }

    /// A track from frame 0. `each` also gets every clip's own cells.
    pub(super) fn hear_track(
        &self,
        track: &Track,
        hearing: Hearing,
        each: &mut dyn FnMut(&Clip, &[Cell]),
    ) -> Result<Vec<Cell>> {
        let mut done = 0.0;
        self.mix(&[track], hearing, 0, &mut |clip, cells| {
            each(clip, cells);
            done += 1.0;
            self.job.report(done / track.clips.len() as f64);
        })
    }

    fn mix(
        &self,
        tracks: &[&Track],
        hearing: Hearing,
        depth: usize,
        each: &mut dyn FnMut(&Clip, &[Cell]),
    ) -> Result<Vec<Cell>> {
        let end = tracks.iter().map(|track| track.duration()).max().unwrap_or_default();
        ensure!(
            self.project.fps().seconds(end) <= LONGEST_HOURS * 3600.0,
            InputLimit,
            "at most {LONGEST_HOURS} hours are analysed"
        );
        let mut mixed = vec![Cell::default(); self.cells(Frame::ZERO, end).end];
        for track in tracks {
            for (index, clip) in track.clips.iter().enumerate().filter(|(_, clip)| !self.project.is_disabled(clip)) {
                let (cells, place) = (self.hear_clip(clip, hearing, depth)?, self.cells(clip.start, clip.end()));
                each(clip, &cells);
                let [head, tail] = [index, index + 1]
                    .map(|later| track.mix_before(later).filter(|_| matches!(hearing, Hearing::Loudness)));
                for (at, cell) in place.zip(cells) {
                    let through = |mix: crate::time::Range| {
                        ((self.frames(at) - mix.start.as_f64()) / mix.length().as_f64()).clamp(0.0, 1.0)
                    };
                    let share = (head.map_or(1.0, through) * (1.0 - tail.map_or(0.0, through))) as f32;
                    mixed[at].power += cell.power * share * share;
                    mixed[at].peak = mixed[at].peak.max(cell.peak * share);
                }
            }
        }
        Ok(mixed)
    }

    pub(super) fn hear_clip(&self, clip: &Clip, hearing: Hearing, depth: usize) -> Result<Vec<Cell>> {
        self.job.cancel.check()?;
        let (fps, envelope) = (self.project.fps(), self.source_envelope(clip, hearing, depth)?);
        ensure!(
            fps.seconds(clip.length()) <= LONGEST_HOURS * 3600.0,
            InputLimit,
            "at most {LONGEST_HOURS} hours are analysed"
        );
        let (clock, amplitude) = (self.project.source_clock(clip), clip.amplitude(fps));
        let position = |cell: usize| {
            (clock(self.frames(cell) - clip.start.as_f64()) * envelope.cells_per_second).round().max(0.0) as usize
        };
        let mut gain = (Frame(-1), 1.0);
        let cell = |at: usize| {
            let (a, b) = (position(at), position(at + 1));
            let covered = a.min(b)..a.max(b).max(a.min(b) + 1).min(envelope.cells.len());
            let covered = envelope.cells.get(covered).unwrap_or_default();
            let power = covered.iter().map(|cell| cell.power).sum::<f32>() / covered.len().max(1) as f32;
            match hearing {
                Hearing::Sound { threshold } => {
                    Cell { power: power / threshold.unwrap_or(envelope.threshold), peak: 0.0 }
                }
                Hearing::Loudness => {
                    let frame = (Frame(self.frames(at) as i32) - clip.start).max(Frame::ZERO);
                    if gain.0 != frame {
                        gain = (frame, amplitude(frame) as f32);
                    }
                    let peak = covered.iter().fold(0.0, |peak, cell| cell.peak.max(peak));
                    Cell { power: power * gain.1 * gain.1, peak: peak * gain.1 }
                }
            }
        };
        Ok(self.cells(clip.start, clip.end()).map(cell).collect())
    }

    fn source_envelope(&self, clip: &Clip, hearing: Hearing, depth: usize) -> Result<Arc<Envelope>> {
        let measure = if matches!(hearing, Hearing::Loudness) { Measure::Loudness } else { Measure::Power };
        let stream = self.project.audio_stream(clip);
        let key = (clip.source, (measure, stream));
        if let Some(envelope) = self.heard.borrow().get(&key) {
            return Ok(envelope.clone());
        }
        let envelope = match self.project.sequence(clip.source) {
            Some(sequence) => self.sequence_envelope(sequence, hearing, depth)?.into(),
            None => {
                let source = self.project.source(clip.source).filter(|source| source.kind() == SourceKind::Media);
                let source = source.ok_or_else(|| {
                    error!(InvalidAudio, "{} is not from an audio or video file, so it cannot be listened to", clip.id)
                })?;
                self.envelope(&self.locator.require(&source.resource())?, stream, measure)?
            }
        };
        Ok(self.heard.borrow_mut().entry(key).or_insert(envelope).clone())
    }

    fn sequence_envelope(&self, sequence: &Sequence, hearing: Hearing, depth: usize) -> Result<Envelope> {
        ensure!(depth < DEEPEST_NESTING, InputLimit, "sequences nest deeper than {DEEPEST_NESTING} levels");
        let heard: Vec<_> = sequence.tracks.iter().filter(|it| it.kind == TrackKind::Audio && !it.is_muted()).collect();
        // Its cells are multiples of their thresholds already, so undo what the caller will do again.
        let mut cells = self.mix(&heard, hearing, depth + 1, &mut |_, _| {})?;
        if let Hearing::Sound { threshold: Some(threshold) } = hearing {
            cells.iter_mut().for_each(|cell| cell.power *= threshold);
        }
        Ok(Envelope { cells, cells_per_second: CELLS_PER_SECOND.into(), threshold: 1.0 })
    }
}
