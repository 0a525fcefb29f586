//! The files that a project names, besides its sources.

use std::borrow::Cow;
use std::collections::BTreeSet;
use std::sync::Arc;

use imbl::Vector;

use super::Project;
use super::effect::is_effect;
use super::mlt::Properties;
use super::title;
use super::write::subtitles::is_subtitle_filter;
use crate::xml::{Element, Node};

/// The properties of filters and transitions that hold a path.
pub(super) const PATH_PROPERTIES: [&str; 13] = [
    "resource",
    "luma",
    "luma.resource",
    "composite.luma",
    "producer.resource",
    "filter.resource",
    "filename",
    "av.file",
    "av.filename",
    "av.model",
    "av.sofa",
    "bg_img_path",
    "shader_path",
];

/// A file that an effect, a transition, a title or the subtitles read.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct FileUse {
    pub path: String,
    pub user: String,
}

/// The last part of a stored path, from any system.
pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

/// Whether a parameter of this name holds a path.
pub fn names_file(parameter: &str) -> bool {
    let name = parameter.to_lowercase();
    PATH_PROPERTIES.contains(&parameter)
        || ["_file", "fontfile", "textfile", "filename", "path"].iter().any(|end| name.ends_with(end))
}

/// For a wipe or a colour table that comes with Kdenlive, which finds it wherever it is installed,
/// its place in Kdenlive's data folder.
pub fn bundled_file(path: &str) -> Option<String> {
    let path = path.replace('\\', "/");
    let inside = ["/share/kdenlive/", "/data/kdenlive/"].iter().find_map(|folder| Some(path.split_once(folder)?.1))?;
    let is_bundled = ["lumas/", "luts/"].iter().any(|folder| inside.starts_with(folder)) && !inside.contains("..");
    is_bundled.then(|| inside.to_owned())
}

/// The number of one of the wipes that MLT draws itself, named `luma01.pgm` to `luma22.pgm`.
pub(super) fn drawn_wipe(value: &str) -> Option<u8> {
    let name = value.rsplit_once("/lumas/").map_or(value, |(_, inside)| inside.rsplit('/').next().unwrap_or(inside));
    name.trim_start_matches('%').strip_prefix("luma")?.strip_suffix(".pgm")?.parse().ok()
}

/// Some services take a colour, or the name of a producer, where others take a path.
pub(super) fn is_path(value: &str) -> bool {
    let is_other = value.starts_with('<') || crate::time::decimal(value).is_some() || drawn_wipe(value).is_some();
    value.contains(['.', '/', '\\']) && !is_other
}

pub(super) fn title_images(producer: Node) -> Vec<String> {
    let Some(layout) = title::layout(producer) else { return Vec::new() };
    let linked = layout.nodes().filter(|node| node.is("content") && node.attribute("base64").is_none());
    linked.filter_map(|content| content.attribute("url").map(Cow::into_owned)).filter(|url| !url.is_empty()).collect()
}

type Replace<'a> = &'a mut dyn FnMut(&str) -> Option<String>;

fn in_service(service: &mut Element, replace: Replace) {
    let paths = service
        .properties(PATH_PROPERTIES)
        .map(|path| path.filter(|path| is_path(path)).and_then(|path| replace(&path)));
    for (name, path) in PATH_PROPERTIES.into_iter().zip(paths) {
        if let Some(path) = path {
            service.set(name, path);
        }
    }
}

fn in_effects(host: &mut Element, replace: Replace) {
    host.update_children("filter", |filter| {
        if is_effect(filter.node()) {
            in_service(filter, replace);
        }
    });
}

/// Copies only what `update` changes, so that the rest stays shared with other revisions.
fn update_each<T: Clone + PartialEq>(items: &mut Vector<T>, mut update: impl FnMut(&mut T)) {
    for (index, old) in items.clone().iter().enumerate() {
        let mut new = old.clone();
        update(&mut new);
        if new != *old {
            items.set(index, new);
        }
    }
}

impl Project {
    /// The folder that the file names as the start of its relative paths.
    pub fn stored_root(&self) -> Option<Cow<'_, str>> {
        self.file.document.root().attribute("root").filter(|root| !root.is_empty())
    }

    /// The paths of proxies, and of the files that effects, transitions and titles read, each once.
    pub fn other_paths(&self) -> BTreeSet<String> {
        let mut paths = BTreeSet::new();
        self.clone().replace_other_paths(&mut |path| {
            paths.insert(path.to_owned());
            None
        });
        paths
    }

    /// Offers each of those paths to `replace`.
    pub fn replace_other_paths(&mut self, replace: Replace) {
        update_each(&mut self.producers, |producer| {
            if let Some(proxy) = producer.proxy().and_then(|proxy| replace(&proxy)) {
                producer.set_proxy(&proxy);
            }
            title::update_images(&mut producer.element, |image, url| {
                if image.node().attribute("base64").is_none()
                    && let Some(path) = replace(url)
                {
                    image.set_attribute("url", path);
                }
            });
            in_effects(&mut producer.element, replace);
        });
        for sequence in &mut self.sequences {
            in_effects(&mut sequence.tractor, replace);
            for track in &mut sequence.tracks {
                in_effects(&mut track.service, replace);
                update_each(&mut track.compositions, |it| in_service(&mut it.transition, replace));
                update_each(&mut track.clips, |clip| {
                    in_effects(&mut clip.entry, replace);
                    clip.mix.iter_mut().for_each(|mix| in_service(&mut Arc::make_mut(mix).transition, replace));
                });
            }
        }
    }

    /// The files that the text that was read names, each once.
    pub fn source_file_uses(&self) -> Vec<FileUse> {
        let mut uses = Vec::new();
        let services = self.file.document.nodes().filter(|node| matches!(node.name(), "filter" | "transition"));
        // Subtitle files are found by name, and have a problem of their own when they are missing.
        for service in services.filter(|service| !is_subtitle_filter(*service)) {
            let paths = service.properties(PATH_PROPERTIES).into_iter().flatten().filter(|path| is_path(path));
            uses.extend(paths.map(|path| FileUse { path: path.into_owned(), user: service.asset().into_owned() }));
        }
        for source in self.sources().filter(|source| source.kind() == super::SourceKind::Title) {
            let images = title_images(source.producer.element.node());
            uses.extend(images.into_iter().map(|path| FileUse { path, user: source.id.to_string() }));
        }
        uses.sort_unstable();
        uses.dedup_by(|a, b| a.path == b.path);
        uses
    }
}
