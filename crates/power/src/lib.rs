//! The power stage: simulates cohorts in memory, analyses each as the other stages would, and counts what is found.

mod figures;
mod headlines;
mod question;
mod rows;
mod study;
mod tally;
mod trial;

use std::{
    collections::BTreeSet,
    path::PathBuf,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
};

use runtime::Progress;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use stages::{
    Context, Error, Paths, Result, Summary,
    options::{default_from_clap, suggestion},
    units::{self, counted},
};
use tables::{Kind, Metadata, Output, Staging, Table};

pub use self::question::Question;
use self::{rows::Row, study::Experiment, tally::Tally};

/// A row for each setting, and the same pooled.
const TABLES: [&str; 2] = ["power.parquet", "pooled.parquet"];

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// The study: cohorts to simulate, and analyses to run on each. Without one, give an effect and the sizes to try
    #[arg(value_name = "STUDY.yaml", conflicts_with = "question")]
    pub study: Option<PathBuf>,
    /// The folder for power.parquet, pooled.parquet and the plots
    #[arg(long, value_name = "DIR", default_value = "power")]
    pub out: PathBuf,
    /// The number of cohorts of each setting, in place of the study's [default without one: 400]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    pub replicates: Option<u32>,
    /// Run only these experiments
    #[arg(long, value_name = "A,B", value_delimiter = ',', requires = "study")]
    pub only: Vec<String>,
    #[command(flatten)]
    #[serde(flatten)]
    pub question: Question,
}

default_from_clap!(Options);

impl Options {
    pub fn paths(&self) -> Paths {
        let files = TABLES.map(String::from).into_iter().chain(self.earlier_plots());
        Paths::default().reading(&self.study).writing(files.map(|name| self.out.join(name)))
    }

    /// The plots that the study now in the folder may have.
    fn earlier_plots(&self) -> Vec<String> {
        let names = Table::read(&self.out.join(TABLES[1])).and_then(|table| table.texts("experiment"));
        let names: BTreeSet<&str> = names.iter().flatten().flatten().filter(|name| study::is_name(name)).collect();
        names.into_iter().flat_map(|name| figures::names().map(|figure| plot_name(name, figure))).collect()
    }
}

fn plot_name(experiment: &str, figure: &str) -> String {
    format!("{experiment}.{figure}.svg")
}

/// All but the timings depend on the study and the seed alone.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.paths().guard()?;
    let experiments = chosen(options)?;
    let cohorts: u64 = experiments.iter().map(Experiment::size).sum();
    let mut summary = Summary::default();
    summary.count("experiments", experiments.len()).count("cohorts", cohorts);
    if context.dry_run {
        for experiment in &experiments {
            let analyses: Vec<&str> = experiment.analyses.iter().map(|analysis| analysis.label.as_str()).collect();
            let (settings, replicates) = (counted(experiment.cohorts.len(), "setting"), experiment.replicates);
            summary.say(format!(
                "{}: {settings}, {replicates} times each, by {}",
                experiment.name,
                analyses.join(", ")
            ));
        }
        summary.say(format!("Would simulate {} and write to {}", counted(cohorts, "cohort"), options.out.display()));
        return Ok(summary);
    }

    let staging = Staging::new(&options.out, "power")?;
    // One cohort of each experiment shows at once what the stages would refuse hours into the study.
    for experiment in experiments.iter().skip(1) {
        workers(experiment, context)?;
        trial::run(experiment, &experiment.cohorts[0], 0, &context.silent())?;
    }
    let (mut files, mut tables) = (Vec::new(), [Vec::new(), Vec::new()]);
    for experiment in &experiments {
        let rows = measure(experiment, context)?;
        let pooled = rows::pool(&rows);
        let mut figures = figures::figures(&pooled);
        if options.study.is_some() {
            summary.lines.extend(headlines::of_study(experiment, &pooled));
        } else {
            summary.lines.extend(headlines::of_question(experiment, &rows));
            // Its cohorts have no other combination to rank or to call.
            figures.retain(|(name, _)| *name == figures::BY_SIZE);
        }
        for (figure, svg) in figures {
            files.push(plot_name(&experiment.name, figure));
            Output::write(&staging.folder().join(&files[files.len() - 1]), svg)
                .map_err(|error| staging.explain(error))?;
        }
        tables[0].extend(rows);
        tables[1].extend(pooled);
    }

    let mut metadata = Metadata { kind: Kind::Study, ..Metadata::default() };
    metadata.record("power", options);
    metadata.findings.seed = Some(context.seed);
    for (name, rows) in TABLES.into_iter().zip(&tables).rev() {
        tables::write(&staging.folder().join(name), &rows::batch(rows), &metadata)
            .map_err(|error| staging.explain(error))?;
        files.push(name.to_owned());
    }
    staging.commit(&files, &Vec::from_iter(options.earlier_plots().iter().map(String::as_str)))?;
    let plots = counted(files.len() - TABLES.len(), "plot");
    summary.say(format!("Wrote {} and {plots} to {}", TABLES.join(", "), options.out.display()));
    Ok(summary)
}

fn chosen(options: &Options) -> Result<Vec<Experiment>> {
    let mut experiments = match &options.study {
        Some(path) => study::read(path)?,
        None => vec![options.question.experiment()?],
    };
    let names: Vec<&String> = experiments.iter().map(|experiment| &experiment.name).collect();
    if let Some(unknown) = options.only.iter().find(|name| !names.contains(name)) {
        return Err(Error::usage(format!("the study has no experiment {unknown}{}", suggestion(unknown, &names))));
    }
    experiments.retain(|experiment| options.only.is_empty() || options.only.contains(&experiment.name));
    experiments.iter_mut().for_each(|each| each.replicates = options.replicates.unwrap_or(each.replicates));
    Ok(experiments)
}

impl Experiment {
    /// The number of cohorts.
    fn size(&self) -> u64 {
        self.cohorts.len() as u64 * u64::from(self.replicates)
    }
}

/// How many cohorts to work on at a time.
fn workers(experiment: &Experiment, context: &Context) -> Result<usize> {
    let largest = experiment.cohorts.iter().map(trial::memory).max().unwrap_or(0);
    match context.memory / largest.max(1) {
        0 => Err(Error::input(format!(
            "a cohort of {} takes {}, and {} is allowed; simulate a smaller one, or raise --memory",
            experiment.name,
            units::bytes(largest),
            units::bytes(context.memory)
        ))),
        fitting => Ok(fitting.min(experiment.size()).min(context.threads() as u64) as usize),
    }
}

/// Passes on the user's wish to stop, and nothing of one cohort's progress.
struct Interruptions<'a>(&'a dyn Progress);

impl Progress for Interruptions<'_> {
    fn interrupted(&self) -> bool {
        self.0.interrupted()
    }
}

/// Each worker takes whole cohorts on a pool of one thread, so that a search's time is its own.
fn measure<'a>(experiment: &'a Experiment, context: &Context) -> Result<Vec<Row<'a>>> {
    let lists: Vec<_> =
        experiment.analyses.iter().flat_map(|of| of.lists().into_iter().map(move |list| (of, list))).collect();
    let tallies = Mutex::new(vec![vec![Tally::default(); lists.len()]; experiment.cohorts.len()]);
    let (workers, next, settings) = (workers(experiment, context)?, AtomicU64::new(0), experiment.cohorts.len() as u64);
    let alone =
        Context { memory: context.memory / workers as u64, progress: &Interruptions(context.progress), ..*context };
    let work = || {
        // Settings take turns, so that the time left can be told from the start.
        while let Some(job) = Some(next.fetch_add(1, Relaxed)).filter(|&job| job < experiment.size()) {
            let setting = (job % settings) as usize;
            let found = trial::run(experiment, &experiment.cohorts[setting], job / settings, &alone);
            let found = found.inspect_err(|_| next.store(experiment.size(), Relaxed))?;
            let mut tallies = tallies.lock().unwrap_or_else(PoisonError::into_inner);
            tallies[setting].iter_mut().zip(&found).for_each(|(tally, found)| tally.add(found));
            context.progress.advance(1);
        }
        Ok(())
    };
    context.progress.start(&format!("Simulating {}", experiment.name), Some(experiment.size()));
    rayon::broadcast(|thread| {
        let pool = (thread.index() < workers).then(|| rayon::ThreadPoolBuilder::new().num_threads(1).build());
        let pool = pool.transpose()?;
        pool.map_or(Ok(()), |pool| pool.install(work))
    })
    .into_iter()
    .collect::<Result<()>>()?;
    context.progress.finish();

    let tallies = tallies.into_inner().unwrap_or_else(PoisonError::into_inner);
    let rows = experiment.cohorts.iter().zip(tallies).flat_map(|(setting, tallies)| {
        lists.iter().zip(tallies).map(move |(&(analysis, score), tally)| {
            let (group, size) = (Some(setting.group.as_str()), Some(setting.size()));
            Row { experiment, settings: vec![setting], group, size, analysis, score, tally }
        })
    });
    Ok(rows.collect())
}
