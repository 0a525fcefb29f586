//! Pictures for the caller to look at, drawn with an embedded font and nothing installed.

mod canvas;
mod sheet;
mod timeline;

pub use sheet::{contact_sheet, tile_side};
pub use timeline::TimelinePicture;
