mod daemon;
pub mod film;
pub mod kdenlive;
pub mod mcp;
pub mod recipe;
pub mod reference;
mod session;
pub mod sound;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

pub use daemon::{Daemon, Folder, TOKEN, command};
pub use serde_json::{Value, json};
pub use session::{Session, are_linked, list, number, text};

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// An operation: `op!(split_clip, clipId: "clip1", offset: 5)`.
macro_rules! op {
    ($type:ident $(, $field:tt: $value:expr)*) => {
        serde_json::json!({"type": stringify!($type) $(, stringify!($field): $value)*})
    };
}
pub(crate) use op;

pub fn ranges(ranges: &[(i64, i64)]) -> Value {
    ranges.iter().map(|(start, end)| json!({"start": start, "end": end})).collect()
}

#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(30);
    while !holds() {
        assert!(Instant::now() < deadline, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Runs a program that must succeed, and gives what it printed.
#[track_caller]
pub fn run(command: &mut std::process::Command) -> Vec<u8> {
    let output = command.output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr[output.stderr.len().saturating_sub(1500)..]);
    assert!(output.status.success(), "{command:?}: {said}");
    output.stdout
}

/// Seeded numbers (SplitMix64).
pub struct Dice(pub u64);

impl Dice {
    pub fn below(&mut self, bound: i64) -> i64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % bound.max(1) as u64) as i64
    }

    /// Up to `most` ranges inside `0..duration`, in order.
    pub fn ranges(&mut self, duration: i64, most: i64) -> Vec<(i64, i64)> {
        let mut edges: Vec<_> = (0..2 + 2 * self.below(most)).map(|_| self.below(duration + 1)).collect();
        edges.sort_unstable();
        let found: Vec<_> = edges.chunks(2).map(|pair| (pair[0], pair[1])).filter(|(start, end)| start < end).collect();
        if found.is_empty() { vec![(0, 1)] } else { found }
    }
}
