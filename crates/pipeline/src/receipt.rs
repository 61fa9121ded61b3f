//! What a job ran on and what it left, kept in a hidden file beside its output, so that a later run can skip it.

use std::{
    ffi::OsString,
    fs,
    path::{Path, PathBuf},
    time::SystemTime,
};

use serde::{Deserialize, Serialize};
use stages::{Result, Summary};
use tables::{Output, resolved};

use crate::{Step, plan::Job};

/// A file, as far as it can be known without reading it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct Stamp {
    /// Not a `PathBuf`, which must be Unicode to be stored.
    path: OsString,
    size_and_time: Option<(u64, SystemTime)>,
}

impl Stamp {
    fn of(path: &Path) -> Self {
        let size_and_time = fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).ok();
        Self { path: resolved(path).into(), size_and_time }
    }
}

/// All that decides a job's output.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Cause {
    version: String,
    options: Vec<(String, Vec<OsString>)>,
    seed: u64,
    inputs: Vec<Stamp>,
}

impl Cause {
    pub fn of(job: &Job, seed: u64) -> Self {
        let inputs = job.step.paths().reads().iter().map(|path| Stamp::of(path)).collect();
        Self { version: env!("CARGO_PKG_VERSION").to_owned(), options: job.options.clone(), seed, inputs }
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Receipt {
    cause: Cause,
    outputs: Vec<Stamp>,
    pub summary: Summary,
}

impl Receipt {
    /// The receipt of an earlier run with the same cause, whose output is still as it left it.
    pub fn find(step: &Step, cause: &Cause) -> Option<Self> {
        let receipt: Self = serde_json::from_slice(&fs::read(path(step)).ok()?).ok()?;
        let intact = |stamp: &Stamp| stamp.size_and_time.is_some() && *stamp == Stamp::of(stamp.path.as_ref());
        // A pipe has a new content at each reading.
        let rereadable = cause.inputs.iter().all(|input| Path::new(&input.path).is_file());
        (receipt.cause == *cause && rereadable && step.out().exists() && receipt.outputs.iter().all(intact))
            .then_some(receipt)
    }

    pub fn write(step: &Step, cause: Cause, summary: &Summary) -> Result<()> {
        let outputs = step.paths().writes().iter().filter(|path| path.exists()).map(|path| Stamp::of(path)).collect();
        let json = serde_json::to_vec(&Self { cause, outputs, summary: summary.clone() }).expect("it is plain data");
        Ok(Output::write(&path(step), json)?)
    }
}

fn path(step: &Step) -> PathBuf {
    if step.out().is_dir() { step.out().join(".receipt") } else { tables::hidden_beside(step.out(), "receipt") }
}
