//! Everything on stderr: a progress bar on a terminal, occasional lines in a log, notes, and the closing words.
//! Also the signals that ask the work to stop.

use std::{
    io::{IsTerminal, Write, stderr},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
    thread,
    time::{Duration, Instant},
};

use indicatif::{ProgressBar, ProgressStyle};
use signal_hook::consts::{SIGINT, SIGTERM};
use stages::{Error, Progress, Summary, units};

const TICK: Duration = Duration::from_millis(100);
/// A task shorter than this shows no bar.
const BAR_DELAY: Duration = Duration::from_millis(400);
const FIRST_LINE: Duration = Duration::from_secs(10);
/// The time between the lines of a log doubles up to this.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// How long the work may take to save and stop after a signal. Outputs appear by rename, so leaving is always safe.
const GRACE: Duration = Duration::from_millis(1700);

struct Task {
    name: String,
    total: Option<u64>,
    started: Instant,
    next_line: Duration,
    bar: Option<ProgressBar>,
}

impl Drop for Task {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}

pub struct Console {
    quiet: bool,
    started: Instant,
    task: Mutex<Option<Task>>,
    done: AtomicU64,
    /// The number of the signal received, or 0.
    signal: Arc<AtomicUsize>,
}

impl Console {
    /// Takes over SIGINT and SIGTERM, and starts the thread that draws. Both last as long as the process.
    pub fn start(quiet: bool) -> &'static Self {
        let (task, done, signal) = Default::default();
        let console = &*Box::leak(Box::new(Self { quiet, started: Instant::now(), task, done, signal }));
        for signal in [SIGINT, SIGTERM] {
            signal_hook::flag::register_usize(signal, console.signal.clone(), signal as usize)
                .expect("these signals can be caught");
        }
        // Past a limit on file sizes, a write should fail with a message, and not kill the process.
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Arc::default()).expect("this signal can be caught");
        thread::spawn(|| console.watch());
        console
    }

    fn watch(&self) {
        let terminal = stderr().is_terminal();
        while !self.interrupted() {
            thread::sleep(TICK);
            if let Some(task) = self.task().as_mut().filter(|_| !self.quiet) {
                task.show(self.done.load(Relaxed), terminal);
            }
        }
        thread::sleep(GRACE);
        self.complain(&Error::Interrupted);
        std::process::exit(self.signal_status().into());
    }

    /// The exit status that shells expect after the signal received.
    pub fn signal_status(&self) -> u8 {
        128 + self.signal.load(Relaxed) as u8
    }

    pub fn complain(&self, error: &Error) {
        self.finish();
        say(&format!("error: {error}"));
    }

    /// A dry run has no other output, so it speaks even when quiet.
    pub fn conclude(&self, summary: &Summary, dry_run: bool) {
        self.finish();
        if dry_run || !self.quiet {
            summary.lines.iter().for_each(|line| say(line));
        }
        if !dry_run && !self.quiet {
            say(&format!("Done in {}", units::duration(self.started.elapsed().as_secs_f64())));
        }
    }

    fn task(&self) -> MutexGuard<'_, Option<Task>> {
        self.task.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Task {
    fn show(&mut self, done: u64, terminal: bool) {
        let elapsed = self.started.elapsed();
        let share = share(done, self.total);
        let state = || progress(done, self.total, elapsed);
        if terminal && elapsed >= BAR_DELAY {
            let template = if share.is_some() { "{prefix} [{bar:30}] {msg}" } else { "{prefix}: {msg}" };
            let bar = self.bar.get_or_insert_with(|| {
                let style = ProgressStyle::with_template(template).expect("the template is valid");
                ProgressBar::new(1000).with_style(style.progress_chars("=> ")).with_prefix(self.name.clone())
            });
            bar.set_position((1000.0 * share.unwrap_or(0.0)) as u64);
            bar.set_message(state());
        } else if !terminal && elapsed >= self.next_line {
            say(&format!("{}: {}", self.name, state()));
            self.next_line = elapsed + elapsed.min(LONGEST_SILENCE);
        }
    }
}

fn share(done: u64, total: Option<u64>) -> Option<f64> {
    total.map(|total| (done as f64 / total.max(1) as f64).min(1.0))
}

/// How far a task has come, in words.
pub fn progress(done: u64, total: Option<u64>, elapsed: Duration) -> String {
    match share(done, total) {
        Some(share) if share > 0.0 => {
            let left = units::duration((elapsed.as_secs_f64() * (1.0 - share) / share).ceil());
            format!("{:.0}%, about {left} left", (100.0 * share).floor())
        }
        Some(_) => "starting".to_owned(),
        None => format!("{} so far", units::grouped(done)),
    }
}

impl Progress for Console {
    fn start(&self, task: &str, total: Option<u64>) {
        let mut current = self.task();
        self.done.store(0, Relaxed);
        *current =
            Some(Task { name: task.to_owned(), total, started: Instant::now(), next_line: FIRST_LINE, bar: None });
    }

    fn advance(&self, amount: u64) {
        self.done.fetch_add(amount, Relaxed);
    }

    fn finish(&self) {
        *self.task() = None;
    }

    fn note(&self, message: &str) {
        if self.quiet {
            return;
        }
        match self.task().as_ref().and_then(|task| task.bar.as_ref()) {
            Some(bar) => bar.suspend(|| say(message)),
            None => say(message),
        }
    }

    fn interrupted(&self) -> bool {
        self.signal.load(Relaxed) != 0
    }
}

/// Names from users' files reach the terminal as text. A log that cannot be written must not stop the work.
fn say(text: &str) {
    let lines: String = text.lines().map(|line| units::printable(line) + "\n").collect();
    let _ = stderr().write_all(lines.as_bytes());
}
