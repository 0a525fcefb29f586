//! Starting and stopping the daemon.

use std::io::IsTerminal;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

use super::settings::Settings;
use super::{Outcome, print, sample};
use crate::http::{self, Access};
use crate::store::{Roots, Store};
use crate::tools::App;

/// With the time that writing takes, an edit is on disk within two seconds.
const RECOVERY_INTERVAL: Duration = Duration::from_millis(750);

pub fn serve(settings: &Settings) -> Outcome {
    if settings.no_auth && !settings.listen.ip().is_loopback() {
        return Err("--no-auth is accepted on a loopback address only".into());
    }
    let token = (!settings.no_auth).then(|| settings.token()).transpose()?;
    let own_address = Some(settings.listen.ip()).filter(|ip| !ip.is_unspecified()).map(|ip| ip.to_string());
    let access = Access { token, hosts: settings.allow_hosts.iter().cloned().chain(own_address).collect() };
    run(settings, async |app| {
        let stop = stop_signal(app.clone())?;
        let listener = TcpListener::bind(settings.listen).await;
        let listener =
            listener.map_err(|cause| format!("cannot listen on {}: {cause}; try --listen", settings.listen))?;
        let url = local_url(listener.local_addr()?);
        let mut greeting = format!("Listening on {url}  (MCP at /mcp, REST at /v1, API page at /docs)\n");
        if settings.roots.is_empty() {
            greeting += &sample::invitation(&url, &app.store.roots, settings);
        }
        // Whoever started the daemon need not be listening.
        let _ = print(&greeting);
        http::serve(listener, app, access, stop).await;
        Ok(())
    })
}

pub fn stdio(settings: &Settings) -> Outcome {
    run(settings, async |app| {
        tokio::select! {
            () = stop_signal(app.clone())? => Ok(()),
            served = http::serve_stdio(app) => Ok(served?),
        }
    })
}

/// Runs `transport` with recovery copies kept up to date, and leaves no job or unsaved edit behind.
fn run(settings: &Settings, transport: impl AsyncFnOnce(Arc<App>) -> Outcome) -> Outcome {
    start_logging(settings);
    let folders = if settings.roots.is_empty() { vec![sample::unpack()?] } else { settings.roots.clone() };
    let store =
        Store::new(Roots::open(&folders, settings.path_map.clone())?, settings.state_folder.clone(), settings.limits);
    store.prepare_recovery().map_err(|cause| {
        format!("unsaved edits cannot be kept in {}: {cause}; give --state-dir", settings.state_folder.display())
    })?;
    let app = Arc::new(App::new(store, settings.programs.clone(), settings.kdenlive_data.clone()));

    let keeper = app.clone();
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(RECOVERY_INTERVAL);
            keeper.store.update_recovery_copies();
        }
    });
    // A thread for each connection, so that calls that wait cannot crowd out those that work.
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    let runtime = builder.max_blocking_threads(usize::from(settings.limits.connections) + 16).enable_all().build()?;
    let outcome = runtime.block_on(transport(app.clone()));
    app.jobs.stop_all();
    runtime.shutdown_background();
    app.store.update_recovery_copies();
    outcome
}

/// Ends at SIGTERM, Ctrl-C or a closed terminal, with the jobs stopped, so that calls that wait on them return.
fn stop_signal(app: Arc<App>) -> std::io::Result<impl Future<Output = ()>> {
    #[cfg(unix)]
    let (mut terminate, mut hang_up) = {
        use tokio::signal::unix::{SignalKind, signal};
        // A handler would undo nohup, which leaves the daemon no terminal to write to.
        let closed = if std::io::stderr().is_terminal() { SignalKind::hangup() } else { SignalKind::terminate() };
        (signal(SignalKind::terminate())?, signal(closed)?)
    };
    #[cfg(windows)]
    let (mut terminate, mut hang_up) =
        (tokio::signal::windows::ctrl_shutdown()?, tokio::signal::windows::ctrl_close()?);
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = hang_up.recv() => {}
            _ = tokio::signal::ctrl_c() => {}
        }
        tracing::info!("stopping");
        app.jobs.stop_all();
    })
}

fn start_logging(settings: &Settings) {
    // Ours alone: libraries log whole requests, and complain of bad input that the caller is told of.
    let filter = Targets::new().with_target(env!("CARGO_CRATE_NAME"), settings.log);
    let lines =
        tracing_subscriber::fmt::layer().with_writer(std::io::stderr).with_target(false).log_internal_errors(false);
    let lines =
        if settings.log_json { lines.json().boxed() } else { lines.with_ansi(std::io::stderr().is_terminal()).boxed() };
    tracing_subscriber::registry().with(lines).with(filter).init();
}

/// Where this machine reaches a daemon that listens on `address`.
pub fn local_url(mut address: SocketAddr) -> String {
    match address.ip() {
        IpAddr::V4(Ipv4Addr::UNSPECIFIED) => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(Ipv6Addr::UNSPECIFIED) => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        _ => {}
    }
    format!("http://{address}")
}
