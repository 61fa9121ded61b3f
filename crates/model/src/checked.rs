//! The one p-value that decides a verdict.

use std::{f64::consts::LOG10_2, fmt};

use serde::{Deserialize, Serialize};
use stats::NegLog10P;

use crate::{Interaction, Tested};

/// λ of each of the two tests: how many times too large its χ² runs.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inflation {
    pub full: f64,
    pub product: f64,
}

impl Inflation {
    pub const NONE: Self = Self { full: 1.0, product: 1.0 };

    /// Both times a factor.
    pub(crate) fn times(self, factor: f64) -> Self {
        Self { full: self.full * factor, product: self.product * factor }
    }
}

/// As it follows "divided by".
impl fmt::Display for Inflation {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [full, product] = [self.full, self.product].map(|lambda| format!("{lambda:.2}"));
        match full == product {
            true => write!(formatter, "{full}"),
            false => write!(formatter, "{full} (the product test's by {product})"),
        }
    }
}

impl Default for Inflation {
    fn default() -> Self {
        Self::NONE
    }
}

/// The better of the full and the product test, with its p-value doubled where those are two.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Checked {
    pub chi2: f64,
    pub df: u32,
    /// 1 or 2.
    pub tests: u32,
    pub neglog10p: NegLog10P,
}

impl Checked {
    /// `None` where there is no interaction to test.
    pub fn of(interaction: &Interaction, inflation: Inflation) -> Option<Self> {
        let deflated = |test: &Tested, by: f64| test.neglog10p.map(|_| (test.chi2() / by, test.df));
        Self::of_chi2(deflated(&interaction.full, inflation.full)?, deflated(&interaction.product, inflation.product))
    }

    /// From each test's χ² and df.
    pub(crate) fn of_chi2(full: (f64, u32), product: Option<(f64, u32)>) -> Option<Self> {
        let tried = [Some(full).filter(|full| full.1 > 0), product.filter(|product| full.1 > 1 && product.1 > 0)];
        let tests = tried.iter().flatten().count() as u32;
        let checked = |(chi2, df): (f64, u32)| {
            let alone = NegLog10P::of_chi_square(chi2, df).0;
            Self { chi2, df, tests, neglog10p: NegLog10P((alone - f64::from(tests - 1) * LOG10_2).max(0.0)) }
        };
        tried.into_iter().flatten().map(checked).reduce(|a, b| if b.neglog10p > a.neglog10p { b } else { a })
    }

    /// The same tests with nothing left of the interaction.
    pub fn annulled(self) -> Self {
        Self { chi2: 0.0, neglog10p: NegLog10P(0.0), ..self }
    }
}

/// The −log10 p, which is 0 where there is no test.
pub(crate) fn strength(checked: Option<Checked>) -> f64 {
    checked.map_or(0.0, |checked| checked.neglog10p.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_better_test_pays_for_the_other_unless_they_are_one() {
        // χ²(1) = 10.828 and χ²(4) = 18.467 each have p = 0.001.
        let p =
            |full, product| Checked::of_chi2(full, Some(product)).map(|checked| (checked.df, checked.neglog10p.p()));
        let is = |found: Option<(u32, f64)>, df, p: f64| {
            found.is_some_and(|found| found.0 == df && (found.1 - p).abs() < 1e-6)
        };
        assert!(is(p((18.467, 4), (3.0, 1)), 4, 0.002));
        assert!(is(p((12.0, 4), (10.828, 1)), 1, 0.002));
        assert!(is(p((10.828, 1), (10.828, 1)), 1, 0.001));
        assert_eq!(p((0.0, 0), (0.0, 0)), None);
    }
}
