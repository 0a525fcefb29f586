//! Random operations on random timelines, against a plain model that knows each frame.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::*;

/// For each frame of a track: the source, the speed and the source frame of each clip there.
type Frames = Vec<Vec<(String, i64)>>;

fn frames_of(info: &Value) -> Vec<Frames> {
    let track = |track: &Value| {
        let mut frames = vec![Vec::new(); number(&track["duration"]) as usize];
        for clip in list(&track["clips"]) {
            for frame in span(clip) {
                frames[frame].push(shown(info, clip, frame as i64 - number(&clip["start"])));
                frames[frame].sort();
            }
        }
        frames
    };
    list(&info["tracks"]).iter().map(track).collect()
}

fn span(clip: &Value) -> std::ops::Range<usize> {
    number(&clip["start"]) as usize..number(&clip["end"]) as usize
}

/// Every frame of a still is the same.
fn shown(info: &Value, clip: &Value, offset: i64) -> (String, i64) {
    let source = list(&info["media"]).iter().find(|media| media["id"] == clip["sourceId"]).unwrap();
    let is_still = ["color", "qimage", "kdenlivetitle"].contains(&text(&source["service"]));
    (format!("{} {}", clip["sourceId"], clip["speed"]), if is_still { 0 } else { number(&clip["sourceIn"]) + offset })
}

/// One random operation, and what it must do to the frames.
struct Step<'a> {
    info: &'a Value,
    dice: Dice,
    /// None where any result will do that passes the general checks.
    expected: Option<Vec<Frames>>,
}

impl<'a> Step<'a> {
    fn tracks(&self) -> &'a [Value] {
        list(&self.info["tracks"])
    }

    /// A clip and its partner, each with its track.
    fn pair(&mut self) -> Option<Vec<(usize, &'a Value)>> {
        let tracks = self.tracks().iter().enumerate();
        let clips: Vec<_> =
            tracks.flat_map(|(number, track)| list(&track["clips"]).iter().map(move |clip| (number, clip))).collect();
        let first = *clips.get(self.dice.below(clips.len() as i64) as usize)?;
        Some([first].into_iter().chain(clips.into_iter().filter(|(_, clip)| are_linked(first.1, clip))).collect())
    }

    fn change(&mut self, tracks: impl IntoIterator<Item = usize>, mut change: impl FnMut(&mut Frames)) {
        for track in tracks {
            let frames = &mut self.expected.as_mut().unwrap()[track];
            frames.resize(frames.len() + 600, Vec::new());
            change(frames);
        }
    }

    /// Takes a clip's frames off its track, or puts them on.
    fn lay(&mut self, track: usize, clip: &Value, present: bool) {
        let info = self.info;
        self.change([track], |frames| {
            for (offset, frame) in (0..).zip(&mut frames[span(clip)]) {
                *frame = if present { vec![shown(info, clip, offset)] } else { Vec::new() };
            }
        });
    }

    fn operation(&mut self) -> Option<Value> {
        let (pair, all) = (self.pair()?, 0..self.tracks().len());
        let (id, duration) = (&pair[0].1["id"], number(&self.info["duration"]));
        let (at, length, by) = (self.dice.below(duration + 20), 2 + self.dice.below(30), self.dice.below(41) - 20);
        let (edge, track) = (["start", "end"][self.dice.below(2) as usize], self.dice.below(all.end as i64) as usize);
        let (label, source) = (&self.tracks()[track]["label"], &pair[0].1["sourceId"]);
        let gap =
            |frames: &mut Frames| drop(frames.splice(at as usize..at as usize, vec![Vec::new(); length as usize]));
        let without = |cuts: &[(i64, i64)], frames: &mut Frames| {
            cuts.iter().rev().for_each(|&(start, end)| drop(frames.drain(start as usize..end as usize)));
        };
        let moved = |clip: &Value, start: i64, end: i64, first: i64| {
            let mut clip = clip.clone();
            for (field, by) in [("start", start), ("end", end), ("sourceIn", first)] {
                clip[field] = json!((number(&clip[field]) + by).max(0));
            }
            clip
        };
        Some(match self.dice.below(14) {
            0 | 1 => {
                let cuts: Vec<_> = self
                    .dice
                    .ranges(duration, 4)
                    .into_iter()
                    .map(|(start, end)| (start, end.min(start + length)))
                    .collect();
                self.change(all, |frames| without(&cuts, frames));
                op!(ripple_delete, ranges: ranges(&cuts))
            }
            2 => {
                self.change([track], |frames| without(&[(at, at + length)], frames));
                op!(remove_ranges, trackId: label, ranges: ranges(&[(at, at + length)]))
            }
            3 => op!(split_clip, clipId: id, offset: self.dice.below(span(pair[0].1).len() as i64)),
            4 => {
                self.change(all, gap);
                op!(insert_gap, at: at, durationFrames: length)
            }
            5 | 6 => {
                let mode = ["gap", "insert", "overwrite"][self.dice.below(3) as usize];
                self.change(all.filter(|_| mode == "insert"), gap);
                self.lay(track, &json!({"sourceId": source, "start": at, "end": at + length, "sourceIn": 25}), true);
                op!(insert_clip, trackId: label, sourceId: source, at: at, sourceIn: 25, sourceOut: 25 + length, mode: mode, linked: false)
            }
            7 => {
                pair.iter().for_each(|(track, clip)| self.lay(*track, clip, false));
                op!(remove_clip, clipId: id)
            }
            8 => {
                let (start, end) = if edge == "start" { (by, 0) } else { (0, by) };
                for (track, clip) in pair.iter().filter(|(_, clip)| span(clip).len() as i64 > start - end) {
                    self.lay(*track, clip, false);
                    self.lay(*track, &moved(clip, start, end, start), true);
                }
                op!(trim_clip, clipId: id, edge: edge, by: by)
            }
            9 => {
                pair.iter().for_each(|(track, clip)| self.lay(*track, &moved(clip, 0, 0, by), true));
                op!(trim_clip, clipId: id, by: by, mode: "slip")
            }
            _ => {
                self.expected = None;
                let other = &self.pair()?[0].1["id"];
                let mode = ["gap", "insert", "overwrite"][self.dice.below(3) as usize];
                let choices = [
                    op!(add_crossfade, clipId: id, durationFrames: length),
                    op!(add_crossfade, clipId: other, durationFrames: 4),
                    op!(add_crossfade, clipId: other, durationFrames: length, ripple: true),
                    op!(remove_crossfade, clipId: id),
                    op!(insert_clip, trackId: label, sourceId: source, at: at, sourceIn: 20, sourceOut: 20 + length, mode: mode),
                    op!(move_clip, clipId: id, at: at, mode: mode),
                    op!(move_clip, clipId: id, at: at, trackId: label, mode: "overwrite"),
                    op!(remove_clip, clipId: id, ripple: true),
                    op!(trim_clip, clipId: id, edge: edge, by: by, mode: "ripple"),
                    op!(trim_clip, clipId: id, edge: edge, by: by, mode: "roll"),
                    op!(replace_clip, clipId: other, sourceId: source, sourceIn: 20, sourceOut: 20 + length, ripple: true),
                    op!(set_speed, clipId: id, speed: [-1.0, 0.5, 1.0, 3.0][by.rem_euclid(4) as usize], ripple: true),
                    op!(group_clips, clipIds: [id, other]),
                    op!(ungroup_clips, clipId: id),
                    op!(set_clip_audio, clipId: id, gainDb: by, fadeInFrames: 3, fadeOutFrames: 4),
                    op!(set_video_fades, clipId: id, fadeInFrames: length, fadeOutFrames: 2),
                    op!(add_effect, target: id, effect: "qtblend", params: json!({"rotation": [{"frame": 0, "value": 0}, {"frame": 9, "value": 5}]})),
                    op!(add_composition, trackId: label, at: at, durationFrames: length, effect: "dissolve"),
                    op!(add_title, trackId: label, at: at, durationFrames: length, text: "Title", mode: mode),
                    op!(add_track, kind: ["audio", "video"][track % 2]),
                    op!(remove_track, trackId: label),
                    op!(set_guide, at: at, text: "Guide", durationFrames: length),
                    op!(set_subtitle, at: at, durationFrames: length, text: "Words"),
                ];
                choices[self.dice.below(choices.len() as i64) as usize].clone()
            }
        })
    }
}

/// Inside a mix that was touched, either clip may be left alone; `exact` allows none of that.
fn assert_frames(actual: &[Frames], expected: &[Frames], exact: bool, operation: &Value) {
    for (track, (actual, expected)) in actual.iter().zip(expected).enumerate() {
        for frame in 0..actual.len().max(expected.len()) {
            let [is, must] = [actual, expected].map(|frames| frames.get(frame).map_or(&[][..], Vec::as_slice));
            let is_part = !exact && is.len() == 1 && must.contains(&is[0]);
            assert!(is == must || is_part, "{operation}: track {track}, frame {frame} shows {is:?}, not {must:?}");
        }
    }
}

/// The two halves of a pair show the same source frame at the same time.
fn assert_in_sync(info: &Value, operation: &Value) {
    let clips: Vec<_> = list(&info["tracks"]).iter().flat_map(|track| list(&track["clips"])).collect();
    for clip in &clips {
        let offset = |clip: &Value| number(&clip["start"]) - number(&clip["sourceIn"]);
        let partner = clips.iter().find(|other| other["id"] == clip["linkedClipId"]);
        assert!(partner.is_none_or(|partner| offset(partner) == offset(clip)), "{operation}: {clip} {partner:?}");
    }
}

/// Applies a random operation for each seed, and checks each.
pub fn edit_at_random(session: &Session, seeds: &[u64]) {
    for &seed in seeds {
        let before = session.info();
        let mut step = Step { info: &before, dice: Dice(seed), expected: Some(frames_of(&before)) };
        let Some(operation) = step.operation() else { break };
        let outcome = session.try_apply([operation.clone()]);
        let after = session.info();
        if let Err(error) = outcome {
            assert!(operation["type"] != "ripple_delete", "{operation}: {error}");
            assert_eq!(after, before);
            continue;
        }
        // The model lays clips over whatever is there, which is not how an edit of a mixed clip goes.
        let has_mixes = frames_of(&before).iter().flatten().any(|frame| frame.len() > 1);
        let lays_clips = ["remove_clip", "trim_clip"].contains(&text(&operation["type"]));
        if let Some(expected) = step.expected.filter(|_| !(has_mixes && lays_clips)) {
            assert_frames(&frames_of(&after), &expected, operation["type"] == "split_clip", &operation);
        }
        assert_in_sync(&after, &operation);
    }
}

proptest! {
    #![proptest_config(Config { cases: 60, rng_seed: RngSeed::Fixed(1), failure_persistence: None, max_shrink_iters: 200, ..Config::default() })]

    #[test]
    fn edits_do_what_the_model_does_and_survive_a_save(
        name in prop::sample::select(&["plain", "mixes", "layers", "effects", "sources", "subtitles", "nested", "legacy", "streams"][..]),
        seeds in prop::collection::vec(any::<u64>(), 1..40),
    ) {
        let daemon = Daemon::start();
        let session = if name == "streams" { crate::following::with_two_sounds(&daemon) } else { daemon.open(name) };
        edit_at_random(&session, &seeds);
        session.assert_round_trip("out");
    }
}
