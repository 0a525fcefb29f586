//! Browsing the roots, for a client that cannot see the disk.

use super::page::Page;
use super::prelude::*;
use crate::media::MediaType;

/// Finds projects, media and subtitle files under the roots, in order of path.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct FileList {
    /// Only in and below this folder.
    path: Option<String>,
    kind: Option<MediaType>,
    /// Only paths with this in them, in any case.
    query: Option<String>,
    /// 50 by default.
    limit: Option<Int<1, 5_000>>,
    cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Files {
    roots: Vec<String>,
    count: usize,
    files: Vec<FileInfo>,
    #[serde(skip_serializing_if = "Option::is_none")]
    next_cursor: Option<String>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct FileInfo {
    path: String,
    kind: MediaType,
    bytes: u64,
}

impl Call for FileList {
    const NAME: &str = "file_list";
    const ROUTE: (Method, &str) = (Method::Get, "/v1/files");
    type Output = Json<Files>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let (roots, query) = (&app.store.roots, self.query.unwrap_or_default().to_lowercase());
        let page = Page::new(self.cursor.as_deref(), self.limit.map_or(50, Int::count), 0)?;
        let folders = self
            .path
            .map_or_else(|| Ok(roots.all().collect()), |path| roots.resolve(None, &path).map(|it| vec![it]))?;
        let mut found = Vec::new();
        for folder in folders {
            let typed = folder.files()?.into_iter().filter_map(|file| Some((MediaType::of(&file)?, file)));
            let of_kind = typed.filter(|(kind, _)| self.kind.is_none_or(|wanted| wanted == *kind));
            found.extend(of_kind.filter(|(_, file)| file.to_string().to_lowercase().contains(&query)));
        }
        // One root may lie inside another.
        found.sort_by(|a, b| a.1.path().cmp(b.1.path()));
        found.dedup_by(|a, b| a.1.path() == b.1.path());
        let files = page.of(&found).map(|(kind, file)| FileInfo {
            path: file.to_string(),
            kind: *kind,
            bytes: file.metadata().map_or(0, |metadata| metadata.len()),
        });
        let roots = roots.all().map(|root| root.to_string()).collect();
        Ok(Json(Files { roots, count: found.len(), files: files.collect(), next_cursor: page.next(found.len()) }))
    }
}
