//! ```text
//!                 in place         with ripple
//! [aaaa][bb]  →   [nnnn][bb]       [nnnnnnn][bb]
//! ```

use super::prelude::*;
use crate::project::SourceId;

/// Gives a clip, and its linked partner, another source at normal speed. Effects, fades and mixes
/// stay. A partner for which the new source has no picture or sound is removed.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ReplaceClip {
    clip_id: String,
    source_id: String,
    source_in: Option<Frame>,
    /// By default the clip keeps its length or, with ripple, runs to the source's end.
    source_out: Option<Frame>,
    /// Move all that starts later, on every unlocked track, to fit the new length. No other clip is cut.
    #[serde(default)]
    ripple: bool,
    /// False leaves the partner as it is.
    linked: Option<bool>,
    #[serde(default)]
    except_tracks: Vec<String>,
}

impl Operation for ReplaceClip {
    const NAME: &str = "replace_clip";
    const EXAMPLE: &str = r#"{"clipId": "clip1", "sourceId": "source2", "ripple": true}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let mut pair = editor.editable_pair(&self.clip_id, self.linked)?;
        let (source, old) = (editor.find_source(&self.source_id)?, editor.clip(pair[0]).range());
        let words = format!("Replaced {} with {}", editor.describe(pair[0]), source.name());
        let first = self.source_in.unwrap_or_default();
        let natural_end = (self.ripple && !source.kind().is_endless()).then(|| source.duration());
        let shown = Range::new(first, self.source_out.or(natural_end).unwrap_or(first + old.length()));

        // The new source gives one picture and one sound at most.
        let other_kind = editor.track(pair[0].track).kind.other();
        let has_both =
            pair.get(1).is_some_and(|it| editor.track(it.track).kind == other_kind && source.has(other_kind));
        let (source, lost) = (source.id, pair.split_off(1 + usize::from(has_both)));
        let mut rewrites = Vec::new();
        for half in pair {
            // A partner that starts or ends at another frame keeps its lead and its lag.
            let own = editor.clip(half).range();
            let shown = Range::new(shown.start + own.start - old.start, shown.end + own.end - old.end);
            rewrites.push((half, Some(with_source(editor, half, source, shown)?)));
        }
        for half in lost {
            rewrites.push((editor.unmix_both(editor.clip(half).id)?, None));
        }
        if self.ripple {
            editor.slide(rewrites, |own| Shift::at(own.end, shown.length() - old.length()), &self.except_tracks)?;
        } else {
            editor.rewrite_in_place(rewrites)?;
        }
        Ok(words)
    }
}

/// The clip at `place`, showing `shown` of another source.
pub(super) fn with_source(editor: &mut Editor, place: Place, source: SourceId, shown: Range) -> Result<Clip> {
    ensure!(
        shown.start >= Frame::ZERO,
        InvalidSourceRange,
        "sourceIn: the partner needs {} earlier frames",
        -shown.start
    );
    editor.ensure_usable(editor.find_source(&source.to_string())?, editor.track(place.track).kind, shown)?;
    let mut clip = editor.clip(place).clone();
    clip.slip(shown.start, editor.fps);
    clip.trim(Edge::End, shown.length() - clip.length(), editor.fps);
    editor.project.replace_source(&mut clip, source)?;
    Ok(clip)
}
