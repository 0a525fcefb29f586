//! Settings: from flags, else variables, else a TOML file, else defaults.

use std::net::{Ipv4Addr, SocketAddr};
use std::path::{Path, PathBuf};

use clap::Args;
use clap::builder::FalseyValueParser;
use serde::Deserialize;

use super::Outcome;
use crate::limits::Limits;
use crate::program::Programs;
use crate::store::{PathMap, load_token};

const TOKEN_VARIABLE: &str = "KDENLIVE_MCP_TOKEN";

/// The same fields are the keys of the file.
#[derive(Default, Args, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Flags {
    /// A folder that callers may reach; with none, a sample project is served [env: KDENLIVE_MCP_ROOTS, a list like PATH]
    #[arg(global = true, long = "root", value_name = "DIR")]
    roots: Vec<PathBuf>,
    /// [default: 127.0.0.1:8765]
    #[arg(global = true, long, value_name = "ADDRESS", env = "KDENLIVE_MCP_LISTEN")]
    listen: Option<SocketAddr>,
    /// A TOML file of these settings
    #[arg(global = true, long, value_name = "FILE", env = "KDENLIVE_MCP_CONFIG")]
    #[serde(skip)]
    config: Option<PathBuf>,
    /// A folder as Kdenlive knows it, and as it is mounted here
    #[arg(global = true, long, value_name = "HOST=LOCAL", env = "KDENLIVE_MCP_PATH_MAP", value_delimiter = ';')]
    path_map: Vec<PathMap>,
    /// Ask for no token; on loopback only
    #[arg(global = true, long, env = "KDENLIVE_MCP_NO_AUTH", value_parser = FalseyValueParser::new())]
    #[arg(num_args = 0, default_missing_value = "true")]
    no_auth: Option<bool>,
    /// A name under which callers reach the daemon, besides localhost
    #[arg(
        global = true,
        long = "allow-host",
        value_name = "NAME",
        env = "KDENLIVE_MCP_ALLOW_HOSTS",
        value_delimiter = ','
    )]
    allow_hosts: Vec<String>,
    /// Holds the token, recovery copies and jobs [default: the platform's state folder]
    #[arg(global = true, long, value_name = "DIR", env = "KDENLIVE_MCP_STATE_DIR")]
    state_dir: Option<PathBuf>,
    /// [default: on PATH, or inside Kdenlive]
    #[arg(global = true, long, value_name = "PROGRAM", env = "KDENLIVE_MCP_MELT")]
    melt: Option<PathBuf>,
    /// ffprobe must be beside it [default: on PATH]
    #[arg(global = true, long, value_name = "PROGRAM", env = "KDENLIVE_MCP_FFMPEG")]
    ffmpeg: Option<PathBuf>,
    /// Kdenlive's share/kdenlive folder, for its effect definitions [default: the usual places]
    #[arg(global = true, long, value_name = "DIR", env = "KDENLIVE_MCP_KDENLIVE_DATA")]
    kdenlive_data: Option<PathBuf>,
    /// error, warn, info or debug [default: info]
    #[arg(global = true, long, value_name = "LEVEL", env = "KDENLIVE_MCP_LOG")]
    log: Option<String>,
    /// Log one JSON object a line
    #[arg(global = true, long, env = "KDENLIVE_MCP_LOG_JSON", value_parser = FalseyValueParser::new())]
    #[arg(num_args = 0, default_missing_value = "true")]
    log_json: Option<bool>,
    /// Sets a limit, such as history_depth=20
    #[arg(
        global = true,
        long = "limit",
        value_name = "NAME=NUMBER",
        env = "KDENLIVE_MCP_LIMITS",
        value_delimiter = ','
    )]
    #[serde(skip)]
    limit_flags: Vec<String>,
    #[arg(skip)]
    limits: toml::Table,
}

pub struct Settings {
    pub roots: Vec<PathBuf>,
    pub listen: SocketAddr,
    pub path_map: Vec<PathMap>,
    pub no_auth: bool,
    pub allow_hosts: Vec<String>,
    pub state_folder: PathBuf,
    pub programs: Programs,
    pub kdenlive_data: Option<PathBuf>,
    pub log: tracing::Level,
    pub log_json: bool,
    pub limits: Limits,
}

impl Settings {
    pub fn load(flags: Flags) -> Outcome<Self> {
        let read = |path: &PathBuf| read_file(path).map_err(|cause| format!("{}: {cause}", path.display()));
        let file = flags.config.as_ref().map(read).transpose()?.unwrap_or_default();
        fn either<T>(first: Vec<T>, second: Vec<T>) -> Vec<T> {
            if first.is_empty() { second } else { first }
        }
        let mut limits = file.limits;
        for limit in &flags.limit_flags {
            limits.extend(limit.parse::<toml::Table>().map_err(|_| format!("--limit {limit}: write NAME=NUMBER"))?);
        }
        let listed = std::env::var_os("KDENLIVE_MCP_ROOTS").unwrap_or_default();
        let listed = std::env::split_paths(&listed);
        let usual_state = || Some(dirs::state_dir().or_else(dirs::data_local_dir)?.join(env!("CARGO_PKG_NAME")));
        Ok(Self {
            roots: either(
                flags.roots,
                either(listed.filter(|root| !root.as_os_str().is_empty()).collect(), file.roots),
            ),
            listen: flags.listen.or(file.listen).unwrap_or((Ipv4Addr::LOCALHOST, 8765).into()),
            path_map: either(flags.path_map, file.path_map),
            no_auth: flags.no_auth.or(file.no_auth).unwrap_or(false),
            allow_hosts: either(flags.allow_hosts, file.allow_hosts),
            state_folder: flags
                .state_dir
                .or(file.state_dir)
                .or_else(usual_state)
                .ok_or("there is no home folder; give --state-dir")?,
            programs: Programs { melt: flags.melt.or(file.melt), ffmpeg: flags.ffmpeg.or(file.ffmpeg) },
            kdenlive_data: flags.kdenlive_data.or(file.kdenlive_data),
            log: flags.log.or(file.log).as_deref().unwrap_or("info").parse()?,
            log_json: flags.log_json.or(file.log_json).unwrap_or(false),
            limits: limits.try_into().map_err(|cause| format!("limits: {cause}"))?,
        })
    }

    /// Never a flag or a key of the file: the first shows in `ps`, and the second gets shared.
    pub fn token(&self) -> Outcome<String> {
        let token = match std::env::var(TOKEN_VARIABLE) {
            Ok(token) if !token.is_empty() => token,
            _ => load_token(&self.state_folder).map_err(|cause| {
                format!(
                    "no token can be kept in {}: {cause}; give --state-dir or {TOKEN_VARIABLE}",
                    self.state_folder.display()
                )
            })?,
        };
        let is_sendable = !token.is_empty() && token.bytes().all(|byte| byte.is_ascii_graphic());
        is_sendable.then_some(token).ok_or_else(|| "the token must be printable ASCII without spaces".into())
    }
}

/// Folders in the file are relative to the file.
fn read_file(path: &Path) -> Outcome<Flags> {
    let mut file: Flags = toml::from_str(&std::fs::read_to_string(path)?)?;
    for folder in file.roots.iter_mut().chain(&mut file.state_dir).chain(&mut file.kdenlive_data) {
        *folder = path.parent().unwrap_or(Path::new("")).join(&folder);
    }
    Ok(file)
}
