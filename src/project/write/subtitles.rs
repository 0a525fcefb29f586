//! Subtitle files under the new project's name. Kdenlive finds them by that name alone, and MLT by
//! the filter's path alone, so both must be right.

use serde_json::{Value, json};

use super::Writer;
use crate::project::mlt::{INTERNAL, Properties, json_text};
use crate::project::producer::SEQUENCE_UUID;
use crate::project::read::DOCUMENT;
use crate::project::subtitles::{Format, SERVICE, Subtitles};
use crate::xml::{Element, Node};

/// On the tractor even in an old project, since Kdenlive does not carry it over from the bin.
pub const LIST: &str = "kdenlive:sequenceproperties.subtitlesList";
pub const ACTIVE: &str = "kdenlive:activeSubtitleIndex";
pub const FILE: &str = "av.filename";

pub fn is_subtitle_filter(node: Node) -> bool {
    node.is("filter") && node.is_internal() && node.property("mlt_service").is_some_and(|name| name == SERVICE)
}

/// `<project>[{sequence}][-<number>].<format>`; the first sequence and number 0 go unsaid.
pub fn file_name(project: &str, main_bin: Node, tractor: &Element, number: usize, format: Format) -> String {
    let first = main_bin.property(&format!("{DOCUMENT}uuid"));
    let sequence = tractor.property(SEQUENCE_UUID).filter(|uuid| first.is_some_and(|first| first != *uuid));
    let sequence = sequence.unwrap_or_default().replace(['/', '\\'], "");
    let number = if number > 0 { format!("-{number}") } else { String::new() };
    format!("{project}{sequence}{number}.{}", format.extension())
}

impl Writer<'_> {
    pub(super) fn subtitles(
        &mut self,
        tractor: &mut Element,
        subtitles: &Subtitles,
        edited: bool,
        project_name: &str,
        stored_path: &dyn Fn(&str) -> String,
    ) {
        if subtitles.files.is_empty() {
            return;
        }
        let stored = tractor.property(LIST).and_then(|json| serde_json::from_str(&json).ok());
        // Without a list, which older releases did not write, current ones show no subtitles.
        let mut list: Option<Vec<Value>> = stored.or(edited.then(Vec::new));
        for (index, file) in subtitles.files.iter().enumerate() {
            let name = file_name(project_name, self.main_bin.node(), tractor, file.number, file.format);
            let path = stored_path(&name);
            self.side_files.push((name, file.bytes(self.fps)));
            let is_twin = index > 0 && subtitles.files[index - 1].number == file.number;
            if is_twin {
                continue;
            }
            if let Some(list) = &mut list {
                match list.iter_mut().find(|item| item["id"] == file.number) {
                    Some(item) => item["file"] = json!(path),
                    None => list.push(json!({"file": path, "id": file.number, "name": "Subtitles"})),
                }
            }
            if file.number == subtitles.active {
                play(tractor, &path);
            }
        }
        if let Some(list) = list {
            tractor.set(LIST, json_text(&list));
        }
    }
}

fn play(tractor: &mut Element, path: &str) {
    if !tractor.node().children().any(is_subtitle_filter) {
        let filter = Element::new("filter").with_all([("mlt_service", SERVICE), INTERNAL, ("av.alpha", "1")]);
        tractor.children_mut().push(filter);
    }
    tractor.update_children("filter", |filter| {
        if is_subtitle_filter(filter.node()) {
            filter.set(FILE, path);
        }
    });
}
