//! What ffprobe says of a file.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use crate::error::{Result, error};
use crate::program::{Program, Programs, Run};

const TIME_LIMIT: Duration = Duration::from_secs(20);

#[derive(Deserialize)]
pub(super) struct Report {
    #[serde(default)]
    streams: Vec<Stream>,
    format: Timed,
}

#[derive(Deserialize)]
pub(super) struct Stream {
    pub index: u32,
    codec_type: Option<String>,
    pub channels: Option<usize>,
    #[serde(default)]
    disposition: Disposition,
    #[serde(flatten)]
    timed: Timed,
}

#[derive(Default, Deserialize)]
struct Disposition {
    attached_pic: u8,
}

#[derive(Deserialize)]
struct Timed {
    duration: Option<String>,
    start_time: Option<String>,
    #[serde(default)]
    tags: Tags,
}

#[derive(Default, Deserialize)]
struct Tags {
    /// Matroska keeps a stream's end here, as `00:00:10.000000000`.
    #[serde(rename = "DURATION")]
    duration: Option<String>,
}

impl Timed {
    fn seconds(&self) -> Option<f64> {
        let seconds = |text: &Option<String>| {
            text.as_ref()?.split(':').try_fold(0.0, |seconds, field| Some(seconds * 60.0 + field.parse::<f64>().ok()?))
        };
        seconds(&self.duration)
            .or_else(|| Some(seconds(&self.tags.duration)? - seconds(&self.start_time).unwrap_or(0.0)))
    }
}

impl Report {
    pub fn of(programs: &Programs, file: &Path) -> Result<Self> {
        let run = Run::new(programs.find(Program::Ffprobe)?).words("-v error -of json -show_format -show_streams");
        let json = run.input(file).within(TIME_LIMIT).output()?;
        serde_json::from_slice(&json).map_err(|cause| error!(ProgramFailed, "ffprobe's report cannot be read: {cause}"))
    }

    /// The streams of one kind, `audio` or `video`. Cover art is no video.
    pub fn streams(&self, kind: &str) -> impl Iterator<Item = &Stream> {
        self.streams.iter().filter(move |it| it.codec_type.as_deref() == Some(kind) && it.disposition.attached_pic == 0)
    }

    pub fn seconds(&self, stream: &Stream) -> Option<f64> {
        stream.timed.seconds().into_iter().chain(self.format.seconds()).reduce(f64::min)
    }
}

/// How long a file's picture lasts or, if it has none, its sound.
pub fn duration_seconds(programs: &Programs, file: &Path) -> Result<f64> {
    let report = Report::of(programs, file)?;
    let stream = report.streams("video").chain(report.streams("audio")).next();
    Ok(stream.and_then(|stream| report.seconds(stream)).unwrap_or(0.0))
}
