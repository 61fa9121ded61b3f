//! Long parallel work, with progress.

use rayon::prelude::*;
use runtime::Progress;

use crate::{Result, error::proceed};

/// The items whose results are gathered at a time, so that the results of all are never held twice.
const ROUND: usize = 1 << 14;

/// Maps the items `size` at a time on all threads, until the user interrupts. `work` gives a result for each item.
pub(crate) fn in_batches<T: Sync, U: Send>(
    task: &str,
    items: &[T],
    size: usize,
    progress: &dyn Progress,
    work: impl Fn(&[T]) -> Vec<U> + Sync,
) -> Result<Vec<U>> {
    progress.start(task, Some(items.len() as u64));
    let batch = |batch: &[T]| {
        proceed(progress)?;
        let done = work(batch);
        progress.advance(batch.len() as u64);
        Ok(done)
    };
    let mut all = Vec::with_capacity(items.len());
    let outcome = items.chunks(ROUND.next_multiple_of(size)).try_for_each(|round| {
        let batches: Vec<Vec<U>> = round.par_chunks(size).with_max_len(1).map(batch).collect::<Result<_>>()?;
        all.extend(batches.into_iter().flatten());
        Ok(())
    });
    progress.finish();
    outcome.map(|()| all)
}
