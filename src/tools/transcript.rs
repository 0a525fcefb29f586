//! A sequence's subtitles, as text to cut by.

use super::info::window;
use super::page::Page;
use super::prelude::*;

/// Reads the subtitles as numbered cues in timeline frames. A cue's start and end are a range for ripple_delete.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct TranscriptRead {
    session_id: String,
    sequence_id: Option<String>,
    /// Only cues with these words, in any case.
    query: Option<String>,
    start: Option<Frame>,
    end: Option<Frame>,
    /// 100 by default.
    limit: Option<Int<1, 50_000>>,
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Transcript {
    revision: u64,
    /// How many cues match.
    count: usize,
    cues: Vec<CueInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CueInfo {
    /// Among all cues, from 1.
    number: usize,
    start: Frame,
    end: Frame,
    text: String,
}

impl Call for TranscriptRead {
    const NAME: &str = "transcript_read";
    const ROUTE: (Method, &str) = (Method::Get, "/v1/sessions/{sessionId}/transcript");
    type Output = Json<Transcript>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let snapshot = app.store.sessions.get(&self.session_id)?.snapshot();
        let sequence = &snapshot.project.sequences[find_sequence(&snapshot.project, self.sequence_id.as_deref())?];
        let page = Page::new(self.cursor.as_deref(), self.limit.map_or(100, Int::count), snapshot.revision)?;
        let range = window(self.start, self.end, Frame::NEVER)?;
        let plain = |text: &str| text.to_lowercase().split_whitespace().collect::<Vec<_>>().join(" ");
        let query = self.query.as_deref().map(plain);
        let cues = (1..).zip(sequence.subtitles.cues()).filter(|(_, cue)| cue.range.overlap(range).is_some());
        let found: Vec<_> =
            cues.filter(|(_, cue)| query.as_ref().is_none_or(|query| plain(&cue.text()).contains(query))).collect();
        let cues = page.of(&found).map(|&(number, cue)| CueInfo {
            number,
            start: cue.range.start,
            end: cue.range.end,
            text: cue.text(),
        });
        Ok(Json(Transcript {
            revision: snapshot.revision,
            count: found.len(),
            cues: cues.collect(),
            next_cursor: page.next(found.len()),
        }))
    }
}
