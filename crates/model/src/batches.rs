//! Long parallel work, with progress.

use rayon::prelude::*;
use runtime::Progress;

use crate::{Result, error::proceed};

/// Maps the items `size` at a time on all threads, until the user interrupts. `work` gives a result for each item.
pub(crate) fn in_batches<T: Sync, U: Send>(
    task: &str,
    items: &[T],
    size: usize,
    progress: &dyn Progress,
    work: impl Fn(&[T]) -> Vec<U> + Sync,
) -> Result<Vec<U>> {
    progress.start(task, Some(items.len() as u64));
    let batches = items.par_chunks(size).with_max_len(1).map(|batch| {
        proceed(progress)?;
        let done = work(batch);
        progress.advance(batch.len() as u64);
        Ok(done)
    });
    let batches: Result<Vec<Vec<U>>> = batches.collect();
    progress.finish();
    Ok(batches?.into_iter().flatten().collect())
}
