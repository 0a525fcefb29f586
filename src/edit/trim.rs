//! Changing which frames of its source a clip shows, within what the source has.

use super::editor::Editor;
use super::slide::Shift;
use crate::error::{Result, ensure};
use crate::project::{Clip, Edge, Place, Timing};
use crate::time::{Frame, Range};

impl Editor<'_> {
    /// How many more frames of its source lie beyond one edge of a clip.
    pub fn spare(&self, clip: &Clip, edge: Edge) -> Frame {
        match (self.project.available(clip), edge) {
            (None, _) => Frame::LIMIT,
            (Some(_), Edge::Start) => clip.shown().start,
            (Some(available), Edge::End) => (available - clip.shown().end).max(Frame::ZERO),
        }
    }

    /// `clip` with one edge moved; later is positive.
    pub fn trimmed(&self, clip: &Clip, edge: Edge, by: Frame) -> Result<Clip> {
        let growth = if edge == Edge::Start { -by } else { by };
        ensure!(
            -growth < clip.length(),
            InvalidSourceRange,
            "{} is {} frames long, so it cannot lose {}; use remove_clip",
            clip.id,
            clip.length(),
            -growth
        );
        self.ensure_spare(clip, edge, growth)?;
        let mut clip = clip.clone();
        // A still has frames before its first, but a file cannot number them.
        if edge == Edge::Start && growth > clip.shown().start {
            clip.slip(growth, self.fps);
        }
        clip.trim(edge, by, self.fps);
        Ok(clip)
    }

    /// Trims one edge of each clip, which keeps its start, and moves all that follows to fit.
    pub fn ripple_trim(&mut self, clips: &[Place], edge: Edge, by: Frame, except: &[String]) -> Result<()> {
        let rewrite = |&place: &Place| {
            let mut clip = self.trimmed(self.clip(place), edge, by)?;
            clip.start = self.clip(place).start;
            Ok((place, Some(clip)))
        };
        let shift = |old: Range| match edge {
            Edge::End => Shift::at(old.end, by),
            Edge::Start => Shift::at(old.start + by.max(Frame::ZERO), -by),
        };
        self.slide(clips.iter().map(rewrite).collect::<Result<_>>()?, shift, except)
    }

    /// `clip` in the same place, showing frames that lie `by` later in its source.
    pub fn slipped(&self, clip: &Clip, by: Frame) -> Result<Clip> {
        self.ensure_not_remapped(clip)?;
        self.ensure_spare(clip, Edge::Start, -by)?;
        self.ensure_spare(clip, Edge::End, by)?;
        let mut clip = clip.clone();
        clip.slip((clip.shown().start + by).clamp(Frame::ZERO, Frame::LIMIT), self.fps);
        Ok(clip)
    }

    fn ensure_spare(&self, clip: &Clip, edge: Edge, needed: Frame) -> Result<()> {
        let (spare, side) = (self.spare(clip, edge), if edge == Edge::Start { "before" } else { "after" });
        ensure!(needed <= spare, InvalidSourceRange, "the source has {spare} frames {side} {}, not {needed}", clip.id);
        Ok(())
    }

    pub fn ensure_not_remapped(&self, clip: &Clip) -> Result<()> {
        ensure!(
            self.project.timing(clip) != Timing::Remapped,
            UnsupportedEdit,
            "{} has a time remap, which sets its speed and its frames; change that in Kdenlive",
            clip.id
        );
        Ok(())
    }
}
