//! Subtitles, which live in files beside the project.

mod ass;
mod srt;

use std::sync::Arc;

use imbl::Vector;
use rustc_hash::{FxHashMap, FxHashSet};

pub use srt::parse_cues;

use super::ids::{CueId, GroupId, Ids};
use super::track::same;
use crate::error::{Result, error};
use crate::time::{Fps, Frame, Range, TimeMap};

pub(super) const SERVICE: &str = "avfilter.subtitles";

/// All of a sequence's subtitle files.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Subtitles {
    pub(super) files: Vec<SubtitleFile>,
    /// The number of the one in use, which comes first if its file was found.
    pub(super) active: usize,
    pub(super) hidden: bool,
    pub(super) locked: bool,
}

#[derive(Debug, Clone)]
pub(super) struct SubtitleFile {
    /// Its number in the sequence's list.
    pub number: usize,
    pub format: Format,
    /// In order of start.
    pub cues: Vector<Cue>,
    as_read: Arc<AsRead>,
}

#[derive(Debug, Default)]
struct AsRead {
    bytes: Vec<u8>,
    cues: Vector<Cue>,
    /// What stands before and after the cues.
    surround: (String, String),
    unreadable: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Format {
    Ass,
    Srt,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Cue {
    pub id: CueId,
    pub range: Range,
    pub layer: u32,
    pub group: Option<GroupId>,
    line: Arc<Line>,
}

/// Cues on their way to another place, by file.
pub struct Lifted(Vec<Vec<Cue>>);

/// A cue in its file's notation.
#[derive(Debug, Clone, PartialEq)]
struct Line {
    format: Format,
    before_times: String,
    /// The times as they were spelled, and the frames that they meant.
    times: Option<(String, Range)>,
    after_times: String,
    text: String,
}

/// What a cue says, as its file spells it.
#[derive(PartialEq)]
pub struct Words<'a> {
    format: Format,
    spelled: &'a str,
}

impl Words<'_> {
    pub fn plain(&self) -> String {
        if self.format == Format::Ass { ass::plain(self.spelled) } else { srt::plain(self.spelled) }
    }
}

/// What a cue is to say.
#[derive(Debug, Clone, Copy)]
pub enum Wording<'a> {
    /// Shown exactly as it is.
    Plain(&'a str),
    /// From an SRT or VTT file, with tags such as `<i>`.
    Tagged(&'a str),
}

/// A cue as parsed, in seconds.
#[derive(Debug, PartialEq)]
pub struct TimedText {
    pub start: f64,
    pub end: f64,
    layer: u32,
    times: String,
    before_times: String,
    after_times: String,
    pub text: String,
}

impl TimedText {
    pub fn range(&self, fps: Fps) -> Range {
        let start = fps.nearest_frame(self.start);
        Range::new(start, fps.nearest_frame(self.end).max(start + Frame::ONE))
    }
}

impl Format {
    pub fn extension(self) -> &'static str {
        if self == Self::Ass { "ass" } else { "srt" }
    }

    fn encode(self, wording: Wording) -> String {
        if self == Self::Ass { ass::encode(wording) } else { srt::encode(wording) }
    }

    /// The tick that shows a cue from `frame` on, and that Kdenlive reads back as `frame`.
    fn clock(self, frame: Frame, fps: Fps) -> String {
        let (rate, point, digits) = if self == Self::Ass { (100, '.', 2) } else { (1000, ',', 3) };
        let exact = fps.seconds(frame) * rate as f64;
        let early = (exact + 1e-6).floor();
        let ticks = if fps.nearest_frame(early / rate as f64) == frame { early } else { exact.round() } as u64;
        let (seconds, rest) = (ticks / rate, ticks % rate);
        format!("{:02}:{:02}:{:02}{point}{rest:0digits$}", seconds / 3600, seconds / 60 % 60, seconds % 60)
    }
}

fn with_line_feeds(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// `1:02:03.5`, `01:02:03,500` or `02:03.500`.
fn seconds(clock: &str) -> Option<f64> {
    let (minutes, seconds) = clock.trim().rsplit_once(':')?;
    let (hours, minutes) = minutes.split_once(':').unwrap_or(("0", minutes));
    let seconds = crate::time::decimal(seconds).filter(|seconds| (0.0..60.0).contains(seconds))?;
    Some(f64::from(hours.parse::<u16>().ok()?) * 3600.0 + f64::from(minutes.parse::<u16>().ok()?) * 60.0 + seconds)
}

impl Cue {
    /// What it says, without markup.
    pub fn text(&self) -> String {
        self.words().plain()
    }

    /// Quicker to compare than its text.
    pub fn words(&self) -> Words<'_> {
        Words { format: self.line.format, spelled: &self.line.text }
    }

    fn write(&self, between_times: &str, fps: Fps) -> String {
        let Line { format, before_times, times, after_times, text } = &*self.line;
        let times = match times {
            Some((spelled, meant)) if *meant == self.range => spelled.clone(),
            _ => [self.range.start, self.range.end].map(|frame| format.clock(frame, fps)).join(between_times),
        };
        format!("{before_times}{times}{after_times}{text}")
    }
}

impl PartialEq for SubtitleFile {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.as_read, &other.as_read) && same(&self.cues, &other.cues)
    }
}

impl SubtitleFile {
    /// A file that cannot be read is still carried along, byte for byte.
    pub fn read(number: usize, format: Format, bytes: Vec<u8>, fps: Fps, ids: &mut Ids) -> Self {
        let parsed = str::from_utf8(&bytes).map_err(|_| "it is not UTF-8".to_owned()).and_then(|text| match format {
            Format::Ass => ass::parse(text),
            Format::Srt => parse_cues(text).map(|cues| (Default::default(), cues)),
        });
        let (unreadable, (surround, mut timed)) = (parsed.as_ref().err().cloned(), parsed.unwrap_or_default());
        timed.sort_by_key(|timed| timed.range(fps).start);
        let cue = |timed: TimedText| {
            let (range, TimedText { layer, times, before_times, after_times, text, .. }) = (timed.range(fps), timed);
            let line = Arc::new(Line { format, before_times, times: Some((times, range)), after_times, text });
            Cue { id: ids.next(), range, layer, group: None, line }
        };
        let cues: Vector<_> = timed.into_iter().map(cue).collect();
        Self { number, format, cues: cues.clone(), as_read: Arc::new(AsRead { bytes, cues, surround, unreadable }) }
    }

    pub fn unreadable(&self) -> Option<&str> {
        self.as_read.unreadable.as_deref()
    }

    pub fn bytes(&self, fps: Fps) -> Vec<u8> {
        let AsRead { bytes, cues, surround: (head, tail), .. } = &*self.as_read;
        if self.cues.iter().map(|cue| (cue.range, &cue.line)).eq(cues.iter().map(|cue| (cue.range, &cue.line))) {
            return bytes.clone();
        }
        let cues = self.cues.iter().enumerate().map(|(index, cue)| match self.format {
            Format::Ass => cue.write(",", fps) + "\n",
            Format::Srt => format!("{}\n{}\n\n", index + 1, cue.write(" --> ", fps)),
        });
        let text = format!("{head}{}{tail}", cues.collect::<String>());
        if bytes.contains(&b'\r') { text.replace('\n', "\r\n") } else { text }.into_bytes()
    }

    fn take(&mut self, picked: impl Fn(&Cue) -> bool) -> Vec<Cue> {
        let (taken, kept): (Vec<_>, Vec<_>) = self.cues.leaves().flatten().cloned().partition(picked);
        if !taken.is_empty() {
            self.cues = kept.into();
        }
        taken
    }

    fn ensure_editable(&self) -> Result<()> {
        match &self.as_read.unreadable {
            None => Ok(()),
            Some(cause) => Err(error!(
                UnsupportedEdit,
                "the .{} subtitle file cannot be changed, as {cause}; repair it and open the project again",
                self.format.extension()
            )),
        }
    }
}

/// Sorts cues, and holds one back a frame where it would start with another: Kdenlive would drop it.
fn untangled(mut cues: Vec<Cue>) -> Vector<Cue> {
    cues.sort_by_key(|cue| cue.range.start);
    let mut earliest = FxHashMap::<u32, Frame>::default();
    for cue in &mut cues {
        let free = earliest.entry(cue.layer).or_default();
        cue.range.start = cue.range.start.max(*free);
        *free = cue.range.start + Frame::ONE;
        cue.range.end = cue.range.end.max(*free);
    }
    cues.sort_by_key(|cue| cue.range.start);
    cues.into()
}

impl Subtitles {
    /// The cues of the file in use.
    pub fn cues(&self) -> impl Iterator<Item = &Cue> {
        self.played().into_iter().flat_map(|file| file.cues.leaves().flatten())
    }

    pub(super) fn played(&self) -> Option<&SubtitleFile> {
        self.files.first().filter(|file| file.number == self.active)
    }

    pub fn is_shown(&self) -> bool {
        !self.hidden
    }

    pub fn is_locked(&self) -> bool {
        self.locked
    }

    pub fn end(&self) -> Frame {
        self.cues().map(|cue| cue.range.end).max().unwrap_or_default()
    }

    pub(super) fn find_ungrouped(&self, start: Frame, layer: u32) -> Option<usize> {
        let cues = &self.played()?.cues;
        let order = |cue: &Cue| cue.range.start.cmp(&start).then(std::cmp::Ordering::Greater);
        let first = cues.binary_search_by(order).unwrap_or_else(|index| index);
        let mut starting = (first..cues.len()).take_while(|index| cues[*index].range.start == start);
        starting.find(|index| cues[*index].layer == layer && cues[*index].group.is_none())
    }

    pub(super) fn set_group(&mut self, index: usize, group: Option<GroupId>) {
        self.files[0].cues[index].group = group;
    }

    /// Takes cues out of the groups that `dissolved` picks.
    pub fn ungroup(&mut self, dissolved: impl Fn(GroupId) -> bool) {
        for cue in self.files.iter_mut().flat_map(|file| file.cues.iter_mut()) {
            cue.group = cue.group.filter(|group| !dissolved(*group));
        }
    }

    /// Locked subtitles stay put, as a locked track does. Time that is inserted into a cue splits it.
    pub(super) fn retime<'m>(&mut self, along: impl Fn(Range) -> &'m TimeMap, ids: &mut Ids) -> Result<()> {
        self.ensure_movable()?;
        for SubtitleFile { cues, .. } in self.files.iter_mut().filter(|_| !self.locked) {
            let mut moved = Vec::with_capacity(cues.len());
            for cue in cues.leaves().flatten() {
                let pieces = along(cue.range).spans(cue.range).enumerate();
                moved.extend(pieces.map(|(index, range)| Cue {
                    id: if index == 0 { cue.id } else { ids.next() },
                    range,
                    ..cue.clone()
                }));
            }
            *cues = untangled(moved);
        }
        Ok(())
    }

    /// The cues of a file that cannot be read would silently stay behind.
    pub fn ensure_movable(&self) -> Result<()> {
        self.files.iter().filter(|_| !self.locked).try_for_each(SubtitleFile::ensure_editable)
    }

    /// Takes out the cues that `picked` picks, unless they are locked, for [`Self::put`].
    pub fn lift(&mut self, picked: impl Fn(&Cue) -> bool) -> Lifted {
        let files = self.files.iter_mut().filter(|_| !self.locked);
        Lifted(files.map(|file| file.take(&picked)).collect())
    }

    pub fn put(&mut self, lifted: Lifted, by: Frame) {
        for (file, cues) in self.files.iter_mut().zip(lifted.0).filter(|(_, cues)| !cues.is_empty()) {
            let moved = cues.into_iter().map(|cue| Cue { range: cue.range.shifted(by), ..cue });
            file.cues = untangled(file.cues.iter().cloned().chain(moved).collect());
        }
    }

    /// Removes the cues that `unwanted` picks, and says how many there were.
    pub fn remove(&mut self, unwanted: impl Fn(&Cue) -> bool) -> Result<usize> {
        let removed = self.in_use().map(|file| file.ensure_editable().map(|()| file.take(&unwanted).len()));
        Ok(removed.collect::<Result<Vec<_>>>()?.first().copied().unwrap_or(0))
    }

    /// Adds cues. One that starts with a cue already there replaces it, and keeps its style.
    pub fn set(&mut self, new: &[(Range, Wording)], size: (u32, u32), fps: Fps, ids: &mut Ids) -> Result<()> {
        if self.played().is_none() {
            self.files.insert(0, SubtitleFile::read(self.active, Format::Ass, ass::empty_file(size).into(), fps, ids));
        }
        for file in self.in_use() {
            let (format, style) = (file.format, ass::first_style(&file.as_read.surround.0).to_owned());
            file.ensure_editable()?;
            let mut cues: Vec<_> = file.cues.iter().cloned().collect();
            let starts: FxHashSet<_> = new.iter().map(|(range, _)| range.start).collect();
            let in_the_way =
                cues.iter().enumerate().filter(|(_, cue)| cue.layer == 0 && starts.contains(&cue.range.start));
            let mut replaceable: FxHashMap<_, _> = in_the_way.map(|(index, cue)| (cue.range.start, index)).collect();
            for &(range, wording) in new {
                let text = format.encode(wording);
                if let Some(cue) = replaceable.remove(&range.start).map(|index| &mut cues[index]) {
                    cue.range = range;
                    Arc::make_mut(&mut cue.line).text = text;
                    continue;
                }
                let (before_times, after_times) = match format {
                    Format::Ass => ass::new_fields(&style),
                    Format::Srt => (String::new(), "\n".to_owned()),
                };
                let line = Arc::new(Line { format, before_times, times: None, after_times, text });
                cues.push(Cue { id: ids.next(), range, layer: 0, group: None, line });
            }
            file.cues = untangled(cues);
        }
        Ok(())
    }

    /// The file in use, and its twin in the other format if Kdenlive has converted it.
    fn in_use(&mut self) -> impl Iterator<Item = &mut SubtitleFile> {
        self.files.iter_mut().filter(|file| file.number == self.active)
    }
}
