//! Judging a revision by the file that it would be: written, and read back as a stranger's would be.

use std::borrow::Cow;

use schemars::JsonSchema;
use serde::Serialize;

use super::Store;
use super::locate::Location;
use super::open::InMemory;
use super::session::Session;
use crate::error::{Result, ensure};
use crate::project::{Problem, Project, Source, Written, bundled_file};
use crate::xml::Xml;

#[derive(Debug, Serialize, JsonSchema)]
pub struct MediaState {
    /// A source's id or, for a file that an effect, a transition or a title reads, what reads it.
    pub id: String,
    pub resource: String,
    pub status: MediaStatus,
}

/// forbidden is outside the roots, and says nothing of whether the file exists.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum MediaStatus {
    Present,
    Missing,
    Forbidden,
    Generated,
    Unsupported,
}

impl MediaStatus {
    /// What is wrong, if Kdenlive may not find the file.
    pub fn fault(self) -> Option<&'static str> {
        match self {
            Self::Missing => Some("is missing"),
            Self::Forbidden => Some("is outside the roots"),
            Self::Unsupported => Some("is not a local file"),
            Self::Present | Self::Generated => None,
        }
    }
}

impl Session {
    /// `project` as a file called `name` beside the session's.
    pub(super) fn write(&self, project: &Project, name: &str) -> Written {
        project.write(name, &|side_file| self.locator.stored_path(&self.file.folder().path().join(side_file)))
    }

    fn status(&self, stored: &str) -> MediaStatus {
        match self.locator.locate(stored) {
            Location::Present(_) => MediaStatus::Present,
            _ if bundled_file(stored).is_some() => MediaStatus::Generated,
            Location::Missing => MediaStatus::Missing,
            Location::Forbidden => MediaStatus::Forbidden,
            Location::Unsupported => MediaStatus::Unsupported,
        }
    }

    /// Every source of `project`, and every other file that it names once it is written and `reread`.
    pub(super) fn media(&self, project: &Project, reread: &Project) -> Vec<MediaState> {
        let source = |source: Source| {
            let resource = source.resource().into_owned();
            let status = if source.kind().is_file() { self.status(&resource) } else { MediaStatus::Generated };
            MediaState { id: source.id.to_string(), resource, status }
        };
        let others = reread.source_file_uses().into_iter();
        let others =
            others.map(|used| MediaState { status: self.status(&used.path), id: used.user, resource: used.path });
        let subtitles = self.original.side_files().iter().map(|(file, _)| {
            let resource = self.locator.stored_path(file.path());
            MediaState { id: "subtitles".to_owned(), status: self.status(&resource), resource }
        });
        // A proxy outside the roots is most likely in Kdenlive's cache, where it belongs.
        let proxies = project.sources().filter_map(|source| {
            let resource = source.proxy().filter(|proxy| self.status(proxy) == MediaStatus::Missing)?.into_owned();
            Some(MediaState { id: format!("proxy of {}", source.id), resource, status: MediaStatus::Missing })
        });
        project.sources().map(source).chain(proxies).chain(others).chain(subtitles).collect()
    }
}

impl Store {
    pub fn validate(&self, session: &Session, project: &Project) -> Result<(Vec<MediaState>, Vec<Problem>)> {
        let name = session.file.name();
        let Written { xml, side_files } = session.write(project, name);
        let reread = self.reread(project, xml, name, &side_files)?;
        let problems = if project.is_as_read() { project } else { &reread }.source_problems().to_vec();
        Ok((session.media(project, &reread), problems))
    }

    /// Opens what `project` was written as, under the limits of any other file.
    pub(super) fn reread<'a>(
        &self,
        project: &'a Project,
        xml: Xml,
        name: &str,
        side_files: &[(String, Vec<u8>)],
    ) -> Result<Cow<'a, Project>> {
        if *xml.text == project.source_text() && side_files.is_empty() {
            return Ok(Cow::Borrowed(project));
        }
        let limit = self.limits.project_bytes;
        let fits =
            side_files.iter().map(|(_, bytes)| bytes.len()).chain([xml.text.len()]).all(|size| size as u64 <= limit);
        ensure!(
            fits,
            InputLimit,
            "the project has grown past {limit} bytes, so it could not be opened again; revert some edits"
        );
        let reread = Project::read(xml, self.limits.xml(), &InMemory { name, files: side_files });
        reread.map(Cow::Owned).map_err(|error| error.within("the edited project could not be opened again"))
    }
}
