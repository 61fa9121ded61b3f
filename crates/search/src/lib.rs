//! The counting kernel, the exhaustive scan and the heuristic searches.
//!
//! A [`Space`] says which combinations to score and a [`Goal`] which to keep. A [`Plan`] numbers the space's work in
//! units, so that threads, shards and checkpoints all cut it the same way, and runs any range of them into a
//! [`Shortlist`].

mod combination;
mod cost;
mod count;
mod estimate;
mod extend;
pub mod heuristics;
mod kernel;
mod list;
mod masks;
mod measured;
mod numbering;
mod plan;
mod queue;
mod ranking;
mod response;
mod scan;
mod shortlist;
mod space;
mod spacing;
mod suspects;
#[cfg(test)]
mod tests;

pub use combination::Combination;
pub use count::count;
pub use extend::extend;
pub use masks::{UNCALLED, cells, having};
pub use numbering::binomial;
pub use plan::{Plan, Units, least_memory};
pub use ranking::{Candidate, Ranking};
pub use response::Response;
pub use scan::{Limits, exhaustive};
pub use shortlist::{Goal, Shortlist};
pub use space::Space;
pub use spacing::{Site, Spacing};
