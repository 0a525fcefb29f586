//! Compositions: how one video track is laid over another, for a while.

use super::prelude::*;
use crate::edit::settings::Params;
use crate::project::{Composition, CompositionId, Id, Onto};

/// Adds a composition to a video track.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AddComposition {
    /// The upper track.
    track_id: String,
    at: Frame,
    duration_frames: Frames<2>,
    /// qtblend (place and blend) or dissolve need nothing installed; reference finds others.
    effect: String,
    #[serde(default)]
    params: Params,
    /// The lower track; by default the next video track down.
    onto_track_id: Option<String>,
}

impl Operation for AddComposition {
    const NAME: &str = "add_composition";
    const EXAMPLE: &str = r#"{"trackId": "V2", "at": 25, "durationFrames": 50, "effect": "qtblend",
        "params": {"rect": "0 0 320 180 1"}, "as": "inset"}"#;
    const MAKES: Option<&str> = Some("the composition");

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let track = editor.editable_track_of(TrackKind::Video, &self.track_id)?;
        let (definition, range) =
            (editor.host.definition(&self.effect, true)?, Range::at(self.at, self.duration_frames.into()));
        let mut composition = Composition::new(editor.project.ids.next(), definition, range);
        composition.apply(&editor.default_settings(definition, range));
        composition.apply(&editor.settings(definition, self.params, range.length())?);
        if let Some(lower) = self.onto_track_id {
            let lower = editor.find_track(&lower)?;
            let fits = lower < track && editor.track(lower).kind == TrackKind::Video;
            ensure!(fits, InvalidArgument, "ontoTrackId: give a video track below {}", editor.label(track));
            composition.onto = Onto::Track(editor.track(lower).id);
        }
        editor.make(composition.id);
        let words = format!("Added {} ({}) to {} at {range}", composition.id, definition.title, editor.label(track));
        put(editor, track, composition)?;
        Ok(words)
    }
}

/// Moves a composition, changes its length or sets its parameters. Its keyframes stretch with its length.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetComposition {
    composition_id: String,
    at: Option<Frame>,
    duration_frames: Option<Frames<2>>,
    params: Option<Params>,
}

impl Operation for SetComposition {
    const NAME: &str = "set_composition";
    const EXAMPLE: &str = r#"{"compositionId": "composition1", "durationFrames": 75}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let (track, mut composition) = take(editor, &self.composition_id)?;
        let old = composition.range();
        let range = Range::at(self.at.unwrap_or(old.start), self.duration_frames.map_or(old.length(), Frame::from));
        composition.set_range(range, editor.fps);
        if let Some(params) = self.params {
            let definition = editor.host.definition(&composition.name(), true)?;
            composition.apply(&editor.settings(definition, params, range.length())?);
        }
        let words = format!("Changed {} on {}, now at {range}", composition.id, editor.label(track));
        put(editor, track, composition)?;
        Ok(words)
    }
}

/// Removes a composition.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RemoveComposition {
    composition_id: String,
}

impl Operation for RemoveComposition {
    const NAME: &str = "remove_composition";
    const EXAMPLE: &str = r#"{"compositionId": "composition1"}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let (track, composition) = take(editor, &self.composition_id)?;
        Ok(format!("Removed {} at {} from {}", composition.id, composition.range(), editor.label(track)))
    }
}

pub(super) fn put(editor: &mut Editor, track: usize, composition: Composition) -> Result<()> {
    let start = composition.range().start;
    ensure!(start >= Frame::ZERO, InvalidArgument, "at: {} would start at frame {start}", composition.id);
    editor.track_mut(track).compositions.insert_ord_by_key(composition, Composition::range);
    Ok(())
}

fn take(editor: &mut Editor, id: &str) -> Result<(usize, Composition)> {
    let id = editor.resolve(id)?;
    let wanted = CompositionId::parse(id);
    let found = editor.timeline().tracks.iter().enumerate().find_map(|(number, track)| {
        Some((number, track.compositions.iter().position(|composition| Some(composition.id) == wanted)?))
    });
    let (track, index) = found.ok_or_else(|| error!(UnknownTarget, "this sequence has no composition {id:.60}"))?;
    editor.unlocked(track)?;
    Ok((track, editor.track_mut(track).compositions.remove(index)))
}
