//! Runs a YAML pipeline: named steps in order, each skipped when nothing that it depends on has changed.

use std::{
    path::{Path, PathBuf},
    time::Instant,
};

use runtime::Progress;
use serde_json::{Value, json};
use stages::{Context, Error, Resources, Result, Summary, units::counted};
use tables::Output;

use crate::{
    document::Document,
    plan::{Job, Plan},
    receipt::{Cause, Receipt},
};

/// Of the JSON file that describes a run.
const SUMMARY_VERSION: u32 = 1;

#[derive(Clone, Debug, Default, clap::Args)]
pub struct Options {
    /// The pipeline. Paths in it are relative to its folder
    #[arg(value_name = "PIPELINE.yaml")]
    pub pipeline: PathBuf,
    /// Replace a param, one step's option (STEP.OPTION=VALUE), or an option of every step that takes it
    #[arg(long, value_name = "KEY=VALUE")]
    pub set: Vec<String>,
    /// Run every step, even one whose inputs and options are unchanged
    #[arg(long)]
    pub force: bool,
    /// The JSON file that describes the run [default: PIPELINE.run.json beside the last step's output]
    #[arg(long, value_name = "FILE")]
    pub summary: Option<PathBuf>,
}

/// What `resources` gives overrides the pipeline's own `threads`, `memory` and `seed`.
pub fn run(options: &Options, resources: &Resources, progress: &dyn Progress) -> Result<Summary> {
    let mut document = Document::read(&options.pipeline)?;
    options.set.iter().try_for_each(|setting| document.set(setting))?;
    let plan = Plan::new(&document, options.pipeline.parent().unwrap_or(Path::new("")))?;
    let path = options.summary.clone().or(plan.summary.clone()).unwrap_or_else(|| {
        let last = plan.jobs.last().expect("a pipeline has a step").step.out();
        last.with_file_name(options.pipeline.with_extension("run.json").file_name().unwrap_or_default())
    });
    plan.guard(&options.pipeline, &path)?;
    let resources = Resources {
        threads: resources.threads.or(plan.resources.threads),
        memory: resources.memory.or(plan.resources.memory),
        seed: resources.seed.or(plan.resources.seed),
        dry_run: resources.dry_run,
    };
    resources.provide(progress, |context| {
        if context.dry_run { Ok(preview(options, &plan, context)) } else { execute(options, &plan, &path, context) }
    })
}

/// Each job as a command, and whether it would run.
fn preview(options: &Options, plan: &Plan, context: &Context) -> Summary {
    let (mut summary, mut stale) = (Summary::default(), Vec::<&Path>::new());
    for job in &plan.jobs {
        let is_stale = |input: &PathBuf| stale.iter().any(|out| input.starts_with(out) || out.starts_with(input));
        let waits = job.step.paths().reads().iter().any(is_stale);
        let cause = Cause::of(job, job.seed.unwrap_or(context.seed));
        let runs = options.force || waits || Receipt::find(&job.step, &cause).is_none();
        stale.extend(runs.then(|| job.step.out()));
        summary.say(format!("{}: {}", job.label(), if runs { "would run" } else { "up to date" }));
        summary.say(format!("  {}", job.command));
    }
    summary
}

/// Runs the jobs, and describes the run in the file at `path`.
fn execute(options: &Options, plan: &Plan, path: &Path, context: &Context) -> Result<Summary> {
    Output::check(path)?;
    let (started, mut records, mut skipped, mut failure) = (Instant::now(), Vec::new(), 0, None);
    for (i, job) in plan.jobs.iter().enumerate() {
        let heading = format!("[{}/{}] {}", i + 1, plan.jobs.len(), job.label());
        let (context, began) = (Context { seed: job.seed.unwrap_or(context.seed), ..*context }, Instant::now());
        let mut record = describe(job, context.seed);
        let outcome = perform(job, &heading, options.force, &context);
        record["seconds"] = began.elapsed().as_secs_f64().into();
        match outcome {
            Ok((summary, ran)) => {
                skipped += usize::from(!ran);
                record["status"] = if ran { "ran" } else { "skipped" }.into();
                record["counts"] = summary.counts.into();
            }
            Err(error) => {
                record["status"] = "failed".into();
                record["error"] = error.to_string().into();
                failure = Some(job.blame(error));
            }
        }
        records.push(record);
        if failure.is_some() {
            break;
        }
    }
    let record = json!({
        "format_version": SUMMARY_VERSION,
        "program_version": env!("CARGO_PKG_VERSION"),
        "pipeline": options.pipeline.to_string_lossy(),
        "status": if failure.is_some() { "failed" } else { "done" },
        "threads": context.threads(),
        "memory": context.memory,
        "seconds": started.elapsed().as_secs_f64(),
        "steps": records,
    });
    let written = Output::write(path, format!("{record:#}\n"));
    failure.map_or(written.map_err(Error::from), Err)?;

    let (mut summary, ran) = (Summary::default(), plan.jobs.len() - skipped);
    summary.say(format!("Ran {} and skipped {skipped}; {} describes the run", counted(ran, "step"), path.display()));
    summary.count("steps_run", ran).count("steps_skipped", skipped);
    Ok(summary)
}

/// The job's summary, and whether it had to run.
fn perform(job: &Job, heading: &str, force: bool, context: &Context) -> Result<(Summary, bool)> {
    context.proceed()?;
    let cause = Cause::of(job, context.seed);
    if let Some(receipt) = Receipt::find(&job.step, &cause).filter(|_| !force) {
        context.progress.note(&format!("{heading}: up to date"));
        return Ok((receipt.summary, false));
    }
    context.progress.note(heading);
    let summary = job.step.run(context)?;
    Receipt::write(&job.step, cause, &summary)?;
    summary.lines.iter().for_each(|line| context.progress.note(&format!("  {line}")));
    Ok((summary, true))
}

fn describe(job: &Job, seed: u64) -> Value {
    let for_each: serde_json::Map<_, _> =
        job.bindings.iter().map(|(name, word)| (name.clone(), word.text.clone().into())).collect();
    json!({"name": job.name, "for_each": for_each, "command": job.command, "options": job.step.record(), "seed": seed})
}
