//! The logistic model by whose AIC MACOED ranks: each member's allele count, and their product.

use super::{Effects, Regression};
use crate::{Table, association::log_likelihood};

/// The deviance that the model explains. On the same samples, AIC is a constant less this.
pub fn additive_g(table: &Table) -> f64 {
    let fit = Regression::of(table).fit(Effects::Additive);
    (-2.0 * log_likelihood(table.totals()) - fit.deviance).max(0.0)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::association;

    #[test]
    fn it_explains_all_of_a_product_effect_and_none_of_a_checkerboard() {
        let product = Table::new((0..9).map(|cell| [50, 20 << (cell / 3 * (cell % 3))]).collect());
        assert!((additive_g(&product) - association(&product).g).abs() < 1e-5);
        let checkerboard = Table::new((0..9).map(|cell| [50, 20 + 40 * (cell % 2)]).collect());
        assert!(additive_g(&checkerboard) < 1e-5 && association(&checkerboard).g > 40.0);
    }
}
