//! Long lists, a page at a time.

use crate::error::{Result, error};

/// Where a page starts, and how many items it may hold.
#[derive(Clone, Copy)]
pub(super) struct Page {
    pub start: usize,
    pub size: usize,
    /// The cursor is good only while the list is the same.
    revision: u64,
}

impl Page {
    pub fn new(cursor: Option<&str>, size: usize, revision: u64) -> Result<Self> {
        let Some(cursor) = cursor else { return Ok(Self { start: 0, size, revision }) };
        let fields = cursor
            .split_once('.')
            .and_then(|(made, start)| Some((made.parse::<u64>().ok()?, start.parse::<u32>().ok()?)));
        match fields {
            Some((made, start)) if made == revision => Ok(Self { start: start as usize, size, revision }),
            Some(_) => Err(error!(RevisionConflict, "cursor: the project has changed since; start again without it")),
            None => {
                Err(error!(InvalidArgument, "cursor: give the nextCursor of the page before").with("field", "cursor"))
            }
        }
    }

    pub fn of<I: IntoIterator>(self, items: I) -> impl Iterator<Item = I::Item> {
        items.into_iter().skip(self.start).take(self.size)
    }

    /// The cursor of the next page of a list of `total` items, if there is one.
    pub fn next(self, total: usize) -> Option<String> {
        (self.start + self.size < total).then(|| format!("{}.{}", self.revision, self.start + self.size))
    }
}
