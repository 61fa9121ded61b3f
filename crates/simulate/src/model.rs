//! A table of risks or of means over unlinked variants in Hardy-Weinberg equilibrium.

use genotypes::Class;

use crate::error::{Error, require, require_maf, require_share};

/// The most causal variants in one table.
pub const MAX_ORDER: usize = 5;

/// The risk of each combination of genotypes, or its mean of a trait that varies about it as a standard normal.
/// Cells are indexed by minor-allele copies, first variant slowest.
#[derive(Clone, Debug, PartialEq)]
pub struct Model {
    mafs: Vec<f64>,
    table: Vec<f64>,
    is_quantitative: bool,
}

impl Model {
    /// `mafs` has one frequency for all variants, or one for each.
    pub fn new(mafs: &[f64], penetrance: Vec<f64>) -> Result<Self, Error> {
        let mafs = per_variant(mafs, order_of(&penetrance)?)?;
        penetrance.iter().try_for_each(|&f| require("a penetrance", f, 0.0..=1.0, "from 0 to 1"))?;
        for (constant, outcome) in [(0.0, "no cases"), (1.0, "no controls")] {
            if penetrance.iter().all(|&f| f == constant) {
                return Err(Error::OneClass(outcome));
            }
        }
        Ok(Self { mafs, table: penetrance, is_quantitative: false })
    }

    pub fn of_means(mafs: &[f64], means: Vec<f64>) -> Result<Self, Error> {
        let mafs = per_variant(mafs, order_of(&means)?)?;
        means.iter().try_for_each(|&mean| require("a mean", mean, -1e9..=1e9, "within a billion of 0"))?;
        Ok(Self { mafs, table: means, is_quantitative: true })
    }

    /// Means that follow a pattern, and account for this share of the trait's variance.
    pub(crate) fn of_pattern(mafs: &[f64], pattern: &[f64], heritability: f64) -> Result<Self, Error> {
        require_share("the share of the variance", heritability)?;
        let weights = cell_weights(mafs);
        let scale = (heritability / (1.0 - heritability) / variance(&weights, pattern)).sqrt();
        let centre = mean(&weights, pattern);
        Self::of_means(mafs, pattern.iter().map(|value| scale * (value - centre)).collect())
    }

    /// The model without a causal variant.
    pub fn null() -> Self {
        Self { mafs: Vec::new(), table: vec![0.5], is_quantitative: false }
    }

    /// The quantitative trait whose means have the pattern and the heritability of these risks.
    pub fn quantitative(&self) -> Result<Self, Error> {
        match self.order() {
            0 => Ok(Self { mafs: Vec::new(), table: vec![0.0], is_quantitative: true }),
            _ => Self::of_pattern(&self.mafs, &self.table, self.heritability()),
        }
    }

    pub fn is_quantitative(&self) -> bool {
        self.is_quantitative
    }

    pub fn order(&self) -> usize {
        self.mafs.len()
    }

    pub fn mafs(&self) -> &[f64] {
        &self.mafs
    }

    /// The risks, or the means.
    pub fn table(&self) -> &[f64] {
        &self.table
    }

    /// K = Σ W f, with W the cells' frequencies and f their penetrances. A quantitative trait has none.
    pub fn prevalence(&self) -> Option<f64> {
        (!self.is_quantitative).then(|| mean(&cell_weights(&self.mafs), &self.table))
    }

    /// The share of the trait's variance that lies between the cells.
    pub fn heritability(&self) -> f64 {
        let weights = cell_weights(&self.mafs);
        let between = variance(&weights, &self.table);
        if self.is_quantitative { between / (between + 1.0) } else { heritability(&weights, &self.table) }
    }

    /// Proportional to P(cell | class).
    pub(crate) fn weights_given(&self, class: Class) -> Vec<f64> {
        let likelihood = |f: f64| match class {
            _ if self.is_quantitative => 1.0,
            Class::Case => f,
            Class::Control => 1.0 - f,
        };
        cell_weights(&self.mafs).iter().zip(&self.table).map(|(w, &f)| w * likelihood(f)).collect()
    }
}

fn order_of(table: &[f64]) -> Result<usize, Error> {
    (1..=MAX_ORDER).find(|&order| cells(order) == table.len()).ok_or(Error::TableSize(table.len()))
}

/// One checked frequency per variant, from one for all or one for each.
pub(crate) fn per_variant(mafs: &[f64], order: usize) -> Result<Vec<f64>, Error> {
    require("the order", order as f64, 1.0..=MAX_ORDER as f64, "from 1 to 5")?;
    mafs.iter().copied().try_for_each(require_maf)?;
    match mafs {
        &[maf] => Ok(vec![maf; order]),
        _ if mafs.len() == order => Ok(mafs.to_vec()),
        _ => Err(Error::Frequencies { mafs: mafs.len(), order }),
    }
}

pub(crate) fn cells(order: usize) -> usize {
    3usize.pow(order as u32)
}

/// The minor-allele copies of one variant in a cell.
pub(crate) fn copies(cell: usize, variant: usize, order: usize) -> usize {
    cell / cells(order - 1 - variant) % 3
}

pub(crate) fn hardy_weinberg(maf: f64) -> [f64; 3] {
    [(1.0 - maf) * (1.0 - maf), 2.0 * maf * (1.0 - maf), maf * maf]
}

pub(crate) fn cell_weights(mafs: &[f64]) -> Vec<f64> {
    let extend = |weights: Vec<f64>, &maf| weights.iter().flat_map(|w| hardy_weinberg(maf).map(|p| w * p)).collect();
    mafs.iter().fold(vec![1.0], extend)
}

pub(crate) fn mean(weights: &[f64], values: &[f64]) -> f64 {
    weights.iter().zip(values).map(|(w, value)| w * value).sum()
}

fn variance(weights: &[f64], values: &[f64]) -> f64 {
    let centre = mean(weights, values);
    weights.iter().zip(values).map(|(w, value)| w * (value - centre) * (value - centre)).sum()
}

/// h² = Σ W (f − K)² / (K (1 − K)).
pub(crate) fn heritability(weights: &[f64], penetrance: &[f64]) -> f64 {
    let k = mean(weights, penetrance);
    variance(weights, penetrance) / (k * (1.0 - k))
}

#[cfg(test)]
impl Model {
    /// The furthest that the table strays from its mean once any one variant is averaged out.
    pub(crate) fn largest_lower_order_effect(&self) -> f64 {
        let (order, centre) = (self.order(), mean(&cell_weights(&self.mafs), &self.table));
        let lines = (0..order).flat_map(|variant| (0..cells(order)).map(move |cell| (variant, cell)));
        let effects = lines.filter(|&(variant, cell)| copies(cell, variant, order) == 0).map(|(variant, cell)| {
            let line = [0, 1, 2].map(|g| self.table[cell + g * cells(order - 1 - variant)]);
            (mean(&hardy_weinberg(self.mafs[variant]), &line) - centre).abs()
        });
        effects.fold(0.0, f64::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_recessive_variant_has_the_textbook_prevalence_and_heritability() {
        let model = Model::new(&[0.1], vec![0.0, 0.0, 1.0]).unwrap();
        assert!((model.prevalence().unwrap() - 0.01).abs() < 1e-12);
        assert!((model.heritability() - 1.0).abs() < 1e-12);
    }

    #[test]
    fn bad_tables_are_refused_with_the_cause() {
        let message = |mafs: &[f64], table: &[f64]| Model::new(mafs, table.to_vec()).unwrap_err().to_string();
        assert!(message(&[0.2], &[0.1; 8]).contains("has 8 values"));
        assert!(message(&[0.2; 3], &[0.1; 9]).contains("3 minor allele frequencies"));
        assert!(message(&[0.7], &[0.1; 9]).contains("is 0.7"));
        assert!(message(&[0.2], &[f64::NAN; 9]).contains("penetrance is NaN"));
        assert!(message(&[0.2], &[0.0; 9]).contains("no cases"));
    }
}
