//! Titles and colour clips: sources that are made, not imported.

use std::borrow::Cow;

use schemars::{Schema, SchemaGenerator, json_schema};

use super::prelude::*;
use crate::bounded::inline_schema;
use crate::edit::place::Placement;
use crate::project::{TitlePosition, TitleStyle};

/// `0xRRGGBBAA`.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "String")]
struct Color(u32);

impl TryFrom<String> for Color {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let digits = text.strip_prefix('#').filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()));
        let digits = digits.filter(|digits| matches!(digits.len(), 6 | 8));
        let rgba = digits.and_then(|digits| u32::from_str_radix(&format!("{digits:f<8}"), 16).ok());
        rgba.map(Self).ok_or("a colour is #RRGGBB or #RRGGBBAA")
    }
}

inline_schema!([] Color, |_| {"type": "string", "pattern": "^#([0-9a-fA-F]{6}|[0-9a-fA-F]{8})$"});

/// Places a centred title that Kdenlive's title editor opens. Put it on a track above the picture.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AddTitle {
    track_id: String,
    at: Frame,
    duration_frames: Length,
    /// Lines do not wrap; break long ones.
    text: Text,
    position: Option<TitlePosition>,
    /// In pixels; by default large, and small enough to fit.
    font_size: Option<Int<1, 2_000>>,
    /// A font that the user has installed; by default one that the project uses, else DejaVu Sans.
    font: Option<Text>,
    /// White by default.
    color: Option<Color>,
    /// Fills the frame; transparent by default.
    background: Option<Color>,
    #[serde(default)]
    mode: Placement,
}

impl Operation for AddTitle {
    const NAME: &str = "add_title";
    const EXAMPLE: &str = r#"{"trackId": "V2", "at": 0, "durationFrames": 50, "text": "Hello", "position": "bottom"}"#;
    const MAKES: Option<&str> = Some("the clip");

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let (track, length) =
            (editor.editable_track_of(TrackKind::Video, &self.track_id)?, self.duration_frames.into());
        ensure!(
            !self.text.trim().is_empty(),
            InvalidArgument,
            "text: a title needs some; add_color makes a plain card"
        );
        let style = TitleStyle {
            font: self.font.as_deref(),
            pixels: self.font_size.map(|size| size.count() as u32),
            color: self.color.map_or(u32::MAX, |color| color.0),
            background: self.background.map_or(0, |color| color.0),
            position: self.position.unwrap_or_default(),
        };
        let source = editor.project.add_title(&self.text, &style, length);
        let id = editor.place_source(source, &[track], self.at, Range::at(Frame::ZERO, length), self.mode, &[])?;
        Ok(format!("Added the title {} at {}", editor.describe(editor.locate(id)?), Range::at(self.at, length)))
    }
}

/// Changes a title's text, wherever that title is used. Its layout and style stay, but a text that would
/// leave the frame gets a smaller font, or moves up.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct SetTitle {
    clip_id: String,
    text: Text,
    /// Which text box, from 0, if the title has several; project_info lists them as texts.
    index: Option<Int<0, 1_000>>,
}

impl Operation for SetTitle {
    const NAME: &str = "set_title";
    const EXAMPLE: &str = r#"{"clipId": "clip3", "text": "Episode 2"}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let place = editor.editable_clip(&self.clip_id)?;
        let (source, described) = (editor.clip(place).source, editor.describe(place));
        let texts = editor.project.source(source).map(|source| source.title_texts()).unwrap_or_default();
        ensure!(self.index.is_some() || texts.len() < 2, InvalidArgument, "index: say which of the texts {texts:?}");
        editor.project.set_title_text(source, self.index.map_or(0, Int::count), &self.text)?;
        editor.note(Subject::Sources, format_args!("the text of {source} changed"));
        Ok(format!("Changed the text of {described} to \"{:.80}\"", &*self.text))
    }
}

/// Places a clip of one colour.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct AddColor {
    track_id: String,
    at: Frame,
    duration_frames: Length,
    color: Color,
    #[serde(default)]
    mode: Placement,
}

impl Operation for AddColor {
    const NAME: &str = "add_color";
    const EXAMPLE: &str = r##"{"trackId": "V2", "at": 0, "durationFrames": 50, "color": "#203040"}"##;
    const MAKES: Option<&str> = Some("the clip");

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let (track, length) =
            (editor.editable_track_of(TrackKind::Video, &self.track_id)?, self.duration_frames.into());
        let source = editor.project.add_color(self.color.0, &format!("Color #{:06x}", self.color.0 >> 8), length);
        let id = editor.place_source(source, &[track], self.at, Range::at(Frame::ZERO, length), self.mode, &[])?;
        Ok(format!("Added {} at {}", editor.describe(editor.locate(id)?), Range::at(self.at, length)))
    }
}
