//! Putting clips through a [`TimeMap`]. Splitting, rippling, pushing and overwriting are all this.
//!
//! ```text
//! V1  [aaaa··aaa][bbb·]      V1  [aaaa][aaa][bbb]
//! A1  [aaaa··aaa]        →   A1  [aaaa][aaa]         each piece linked to the one above it
//! ```

use std::sync::Arc;

use rustc_hash::FxHashSet;

use super::changes::Subject;
use super::editor::Editor;
use crate::error::{Result, ensure};
use crate::project::{Clip, ClipId, Edge, Fade, LinkId, Place};
use crate::time::{Fps, Frame, Range, TimeMap};

/// What can be put right only once every track is cut.
#[derive(Default)]
struct Aftermath {
    divided: FxHashSet<LinkId>,
    /// Where the later clip was, and where the frames of the mix now are.
    shortened_mixes: Vec<(Place, Range)>,
}

impl Editor<'_> {
    pub fn cut_clips(&mut self, tracks: &[usize], map: &TimeMap) -> Result<()> {
        let (before, mut aftermath) = (self.timeline().clone(), Aftermath::default());
        for &track in tracks {
            self.cut_track(track, map, &mut aftermath)?;
        }
        if !aftermath.divided.is_empty() {
            self.pair_pieces(&aftermath.divided);
        }
        for (later, frames) in aftermath.shortened_mixes {
            let halves = [Place { index: later.index - 1, ..later }, later].map(|clip| before.partner(clip));
            if let [Some(partner), Some(_)] = halves {
                self.adopt_orphans(later.track, partner.track, frames)?;
            }
        }
        Ok(())
    }

    /// Where picture and sound mix at different frames, a cut can leave the sound of one clip under
    /// the picture of the next. They are no pair, but must not drift apart, so they are grouped.
    fn adopt_orphans(&mut self, track: usize, partner_track: usize, frames: Range) -> Result<()> {
        for orphan in self.track(track).around(frames).map(|index| Place { track, index }) {
            let range = self.clip(orphan).range().overlap(frames).filter(|_| self.timeline().partner(orphan).is_none());
            let facing = range.and_then(|range| self.track(partner_track).clips_in(range).next());
            if let Some(facing) = facing.and_then(|clip| self.timeline().find_clip(clip.id)) {
                self.group(&[orphan, facing])?;
            }
        }
        Ok(())
    }

    fn cut_track(&mut self, track: usize, map: &TimeMap, aftermath: &mut Aftermath) -> Result<()> {
        let reach = map.reach();
        // One frame more, for a clip whose mix begins where the reach ends.
        let near = self.track(track).around(Range::new(reach.start, reach.end + Frame::ONE));
        let mut clips: Vec<_> = self.track(track).clips.skip(near.start).iter().take(near.len()).cloned().collect();
        if clips.iter().all(|clip| map.leaves_alone(clip.range())) {
            return Ok(());
        }
        for index in 1..clips.len() {
            if let [earlier, later] = &mut clips[index - 1..=index]
                && let Some(frames) = fit_mix(earlier, later, map, self.fps)?
            {
                aftermath.shortened_mixes.push((Place { track, index: near.start + index }, frames));
            }
        }
        let mut pieces = Vec::with_capacity(clips.len() + 1);
        for mut clip in clips {
            if let Some(shift) = map.whole(clip.range()) {
                clip.start += shift;
                pieces.push(clip);
            } else if self.divide(&clip, map, &mut pieces) > 1 {
                aftermath.divided.extend(clip.link);
            }
        }
        pieces.sort_by_key(|piece| piece.start);
        self.track_mut(track).splice(near, pieces);
        Ok(())
    }

    /// Adds what survives of `clip` to `pieces`, and says how many that is. The first keeps the id.
    fn divide(&mut self, clip: &Clip, map: &TimeMap, pieces: &mut Vec<Clip>) -> usize {
        let (first, count) = (pieces.len(), map.pieces(clip.range()).count());
        for (index, kept) in map.pieces(clip.range()).enumerate() {
            let edges = &Edge::BOTH[usize::from(index > 0)..1 + usize::from(index + 1 == count)];
            let mut piece = clip.clone();
            piece.keep(kept.old, edges, self.fps);
            piece.start += kept.shift;
            piece.mix = piece.mix.filter(|_| kept.old.start == clip.start);
            if index > 0 {
                piece.id = self.project.ids.next();
            }
            pieces.push(piece);
        }
        if let (Some(head), Some(tail)) = (pieces.get(first), pieces.last()) {
            for Fade { kind, edge, length } in clip.fades(self.fps) {
                let (holder, side) = if edge == Edge::Start { (head, "in") } else { (tail, "out") };
                match holder.fade(kind, edge, self.fps) {
                    left if left >= length => {}
                    Frame::ZERO => self.note(Subject::Fades, format_args!("the fade-{side} of {} went", clip.id)),
                    left => self.note(
                        Subject::Fades,
                        format_args!("the fade-{side} of {} shrank from {length} to {left} frames", holder.id),
                    ),
                }
            }
        }
        count
    }

    /// All pieces of a divided pair still share one link. Gives each picture and the sound under it their own.
    fn pair_pieces(&mut self, divided: &FxHashSet<LinkId>) {
        let linked = self.timeline().clips().filter_map(|(place, clip)| {
            Some(Half { link: clip.link.filter(|link| divided.contains(link))?, place, range: clip.range() })
        });
        let mut halves: Vec<_> = linked.collect();
        halves.sort_by_key(|half| half.link);

        for family in halves.chunk_by(|a, b| a.link == b.link) {
            let mut tracks = family.chunk_by(|a, b| a.place.track == b.place.track);
            let pictures = tracks.next_back().unwrap_or_default();
            let mut pairs: Vec<_> = tracks.flat_map(|sounds| facing(pictures, sounds)).collect();
            pairs.sort_by_key(|[picture, _]| picture.index);
            for half in family {
                self.clip_mut(half.place).link = None;
            }
            for (index, linked) in pairs.chunk_by(|a, b| a[0] == b[0]).enumerate() {
                let link = if index == 0 { family[0].link } else { self.project.ids.next() };
                for &place in linked.as_flattened() {
                    self.clip_mut(place).link = Some(link);
                }
            }
        }
    }

    /// Turns both mixes of a clip into plain cuts, and says where the clip is then.
    pub fn unmix_both(&mut self, clip: ClipId) -> Result<Place> {
        for edge in Edge::BOTH {
            self.unmix(self.locate(clip)?, edge);
        }
        self.locate(clip)
    }

    /// Turns the mix on one edge of a clip into a plain cut.
    pub fn unmix(&mut self, place: Place, edge: Edge) {
        let (fps, later) = (self.fps, place.index + usize::from(edge == Edge::End));
        let track = self.track_mut(place.track);
        if track.mix_before(later).is_some() {
            let mut pair = vec![track.clips[later - 1].clone(), track.clips[later].clone()];
            if let [earlier, later] = &mut pair[..]
                && let Some(cut) = take_mix(earlier, later)
            {
                earlier.trim(Edge::End, cut - earlier.end(), fps);
                later.trim(Edge::Start, cut - later.start, fps);
            }
            pair.retain(|clip| clip.length() > Frame::ZERO);
            track.splice(later - 1..later + 1, pair);
        }
    }
}

/// A piece of a linked clip.
struct Half {
    link: LinkId,
    place: Place,
    range: Range,
}

/// Each picture with the sound that lies under it or, if none does, the first of each.
fn facing(pictures: &[Half], sounds: &[Half]) -> Vec<[Place; 2]> {
    let (mut pairs, mut picture, mut sound) = (Vec::new(), 0, 0);
    while let (Some(above), Some(below)) = (pictures.get(picture), sounds.get(sound)) {
        let together = above.range.overlap(below.range).is_some();
        pairs.extend(together.then_some([above.place, below.place]));
        picture += usize::from(together || above.range.start < below.range.start);
        sound += usize::from(together || below.range.start < above.range.start);
    }
    if pairs.is_empty() {
        pairs.extend(pictures.first().zip(sounds.first()).map(|(above, below)| [above.place, below.place]));
    }
    pairs
}

/// The cut that a mix replaced, leaving each clip a frame if there is one to leave.
pub(super) fn plain_cut(earlier: &Clip, later: &Clip) -> Option<Frame> {
    let cut = later.mix.as_ref()?.cut(earlier.range().overlap(later.range())?);
    Some(cut.min(later.end() - Frame::ONE).max(earlier.start + Frame::ONE))
}

/// Removes a mix, and gives the cut that it replaced.
fn take_mix(earlier: &Clip, later: &mut Clip) -> Option<Frame> {
    let cut = plain_cut(earlier, later);
    later.mix = None;
    cut
}

/// Shortens a mix that `map` touches to its longest surviving stretch, or to a plain cut.
/// Returns where its surviving frames will be, if it did.
fn fit_mix(earlier: &mut Clip, later: &mut Clip, map: &TimeMap, fps: Fps) -> Result<Option<Range>> {
    let Some((mix, overlap)) = later.mix.clone().zip(earlier.range().overlap(later.range())) else { return Ok(None) };
    // Groups find a clip by its first frame, so two grouped clips must not share one.
    let grouped = [&*earlier, &*later].iter().any(|clip| clip.link.is_some() || clip.group.is_some());
    let leads_in = |at: Frame| earlier.start < at && map.whole(Range::new(at - Frame::ONE, at + Frame::ONE)).is_some();
    let may_start = |at: Frame| !grouped || leads_in(at);
    if map.whole(overlap).is_some() && may_start(overlap.start) {
        return Ok(None);
    }
    let survivors = |range| map.pieces(range).fold(Frame::ZERO, |sum, piece| sum + piece.old.length());
    let with_lead = Range::new(overlap.start - Frame((earlier.start < overlap.start).into()), overlap.end);
    ensure!(
        map.whole(with_lead).is_some() || survivors(with_lead) < with_lead.length(),
        InvalidSplit,
        "that frame is inside the mix from {} to {}, at {overlap}; cut outside it, or use remove_crossfade first",
        earlier.id,
        later.id
    );

    let mut window = map.pieces(overlap).map(|piece| piece.old).max_by_key(|old| old.length()).unwrap_or_default();
    window.start += Frame((!may_start(window.start)).into());
    if window.length() < Frame(2) {
        window = Range::at(take_mix(earlier, later).unwrap_or(overlap.end), Frame::ZERO);
    } else {
        let after_cut = (window.end - mix.cut(overlap)).clamp(Frame::ZERO, window.length());
        later.mix = Some(Arc::new(mix.with_after_cut(after_cut)));
    }
    earlier.keep(Range::new(earlier.start, window.end), &Edge::BOTH, fps);
    later.keep(Range::new(window.start, later.end()), &Edge::BOTH, fps);
    Ok(map.span(overlap))
}
