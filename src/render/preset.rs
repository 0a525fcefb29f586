//! The kinds of file that can be rendered.

use schemars::JsonSchema;
use serde::Deserialize;

use crate::error::{Result, error};

/// h264 is a full-size MP4; preview a quick, small MP4; audio is sound alone, as .m4a, .mp3, .wav or .flac.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Preset {
    H264,
    Preview,
    Audio,
}

const SOUND_FORMATS: [(&str, &str); 4] = [
    ("m4a", "f=ipod acodec=aac ab=192k"),
    ("mp3", "f=mp3 acodec=libmp3lame ab=192k"),
    ("wav", "f=wav acodec=pcm_s16le"),
    ("flac", "f=flac acodec=flac"),
];
const PREVIEW_SIDE: u32 = 640;

impl Preset {
    /// The preset for a file's extension: the one asked for, if it fits.
    pub fn choose(asked: Option<Self>, extension: &str) -> Result<Self> {
        let is_sound = SOUND_FORMATS.iter().any(|(known, _)| *known == extension);
        match asked {
            None | Some(Self::Audio) if is_sound => Ok(Self::Audio),
            None if extension == "mp4" => Ok(Self::H264),
            Some(preset @ (Self::H264 | Self::Preview)) if extension == "mp4" => Ok(preset),
            _ => Err(error!(
                InvalidExtension,
                "path: end it in .mp4 for h264 or preview, or in .m4a, .mp3, .wav or .flac for audio"
            )),
        }
    }

    pub(super) fn scale(self, project: (u32, u32)) -> Scale {
        Scale::to_fit(project, if self == Self::Preview { PREVIEW_SIDE } else { u32::MAX })
    }

    /// For melt's avformat consumer.
    pub(super) fn properties(self, extension: &str) -> String {
        let h264 = "f=mp4 movflags=+faststart vcodec=libx264 pix_fmt=yuv420p acodec=aac ab=192k";
        let own = match self {
            Self::H264 => format!("{h264} crf=20 preset=medium"),
            Self::Preview => format!("{h264} crf=28 preset=ultrafast"),
            Self::Audio => {
                let format =
                    SOUND_FORMATS.iter().find(|(known, _)| *known == extension).map_or("", |(_, format)| format);
                format!("{format} vn=1 video_off=1")
            }
        };
        format!("{own} ar=48000 channels=2")
    }
}

#[derive(Debug, Clone, Copy)]
pub struct Scale {
    pub(super) factor: f64,
    /// What melt makes of the factor: sides rounded down to even.
    pub size: (u32, u32),
}

impl Scale {
    /// So that the longer side is at most `side`.
    pub fn to_fit((width, height): (u32, u32), side: u32) -> Self {
        let factor = ((f64::from(side) + 0.1) / f64::from(width.max(height))).min(1.0);
        Self { factor, size: [width, height].map(|side| ((f64::from(side) * factor) as u32 / 2 * 2).max(2)).into() }
    }
}
