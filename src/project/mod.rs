//! A Kdenlive project as a typed timeline. The only layer that knows Kdenlive's property names.
//!
//! [`Project::read`] turns XML into clips at positions; edits change those; [`Project::write`]
//! derives everything that the format stores by position, and keeps every other byte.

mod animation;
mod assets;
mod blank;
mod clip;
mod composition;
mod effect;
mod fade;
mod files;
mod gain;
mod groups;
mod guide;
mod ids;
mod mix;
mod mlt;
mod playable;
mod problem;
mod producer;
mod read;
mod sequence;
mod source;
mod subtitles;
mod title;
mod track;
mod write;

use std::sync::Arc;

use imbl::{OrdMap, Vector};

pub use animation::{Ease, Key, number_text};
pub use assets::{AssetKind, Definition, Parameter, ParameterKind, Setting, SettingValue};
pub use clip::Clip;
pub use composition::{Composition, Onto};
pub use effect::{Effect, EffectHost};
pub use fade::{Edge, Fade};
pub use files::{bundled_file, file_name, names_file};
pub use guide::Guide;
pub use ids::{ClipId, CompositionId, GroupId, Id, Ids, LinkId, SourceId, TrackId};
pub use mix::Mix;
pub use playable::{Files, Playable};
pub use problem::Problem;
pub use producer::Timing;
pub use read::SideFiles;
pub use sequence::{Place, Sequence};
pub use source::{Fingerprint, MediaFacts, Source, SourceKind};
pub use subtitles::{Wording, parse_cues};
pub use title::{TitlePosition, TitleStyle};
pub use track::{Track, TrackKind, same};
pub use write::Written;

use self::ids::ProducerId;
use self::producer::Producer;
use self::source::BinClip;
use crate::time::Fps;
use crate::xml::{Document, Element};

/// One revision of a project. A clone shares all that it does not change.
#[derive(Debug, Clone)]
pub struct Project {
    pub sequences: Vec<Sequence>,
    pub ids: Ids,
    bin: OrdMap<SourceId, BinClip>,
    /// In order of id.
    producers: Vector<Producer>,
    file: Arc<File>,
    /// The project as it was read, unless this is it. Writing compares with it.
    unedited: Option<Arc<Project>>,
}

/// What no edit changes.
#[derive(Debug)]
struct File {
    document: Arc<Document>,
    version: String,
    fps: Fps,
    size: (u32, u32),
    /// Before version 1.1 there is one timeline, whose settings are the document's.
    has_sequences: bool,
    active: SourceId,
    main_bin: Element,
    problems: Vec<Problem>,
}

impl Project {
    pub fn fps(&self) -> Fps {
        self.file.fps
    }

    pub fn size(&self) -> (u32, u32) {
        self.file.size
    }

    pub fn version(&self) -> &str {
        &self.file.version
    }

    /// The text that was read.
    pub fn source_text(&self) -> &str {
        self.file.document.text()
    }

    /// What Kdenlive would drop or repair in the text that was read.
    pub fn source_problems(&self) -> &[Problem] {
        &self.file.problems
    }

    pub fn active_id(&self) -> SourceId {
        self.file.active
    }

    pub fn sequence(&self, id: SourceId) -> Option<&Sequence> {
        self.sequences.iter().find(|sequence| sequence.id == id)
    }

    /// Fewer than the XML elements that it takes to write, found without writing it.
    pub fn least_elements(&self) -> usize {
        let clips = self.sequences.iter().flat_map(|sequence| &sequence.tracks).map(|track| track.clips.len());
        2 * clips.sum::<usize>() + 6 * self.bin.len()
    }

    /// Whether no sequence has been edited.
    pub fn is_as_read(&self) -> bool {
        self.sequences == self.unedited().sequences
    }

    /// Whether `sequence` is as it was read.
    pub fn is_unedited(&self, sequence: &Sequence) -> bool {
        self.unedited().sequence(sequence.id) == Some(sequence)
    }

    /// Whether every clip lies in `other` where it lies here, and shows the same frames.
    pub fn has_same_clips(&self, other: &Self) -> bool {
        fn layout(project: &Project) -> impl Iterator<Item = impl PartialEq> {
            let clips = project.sequences.iter().flat_map(Sequence::clips);
            clips.map(|(place, clip)| (place, clip.start, clip.shown, clip.mix.is_some()))
        }
        layout(self).eq(layout(other))
    }

    fn unedited(&self) -> &Self {
        self.unedited.as_deref().unwrap_or(self)
    }

    fn producer(&self, id: ProducerId) -> &Producer {
        &self.producers[id.number() as usize - 1]
    }

    fn add_producer(&mut self, producer: Producer) -> ProducerId {
        self.producers.push_back(producer);
        ProducerId::from_number(std::num::NonZeroU32::MIN.saturating_add(self.producers.len() as u32 - 1))
    }

    fn update_producers(&mut self, source: SourceId, update: impl Fn(&mut Producer)) {
        let copies = self.producers.iter().enumerate().filter(|(_, producer)| producer.source == Some(source));
        for index in copies.map(|(index, _)| index).collect::<Vec<_>>() {
            update(&mut self.producers[index]);
        }
    }
}
