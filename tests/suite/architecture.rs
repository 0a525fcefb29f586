//! The rules of `docs/architecture.md` that a machine can check.

use std::path::Path;

use crate::support::repository;

/// Each may use only those before it.
const LAYERS: [&str; 18] = [
    "error", "bounded", "schema", "xml", "limits", "time", "project", "edit", "catalog", "store", "program", "jobs",
    "media", "render", "view", "tools", "http", "cli",
];

/// Each source file's layer, and its code without its tests.
fn sources(folder: &Path) -> Vec<(String, String)> {
    let of_entry = |path: &Path| {
        let layer = path.strip_prefix(repository("src")).unwrap().iter().next().unwrap().to_str().unwrap();
        let code = std::fs::read_to_string(path).unwrap().split("#[cfg(test)]").next().unwrap().to_owned();
        vec![(layer.trim_end_matches(".rs").to_owned(), code)]
    };
    let paths = folder.read_dir().unwrap().map(|entry| entry.unwrap().path());
    let paths = paths.filter(|path| !["lib.rs", "main.rs", "tests.rs"].iter().any(|name| path.ends_with(name)));
    paths.flat_map(|path| if path.is_dir() { sources(&path) } else { of_entry(&path) }).collect()
}

#[test]
fn imports_point_one_way() {
    let rank =
        |name: &str| LAYERS.iter().position(|layer| *layer == name).unwrap_or_else(|| panic!("{name} is no layer"));
    for (layer, code) in sources(&repository("src")) {
        for used in code.split("crate::").skip(1).map(|rest| rest.split(|c: char| !c.is_alphanumeric()).next().unwrap())
        {
            assert!(rank(used) <= rank(&layer), "{layer} uses {used}");
        }
    }
}

#[test]
fn each_concern_has_its_layer() {
    for (layer, code) in sources(&repository("src")) {
        for (marks, allowed) in [
            (&["\"kdenlive:", "mlt_service", "kdenlive_id"][..], &["project"][..]),
            (&["axum", "rmcp"], &["http"]),
            (&["tokio"], &["tools", "http", "cli"]),
            (&["hard_link", "create_new", "File::create", "fs::write"], &["store"]),
            (&["Command::new"], &["program"]),
            (&["std::fs"], &["catalog", "store", "media", "render", "cli"]),
        ] {
            let found = marks.iter().find(|mark| code.contains(**mark));
            assert!(found.is_none() || allowed.contains(&&*layer), "{layer} has {found:?}");
        }
    }
}
