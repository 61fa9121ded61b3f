//! A least-squares test, and the F tail in log space.

use std::f64::consts::LN_10;

use crate::NegLog10P;

/// Some terms of a real-valued response, against the model without them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FTest {
    /// The sum of squares that the terms explain.
    pub hypothesis: f64,
    /// That per df, over the variance within cells; 0 where either has no df.
    pub f: f64,
    pub df: u32,
    /// The samples less the occupied cells.
    pub residual_df: u32,
    /// The χ² that lets each cell have its own variance.
    pub robust: f64,
}

impl FTest {
    /// The larger of the two p-values, which holds under heavy tails and unequal variances. `None` with no df.
    pub fn neglog10p(&self) -> Option<NegLog10P> {
        let plain = self.plain_neglog10p()?;
        Some(NegLog10P(plain.0.min(NegLog10P::of_chi_square(self.robust, self.df).0)))
    }

    /// The p-value of F alone. `None` with no df.
    pub fn plain_neglog10p(&self) -> Option<NegLog10P> {
        (self.df > 0 && self.residual_df > 0).then(|| NegLog10P::of_f(self.f, self.df, self.residual_df))
    }
}

impl NegLog10P {
    /// The upper tail of F. Both degrees of freedom are at least 1.
    pub fn of_f(f: f64, df: u32, residual_df: u32) -> Self {
        if f <= 0.0 {
            return Self(0.0);
        }
        // The tail is the chance that a Beta(a, b) falls below 1 / (1 + odds).
        let a = f64::from(residual_df) / 2.0;
        let b = f64::from(df) / 2.0;
        let odds = f * b / a;
        let ln_tail = match odds * (a + 1.0) > b + 1.0 {
            true => ln_lower_beta(a, b, odds),
            false => libm::log1p(-libm::exp(ln_lower_beta(b, a, 1.0 / odds))),
        };
        Self((0.0 - ln_tail) / LN_10)
    }
}

/// The log of the regularised incomplete beta function at x = 1 / (1 + odds), which lies below about the mean.
fn ln_lower_beta(a: f64, b: f64, odds: f64) -> f64 {
    let x = 1.0 / (1.0 + odds);
    // Its continued fraction, by the ratios of successive numerators and denominators.
    let mut value = 1.0;
    let mut numerators = 1.0;
    let mut denominators = 0.0;
    for m in (0..10_000).map(f64::from) {
        let before = value;
        let odd = -(a + m) * (a + b + m) * x / ((a + 2.0 * m) * (a + 2.0 * m + 1.0));
        let even = (m + 1.0) * (b - m - 1.0) * x / ((a + 2.0 * m + 1.0) * (a + 2.0 * m + 2.0));
        for term in [odd, even] {
            numerators = 1.0 + term / numerators;
            denominators = 1.0 / (1.0 + term * denominators);
            value *= numerators * denominators;
        }
        if (value - before).abs() < 1e-14 * value {
            break;
        }
    }
    let ln_beta = libm::lgamma(a) + libm::lgamma(b) - libm::lgamma(a + b);
    -a * libm::log1p(odds) - b * libm::log1p(1.0 / odds) - ln_beta - libm::log(a * value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_matches_closed_forms() {
        for f in [1e-9, 0.2, 1.0, 1.6, 9.0, 300.0, 1e7] {
            let close = |found: NegLog10P, expected: f64| (found.0 - expected).abs() < 1e-7 * (1.0 + expected);
            for residual_df in [1, 2, 7, 800, 400_000] {
                let half = f64::from(residual_df) / 2.0;
                assert!(close(NegLog10P::of_f(f, 2, residual_df), half * f64::ln_1p(f / half) / LN_10));
                let odds = 2.0 * f / half;
                let four = half * odds.ln_1p() - f64::ln_1p(half * odds / (1.0 + odds));
                assert!(close(NegLog10P::of_f(f, 4, residual_df), four / LN_10), "{f} {residual_df}");
            }
            let cauchy = std::f64::consts::FRAC_2_PI * f.sqrt().recip().atan();
            assert!(close(NegLog10P::of_f(f, 1, 1), -cauchy.log10()));
        }
    }

    #[test]
    fn the_tail_matches_printed_tables() {
        for (f, df, residual_df, p) in [(4.965, 1, 10, 0.05), (4.938, 3, 20, 0.01), (2.266, 30, 120, 0.001)] {
            assert!((NegLog10P::of_f(f, df, residual_df).p() / p - 1.0).abs() < 0.03, "{f}");
        }
    }
}
