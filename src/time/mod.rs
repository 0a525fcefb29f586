//! Frames, ranges and rates. The only place where MLT's inclusive ends meet half-open ranges.

mod clock;
mod frame;
mod map;

pub use clock::{Fps, decimal};
pub use frame::{Frame, Frames, Length, Offset, Range};
pub use map::TimeMap;
