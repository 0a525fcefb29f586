//! What follows the verbs: the timeline's rules are checked after each, and parents of a nested
//! sequence follow it at the end. So whatever passes can be written.

use super::editor::Editor;
use crate::error::{Result, bail, ensure, error};
use crate::project::{Clip, Composition, Edge, EffectHost, Place, Project, Sequence, SourceId, Timing, Track};
use crate::time::{Frame, Range};

impl Editor<'_> {
    pub fn settle(&mut self, before: &Project) -> Result<()> {
        let Some(old) = before.sequence(self.timeline().id) else { return Ok(()) };
        self.check_tracks(old)?;
        let new = self.timeline();
        let may_be_nested = self.project.sequences.len() > 1 && !self.edited.contains(&new.id);
        if may_be_nested && (&old.tracks, &old.subtitles, old.stack()) != (&new.tracks, &new.subtitles, new.stack()) {
            self.edited.push(old.id);
        }
        Ok(())
    }

    fn check_tracks(&mut self, before: &Sequence) -> Result<()> {
        for index in 0..self.timeline().tracks.len() {
            let old = before.tracks.iter().find(|old| old.id == self.track(index).id);
            if old == Some(self.track(index)) {
                continue;
            }
            drop_parted_mixes(self.track_mut(index));
            drop_runaway_composition(self.track_mut(index), old);
            let (track, label) = (self.track(index), self.label(index));
            let first = track.clips.front().map(|clip| clip.start).unwrap_or_default();
            ensure!(first >= Frame::ZERO, InvalidArgument, "a clip on {label} would start at frame {first}");
            let end = track.duration().max(track.compositions.back().map(|it| it.range().end).unwrap_or_default());
            ensure!(end <= Frame::LIMIT, InputLimit, "{label} would be longer than {} frames", Frame::LIMIT);

            // A fault that the file came with must not block an edit elsewhere.
            let found = clashes(track);
            if let Some(clash) = found.last().filter(|_| found.len() > old.map_or(0, |old| clashes(old).len())) {
                bail!(Overlap, "{clash} on {label}; make room first");
            }
        }
        Ok(())
    }

    /// Shortens the clips that show more of a sequence than it now has, as Kdenlive would, leaving a gap.
    /// Once for a whole batch, so that a sequence that is short only for a while costs its parents nothing.
    pub fn settle_parents(&mut self, before: &Project) -> Result<()> {
        let (mut waiting, mut visited) = (self.edited.clone(), self.edited.clone());
        while let Some(child) = waiting.pop() {
            for parent in 0..self.project.sequences.len() {
                self.sequence = parent;
                let (id, old_length) = (self.timeline().id, self.timeline().played_length());
                let shows_child = self.follow_child(child, before)?;
                if shows_child && (!visited.contains(&id) || self.timeline().played_length() != old_length) {
                    visited.push(id);
                    waiting.push(id);
                }
            }
        }
        Ok(())
    }

    /// Returns whether the current sequence shows `child`.
    fn follow_child(&mut self, child: SourceId, before: &Project) -> Result<bool> {
        let length = |project: &Project| project.sequence(child).map_or(Frame::NEVER, Sequence::played_length);
        let (length, old_length) = (length(&self.project), length(before));
        let extent = |project: &Project| project.sequence(child).map(Sequence::duration);
        let only_muted =
            length < old_length && extent(&self.project) > Some(length) && extent(&self.project) >= extent(before);
        let uses = self.timeline().clips().filter(|(_, clip)| clip.source == child);
        let uses: Vec<_> = uses.map(|(place, clip)| (place, clip.clone())).collect();
        for (place, clip) in &uses {
            ensure!(
                self.project.timing(clip) == Timing::Normal,
                UnsupportedEdit,
                "{} in {} plays this sequence at another speed, from a snapshot that only Kdenlive can renew; \
                 make this edit in Kdenlive",
                clip.id,
                self.timeline().name()
            );
            let mut clip = clip.clone();
            self.project.refresh_nested(&mut clip, length != old_length);
            if clip != *self.clip(*place) {
                *self.clip_mut(*place) = clip;
            }
        }
        // A clip that the file came with may show a frame more than there is, as Kdenlive stores it so.
        let was_so = |clip: &Clip| {
            let old = before.sequences.iter().find_map(|it| Some(it.clip(it.find_clip(clip.id)?)));
            length >= old_length && old.is_some_and(|old| old.source == child && old.shown().end >= clip.shown().end)
        };
        let overhangs = |clip: &Clip| clip.shown().end > length && !was_so(clip);
        for (_, clip) in uses.iter().filter(|(_, clip)| overhangs(clip)) {
            ensure!(
                !only_muted,
                UnsupportedEdit,
                "Kdenlive does not count muted tracks in a sequence's length, so it would cut {} in {} short; trim that first",
                clip.id,
                self.timeline().name()
            );
            self.shorten(clip, clip.end() - (clip.shown().end - length))?;
        }
        Ok(!uses.is_empty())
    }

    fn shorten(&mut self, clip: &Clip, end: Frame) -> Result<()> {
        for edge in Edge::BOTH {
            let Some(Place { track, index }) = self.timeline().find_clip(clip.id) else { return Ok(()) };
            let mix = self.track(track).mix_before(index + usize::from(edge == Edge::End));
            if mix.is_some_and(|mix| if edge == Edge::Start { end <= mix.end } else { end <= mix.start }) {
                self.unmix(Place { track, index }, edge);
            }
        }
        let place = self.timeline().find_clip(clip.id).ok_or_else(|| error!(Internal, "{} was lost", clip.id))?;
        let mut clip = self.clip(place).clone();
        let kept = clip.range().overlap(Range::new(Frame::ZERO, end));
        if let Some(kept) = kept {
            clip.keep(kept, &Edge::BOTH, self.fps);
        }
        self.rewrite(vec![(place, kept.map(|_| clip))]);
        Ok(())
    }
}

fn neighbours<T: Clone>(items: &imbl::Vector<T>) -> impl Iterator<Item = (&T, &T)> {
    let all = || items.leaves().flatten();
    all().zip(all().skip(1))
}

fn drop_parted_mixes(track: &mut Track) {
    let mixed = track.clips.leaves().flatten().enumerate().filter(|(_, clip)| clip.mix.is_some());
    let parted: Vec<_> = mixed.map(|(index, _)| index).filter(|&index| track.mix_before(index).is_none()).collect();
    for index in parted {
        track.clips[index].mix = None;
    }
}

/// A composition cut down to frame 0 would act on all of its track; losing that frame of it is the lesser harm.
fn drop_runaway_composition(track: &mut Track, old: Option<&Track>) {
    let runs_away = |track: &Track| {
        track.duration() > Frame::ONE && track.compositions.front().is_some_and(|it| it.never_ends() && !it.can_rest())
    };
    if runs_away(track) && !old.is_some_and(runs_away) {
        track.compositions.pop_front();
    }
}

fn clashes(track: &Track) -> Vec<String> {
    let is_grouped = |clip: &Clip| clip.link.is_some() || clip.group.is_some();
    let confusable = neighbours(&track.clips).filter(|(a, b)| a.start == b.start && (is_grouped(a) || is_grouped(b)));
    let clips = Track::clashes(track.clips.leaves().flatten()).chain(confusable);
    let clips = clips.map(|(a, b)| format!("{} at {} would overlap {} at {}", a.id, a.range(), b.id, b.range()));
    let overlapping = |(a, b): &(&Composition, &Composition)| b.range().start < a.range().end;
    let compositions = neighbours(&track.compositions).filter(overlapping);
    let compositions =
        compositions.map(|(a, b)| format!("{} at {} would overlap {} at {}", a.id, a.range(), b.id, b.range()));
    clips.chain(compositions).collect()
}
