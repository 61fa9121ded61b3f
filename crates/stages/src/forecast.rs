//! What a dry run says of time and memory.

use std::{
    sync::atomic::{AtomicU64, Ordering::Relaxed},
    time::Instant,
};

use runtime::Progress;

use crate::{
    Context, Error, Result, Summary,
    budget::LEAST_BUDGET,
    units::{bytes, counted, duration},
};

/// A trial that lasts this many seconds is long enough to forecast from.
pub const TRIAL: f64 = 0.3;

#[derive(Clone, Copy, Debug, Default)]
pub struct Forecast {
    pub seconds: f64,
    /// The most heap, in bytes.
    pub memory: u64,
}

impl Forecast {
    /// With time that has been spent, and memory that is held beside.
    pub fn plus(self, seconds: f64, memory: u64) -> Self {
        Self { seconds: self.seconds + seconds, memory: self.memory + memory }
    }

    /// Of a stage that has found its needs within the budget, and makes do with what they leave.
    pub fn within(self, context: &Context) -> Self {
        let most = if context.memory < LEAST_BUDGET { u64::MAX } else { context.memory };
        Self { memory: self.memory.min(most), ..self }
    }

    pub fn summary(self, context: &Context) -> Summary {
        let mut summary = Summary::default();
        summary.say(format!("Time: about {} on {}", duration(self.seconds), counted(context.threads(), "thread")));
        summary.say(format!("Memory: up to {}, of the {} allowed", bytes(self.memory), bytes(context.memory)));
        summary.count("seconds", self.seconds).count("memory", self.memory);
        summary
    }

    /// Of a search, whose hits may take so many bytes besides, as far as the budget allows.
    pub fn summary_with_hits(self, for_hits: u64, context: &Context) -> Summary {
        let for_hits = for_hits.min(context.memory.saturating_sub(self.memory));
        let mut summary = self.plus(0.0, for_hits).within(context).summary(context);
        if for_hits > 0 {
            summary.say(format!("Of that, {} are needed only by a flood of hits", bytes(for_hits)));
        }
        summary.count("memory_for_hits", for_hits);
        summary
    }
}

/// The seconds that one pass would take, from its start. A pass whose length is not known is run to its end.
pub fn seconds_of(context: &Context, pass: impl FnOnce(&Context) -> Result<()>) -> Result<f64> {
    let trial = Trial { user: context.progress, started: Instant::now(), total: 0.into(), done: 0.into() };
    let outcome = pass(&Context { progress: &trial, dry_run: false, ..*context });
    let seconds = trial.started.elapsed().as_secs_f64();
    match outcome {
        Err(Error::Interrupted) => context.proceed().map(|()| seconds / trial.share_done()),
        outcome => outcome.map(|()| seconds),
    }
}

/// Interrupts a pass once enough of it has been timed.
struct Trial<'a> {
    user: &'a dyn Progress,
    started: Instant,
    total: AtomicU64,
    done: AtomicU64,
}

impl Trial<'_> {
    /// 0 where the total is not known.
    fn share_done(&self) -> f64 {
        let total = self.total.load(Relaxed);
        if total == 0 { 0.0 } else { self.done.load(Relaxed) as f64 / total as f64 }
    }
}

impl Progress for Trial<'_> {
    fn start(&self, _: &str, total: Option<u64>) {
        self.total.store(total.unwrap_or_default(), Relaxed);
        self.done.store(0, Relaxed);
    }

    fn advance(&self, amount: u64) {
        self.done.fetch_add(amount, Relaxed);
    }

    fn interrupted(&self) -> bool {
        self.user.interrupted() || self.share_done() > 0.0 && self.started.elapsed().as_secs_f64() > TRIAL
    }
}
