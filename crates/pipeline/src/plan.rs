//! From a document to the jobs that it asks for, all checked before the first runs.

use std::{
    ffi::OsString,
    path::{Path, PathBuf},
};

use clap::{Args, FromArgMatches};
use foldhash::{HashMap, HashSet};
use stages::{Error, Resources, Result, paths::spare};
use yaml::{Entry, Place, Scope, Word, command, is_pattern};

use crate::{
    Step,
    document::{Document, Template},
};

/// Far more than one machine should run in a row; a mistyped range ends here, and not in the memory.
const MOST_JOBS: usize = 10_000;

/// One run of one stage.
#[derive(Debug)]
pub struct Job {
    /// The name of the step that it comes from.
    pub name: String,
    /// The value of each `for-each` name.
    pub bindings: Vec<(String, Word)>,
    pub step: Step,
    pub seed: Option<u64>,
    /// The same job as a shell command.
    pub command: String,
    /// The value of every option, by its key.
    pub options: Vec<(String, Vec<OsString>)>,
}

impl Job {
    pub fn label(&self) -> String {
        let values: Vec<_> = self.bindings.iter().map(|(name, word)| format!("{name}={}", word.text)).collect();
        if values.is_empty() { self.name.clone() } else { format!("{} ({})", self.name, values.join(", ")) }
    }

    /// The error as that of this job.
    pub fn blame(&self, error: Error) -> Error {
        match error {
            Error::Interrupted => error,
            error => Error::Step { label: self.label(), source: error.into() },
        }
    }
}

#[derive(Debug)]
pub struct Plan {
    pub resources: Resources,
    pub summary: Option<PathBuf>,
    pub jobs: Vec<Job>,
}

impl Plan {
    /// `folder` holds the pipeline file.
    pub fn new(document: &Document, folder: &Path) -> Result<Self> {
        let mut scope = Scope::new(folder);
        for param in &document.params {
            scope.define(&param.key, scope.expand(&param.node)?);
        }
        let summary = document.summary.as_ref().map(|node| scope.expand(node)).transpose()?;
        let mut plan = Self {
            resources: resources(&document.resources, &scope)?,
            summary: summary.and_then(|words| Some(scope.path(words.first()?))),
            jobs: Vec::new(),
        };
        let mut writers = HashMap::default();
        for template in &document.steps {
            let earlier = plan.jobs.len();
            for bindings in fan_out(template, &scope)? {
                let job = job(template, &document.defaults, bindings, &scope, &plan.jobs[..earlier])?;
                if let Some(other) = writers.insert(tables::resolved(job.step.out()), job.label()) {
                    let clash = format!("{other} and {} both write {}", job.label(), job.step.out().display());
                    return Err(template.place.error(format!("{clash}; give each its own `out:`")));
                }
                plan.jobs.push(job);
            }
        }
        Ok(plan)
    }

    /// Fails if a step or the run's `summary` would replace the pipeline, or anything that a step before has read.
    pub fn guard(&self, pipeline: &Path, summary: &Path) -> Result<()> {
        let summary = [summary.to_owned()];
        let mut spared = HashSet::from_iter([tables::resolved(pipeline)]);
        let replaced = |spared: &HashSet<PathBuf>, outputs: &[PathBuf]| {
            Vec::from_iter(outputs.iter().filter(|path| spared.contains(&tables::resolved(path))).cloned())
        };
        for job in &self.jobs {
            let paths = job.step.paths();
            spared.extend(paths.reads().iter().map(|path| tables::resolved(path)));
            spare(&replaced(&spared, paths.writes()), paths.writes()).map_err(|error| job.blame(error))?;
            if spare(paths.writes(), &summary).is_err() {
                let message = format!("is written by step {}; give the summary a name of its own", job.label());
                return Err(Error::file(&summary[0], message));
            }
        }
        spare(&replaced(&spared, &summary), &summary)
    }
}

fn resources(entries: &[Entry], scope: &Scope) -> Result<Resources> {
    let Some(first) = entries.first() else { return Ok(Resources::default()) };
    let (definition, entries) = (Resources::augment_args(clap::Command::new("run")), Vec::from_iter(entries));
    let arguments = command::arguments(&definition, &entries, scope)?;
    Resources::from_arg_matches(&command::parse(&definition, &arguments, &entries, &first.place)?).map_err(Error::usage)
}

/// Every combination of the values of the step's `for-each` names.
fn fan_out(template: &Template, scope: &Scope) -> Result<Vec<Vec<(String, Word)>>> {
    let mut combinations = vec![Vec::new()];
    for entry in &template.for_each {
        let mut values = Vec::new();
        for word in scope.expand(&entry.node)? {
            values.append(&mut spread(word, scope, &entry.node.place)?);
        }
        if !(1..=MOST_JOBS).contains(&(combinations.len() * values.len())) {
            return Err(entry.place.error(format!("for-each must give from 1 to {MOST_JOBS} runs of a step")));
        }
        let extended = |earlier: &[_], value: &Word| [earlier, &[(entry.key.clone(), value.clone())]].concat();
        combinations = combinations.iter().flat_map(|earlier| values.iter().map(|v| extended(earlier, v))).collect();
    }
    Ok(combinations)
}

/// `1..16` stands for those numbers, and a pattern for the files that it matches.
fn spread(word: Word, scope: &Scope, place: &Place) -> Result<Vec<Word>> {
    let range =
        word.text.split_once("..").and_then(|(first, last)| Some(first.parse::<u64>().ok()?..=last.parse().ok()?));
    Ok(match range {
        Some(range) => range.take(MOST_JOBS + 1).map(|n| Word { text: n.to_string(), ..word.clone() }).collect(),
        None if is_pattern(&word) => {
            scope.matching_paths(&word, place)?.iter().map(|path| Word::resolved(path)).collect()
        }
        None => vec![word],
    })
}

fn job(
    template: &Template,
    defaults: &[Entry],
    bindings: Vec<(String, Word)>,
    scope: &Scope,
    earlier: &[Job],
) -> Result<Job> {
    // A step that fanned out stands for the outputs of those of its jobs that agree with this one.
    let mut scope = scope.clone();
    let agrees =
        |job: &&Job| job.bindings.iter().all(|theirs| bindings.iter().all(|ours| ours.0 != theirs.0 || ours == theirs));
    for jobs in earlier.chunk_by(|a, b| a.name == b.name) {
        let outputs: Vec<Word> = jobs.iter().filter(agrees).map(|job| Word::resolved(job.step.out())).collect();
        if !outputs.is_empty() {
            scope.define(&jobs[0].name, outputs);
        }
    }
    bindings.iter().for_each(|(name, word)| scope.define(name, vec![word.clone()]));

    let entries: Vec<&Entry> = template.options.iter().chain(defaults).collect();
    let (stage, mut arguments) = (template.stage.get_name(), command::arguments(&template.stage, &entries, &scope)?);
    let options =
        command::settled(&template.stage, &command::parse(&template.stage, &arguments, &entries, &template.place)?);
    let line = [OsString::from("epistream"), stage.into()].into_iter().chain(arguments.clone());
    let matches = Step::command().try_get_matches_from(line).map_err(Error::usage)?;
    let step = Step::from_arg_matches(&matches).map_err(|error| template.place.error(error))?;
    let seed = resources(template.seed.as_slice(), &scope)?.seed;
    arguments.splice(..0, seed.map(|seed| format!("--seed={seed}").into()));
    Ok(Job {
        name: template.name.clone(),
        bindings,
        step,
        seed,
        command: command::shell_line(stage, &arguments),
        options,
    })
}
