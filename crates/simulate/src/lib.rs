//! Genetic models, and cohorts drawn from them, of cases and controls or with a quantitative trait. No I/O.
//!
//! A [`Model`] says how a few causal variants set the trait, a [`Design`] describes the rest of the cohort, and a
//! [`Simulation`] is one seeded draw of the two.

mod bits;
mod design;
mod error;
mod families;
mod model;
mod published;
mod pure;
mod simulation;

pub use design::{Design, Linkage, MainEffects, Populations};
pub use error::Error;
pub use families::Family;
pub use model::{MAX_ORDER, Model};
pub use published::{published, published_names};
pub use pure::{QUANTILES, pure};
pub use simulation::Simulation;
