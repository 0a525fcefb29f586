//! Who may call, and how much: the same checks for every transport.

use std::net::IpAddr;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, HttpBody};
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::Next;
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use subtle::ConstantTimeEq;

use crate::error::{Result, ensure, error};
use crate::limits::Limits;

pub struct Access {
    /// None lets everyone in.
    pub token: Option<String>,
    /// The names under which the daemon may be reached, besides those of loopback.
    pub hosts: Vec<String>,
}

pub(super) struct Guard {
    access: Access,
    limits: Limits,
    /// When the current second began, and the requests in it.
    rate: Mutex<(Instant, u32)>,
}

impl Guard {
    pub fn new(access: Access, limits: Limits) -> Self {
        Self { access, limits, rate: Mutex::new((Instant::now(), 0)) }
    }

    fn is_own(&self, authority: &Authority) -> bool {
        let host = authority.host().trim_matches(['[', ']']);
        let is_loopback =
            host.eq_ignore_ascii_case("localhost") || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
        let is_allowed = self
            .access
            .hosts
            .iter()
            .any(|allowed| [host, authority.as_str()].iter().any(|name| allowed.eq_ignore_ascii_case(name)));
        (is_loopback || is_allowed) && !authority.as_str().contains('@')
    }

    /// A foreign Host is a web page that has rebound its name to us; a foreign Origin is one that calls across sites.
    fn check_host(&self, request: &Request) -> Result<()> {
        let mut hosts = request.headers().get_all(header::HOST).iter();
        let host =
            hosts.next().filter(|_| hosts.next().is_none()).and_then(|host| Authority::try_from(host.as_bytes()).ok());
        let host =
            host.filter(|host| self.is_own(host) && request.uri().authority().is_none_or(|target| target == host));
        let host = host
            .ok_or_else(|| error!(ForbiddenHost, "the Host header is not a name of this daemon; see --allow-host"))?;
        let is_same_site = |origin: &axum::http::HeaderValue| {
            let authority =
                origin.to_str().ok().and_then(|it| it.strip_prefix("http://").or(it.strip_prefix("https://")));
            let authority = authority.and_then(|authority| authority.parse::<Authority>().ok());
            authority.is_some_and(|origin| self.is_own(&origin) && origin.port_u16() == host.port_u16())
        };
        ensure!(
            request.headers().get_all(header::ORIGIN).iter().all(is_same_site),
            ForbiddenHost,
            "calls from other sites' pages are refused"
        );
        Ok(())
    }

    fn check_token(&self, headers: &HeaderMap) -> Result<()> {
        let Some(token) = &self.access.token else { return Ok(()) };
        let given = headers.get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
        let given =
            given.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map_or("", |(_, given)| given.trim());
        let matches = bool::from(given.as_bytes().ct_eq(token.as_bytes()));
        ensure!(
            matches,
            Unauthorized,
            "send the header Authorization: Bearer TOKEN; `kdenlive-mcp token` prints the token"
        );
        Ok(())
    }

    fn check_rate(&self) -> Result<()> {
        let (began, count) = &mut *self.rate.lock();
        if began.elapsed() >= Duration::from_secs(1) {
            (*began, *count) = (Instant::now(), 0);
        }
        *count = count.saturating_add(1);
        let limit = self.limits.requests_per_second;
        ensure!(*count <= limit, Busy, "more than {limit} requests came in one second; try again in a moment");
        Ok(())
    }
}

pub(super) async fn check_host(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Result<Response> {
    guard.check_host(&request)?;
    Ok(next.run(request).await)
}

/// Strangers are turned away before they can use up the rate or send a body.
pub(super) async fn admit(State(guard): State<Arc<Guard>>, request: Request, next: Next) -> Result<Response> {
    guard.check_token(request.headers())?;
    guard.check_rate()?;
    let (limit, (head, body)) = (guard.limits.body_bytes, request.into_parts());
    let too_large = || error!(InputLimit, "the request's body is broken off, or larger than {limit} bytes");
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let Ok(bytes) = tokio::time::timeout(guard.limits.client_time(), axum::body::to_bytes(body, limit)).await else {
        let late = error!(InputLimit, "the request's body took over {} seconds to arrive", guard.limits.client_seconds);
        return Ok((StatusCode::REQUEST_TIMEOUT, late).into_response());
    };
    Ok(next.run(Request::from_parts(head, Body::from(bytes.map_err(|_| too_large())?))).await)
}
