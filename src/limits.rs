//! Every limit that can be configured. Past one, a call is refused at once.

use std::time::Duration;

use serde::Deserialize;

use crate::xml::XmlLimits;

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub project_bytes: u64,
    pub project_elements: usize,
    pub project_depth: u8,
    /// Of all open projects' files together.
    pub total_bytes: u64,
    /// How long a session must be idle before another may take its place.
    pub idle_seconds: u64,
    /// How many revisions back a session can go.
    pub history_depth: usize,
    pub body_bytes: usize,
    pub requests_per_second: u32,
    pub connections: u16,
    /// How long a client may take to send a request's head, and again its body, or to take a reply.
    pub client_seconds: u16,
    /// Renders and long analyses that are waiting or running.
    pub jobs: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            project_bytes: 64 << 20,
            project_elements: 2_000_000,
            project_depth: 128,
            total_bytes: 1 << 30,
            idle_seconds: 30 * 60,
            history_depth: 100,
            body_bytes: 4 << 20,
            requests_per_second: 20_000,
            connections: 512,
            client_seconds: 30,
            jobs: 16,
        }
    }
}

impl Limits {
    pub fn xml(&self) -> XmlLimits {
        XmlLimits { elements: self.project_elements, depth: self.project_depth.into() }
    }

    pub fn client_time(&self) -> Duration {
        Duration::from_secs(self.client_seconds.into())
    }
}
