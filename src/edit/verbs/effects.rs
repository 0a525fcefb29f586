//! Effects on clips, tracks and the master.

use super::prelude::*;
use crate::edit::settings::Params;
use crate::project::{AssetKind, ClipId, Effect, EffectHost, Fade, Id};

/// Adds an effect. An audio effect given to a video clip goes on its linked sound, and the reverse.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AddEffect {
    /// A clip, a track, or "master".
    target: String,
    /// volume and qtblend (Transform) need nothing installed; reference finds others.
    effect: String,
    #[serde(default)]
    params: Params,
}

impl Operation for AddEffect {
    const NAME: &str = "add_effect";
    const EXAMPLE: &str = r#"{"target": "clip1", "effect": "qtblend", "params": {"rotation": 5, "rect":
        [{"frame": 0, "value": "0 0 640 360 1", "ease": "smooth"}, {"frame": 24, "value": "160 90 320 180 1"}]}}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        ensure!(
            !Fade::is_name(&self.effect),
            InvalidArgument,
            "effect: use set_clip_audio or set_video_fades for fades"
        );
        ensure!(self.effect != "speed", InvalidArgument, "effect: use set_speed");
        let definition = editor.host.definition(&self.effect, false)?;
        let kind = if definition.kind == AssetKind::AudioEffect { TrackKind::Audio } else { TrackKind::Video };
        let target = match Target::find(editor, &self.target)? {
            Target::Clip(_) => Target::Clip(editor.editable_half(kind, &self.target)?),
            Target::Track(_) => Target::Track(editor.editable_track_of(kind, &self.target)?),
            Target::Master => Target::Master,
        };
        let described = target.describe(editor);
        let mut effects = target.host(editor).effects();
        let repeated = definition.unique && effects.iter().any(|effect| effect.name() == definition.id);
        ensure!(!repeated, InvalidArgument, "effect: {described} can hold only one {}; use set_effect", definition.id);

        let settings = [
            editor.default_settings(definition, target.shown(editor)),
            editor.settings(definition, self.params, target.last_key(editor))?,
        ]
        .concat();
        effects.push(Effect::new(definition, &settings, target.shown(editor), editor.fps));
        target.host(editor).set_effects(effects);
        if definition.is_plug_in() {
            editor.note(
                Subject::Effects,
                format_args!("{} is a plug-in; Kdenlive removes it unless that is installed", definition.id),
            );
        }
        Ok(format!("Added {} to {described}", definition.title))
    }
}

/// Sets parameters of an effect, or switches it on or off. Other parameters stay.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetEffect {
    /// A clip, a track, or "master".
    target: String,
    effect: String,
    /// Which one, from 0, if the target has several of that name.
    index: Option<Int<0, 1_000>>,
    params: Option<Params>,
    enabled: Option<bool>,
}

impl Operation for SetEffect {
    const NAME: &str = "set_effect";
    const EXAMPLE: &str = r#"{"target": "clip1", "effect": "qtblend", "params": {"rotation": 0}, "enabled": false}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let (target, mut effects, index) = find_effect(editor, &self.target, &self.effect, self.index)?;
        let effect = &mut effects[index];
        if let Some(params) = self.params {
            ensure!(!Fade::is_name(&self.effect), InvalidArgument, "params: use set_clip_audio or set_video_fades");
            let settings =
                editor.settings(editor.host.definition(&self.effect, false)?, params, target.last_key(editor))?;
            effect.apply(&settings, target.shown(editor), editor.fps);
            effect.set_enabled(effect.is_enabled() || effect.is_built_in());
        }
        if let Some(enabled) = self.enabled {
            effect.set_enabled(enabled);
        }
        let state = if effect.is_enabled() { "on" } else { "off" };
        target.host(editor).set_effects(effects);
        Ok(format!("Changed {} on {}, now {state}", self.effect, target.describe(editor)))
    }
}

/// Removes an effect.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RemoveEffect {
    /// A clip, a track, or "master".
    target: String,
    effect: String,
    /// Which one, from 0, if the target has several of that name.
    index: Option<Int<0, 1_000>>,
}

impl Operation for RemoveEffect {
    const NAME: &str = "remove_effect";
    const EXAMPLE: &str = r#"{"target": "clip1", "effect": "qtblend"}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let (target, mut effects, index) = find_effect(editor, &self.target, &self.effect, self.index)?;
        effects.remove(index);
        target.host(editor).set_effects(effects);
        Ok(format!("Removed {} from {}", self.effect, target.describe(editor)))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Target {
    Clip(Place),
    Track(usize),
    Master,
}

impl Target {
    pub fn find(editor: &Editor, id: &str) -> Result<Self> {
        match editor.resolve(id)? {
            "master" => Ok(Self::Master),
            id if id.starts_with(ClipId::PREFIX) => editor.editable_clip(id).map(Self::Clip),
            id => editor.editable_track(id).map(Self::Track),
        }
    }

    fn host<'a>(self, editor: &'a mut Editor) -> &'a mut dyn EffectHost {
        match self {
            Self::Clip(place) => editor.clip_mut(place),
            Self::Track(track) => editor.track_mut(track),
            Self::Master => editor.timeline_mut(),
        }
    }

    /// The frames that it shows, in the numbering of its keyframes.
    fn shown(self, editor: &Editor) -> Range {
        match self {
            Self::Clip(place) => editor.clip(place).shown(),
            Self::Track(track) => Range::at(Frame::ZERO, editor.track(track).duration().max(Frame::ONE)),
            Self::Master => Range::at(Frame::ZERO, editor.timeline().played_length().max(Frame::ONE)),
        }
    }

    /// A track may be filled after its effects are set; a clip has its length.
    fn last_key(self, editor: &Editor) -> Frame {
        if let Self::Clip(place) = self { editor.clip(place).length() } else { Frame::LIMIT }
    }

    pub fn describe(self, editor: &Editor) -> String {
        match self {
            Self::Clip(place) => editor.describe(place),
            Self::Track(track) => editor.label(track),
            Self::Master => "the master".to_owned(),
        }
    }
}

/// Who holds the effect (the target, or else its linked partner), their stack, and its place in that.
fn find_effect(
    editor: &mut Editor,
    id: &str,
    name: &str,
    index: Option<Int<0, 1_000>>,
) -> Result<(Target, Vec<Effect>, usize)> {
    let named = Target::find(editor, id)?;
    let partner = if let Target::Clip(place) = named { editor.timeline().partner(place) } else { None };
    let partner = partner.filter(|partner| editor.unlocked(partner.track).is_ok()).map(Target::Clip);
    for target in [named].into_iter().chain(partner) {
        let effects = target.host(editor).effects();
        let mut matching: Vec<_> = (0..effects.len()).filter(|&at| effects[at].name() == name).collect();
        matching.sort_by_key(|&at| effects[at].is_placeholder());
        let several = matching.iter().filter(|&&at| !effects[at].is_placeholder()).count() > 1;
        ensure!(
            index.is_some() || !several,
            InvalidArgument,
            "index: {} has several of {name}; say which",
            target.describe(editor)
        );
        if let Some(&at) = matching.get(index.map_or(0, Int::count)) {
            return Ok((target, effects, at));
        }
    }
    Err(error!(
        UnknownTarget,
        "{} has no such effect as {name:.60}; project_info lists its effects",
        named.describe(editor)
    ))
}
