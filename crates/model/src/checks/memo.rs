//! The last few results of some costly, pure work, for the neighbouring hits that need the same.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, PoisonError},
};

pub(super) struct Memo<K, V> {
    recent: Mutex<VecDeque<(K, Arc<V>)>>,
    most: usize,
}

impl<K: PartialEq, V> Memo<K, V> {
    pub fn new(most: usize) -> Self {
        Self { recent: Mutex::default(), most }
    }

    /// Two threads may both do the work. To wait for the other could deadlock, since the work is parallel itself.
    pub fn get(&self, key: K, work: impl FnOnce() -> V) -> Arc<V> {
        let recent = || self.recent.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some((_, value)) = recent().iter().find(|entry| entry.0 == key) {
            return value.clone();
        }
        let value = Arc::new(work());
        let mut recent = recent();
        recent.push_front((key, value.clone()));
        recent.truncate(self.most);
        value
    }
}
