//! Every operation: one file for each verb, or for the few verbs on one kind of thing.

mod audio_clips;
mod compositions;
mod crossfades;
mod duck_music;
mod effects;
mod fades;
mod groups;
mod guides;
mod insert_clip;
mod level_clips;
mod move_clip;
mod ranges;
mod relink_media;
mod remove_clip;
mod replace_clip;
mod set_speed;
mod split_clip;
mod stills;
mod subtitles;
mod tracks;
mod trim_clip;

use super::operation::Verb;

/// What every verb's file needs.
mod prelude {
    pub(super) use schemars::JsonSchema;
    pub(super) use serde::Deserialize;

    pub(super) use crate::bounded::{Int, List, Real, Text};
    pub(super) use crate::edit::changes::Subject;
    pub(super) use crate::edit::editor::Editor;
    pub(super) use crate::edit::operation::Operation;
    pub(super) use crate::edit::slide::Shift;
    pub(super) use crate::error::{Result, ensure, error};
    pub(super) use crate::project::{Clip, Edge, Place, TrackKind};
    pub(super) use crate::time::{Frame, Frames, Length, Range, TimeMap};
}

pub static VERBS: &[Verb] = &[
    Verb::of::<ranges::RippleDelete>(),
    Verb::of::<ranges::RemoveRanges>(),
    Verb::of::<ranges::InsertGap>(),
    Verb::of::<split_clip::SplitClip>(),
    Verb::of::<insert_clip::InsertClip>(),
    Verb::of::<move_clip::MoveClip>(),
    Verb::of::<remove_clip::RemoveClip>(),
    Verb::of::<trim_clip::TrimClip>(),
    Verb::of::<replace_clip::ReplaceClip>(),
    Verb::of::<set_speed::SetSpeed>(),
    Verb::of::<groups::GroupClips>(),
    Verb::of::<groups::UngroupClips>(),
    Verb::of::<audio_clips::InsertAudioClip>(),
    Verb::of::<audio_clips::ReplaceAudioClip>(),
    Verb::of::<fades::SetClipAudio>(),
    Verb::of::<fades::SetVideoFades>(),
    Verb::of::<level_clips::LevelClips>(),
    Verb::of::<duck_music::DuckMusic>(),
    Verb::of::<crossfades::AddCrossfade>(),
    Verb::of::<crossfades::RemoveCrossfade>(),
    Verb::of::<compositions::AddComposition>(),
    Verb::of::<compositions::SetComposition>(),
    Verb::of::<compositions::RemoveComposition>(),
    Verb::of::<effects::AddEffect>(),
    Verb::of::<effects::SetEffect>(),
    Verb::of::<effects::RemoveEffect>(),
    Verb::of::<stills::AddTitle>(),
    Verb::of::<stills::SetTitle>(),
    Verb::of::<stills::AddColor>(),
    Verb::of::<tracks::AddTrack>(),
    Verb::of::<tracks::SetTrack>(),
    Verb::of::<tracks::RemoveTrack>(),
    Verb::of::<tracks::AddSequence>(),
    Verb::of::<guides::SetGuide>(),
    Verb::of::<guides::RemoveGuide>(),
    Verb::of::<subtitles::SetSubtitle>(),
    Verb::of::<subtitles::RemoveSubtitles>(),
    Verb::of::<subtitles::ImportSubtitles>(),
    Verb::of::<relink_media::RelinkMedia>(),
];
