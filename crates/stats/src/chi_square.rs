//! The χ² tail, in log space because real p-values go far below the smallest `f64`.

use std::f64::consts::LN_10;

/// A p-value as −log10 p: higher is more significant.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
pub struct NegLog10P(pub f64);

impl NegLog10P {
    pub fn from_p(p: f64) -> Self {
        Self(0.0 - libm::log10(p))
    }

    /// Bonferroni's threshold for a family-wise error of `alpha` over this many tests.
    pub fn bonferroni(alpha: f64, tests: u128) -> Self {
        Self(libm::log10(tests.max(1) as f64) - libm::log10(alpha))
    }

    /// The p-value, which is 0 below about 1e-308.
    pub fn p(self) -> f64 {
        libm::exp10(-self.0)
    }

    /// The upper tail of χ² with `df` degrees of freedom, at least 1.
    pub fn of_chi_square(statistic: f64, df: u32) -> Self {
        Self((0.0 - ln_upper_gamma(f64::from(df) / 2.0, statistic / 2.0)) / LN_10)
    }

    /// The χ² statistic that has this p-value, to about nine digits.
    pub fn chi_square(self, df: u32) -> f64 {
        let (shape, target) = (f64::from(df) / 2.0, -self.0 * LN_10);
        if target >= 0.0 || target.is_infinite() {
            return (-target).max(0.0);
        }
        // Newton's method on the log tail, which is close to a straight line, kept inside a bracket.
        let (mut low, mut high) = (0.0, 2.0 * (shape - target) + 1.0);
        let mut x = shape - target;
        for _ in 0..200 {
            let tail = ln_upper_gamma(shape, x);
            *(if tail > target { &mut low } else { &mut high }) = x;
            let step = (tail - target) * x * libm::exp(tail - ln_gamma_kernel(shape, x));
            if step.abs() <= 1e-10 * x {
                break;
            }
            x = if low < x + step && x + step < high { x + step } else { (low + high) / 2.0 };
        }
        2.0 * x
    }
}

/// A table against a fitted model.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Test {
    /// The likelihood-ratio statistic.
    pub g: f64,
    /// Pearson's X² against the same fitted counts.
    pub pearson: f64,
    pub df: u32,
}

impl Test {
    /// The p-value at min(G, X²), which holds in sparse tables where each alone does not. `None` with no df.
    pub fn neglog10p(&self) -> Option<NegLog10P> {
        (self.df > 0).then(|| NegLog10P::of_chi_square(self.g.min(self.pearson), self.df))
    }

    /// The p-value of the plain G-test, as the single-locus filter uses it. `None` with no df.
    pub fn plain_neglog10p(&self) -> Option<NegLog10P> {
        (self.df > 0).then(|| NegLog10P::of_chi_square(self.g, self.df))
    }
}

/// ln(x^s e^−x / Γ(s))
fn ln_gamma_kernel(shape: f64, x: f64) -> f64 {
    shape * libm::log(x) - x - libm::lgamma(shape)
}

/// The log of the regularised upper incomplete gamma function.
fn ln_upper_gamma(shape: f64, x: f64) -> f64 {
    if x <= 0.0 {
        return 0.0;
    }
    if shape == 1.0 || x.is_infinite() {
        return -x;
    }
    if x < shape + 1.0 {
        // The power series of the lower tail.
        let (mut term, mut sum, mut divisor) = (1.0 / shape, 0.0, shape);
        while term > 1e-17 * sum {
            sum += term;
            divisor += 1.0;
            term *= x / divisor;
        }
        return libm::log1p(-sum * libm::exp(ln_gamma_kernel(shape, x)));
    }
    // A pair's two tests have closed forms.
    if shape == 2.0 {
        return libm::log1p(x) - x;
    }
    if shape == 0.5 && x < 600.0 {
        return libm::log(libm::erfc(x.sqrt()));
    }
    // Legendre's continued fraction, by the ratios of successive numerators and denominators.
    let mut partial = x + 1.0 - shape;
    let (mut value, mut numerators, mut denominators) = (partial, partial, 0.0);
    for i in (1..500).map(f64::from) {
        partial += 2.0;
        numerators = partial + i * (shape - i) / numerators;
        denominators = 1.0 / (partial + i * (shape - i) * denominators);
        value *= numerators * denominators;
        if (numerators * denominators - 1.0).abs() < 1e-15 {
            break;
        }
    }
    ln_gamma_kernel(shape, x) - libm::log(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_tail_matches_closed_forms() {
        for x in [1e-6, 0.3, 2.0, 3.9, 6.1, 25.0, 900.0, 1e5] {
            let agrees = |df: u32, ln_tail: f64| {
                (NegLog10P::of_chi_square(x, df).0 + ln_tail / LN_10).abs() < 1e-12 * (1.0 - ln_tail)
            };
            let half = x / 2.0;
            assert!(
                agrees(4, f64::ln_1p(half) - half) && agrees(6, f64::ln_1p(half + half * half / 2.0) - half),
                "{x}"
            );
            if x < 1e3 {
                let one = libm::erfc(half.sqrt());
                let three = one + (2.0 * x / std::f64::consts::PI).sqrt() * (-half).exp();
                assert!(agrees(1, one.ln()) && agrees(3, three.ln()), "{x}");
            }
        }
    }

    #[test]
    fn the_inverse_matches_printed_tables_and_undoes_the_tail() {
        for (p, df, statistic) in [(0.05, 1, 3.841), (0.001, 8, 26.124), (0.01, 80, 112.329), (0.99, 26, 12.198)] {
            assert!((NegLog10P::from_p(p).chi_square(df) - statistic).abs() < 1e-3);
        }
        for df in [1, 2, 3, 32, 242] {
            for level in [1e-7, 0.01, 1.0, 9.5, 4000.0] {
                let found = NegLog10P::of_chi_square(NegLog10P(level).chi_square(df), df).0;
                assert!((found - level).abs() < 1e-7 * level, "{df} {level} {found}");
            }
        }
    }
}
