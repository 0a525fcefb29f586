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
    /// Only the cues that hold this phrase, or a part of it. Case and punctuation do not count.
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
        let cues = (1..).zip(sequence.subtitles.cues()).filter(|(_, cue)| cue.range.overlap(range).is_some());
        let mut found: Vec<_> = cues.collect();
        if let Some(query) = &self.query {
            found =
                holding(query, found.iter().map(|(_, cue)| cue.text())).into_iter().map(|index| found[index]).collect();
        }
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

/// The indexes of the texts that `phrase` lies in, or runs through.
fn holding(phrase: &str, texts: impl Iterator<Item = String>) -> Vec<usize> {
    let (mut all, mut ends) = (String::new(), Vec::new());
    for text in texts {
        all += &words(&text);
        ends.push(all.len());
    }
    let text_at = |offset: usize| ends.partition_point(|end| *end <= offset);
    let phrase = words(phrase);
    let places = all.match_indices(phrase.trim_end()).filter(|(_, found)| !found.is_empty());
    let mut found: Vec<_> = places.flat_map(|(at, found)| text_at(at)..=text_at(at + found.len() - 1)).collect();
    found.dedup();
    found
}

/// In lower case, each with a space after it.
fn words(text: &str) -> String {
    let words = text.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty());
    words.flat_map(|word| word.chars().flat_map(char::to_lowercase).chain([' '])).collect()
}
