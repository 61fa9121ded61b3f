//! Runs a stage on threads of its own, while Python's thread shows the progress and listens for Ctrl-C.

use std::{
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicBool, AtomicU64, Ordering::Relaxed},
        mpsc::{self, RecvTimeoutError},
    },
    thread,
    time::{Duration, Instant},
};

use pyo3::{exceptions::PyRuntimeError, prelude::*};
use stages::{Context, Progress, Resources, Result, units::printable};

use crate::raise;

const TICK: Duration = Duration::from_millis(100);
/// How long work may take to stop. After that it is left to end in the background, and its result is dropped.
const GRACE: Duration = Duration::from_millis(500);

struct Task {
    name: String,
    total: Option<u64>,
    started: Instant,
}

/// What the work has reported, and Python is yet to show.
#[derive(Default)]
struct Board {
    task: Mutex<Option<Task>>,
    done: AtomicU64,
    notes: Mutex<Vec<String>>,
    is_interrupted: AtomicBool,
}

impl Progress for Board {
    fn start(&self, task: &str, total: Option<u64>) {
        let mut current = lock(&self.task);
        self.done.store(0, Relaxed);
        *current = Some(Task { name: task.to_owned(), total, started: Instant::now() });
    }

    fn advance(&self, amount: u64) {
        self.done.fetch_add(amount, Relaxed);
    }

    fn finish(&self) {
        *lock(&self.task) = None;
    }

    fn note(&self, message: &str) {
        lock(&self.notes).extend(message.lines().map(printable));
    }

    fn interrupted(&self) -> bool {
        self.is_interrupted.load(Relaxed)
    }
}

impl Board {
    /// Calls `display` with the new notes and a line on the present task.
    fn show(&self, display: &Bound<'_, PyAny>) -> PyResult<()> {
        let notes = std::mem::take(&mut *lock(&self.notes));
        let line = lock(&self.task).as_ref().map(|Task { name, total, started }| {
            format!("{name}: {}", epistream::progress(self.done.load(Relaxed), *total, started.elapsed()))
        });
        display.call1((notes, line)).map(drop)
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// [`watch`], on a pool of the threads asked for.
pub fn provide<T: Send + 'static>(
    display: &Bound<'_, PyAny>,
    resources: Resources,
    work: impl FnOnce(&Context) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    watch(display, move |progress| resources.provide(progress, work))
}

/// Other Python threads run meanwhile.
pub fn watch<T: Send + 'static>(
    display: &Bound<'_, PyAny>,
    work: impl FnOnce(&dyn Progress) -> Result<T> + Send + 'static,
) -> PyResult<T> {
    let py = display.py();
    let board = Arc::new(Board::default());
    let (sender, receiver) = mpsc::channel();
    let progress = Arc::clone(&board);
    thread::Builder::new().spawn(move || _ = sender.send(work(&*progress)))?;
    let receiver = Mutex::new(receiver);
    let wait = |time| py.detach(|| lock(&receiver).recv_timeout(time));
    loop {
        let received = wait(TICK);
        if let Err(error) = py.check_signals().and_then(|()| board.show(display)) {
            board.is_interrupted.store(true, Relaxed);
            let _ = wait(GRACE);
            return Err(error);
        }
        match received {
            Ok(outcome) => return outcome.map_err(raise),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => {
                return Err(PyRuntimeError::new_err("epistream met a fault of its own; please report it"));
            }
        }
    }
}
