//! The command line.

mod daemon;
mod sample;
mod settings;

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use clap::{Parser, Subcommand};

use self::settings::{Flags, Settings};
use crate::catalog::Catalog;
use crate::program::{Program, confinement};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

/// Edits saved Kdenlive projects for AI agents (MCP) and scripts (REST).
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    flags: Flags,
}

#[derive(Subcommand)]
enum Command {
    /// Serve MCP at /mcp and REST at /v1 (the default)
    Serve,
    /// Serve MCP over standard input and output
    Stdio,
    /// Print the access token
    Token,
    /// Print the OpenAPI document
    Openapi,
    /// Exit with 0 if the daemon at --listen answers
    Health,
    /// Tell which optional programs were found, and what they enable
    Doctor,
}

/// Runs the program with the process's own arguments.
pub fn run() -> ExitCode {
    let Cli { command, flags } = Cli::parse();
    let outcome = Settings::load(flags).and_then(|settings| match command.unwrap_or(Command::Serve) {
        Command::Serve => daemon::serve(&settings),
        Command::Stdio => daemon::stdio(&settings),
        Command::Token => print(&(settings.token()? + "\n")),
        Command::Openapi => print(&crate::http::openapi_json()?),
        Command::Health => health(&settings),
        Command::Doctor => print(&doctor(&settings)),
    });
    outcome.map_or_else(
        |cause| {
            eprintln!("{}: {cause}", env!("CARGO_PKG_NAME"));
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

/// Unlike `print!`, this does not panic when the reader has gone.
fn print(text: &str) -> Outcome {
    Ok(std::io::stdout().write_all(text.as_bytes())?)
}

#[tokio::main(flavor = "current_thread")]
async fn health(settings: &Settings) -> Outcome {
    let client = reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(3)).build()?;
    client.get(format!("{}/healthz", daemon::local_url(settings.listen))).send().await?.error_for_status()?;
    print("ok\n")
}

fn doctor(settings: &Settings) -> String {
    let program = |program: Program| match settings.programs.find(program) {
        Ok(path) => format!("found    {}: {}, for {}\n", program.name(), path.display(), program.enables()),
        Err(missing) => format!("missing  {missing}\n"),
    };
    let effects = match Catalog::new(settings.kdenlive_data.clone()).folder() {
        Some(folder) => format!("found    Kdenlive's effect definitions: {}, for all its effects", folder.display()),
        None => {
            "missing  Kdenlive's effect definitions, needed for effects other than Volume, Transform and the fades; \
                 install Kdenlive, or set KDENLIVE_MCP_KDENLIVE_DATA"
                .to_owned()
        }
    };
    let programs: String = Program::ALL.map(program).concat();
    format!(
        "{programs}{effects}\n\nPrograms are confined: {}\nState folder: {}\n",
        confinement(),
        settings.state_folder.display()
    )
}
