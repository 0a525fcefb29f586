//! Streaming a file's sound as samples: plain WAV directly, most else through symphonia, the rest through ffmpeg.

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use hound::{SampleFormat, WavReader, WavSpec};
use symphonia::core::codecs::audio::{AudioCodecId, AudioDecoder, AudioDecoderOptions};
use symphonia::core::errors::Error as DecodeError;
use symphonia::core::formats::probe::Hint;
use symphonia::core::formats::{FormatReader, Track};
use symphonia::core::io::MediaSourceStream;
use symphonia::core::packet::Packet;

use super::edit_list::EditList;
use super::ffprobe::Report;
use crate::error::{Result, error};
use crate::program::{Cancel, Program, Programs, Run};
use crate::store::Confined;

/// Small enough to stay in the processor's cache between reading and measuring.
const BLOCK_SAMPLES: usize = 16 << 10;
const FFMPEG_RATE: u32 = 48_000;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Layout {
    pub rate: u32,
    pub channels: usize,
}

/// Takes interleaved samples, from -1 to 1.
pub(super) type Sink<'a> = &'a mut (dyn FnMut(Layout, &[f32]) + Send);

/// For what is no plain [`Wav`]. `stream` is the container's number for the stream, or none for the
/// first that has sound.
pub(super) fn decode(
    programs: &Programs,
    file: &Confined,
    stream: Option<usize>,
    cancel: &Cancel,
    sink: Sink,
) -> Result<()> {
    let damaged = |cause: &dyn std::error::Error| error!(InvalidAudio, "{file} cannot be decoded: {cause}");
    let Some((mut decoder, mut demuxed)) = Demuxed::open(file, stream)?.and_then(|it| Some((it.decoder()?, it))) else {
        return through_ffmpeg(programs, file, stream, cancel, sink);
    };
    let (mut samples, mut fed) = (Vec::new(), None);
    loop {
        cancel.check()?;
        let packet = match demuxed.next_packet() {
            Ok(Some(packet)) => packet,
            Ok(None) => return Ok(()),
            Err(DecodeError::IoError(cause)) if cause.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(cause) => return Err(damaged(&cause)),
        };
        let audio = match (decoder.decode(&packet), fed) {
            (Ok(audio), _) => audio,
            // The next packet's time makes up for a damaged one.
            (Err(DecodeError::DecodeError(_)), Some(_)) => continue,
            (Err(_), None) => return through_ffmpeg(programs, file, stream, cancel, sink),
            (Err(cause), _) => return Err(damaged(&cause)),
        };
        let layout = Layout { rate: audio.spec().rate(), channels: audio.spec().channels().count().max(1) };
        samples.resize(audio.samples_interleaved(), 0.0);
        audio.copy_to_slice_interleaved(&mut samples);

        // Each packet goes where its time says: after silence if it is late, and cut if it is before the start.
        let (fed, due) =
            (fed.get_or_insert(0), (demuxed.start_seconds(&packet) * f64::from(layout.rate)).round() as i64);
        if due - *fed > i64::from(layout.rate / 50) {
            feed_silence((due - *fed) as u64, layout, sink);
            *fed = due;
        }
        let hidden = if *fed == 0 { (due.min(0).unsigned_abs() as usize).saturating_mul(layout.channels) } else { 0 };
        let heard = samples.get(hidden..).unwrap_or_default();
        *fed += (heard.len() / layout.channels) as i64;
        sink(layout, heard);
    }
}

fn feed_silence(samples: u64, layout: Layout, sink: Sink) {
    const LONGEST_SECONDS: u64 = 600;
    let one = vec![0.0; layout.channels];
    (0..samples.min(LONGEST_SECONDS * u64::from(layout.rate))).for_each(|_| sink(layout, &one));
}

fn through_ffmpeg(
    programs: &Programs,
    file: &Confined,
    stream: Option<usize>,
    cancel: &Cancel,
    sink: Sink,
) -> Result<()> {
    let (ffmpeg, report) = (programs.find(Program::Ffmpeg)?, Report::of(programs, file.path())?);
    let found = report.streams("audio").find(|it| stream == Some(it.index as usize)).or(report.streams("audio").next());
    let found = found.ok_or_else(|| error!(InvalidAudio, "{file} has no sound"))?;
    let layout = Layout { rate: FFMPEG_RATE, channels: found.channels.unwrap_or(2).max(1) };
    let output = format!("-map 0:{} -af aresample={FFMPEG_RATE}:first_pts=0 -f f32le -", found.index);
    let run = Run::new(ffmpeg).words("-v error -nostdin").input(file.path()).words(&output).until(cancel);
    run.stream(|stdout| pump(stdout, f32::from_le_bytes, layout, cancel, sink), |_| {})
}

/// Feeds raw samples of `N` bytes each to `sink`.
fn pump<const N: usize>(
    mut reader: impl Read,
    sample: impl Fn([u8; N]) -> f32,
    layout: Layout,
    cancel: &Cancel,
    sink: Sink,
) -> io::Result<()> {
    let (mut bytes, mut samples, mut held) = (vec![0; BLOCK_SAMPLES * N], vec![0.0; BLOCK_SAMPLES], 0);
    while let read @ 1.. = reader.read(&mut bytes[held..])? {
        let (whole, rest) = bytes[..held + read].as_chunks::<N>();
        let (count, rest) = (whole.len(), rest.len());
        samples.iter_mut().zip(whole).for_each(|(out, raw)| *out = sample(*raw));
        sink(layout, &samples[..count]);
        bytes.copy_within(count * N..count * N + rest, 0);
        held = rest;
        if cancel.is_cancelled() {
            break;
        }
    }
    Ok(())
}

/// A WAV file of 16, 24 or 32 bits, with its reader at the first sample.
pub(super) struct Wav {
    pub spec: WavSpec,
    /// In each channel.
    pub samples: u64,
    /// Whether the file holds all that its header promises.
    pub is_whole: bool,
    data: io::Take<BufReader<File>>,
}

impl Wav {
    pub fn open(file: &Confined) -> Result<Option<Self>> {
        let opened = file.open()?;
        let read = || {
            let size = opened.metadata().ok()?.len();
            let wav = WavReader::new(BufReader::new(opened)).ok()?;
            let (spec, samples) = (wav.spec(), u64::from(wav.duration()));
            let mut reader = wav.into_inner();
            // The chunk's own size tells whether samples are packed, which hound does not say.
            let mut declared = [0; 4];
            reader.seek_relative(-4).and_then(|()| reader.read_exact(&mut declared)).ok()?;
            let bytes = samples * u64::from(spec.channels) * u64::from(spec.bits_per_sample / 8);
            let is_plain =
                bytes == u64::from(u32::from_le_bytes(declared)) && matches!(spec.bits_per_sample, 16 | 24 | 32);
            let is_whole = reader.stream_position().ok()? + bytes <= size;
            is_plain.then(|| Self { spec, samples, is_whole, data: reader.take(bytes) })
        };
        Ok(read())
    }

    /// Only one of `count` parts, each a whole number of `unit` samples in every channel.
    pub fn part(mut self, index: u64, count: u64, unit: u64) -> io::Result<Self> {
        let unit = unit * u64::from(self.spec.channels) * u64::from(self.spec.bits_per_sample / 8);
        let size = self.data.limit().div_ceil(count).next_multiple_of(unit.max(1));
        self.data.get_mut().seek_relative((index * size) as i64)?;
        self.data.set_limit(self.data.limit().saturating_sub(index * size).min(size));
        Ok(self)
    }

    pub fn stream(self, cancel: &Cancel, sink: Sink) -> io::Result<()> {
        const FULL: f32 = 1.0 / (1_u32 << 31) as f32;
        let (data, layout) = (self.data, Layout { rate: self.spec.sample_rate, channels: self.spec.channels.into() });
        match (self.spec.sample_format, self.spec.bits_per_sample) {
            (SampleFormat::Float, _) => pump(data, f32::from_le_bytes, layout, cancel, sink),
            (_, 16) => pump(data, |raw| f32::from(i16::from_le_bytes(raw)) * (FULL * 65_536.0), layout, cancel, sink),
            (_, 24) => pump(data, |[a, b, c]| i32::from_le_bytes([0, a, b, c]) as f32 * FULL, layout, cancel, sink),
            _ => pump(data, |raw| i32::from_le_bytes(raw) as f32 * FULL, layout, cancel, sink),
        }
    }
}

/// One audio stream of a container that symphonia knows.
pub(super) struct Demuxed {
    pub stream: usize,
    pub track: Track,
    pub codec: AudioCodecId,
    pub rate: u32,
    pub edits: Option<EditList>,
    /// The time of the file's first packet, of any stream, in seconds.
    pub origin: Option<f64>,
    reader: Box<dyn FormatReader>,
}

impl Demuxed {
    pub fn open(file: &Confined, stream: Option<usize>) -> Result<Option<Self>> {
        // In a container that it does not know, symphonia may take stray bytes for MP3 or AAC.
        const UNKNOWN: &str = "mpg mpeg ts mts m2ts mxf flv wmv wma avi dv y4m ac3 w64 wv caf";
        if UNKNOWN.split(' ').any(|it| it == file.extension()) {
            return Ok(None);
        }
        let source = MediaSourceStream::new(Box::new(file.open()?), Default::default());
        let reader =
            symphonia::default::get_probe().probe(&Hint::new(), source, Default::default(), Default::default());
        Ok(reader.ok().and_then(|reader| {
            let sounds = reader.tracks().iter().enumerate().filter_map(|(index, track)| {
                let parameters = track.codec_params.as_ref()?.audio()?;
                Some((index, track.clone(), parameters.codec, parameters.sample_rate.filter(|rate| *rate > 0)?))
            });
            let (stream, track, codec, rate) = sounds.min_by_key(|(index, ..)| Some(*index) != stream)?;
            Some(Self {
                stream,
                track,
                codec,
                rate,
                edits: EditList::read(&file.open().ok()?, stream),
                origin: None,
                reader,
            })
        }))
    }

    pub fn decoder(&self) -> Option<Box<dyn AudioDecoder>> {
        let parameters = self.track.codec_params.as_ref()?.audio()?;
        symphonia::default::get_codecs().make_audio_decoder(parameters, &AudioDecoderOptions::default()).ok()
    }

    pub fn next_packet(&mut self) -> Result<Option<Packet>, DecodeError> {
        loop {
            let Some(packet) = self.reader.next_packet()? else { return Ok(None) };
            if self.origin.is_none() {
                let track = self.reader.tracks().iter().find(|track| track.id == packet.track_id);
                self.origin = track
                    .and_then(|track| track.time_base?.calc_time(packet.pts))
                    .map(|time| time.as_secs_f64().max(0.0));
            }
            if packet.track_id == self.track.id {
                return Ok(Some(packet));
            }
        }
    }

    /// When a packet's decoded sound is heard, from the start of the clip.
    fn start_seconds(&self, packet: &Packet) -> f64 {
        let edits = self.edits.unwrap_or(EditList { delay: -self.origin.unwrap_or(0.0), ..EditList::default() });
        let ticks = packet.pts.get() as f64 + packet.trim_start.get() as f64 - edits.skipped as f64;
        let tick = self
            .track
            .time_base
            .map_or(1.0 / f64::from(self.rate), |base| f64::from(base.numer.get()) / f64::from(base.denom.get()));
        ticks * tick + edits.delay
    }

    /// A time in the stream's own ticks, as samples.
    pub fn samples(&self, ticks: u64) -> u64 {
        self.track.time_base.map_or(ticks, |base| {
            let samples =
                u128::from(ticks) * u128::from(base.numer.get()) * u128::from(self.rate) / u128::from(base.denom.get());
            samples.try_into().unwrap_or(u64::MAX / 2)
        })
    }
}
