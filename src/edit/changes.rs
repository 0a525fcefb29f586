//! What a batch really did, found by comparing the project before and after, so no verb can forget to say.

use std::collections::BTreeMap;
use std::fmt::Display;

use schemars::JsonSchema;
use serde::Serialize;

use crate::project::{Clip, ClipId, EffectHost, Project, Sequence, SourceId, Track, TrackId, same};
use crate::time::{Frame, Range};

const LISTED_CLIPS: usize = 20;
const LISTED_NOTES: usize = 4;

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Changes {
    /// The first 20 of each.
    pub created: Vec<ClipState>,
    pub changed: Vec<ClipState>,
    pub removed: Vec<ClipState>,
    pub counts: Counts,
    /// All else that was made, moved, shrank or went.
    #[serde(flatten)]
    pub others: BTreeMap<Subject, Remarks>,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Counts {
    pub created: usize,
    pub changed: usize,
    pub removed: usize,
}

/// A clip as it now is or, if removed, as it was.
#[derive(Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ClipState {
    id: ClipId,
    track_id: TrackId,
    source_id: SourceId,
    start: Frame,
    end: Frame,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum Subject {
    Sequences,
    Sources,
    Tracks,
    Mixes,
    Fades,
    Compositions,
    Effects,
    Groups,
    Guides,
    Subtitles,
}

#[derive(Debug, Default, Serialize, JsonSchema)]
pub struct Remarks {
    /// How many only moved.
    #[serde(skip_serializing_if = "is_zero")]
    pub moved: usize,
    /// How many changed otherwise.
    pub count: usize,
    /// The first few of those.
    pub notes: Vec<String>,
}

fn is_zero(count: &usize) -> bool {
    *count == 0
}

#[derive(Debug, Default)]
pub struct Notes(BTreeMap<Subject, Remarks>);

impl Notes {
    pub fn add(&mut self, subject: Subject, note: impl Display) {
        let remarks = self.0.entry(subject).or_default();
        remarks.count += 1;
        if remarks.notes.len() < LISTED_NOTES {
            remarks.notes.push(note.to_string().chars().take(200).collect());
        }
    }

    /// Notes the differences between two sets of timed things. Each has a key, its frames, and the
    /// rest of it; `name` is how a person would point at it.
    fn compare<K: Ord + Copy, T: PartialEq>(
        &mut self,
        subject: Subject,
        old: impl Iterator<Item = (K, Range, T)>,
        new: impl Iterator<Item = (K, Range, T)>,
        name: impl Fn(&K, &T) -> String,
    ) {
        let mut old = Unmatched::new(old.map(|(key, range, rest)| (key, (range, rest))));
        for (key, range, rest) in new {
            let name = std::fmt::from_fn(|f| f.write_str(&name(&key, &rest)));
            match old.take(key) {
                None => self.add(subject, format_args!("{name} was made at {range}")),
                Some((was, _)) if was.length() != range.length() => {
                    self.add(subject, format_args!("{name} went from {was} to {range}"));
                }
                Some((_, other)) if other != rest => self.add(subject, format_args!("{name} changed, at {range}")),
                Some((was, _)) if was != range => self.0.entry(subject).or_default().moved += 1,
                Some(_) => {}
            }
        }
        let mut gone: Vec<_> = old.rest().collect();
        gone.sort_by_key(|(_, (range, _))| *range);
        for (key, (range, rest)) in gone {
            self.add(subject, std::fmt::from_fn(|f| write!(f, "{} at {range} went", name(&key, &rest))));
        }
    }
}

impl Changes {
    pub fn between(before: &Project, after: &Project, mut notes: Notes) -> Self {
        let mut changes = Self::default();
        for source in after.sources_beyond(before) {
            notes.add(Subject::Sources, format_args!("{} ({}) was added to the bin", source.id, source.name()));
        }
        for sequence in before.sequences.iter().filter(|old| after.sequence(old.id).is_none()) {
            notes.add(Subject::Sequences, format_args!("{} ({}) went", sequence.id, sequence.name()));
        }
        for new in &after.sequences {
            let old = before.sequence(new.id);
            let old_tracks = old.map_or(&[][..], |old| &old.tracks);
            changes.compare_clips(old_tracks, &new.tracks, &mut notes);
            if let Some(old) = old.filter(|old| *old != new) {
                compare_tracks(old, new, &mut notes);
                compare_overlays(old, new, &mut notes);
                if new.has_preview() && before.is_unedited(old) {
                    notes.add(
                        Subject::Sequences,
                        format_args!("the timeline preview of {} is stale, and went", new.name()),
                    );
                }
            }
        }
        Self { others: notes.0, ..changes }
    }

    fn compare_clips(&mut self, old_tracks: &[Track], new_tracks: &[Track], notes: &mut Notes) {
        let (old, new) = (differing(old_tracks, new_tracks), differing(new_tracks, old_tracks));
        let mut unmatched = Unmatched::new(old.iter().map(|&(track, clip)| (clip.id, (track, clip))));
        let list = |listed: &mut Vec<ClipState>, count: &mut usize, track_id, clip: &Clip| {
            *count += 1;
            if listed.len() < LISTED_CLIPS {
                listed.push(ClipState {
                    id: clip.id,
                    track_id,
                    source_id: clip.source,
                    start: clip.start,
                    end: clip.end(),
                });
            }
        };
        for &(track, clip) in &new {
            match unmatched.take(clip.id) {
                None => list(&mut self.created, &mut self.counts.created, track, clip),
                Some(was) if was != (track, clip) => list(&mut self.changed, &mut self.counts.changed, track, clip),
                Some(_) => {}
            }
        }
        for (_, (track, clip)) in unmatched.rest() {
            list(&mut self.removed, &mut self.counts.removed, track, clip);
        }

        let [old_links, new_links] = [old, new].map(|clips| {
            let mut links: Vec<_> = clips.iter().filter_map(|(_, clip)| clip.link).collect();
            links.sort();
            links.dedup();
            links
        });
        let mut unmatched = Unmatched::new(old_links.into_iter().map(|link| (link, ())));
        let made = new_links.into_iter().filter(|link| unmatched.take(*link).is_none()).count();
        for (count, what) in [(made, "made"), (unmatched.rest().count(), "undone")] {
            if count > 0 {
                notes.add(Subject::Groups, format_args!("A/V links {what}: {count}"));
            }
        }
    }
}

/// Things by id. Most are asked for in the order of their ids, which spares a search; with many,
/// a hash map would miss the processor's cache for each.
struct Unmatched<K, T> {
    things: Vec<(K, Option<T>)>,
    next: usize,
}

impl<K: Ord + Copy, T> Unmatched<K, T> {
    fn new(things: impl Iterator<Item = (K, T)>) -> Self {
        let mut things: Vec<_> = things.map(|(id, thing)| (id, Some(thing))).collect();
        things.sort_by_key(|(id, _)| *id);
        Self { things, next: 0 }
    }

    fn take(&mut self, id: K) -> Option<T> {
        let is_next = self.things.get(self.next).is_some_and(|(next, _)| *next == id);
        let index = if is_next { self.next } else { self.things.binary_search_by_key(&id, |(id, _)| *id).ok()? };
        self.next = index + 1;
        self.things[index].1.take()
    }

    fn rest(self) -> impl Iterator<Item = (K, T)> {
        self.things.into_iter().filter_map(|(id, thing)| Some((id, thing?)))
    }
}

/// The clips of `tracks` without those at the start and end of each that `others` has too.
fn differing<'a>(tracks: &'a [Track], others: &'a [Track]) -> Vec<(TrackId, &'a Clip)> {
    let mut clips = Vec::new();
    for track in tracks {
        let other = others.iter().find(|other| other.id == track.id).map(|other| &other.clips);
        if other.is_some_and(|other| other.ptr_eq(&track.clips)) {
            continue;
        }
        // Revisions share whole blocks of clips, which need not be looked into.
        let blocks =
            [Some(&track.clips), other].map(|it| it.into_iter().flat_map(|it| it.leaves()).collect::<Vec<_>>());
        let [own, other] = inner(&blocks, |a, b| std::ptr::eq(*a, *b));
        let rest = [own, other].map(|blocks| blocks.iter().copied().flatten().collect::<Vec<_>>());
        clips.extend(inner(&rest, |a, b| a == b)[0].iter().map(|&clip| (track.id, clip)));
    }
    clips
}

/// Two lists without the start and the end that they share.
fn inner<T>([a, b]: &[Vec<T>; 2], same: impl Fn(&T, &T) -> bool) -> [&[T]; 2] {
    let head = a.iter().zip(b).take_while(|(a, b)| same(a, b)).count();
    let tail = a[head..].iter().rev().zip(b[head..].iter().rev()).take_while(|(a, b)| same(a, b)).count();
    [a, b].map(|list| &list[head..list.len() - tail])
}

fn compare_tracks(old: &Sequence, new: &Sequence, notes: &mut Notes) {
    fn twin<'a>(track: &Track, of: &'a Sequence) -> Option<&'a Track> {
        of.tracks.iter().find(|other| other.id == track.id)
    }
    fn mixes<'a>(of: &'a Sequence, other: &'a Sequence) -> impl Iterator<Item = (ClipId, Range, ())> {
        let changed =
            of.tracks.iter().filter(|track| twin(track, other).is_none_or(|it| !same(&it.clips, &track.clips)));
        changed.flat_map(|track| {
            let mixed = track.clips.leaves().flatten().enumerate().filter(|(_, clip)| clip.mix.is_some());
            mixed.filter_map(|(index, clip)| Some((clip.id, track.mix_before(index)?, ())))
        })
    }
    notes.compare(Subject::Mixes, mixes(old, new), mixes(new, old), |clip, ()| format!("the mix into {clip}"));

    let [was, is] = [old, new].map(|sequence| sequence.tracks.iter().flat_map(|track| &track.compositions));
    let [was, is] = [was, is].map(|all| all.map(|it| (it.id, it.range(), it.settings_identity())));
    notes.compare(Subject::Compositions, was, is, |id, _| id.to_string());

    for (index, track) in old.tracks.iter().enumerate().filter(|(_, track)| twin(track, new).is_none()) {
        notes.add(Subject::Tracks, format_args!("{} ({}) went", track.id, old.label(index)));
    }
    for (index, track) in new.tracks.iter().enumerate() {
        let named = format_args!("{} ({})", track.id, new.label(index));
        match twin(track, old) {
            None => notes.add(Subject::Tracks, format_args!("{named} was made")),
            Some(was) if was.stack() == track.stack() => {}
            Some(was) => {
                compare_effects(was, track, named, notes);
                let states = [
                    (was.name() != track.name(), "was renamed"),
                    (was.is_muted() != track.is_muted(), if track.is_muted() { "is now off" } else { "is now on" }),
                    (
                        was.is_locked() != track.is_locked(),
                        if track.is_locked() { "is now locked" } else { "is now unlocked" },
                    ),
                ];
                for (_, state) in states.into_iter().filter(|(has_changed, _)| *has_changed) {
                    notes.add(Subject::Tracks, format_args!("{named} {state}"));
                }
            }
        }
    }
}

fn compare_effects(old: &impl EffectHost, new: &impl EffectHost, host: impl Display, notes: &mut Notes) {
    let (old, new) = (old.effects(), new.effects());
    if old.len() != new.len() {
        notes.add(Subject::Effects, format_args!("{host} went from {} to {} effects", old.len(), new.len()));
    } else if old != new {
        notes.add(Subject::Effects, format_args!("the effects of {host} changed"));
    }
}

fn compare_overlays(old: &Sequence, new: &Sequence, notes: &mut Notes) {
    compare_effects(old, new, "the master", notes);
    if !same(&old.guides, &new.guides) {
        let [was, is] =
            [old, new].map(|it| it.guides.iter().map(|guide| (guide.id, guide.range, (&guide.text, guide.category))));
        notes.compare(Subject::Guides, was, is, |_, (text, _)| format!("the guide \"{text:.80}\""));
    }
    if old.subtitles != new.subtitles {
        let [was, is] = [old, new].map(|it| it.subtitles.cues().map(|cue| (cue.id, cue.range, cue.words())));
        notes.compare(Subject::Subtitles, was, is, |_, words| format!("the subtitle \"{:.60}\"", words.plain()));
    }
    if let Some((was, is)) = old.zone.zip(new.zone).filter(|(was, is)| was != is && !was.is_empty()) {
        notes.add(Subject::Sequences, format_args!("the zone went from {was} to {is}"));
    }
}
