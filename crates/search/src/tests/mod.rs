//! The searches and the screens, against naive references.

mod cohorts;
mod exhaustive;
mod heuristics;
pub mod oracle;
mod response;
mod screens;

use std::{io::Write, sync::LazyLock};

use fearless_simd::Level;
use runtime::simd;

/// The kernel's instruction sets that this machine has. The run says which it lacks.
static LEVELS: LazyLock<Vec<Level>> = LazyLock::new(|| {
    let level = |cap: &str| simd::capped(cap).unwrap();
    let is_here = |cap: &&str| *cap == "scalar" || format!("{:?}", level(cap)).to_lowercase().starts_with(cap);
    let (here, absent): (Vec<&str>, Vec<&str>) = simd::CAPS.into_iter().partition(is_here);
    // Unlike `eprintln!`, this is not captured.
    writeln!(std::io::stderr(), "\nnot tested, since this machine lacks them: {}", absent.join(", ")).unwrap();
    here.into_iter().map(level).collect()
});
