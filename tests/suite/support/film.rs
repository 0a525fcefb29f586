//! Measuring rendered files with ffmpeg.

use std::path::Path;
use std::process::Command;

use super::run;

pub const WIDTH: usize = 160;
pub const HEIGHT: usize = 90;

pub fn ffmpeg(input: &Path, words: &str) -> Vec<u8> {
    run(Command::new("ffmpeg").args(["-v", "error", "-i"]).arg(input).args(words.split_whitespace()))
}

/// The first channel.
pub fn sound(file: &Path) -> Vec<f32> {
    ffmpeg(file, "-af pan=mono|c0=c0 -ar 48000 -f f32le -")
        .as_chunks()
        .0
        .iter()
        .copied()
        .map(f32::from_le_bytes)
        .collect()
}

/// Small RGB frames.
pub struct Picture(pub Vec<u8>);

pub fn pictures(file: &Path) -> Vec<Picture> {
    let raw = ffmpeg(
        file,
        &format!("-vf scale={WIDTH}:{HEIGHT}:flags=area -fps_mode passthrough -pix_fmt rgb24 -f rawvideo -"),
    );
    raw.chunks(WIDTH * HEIGHT * 3).map(|frame| Picture(frame.to_vec())).collect()
}

impl Picture {
    pub fn pixel(&self, x: usize, y: usize) -> [u8; 3] {
        self.0.as_chunks().0[y * WIDTH + x]
    }

    /// The number in the bars along the top of a counter video.
    pub fn number(&self) -> usize {
        (0..10).map(|bit| usize::from(self.pixel(bit * 16 + 8, 6)[1] > 128) << bit).sum()
    }

    pub fn brightness(&self) -> f64 {
        self.0.iter().map(|value| f64::from(*value)).sum::<f64>() / self.0.len() as f64
    }

    /// The greatest difference in any colour of any pixel.
    pub fn distance(&self, other: &Self) -> u8 {
        self.0.iter().zip(&other.0).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
    }
}

/// Integrated loudness, by ffmpeg's `ebur128`.
pub fn lufs(file: &Path) -> f64 {
    let printed =
        String::from_utf8(ffmpeg(file, "-vn -af ebur128=metadata=1,ametadata=print:key=lavfi.r128.I:file=- -f null -"))
            .unwrap();
    printed.trim().rsplit('=').next().unwrap().parse().unwrap()
}
