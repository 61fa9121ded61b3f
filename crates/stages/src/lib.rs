//! The stages of epistream as a library.
//!
//! Each stage is a module. At its heart is a function from values to values, over [`Genotypes`] from any source. Its
//! `run` is the shell that reads and writes the files named in its `Options`, whose fields are the flags of its
//! command. Nothing here prints or exits: faults are [`Error`]s, and long work reports to the [`Progress`] of its
//! [`Context`]. Parallel work runs on the current rayon pool, or on the one that [`Resources::provide`] makes.
//!
//! ```
//! use epistream_stages::{Context, Input, scan};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (cohort, out) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/quickstart.bed"), folder.path().into());
//! let mut options = scan::Options { input: Input::of([cohort]), out, ..Default::default() };
//! options.analysis.score.top = 100;
//! let summary = scan::run(&options, &Context::default())?;
//! assert_eq!(summary.counts["combinations"], 300 * 299 / 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | stage | on values | on files |
//! |---|---|---|
//! | filter | [`filter::sift`] | [`filter::run`] |
//! | fit | [`fit::Fitter`] | [`fit::run`] |
//! | score | [`score::analyse`] | [`score::run`] |
//! | merge | [`merge::Merger`] | [`merge::run`] |
//! | test | [`verdicts::analyse`] | [`verdicts::run`] |
//! | report | [`report::Reporter::render`] | [`report::run`] |
//! | scan | [`scan::analyse`] | [`scan::run`] |

mod budget;
mod checkpoint;
mod context;
mod error;
pub mod filter;
pub mod fit;
mod forecast;
pub mod import;
pub mod input;
pub mod merge;
pub mod options;
pub mod paths;
pub mod report;
pub mod scan;
pub mod score;
pub mod show;
pub mod simulate;
mod summary;
pub mod units;
pub mod verdicts;

pub use checkpoint::{Checkpoint, Checkpoints};
pub use context::{Context, Resources};
pub use error::{Error, Result};
pub use forecast::Forecast;
pub use formats::Wanted;
pub use input::{Genotypes, Input, Lent};
pub use paths::Paths;
pub use runtime::{Progress, Silent};
pub use summary::Summary;
