//! The vocabulary of epistream: variants, samples, traits and packed calls. No I/O.
//!
//! Readers yield [`Block`]s in the file's own sample order and allele coding. A [`Packer`], which knows the trait,
//! counts each row and turns it into the class-sorted bit planes of a [`Cohort`], which the searches work on.

mod block;
mod cohort;
mod counts;
mod packer;
mod sample;
mod traits;
mod variant;

pub use block::{Block, Call, call_at, pack_calls, row_bytes};
pub use cohort::{Calls, Cohort, Member, Planes};
pub use compact_str::{CompactString, ToCompactString, format_compact};
pub use counts::Counts;
pub use packer::Packer;
pub use sample::{MOST_SAMPLES, Sample, Sex};
pub use traits::{Class, Trait};
pub use variant::{MOST_VARIANTS, Variant, VariantIndex};
