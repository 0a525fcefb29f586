//! From sources' envelopes to the timeline's, through trims, speed and nesting.

use std::ops::Range;
use std::sync::Arc;

use super::envelope::{CELLS_PER_SECOND, Cell, Envelope, Measure};
use super::threshold::Thresholds;
use super::{Analyst, ensure_shallow};
use crate::error::{Result, ensure, error};
use crate::project::{Clip, Sequence, SourceKind, Track, TrackKind};
use crate::time::Frame;

const LONGEST_HOURS: f64 = 24.0;

/// What to listen for.
#[derive(Clone, Copy)]
pub(super) enum Hearing {
    /// Each cell's power as a multiple of this threshold, or of its recording's own.
    Sound { threshold: Option<f32> },
    /// As it is played, with the volume of each clip and track, and fades.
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
            let mut fader = self.gain(hearing, Frame::ZERO, track.amplitude(self.project.fps()));
            for (index, clip) in track.clips.iter().enumerate().filter(|(_, clip)| !self.project.is_disabled(clip)) {
                let (cells, place) = (self.hear_clip(clip, hearing, depth)?, self.cells(clip.start, clip.end()));
                each(clip, &cells);
                let [head, tail] = [index, index + 1]
                    .map(|later| track.mix_before(later).filter(|_| matches!(hearing, Hearing::Loudness)));
                for (at, cell) in place.zip(cells) {
                    let through = |mix: crate::time::Range| {
                        ((self.frames(at) - mix.start.as_f64()) / mix.length().as_f64()).clamp(0.0, 1.0)
                    };
                    let share = (head.map_or(1.0, through) * (1.0 - tail.map_or(0.0, through))) as f32 * fader(at);
                    let heard = cell.amplified(share);
                    mixed[at] = Cell { power: mixed[at].power + heard.power, peak: mixed[at].peak.max(heard.peak) };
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
        let (clock, mut gain) = (self.project.source_clock(clip), self.gain(hearing, clip.start, clip.amplitude(fps)));
        let position = |cell: usize| {
            (clock(self.frames(cell) - clip.start.as_f64()) * envelope.cells_per_second).round().max(0.0) as usize
        };
        let cell = |at: usize| {
            let (a, b) = (position(at), position(at + 1));
            let covered = a.min(b)..a.max(b).max(a.min(b) + 1).min(envelope.cells.len());
            let covered = envelope.cells.get(covered).unwrap_or_default();
            let power = covered.iter().map(|cell| cell.power).sum::<f32>() / covered.len().max(1) as f32;
            match hearing {
                Hearing::Sound { threshold } => {
                    Cell { power: power / threshold.unwrap_or_else(|| envelope.thresholds.at(a)), peak: 0.0 }
                }
                Hearing::Loudness => {
                    let peak = covered.iter().fold(0.0, |peak, cell| cell.peak.max(peak));
                    Cell { power, peak }.amplified(gain(at))
                }
            }
        };
        Ok(self.cells(clip.start, clip.end()).map(cell).collect())
    }

    /// For each cell in turn, `amplitude` at its frame from `start`. A pause is one at any volume.
    fn gain(&self, hearing: Hearing, start: Frame, amplitude: impl Fn(Frame) -> f64) -> impl FnMut(usize) -> f32 {
        let mut last = (Frame(-1), 1.0);
        move |cell| {
            if let Hearing::Loudness = hearing {
                let frame = (Frame(self.frames(cell) as i32) - start).max(Frame::ZERO);
                if last.0 != frame {
                    last = (frame, amplitude(frame) as f32);
                }
            }
            last.1
        }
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
        ensure_shallow(depth)?;
        let heard: Vec<_> = sequence.tracks.iter().filter(|it| it.kind == TrackKind::Audio && !it.is_muted()).collect();
        let mut cells = self.mix(&heard, hearing, depth + 1, &mut |_, _| {})?;
        let mut master = self.gain(hearing, Frame::ZERO, sequence.amplitude(self.project.fps()));
        cells.iter_mut().enumerate().for_each(|(at, cell)| *cell = cell.amplified(master(at)));
        // Its cells are multiples of their thresholds already, so undo what the caller will do again.
        if let Hearing::Sound { threshold: Some(threshold) } = hearing {
            cells.iter_mut().for_each(|cell| cell.power *= threshold);
        }
        Ok(Envelope { cells, cells_per_second: CELLS_PER_SECOND.into(), thresholds: Thresholds::even(1.0) })
    }
}
