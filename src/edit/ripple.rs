//! The two ways in which later material moves.
//!
//! [`Editor::ripple`] removes or inserts time itself, cutting through whatever lies there.
//! [`Editor::slide`] follows one clip's change of length, and cuts no other clip.

use rustc_hash::FxHashMap;

use super::changes::Subject;
use super::editor::Editor;
use crate::error::{Error, Result, bail, ensure, error};
use crate::project::{Clip, ClipId, Place, TrackKind};
use crate::time::{Frame, Range, TimeMap};

/// A clip's new state at its old start, or none if it is to go.
pub(super) type Rewrite = (Place, Option<Clip>);

impl Editor<'_> {
    /// The tracks that a ripple moves.
    fn rippling(&self, except: &[String]) -> Result<Vec<usize>> {
        let except = self.find_tracks(except)?;
        let tracks = 0..self.timeline().tracks.len();
        Ok(tracks.filter(|track| !except.contains(track) && !self.track(*track).is_locked()).collect())
    }

    /// Puts every unlocked track, and all that is timed with them, through `map`.
    pub fn ripple(&mut self, map: &TimeMap, except: &[String]) -> Result<()> {
        let (tracks, fps) = (self.rippling(except)?, self.fps);
        ensure!(!tracks.is_empty(), LockedTrack, "every track is locked or in exceptTracks");
        self.ensure_in_sync(
            |place, clip| tracks.contains(&place.track) && !map.leaves_alone(clip.range()),
            |place| !tracks.contains(&place.track),
        )
        .map_err(|error| advise(error, "let both tracks move, or part the two with ungroup_clips"))?;
        self.timeline_mut().retime_overlays(map, fps)?;
        self.ripple_tracks(&tracks, map)
    }

    /// Puts tracks through `map`, with their own keyframes and compositions.
    pub fn ripple_tracks(&mut self, tracks: &[usize], map: &TimeMap) -> Result<()> {
        let fps = self.fps;
        for &track in tracks {
            self.track_mut(track).retime_own(map, fps);
        }
        self.cut_clips(tracks, map)
    }

    /// Applies `rewrites`, and moves by `by` all that starts at or after `at`, or follows a rewritten clip.
    pub fn slide(&mut self, rewrites: Vec<Rewrite>, at: Frame, by: Frame, except: &[String]) -> Result<()> {
        let (rippling, fps) = (self.rippling(except)?, self.fps);
        if by == Frame::ZERO {
            self.rewrite(rewrites);
            return Ok(());
        }
        let mut first_moved = vec![usize::MAX; self.timeline().tracks.len()];
        for track in rippling {
            first_moved[track] = self.track(track).first_from(at);
        }
        for (place, _) in &rewrites {
            first_moved[place.track] = place.index + 1;
        }
        let moves = |place: Place| place.index >= first_moved[place.track];
        self.ensure_in_sync(|place, _| moves(place), |place| !moves(place))
            .map_err(|error| advise(error, "use ripple_delete or insert_gap, which cut through both"))?;

        let is_rewritten = |track: usize| rewrites.iter().any(|(place, _)| place.track == track);
        let crossing = Range::new(at + by.min(-Frame::ONE), at);
        let staying =
            |track: usize| self.track(track).clips_in(crossing).last().filter(|_| !is_rewritten(track)).cloned();
        let staying: Vec<_> =
            (0..first_moved.len()).map(|track| staying(track).filter(|_| first_moved[track] != usize::MAX)).collect();
        // What is timed with a clip that stays, stays too: time shifts only once that clip is over.
        let after = |clip: Option<&Clip>| {
            TimeMap::shifting(clip.map_or(at, |clip| at.max(clip.end() - by.min(Frame::ZERO))), by)
        };

        // Subtitles and guides go with speech: the sound of a pair or, if only a picture is edited, any sound.
        let is_sound = |track: &usize| self.track(*track).kind == TrackKind::Audio;
        let edits_sound = rewrites.iter().any(|(place, _)| is_sound(&place.track));
        let sounds = (0..staying.len()).filter(is_sound).filter_map(|track| staying[track].as_ref());
        let speech = sounds.filter(|clip| clip.link.is_some() || !edits_sound).max_by_key(|clip| clip.end());
        self.timeline_mut().retime_overlays(&after(speech), fps)?;

        let moving: Vec<_> = first_moved.into_iter().enumerate().filter(|(_, first)| *first != usize::MAX).collect();
        for &(track, first) in &moving {
            let (label, map) = (self.label(track), after(staying[track].as_ref()));
            if let Some(mix) = self.track(track).mix_before(first).filter(|_| !is_rewritten(track)) {
                bail!(Overlap, "the ripple would pull apart the mix at {mix} on {label}; add it to exceptTracks");
            }
            if let Some(Clip { id, .. }) = &staying[track] {
                self.note(
                    Subject::Tracks,
                    format_args!("{id} on {label} starts before the ripple, so it keeps its place and length"),
                );
            }
            let track = self.track_mut(track);
            track.retime_own(&map, fps);
            track.clips.iter_mut().skip(first).for_each(|clip| clip.start += by);
        }
        self.rewrite(rewrites);
        // A clip may have passed one that stayed.
        for (track, _) in moving.into_iter().filter(|(track, _)| staying[*track].is_some()) {
            let clips = &mut self.track_mut(track).clips;
            if !clips.iter().is_sorted_by_key(|clip| clip.start) {
                clips.sort_by(|a, b| a.start.cmp(&b.start));
            }
        }
        Ok(())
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

    /// Refuses to change one half of an A/V pair while the other stays.
    pub fn ensure_in_sync(&self, changes: impl Fn(Place, &Clip) -> bool, stays: impl Fn(Place) -> bool) -> Result<()> {
        let linked = || self.timeline().clips().filter_map(|(place, clip)| Some((clip.link?, place, clip)));
        let staying: FxHashMap<_, _> =
            linked().filter(|it| stays(it.1)).map(|(link, place, _)| (link, place)).collect();
        if staying.is_empty() {
            return Ok(());
        }
        let parted = linked()
            .find_map(|(link, place, clip)| Some((place, *staying.get(&link)?)).filter(|_| changes(place, clip)));
        parted.map_or(Ok(()), |(moved, left)| {
            let ids: [ClipId; 2] = [self.clip(moved).id, self.clip(left).id];
            let (moved, left) = (self.describe(moved), self.describe(left));
            Err(error!(LinkedClips, "{moved} would go out of sync with its partner {left}").with("clipIds", ids))
        })
    }

    /// How far ranges may reach: to the last clip, or the last subtitle.
    pub fn extent(&self) -> Range {
        Range::new(Frame::ZERO, self.timeline().duration().max(self.timeline().subtitles.end()))
    }
}

pub(super) fn advise(mut error: Error, advice: &str) -> Error {
    error.message += &format!("; {advice}");
    error
}
