//! The stages of epistream as a library.
//!
//! Each stage is a module with an `Options` struct, whose fields are the flags of its command, and a `run` function
//! that writes its files and returns a [`Summary`]. Nothing here prints or exits: faults are [`Error`]s, and long work
//! reports to the [`Progress`] of its [`Context`]. Parallel work runs on the current rayon pool, or on the one that
//! [`Resources::provide`] makes.
//!
//! ```
//! use epistream_stages::{Context, Input, scan};
//!
//! # let folder = tempfile::tempdir()?;
//! # let (cohort, out) = (concat!(env!("CARGO_MANIFEST_DIR"), "/../../data/quickstart.bed"), folder.path().into());
//! let mut options = scan::Options { input: Input::of([cohort]), out, ..Default::default() };
//! options.score.top = 100;
//! let summary = scan::run(&options, &Context::default())?;
//! assert_eq!(summary.counts["combinations"], 300 * 299 / 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! | to | use |
//! |---|---|
//! | run one stage on files | [`filter::run`], [`score::run`], [`merge::run`], [`test::run`], [`report::run`], … |
//! | run any stage, or a YAML file | [`Step::run`], [`pipeline::run`] |
//! | work in memory, as `examples/find_pairs.rs` does | [`Genotypes::load`], [`filter::select`], [`score::search`] |

mod context;
mod error;
pub mod filter;
pub mod import;
pub mod input;
pub mod merge;
pub mod options;
pub mod pipeline;
pub mod power;
pub mod report;
pub mod scan;
pub mod score;
pub mod show;
pub mod simulate;
mod staging;
mod step;
mod summary;
pub mod test;
pub mod units;

pub use context::{Context, Resources};
pub use error::{Error, Result};
pub use formats::Wanted;
pub use input::{Genotypes, Input};
pub use runtime::{Progress, Silent};
pub use step::Step;
pub use summary::Summary;
