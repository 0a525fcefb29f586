//! ```text
//!                 in place         with ripple
//! [aaaa][bb]  →   [nnnn][bb]       [nnnnnnn][bb]
//! ```

use super::prelude::*;
use crate::project::Source;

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
        let pair = editor.editable_pair(&self.clip_id, self.linked)?;
        let pair = unmix_if_lost(editor, pair, &self.source_id)?;
        let (source, old) = (editor.find_source(&self.source_id)?, editor.clip(pair[0]).range());
        let words = format!("Replaced {} with {}", editor.describe(pair[0]), source.name());
        let first = self.source_in.unwrap_or_default();
        let natural_end = (self.ripple && !source.kind().is_endless()).then(|| source.duration());
        let shown = Range::new(first, self.source_out.or(natural_end).unwrap_or(first + old.length()));

        let mut rewrites = vec![(pair[0], Some(with_source(editor, pair[0], source, shown)?))];
        if let Some(&partner) = pair.get(1) {
            // A partner that starts or ends at another frame keeps its lead and its lag.
            let own = editor.clip(partner).range();
            let shown = Range::new(shown.start + own.start - old.start, shown.end + own.end - old.end);
            let has_stream = source.has(editor.track(partner.track).kind);
            rewrites.push((partner, has_stream.then(|| with_source(editor, partner, source, shown)).transpose()?));
        }
        let by = if self.ripple { shown.length() - old.length() } else { Frame::ZERO };
        editor.slide(rewrites, old.end, by, &self.except_tracks)?;
        Ok(words)
    }
}

/// A partner that is about to go hands its mixes back as plain cuts.
fn unmix_if_lost(editor: &mut Editor, mut pair: Vec<Place>, source: &str) -> Result<Vec<Place>> {
    let source = editor.find_source(source)?;
    if let Some(partner) = pair.get_mut(1).filter(|partner| !source.has(editor.track(partner.track).kind)) {
        *partner = editor.unmix_both(editor.clip(*partner).id)?;
    }
    Ok(pair)
}

/// The clip at `place`, showing `shown` of another source.
pub(super) fn with_source(editor: &Editor, place: Place, source: Source, shown: Range) -> Result<Clip> {
    ensure!(
        shown.start >= Frame::ZERO,
        InvalidSourceRange,
        "sourceIn: the partner needs {} earlier frames",
        -shown.start
    );
    editor.ensure_usable(source, editor.track(place.track).kind, shown)?;
    let mut clip = editor.clip(place).clone();
    clip.slip(shown.start, editor.fps);
    clip.trim(Edge::End, shown.length() - clip.length(), editor.fps);
    editor.project.assign(&mut clip, source.id);
    Ok(clip)
}
