//! Keeps what is slow to make from a regex: a suite's thousands of checks use the same few.

use std::collections::HashMap;
use std::sync::Arc;

const MAX_ENTRIES: usize = 1024;

/// Values by the text that they were made from. It starts afresh when it is full.
pub(super) struct Cache<T>(HashMap<String, Arc<T>>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

impl<T> Cache<T> {
    pub(super) fn get_or_make<E>(
        &mut self,
        text: &str,
        make: impl FnOnce(&str) -> Result<T, E>,
    ) -> Result<Arc<T>, E> {
        if let Some(value) = self.0.get(text) {
            return Ok(Arc::clone(value));
        }
        let value = Arc::new(make(text)?);
        if self.0.len() == MAX_ENTRIES {
            self.0.clear();
        }
        self.0.insert(text.to_owned(), Arc::clone(&value));
        Ok(value)
    }
}
