//! The null model, and the tests and verdicts against it. No I/O.
//!
//! Everything that is not an interaction is fitted once, as a [`NullModel`]. A search ranks what that leaves, and the
//! [`Judge`] tests against it. Results do not depend on the threads, the instruction set or the order of the samples.

mod adjustment;
mod background;
mod batches;
mod checked;
mod checks;
mod clump;
mod diagnosis;
mod discovery;
mod draws;
mod error;
mod judge;
mod judged;
mod map;
mod measures;
mod null;
mod outcome;
#[cfg(test)]
mod testing;
mod verdict;

pub use background::Background;
pub use checked::{Checked, Inflation};
pub use checks::{GENOTYPING, SCALE, STRUCTURE};
pub use diagnosis::Diagnosis;
pub use discovery::{Discovery, Effect};
pub use draws::Draws;
pub use error::{Error, Result};
pub use judge::{Judge, MOST_REFITTED};
pub use judged::{Judged, Rules, ranking};
pub use map::{Map, Survey};
pub use measures::{CellMean, Cells, Interaction, Measures, Recoding, Statistic, Tested};
pub use null::NullModel;
pub use outcome::{Covariate, Exposure, Outcome, Variable};
pub use verdict::Verdict;
