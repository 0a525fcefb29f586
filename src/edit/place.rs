//! Putting clips on tracks.

use schemars::JsonSchema;
use serde::Deserialize;

use super::editor::{Editor, wrong_kind};
use crate::error::{Result, ensure, error};
use crate::project::{Clip, ClipId, Source, SourceId, TrackKind};
use crate::time::{Frame, Range, TimeMap};

/// gap (default) needs free space; insert pushes later material on all unlocked tracks; overwrite replaces what is there.
#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) enum Placement {
    #[default]
    Gap,
    Insert,
    Overwrite,
}

impl Editor<'_> {
    /// Places clips, each on its track, in the order given.
    pub fn place(&mut self, clips: Vec<(usize, Clip)>, mode: Placement, except: &[String]) -> Result<()> {
        let start = clips.iter().map(|(_, clip)| clip.start).min().unwrap_or_default();
        let end = clips.iter().map(|(_, clip)| clip.end()).max().unwrap_or_default();
        ensure!(start >= Frame::ZERO, InvalidArgument, "at: a linked or grouped clip would start at frame {start}");
        if mode == Placement::Insert {
            self.ripple(&TimeMap::inserting(start, end - start), except)?;
        }
        for (track, clip) in &clips {
            if mode == Placement::Overwrite {
                self.clear(*track, clip.range())?;
            }
            if let Some(other) = self.track(*track).clips_in(clip.range()).next() {
                let (wanted, label) = (clip.range(), self.label(*track));
                let message = format!("{wanted} on {label} overlaps {} at {}", other.id, other.range());
                let advice = match clip.link.filter(|_| clips[0].0 != *track) {
                    Some(_) => "that is the linked half, which \"linked\":false leaves out",
                    None => "choose a gap, another track, or mode insert or overwrite",
                };
                return Err(error!(Overlap, "{message}; {advice}").with("clipId", other.id));
            }
        }
        for (track, clip) in clips {
            self.track_mut(track).insert(clip);
        }
        Ok(())
    }

    /// Empties `range` of a track. A pair that lies across it is split first, so that what follows is a pair too.
    fn clear(&mut self, track: usize, range: Range) -> Result<()> {
        let across = |clip: &&Clip| clip.start < range.start && range.end < clip.end();
        let clip = self.track(track).clips_in(range).find(across).and_then(|clip| self.timeline().find_clip(clip.id));
        let partners = clip.into_iter().flat_map(|clip| self.timeline().partners(clip)).map(|partner| partner.track);
        let tracks: Vec<_> = partners.filter(|it| self.unlocked(*it).is_ok()).chain([track]).collect();
        if tracks.len() > 1 {
            let before = self.timeline().clone();
            // Inside a mix there is no splitting, and the later piece is left without a partner.
            if self.cut_clips(&tracks, &TimeMap::inserting(range.end, Frame::ZERO)).is_err() {
                *self.timeline_mut() = before;
            }
        }
        self.cut_clips(&[track], &TimeMap::lifting(range))
    }

    /// Places `shown` of a source on one or two tracks, linking the two. Returns the first clip's id.
    pub fn place_source(
        &mut self,
        source: SourceId,
        tracks: &[usize],
        at: Frame,
        shown: Range,
        mode: Placement,
        except: &[String],
    ) -> Result<ClipId> {
        let link = (tracks.len() > 1).then(|| self.project.ids.next());
        let mut clips: Vec<_> = tracks.iter().map(|&track| (track, self.project.new_clip(source, at, shown))).collect();
        clips.iter_mut().for_each(|(_, clip)| clip.link = link);
        let id = clips[0].1.id;
        self.place(clips, mode, except)?;
        self.make(id);
        Ok(id)
    }

    /// The track of the other kind that goes with this one, as A2 goes with V2, or the nearest to it.
    pub fn mirror_track(&self, track: usize) -> Option<usize> {
        let (timeline, kind) = (self.timeline(), self.track(track).kind);
        let outwards = |kind: TrackKind| {
            let mut tracks: Vec<_> =
                (0..timeline.tracks.len()).filter(|&it| timeline.tracks[it].kind == kind).collect();
            if kind == TrackKind::Audio {
                tracks.reverse();
            }
            tracks
        };
        let rank = outwards(kind).iter().position(|&it| it == track)?;
        outwards(kind.other()).into_iter().take(rank + 1).next_back()
    }

    /// Checks that a source can supply `shown` to a track of this kind, in this sequence.
    pub fn ensure_usable(&self, source: Source, kind: TrackKind, shown: Range) -> Result<()> {
        let described = || format!("{} ({})", source.id, source.name());
        if !source.has(kind) {
            return Err(wrong_kind(kind, &described()));
        }
        ensure!(
            !shown.is_empty() && (source.kind().is_endless() || shown.end <= source.duration()),
            InvalidSourceRange,
            "{} has the frames 0..{}, so it cannot show {shown}; give a sourceIn and a sourceOut inside them or, to replace, ripple",
            described(),
            source.duration()
        );
        ensure!(
            !self.contains(source.id, self.timeline().id),
            InvalidArgument,
            "{} cannot lie inside itself",
            described()
        );
        Ok(())
    }

    /// Whether `outer` is `inner`, or shows it at any depth.
    fn contains(&self, outer: SourceId, inner: SourceId) -> bool {
        let mut reached = vec![outer];
        let mut visited = 0;
        while let Some(&id) = reached.get(visited) {
            for (_, clip) in self.project.sequence(id).into_iter().flat_map(|sequence| sequence.clips()) {
                if self.project.sequence(clip.source).is_some() && !reached.contains(&clip.source) {
                    reached.push(clip.source);
                }
            }
            visited += 1;
        }
        reached.contains(&inner)
    }
}
