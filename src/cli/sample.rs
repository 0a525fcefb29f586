//! The project that is served when no root is given.

use std::path::PathBuf;

use cap_std::fs::Dir;

use super::settings::Settings;
use crate::store::{Roots, publish};

const FILES: [(&str, &[u8]); 3] = [
    ("sample.kdenlive", include_bytes!("../../fixtures/sample/sample.kdenlive")),
    ("counter.mp4", include_bytes!("../../fixtures/sample/counter.mp4")),
    ("music.ogg", include_bytes!("../../fixtures/sample/music.ogg")),
];

/// A fresh copy, which stays, since what the user saves lies in it.
pub fn unpack() -> std::io::Result<PathBuf> {
    let path = tempfile::Builder::new().prefix("kdenlive-mcp-sample-").tempdir()?.keep();
    let folder = Dir::open_ambient_dir(&path, cap_std::ambient_authority())?;
    FILES.iter().try_for_each(|(name, bytes)| publish(&folder, name, *bytes, None))?;
    Ok(path)
}

/// Calls to try. They fetch the token themselves, since this text may end up in a log.
pub fn invitation(url: &str, roots: &Roots, settings: &Settings) -> String {
    let quoted = |path: &std::path::Path| format!("'{}'", path.to_string_lossy().replace('\'', r"'\''"));
    let folder: String = roots.all().map(|root| root.to_string()).collect();
    let (program, state) = (quoted(&std::env::current_exe().unwrap_or_default()), quoted(&settings.state_folder));
    format!(
        r#"
No --root was given, so this serves a sample project in {folder}
Cut a second out of it, from another terminal:

  export KDENLIVE_MCP_TOKEN=$({program} token --state-dir {state})
  call() {{ curl -sS -H "Authorization: Bearer $KDENLIVE_MCP_TOKEN" -H 'Content-Type: application/json' "{url}/v1/$1" -d "$2"; echo; }}
  S=sessions/$(call sessions '{{"path":"sample.kdenlive"}}' | cut -d'"' -f4)
  call $S/edits '{{"expectedRevision":0,"operations":[{{"type":"ripple_delete","ranges":[{{"start":25,"end":50}}]}}]}}'
  call $S/saves '{{"expectedRevision":1,"path":"shorter.kdenlive"}}'

Or give an MCP client this entry, with that variable set:

  {{"mcpServers":{{"kdenlive":{{"type":"http","url":"{url}/mcp","headers":{{"Authorization":"Bearer ${{KDENLIVE_MCP_TOKEN}}"}}}}}}}}

"#
    )
}
