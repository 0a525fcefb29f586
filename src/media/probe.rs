//! How long a file is and what it holds, without loading it.

use std::io::{BufReader, Read, Seek, SeekFrom};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use symphonia::core::codecs::audio::well_known::CODEC_ID_MP3;
use symphonia::core::errors::Error as DecodeError;

use super::Media;
use super::decode::{Demuxed, Wav};
use super::ffprobe::Report;
use crate::error::{Code, Error, Result, ensure, error};
use crate::project::MediaFacts;
use crate::store::Confined;
use crate::time::{Fps, Frame};

/// How many packets are decoded, to know that a file is what it claims to be.
const TRIED_PACKETS: usize = 8;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum MediaType {
    Project,
    Video,
    Audio,
    Image,
    Subtitles,
}

impl MediaType {
    pub fn of(file: &Confined) -> Option<Self> {
        let extensions = [
            (Self::Project, "kdenlive"),
            (Self::Video, "mp4 m4v mov mkv webm avi mts m2ts ts mpg mpeg mxf flv wmv ogv dv 3gp y4m"),
            (Self::Audio, "wav wave mp3 flac ogg oga opus m4a m4b aac aif aiff caf mka wma ac3 w64 wv"),
            (Self::Image, "png jpg jpeg gif webp bmp tif tiff tga svg avif heic pgm"),
            (Self::Subtitles, "srt vtt"),
        ];
        let extension = file.extension();
        extensions.into_iter().find(|(_, known)| known.split(' ').any(|it| it == extension)).map(|(kind, _)| kind)
    }
}

impl Media {
    pub fn probe(&self, file: &Confined, fps: Fps) -> Result<MediaFacts> {
        match MediaType::of(file) {
            Some(MediaType::Audio) => self.probe_audio(file, fps),
            Some(MediaType::Image) => image(file),
            Some(MediaType::Subtitles) => {
                Err(error!(InvalidMedia, "{file} holds subtitles; use the operation import_subtitles"))
            }
            Some(MediaType::Project) => Err(error!(InvalidMedia, "{file} is a project; use project_open")),
            Some(MediaType::Video) | None => {
                file.open()?;
                let facts = self.probe_outside(file, fps, true).map_err(|error| match error.code {
                    Code::ProgramFailed => error!(InvalidMedia, "{file} cannot be read as media: {error}"),
                    _ => error,
                })?;
                ensure!(
                    facts.length > Some(Frame::ZERO),
                    InvalidMedia,
                    "{file} has no picture or sound as long as a frame"
                );
                Ok(facts)
            }
        }
    }

    /// Its sound alone, even if it has a picture.
    pub fn probe_audio(&self, file: &Confined, fps: Fps) -> Result<MediaFacts> {
        let invalid = |cause: &str| error!(InvalidAudio, "{file} cannot be used as audio: {cause}");
        let sound = |stream, samples, rate| MediaFacts {
            length: Some(fps.whole_frames(samples, rate)),
            audio_stream: Some(stream),
            video_stream: None,
        };
        let facts = if let Some(wav) = Wav::open(file)? {
            ensure!(wav.is_whole, InvalidAudio, "{file} is cut short: its header promises more sound than it holds");
            sound(0, wav.samples, wav.spec.sample_rate)
        } else if let Some(mut demuxed) = Demuxed::open(file, None)? {
            let samples = count_samples(&mut demuxed).and_then(|samples| ends_cleanly(file).map(|()| samples));
            sound(demuxed.stream as u32, samples.map_err(|cause| invalid(&cause))?, demuxed.rate)
        } else {
            let rare =
                |_: Error| invalid("it is damaged, or not WAV, MP3, FLAC, Ogg or M4A (other formats need ffprobe)");
            let is_rare = MediaType::of(file) == Some(MediaType::Video)
                || ["wma", "ac3", "w64", "wv", "caf", "mka"].contains(&&*file.extension())
                || starts_with(file, b"RF64");
            if is_rare { self.probe_outside(file, fps, false).map_err(rare)? } else { return Err(rare(invalid(""))) }
        };
        ensure!(facts.length > Some(Frame::ZERO), InvalidAudio, "{file} is shorter than one frame");
        ensure!(facts.length <= Some(Frame::LIMIT), InputLimit, "{file} is longer than {} frames", Frame::LIMIT);
        Ok(facts)
    }

    fn probe_outside(&self, file: &Confined, fps: Fps, with_picture: bool) -> Result<MediaFacts> {
        let report = Report::of(&self.programs, file.path())?;
        let (audio, video) = (report.streams("audio").next(), report.streams("video").find(|_| with_picture));
        let seconds = video.or(audio).and_then(|stream| report.seconds(stream)).unwrap_or(0.0);
        // Containers round a length to the millisecond.
        let frames = (seconds + 0.000_6) * fps.as_f64();
        Ok(MediaFacts {
            length: Some(Frame(frames as i32).min(Frame::LIMIT)),
            audio_stream: audio.map(|stream| stream.index),
            video_stream: video.map(|stream| stream.index),
        })
    }
}

/// Counts what is really there, packet by packet: headers can be wrong by a third.
fn count_samples(demuxed: &mut Demuxed) -> Result<u64, String> {
    let (mut decoder, mut ticks, mut end, mut packets, mut decoded) = (demuxed.decoder(), 0_u64, 0, 0, 0);
    loop {
        match demuxed.next_packet() {
            Ok(Some(packet)) => {
                ticks = ticks.saturating_add(packet.dur.get());
                end = end.max((packet.pts.get().max(0) as u64).saturating_add(packet.dur.get()));
                packets += 1;
                decoded += usize::from(
                    packets <= TRIED_PACKETS && decoder.as_mut().is_none_or(|it| it.decode(&packet).is_ok()),
                );
            }
            Ok(None) => break,
            // Whether too much is missing is judged below.
            Err(DecodeError::IoError(cause)) if cause.kind() == std::io::ErrorKind::UnexpectedEof => break,
            Err(cause) => return Err(format!("it is damaged: {cause}")),
        }
    }
    if decoded * 2 <= packets.min(TRIED_PACKETS) {
        return Err("its sound cannot be decoded".to_owned());
    }
    // Matroska counts in milliseconds, so its packets' lengths are rounded, or missing.
    let counts_samples = demuxed.samples(demuxed.rate.into()) <= demuxed.rate.into();
    let (track, counted) = (&demuxed.track, demuxed.samples(if counts_samples { ticks } else { end }));
    let before_start =
        if counts_samples { 0 } else { (demuxed.origin.unwrap_or(0.0) * f64::from(demuxed.rate)) as u64 };
    // A Matroska file's length is that of its longest stream, and may count from before its start.
    let slack = if counts_samples { u64::from(demuxed.rate / 20) } else { u64::from(demuxed.rate) };
    let is_estimate = demuxed.codec == CODEC_ID_MP3 && track.delay.is_none();
    let promised = track.duration.map(|ticks| demuxed.samples(ticks.get())).or(track.num_frames);
    if let Some(promised) = promised.filter(|promised| !is_estimate && counted + slack < *promised) {
        return Err(format!("it is cut short or damaged: {counted} of its {promised} samples are there"));
    }
    let edits = demuxed.edits.unwrap_or_default();
    let present =
        counted.min(promised.unwrap_or(counted)).saturating_sub(before_start + demuxed.samples(edits.skipped));
    Ok(edits.seconds.map_or(present, |seconds| present.min((seconds * f64::from(demuxed.rate)).round() as u64)))
}

/// An Ogg file has no length in its header, but its last page is whole and says that it is the last.
fn ends_cleanly(file: &Confined) -> Result<(), String> {
    const LONGEST_PAGE: u64 = 65_307;
    let last_page = || {
        let (mut reader, mut tail) = (file.open().ok()?, Vec::new());
        reader.seek(SeekFrom::Start(reader.metadata().ok()?.len().saturating_sub(LONGEST_PAGE))).ok()?;
        reader.read_to_end(&mut tail).ok()?;
        let page = &tail[memchr::memmem::rfind(&tail, b"OggS\0")?..];
        let segments = page.get(27..27 + usize::from(*page.get(26)?))?;
        let size = 27 + segments.len() + segments.iter().map(|size| usize::from(*size)).sum::<usize>();
        (page[5] & 4 != 0 && size <= page.len()).then_some(())
    };
    if starts_with(file, b"OggS") { last_page().ok_or("it is cut short".to_owned()) } else { Ok(()) }
}

fn starts_with(file: &Confined, signature: &[u8; 4]) -> bool {
    let mut start = [0; 4];
    file.open().is_ok_and(|mut file| file.read_exact(&mut start).is_ok()) && start == *signature
}

fn image(file: &Confined) -> Result<MediaFacts> {
    let mut reader = BufReader::new(file.open()?);
    let is_image = if file.extension() == "svg" {
        let mut start = Vec::new();
        reader.by_ref().take(64 << 10).read_to_end(&mut start).is_ok()
            && memchr::memmem::find(&start, b"<svg").is_some()
    } else {
        imagesize::reader_size(reader).is_ok()
    };
    ensure!(is_image, InvalidMedia, "{file} is not an image that can be read");
    Ok(MediaFacts { length: None, audio_stream: None, video_stream: None })
}
