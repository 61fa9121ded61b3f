//! The list of stages, and YAML pipelines of them.

mod document;
mod plan;
mod receipt;
mod run;
mod schema;
mod step;

pub use run::{Options, run};
pub use schema::schema;
pub use step::Step;
