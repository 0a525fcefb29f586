//! Removing or inserting time itself, cutting through whatever lies there.

use rustc_hash::FxHashMap;

use super::editor::Editor;
use crate::error::{Result, ensure, error};
use crate::project::{Clip, ClipId, Place};
use crate::time::{Frame, Range, TimeMap};

impl Editor<'_> {
    /// The tracks that a ripple moves.
    pub fn rippling(&self, except: &[String]) -> Result<Vec<usize>> {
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
        .map_err(|error| error.with_advice("let both tracks move, or part the two with ungroup_clips"))?;
        self.timeline_mut().retime_effects(map, fps);
        self.retime_marks(|_| map)?;
        self.ripple_tracks(&tracks, map)
    }

    /// Puts tracks through `map`, with their own keyframes and compositions.
    pub fn ripple_tracks(&mut self, tracks: &[usize], map: &TimeMap) -> Result<()> {
        let fps = self.fps;
        for &track in tracks {
            self.track_mut(track).retime_effects(map, fps);
            self.track_mut(track).retime_compositions(|_| map, fps);
        }
        self.cut_clips(tracks, map)
    }

    /// Puts each guide and subtitle through the map that `along` gives for its frames.
    pub fn retime_marks<'m>(&mut self, along: impl Fn(Range) -> &'m TimeMap) -> Result<()> {
        self.project.sequences[self.sequence].retime_marks(along, &mut self.project.ids)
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
