//! The effects and compositions of the user's Kdenlive, read from its data folder when first needed.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use ::xml::attribute::OwnedAttribute;
use ::xml::reader::{EventReader, XmlEvent};

use crate::error::{Result, error};
use crate::project::{AssetKind, Definition, Fade, Parameter, ParameterKind, bundled_file, names_file};
use crate::time::decimal;

const BUNDLES: [&str; 4] = [
    "/var/lib/flatpak/app/org.kde.kdenlive/current/active/files",
    "/snap/kdenlive/current/usr",
    "/Applications/kdenlive.app/Contents",
    "C:/Program Files/kdenlive",
];

/// Services that have a definition, but that Kdenlive 26.08 removes from a project that it opens.
const REMOVED: [(&str, &str); 3] = [
    ("", "ladspa region timewarp"),
    ("frei0r.", "bgsubtract0r delay0r delaygrab tehRoxx0r"),
    (
        "avfilter.",
        "acompressor aecho agate atadenoise bwdif dctdnoiz deblock dedot deflate derain doubleweave field framestep \
         fspp graphmonitor greyedge hqdn3d inflate loudnorm random removegrain separatefields shufflepixels \
         shuffleplanes sr tmix w3fdif weave yadif",
    ),
];

/// Also those for the GPU, which Kdenlive asks the user about.
fn is_unusable(service: &str) -> bool {
    let is_removed =
        |(family, names): &(&str, &str)| names.split(' ').any(|name| service.strip_prefix(family) == Some(name));
    service.starts_with("movit.") || REMOVED.iter().any(is_removed)
}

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
            Some(_) => error!(InvalidArgument, "effect: Kdenlive offers no {what} {name:.60}; search with reference"),
            None => error!(
                MissingProgram,
                "the {what} {name:.60} is not built in, and Kdenlive's definitions were not found; install Kdenlive, \
                 or set KDENLIVE_MCP_KDENLIVE_DATA to its share/kdenlive folder"
            ),
        })
    }

    /// The path of a wipe or a colour table that comes with Kdenlive.
    pub fn bundled(&self, name: &str) -> Option<String> {
        let folder = self.folder().filter(|_| Path::new(name).file_name().is_some_and(|file| file == name))?;
        let paths = ["lumas/HD", "luts"].map(|inside| folder.join(inside).join(name));
        let path = paths.into_iter().find(|path| path.is_file())?.into_os_string().into_string().ok()?;
        bundled_file(&path).map(|_| path)
    }

    fn load(&self) -> Vec<Definition> {
        let folders = self.folder().into_iter().flat_map(|data| ["effects", "transitions"].map(|it| data.join(it)));
        let mut files: Vec<_> = folders.flat_map(std::fs::read_dir).flatten().flatten().map(|it| it.path()).collect();
        files.retain(|path| path.extension().is_some_and(|extension| extension == "xml"));
        files.sort();
        let key = |definition: &Definition| (definition.id.clone(), definition.kind == AssetKind::Composition);
        let mut versions: Vec<_> =
            files.iter().flat_map(|path| read(path)).filter(|(_, it)| !is_unusable(&it.service)).collect();
        versions.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        let mut newest: BTreeMap<_, _> = versions.into_iter().map(|(_, it)| (key(&it), it)).collect();
        newest.retain(|found, it| !Fade::is_name(&it.id) && self.built_in.iter().all(|own| key(own) != *found));
        newest.into_values().collect()
    }
}

/// Each definition in a file, with its version.
fn read(path: &Path) -> Vec<(f64, Definition)> {
    let events = File::open(path).into_iter().flat_map(|file| EventReader::new(BufReader::new(file)));
    let (mut definitions, mut current, mut open) = (Vec::new(), None::<Definition>, Vec::<String>::new());
    let (mut version, mut is_keyed) = (0.0, false);
    for event in events.map_while(Result::ok) {
        let in_definition =
            |depth: usize| open.iter().rev().nth(depth).is_some_and(|it| it == "effect" || it == "transition");
        match (event, &mut current) {
            (XmlEvent::StartElement { name, attributes, .. }, current) => {
                let attributes = Attributes(attributes);
                match (&*name.local_name, &mut *current) {
                    (tag @ ("effect" | "transition"), None) => {
                        version = attributes.get("version").and_then(decimal).unwrap_or(0.0);
                        *current = definition(tag, &attributes);
                    }
                    ("parameter", Some(it)) if in_definition(0) => {
                        is_keyed = attributes.get("type").is_some_and(takes_keyframes);
                        it.parameters.extend(parameters(&attributes));
                    }
                    ("parammap", Some(it)) => it.parameters.extend(side_of_rectangle(&attributes, is_keyed)),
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
                definitions.extend(current.take_if(|_| in_definition(0)).map(|it| (version, it)));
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

fn takes_keyframes(kind: &str) -> bool {
    kind.starts_with("animated") || kind.ends_with("keyframe") || ["color", "colorwheel"].contains(&kind)
}

/// One of the properties that a rectangle in the editor stands for. It keeps only those of FFmpeg's filters as given.
fn side_of_rectangle(attributes: &Attributes, animated: bool) -> Option<Parameter> {
    Some(Parameter {
        name: attributes.get("source").filter(|name| name.starts_with("av."))?.to_owned(),
        title: attributes.get("target")?.to_owned(),
        kind: ParameterKind::Number {
            min: attributes.get("min").and_then(decimal),
            max: attributes.get("max").and_then(decimal),
        },
        animated,
        default: attributes.get("default")?.to_owned(),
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
        ("fixed" | "hidden" | "readonly", _) => ParameterKind::Fixed,
        ("color" | "fixedcolor", _) => ParameterKind::Color,
        ("colorwheel", _) => ParameterKind::Number { min: None, max: None },
        ("position", _) if default == "%position" => ParameterKind::SourceFrame,
        _ if kind.starts_with("url") || names_file(name) => ParameterKind::File,
        ("bool", _) => ParameterKind::Switch,
        ("list", Some(choices)) => ParameterKind::Choice(choices.split(';').map(str::to_owned).collect()),
        ("animatedrect" | "animatedpoint" | "rect", _) => ParameterKind::Numbers,
        ("constant" | "double" | "float" | "integer" | "animated" | "keyframe" | "simplekeyframe" | "position", _) => {
            ParameterKind::Number { min: bound("min"), max: bound("max") }
        }
        _ => ParameterKind::Text,
    };
    let parameter = |(name, default): (&str, &str)| Parameter {
        name: name.to_owned(),
        title: String::new(),
        kind: parsed.clone(),
        animated: takes_keyframes(kind),
        default: if default == "adjustcenter" { "0 0 %width %height" } else { default }.to_owned(),
    };
    if name.contains('\n') {
        name.lines().zip(default.lines()).map(parameter).collect()
    } else {
        vec![parameter((name, default))]
    }
}
