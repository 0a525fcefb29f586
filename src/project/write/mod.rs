//! From a [`Project`] back to XML. Everything that the format stores by position is derived here,
//! once, and whatever equals the project as it was read keeps its bytes.

mod order;
mod sequence;
pub(super) mod subtitles;
mod track;
mod transitions;

use rustc_hash::{FxHashMap, FxHashSet};

pub(super) use sequence::is_preview;

use super::ids::{Ids, SourceId};
use super::mlt::Properties;
use super::producer::Producer;
use super::read::WRAPPER;
use super::source::SourceKind;
use super::{Project, Sequence};
use crate::time::{Fps, Frame, Range};
use crate::xml::{Element, Xml};

/// A project's file, and the subtitle files that belong beside it.
pub struct Written {
    pub xml: Xml,
    pub side_files: Vec<(String, Vec<u8>)>,
}

impl Project {
    /// The project as a file called `name`. `stored_path` gives the path to store for a file beside it.
    pub fn write(&self, name: &str, stored_path: &dyn Fn(&str) -> String) -> Written {
        let mut writer = Writer {
            project: self,
            unedited: self.unedited(),
            fps: self.fps(),
            ids: self.ids.clone(),
            services: FxHashMap::default(),
            dropped: FxHashSet::default(),
            main_bin: self.file.main_bin.clone(),
            side_files: Vec::new(),
            needed: FxHashMap::default(),
        };
        writer.producers();
        writer.bin_entries();
        for sequence in &self.sequences {
            writer.sequence(sequence, name, stored_path);
        }
        writer.wrapper();

        let Writer { mut services, dropped, main_bin, side_files, .. } = writer;
        services.insert(main_bin.id().into_owned(), main_bin);
        let root = order::arrange(self.file.document.root(), services, &dropped);
        Written { xml: self.file.document.write(&root), side_files }
    }
}

struct Writer<'a> {
    project: &'a Project,
    unedited: &'a Project,
    fps: Fps,
    ids: Ids,
    /// New and changed top-level elements, by id.
    services: FxHashMap<String, Element>,
    dropped: FxHashSet<String>,
    main_bin: Element,
    side_files: Vec<(String, Vec<u8>)>,
    /// The length that each still must have for its clips.
    needed: FxHashMap<SourceId, Frame>,
}

impl Writer<'_> {
    fn put(&mut self, service: Element) {
        if !service.node().is_untouched() {
            self.services.insert(service.id().into_owned(), service);
        }
    }

    /// Gives filters ids: all of them on a copy, else those that have none.
    fn name_filters(&mut self, host: &mut Element, is_copy: bool) {
        if is_copy || !host.node().is_untouched() {
            host.update_children("filter", |filter| {
                if is_copy || (filter.node().origin().is_none() && filter.id().is_empty()) {
                    filter.set_attribute("id", self.ids.element("filter"));
                }
            });
        }
    }

    /// Writes the producers that changed, and makes stills as long as their clips need.
    fn producers(&mut self) {
        let changed = self.project.sequences.iter().filter(|sequence| !self.project.is_unedited(sequence));
        for (_, clip) in changed.flat_map(Sequence::clips) {
            let producer = self.project.producer(clip.producer);
            if producer.kind.is_endless() && producer.length < Some(clip.shown.end) {
                let length = self.needed.entry(clip.source).or_default();
                *length = clip.shown.end.max(*length);
            }
        }
        let bin: FxHashSet<_> = self.project.sources().map(|source| std::ptr::from_ref(source.producer)).collect();
        for stored in self.project.producers.iter().filter(|producer| producer.kind != SourceKind::Sequence) {
            // Any other is only a pattern for the copies that tracks make.
            if stored.element.node().origin().is_some() || bin.contains(&std::ptr::from_ref(stored)) {
                self.put(self.lengthened(stored));
            }
        }
    }

    fn lengthened(&self, producer: &Producer) -> Element {
        let mut producer = producer.clone();
        if let Some(&length) = producer.source.and_then(|source| self.needed.get(&source)) {
            producer.lengthen(length, self.fps);
        }
        producer.element
    }

    fn bin_entries(&mut self) {
        for source in self.project.sources_beyond(self.unedited) {
            let mut entry = Element::new("entry").with_attribute("producer", source.producer.element.id());
            entry.set_span(whole(source.duration()), self.fps);
            self.main_bin.children_mut().push(entry);
        }
    }

    /// The last tractor, which decides what `melt` plays and for how long.
    fn wrapper(&mut self) {
        let active = self.project.sequence(self.project.active_id());
        let Some(sequence) = active.filter(|sequence| !self.project.is_unedited(sequence)) else { return };
        let last = self.project.file.document.root().children_named("tractor").last();
        if let Some(mut wrapper) = last.filter(|last| last.flag(WRAPPER)).map(|last| last.to_element()) {
            let span = whole(sequence.played_length());
            wrapper.update_children("track", |track| track.set_attribute("producer", sequence.tractor.id()));
            if self.unedited.sequence(sequence.id).map(Sequence::played_length) != Some(sequence.played_length()) {
                wrapper.set_span(span, self.fps);
                wrapper.update_children("track", |track| track.set_span(span, self.fps));
            }
            self.put(wrapper);
        }
    }
}

/// MLT has no way to say "no frames".
fn whole(length: Frame) -> Range {
    Range::at(Frame::ZERO, length.max(Frame::ONE))
}
