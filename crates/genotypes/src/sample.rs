//! The people or animals of a cohort.

use compact_str::CompactString;

/// The kernel counts in `f32`, which holds every whole number up to this.
pub const MOST_SAMPLES: usize = 1 << 24;

/// One person or animal. IDs are text: `007` and `7` differ.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Sample {
    pub family: Option<CompactString>,
    /// `None` where the file names no samples.
    pub id: Option<CompactString>,
    pub sex: Option<Sex>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sex {
    Male,
    Female,
}
