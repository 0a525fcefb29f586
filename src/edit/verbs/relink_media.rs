//! Finding media again after it has moved.

use super::prelude::*;
use crate::edit::Found;

/// Points missing media at files in a folder and below it: by Kdenlive's hash, else by size and
/// name. Where two files fit, it takes neither and says so in changes.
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
        let mut missing = editor.host.find_missing(&editor.project, &self.path)?;
        // What is still missing matters most, and only the first notes are shown.
        missing.sort_by_key(|(_, found)| matches!(found, Found::One { .. }));
        let (sought, mut relinked) = (missing.len(), 0);
        for (source, found) in missing {
            let name = editor.project.source(source).map(|source| source.file_name()).unwrap_or_default();
            let outcome = match found {
                Found::None => "is still missing".to_owned(),
                Found::Several(paths) => format!("is still missing, as several files fit: {}", paths.join(", ")),
                Found::One { stored_path, fingerprint } => {
                    editor.project.relink(source, &stored_path, &fingerprint);
                    relinked += 1;
                    format!("is now {stored_path}")
                }
            };
            editor.note(Subject::Sources, format_args!("{source} ({name}) {outcome}"));
        }
        Ok(format!("Relinked {relinked} of {sought} missing files from {}", self.path))
    }
}
