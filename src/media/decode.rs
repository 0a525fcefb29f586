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

/// `stream` is the container's number for the stream, or none for the first that has sound.
pub(super) fn decode(
    programs: &Programs,
    file: &Confined,
    stream: Option<usize>,
    cancel: &Cancel,
    sink: Sink,
) -> Result<()> {
    let damaged = |cause: &dyn std::error::Error| error!(InvalidAudio, "{file} cannot be decoded: {cause}");
    if let Some(wav) = Wav::open(file)? {
        return wav.stream(cancel, sink).map_err(|cause| damaged(&cause)).and_then(|()| cancel.check());
    }
    let Some((mut decoder, mut demuxed)) = Demuxed::open(file, stream)?.and_then(|it| Some((it.decoder()?, it))) else {
        return through_ffmpeg(programs, file, stream, cancel, sink);
    };
    let (mut samples, mut layout) = (Vec::new(), None);
    loop {
        cancel.check()?;
        let packet = match demuxed.next_packet() {
            Ok(Some(packet)) => packet,
            Ok(None) => return Ok(()),
            Err(DecodeError::IoError(cause)) if cause.kind() == io::ErrorKind::UnexpectedEof => return Ok(()),
            Err(cause) => return Err(damaged(&cause)),
        };
        match (decoder.decode(&packet), layout) {
            (Ok(audio), _) => {
                let own = Layout { rate: audio.spec().rate(), channels: audio.spec().channels().count() };
                // Sound that starts after the picture is that much later in the clip.
                if layout.replace(own).is_none() {
                    feed_silence(demuxed.samples(packet.pts.get().max(0) as u64), own, sink);
                }
                samples.resize(audio.samples_interleaved(), 0.0);
                audio.copy_to_slice_interleaved(&mut samples);
                sink(own, &samples);
            }
            // A damaged packet still takes its time.
            (Err(DecodeError::DecodeError(_)), Some(layout)) => {
                feed_silence(demuxed.samples(packet.dur.get()), layout, sink)
            }
            (Err(_), None) => return through_ffmpeg(programs, file, stream, cancel, sink),
            (Err(cause), _) => return Err(damaged(&cause)),
        }
    }
}

fn feed_silence(samples: u64, layout: Layout, sink: Sink) {
    const LONGEST_SECONDS: u64 = 60;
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

    fn stream(self, cancel: &Cancel, sink: Sink) -> io::Result<()> {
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
    reader: Box<dyn FormatReader>,
}

impl Demuxed {
    pub fn open(file: &Confined, stream: Option<usize>) -> Result<Option<Self>> {
        let source = MediaSourceStream::new(Box::new(file.open()?), Default::default());
        let reader =
            symphonia::default::get_probe().probe(&Hint::new(), source, Default::default(), Default::default());
        Ok(reader.ok().and_then(|reader| {
            let sounds = reader.tracks().iter().enumerate().filter_map(|(index, track)| {
                let parameters = track.codec_params.as_ref()?.audio()?;
                Some((index, track.clone(), parameters.codec, parameters.sample_rate.filter(|rate| *rate > 0)?))
            });
            let (stream, track, codec, rate) = sounds.min_by_key(|(index, ..)| Some(*index) != stream)?;
            Some(Self { stream, track, codec, rate, reader })
        }))
    }

    pub fn decoder(&self) -> Option<Box<dyn AudioDecoder>> {
        let parameters = self.track.codec_params.as_ref()?.audio()?;
        symphonia::default::get_codecs().make_audio_decoder(parameters, &AudioDecoderOptions::default()).ok()
    }

    pub fn next_packet(&mut self) -> Result<Option<Packet>, DecodeError> {
        loop {
            match self.reader.next_packet()? {
                Some(packet) if packet.track_id != self.track.id => {}
                packet => return Ok(packet),
            }
        }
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
