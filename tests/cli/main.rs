//! End-to-end tests of the program, a module for each topic.

mod bad_input;
mod filter;
mod import;
mod memory;
mod null_model;
mod ordinary_files;
#[cfg(unix)]
mod outputs;
mod pipelines;
mod power;
mod questions;
mod replication;
mod report;
mod score;
mod selection;
mod shards;
mod show;
mod simulate;
mod support;
#[cfg(unix)]
mod survival;
mod verdicts;
