//! Tests of the real binary, as its callers meet it. Those that need more than Rust are ignored by
//! default; `docs/testing.md` says how to run them.

mod access;
mod architecture;
mod cuts;
mod editor;
mod flow;
mod following;
mod hearing;
mod importing;
mod interface;
mod opening;
mod programs;
mod properties;
mod real_projects;
mod recovery;
mod saving;
mod soak;
mod support;
mod system;
mod verbs;
