//! Why a variant is dropped.

/// Why a variant takes no part in a search. A variant is given the first that applies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Reason {
    /// By `--extract`, `--exclude`, `--chr` or `--variants`.
    Excluded,
    SexChromosome,
    AllMissing,
    Monomorphic,
    MinInfo,
    MaxMissing,
    MinMaf,
    HardyWeinberg,
    Ld,
    MaxP,
}

impl Reason {
    pub const ALL: [Self; 10] = [
        Self::Excluded,
        Self::SexChromosome,
        Self::AllMissing,
        Self::Monomorphic,
        Self::MinInfo,
        Self::MaxMissing,
        Self::MinMaf,
        Self::HardyWeinberg,
        Self::Ld,
        Self::MaxP,
    ];

    /// The value in the `reason` column.
    pub fn name(self) -> &'static str {
        self.words().0
    }

    /// Words that follow a number of variants.
    pub fn description(self) -> &'static str {
        self.words().1
    }

    fn words(self) -> (&'static str, &'static str) {
        match self {
            Self::Excluded => ("excluded", "not selected"),
            Self::SexChromosome => ("sex_chromosome", "on a sex chromosome (scan those with --sex)"),
            Self::AllMissing => ("all_missing", "without a call"),
            Self::Monomorphic => ("monomorphic", "monomorphic"),
            Self::MinInfo => ("min_info", "below --min-info"),
            Self::MaxMissing => ("max_missing", "above --max-missing"),
            Self::MinMaf => ("min_maf", "below --min-maf"),
            Self::HardyWeinberg => ("hardy_weinberg", "out of Hardy-Weinberg equilibrium"),
            Self::Ld => ("ld", "pruned for linkage disequilibrium"),
            Self::MaxP => ("max_p", "above --max-p"),
        }
    }
}
