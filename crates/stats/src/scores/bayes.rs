//! `bayes`: the log posterior odds, against no effect, of the best of a few models of how the cell sets the risk.
//!
//! With a_i cases among the n_i samples of cell i, π the share of cases and v = π (1 − π), there are two sources of
//! evidence. One is the residual r_i = a_i − n_i π. The other is e_i, the excess of n_i over the product of the
//! members' margins: unlinked members are independent in the population, so a cohort that holds more or fewer cases
//! than the population shows their interaction as dependence. The evidence for a raised risk is
//! U_i = r_i + (π − K) e_i at prevalence K, which is unknown; the models take π − K = ±v.
//!
//! A log odds ratio with a normal prior of variance τ², whose evidence U has variance V, has the log Bayes factor
//! (τ² U² / D − ln D) / 2, where D = 1 + τ² V. One model gives every cell a log odds ratio of its own; each of the
//! others has just one, for a classic pattern of cells. The constants were chosen on random models.

use super::{Formula, Tuning};
use crate::{
    Real, Table,
    screen::{Bound, Lanes, Sieve},
    table::{on_reals, order_of, stride, totals},
};

/// τ² for one cell's log odds ratio, and for a pattern's.
const CELL_VARIANCE: f64 = 0.7;
const PATTERN_VARIANCE: f64 = 2.0;
/// The log prior weights: ln 0.4 for the free cells at either prevalence, and ln 0.04 for each pattern.
const FREE_WEIGHT: f64 = -0.916_290_731_874_155;
const PATTERN_WEIGHT: f64 = -3.218_875_824_868_200_6;
/// By order, the most Σ e² / expected that is taken at face value: five standard deviations above its df.
const UNLINKED: [f64; 6] = [0.0, 0.0, 18.0, 52.0, 132.0, 340.0];
const PATTERNS: usize = 5;

pub(super) struct Bayes;

impl Formula for Bayes {
    type Table = Table;

    const NAME: &str = "bayes";
    const COLUMNS: &[&str] = &["bayes"];
    const SCREEN_COST: [f64; 4] = [1.0; 4];

    fn key(table: &Table, tuning: &Tuning) -> Option<f64> {
        Some(on_reals!(table, cells => bayes(cells, tuning.ld_guard)))
    }

    fn values(table: &Table, tuning: &Tuning) -> Vec<Option<f64>> {
        vec![Self::key(table, tuning)]
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        let score = bayes(&sieve.tables.cells, sieve.tuning().ld_guard);
        // Residuals are differences of counts, so their rounding grows with the samples. The rest covers the sums.
        Bound::on_key(score + sieve.tables.samples() * 2e-6 + score.abs() * 1e-3 + 0.01)
    }
}

/// Each cell's exposure under each pattern: every member carries a minor allele; any does; an odd number do; every
/// member has two; and the product of the copies.
const fn patterns<const N: usize>() -> [[f64; N]; PATTERNS] {
    let mut patterns = [[0.0; N]; PATTERNS];
    let mut cell = 0;
    while cell < N {
        let mut carriers = 0;
        let mut product = 1;
        let mut member = 0;
        while member < order_of(N) {
            let copies = cell / stride(N, member) % 3;
            carriers += (copies > 0) as usize;
            product *= copies;
            member += 1;
        }
        patterns[0][cell] = (product > 0) as u8 as f64;
        patterns[1][cell] = (carriers == 0) as u8 as f64;
        patterns[2][cell] = (carriers % 2) as f64;
        patterns[3][cell] = (cell == N - 1) as u8 as f64;
        patterns[4][cell] = product as f64 / 4.0;
        cell += 1;
    }
    patterns
}

/// The score. With the guard, dependence past what chance or a modest effect can give counts for less the greater it
/// is, so that linked members are judged on their residuals alone.
#[inline(always)]
fn bayes<R: Real, const N: usize>(cells: &[[R; 2]; N], guarded: bool) -> R {
    let [controls, cases] = totals(cells);
    let m = controls + cases;
    let zero = cases.constant(0.0);
    let order = order_of(N);
    let per_sample = m.per_count();
    let one = m.constant(1.0);
    let case_share = cases * per_sample;
    let control_share = controls * per_sample;
    let mut sizes = [zero; N];
    let mut residuals = [zero; N];
    for (cell, &[u, a]) in cells.iter().enumerate() {
        sizes[cell] = u + a;
        residuals[cell] = a * control_share - u * case_share;
    }

    let (mut excesses, dependence) = excesses(&sizes, m);
    let v = case_share * control_share;
    let limit = m.constant(UNLINKED[order]);
    let lambda = if guarded { v * limit / dependence.max(limit) } else { v };
    // The margins take up 1 + 2k of the excesses' N degrees of freedom.
    let variance = (lambda * lambda).mul_add(m.constant((N - 1 - 2 * order) as f64 / N as f64), v);
    // Bernstein's term: in unequal classes a run of the rarer one is likelier than the normal law says.
    let skew = (control_share - case_share) * (1.0 / 3.0);

    let mut squares = zero;
    let mut products = zero;
    let mut logs = zero;
    for three in 0..N / 3 {
        let mut spreads = one;
        for cell in 3 * three..3 * three + 3 {
            excesses[cell] = excesses[cell] * lambda;
            let r = residuals[cell];
            let e = excesses[cell];
            let spread = sizes[cell].mul_add(variance, (r * skew).max(zero)) * CELL_VARIANCE + 1.0;
            let weight = one / spread;
            squares = r.mul_add(r, e * e).mul_add(weight, squares);
            products = (r * e).mul_add(weight, products);
            spreads = spreads * spread;
        }
        logs = logs + spreads.ln();
    }
    let mut best = ((squares + products.abs() * 2.0) * CELL_VARIANCE - logs) * 0.5 + FREE_WEIGHT;

    for exposures in &const { patterns::<N>() } {
        let mut evidence = zero;
        let mut exposed = zero;
        let mut exposed_squares = zero;
        for (cell, &exposure) in exposures.iter().enumerate() {
            if exposure != 0.0 {
                evidence = evidence + (residuals[cell] + excesses[cell]) * exposure;
                exposed = exposed + sizes[cell] * exposure;
                exposed_squares = exposed_squares + sizes[cell] * (exposure * exposure);
            }
        }
        let information = (exposed_squares - exposed * per_sample * exposed).max(zero);
        // The skew is that of the smaller side of the pattern.
        let skewed = (evidence * skew * (one - exposed * per_sample * 2.0)).max(zero);
        let spread = information.mul_add(variance, skewed) * PATTERN_VARIANCE + 1.0;
        best = best.max((evidence * evidence / spread * PATTERN_VARIANCE - spread.ln()) * 0.5 + PATTERN_WEIGHT);
    }
    best
}

/// Each cell's size less that expected of independent members, and Pearson's X² of those differences.
#[inline(always)]
fn excesses<R: Real, const N: usize>(sizes: &[R; N], m: R) -> ([R; N], R) {
    let zero = m.constant(0.0);
    let per_sample = m.per_count();
    let mut expected = [m; N];
    for member in 0..order_of(N) {
        let mut margin = [zero; 3];
        for (cell, &size) in sizes.iter().enumerate() {
            let copies = cell / stride(N, member) % 3;
            margin[copies] = margin[copies] + size;
        }
        let shares = [margin[0] * per_sample, margin[1] * per_sample, margin[2] * per_sample];
        for (cell, expected) in expected.iter_mut().enumerate() {
            *expected = *expected * shares[cell / stride(N, member) % 3];
        }
    }
    let mut excesses = *sizes;
    let mut pearson = zero;
    for (excess, expected) in excesses.iter_mut().zip(expected) {
        *excess = *excess - expected;
        // The floor keeps one sample in a cell that should be empty from passing for linkage.
        pearson = pearson + *excess * *excess / expected.at_least(0.5);
    }
    (excesses, pearson)
}

#[cfg(test)]
mod tests {
    use proptest::{array::uniform27, prelude::*, test_runner::RngSeed};

    use super::*;

    /// The expected table of 1,000 controls and 1,000 cases.
    fn cohort(frequencies: impl Fn(usize) -> [f64; 2]) -> [[f64; 2]; 9] {
        let [controls, cases] = totals(&std::array::from_fn::<_, 9, _>(&frequencies));
        std::array::from_fn(|cell| [frequencies(cell)[0] / controls, frequencies(cell)[1] / cases].map(|p| 1000.0 * p))
    }

    fn unlinked(cell: usize) -> f64 {
        [0.49, 0.42, 0.09][cell / 3] * [0.49, 0.42, 0.09][cell % 3]
    }

    #[test]
    fn one_cell_pattern_gives_the_bayes_factor_of_the_exact_likelihood() {
        // Equal cells, so that no excess takes part; the last has 240 cases of 400 and the others make up for it.
        let cells: [[f64; 2]; 9] = std::array::from_fn(|cell| if cell == 8 { [160.0, 240.0] } else { [205.0, 195.0] });
        let log_likelihood = |effect: f64| -> f64 {
            let term = |(cell, [u, a]): (usize, &[f64; 2])| {
                let log_odds = effect * (f64::from(cell == 8) - 1.0 / 9.0);
                a * log_odds - (u + a) * (0.5 + 0.5 * log_odds.exp()).ln()
            };
            cells.iter().enumerate().map(term).sum()
        };
        let prior = |effect: f64| (-effect * effect / 4.0).exp() / (4.0 * std::f64::consts::PI).sqrt();
        // An effect would also swell the cell by v = 1/4 of itself. Seeing no excess is evidence too, with the
        // information of the pattern in the 4 of 9 degrees of freedom that the margins leave.
        let information = 400.0 * (8.0 / 9.0) * (4.0 / 9.0);
        let of_excess = |effect: f64| -information * (effect / 4.0).powi(2) / 2.0;
        let density = |effect: f64| (log_likelihood(effect) + of_excess(effect)).exp() * prior(effect);
        let factor: f64 = (-3000..3000).map(|step| density(f64::from(step) / 1e3) / 1e3).sum();
        let expected = (0.04 * factor).ln();
        assert!((bayes(&cells, true) - expected).abs() < 0.1, "{} against {expected}", bayes(&cells, true));
    }

    #[test]
    fn no_effect_has_odds_below_one_and_an_effect_has_odds_above() {
        assert!(bayes(&cohort(|cell| [unlinked(cell); 2]), true) < 0.0);
        let checkered = cohort(|cell| [unlinked(cell), unlinked(cell) * [1.0, 2.0][cell % 2]]);
        assert!(bayes(&checkered, true) > 10.0);
    }

    #[test]
    fn the_guard_keeps_linkage_from_scoring() {
        let linked = cohort(|cell| [unlinked(cell) * if cell % 4 == 0 { 20.0 } else { 1.0 }; 2]);
        assert!(bayes(&linked, false) > 50.0);
        assert!(bayes(&linked, true) < 0.0);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(200) })]

        #[test]
        fn the_order_of_the_members_does_not_matter(cells in uniform27([0..30u32, 0..9u32])) {
            let table = Table::new(cells.to_vec());
            let [given, turned] = [&table, &table.margin(&[2, 0, 1])].map(|table| bayes(&table.reals::<27>(), true));
            prop_assert!((given - turned).abs() < 1e-9);
        }
    }
}
