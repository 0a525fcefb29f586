//! Adding files to the bin. Nothing is copied, and nothing is placed.

use rustc_hash::FxHashMap;

use super::prelude::*;
use crate::media::on_all_cores;
use crate::project::{MediaFacts, Project, SourceId};
use crate::store::{Confined, Location, Session, Snapshot, fingerprint};

/// Adds an audio file (WAV, MP3, FLAC, Ogg, M4A) to the bin, ready for insert_audio_clip.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectImportAudio {
    session_id: String,
    expected_revision: Revision,
    /// Absolute, or from the project's folder.
    path: String,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct ImportedAudio {
    #[serde(flatten)]
    summary: Summary,
    source_id: SourceId,
    duration_frames: Frame,
}

impl Call for ProjectImportAudio {
    const NAME: &str = "project_import_audio";
    const ROUTE: (Method, &str) = (Method::Post, "/v1/sessions/{sessionId}/audio");
    type Output = Json<ImportedAudio>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let (session, snapshot) = app.at_revision(&self.session_id, self.expected_revision)?;
        let probe = |file: &Confined| app.media.probe_audio(file, snapshot.project.fps());
        let Imported { summary, sources } = import(&session, &snapshot, &[self.path], &probe)?;
        Ok(Json(ImportedAudio {
            summary,
            source_id: sources[0].source_id,
            duration_frames: sources[0].duration_frames,
        }))
    }
}

/// Adds video, audio and image files to the bin, all or none, ready for insert_clip.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ProjectImportMedia {
    session_id: String,
    expected_revision: Revision,
    /// Absolute, or from the project's folder.
    paths: List<String, 200>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(super) struct Imported {
    #[serde(flatten)]
    summary: Summary,
    /// In the order of paths.
    sources: Vec<ImportedSource>,
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ImportedSource {
    source_id: SourceId,
    name: String,
    /// For an image, the length at which it is inserted by default.
    duration_frames: Frame,
    has_video: bool,
    has_audio: bool,
}

impl Call for ProjectImportMedia {
    const NAME: &str = "project_import_media";
    const ROUTE: (Method, &str) = (Method::Post, "/v1/sessions/{sessionId}/media");
    type Output = Json<Imported>;

    fn call(self, app: &Arc<App>, _: Watch) -> Result<Self::Output> {
        let (session, snapshot) = app.at_revision(&self.session_id, self.expected_revision)?;
        import(&session, &snapshot, &self.paths, &|file| app.media.probe(file, snapshot.project.fps())).map(Json)
    }
}

type Probe<'a> = &'a (dyn Fn(&Confined) -> Result<MediaFacts> + Sync);

fn import(session: &Session, snapshot: &Snapshot, paths: &[String], probe: Probe) -> Result<Imported> {
    let files = paths.iter().map(|path| session.locator.resolve(path)).collect::<Result<Vec<_>>>()?;
    ensure_new(session, &snapshot.project, &files)?;
    let (mut project, mut sources) = (Project::clone(&snapshot.project), Vec::new());
    let probed = on_all_cores(&files, |file| probe(file).map(|facts| (facts, fingerprint(file))));
    for (file, probed) in files.iter().zip(probed) {
        let (facts, noted) = probed?;
        let source_id = project.add_media(&session.locator.stored_path(file.path()), &facts, &noted);
        sources.push(ImportedSource {
            source_id,
            name: file.name().to_owned(),
            duration_frames: project.source(source_id).map(|source| source.duration()).unwrap_or_default(),
            has_video: facts.video_stream.is_some() || facts.length.is_none(),
            has_audio: facts.audio_stream.is_some(),
        });
    }
    let words = sources.iter().map(|source| format!("Imported {} as {}", source.name, source.source_id)).collect();
    let snapshot = session.commit(snapshot.revision, project, words)?;
    Ok(Imported { summary: Summary::of(session, &snapshot, None)?, sources })
}

/// Refuses a file that the bin has, under any name, or that is given twice.
fn ensure_new(session: &Session, project: &Project, files: &[Confined]) -> Result<()> {
    let in_bin = project.sources().filter(|source| source.in_bin && source.kind().is_file()).filter_map(|source| {
        let Location::Present(file) = session.locator.locate(&source.resource()) else { return None };
        Some((file.identity(), Some(source.id)))
    });
    let mut known: FxHashMap<_, _> = in_bin.collect();
    for file in files {
        match known.insert(file.identity(), None) {
            None => {}
            Some(None) => return Err(error!(DuplicateMedia, "{file} is given twice")),
            Some(Some(id)) => {
                return Err(error!(DuplicateMedia, "{file} is in the bin already; use {id}").with("sourceId", id));
            }
        }
    }
    Ok(())
}
