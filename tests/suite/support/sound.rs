//! Making and measuring sound, at 48 kHz and 25 frames a second.

use std::f64::consts::TAU;
use std::ops::Range;
use std::path::Path;

use hound::{SampleFormat, WavSpec, WavWriter};

use super::Dice;

pub const RATE: usize = 48_000;
pub const FRAME: usize = RATE / 25;

pub fn tone(hertz: f64, amplitude: f64, frames: usize) -> Vec<f32> {
    (0..frames * FRAME).map(|at| (amplitude * (TAU * hertz * at as f64 / RATE as f64).sin()) as f32).collect()
}

/// White noise of about this level.
pub fn add_noise(samples: &mut [f32], decibels: f32) {
    let (mut dice, amplitude) = (Dice(1), 10_f32.powf(decibels / 20.0) * 3_f32.sqrt());
    samples.iter_mut().for_each(|sample| *sample += amplitude * (dice.below(2001) - 1000) as f32 / 1000.0);
}

pub fn write_wav(path: &Path, samples: &[f32], channels: u16, bits: u16) {
    let sample_format = if bits == 32 { SampleFormat::Float } else { SampleFormat::Int };
    let mut writer =
        WavWriter::create(path, WavSpec { channels, sample_rate: RATE as u32, bits_per_sample: bits, sample_format })
            .unwrap();
    for &sample in samples.iter().flat_map(|sample| std::iter::repeat_n(sample, channels.into())) {
        let written = if bits == 32 {
            writer.write_sample(sample)
        } else {
            writer.write_sample((sample * ((1 << (bits - 1)) - 1) as f32) as i32)
        };
        written.unwrap();
    }
    writer.finalize().unwrap();
}

fn during(samples: &[f32], frames: Range<usize>) -> &[f32] {
    &samples[frames.start * FRAME..frames.end * FRAME]
}

pub fn rms(samples: &[f32], frames: Range<usize>) -> f64 {
    let samples = during(samples, frames);
    (samples.iter().map(|sample| f64::from(*sample).powi(2)).sum::<f64>() / samples.len() as f64).sqrt()
}

/// The amplitude of one frequency.
pub fn strength(samples: &[f32], hertz: f64, frames: Range<usize>) -> f64 {
    let samples = during(samples, frames);
    let part = |wave: fn(f64) -> f64| {
        samples
            .iter()
            .enumerate()
            .map(|(at, sample)| f64::from(*sample) * wave(TAU * hertz * at as f64 / RATE as f64))
            .sum::<f64>()
    };
    2.0 * part(f64::sin).hypot(part(f64::cos)) / samples.len() as f64
}

/// Says each sentence with espeak-ng, with 2 s of silence around each. Also gives the frames of each.
pub fn speech(sentences: &[&str]) -> (Vec<f32>, Vec<Range<usize>>) {
    let (folder, mut samples, mut spoken) = (tempfile::tempdir().unwrap(), vec![0.0; 50 * FRAME], Vec::new());
    for sentence in sentences {
        let file = folder.path().join("said.wav");
        super::run(std::process::Command::new("espeak-ng").arg("-w").arg(&file).arg(sentence));
        let said = super::film::sound(&file);
        let audible = |sample: &f32| sample.abs() > 0.002;
        let start = samples.len() / FRAME;
        samples.extend(&said[said.iter().position(audible).unwrap()..=said.iter().rposition(audible).unwrap()]);
        spoken.push(start..samples.len().div_ceil(FRAME));
        samples.resize((samples.len().div_ceil(FRAME) + 50) * FRAME, 0.0);
    }
    (samples, spoken)
}
