//! Subtitles of the file that the sequence has in use.

use super::prelude::*;
use crate::project::{Wording, parse_cues};

/// Adds a subtitle, or changes the one that starts on that frame and keeps its style.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetSubtitle {
    at: Frame,
    duration_frames: Length,
    /// Shown as it is; nothing in it is markup.
    text: Text,
}

impl Operation for SetSubtitle {
    const NAME: &str = "set_subtitle";
    const EXAMPLE: &str = r#"{"at": 25, "durationFrames": 50, "text": "Hello"}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        ensure!(!self.text.trim().is_empty(), InvalidArgument, "text: a subtitle needs some; see remove_subtitles");
        let range = Range::at(self.at, self.duration_frames.into());
        set(editor, &[(range, Wording::Plain(&self.text))])?;
        Ok(format!("Set the subtitle \"{:.80}\" at {range}", &*self.text))
    }
}

/// Removes the subtitles that start in some ranges, or all of them. Nothing moves.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RemoveSubtitles {
    /// Leave out to remove all.
    ranges: Option<List<Range, 1_000>>,
}

impl Operation for RemoveSubtitles {
    const NAME: &str = "remove_subtitles";
    const EXAMPLE: &str = r#"{"ranges": [{"start": 25, "end": 50}]}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        ensure_unlocked(editor)?;
        let ranges = Range::merged(self.ranges.map_or(vec![Range::ALL], List::into_vec));
        let holder = |frame| ranges.get(ranges.partition_point(|range| range.end <= frame));
        let subtitles = &mut editor.timeline_mut().subtitles;
        let removed = subtitles.remove(|cue| holder(cue.range.start).is_some_and(|it| it.contains(cue.range.start)))?;
        ensure!(removed > 0, UnknownTarget, "no subtitle starts there; transcript_read lists them");
        Ok(format!("Removed {removed} subtitles"))
    }
}

/// Adds the subtitles of an SRT or VTT file, in UTF-8. Bold, italics and underlining are kept.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ImportSubtitles {
    path: String,
    /// The frame at which the file's time 0 lies.
    at: Option<Frame>,
}

impl Operation for ImportSubtitles {
    const NAME: &str = "import_subtitles";
    const EXAMPLE: &str = r#"{"path": "speech.srt"}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let path = &self.path;
        let cues = parse_cues(&editor.host.read_text(path)?);
        let cues = cues.map_err(|cause| error!(InvalidArgument, "{path} cannot be read as SRT or VTT: {cause}"))?;
        let worded = cues.iter().filter(|cue| !cue.text.is_empty());
        let placed =
            worded.map(|cue| (cue.range(editor.fps).shifted(self.at.unwrap_or_default()), Wording::Tagged(&cue.text)));
        let placed: Vec<_> = placed.collect();
        ensure!(!placed.is_empty(), InvalidArgument, "{path} holds no subtitles");
        set(editor, &placed)?;
        Ok(format!("Imported {} subtitles from {path}", placed.len()))
    }
}

fn set(editor: &mut Editor, cues: &[(Range, Wording)]) -> Result<()> {
    ensure_unlocked(editor)?;
    ensure!(
        cues.iter().all(|(range, _)| range.end <= Frame::LIMIT),
        InputLimit,
        "a subtitle ends after frame {}",
        Frame::LIMIT
    );
    let (size, project) = (editor.project.size(), &mut editor.project);
    project.sequences[editor.sequence].subtitles.set(cues, size, editor.fps, &mut project.ids)
}

fn ensure_unlocked(editor: &Editor) -> Result<()> {
    ensure!(!editor.timeline().subtitles.is_locked(), LockedTrack, "the subtitles are locked; unlock them in Kdenlive");
    Ok(())
}
