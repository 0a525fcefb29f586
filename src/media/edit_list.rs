//! An MP4 track's edit list, which symphonia does not apply. It hides an encoder's warm-up, and all
//! that a lossless trim left before its first frame; MLT plays only the rest.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;

const MAX_EDITS: u32 = 16;

#[derive(Debug, Default, Clone, Copy)]
pub(super) struct EditList {
    /// Seconds of nothing before the track begins.
    pub delay: f64,
    /// How much of its start is hidden, in its own ticks.
    pub skipped: u64,
    /// How long it is shown; none for "to its end".
    pub seconds: Option<f64>,
}

impl EditList {
    /// Of the track at this index, if the file is an MP4 and has one.
    pub fn read(mut file: &File, track: usize) -> Option<Self> {
        let whole = 0..file.metadata().ok()?.len();
        let movie = find(file, whole, b"moov", 0)?;
        let edits = find(file, find(file, find(file, movie.clone(), b"trak", track)?, b"edts", 0)?, b"elst", 0)?;

        file.seek(SeekFrom::Start(find(file, movie, b"mvhd", 0)?.start)).ok()?;
        let dates = 2 * field_size(file)?;
        file.seek_relative(dates.into()).ok()?;
        let ticks_per_second = number(file, 4).filter(|ticks| *ticks > 0)? as f64;

        file.seek(SeekFrom::Start(edits.start)).ok()?;
        let (size, mut list) = (field_size(file)?, Self::default());
        for _ in 0..number(file, 4)?.min(MAX_EDITS.into()) {
            let (seconds, from, _rate) =
                (number(file, size)? as f64 / ticks_per_second, number(file, size)?, number(file, 4)?);
            match list.seconds {
                None if from == u64::MAX >> (64 - 8 * size) => list.delay += seconds,
                None => (list.skipped, list.seconds) = (from, Some(seconds)),
                Some(earlier) => list.seconds = Some(earlier + seconds),
            }
        }
        Some(Self { seconds: list.seconds.filter(|seconds| *seconds > 0.0), ..list })
    }
}

/// The content of the `nth` box of a kind, among those that fill `within`.
fn find(mut file: &File, mut within: Range<u64>, kind: &[u8; 4], mut nth: usize) -> Option<Range<u64>> {
    while !within.is_empty() {
        file.seek(SeekFrom::Start(within.start)).ok()?;
        let (size, found) = (number(file, 4)?, number(file, 4)?);
        let size = if size == 1 { number(file, 8)? } else { size };
        let end = within.start.checked_add(size).filter(|_| size >= 8)?;
        if found == u64::from(u32::from_be_bytes(*kind)) {
            match nth.checked_sub(1) {
                Some(left) => nth = left,
                None => return Some(file.stream_position().ok()?..end),
            }
        }
        within.start = end;
    }
    None
}

/// Reads a box's version, which says how many bytes its times have.
fn field_size(file: &File) -> Option<u8> {
    Some(if number(file, 4)? >> 24 == 1 { 8 } else { 4 })
}

fn number(mut file: &File, size: u8) -> Option<u64> {
    let mut bytes = [0; 8];
    file.read_exact(&mut bytes[8 - usize::from(size)..]).ok()?;
    Some(u64::from_be_bytes(bytes))
}
