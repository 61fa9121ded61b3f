//! PLINK's filesets.

mod bed;
mod ped;
mod pgen;
mod sample_file;
mod variant_file;

pub use bed::{BED_MAGIC, Bed};
pub use ped::open as open_ped;
pub use pgen::Pgen;
