//! How long a file is and what it holds, without loading it.

use std::io::{BufReader, Read, Seek, SeekFrom};

use memchr::memmem;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use symphonia::core::codecs::audio::well_known::{CODEC_ID_AAC, CODEC_ID_MP3};
use symphonia::core::errors::Error as DecodeError;

use super::Media;
use super::decode::{Demuxed, Wav};
use super::ffprobe::Report;
use crate::error::{Code, Result, bail, ensure, error};
use crate::project::MediaFacts;
use crate::store::Confined;
use crate::time::{Fps, Frame};

/// How many packets are decoded, to know that a file is what it claims to be.
const TRIED_PACKETS: usize = 8;
const SHORT_OF_HEADER: &str = "cut short: its header promises more sound than it holds";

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
            Some(MediaType::Image) if !is_animation(file) => image(file),
            Some(MediaType::Subtitles) => {
                Err(error!(InvalidMedia, "{file} holds subtitles; use the operation import_subtitles"))
            }
            Some(MediaType::Project) => Err(error!(InvalidMedia, "{file} is a project; use project_open")),
            Some(MediaType::Video | MediaType::Image) | None => {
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
            ensure!(wav.is_whole, InvalidAudio, "{file} is {SHORT_OF_HEADER}");
            sound(0, wav.samples, wav.spec.sample_rate)
        } else if let Some(mut demuxed) = Demuxed::open(file, None)? {
            let samples = count_samples(&mut demuxed).and_then(|samples| ends_cleanly(file).map(|()| samples));
            sound(demuxed.stream as u32, samples.map_err(|cause| invalid(&cause))?, demuxed.rate)
        } else {
            // The usual formats are read here, so one of them that is not is damaged.
            let is_usual = ["mp3", "flac", "ogg", "oga", "opus", "m4a", "m4b"].contains(&&*file.extension());
            ensure!(!is_usual, InvalidAudio, "{file} is damaged, or is not what its name says");
            ensure!(!lacks_samples(file), InvalidAudio, "{file} is {SHORT_OF_HEADER}");
            self.probe_outside(file, fps, false).map_err(|error| match error.code {
                Code::MissingProgram => invalid("it is damaged, or of a rare kind that needs ffprobe"),
                _ => invalid(&error.message),
            })?
        };
        ensure!(facts.length > Some(Frame::ZERO), InvalidAudio, "{file} is shorter than one frame");
        ensure!(facts.length <= Some(Frame::LIMIT), InputLimit, "{file} is longer than {} frames", Frame::LIMIT);
        Ok(facts)
    }

    fn probe_outside(&self, file: &Confined, fps: Fps, with_picture: bool) -> Result<MediaFacts> {
        let report = Report::of(&self.programs, file.path())?;
        let (audio, video) = (report.streams("audio").next(), report.streams("video").find(|_| with_picture));
        let Some(main) = video.or(audio) else { bail!(ProgramFailed, "it has no picture or sound") };
        let seconds = report
            .seconds(main)
            .ok_or_else(|| error!(ProgramFailed, "it does not state its length; copy it with ffmpeg -c copy"))?;
        ensure!(!report.is_cut_short(&self.programs, file.path(), main)?, ProgramFailed, "it is cut short");
        // Sound may run on after the picture; a little of it is only the encoder's padding.
        let seconds =
            audio.and_then(|audio| report.end(audio, main)).filter(|end| *end > seconds + 0.1).unwrap_or(seconds);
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
    let (mut decoder, mut ticks, mut end) = (demuxed.decoder(), 0_u64, 0);
    let (mut packets, mut decoded, mut wiped) = (0, 0, 0);
    loop {
        match demuxed.next_packet() {
            Ok(Some(packet)) => {
                ticks = ticks.saturating_add(packet.dur.get());
                end = end.max((packet.pts.get().max(0) as u64).saturating_add(packet.dur.get()));
                packets += 1;
                wiped += usize::from(demuxed.codec == CODEC_ID_AAC && packet.data.iter().all(|byte| *byte == 0));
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
    // An MP4's table lists its packets whatever has become of them.
    if wiped > 0 {
        return Err(format!("it is damaged: {wiped} of its {packets} packets hold nothing"));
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
    // A fragmented MP4 says 0.
    let promised = promised.filter(|promised| *promised > 0);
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
        let page = &tail[memmem::rfind(&tail, b"OggS\0")?..];
        let segments = page.get(27..27 + usize::from(*page.get(26)?))?;
        let size = 27 + segments.len() + segments.iter().map(|size| usize::from(*size)).sum::<usize>();
        (page[5] & 4 != 0 && size <= page.len()).then_some(())
    };
    if head(file).starts_with(b"OggS") { last_page().ok_or("it is cut short".to_owned()) } else { Ok(()) }
}

/// ffprobe gives a WAV file the length that it has, whatever its header says.
fn lacks_samples(file: &Confined) -> bool {
    let head = head(file);
    let promised = memmem::find(&head, b"data").and_then(|at| {
        let size = u32::from_le_bytes(*head[at + 4..].first_chunk()?);
        (head.get(8..12) == Some(b"WAVE") && size != u32::MAX).then_some(at as u64 + 8 + u64::from(size))
    });
    promised > file.metadata().ok().map(|metadata| metadata.len())
}

/// The first 64 KiB, or what can be read of them.
fn head(file: &Confined) -> Vec<u8> {
    let mut head = Vec::new();
    let _ = file.open().map(|file| file.take(64 << 10).read_to_end(&mut head));
    head
}

/// A GIF that loops, which Kdenlive takes as video.
fn is_animation(file: &Confined) -> bool {
    file.extension() == "gif" && memmem::find(&head(file), b"NETSCAPE2.0").is_some()
}

fn image(file: &Confined) -> Result<MediaFacts> {
    let reader = BufReader::new(file.open()?);
    let is_image = if file.extension() == "svg" {
        memmem::find(&head(file), b"<svg").is_some()
    } else {
        imagesize::reader_size(reader).is_ok()
    };
    ensure!(is_image, InvalidMedia, "{file} is not an image that can be read");
    Ok(MediaFacts { length: None, audio_stream: None, video_stream: None })
}
