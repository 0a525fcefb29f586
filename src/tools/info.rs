//! What is in a project.

use rustc_hash::FxHashMap;
use serde_json::json;

use super::page::Page;
use super::prelude::*;
use crate::project::{
    Clip, ClipId, CompositionId, Edge, Effect, EffectHost, GroupId, LinkId, Project, Sequence, Setting, SettingValue,
    SourceId, Timing, Track, TrackKind,
};
use crate::schema::Object;
use crate::store::{Session, Snapshot};

const PAGE: usize = 100;

/// Lists a sequence's tracks, clips, compositions and guides, and the project's media, a page at a time.
#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectInfo {
    session_id: String,
    sequence_id: Option<String>,
    /// Only this track's clips.
    track_id: Option<String>,
    /// Only what lies between start and end.
    start: Option<Frame>,
    end: Option<Frame>,
    /// Also give the parameters of effects and compositions.
    #[serde(default)]
    params: bool,
    /// Clips, and media, on a page; 100 by default.
    limit: Option<Int<1, 50_000>>,
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Info {
    #[serde(flatten)]
    summary: Summary<TrackContents>,
    sequences: Vec<SequenceInfo>,
    /// The master's.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    effects: Vec<EffectInfo>,
    guides: Vec<GuideInfo>,
    subtitle_count: usize,
    media: Vec<MediaInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct SequenceInfo {
    /// Also its sourceId.
    id: SourceId,
    name: String,
    duration: Frame,
    active: bool,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct TrackContents {
    clips: Vec<ClipInfo>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    compositions: Vec<CompositionInfo>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    effects: Vec<EffectInfo>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClipInfo {
    id: ClipId,
    source_id: SourceId,
    start: Frame,
    end: Frame,
    source_in: Frame,
    source_out: Frame,
    #[serde(skip_serializing_if = "Option::is_none")]
    linked_clip_id: Option<ClipId>,
    /// The outermost group that it is in.
    #[serde(skip_serializing_if = "Option::is_none")]
    group_id: Option<GroupId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    audio: Option<AudioInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    video: Option<Fades>,
    /// sourceIn and sourceOut then count frames at this speed.
    #[serde(skip_serializing_if = "Option::is_none")]
    speed: Option<f64>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    time_remap: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    disabled: bool,
    /// Its overlap with the clip before.
    #[serde(skip_serializing_if = "Option::is_none")]
    mix: Option<MixInfo>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    effects: Vec<EffectInfo>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct AudioInfo {
    gain_db: f64,
    #[serde(flatten)]
    fades: Fades,
}

#[derive(Default, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Fades {
    fade_in_frames: Frame,
    fade_out_frames: Frame,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct MixInfo {
    effect: String,
    start: Frame,
    end: Frame,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct EffectInfo {
    effect: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    disabled: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<Object>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct CompositionInfo {
    id: CompositionId,
    effect: String,
    start: Frame,
    end: Frame,
    #[serde(skip_serializing_if = "Option::is_none")]
    params: Option<Object>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct GuideInfo {
    at: Frame,
    text: Arc<str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    duration_frames: Option<Frame>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct MediaInfo {
    id: SourceId,
    name: String,
    service: String,
    resource: String,
    in_project_bin: bool,
    duration_frames: Frame,
    /// What each text box of a title says.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[schemars(default)]
    texts: Vec<String>,
}

impl Call for ProjectInfo {
    const NAME: &str = "project_info";
    const ROUTE: (Method, &str) = (Method::Get, "/v1/sessions/{sessionId}");
    type Output = Json<Info>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let session = app.store.sessions.get(&self.session_id)?;
        self.read(&session, &session.snapshot()).map(Json)
    }
}

/// The frames from `start` to `end`, either of which may be left open.
pub(super) fn window(start: Option<Frame>, end: Option<Frame>, open_end: Frame) -> Result<Range> {
    let range = Range::new(start.unwrap_or_default(), end.unwrap_or(open_end));
    let cause = if end.is_some() { "end must be greater than start" } else { "start lies past the last frame" };
    ensure!(!range.is_empty(), InvalidRanges, "there are no frames in {range}; {cause}");
    Ok(range)
}

impl ProjectInfo {
    pub fn read(&self, session: &Session, snapshot: &Snapshot) -> Result<Info> {
        let project = &*snapshot.project;
        let sequence = &project.sequences[find_sequence(project, self.sequence_id.as_deref())?];
        let only = self.track_id.as_deref().map(|id| find_track(sequence, id)).transpose()?;
        let range = window(self.start, self.end, Frame::NEVER)?;
        let page = Page::new(self.cursor.as_deref(), self.limit.map_or(PAGE, Int::count), snapshot.revision)?;
        let visible = |other: Range| range.overlap(Range::at(other.start, other.length().max(Frame::ONE))).is_some();

        // Each list runs on across the tracks, and has its own page.
        let (mut clips, mut compositions) = (0, 0);
        let on_page =
            |seen: &mut usize| (page.start..page.start + page.size).contains(&std::mem::replace(seen, *seen + 1));
        let describer = Describer { project, sequence, params: self.params, partners: partners(sequence) };
        let summary = Summary::new(session, snapshot, sequence, |number| {
            let (track, wanted) = (&sequence.tracks[number], only.is_none_or(|only| only == number));
            let listed = track
                .clips
                .leaves()
                .flatten()
                .enumerate()
                .filter(|(_, clip)| wanted && visible(clip.range()) && on_page(&mut clips));
            let composed =
                track.compositions.iter().filter(|it| wanted && visible(it.range()) && on_page(&mut compositions));
            TrackContents {
                clips: listed.map(|(index, clip)| describer.clip(track, index, clip)).collect(),
                compositions: composed
                    .map(|it| CompositionInfo {
                        id: it.id,
                        effect: it.name().into_owned(),
                        start: it.range().start,
                        end: it.range().end,
                        params: self.params.then(|| params(it.settings(project.fps()))),
                    })
                    .collect(),
                effects: describer.effects(&track.effects(), Range::at(Frame::ZERO, track.duration())),
            }
        });

        let guides = || sequence.guides.iter().filter(|guide| visible(guide.range));
        let longest = clips.max(compositions).max(guides().count()).max(project.source_count());
        Ok(Info {
            summary,
            sequences: project
                .sequences
                .iter()
                .map(|it| SequenceInfo {
                    id: it.id,
                    name: it.name().into_owned(),
                    duration: it.duration(),
                    active: it.id == project.active_id(),
                })
                .collect(),
            effects: describer.effects(&sequence.effects(), Range::at(Frame::ZERO, sequence.duration())),
            guides: page
                .of(guides())
                .map(|guide| GuideInfo {
                    at: guide.range.start,
                    text: guide.text.clone(),
                    duration_frames: (!guide.range.is_empty()).then(|| guide.range.length()),
                })
                .collect(),
            subtitle_count: sequence.subtitles.cues().count(),
            media: page
                .of(project.sources())
                .map(|source| MediaInfo {
                    id: source.id,
                    name: source.name(),
                    service: source.service().into_owned(),
                    resource: source.resource().into_owned(),
                    in_project_bin: source.in_bin,
                    duration_frames: source.duration(),
                    texts: source.title_texts(),
                })
                .collect(),
            next_cursor: page.next(longest),
        })
    }
}

/// The last two clips with each link: its highest sound, and its picture.
fn partners(sequence: &Sequence) -> FxHashMap<LinkId, [ClipId; 2]> {
    let mut halves = FxHashMap::<_, [ClipId; 2]>::default();
    for (link, id) in sequence.clips().filter_map(|(_, clip)| Some((clip.link?, clip.id))) {
        let last = halves.entry(link).or_insert([id; 2]);
        *last = [last[1], id];
    }
    halves
}

struct Describer<'a> {
    project: &'a Project,
    sequence: &'a Sequence,
    params: bool,
    partners: FxHashMap<LinkId, [ClipId; 2]>,
}

impl Describer<'_> {
    fn clip(&self, track: &Track, index: usize, clip: &Clip) -> ClipInfo {
        let (fps, timing, effects) = (self.project.fps(), self.project.timing(clip), clip.effects());
        let fades = |kind| match effects.is_empty() {
            true => Fades::default(),
            false => Fades {
                fade_in_frames: clip.fade(kind, Edge::Start, fps),
                fade_out_frames: clip.fade(kind, Edge::End, fps),
            },
        };
        let audio = AudioInfo { gain_db: clip.gain_db(fps), fades: fades(TrackKind::Audio) };
        let mix = clip.mix.as_ref().and_then(|mix| Some((mix, track.mix_before(index)?)));
        ClipInfo {
            id: clip.id,
            source_id: clip.source,
            start: clip.start,
            end: clip.end(),
            source_in: clip.shown().start,
            source_out: clip.shown().end,
            linked_clip_id: clip
                .link
                .and_then(|link| self.partners.get(&link)?.iter().copied().rfind(|id| *id != clip.id)),
            group_id: clip.group.map(|group| self.sequence.root_group(group)),
            audio: Some(audio).filter(|audio| audio.gain_db != 0.0 || audio.fades != Fades::default()),
            video: Some(fades(TrackKind::Video)).filter(|fades| *fades != Fades::default()),
            speed: if let Timing::Speed(speed) = timing { Some(speed) } else { None },
            time_remap: timing == Timing::Remapped,
            disabled: self.project.is_disabled(clip),
            mix: mix.map(|(mix, Range { start, end })| MixInfo { effect: mix.name().into_owned(), start, end }),
            effects: self.effects(&effects, clip.shown()),
        }
    }

    fn effects(&self, effects: &[Effect], shown: Range) -> Vec<EffectInfo> {
        let info = |effect: &Effect| EffectInfo {
            effect: effect.name().into_owned(),
            disabled: !effect.is_enabled(),
            params: self.params.then(|| params(effect.settings(shown, self.project.fps()))),
        };
        effects.iter().filter(|effect| !effect.is_placeholder()).map(info).collect()
    }
}

fn params(settings: Vec<Setting>) -> Object {
    let value = |value| match value {
        SettingValue::Plain(text) => json!(text),
        SettingValue::Keys(keys) if keys.len() == 1 => json!(keys[0].value),
        SettingValue::Keys(keys) => keys.iter().map(|key| json!({"frame": key.at, "value": key.value})).collect(),
    };
    settings.into_iter().map(|setting| (setting.name, value(setting.value))).collect()
}
