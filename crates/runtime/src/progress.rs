//! How libraries report long work without printing.

/// Told of long work, from any thread. One task runs at a time.
pub trait Progress: Sync {
    /// A task begins; `total` is the sum of the amounts to come, where that is known.
    fn start(&self, _task: &str, _total: Option<u64>) {}
    fn advance(&self, _amount: u64) {}
    fn finish(&self) {}
    /// Something that the user should know now, and not only from the closing summary.
    fn note(&self, _message: &str) {}
    /// Whether the user has asked for the work to stop.
    fn interrupted(&self) -> bool {
        false
    }
}

/// Ignores all progress.
#[derive(Clone, Copy, Debug, Default)]
pub struct Silent;

impl Progress for Silent {}
