//! Which score a name stands for, given the kind of trait.

use std::{fmt, str::FromStr};

use super::Score;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TraitKind {
    CaseControl,
    Quantitative,
}

impl Score {
    /// The defaults for a case-control trait above pairs.
    pub const DEFAULT: &[Self] = &[Self::Interaction, Self::K2, Self::Gini, Self::HsicCr];

    /// What is searched when no score is named.
    pub fn defaults(kind: TraitKind, order: usize) -> Vec<Self> {
        let (always, product) = match kind {
            TraitKind::CaseControl => (Self::DEFAULT, Self::Product),
            TraitKind::Quantitative => (&[Self::InteractionF][..], Self::ProductF),
        };
        always.iter().copied().chain((order == 2).then_some(product)).collect()
    }

    /// The score that a user's name stands for, or a message that says why there is none.
    pub fn named(text: &str, kind: TraitKind) -> Result<Self, String> {
        let name = text.trim().to_ascii_lowercase().replace('_', "-");
        let find = |scores: &[Self]| scores.iter().copied().find(|score| score.name() == name);
        let choices = match kind {
            TraitKind::CaseControl => Self::ALL,
            TraitKind::Quantitative => Self::QUANTITATIVE,
        };
        find(choices).ok_or_else(|| {
            let names = Vec::from_iter(choices.iter().map(|score| score.name())).join(", ");
            match find(Self::ALL) {
                Some(score) => {
                    format!("the score `{score}` needs cases and controls; for this trait choose from {names}")
                }
                None => format!("there is no score `{text}`; choose from {names}"),
            }
        })
    }

    /// The score whose ranks a candidates table holds in this column.
    pub fn of_rank_column(column: &str, kind: TraitKind) -> Option<Self> {
        let scores = match kind {
            TraitKind::CaseControl => [Self::ALL, Self::RESIDUAL].concat(),
            TraitKind::Quantitative => Self::QUANTITATIVE.to_vec(),
        };
        scores.into_iter().find(|score| score.rank_column() == column)
    }

    /// The same test on the residuals of a case-control trait, where there is one.
    pub fn on_residuals(self) -> Option<Self> {
        match self {
            Self::Interaction => Some(Self::Residual),
            Self::Product => Some(Self::ResidualProduct),
            _ => None,
        }
    }

    pub fn rank_column(self) -> String {
        format!("{}_rank", self.name().replace('-', "_"))
    }
}

impl fmt::Display for Score {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

/// Every name that a user can type is that of a score of classes.
impl FromStr for Score {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        Self::named(text, TraitKind::CaseControl)
    }
}

#[cfg(test)]
mod tests {
    use super::{TraitKind::*, *};

    #[test]
    fn a_name_follows_the_kind_of_trait() {
        assert_eq!(Score::named(" HSIC_CR", CaseControl), Ok(Score::HsicCr));
        assert_eq!(Score::named("g", Quantitative), Ok(Score::AssociationF));
        assert!(Score::named("k2", Quantitative).unwrap_err().contains("`k2` needs cases and controls"));
        assert!(Score::named("k3", Quantitative).unwrap_err().ends_with("choose from interaction, product, g"));
        assert_eq!(Score::of_rank_column("product_rank", Quantitative), Some(Score::ProductF));
        assert_eq!(Score::of_rank_column("residual_product_rank", CaseControl), Some(Score::ResidualProduct));
        assert_eq!(Score::of_rank_column("k2_rank", Quantitative), None);
    }
}
