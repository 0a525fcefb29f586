//! A picture of a sequence: tracks as the editor stacks them, under a ruler.

use rustc_hash::FxHashMap;

use super::canvas::{Area, Canvas, FAINT_INK, INK};
use crate::error::Result;
use crate::project::{Clip, ClipId, Edge, EffectHost, Place, Project, Sequence, SourceKind, Timing, TrackKind};
use crate::time::{Frame, Range};

const HEADER: f64 = 116.0;
const MARGIN: f64 = 14.0;
const TITLE_ROW: f64 = 34.0;
const RULER_ROW: f64 = 34.0;
const THIN_ROW: f64 = 24.0;
const TRACK_ROW: f64 = 60.0;
const TALLEST_TRACKS: f64 = 1400.0;
/// Narrower clips are drawn as plain stripes.
const DETAILED: f64 = 8.0;
const CHANGED: &str = "#ffd24a";
const GONE: &str = "#ff6b5e";
const GUIDE: &str = "#f28fb1";

pub struct TimelinePicture<'a> {
    pub project: &'a Project,
    pub sequence: &'a Sequence,
    pub range: Range,
    pub width: u32,
    /// A revision, and the sequence as it was then, against which changes are marked.
    pub since: Option<(u64, Option<&'a Sequence>)>,
}

impl TimelinePicture<'_> {
    pub fn draw(&self) -> Result<Vec<u8>> {
        let sequence = self.sequence;
        let row = |present: bool| if present { THIN_ROW } else { 0.0 };
        let (guides, subtitles) = (row(!sequence.guides.is_empty()), row(sequence.subtitles.cues().next().is_some()));
        let track_height = (TALLEST_TRACKS / sequence.tracks.len().max(1) as f64).min(TRACK_ROW);
        let tracks_top = TITLE_ROW + RULER_ROW + guides + subtitles;
        let bottom = tracks_top + track_height * sequence.tracks.len() as f64;
        let mut canvas = Canvas::new(self.width, (bottom + MARGIN) as u32)?;

        let lane = |y, height| Area { x: HEADER, y, width: f64::from(self.width) - HEADER - MARGIN, height };
        let lanes =
            (0..sequence.tracks.len()).map(|track| lane(bottom - track_height * (track + 1) as f64, track_height));
        let lanes: Vec<_> = lanes.collect();
        self.title(&mut canvas, Area { x: MARGIN, ..lane(0.0, TITLE_ROW) });
        for (track, &area) in lanes.iter().enumerate() {
            self.header(&mut canvas, track, area);
        }
        self.ruler(&mut canvas, lane(TITLE_ROW, RULER_ROW), bottom);
        if subtitles > 0.0 {
            self.subtitles(&mut canvas, lane(tracks_top - subtitles, subtitles));
        }
        let old =
            self.since.map(|(_, old)| old.into_iter().flat_map(Sequence::clips).map(|(_, it)| (it.id, it)).collect());
        for track in 0..lanes.len() {
            self.track(&mut canvas, track, &lanes, old.as_ref());
        }
        if let Some((_, Some(old))) = self.since {
            self.removals(&mut canvas, old, &lanes);
        }
        if guides > 0.0 {
            self.guides(&mut canvas, lane(TITLE_ROW + RULER_ROW, guides), bottom);
        }
        canvas.finish()
    }

    fn x(&self, lane: Area, frame: Frame) -> f64 {
        lane.x + lane.width * ((frame - self.range.start).as_f64() / self.range.length().as_f64()).clamp(0.0, 1.0)
    }

    fn part(&self, lane: Area, range: Range) -> Area {
        let x = self.x(lane, range.start);
        Area { x, width: self.x(lane, range.end) - x, ..lane }
    }

    /// The visible items with their places, leaving out those that would add no pixel.
    fn spread<T>(&self, lane: Area, items: impl Iterator<Item = (Range, T)>) -> impl Iterator<Item = (Area, T)> {
        let mut covered = f64::MIN;
        items.filter(|(range, _)| range.overlap(self.range).is_some()).filter_map(move |(range, item)| {
            let area = self.part(lane, range);
            (area.right() >= covered + 1.0 || area.width >= 1.0).then(|| {
                covered = area.right();
                (Area { width: area.width.max(1.0), ..area }, item)
            })
        })
    }

    fn title(&self, canvas: &mut Canvas, area: Area) {
        let ((width, height), fps) = (self.project.size(), self.project.fps());
        let rate = crate::project::number_text((fps.as_f64() * 100.0).round() / 100.0);
        let title = format!("{}  ·  {width}×{height}, {rate} fps  ·  frames {}", self.sequence.name(), self.range);
        canvas.text(area, 14.0, INK, &title);
        if let Some((revision, _)) = self.since {
            let note = Area { x: area.right() - 220.0, width: 320.0, ..area };
            canvas.text(note, 12.0, GONE, "▼ gone");
            canvas.text(
                Area { x: note.x + 60.0, width: 270.0, ..note },
                12.0,
                CHANGED,
                &format!("▢ new or changed since revision {revision}"),
            );
        }
    }

    fn ruler(&self, canvas: &mut Canvas, lane: Area, bottom: f64) {
        let fps = self.project.fps();
        let seconds = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 1800, 3600, 21_600, 86_400, 864_000];
        let steps = [1.0, 2.0, 5.0, 10.0].into_iter().chain(seconds.map(|seconds| f64::from(seconds) * fps.as_f64()));
        let least = self.range.length().as_f64() * 80.0 / lane.width;
        let step = steps.filter(|step| *step >= least.max(1.0)).reduce(f64::min).unwrap_or(least);
        let ticks =
            ((self.range.start.as_f64() / step).ceil() as i32..).map(|n| Frame((f64::from(n) * step).ceil() as i32));
        for frame in ticks.take_while(|frame| *frame < self.range.end) {
            let x = self.x(lane, frame).round() + 0.5;
            canvas.path(&[(x, lane.y + 4.0), (x, bottom)], "stroke:#323946");
            let label = Area { x: x + 4.0, width: lane.right() + MARGIN - x, height: lane.height / 2.0, ..lane };
            canvas.text(label, 11.0, INK, &frame.to_string());
            canvas.text(Area { y: label.bottom() - 3.0, ..label }, 10.0, FAINT_INK, &fps.label(frame));
        }
    }

    fn header(&self, canvas: &mut Canvas, index: usize, lane: Area) {
        let track = &self.sequence.tracks[index];
        canvas.rect(Area { x: 6.0, width: lane.right() - 6.0, ..lane }.inset(0.0, 1.0), 4.0, "fill:#1e232c");
        let states = [(track.is_locked(), " locked"), (track.is_muted(), " off")];
        let label =
            states.iter().filter(|(on, _)| *on).fold(self.sequence.label(index), |label, (_, word)| label + word);
        let area = Area { x: MARGIN, width: HEADER - MARGIN, ..lane };
        if track.name().is_empty() || lane.height < 36.0 {
            return canvas.text(area, lane.height.min(13.0), INK, &label);
        }
        canvas.text(Area { y: area.y - 8.0, ..area }, 13.0, INK, &label);
        canvas.text(Area { y: area.y + 9.0, ..area }, 11.0, FAINT_INK, &track.name());
    }

    fn track(&self, canvas: &mut Canvas, number: usize, lanes: &[Area], old: Option<&FxHashMap<ClipId, &Clip>>) {
        let (track, lane) = (&self.sequence.tracks[number], lanes[number].inset(0.0, lanes[number].height / 12.0));
        let near = track.around(self.range).map(|index| (track.clips[index].range(), index));
        let shown: Vec<_> = self.spread(lane, near).collect();
        for (order, &(area, index)) in shown.iter().enumerate() {
            let (clip, detailed) = (&track.clips[index], area.width >= DETAILED);
            let dimmed = track.is_muted() || self.project.is_disabled(clip);
            let opacity = if dimmed {
                0.35
            } else if !detailed && order % 2 == 1 {
                0.65
            } else {
                1.0
            };
            let style = format!("fill:{};fill-opacity:{opacity}", self.color(clip, track.kind));
            let (inset, radius) = if detailed { (0.5, 4.0) } else { (0.0, 0.0) };
            canvas.rect(area.inset(inset, 0.0), radius, style);
        }
        for &(area, index) in &shown {
            let clip = &track.clips[index];
            if area.width >= DETAILED {
                self.details(canvas, Place { track: number, index }, lane, lanes);
            }
            // A clip that has only moved is not marked, or a ripple would mark them all.
            let is_same = |was: &&Clip| {
                (was.source, was.shown()) == (clip.source, clip.shown()) && was.effects() == clip.effects()
            };
            if old.is_some_and(|old| !old.get(&clip.id).is_some_and(is_same)) {
                canvas.rect(
                    area.inset(area.width.min(4.0) / 4.0, 1.0),
                    3.0,
                    format_args!("fill:none;stroke:{CHANGED};stroke-width:2"),
                );
            }
        }
        let strip = Area { y: lane.bottom() - 9.0, height: 14.0, ..lane };
        for (area, composition) in self.spread(strip, track.compositions.iter().map(|it| (it.range(), it))) {
            canvas.rect(area, 3.0, "fill:#b58cf0");
            canvas.text(area.inset(4.0, 0.0), 10.0, "#1b1030", &format!("{} {}", composition.name(), composition.id));
        }
    }

    /// Marks where each clip was that has gone: as far after the clip before it as it was, but not past the next.
    fn removals(&self, canvas: &mut Canvas, old: &Sequence, lanes: &[Area]) {
        let now: FxHashMap<_, _> = self.sequence.clips().map(|(_, clip)| (clip.id, clip)).collect();
        for (track, lane) in self.sequence.tracks.iter().zip(lanes) {
            let (mut shift, mut free, mut gone) = (Frame::ZERO, Frame::ZERO, Vec::new());
            for was in old.tracks.iter().filter(|it| it.id == track.id).flat_map(|it| &it.clips) {
                match now.get(&was.id) {
                    Some(clip) => (shift, free) = (clip.end() - was.end(), clip.end()),
                    None => {
                        let next = track.clips.get(track.first_from(free)).map_or(Frame::NEVER, |clip| clip.start);
                        gone.push((Range::at((was.start + shift).clamp(free, next), Frame::ONE), ()));
                    }
                }
            }
            for (Area { x, y, .. }, ()) in self.spread(*lane, gone.into_iter()) {
                canvas.path(&[(x - 6.0, y), (x + 6.0, y), (x, y + 11.0)], format_args!("fill:{GONE}"));
            }
        }
    }

    fn color(&self, clip: &Clip, kind: TrackKind) -> &'static str {
        match (self.project.source(clip.source).map(|source| source.kind()), kind) {
            (Some(SourceKind::Sequence), _) => "#8a6a3a",
            (_, TrackKind::Audio) => "#2e7d5b",
            (Some(SourceKind::Title), _) => "#8a4f9e",
            (Some(SourceKind::Image | SourceKind::Color), _) => "#2b7f92",
            _ => "#3a66b0",
        }
    }

    /// Fades, the mix, the link and the name.
    fn details(&self, canvas: &mut Canvas, place: Place, lane: Area, lanes: &[Area]) {
        let (track, clip) = (&self.sequence.tracks[place.track], self.sequence.clip(place));
        let (top, bottom) = (lane.y, lane.bottom());
        for fade in clip.fades(self.project.fps()) {
            let inward = if fade.edge == Edge::Start { fade.length } else { -fade.length };
            let [edge, full] = [Frame::ZERO, inward].map(|offset| self.x(lane, clip.edge(fade.edge) + offset));
            canvas.path(&[(edge, bottom), (edge, top), (full, top)], "fill:#000;fill-opacity:0.45");
        }
        let [head, tail] = [place.index, place.index + 1].map(|later| track.mix_before(later));
        if let Some(area) = head.map(|mix| self.part(lane, mix)).filter(|area| area.width > 0.0) {
            canvas.rect(area, 0.0, "fill:#fff;fill-opacity:0.22");
            let corners = [(area.x, top), (area.right(), bottom), (area.right(), top), (area.x, bottom), (area.x, top)];
            canvas.path(&corners, "fill:none;stroke:#fff;stroke-opacity:0.8");
        }
        let own = self
            .part(lane, Range::new(head.map_or(clip.start, |mix| mix.end), tail.map_or(clip.end(), |mix| mix.start)));
        if let Some(partner) = self.sequence.partner(place) {
            // A tab on the side that faces the partner; on neighbouring tracks the two meet.
            let row = lanes[place.track];
            let y = if partner.track < place.track { row.bottom() - 9.0 } else { row.y };
            canvas.rect(
                Area { x: own.x + own.width / 2.0 - 1.5, y, width: 3.0, height: 9.0 },
                0.0,
                format_args!("fill:{INK}"),
            );
        }
        let name = self.project.source(clip.source).map(|source| source.name()).unwrap_or_default();
        let speed = match self.project.timing(clip) {
            Timing::Normal => String::new(),
            Timing::Speed(speed) => format!(" ×{speed}"),
            Timing::Remapped => " remapped".to_owned(),
        };
        if lane.height >= 30.0 {
            let line = own.inset(5.0, 0.0);
            canvas.text(Area { y: line.y - 8.0, ..line }, 12.0, "#fff", &name);
            let id = format!("{}{speed}", clip.id);
            // Part of an id would be another id.
            if line.width >= id.len() as f64 * 6.0 {
                canvas.text(Area { y: line.y + 8.0, ..line }, 10.0, "#d3dbe8", &id);
            }
        }
    }

    fn subtitles(&self, canvas: &mut Canvas, lane: Area) {
        canvas.text(Area { x: MARGIN, ..lane }, 11.0, FAINT_INK, "Subtitles");
        for (area, cue) in self.spread(lane.inset(0.0, 3.0), self.sequence.subtitles.cues().map(|cue| (cue.range, cue)))
        {
            canvas.rect(area, 3.0, "fill:#49515f");
            canvas.text(area.inset(4.0, 0.0), 10.0, INK, &cue.text());
        }
    }

    fn guides(&self, canvas: &mut Canvas, lane: Area, bottom: f64) {
        canvas.text(Area { x: MARGIN, ..lane }, 11.0, FAINT_INK, "Guides");
        let spans =
            self.sequence.guides.iter().map(|it| (Range::at(it.range.start, it.range.length().max(Frame::ONE)), it));
        let shown: Vec<_> = self.spread(lane, spans).collect();
        for (index, &(area, guide)) in shown.iter().enumerate() {
            if !guide.range.is_empty() {
                canvas.rect(area.inset(0.0, 3.0), 0.0, format_args!("fill:{GUIDE};fill-opacity:0.22"));
            }
            canvas
                .path(&[(area.x, lane.y + 3.0), (area.x, bottom)], format_args!("stroke:{GUIDE};stroke-dasharray:4 3"));
            let room = shown.get(index + 1).map_or(lane.right(), |(next, _)| next.x) - area.x;
            canvas.text(Area { width: room, ..area }.inset(5.0, 0.0), 11.0, GUIDE, &guide.text);
        }
    }
}
