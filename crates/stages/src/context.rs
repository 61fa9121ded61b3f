//! What every stage runs with: threads, a memory budget, a seed and somewhere to report progress.

use std::num::NonZeroUsize;

use runtime::{Progress, Silent, simd};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

use crate::{Error, Result, units};

/// The share of the machine's memory, or its cgroup's, that is the default budget.
const MEMORY_SHARE: f64 = 0.75;
const DEFAULT_SEED: u64 = 1;
/// More than any one machine runs at once.
const MOST_THREADS: usize = 2048;

/// The options that every command takes.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Resources")]
#[serde(default, rename_all = "kebab-case")]
pub struct Resources {
    /// Threads to use [default: what the cgroup and the affinity mask allow]
    #[arg(long, global = true, value_name = "N")]
    pub threads: Option<NonZeroUsize>,
    /// Memory to stay within, such as 800M or 4G [default: three quarters of the machine's, or its cgroup's]
    #[arg(long, global = true, value_name = "SIZE", value_parser = units::parse_bytes)]
    #[schemars(extend("type" = ["string", "number"]))]
    pub memory: Option<u64>,
    /// Seed of everything random [default: 1]
    #[arg(long, global = true, value_name = "N")]
    pub seed: Option<u64>,
    /// Say what would be done, and write nothing
    #[arg(long, global = true)]
    pub dry_run: bool,
}

impl Resources {
    /// Runs `work` on a pool of the threads asked for.
    pub fn provide<T: Send>(
        &self,
        progress: &dyn Progress,
        work: impl FnOnce(&Context) -> Result<T> + Send,
    ) -> Result<T> {
        check_instruction_set()?;
        // The standard library heeds the cgroup's quota and the affinity mask.
        let threads = self.threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, usize::from);
        if threads > MOST_THREADS {
            return Err(Error::usage(format!(
                "--threads is {threads}, and the limit is {MOST_THREADS}; give the cores"
            )));
        }
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build()?;
        let memory = self.memory.unwrap_or_else(default_memory);
        let seed = self.seed.unwrap_or(DEFAULT_SEED);
        let context = Context { memory, reserved: 0, seed, dry_run: self.dry_run, progress };
        pool.install(|| work(&context))
    }
}

/// The surroundings of a running stage. Parallel work goes to the current rayon pool.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    /// The heap to stay within, in bytes, and what the stage has already taken of `--memory`.
    pub memory: u64,
    pub reserved: u64,
    pub seed: u64,
    /// Whether to say what would be done and write nothing.
    pub dry_run: bool,
    pub progress: &'a dyn Progress,
}

impl Default for Context<'_> {
    fn default() -> Self {
        Self { memory: default_memory(), reserved: 0, seed: DEFAULT_SEED, dry_run: false, progress: &Silent }
    }
}

impl Context<'_> {
    pub fn threads(&self) -> usize {
        rayon::current_num_threads()
    }

    /// The same context without progress, for work that is one step of a larger task.
    pub fn silent(&self) -> Context<'static> {
        Context {
            memory: self.memory,
            reserved: self.reserved,
            seed: self.seed,
            dry_run: self.dry_run,
            progress: &Silent,
        }
    }

    /// Progress that shows nothing, and still hears the user interrupt.
    pub(crate) fn unseen(&self) -> impl Progress {
        struct Unseen<'a>(&'a dyn Progress);
        impl Progress for Unseen<'_> {
            fn interrupted(&self) -> bool {
                self.0.interrupted()
            }
        }
        Unseen(self.progress)
    }

    /// Shows that some work is going on, which cannot say how far it is.
    pub(crate) fn during<T>(&self, task: &str, work: impl FnOnce() -> T) -> T {
        self.progress.start(task, None);
        let done = work();
        self.progress.finish();
        done
    }

    /// Fails if the user has asked for the work to stop.
    pub fn proceed(&self) -> Result<()> {
        if self.progress.interrupted() { Err(Error::Interrupted) } else { Ok(()) }
    }
}

fn check_instruction_set() -> Result<()> {
    match std::env::var_os(simd::VARIABLE) {
        Some(cap) if !cap.is_empty() && cap.to_str().and_then(simd::capped).is_none() => Err(Error::usage(format!(
            "{} is {cap:?}; unset it, or make it one of {}",
            simd::VARIABLE,
            simd::CAPS.join(", ")
        ))),
        _ => Ok(()),
    }
}

fn default_memory() -> u64 {
    let Ok(mut system) = System::new() else { return u64::MAX };
    system.refresh_memory();
    // The limit of the process's own cgroup, which under Slurm lies well below the root.
    let limit = sysinfo::get_current_pid().ok().and_then(|pid| {
        let nothing = ProcessRefreshKind::nothing().without_tasks();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, nothing);
        system.process(pid)?.cgroup_limits()
    });
    (limit.map_or(u64::MAX, |limit| limit.total_memory).min(system.total_memory()) as f64 * MEMORY_SHARE) as u64
}
