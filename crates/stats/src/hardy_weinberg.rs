//! The exact test of Hardy-Weinberg equilibrium (Wigginton, Cutler and Abecasis, 2005), as PLINK computes it.

use std::f64::consts::{LN_2, LN_10};

use crate::{first_where, inference::Estimate};

/// Terms this far below the sum so far end a tail, which by then falls faster than a geometric series.
const NEGLIGIBLE: f64 = 1e-10;
/// Log-probabilities this close are a tie.
const TIE: f64 = 1e-7;

/// The share of its expected heterozygotes that a variant lacks, with the standard error of a variant in equilibrium.
pub fn inbreeding(genotypes: [u32; 3]) -> Option<Estimate> {
    let [zero, one, two] = genotypes.map(f64::from);
    let alleles = (2.0 * zero + one) * (2.0 * two + one);
    let value = (4.0 * zero * two - one * one) / alleles;
    (alleles > 0.0).then(|| Estimate { value, standard_error: (zero + one + two).sqrt().recip() })
}

/// Tests cohorts of up to a number of samples.
pub struct HardyWeinberg {
    ln_factorials: Vec<f64>,
}

impl HardyWeinberg {
    pub fn new(samples: usize) -> Self {
        Self { ln_factorials: (0..=2 * samples).map(|n| libm::lgamma(n as f64 + 1.0)).collect() }
    }

    /// -log10 of the chance, given the allele counts, of a number of heterozygotes no likelier than this one.
    /// `None` without a call.
    pub fn neglog10p(&self, [zero, one, two]: [u32; 3]) -> Option<f64> {
        let (samples, hets) = ((zero + one + two) as usize, one as usize);
        let rare = hets + 2 * zero.min(two) as usize;
        if samples == 0 {
            return None;
        }
        // Step `s` has `rare % 2 + 2 s` heterozygotes, and the chances rise to one peak and fall.
        let genotypes = |step: usize| [rare / 2 - step, rare % 2 + 2 * step, samples - rare.div_ceil(2) - step];
        let ln = &self.ln_factorials;
        let ln_weight = |step| {
            let [rares, hets, commons] = genotypes(step);
            hets as f64 * LN_2 - ln[rares] - ln[hets] - ln[commons]
        };
        let (last, observed) = (rare / 2, hets / 2);
        let expected = rare * (2 * samples - rare) / (4 * samples);
        let peak = first_where(expected.saturating_sub(2)..last.min(expected + 2), |step| {
            ln_weight(step + 1) <= ln_weight(step)
        });
        let level = ln_weight(observed);
        if level + TIE >= ln_weight(peak) {
            return Some(0.0);
        }

        // Each tail is summed from its inner end, relative to the observed term so that nothing underflows.
        let mut sum = 0.0;
        let in_tail = |step| ln_weight(step) <= level + TIE;
        let above = if observed > peak { observed } else { first_where(peak..last + 1, in_tail) };
        if above <= last {
            let [rares, hets, commons] = genotypes(above).map(|count| count as f64);
            let ratio = |s: f64| 4.0 * (rares - s) * (commons - s) / ((hets + 2.0 * s + 1.0) * (hets + 2.0 * s + 2.0));
            sum += (ln_weight(above) - level).exp() * tail(ratio);
        }
        let below =
            if observed < peak { Some(observed) } else { first_where(0..peak, |step| !in_tail(step)).checked_sub(1) };
        if let Some(below) = below {
            let [rares, hets, commons] = genotypes(below).map(|count| count as f64);
            let ratio =
                |s: f64| (hets - 2.0 * s) * (hets - 2.0 * s - 1.0) / (4.0 * (rares + s + 1.0) * (commons + s + 1.0));
            sum += (ln_weight(below) - level).exp() * tail(ratio);
        }
        let ln_scale = ln[samples] + ln[rare] + ln[2 * samples - rare] - ln[2 * samples];
        Some((-(level + ln_scale + sum.ln()) / LN_10).max(0.0))
    }
}

/// 1 + r(0) + r(0) r(1) + …, where the ratios fall to 0 at the end of the distribution.
fn tail(ratio: impl Fn(f64) -> f64) -> f64 {
    let (mut term, mut sum, mut step) = (1.0, 1.0, 0.0);
    while term > NEGLIGIBLE * sum {
        // Four at a time, so that the divisions share a vector.
        for ratio in [0.0, 1.0, 2.0, 3.0].map(|offset| ratio(step + offset)) {
            term *= ratio;
            sum += term;
        }
        step += 4.0;
    }
    sum
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    /// Every term of the distribution, in whole numbers.
    fn naive([zero, one, two]: [u32; 3]) -> f64 {
        let (samples, copies) = (zero + one + two, one + 2 * two);
        let choose = |n: u32, k: u32| (0..u128::from(k)).fold(1, |ways, i| ways * (u128::from(n) - i) / (i + 1));
        let ways = |hets: u32| (choose(samples, hets) * choose(samples - hets, (copies - hets) / 2)) << hets;
        let all = (copies % 2..=copies.min(2 * samples - copies)).step_by(2).map(ways);
        -(all.clone().filter(|&w| w <= ways(one)).sum::<u128>() as f64 / all.sum::<u128>() as f64).log10()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(2000) })]

        #[test]
        fn agrees_with_the_whole_distribution(zero in 0..20u32, one in 0..20u32, two in 1..20u32) {
            let found = HardyWeinberg::new(60).neglog10p([zero, one, two]).unwrap();
            prop_assert!((found - naive([zero, one, two])).abs() < 1e-8);
        }
    }

    #[test]
    fn the_far_tail_does_not_underflow() {
        // No heterozygote among n = 10,000 has the chance C(n, n/2) / C(2n, n), which is about sqrt(2) / 2^n.
        let found = HardyWeinberg::new(10_000).neglog10p([5000, 0, 5000]).unwrap();
        assert!((found - 9999.5 * 2f64.log10()).abs() < 1e-3, "{found}");
    }
}
