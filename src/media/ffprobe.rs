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
    format: Format,
}

#[derive(Deserialize)]
struct Format {
    #[serde(default)]
    format_name: String,
    #[serde(flatten)]
    timed: Timed,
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
        seconds(&self.duration).or_else(|| Some(seconds(&self.tags.duration)? - self.start()))
    }

    fn start(&self) -> f64 {
        seconds(&self.start_time).unwrap_or(0.0)
    }
}

fn seconds(text: &Option<String>) -> Option<f64> {
    text.as_ref()?.split(':').try_fold(0.0, |seconds, field| Some(seconds * 60.0 + field.parse::<f64>().ok()?))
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
        stream.timed.seconds().into_iter().chain(self.format.timed.seconds()).reduce(f64::min)
    }

    /// When a stream ends, from the start of another.
    pub fn end(&self, stream: &Stream, other: &Stream) -> Option<f64> {
        let end = stream.timed.start() + self.seconds(stream)? - other.timed.start();
        Some(self.format.timed.seconds().map_or(end, |whole| end.min(whole)))
    }

    /// Whether `stream` lacks its last seconds. Only some containers state a length; in others ffprobe finds it.
    pub fn is_cut_short(&self, programs: &Programs, file: &Path, stream: &Stream) -> Result<bool> {
        const SLACK_SECONDS: f64 = 1.0;
        let states_length = ["mov", "matroska"].iter().any(|name| self.format.format_name.starts_with(name));
        let Some(seconds) = self.seconds(stream).filter(|_| states_length) else { return Ok(false) };
        let nearly = stream.timed.start() + seconds * 0.98 - SLACK_SECONDS;
        let ending = (stream.timed.start() + seconds - SLACK_SECONDS).max(0.0);
        let words =
            format!("-v error -of csv=p=0 -show_entries packet=pts_time,duration_time -read_intervals {ending}%");
        let packets =
            Run::new(programs.find(Program::Ffprobe)?).words(&words).input(file).within(TIME_LIMIT).output()?;
        let end = |packet: &str| packet.split(',').filter_map(|time| time.parse::<f64>().ok()).sum::<f64>();
        Ok(!String::from_utf8_lossy(&packets).lines().any(|packet| end(packet) >= nearly))
    }
}

/// How long a file's picture lasts or, if it has none, its sound.
pub fn duration_seconds(programs: &Programs, file: &Path) -> Result<f64> {
    let report = Report::of(programs, file)?;
    let stream = report.streams("video").chain(report.streams("audio")).next();
    Ok(stream.and_then(|stream| report.seconds(stream)).unwrap_or(0.0))
}
