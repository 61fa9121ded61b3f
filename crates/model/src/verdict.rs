//! What a combination turned out to be.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Verdict {
    Interaction,
    /// The interaction is significant, but something else explains it.
    Confounded,
    /// The combination matters, but its interaction term is not significant.
    Association,
    #[default]
    NotSignificant,
    /// The table has too few occupied cells, or only one class, for an interaction test.
    Untestable,
}

impl Verdict {
    /// Most notable first.
    pub const ALL: [Self; 5] =
        [Self::Interaction, Self::Confounded, Self::Association, Self::NotSignificant, Self::Untestable];

    /// The value in the `verdict` column.
    pub fn name(self) -> &'static str {
        ["interaction", "confounded", "association", "not_significant", "untestable"][self as usize]
    }

    /// The name in a sentence.
    pub fn label(self) -> &'static str {
        if self == Self::NotSignificant { "not significant" } else { self.name() }
    }

    /// Whether either test passed its threshold.
    pub fn is_significant(self) -> bool {
        self <= Self::Association
    }

    /// Whether the interaction test passed the threshold, whatever the checks then found.
    pub fn is_hit(self) -> bool {
        self <= Self::Confounded
    }
}
