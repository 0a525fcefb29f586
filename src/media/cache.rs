//! Results for files, kept until the file changes or newer results push them out.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::sync::Arc;

use cap_std::time::SystemTime;
use parking_lot::Mutex;

use crate::error::Result;
use crate::store::Confined;

const BUDGET_BYTES: usize = 64 << 20;
/// What an entry costs besides its value, roughly; it also bounds how many there are to search.
const OVERHEAD_BYTES: usize = 32 << 10;

pub(super) struct Cache<K, V> {
    /// Least recently used first.
    entries: Mutex<VecDeque<Entry<K, V>>>,
}

struct Entry<K, V> {
    key: (PathBuf, u64, Option<SystemTime>, K),
    value: Arc<V>,
    bytes: usize,
}

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Self { entries: Mutex::default() }
    }
}

impl<K: PartialEq, V> Cache<K, V> {
    /// `compute` gives the value and its size in bytes.
    pub fn get(&self, file: &Confined, key: K, compute: impl FnOnce() -> Result<(V, usize)>) -> Result<Arc<V>> {
        let metadata = file.metadata().map_err(|cause| file.failure(cause))?;
        let key = (file.path().to_owned(), metadata.len(), metadata.modified().ok(), key);
        let mut entries = self.entries.lock();
        let entry = match entries.iter().rposition(|entry| entry.key == key).and_then(|index| entries.remove(index)) {
            Some(entry) => entry,
            None => {
                let (value, bytes) = parking_lot::MutexGuard::unlocked(&mut entries, compute)?;
                let mut total = entries.iter().map(|entry| entry.bytes).sum::<usize>() + bytes;
                while let Some(oldest) = entries.pop_front_if(|_| total > BUDGET_BYTES) {
                    total -= oldest.bytes;
                }
                Entry { key, value: Arc::new(value), bytes: bytes + OVERHEAD_BYTES }
            }
        };
        let value = entry.value.clone();
        entries.push_back(entry);
        Ok(value)
    }
}
