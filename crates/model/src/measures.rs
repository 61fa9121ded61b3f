//! What is measured of a combination, for either kind of trait.

use stats::{
    NegLog10P, Table, Test,
    inference::{Estimate, cell_log_odds_ratios},
};

/// A test with the statistics that its p-value follows from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tested {
    pub statistic: Statistic,
    pub df: u32,
    /// `None` with no df.
    pub neglog10p: Option<NegLog10P>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Statistic {
    /// The likelihood-ratio statistic, and the smaller of that and the score statistic, which gives the p-value.
    Deviance { g: f64, chi2: f64 },
    /// The p-value is the larger of those of F and of the χ² that allows for unequal variances.
    Variance { f: f64, residual_df: u32, robust_chi2: f64 },
}

impl From<Test> for Tested {
    fn from(test: Test) -> Self {
        let statistic = Statistic::Deviance { g: test.g, chi2: test.g.min(test.pearson) };
        Self { statistic, df: test.df, neglog10p: test.neglog10p() }
    }
}

impl Tested {
    /// The χ² that has the test's p-value on its df.
    pub fn chi2(&self) -> f64 {
        match self.statistic {
            Statistic::Deviance { chi2, .. } => chi2,
            Statistic::Variance { .. } => self.neglog10p.map_or(0.0, |p| p.chi_square(self.df)),
        }
    }
}

/// The two tests of a combination's highest-order term.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Interaction {
    pub full: Tested,
    /// The product of the members' allele counts alone.
    pub product: Tested,
}

impl From<[Test; 2]> for Interaction {
    fn from([full, product]: [Test; 2]) -> Self {
        Self { full: full.into(), product: product.into() }
    }
}

/// A combination's samples, by cell.
#[derive(Clone, Debug, PartialEq)]
pub enum Cells {
    Classes(Table),
    Values(Vec<CellMean>),
}

/// The trait in one cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CellMean {
    pub samples: u32,
    pub mean: Option<f64>,
    /// `None` with fewer than two samples.
    pub standard_error: Option<f64>,
}

impl Cells {
    /// The cells as a table, in which a quantitative trait's samples stand as controls, as they do in a cohort.
    pub fn counts(&self) -> Table {
        match self {
            Self::Classes(table) => table.clone(),
            Self::Values(cells) => Table::new(cells.iter().map(|cell| [cell.samples, 0]).collect()),
        }
    }

    pub fn samples(&self) -> u32 {
        match self {
            Self::Classes(table) => table.samples(),
            Self::Values(cells) => cells.iter().map(|cell| cell.samples).sum(),
        }
    }

    /// The greatest r² between two members.
    pub fn r2(&self) -> Option<f64> {
        stats::r2(&self.counts())
    }

    /// Each cell's log odds ratio against the first. A quantitative trait has none.
    pub fn log_odds_ratios(&self) -> Vec<Option<Estimate>> {
        if let Self::Classes(table) = self { cell_log_odds_ratios(table).collect() } else { Vec::new() }
    }

    /// The frequency of a member's counted allele.
    pub fn frequency(&self, member: usize) -> f64 {
        let table = self.counts();
        let copies = |cell: usize| cell / stats::cell_count(table.order() - 1 - member) % 3;
        let alleles = table.cells().iter().enumerate().map(|(cell, [a, b])| copies(cell) as u64 * u64::from(a + b));
        alleles.sum::<u64>() as f64 / (2.0 * f64::from(table.samples()))
    }

    /// The same samples with their members recoded.
    pub fn recoded(&self, members: &[Recoding]) -> Self {
        let stride = |place: usize| stats::cell_count(members.len() - 1 - place);
        let source = |cell: usize| -> usize {
            let part = |(place, member): (usize, &Recoding)| {
                let copies = cell / stride(place) % 3;
                stride(member.from) * if member.is_turned { 2 - copies } else { copies }
            };
            members.iter().enumerate().map(part).sum()
        };
        let sources = (0..stats::cell_count(members.len())).map(source);
        match self {
            Self::Classes(table) => Self::Classes(Table::new(sources.map(|cell| table.cells()[cell]).collect())),
            Self::Values(cells) => Self::Values(sources.map(|cell| cells[cell]).collect()),
        }
    }
}

/// Where a member of a table comes from in another table.
#[derive(Clone, Copy, Debug)]
pub struct Recoding {
    /// Its place there.
    pub from: usize,
    /// Whether its other allele is counted there.
    pub is_turned: bool,
}

impl Recoding {
    /// The effect of the product of the allele counts, once the members are recoded.
    pub fn of_additive(members: &[Self], additive: Estimate) -> Estimate {
        members.iter().filter(|member| member.is_turned).fold(additive, |estimate, _| estimate.reversed())
    }
}

/// Everything about a combination that one model gives.
#[derive(Clone, Debug, PartialEq)]
pub struct Measures {
    pub cells: Cells,
    pub association: Tested,
    pub interaction: Interaction,
    /// For a pair, the coefficient of the product of the allele counts beside the counts themselves.
    pub additive: Option<Estimate>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn recoding_swaps_members_and_mirrors_their_genotypes() {
        let cells = Cells::Classes(Table::new((0..9).map(|cell| [cell, 0]).collect()));
        let recoded = cells.recoded(&[Recoding { from: 1, is_turned: true }, Recoding { from: 0, is_turned: false }]);
        let counts = Vec::from_iter(recoded.counts().cells().iter().map(|cell| cell[0]));
        assert_eq!(counts, [2, 5, 8, 1, 4, 7, 0, 3, 6]);
        assert_eq!(cells.frequency(0), (12.0 + 2.0 * 21.0) / 72.0);
        assert!((recoded.frequency(0) - (1.0 - cells.frequency(1))).abs() < 1e-12);
    }
}
