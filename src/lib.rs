//! Edits saved Kdenlive projects for AI agents (MCP) and scripts (REST), keeping every untouched
//! byte and everything in sync.
//!
//! The product is the `kdenlive-mcp` program; `docs/architecture.md` is the map of these modules.

mod bounded;
mod catalog;
mod cli;
mod edit;
mod error;
mod http;
mod jobs;
mod limits;
mod media;
mod program;
mod project;
mod render;
mod schema;
mod store;
mod time;
mod tools;
mod view;
mod xml;

pub use cli::run;
