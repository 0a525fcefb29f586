//! From XML to a [`Project`].

mod sequence;
mod subtitles;
mod track;

use std::borrow::Cow;
use std::sync::Arc;

use imbl::OrdMap;
use rustc_hash::{FxHashMap, FxHashSet};

use super::ids::{Id, Ids, ProducerId, SourceId};
use super::mlt::Properties;
use super::problem::{Problem, ProblemCode};
use super::producer::{Identity, Producer, SEQUENCE_UUID};
use super::source::{BinClip, SourceKind};
use super::{File, Project};
use crate::error::{Result, bail, ensure, error};
use crate::time::{Fps, decimal};
use crate::xml::{Document, Element, Node, Xml, XmlLimits};

pub(super) const DOCUMENT: &str = "kdenlive:docproperties.";
pub(super) const SEQUENCE: &str = "kdenlive:sequenceproperties.";
pub(super) const WRAPPER: &str = "kdenlive:projectTractor";
const VERSIONS: std::ops::RangeInclusive<f64> = 0.98..=1.1;

/// The files beside a project.
pub trait SideFiles {
    /// The project's own file name, from which Kdenlive derives theirs.
    fn project_name(&self) -> &str;
    /// A file by its path from `root`, or from the project's folder.
    fn read(&self, root: Option<&str>, path: &str) -> Option<Vec<u8>>;
}

impl Project {
    pub fn read(xml: Xml, limits: XmlLimits, side_files: &dyn SideFiles) -> Result<Self> {
        let document = Document::parse(xml, limits)?;
        let root = document.root();
        ensure!(root.name() == "mlt", InvalidProject, "the root element is <{}>, not <mlt>", root.name());
        let elements: Vec<_> = root.children().map(Node::to_element).collect();
        let mut reader = Reader::new(&document, &elements, side_files)?;
        let (sequences, active) = reader.sequences()?;
        reader.find_orphans();

        let Reader { ids, bin, producers, problems, version, fps, size, has_sequences, main_bin, .. } = reader;
        let main_bin = main_bin.to_element();
        let file = File { document: document.clone(), version, fps, size, has_sequences, active, main_bin, problems };
        let unedited = Self { sequences, ids, bin, producers: producers.into(), file: Arc::new(file), unedited: None };
        Ok(Self { unedited: Some(Arc::new(unedited.clone())), ..unedited })
    }
}

struct Reader<'a> {
    side_files: &'a dyn SideFiles,
    elements: &'a [Element],
    services: FxHashMap<Cow<'a, str>, Service<'a>>,
    /// Tracks and playlists that a sequence has taken; no other may.
    claimed: FxHashSet<Option<u32>>,
    root: Node<'a>,
    main_bin: Node<'a>,
    version: String,
    fps: Fps,
    size: (u32, u32),
    has_sequences: bool,
    ids: Ids,
    bin: OrdMap<SourceId, BinClip>,
    producers: Vec<Producer>,
    identities: Vec<Identity<'a>>,
    /// For each kind of [`Identity`], the bin clip that has a given one.
    known: [FxHashMap<Cow<'a, str>, SourceId>; 3],
    problems: Vec<Problem>,
}

#[derive(Clone, Copy)]
struct Service<'a> {
    element: &'a Element,
    producer: Option<ProducerId>,
}

impl<'a> Reader<'a> {
    fn new(document: &'a Arc<Document>, elements: &'a [Element], side_files: &'a dyn SideFiles) -> Result<Self> {
        let (main_bin, version) = main_bin(document.root())?;
        let (fps, size) = profile(document.root())?;
        let mut reader = Self {
            side_files,
            elements,
            services: FxHashMap::default(),
            claimed: FxHashSet::default(),
            root: document.root(),
            main_bin,
            version,
            fps,
            size,
            has_sequences: false,
            ids: Ids::default(),
            bin: OrdMap::new(),
            producers: Vec::new(),
            identities: Vec::new(),
            known: Default::default(),
            problems: Vec::new(),
        };
        for node in document.nodes().filter(|node| !matches!(node.name(), "property" | "entry" | "blank")) {
            reader.ids.reserve_element(&node.id());
        }
        reader.index_services()?;
        reader.read_bin()?;
        Ok(reader)
    }

    fn index_services(&mut self) -> Result<()> {
        for element in self.elements {
            let is_producer = match element.node().name() {
                "producer" | "chain" => true,
                "tractor" => element.property(SEQUENCE_UUID).is_some(),
                "playlist" => false,
                _ => continue,
            };
            let producer = is_producer.then(|| self.add_producer(element));
            let id = element.id();
            let repeated = !id.is_empty() && self.services.insert(id, Service { element, producer }).is_some();
            ensure!(!repeated, DuplicateId, "two elements have the id {}", element.id());
        }
        Ok(())
    }

    fn add_producer(&mut self, element: &'a Element) -> ProducerId {
        let (producer, identity) = Producer::with_identity(element, self.fps);
        self.ids.reserve_bin_item(identity[1].as_deref().unwrap_or_default());
        self.producers.push(producer);
        self.identities.push(identity);
        self.ids.next()
    }

    fn read_bin(&mut self) -> Result<()> {
        for (name, _) in self.main_bin.property_nodes() {
            let folder = name.strip_prefix("kdenlive:folder.").and_then(|path| path.rsplit('.').next());
            self.ids.reserve_bin_item(folder.unwrap_or_default());
        }
        for entry in self.main_bin.children_named("entry") {
            let producer = self.producer(entry, &entry.target())?;
            if self.producers[index(producer)].source.is_none() {
                self.add_source(producer, true);
            }
        }
        for (producer, identity) in self.producers.iter_mut().zip(&self.identities) {
            let mut matches = identity.iter().zip(&self.known).filter_map(|(key, known)| known.get(key.as_deref()?));
            producer.source = producer.source.or_else(|| matches.next().copied());
        }
        Ok(())
    }

    fn add_source(&mut self, producer: ProducerId, in_bin: bool) -> SourceId {
        let id = self.ids.next();
        self.bin.insert(id, BinClip { producer, in_bin });
        self.producers[index(producer)].source = Some(id);
        for (key, known) in self.identities[index(producer)].iter().zip(&mut self.known) {
            if let Some(key) = key {
                known.entry(key.clone()).or_insert(id);
            }
        }
        id
    }

    /// The source that a clip's producer plays; one that the bin lacks is made up.
    fn source_of(&mut self, producer: ProducerId) -> SourceId {
        if let Some(source) = self.producers[index(producer)].source {
            return source;
        }
        let mut keys = self.identities[index(producer)].iter().zip(&self.known);
        let known = keys.find_map(|(key, known)| known.get(key.as_deref()?).copied());
        let source = known.unwrap_or_else(|| self.add_source(producer, false));
        self.producers[index(producer)].source = Some(source);
        source
    }

    /// What an entry or a track points at with `id`.
    fn service(&mut self, reference: Node, id: &str) -> Result<Service<'a>> {
        let Some(&service) = self.services.get(id) else {
            bail!(BrokenReference, "an <{}> names \"{id}\", which the file does not define", reference.name());
        };
        if service.element.node().origin() > reference.origin() {
            self.report(ProblemCode::UsedBeforeDefined, format!("{id} is used before it is defined, so MLT drops it"));
        }
        Ok(service)
    }

    fn producer(&mut self, entry: Node, id: &str) -> Result<ProducerId> {
        let Service { element, producer } = self.service(entry, id)?;
        Ok(producer.unwrap_or_else(|| {
            let producer = self.add_producer(element);
            self.producers[index(producer)].kind = SourceKind::Generator;
            self.services.insert(element.id(), Service { element, producer: Some(producer) });
            producer
        }))
    }

    fn find_orphans(&mut self) {
        let orphans = self.bin.values().filter(|clip| !clip.in_bin).map(|clip| &self.producers[index(clip.producer)]);
        self.problems.extend(orphans.map(|producer| Problem {
            code: ProblemCode::NotInBin,
            message: format!("{} is on the timeline but not in the bin", producer.resource()),
        }));
    }

    fn report(&mut self, code: ProblemCode, message: String) {
        self.problems.push(Problem { code, message });
    }
}

fn index(producer: ProducerId) -> usize {
    producer.number() as usize - 1
}

fn main_bin(root: Node<'_>) -> Result<(Node<'_>, String)> {
    let too_old = |version: &str| {
        error!(
            UnsupportedVersion,
            "document version {version} is from before Kdenlive 19.04; open the project in Kdenlive and save it once"
        )
    };
    if let Some(settings) = root.children_named("kdenlivedoc").next() {
        return Err(too_old(&settings.attribute("version").unwrap_or_default()));
    }
    let bin = root.children_named("playlist").find(|playlist| matches!(&*playlist.id(), "main_bin" | "main bin"));
    let bin = bin.ok_or_else(|| error!(InvalidProject, "this MLT file has no bin, so Kdenlive did not save it"))?;
    let version = bin.property(&format!("{DOCUMENT}version")).unwrap_or_default().into_owned();
    match decimal(&version) {
        Some(number) if number > *VERSIONS.end() => {
            bail!(
                UnsupportedVersion,
                "document version {version} is newer than {}; update this program",
                VERSIONS.end()
            )
        }
        number if number.is_some_and(|number| number < *VERSIONS.start()) || bin.id() != "main_bin" => {
            Err(too_old(&version))
        }
        _ => Ok((bin, version)),
    }
}

fn profile(root: Node) -> Result<(Fps, (u32, u32))> {
    let profile = root.children_named("profile").next();
    let number = |name| profile?.attribute(name)?.parse::<u32>().ok();
    let fps = number("frame_rate_num").and_then(|numerator| Fps::new(numerator, number("frame_rate_den")?));
    let fps = fps.ok_or_else(|| error!(InvalidProject, "the project has no <profile> with a frame rate"))?;
    // MLT's defaults, and a bound that keeps arithmetic on sizes safe.
    let pixels = |name, default| number(name).unwrap_or(default).clamp(1, 65_536);
    Ok((fps, (pixels("width", 720), pixels("height", 576))))
}
