//! Accepting connections, within limits, until told to stop.

use std::sync::Arc;
use std::time::Duration;

use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::server::graceful::GracefulShutdown;
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use tokio_io_timeout::TimeoutWriter;

use super::{Access, router};
use crate::tools::App;

/// How long calls under way get to finish, once the daemon is to stop.
const DRAIN_TIME: Duration = Duration::from_secs(8);

pub async fn serve(listener: TcpListener, app: Arc<App>, access: Access, stop: impl Future<Output = ()>) {
    let limits = app.store.limits;
    let service = TowerToHyperService::new(router(app, access));
    let (room, connections) = (Arc::new(Semaphore::new(limits.connections.into())), GracefulShutdown::new());
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(limits.client_time());

    let accepting = async {
        while let Ok(place) = room.clone().acquire_owned().await {
            let stream = match listener.accept().await {
                Ok((stream, _)) => stream,
                Err(cause) => {
                    tracing::warn!(%cause, "cannot accept a connection");
                    tokio::time::sleep(Duration::from_millis(100)).await;
                    continue;
                }
            };
            let _ = stream.set_nodelay(true);
            let mut stream = TimeoutWriter::new(stream);
            stream.set_timeout(Some(limits.client_time()));
            let connection = connections.watch(http.serve_connection(TokioIo::new(Box::pin(stream)), service.clone()));
            tokio::spawn(async move {
                if let Err(cause) = connection.await {
                    tracing::debug!(%cause, "a connection broke off");
                }
                drop(place);
            });
        }
    };
    tokio::select! {
        () = accepting => {}
        () = stop => {}
    }
    drop(listener);
    if tokio::time::timeout(DRAIN_TIME, connections.shutdown()).await.is_err() {
        tracing::warn!("stopped with calls still under way");
    }
}
