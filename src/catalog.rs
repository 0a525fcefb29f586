//! The effects and compositions of the user's Kdenlive, read from its data folder when first needed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ::xml::attribute::OwnedAttribute;
use ::xml::reader::{EventReader, XmlEvent};

use crate::error::{Result, error};
use crate::project::{AssetKind, Definition, Fade, Parameter, ParameterKind, names_file};
use crate::time::decimal;

const BUNDLES: [&str; 4] = [
    "/var/lib/flatpak/app/org.kde.kdenlive/current/active/files",
    "/snap/kdenlive/current/usr",
    "/Applications/kdenlive.app/Contents",
    "C:/Program Files/kdenlive",
];

/// Where a self-contained Kdenlive may be installed.
pub fn bundles() -> impl Iterator<Item = PathBuf> {
    let own_flatpak = dirs::data_dir().map(|data| data.join("flatpak/app/org.kde.kdenlive/current/active/files"));
    BUNDLES.into_iter().map(PathBuf::from).chain(own_flatpak)
}

pub struct Catalog {
    configured: Option<PathBuf>,
    built_in: Vec<Definition>,
    installed: OnceLock<Vec<Definition>>,
}

impl Catalog {
    pub fn new(configured: Option<PathBuf>) -> Self {
        Self { configured, built_in: Definition::built_in(), installed: OnceLock::new() }
    }

    /// Kdenlive's data folder, if it is installed.
    pub fn folder(&self) -> Option<PathBuf> {
        let shared = std::env::var_os("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share".into());
        let bundled = bundles().flat_map(|bundle| ["share", "Resources", "bin/data"].map(|data| bundle.join(data)));
        let usual = std::env::split_paths(&shared).chain(bundled).map(|data| data.join("kdenlive"));
        let candidates = self.configured.clone().map_or_else(|| usual.collect(), |folder| vec![folder]);
        candidates.into_iter().find(|folder| folder.join("effects").is_dir())
    }

    /// The built-in ones first.
    pub fn all(&self) -> impl Iterator<Item = &Definition> {
        // Chained lazily, so that a built-in one costs no reading.
        self.built_in.iter().chain(std::iter::once_with(|| self.installed.get_or_init(|| self.load())).flatten())
    }

    pub fn find(&self, name: &str, is_composition: bool) -> Result<&Definition> {
        let wanted = |it: &&Definition| it.id == name && (it.kind == AssetKind::Composition) == is_composition;
        let what = if is_composition { "composition" } else { "effect" };
        self.all().find(wanted).ok_or_else(|| match self.folder() {
            Some(_) => error!(InvalidArgument, "effect: Kdenlive has no {what} {name:.60}; search with reference"),
            None => error!(
                MissingProgram,
                "the {what} {name:.60} is not built in, and Kdenlive's definitions were not found; install Kdenlive, \
                 or set KDENLIVE_MCP_KDENLIVE_DATA to its share/kdenlive folder"
            ),
        })
    }

    fn load(&self) -> Vec<Definition> {
        let folders = self.folder().into_iter().flat_map(|data| ["effects", "transitions"].map(|it| data.join(it)));
        let mut files: Vec<_> = folders.flat_map(std::fs::read_dir).flatten().flatten().map(|it| it.path()).collect();
        files.retain(|path| path.extension().is_some_and(|extension| extension == "xml"));
        files.sort();
        let key = |definition: &Definition| (definition.id.clone(), definition.kind == AssetKind::Composition);
        // A file lists the versions of an effect oldest first, so the last one wins.
        let mut newest: BTreeMap<_, _> = files.iter().flat_map(|path| read(path)).map(|it| (key(&it), it)).collect();
        newest.retain(|found, it| !Fade::is_name(&it.id) && self.built_in.iter().all(|own| key(own) != *found));
        newest.into_values().collect()
    }
}

fn read(path: &Path) -> Vec<Definition> {
    let events = File::open(path).into_iter().flat_map(|file| EventReader::new(BufReader::new(file)));
    let (mut definitions, mut current, mut open) = (Vec::new(), None::<Definition>, Vec::<String>::new());
    for event in events.map_while(Result::ok) {
        let in_definition =
            |depth: usize| open.iter().rev().nth(depth).is_some_and(|it| it == "effect" || it == "transition");
        match (event, &mut current) {
            (XmlEvent::StartElement { name, attributes, .. }, current) => {
                match (&*name.local_name, &mut *current) {
                    (tag @ ("effect" | "transition"), None) => *current = definition(tag, &Attributes(attributes)),
                    ("parameter", Some(it)) if in_definition(0) => {
                        it.parameters.extend(parameters(&Attributes(attributes)))
                    }
                    _ => {}
                }
                open.push(name.local_name);
            }
            (XmlEvent::Characters(text) | XmlEvent::CData(text), Some(it)) => match open.last().map(String::as_str) {
                Some("name") if in_definition(1) => it.title = text,
                Some("description") if in_definition(1) => it.description = text,
                Some("name") if in_definition(2) => {
                    it.parameters
                        .last_mut()
                        .into_iter()
                        .filter(|last| last.title.is_empty())
                        .for_each(|last| last.title.clone_from(&text));
                }
                _ => {}
            },
            (XmlEvent::EndElement { .. }, current) => {
                definitions.extend(current.take_if(|_| in_definition(0)));
                open.pop();
            }
            _ => {}
        }
    }
    definitions
}

struct Attributes(Vec<OwnedAttribute>);

impl Attributes {
    fn get(&self, name: &str) -> Option<&str> {
        self.0.iter().find(|attribute| attribute.name.local_name == name).map(|attribute| &*attribute.value)
    }
}

fn definition(tag: &str, attributes: &Attributes) -> Option<Definition> {
    let service = attributes.get("tag")?;
    let kind = match (tag, attributes.get("type").unwrap_or_default()) {
        (_, "hidden" | "audiotransition") => return None,
        ("transition", _) => AssetKind::Composition,
        (_, "audio") => AssetKind::AudioEffect,
        _ => AssetKind::VideoEffect,
    };
    Some(Definition {
        id: attributes.get("id").unwrap_or(service).to_owned(),
        service: service.to_owned(),
        kind,
        title: service.to_owned(),
        description: String::new(),
        unique: attributes.get("unique") == Some("1"),
        spans_clip: attributes.get("requires_in_out") == Some("1"),
        parameters: Vec::new(),
    })
}

/// One switch in the editor can stand for several properties, one to a line.
fn parameters(attributes: &Attributes) -> Vec<Parameter> {
    let (name, kind) = (attributes.get("name").unwrap_or_default(), attributes.get("type").unwrap_or_default());
    let default = attributes.get("value").or(attributes.get("default")).unwrap_or_default();
    // These are the editor's own controls, not properties.
    if kind == "filterjob" || kind.contains("fake") || ["", "in", "out"].contains(&name) {
        return Vec::new();
    }
    // Bounds are in the units shown, which are `factor` times those stored.
    let factor = attributes.get("factor").map_or(Some(1.0), decimal).filter(|factor| *factor > 0.0);
    let bound = |name| Some(decimal(attributes.get(name)?)? / factor?);
    let choices = attributes.get("paramlist").filter(|list| !list.starts_with('%'));
    let parsed = match (kind, choices) {
        ("fixed" | "hidden" | "readonly" | "fixedcolor", _) => ParameterKind::Fixed,
        _ if kind.starts_with("url") || names_file(name) => ParameterKind::File,
        ("bool", _) => ParameterKind::Switch,
        ("list", Some(choices)) => ParameterKind::Choice(choices.split(';').map(str::to_owned).collect()),
        ("animatedrect" | "animatedpoint" | "rect", _) => ParameterKind::Numbers,
        ("constant" | "double" | "float" | "integer" | "animated" | "keyframe" | "simplekeyframe" | "position", _) => {
            ParameterKind::Number { min: bound("min"), max: bound("max") }
        }
        _ => ParameterKind::Text,
    };
    let is_placeholder = ["%in", "%out", "%position", "%fade"].iter().any(|it| default.trim_start_matches('-') == *it);
    let parameter = |(name, default): (&str, &str)| Parameter {
        name: name.to_owned(),
        title: String::new(),
        kind: parsed.clone(),
        animated: kind.starts_with("animated") || kind.ends_with("keyframe") || kind == "colorwheel",
        default: if is_placeholder { "0" } else { default }.to_owned(),
    };
    if name.contains('\n') {
        name.lines().zip(default.lines()).map(parameter).collect()
    } else {
        vec![parameter((name, default))]
    }
}
