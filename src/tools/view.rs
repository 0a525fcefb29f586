//! Looking at a revision.

use super::info::window;
use super::prelude::*;
use super::tool::{Png, ensure_fitting};
use crate::project::{Project, Sequence};
use crate::render::{Scale, Stage};
use crate::store::Session;
use crate::view::{TimelinePicture, contact_sheet, tile_side};

const WIDTH: u32 = 1400;

/// Gives a picture. timeline draws tracks, clips with their ids, links, mixes, fades and guides.
/// frames shows what the viewer will see at the current revision, saved or not; it needs melt.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct TimelineView {
    session_id: String,
    sequence_id: Option<String>,
    kind: Kind,
    start: Option<Frame>,
    end: Option<Frame>,
    /// timeline: mark the clips that are new, changed or gone since.
    since_revision: Option<Revision>,
    /// frames: which; by default count of them, spread from start to end.
    frames: Option<List<Frame, 36>>,
    /// 9 by default.
    count: Option<Int<1, 36>>,
    /// In pixels.
    width: Option<Int<480, 3_000>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
enum Kind {
    Timeline,
    Frames,
}

impl Call for TimelineView {
    const NAME: &str = "timeline_view";
    const ROUTE: (Method, &str) = (Method::Get, "/v1/sessions/{sessionId}/view");
    type Output = Png;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Png> {
        let is_frames = matches!(self.kind, Kind::Frames);
        ensure_fitting(&[
            ("sinceRevision", self.since_revision.is_some() && is_frames),
            ("frames", self.frames.is_some() && !is_frames),
            ("count", self.count.is_some() && !is_frames),
        ])?;
        let session = app.store.sessions.get(&self.session_id)?;
        let project = &*session.snapshot().project;
        let sequence = &project.sequences[find_sequence(project, self.sequence_id.as_deref())?];
        let width = self.width.map_or(WIDTH, |width| width.count() as u32);
        if is_frames {
            return self.frames(app, &session, project, sequence, width).map(Png);
        }
        let end = sequence.duration().max(sequence.subtitles.end());
        let range = window(
            self.start,
            self.end,
            if end > Frame::ZERO { end } else { project.fps().nearest_frame(10.0).max(Frame::ONE) },
        )?;
        let earlier = self.since_revision.map(|revision| session.revision(revision.count() as u64)).transpose()?;
        let since = earlier.as_ref().map(|earlier| (earlier.revision, earlier.project.sequence(sequence.id)));
        TimelinePicture { project, sequence, range, width, since }.draw().map(Png)
    }
}

impl TimelineView {
    fn frames(
        self,
        app: &App,
        session: &Session,
        project: &Project,
        sequence: &Sequence,
        width: u32,
    ) -> Result<Vec<u8>> {
        let range = super::render::played(sequence, self.start, self.end)?;
        let count = self.count.map_or(9, Int::get).min(range.length().0);
        let spread = (0..count)
            .map(|n| range.start + Frame((range.length().as_f64() * (f64::from(n) + 0.5) / f64::from(count)) as i32));
        let frames = self.frames.map_or_else(|| spread.collect(), List::into_vec);
        let ranges = frames.iter().map(|&frame| super::render::played(sequence, Some(frame), Some(frame + Frame::ONE)));
        let stage = Stage::new(
            &app.store,
            &session.locator,
            app.catalog.folder(),
            (project, sequence.id),
            &ranges.collect::<Result<Vec<_>>>()?,
        )?;
        let scale = Scale::to_fit(project.size(), tile_side(frames.len(), width));
        let labels = frames.iter().map(|&frame| format!("{frame}  ·  {}", project.fps().label(frame)));
        let pictures = app.jobs.run_here(|job| stage.frames(&app.media.programs, scale, job))?;
        contact_sheet(labels.zip(pictures).collect(), scale.size)
    }
}
