//! Reads YAML as the options of a command, for pipelines and power studies.

pub mod command;
mod node;
mod scope;

pub use node::{Entry, Node, Place, Value};
pub use scope::{Scope, Word, is_pattern};
