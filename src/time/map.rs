//! Where each frame goes in an edit. Everything timed moves through one of these.

use super::{Frame, Range};
use crate::error::{Result, ensure};

/// The stretches of old time that survive an edit, in order, and how far each one moves.
///
/// ```text
/// removing(2..4)       01··456  →  01456
/// lifting(2..4)        01··456  →  01  456
/// inserting(2, 3)      0123456  →  01   23456     with a length of 0, a split
/// stretching(2..4, 4)  0123456  →  012233456
/// ```
#[derive(Debug, Clone)]
pub struct TimeMap {
    pieces: Vec<Piece>,
}

/// Old frames that stay together.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Piece {
    pub old: Range,
    pub shift: Frame,
    /// The frames over which time runs at another pace, and how many they become.
    stretch: Option<(Range, Frame)>,
}

impl Piece {
    fn rigid(old: Range, shift: Frame) -> Self {
        Self { old, shift, stretch: None }
    }

    /// Never empty.
    pub fn moved(self) -> Range {
        let start = self.place(self.old.start);
        Range::new(start, self.place(self.old.end).max(start + Frame::ONE))
    }

    /// Where one of its frames goes.
    pub fn place(self, frame: Frame) -> Frame {
        let stretched = self.stretch.map(|(over, length)| {
            let offset = i64::from((frame - over.start).0) * i64::from(length.0) / i64::from(over.length().0.max(1));
            over.start + Frame(offset as i32)
        });
        stretched.unwrap_or(frame) + self.shift
    }

    fn part(self, range: Range) -> Option<Self> {
        Some(Self { old: self.old.overlap(range)?, ..self })
    }
}

impl TimeMap {
    /// Takes `ranges`, in any order, out of `0..duration` and closes up.
    pub fn removing_all(mut ranges: Vec<Range>, duration: Frame) -> Result<Self> {
        ranges.sort_unstable();
        for range in &ranges {
            ensure!(!range.is_empty(), InvalidRanges, "the range {range} is empty; end must be greater than start");
            ensure!(range.end <= duration, InvalidRanges, "the range {range} runs past the end, frame {duration}");
        }
        for pair in ranges.windows(2) {
            ensure!(
                pair[0].end <= pair[1].start,
                InvalidRanges,
                "the ranges {} and {} overlap; merge them",
                pair[0],
                pair[1]
            );
        }
        Ok(Self::without(&ranges, Range::length))
    }

    pub fn removing(range: Range) -> Self {
        Self::without(&[range], Range::length)
    }

    pub fn lifting(range: Range) -> Self {
        Self::without(&[range], |_| Frame::ZERO)
    }

    pub fn inserting(at: Frame, length: Frame) -> Self {
        Self::without(&[Range::new(at, at)], |_| -length)
    }

    /// Moves `at` and all that follows; going left, over the frames before it.
    pub fn shifting(at: Frame, by: Frame) -> Self {
        if by < Frame::ZERO { Self::removing(Range::new(at + by, at)) } else { Self::inserting(at, by) }
    }

    /// Moves everything; going left, the first frames go.
    pub fn delaying(by: Frame) -> Self {
        Self::shifting((-by).max(Frame::ZERO), by)
    }

    /// Plays `old` over `length` frames, and moves all that follows to fit.
    pub fn stretching(old: Range, length: Frame) -> Self {
        let mut map = Self::without(&[old], |old| old.length() - length);
        map.pieces.insert(map.pieces.len() - 1, Piece { old, shift: Frame::ZERO, stretch: Some((old, length)) });
        map
    }

    fn without(ranges: &[Range], closes: impl Fn(Range) -> Frame) -> Self {
        let mut pieces = Vec::with_capacity(ranges.len() + 1);
        let (mut start, mut shift) = (Frame::ZERO, Frame::ZERO);
        for &range in ranges {
            if start < range.start {
                pieces.push(Piece::rigid(Range::new(start, range.start), shift));
            }
            start = range.end;
            shift -= closes(range);
        }
        pieces.push(Piece::rigid(Range::new(start, Frame::NEVER), shift));
        Self { pieces }
    }

    /// The parts of `range` that survive.
    pub fn pieces(&self, range: Range) -> impl Iterator<Item = Piece> + Clone {
        self.from(range.start).iter().map_while(move |piece| piece.part(range))
    }

    /// How far `range` moves, if it survives whole.
    pub fn whole(&self, range: Range) -> Option<Frame> {
        self.pieces(range).next().filter(|piece| *piece == Piece::rigid(range, piece.shift)).map(|piece| piece.shift)
    }

    pub fn leaves_alone(&self, range: Range) -> bool {
        self.whole(range) == Some(Frame::ZERO)
    }

    /// From the first surviving frame of `range` to its last.
    pub fn span(&self, range: Range) -> Option<Range> {
        let first = self.pieces(range).next()?;
        let last = self.pieces[..self.pieces.partition_point(|piece| piece.old.start < range.end)].last()?;
        Some(Range::new(first.moved().start, last.part(range)?.moved().end))
    }

    /// Where `range` comes to lie: in more than one place if time is inserted into it.
    pub fn spans(&self, range: Range) -> impl Iterator<Item = Range> {
        let mut parts = self.pieces(range).map(Piece::moved).peekable();
        std::iter::from_fn(move || {
            let mut span = parts.next()?;
            while let Some(next) = parts.next_if(|next| next.start <= span.end) {
                span.end = next.end;
            }
            Some(span)
        })
    }

    /// Where a frame goes; one that is removed goes to the join.
    pub fn frame(&self, frame: Frame) -> Frame {
        self.from(frame).first().map_or(frame, |piece| piece.place(frame.max(piece.old.start)))
    }

    /// The old frames outside which nothing changes.
    pub fn reach(&self) -> Range {
        let still = |piece: &&Piece| piece.moved() == piece.old;
        let first = self.pieces.first().filter(still).filter(|piece| piece.old.start == Frame::ZERO);
        let last = self.pieces.last().filter(still);
        Range::new(first.map_or(Frame::ZERO, |piece| piece.old.end), last.map_or(Frame::NEVER, |piece| piece.old.start))
    }

    /// This map as seen from inside `range`, counting from its start both before and after.
    pub fn within(&self, range: Range) -> Self {
        let origin = self.frame(range.start) - range.start;
        let local = |piece: Piece| Piece {
            old: piece.old.shifted(-range.start),
            shift: piece.shift - origin,
            stretch: piece.stretch.map(|(over, length)| (over.shifted(-range.start), length)),
        };
        let mut pieces: Vec<_> = self.pieces(range).map(local).collect();
        // What lies past the end, such as a last keyframe, stays as long as the end does.
        if let Some(last) = pieces.last_mut().filter(|last| last.old.end == range.length()) {
            last.old.end = Frame::NEVER;
        }
        Self { pieces }
    }

    fn from(&self, frame: Frame) -> &[Piece] {
        &self.pieces[self.pieces.partition_point(|piece| piece.old.end <= frame)..]
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::error::Code;

    fn range(start: i32, end: i32) -> Range {
        Range::new(Frame(start), Frame(end))
    }

    fn removing(ranges: &[(i32, i32)]) -> Result<TimeMap> {
        TimeMap::removing_all(ranges.iter().map(|&(start, end)| range(start, end)).collect(), Frame(100))
    }

    #[test]
    fn frames_in_a_cut_go_to_the_join() {
        let map = removing(&[(30, 40), (10, 20), (20, 25)]).unwrap();
        assert_eq!([9, 10, 24, 25, 35, 40].map(|frame| map.frame(Frame(frame)).0), [9, 10, 10, 10, 15, 15]);
        assert_eq!(map.span(range(5, 35)), Some(range(5, 15)));
        assert_eq!(map.span(range(12, 22)), None);
    }

    #[test]
    fn a_local_map_counts_from_the_first_survivor() {
        let map = removing(&[(0, 12), (15, 17)]).unwrap().within(range(10, 20));
        assert_eq!([2, 4, 7, 9].map(|frame| map.frame(Frame(frame)).0), [0, 2, 3, 5]);
    }

    #[test]
    fn a_stretch_spreads_its_frames_and_an_insertion_parts_them() {
        let map = TimeMap::stretching(range(10, 30), Frame(10));
        assert_eq!([9, 10, 20, 29, 30].map(|frame| map.frame(Frame(frame)).0), [9, 10, 15, 19, 20]);
        assert_eq!((map.span(range(0, 20)), map.span(range(13, 14))), (Some(range(0, 15)), Some(range(11, 12))));
        assert_eq!(map.spans(range(5, 35)).collect::<Vec<_>>(), [range(5, 25)]);
        let parted: Vec<_> = TimeMap::inserting(Frame(10), Frame(5)).spans(range(5, 35)).collect();
        assert_eq!(parted, [range(5, 10), range(15, 40)]);
    }

    #[test]
    fn bad_ranges_are_refused() {
        for ranges in [&[(5, 5)][..], &[(6, 5)], &[(90, 101)], &[(0, 10), (9, 20)]] {
            assert_eq!(removing(ranges).unwrap_err().code, Code::InvalidRanges);
        }
    }
}
