//! Following one clip's change of length: all that starts later moves, and no other clip is cut.
//!
//! ```text
//! V2    [title]  [logo]         [title][logo]     the title starts earlier, so it stays
//! V1  [aaaa···][bbbb]     →   [aaaa][bbbb]
//!              "Hello"              "Hello"       what is timed goes with the clip that it lies over
//! ```

use rustc_hash::FxHashMap;

use super::changes::Subject;
use super::editor::Editor;
use crate::error::{Result, bail, error};
use crate::project::{Clip, ClipId, Place, Sequence, TrackKind};
use crate::time::{Frame, Range, TimeMap};

/// A clip's new state, or none if it is to go.
pub(super) type Rewrite = (Place, Option<Clip>);

/// What becomes of time along a rewritten clip.
pub(super) struct Shift {
    at: Frame,
    by: Frame,
    map: TimeMap,
}

impl Shift {
    /// Frames are added at `at`, or the ones before it go.
    pub fn at(at: Frame, by: Frame) -> Self {
        Self { at, by, map: TimeMap::shifting(at, by) }
    }

    pub fn stretching(old: Range, length: Frame) -> Self {
        Self { at: old.end, by: length - old.length(), map: TimeMap::stretching(old, length) }
    }
}

/// Who moves in a slide, and how time goes along each clip.
struct Plan {
    before: Sequence,
    /// Each track that takes part, and the index of its first clip that moves.
    tracks: Vec<(usize, usize)>,
    /// The clips that stay although the slide runs through them.
    staying: Vec<Place>,
    /// For those, the rewritten ones, and those that move although they start before the slide.
    own_maps: FxHashMap<ClipId, TimeMap>,
    /// The frames that those clips cover.
    contested: Vec<Range>,
    /// For all else.
    map: TimeMap,
    from: Frame,
    by: Frame,
}

impl Plan {
    /// `shifts` has one for each of `rewrites`. The first rules the other tracks.
    fn new(before: Sequence, mut tracks: Vec<usize>, rewrites: &[Rewrite], shifts: &[Shift]) -> Self {
        // A clip that mixes in from a rewritten one starts before that one ends.
        let mixes = rewrites.iter().filter_map(|(place, _)| before.tracks[place.track].mix_before(place.index + 1));
        let (from, by) = (mixes.map(|mix| mix.start).fold(shifts[0].at, Frame::min), shifts[0].by);
        let crossing = Range::new(from + by.min(-Frame::ONE), from);
        let map = TimeMap::shifting(from, by);
        let mut plan = Self {
            before,
            tracks: Vec::new(),
            staying: Vec::new(),
            own_maps: FxHashMap::default(),
            contested: Vec::new(),
            map,
            from,
            by,
        };

        tracks.extend(rewrites.iter().map(|(place, _)| place.track));
        tracks.sort_unstable();
        tracks.dedup();
        let mut maps: Vec<_> =
            rewrites.iter().zip(shifts).map(|((place, _), shift)| (*place, shift.map.clone())).collect();
        for track in tracks {
            let (clips, near) = (&plan.before.tracks[track].clips, plan.before.tracks[track].around(crossing));
            // On a rewritten clip's track, order counts and not time: picture and sound may cut at different frames.
            let rewritten = rewrites.iter().find(|(place, _)| place.track == track).map(|(place, _)| place.index);
            let (last, first_moved) = rewritten.map_or((near.end, near.end), |index| (index, index + 1));
            for place in
                (near.start..last).filter(|it| clips[*it].end() > crossing.start).map(|index| Place { track, index })
            {
                maps.push((place, TimeMap::shifting(plan.after(place), by)));
                plan.staying.push(place);
            }
            maps.extend(
                (first_moved..near.end)
                    .map(|index| (Place { track, index }, TimeMap::shifting(clips[index].start, by))),
            );
            plan.tracks.push((track, first_moved));
        }
        plan.contested = Range::merged(maps.iter().map(|(place, _)| plan.before.clip(*place).range()));
        plan.own_maps = maps.into_iter().map(|(place, map)| (plan.before.clip(place).id, map)).collect();
        plan
    }

    /// Elsewhere it does not matter which clip a guide or a subtitle belongs to.
    fn is_contested(&self, range: Range) -> bool {
        self.contested.iter().any(|it| it.contains(range.middle()))
    }

    fn moves(&self, place: Place) -> bool {
        self.tracks.iter().any(|&(track, first)| track == place.track && place.index >= first)
    }

    /// Along a clip that stays, time shifts only once that clip is over.
    fn after(&self, staying: Place) -> Frame {
        self.from.max(self.before.clip(staying).end() - self.by.min(Frame::ZERO))
    }

    fn along(&self, clip: Option<&Clip>) -> &TimeMap {
        clip.and_then(|clip| self.own_maps.get(&clip.id)).unwrap_or(&self.map)
    }

    fn last_staying(&self, track: usize) -> Option<Place> {
        self.staying.iter().rfind(|place| place.track == track).copied()
    }

    /// For a track's own keyframes, where the clips that move count for more than one that they pass.
    fn along_track(&self, track: usize, first_moved: usize) -> TimeMap {
        let clips = &self.before.tracks[track].clips;
        match self.last_staying(track).filter(|staying| staying.index + 1 == first_moved) {
            Some(staying) => {
                let next = clips.get(first_moved).map_or(Frame::NEVER, |clip| clip.start);
                TimeMap::shifting(self.after(staying).min(next), self.by)
            }
            None => self.along(first_moved.checked_sub(1).map(|index| &clips[index])).clone(),
        }
    }

    /// A clip that stays, and one of its group that would shift against it.
    fn parted_group(&self) -> Option<[ClipId; 2]> {
        let root = |clip: &Clip| clip.group.map(|group| self.before.root_group(group));
        self.staying.iter().find_map(|&place| {
            let clip = Some(self.before.clip(place)).filter(|clip| clip.group.is_some())?;
            let tracks = self.tracks.iter().filter(|(track, _)| *track != place.track);
            let mut beside = tracks.flat_map(|(track, _)| self.before.tracks[*track].clips_in(clip.range()));
            let shifts = |other: &Clip| {
                let shared = other.range().overlap(clip.range()).unwrap_or_default();
                self.along(Some(other)).pieces(shared).any(|piece| piece.moved() != piece.old)
            };
            beside.find(|other| root(other) == root(clip) && shifts(other)).map(|other| [clip.id, other.id])
        })
    }
}

impl Editor<'_> {
    /// Applies `rewrites`, and moves all that starts later or follows a rewritten clip. `shift` is
    /// given each one's old frames.
    pub fn slide(&mut self, rewrites: Vec<Rewrite>, shift: impl Fn(Range) -> Shift, except: &[String]) -> Result<()> {
        let rippling = self.rippling(except)?;
        let shifts: Vec<_> = rewrites.iter().map(|(place, _)| shift(self.clip(*place).range())).collect();
        if shifts.iter().all(|shift| shift.by == Frame::ZERO) {
            self.rewrite(rewrites);
            return Ok(());
        }
        let plan = Plan::new(self.timeline().clone(), rippling, &rewrites, &shifts);
        self.check_slide(&plan, &rewrites)?;
        self.slide_marks(&plan)?;
        for &(number, first) in &plan.tracks {
            let (fps, old, track) = (self.fps, &plan.before.tracks[number], self.track_mut(number));
            track.retime_effects(&plan.along_track(number, first), fps);
            track.retime_compositions(|range| plan.along(old.clip_at(range.middle())), fps);
            track.move_clips(first, plan.by);
        }
        self.rewrite(rewrites);
        for &(track, _) in plan.tracks.iter().filter(|(track, _)| plan.last_staying(*track).is_some()) {
            // A clip may have passed one that stayed.
            let clips = &mut self.track_mut(track).clips;
            if !clips.leaves().flatten().is_sorted_by_key(|clip| clip.start) {
                clips.sort_by(|a, b| a.start.cmp(&b.start));
            }
        }
        Ok(())
    }

    fn check_slide(&mut self, plan: &Plan, rewrites: &[Rewrite]) -> Result<()> {
        const CUT_BOTH: &str = "use ripple_delete or insert_gap, which cut through both";
        self.ensure_in_sync(|place, _| plan.moves(place), |place| !plan.moves(place))
            .map_err(|error| error.with_advice(CUT_BOTH))?;
        if let Some(ids @ [left, moved]) = plan.parted_group() {
            let parted = error!(LinkedClips, "{moved} would go out of sync with {left}, which is in its group");
            return Err(parted.with_advice(format_args!("{CUT_BOTH}, or give exceptTracks")).with("clipIds", ids));
        }
        for &(track, first) in plan.tracks.iter().filter(|it| rewrites.iter().all(|(place, _)| place.track != it.0)) {
            let label = self.label(track);
            if let Some(mix) = self.track(track).mix_before(first) {
                bail!(Overlap, "the ripple would pull apart the mix at {mix} on {label}; add it to exceptTracks");
            }
            if let Some(id) = plan.last_staying(track).map(|place| self.clip(place).id) {
                let note = format_args!("{id} on {label} starts before the ripple, so it keeps its place and length");
                self.note(Subject::Tracks, note);
            }
        }
        Ok(())
    }

    /// Guides and subtitles go with the clip that carries them, and the master's keyframes with the lowest picture.
    fn slide_marks(&mut self, plan: &Plan) -> Result<()> {
        let (tracks, fps) = (&plan.before.tracks, self.fps);
        let filled = plan.tracks.iter().filter(|(track, _)| !tracks[*track].clips.is_empty());
        let lead = filled.clone().find(|(track, _)| tracks[*track].kind == TrackKind::Video);
        if let Some(&(track, first)) = lead.or(filled.clone().next_back()) {
            self.timeline_mut().retime_effects(&plan.along_track(track, first), fps);
        }
        let carrier = plan.before.carrier(filled.map(|(track, _)| *track));
        self.retime_marks(|range| if plan.is_contested(range) { plan.along(carrier(range)) } else { &plan.map })
    }

    /// Applies `rewrites`, at most one to a track, and moves nothing else.
    pub fn rewrite(&mut self, rewrites: Vec<Rewrite>) {
        for (place, clip) in rewrites {
            match clip {
                Some(clip) => *self.clip_mut(place) = clip,
                None => drop(self.track_mut(place.track).clips.remove(place.index)),
            }
        }
    }

    /// Applies `rewrites` of clips' content. Growing is no reason to eat further into the next clip.
    pub fn rewrite_in_place(&mut self, rewrites: Vec<Rewrite>) -> Result<()> {
        for (place, new) in &rewrites {
            let grows = new.as_ref().is_some_and(|new| new.end() > self.clip(*place).end());
            if let Some(mix) = self.track(place.track).mix_before(place.index + 1).filter(|_| grows) {
                bail!(Overlap, "{} would grow past its mix at {mix}; give ripple", self.describe(*place));
            }
        }
        self.rewrite(rewrites);
        Ok(())
    }
}
