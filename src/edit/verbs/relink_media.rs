//! Finding media again after it has moved.

use rustc_hash::FxHashMap;

use super::prelude::*;
use crate::edit::Found;
use crate::project::Fingerprint;

/// Points missing media at files in a folder and below it: by Kdenlive's hash, else by size and
/// name. Proxies, and the files of effects and titles, go by name. Where two files fit, it takes
/// neither and says so in changes.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct RelinkMedia {
    /// The folder to search: absolute, or from the project's folder.
    path: String,
}

impl Operation for RelinkMedia {
    const NAME: &str = "relink_media";
    const EXAMPLE: &str = r#"{"path": "footage"}"#;

    fn apply(self, editor: &mut Editor) -> Result<String> {
        let project = &editor.project;
        let sources: Vec<_> = project.sources().filter(|source| source.kind().is_file()).collect();
        let mut files: Vec<_> = sources.iter().map(|it| (it.resource().into_owned(), it.fingerprint())).collect();
        files.extend(project.other_paths().into_iter().map(|path| (path, Fingerprint::default())));
        let owners = sources.iter().map(|source| Some(source.id)).chain(std::iter::repeat(None));
        let results = owners.zip(&files).zip(editor.host.find_missing(&files, &self.path)?);
        let mut missing: Vec<_> = results.filter_map(|((owner, file), found)| Some((owner, file, found?))).collect();
        // What is still missing matters most, and only the first notes are shown.
        missing.sort_by_key(|(.., found)| matches!(found, Found::One { .. }));

        let (sought, mut relinked, mut others) = (missing.len(), 0, FxHashMap::default());
        for (owner, (path, noted), found) in missing {
            let outcome = match found {
                Found::None => "is still missing".to_owned(),
                Found::Several(paths) => format!("is still missing, as several files fit: {}", paths.join(", ")),
                Found::One { stored_path, fingerprint } => {
                    match owner {
                        Some(source) => editor.project.relink(source, &stored_path, &fingerprint),
                        None => drop(others.insert(&**path, stored_path.clone())),
                    }
                    relinked += 1;
                    format!("is now {stored_path}{}", if noted.size.is_none() { ", by its name alone" } else { "" })
                }
            };
            let source = owner.and_then(|source| editor.project.source(source));
            let name = source.map_or_else(|| path.clone(), |source| format!("{} ({})", source.id, source.name()));
            editor.note(Subject::Sources, format_args!("{name} {outcome}"));
        }
        if !others.is_empty() {
            editor.project.replace_other_paths(&mut |path| others.get(path).cloned());
        }
        Ok(format!("Relinked {relinked} of {sought} missing files from {}", self.path))
    }
}
