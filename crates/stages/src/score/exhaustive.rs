//! An exhaustive search or one shard of it: what it will cost, and the run itself, from checkpoint to checkpoint.

use std::time::Instant;

use genotypes::{Cohort, VariantIndex};
use search::{Goal, Limits, Plan, Shortlist, Space, Units};
use tables::Searched;

use super::{resume::Resumable, scope};
use crate::{
    Checkpoint, Context, Error, Result,
    units::{combination_noun, counted, duration},
};

const YEAR: f64 = 365.25 * 86_400.0;
/// How far the cost model alone may be off.
const MODEL_ERROR: f64 = 4.0;
/// A search that the cost model puts above this many seconds is timed first, and says how long it will take.
const LONG: f64 = 20.0;
/// What a search may take beyond the packed genotypes once again.
const SPARE: u64 = 128 << 20;

pub struct Exhaustive {
    plan: Plan,
    units: Units,
}

impl Exhaustive {
    pub fn new(space: Space, goal: &Goal, shard: Option<[u32; 2]>) -> Self {
        let plan = Plan::new(space, &goal.scores);
        let units = shard.map_or(plan.units(), |[number, count]| plan.shard((number - 1).into(), count.into()));
        Self { plan, units }
    }

    pub fn variants(&self) -> Vec<VariantIndex> {
        self.plan.variants(&self.units)
    }

    /// Refuses a search that is plainly out of reach, without needing any call.
    pub fn check_reach(&self, searched: &Searched, context: &Context) -> Result<()> {
        let seconds = self.nominal_seconds(&self.units, context);
        if seconds > MODEL_ERROR * YEAR { Err(refusal(searched, seconds, context)) } else { Ok(()) }
    }

    /// From a trial on `cohort`, which may hold only a sample of the variants.
    pub fn seconds(&self, cohort: &Cohort, goal: &Goal, searched: &Searched, context: &Context) -> Result<f64> {
        within_reach(self.plan.estimate_seconds(cohort, goal, &self.units), searched, context)
    }

    /// The heap that it has a use for beyond its least: little more than the `packed` genotypes once again.
    pub fn useful_memory(&self, packed: u64, context: &Context) -> u64 {
        let [least, most] = self.plan.memory(context.threads()).map(|bytes| bytes as u64);
        most.min(packed + SPARE).saturating_sub(least)
    }

    /// It may take `spare` bytes beyond its least. It ends early if the shortlist gives up.
    pub fn run(
        &self,
        cohort: &Cohort,
        shortlist: &Shortlist,
        searched: &Searched,
        checkpoint: Option<&Checkpoint>,
        spare: u64,
        context: &Context,
    ) -> Result<()> {
        let (plan, progress) = (&self.plan, context.progress);
        let resumable = checkpoint.map(|checkpoint| Resumable {
            checkpoint,
            search: &searched.digest,
            order: searched.order,
            cohort,
            units: &self.units,
            digest: Default::default(),
        });
        let restored = resumable.as_ref().and_then(|saved| saved.restore(shortlist));
        let (mut saving, mut left) = (restored.is_some(), restored.unwrap_or(self.units.clone()));
        if saving {
            let done = 100.0 * (1.0 - plan.work(&left) as f64 / plan.work(&self.units).max(1) as f64);
            progress.note(&format!("Resuming from a checkpoint, with {:.0}% done", done.floor()));
        }
        if self.nominal_seconds(&left, context) > LONG {
            let seconds = within_reach(plan.estimate_seconds(cohort, shortlist.goal(), &left), searched, context)?;
            progress.note(&format!("Scoring {}", expectation(searched, "will", seconds, context)));
        }

        progress.start(&format!("Scoring {}s", combination_noun(searched.order)), Some(plan.work(&left)));
        let memory = usize::try_from(plan.memory(context.threads())[0] as u64 + spare).ok();
        while !left.is_empty() {
            let until = checkpoint.map(|checkpoint| Instant::now() + checkpoint.interval);
            left = plan.run(cohort, left, shortlist, Limits { memory, until }, progress);
            if shortlist.has_given_up() {
                break;
            }
            // A long search is saved at its end too, in case what follows it is killed.
            saving |= !left.is_empty();
            if let Some(resumable) = resumable.as_ref().filter(|_| saving) {
                resumable.save(&left, shortlist)?;
                if progress.interrupted() {
                    progress.note("The search is saved; the same command resumes it");
                    return Err(Error::Interrupted);
                }
            } else {
                context.proceed()?;
            }
        }
        progress.finish();
        Ok(())
    }

    fn nominal_seconds(&self, units: &Units, context: &Context) -> f64 {
        self.plan.nominal_seconds(units) / context.threads() as f64
    }
}

fn within_reach(seconds: f64, searched: &Searched, context: &Context) -> Result<f64> {
    if seconds > YEAR { Err(refusal(searched, seconds, context)) } else { Ok(seconds) }
}

fn refusal(searched: &Searched, seconds: f64, context: &Context) -> Error {
    Error::input(format!(
        "scoring {}, and the limit is a year. Shrink the search with --variants, --with, a lower --order, or the \
         filter's --max-p, --min-maf or --prune-r2; split it with --shard; or score part of it with --search beam",
        expectation(searched, "would", seconds, context)
    ))
}

fn expectation(searched: &Searched, verb: &str, seconds: f64, context: &Context) -> String {
    format!("{} {verb} take about {} on {}", scope(searched), duration(seconds), counted(context.threads(), "thread"))
}
