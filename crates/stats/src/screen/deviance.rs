//! Upper bounds on G, the deviance of a table from some risks.
//!
//! The best-fitting risks of a model have its least deviance, so any others in the model give a bound.

use super::{Lanes, Tables};
use crate::table::{lines, totals};

/// Covers the rounding of a statistic so near 0 that a relative margin does not.
const NEAR_ZERO: f64 = 1e-3;

/// Bounds G without logarithms. Against a risk p, a cell of n samples whose share of cases is p + t adds n t² r(t),
/// where r(t) = 2 KL(p + t ‖ p) / t². Since r is convex, it lies below its chords from t = 0 to each end.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Chords {
    /// The cohort's share of cases.
    risk: f32,
    /// r(0), and the slope of the chord to no cases and to no controls.
    centre: f32,
    slopes: [f32; 2],
    /// r′(0): r lies above this tangent.
    tangent: f32,
}

impl Chords {
    pub fn new([controls, cases]: [usize; 2]) -> Self {
        let risk = (cases as f32 / (controls + cases).max(1) as f32).clamp(1e-6, 1.0 - 1e-6);
        let p = f64::from(risk);
        let q = 1.0 - f64::from(risk);
        let centre = 1.0 / (p * q);
        let slope = |end: f64, share: f64| ((-2.0 * share.ln() / (end * end) - centre) / end) as f32;
        let tangent = ((1.0 / (q * q) - 1.0 / (p * p)) / 3.0) as f32;
        Self { risk, centre: centre as f32, slopes: [slope(-p, q), slope(q, p)], tangent }
    }

    /// Bounds on Pearson's X² and on G.
    #[inline(always)]
    pub fn bounds<L: Lanes, const N: usize>(&self, tables: &Tables<L, N>) -> [L; 2] {
        let [controls, cases] = tables.totals;
        let zero = cases.splat(0.0);
        let minus_risk = cases.splat(-self.risk);
        let centre = cases.splat(self.centre);
        // An error in t, which is a rough quotient, must not take r below the chord.
        let slack = 2.0 * L::ROUGHNESS as f32;
        let down = cases.splat(self.slopes[0] - slack * self.slopes[0].abs());
        let up = cases.splat(self.slopes[1] + slack * self.slopes[1].abs());
        // Three sums each, so that no addition waits for the one before.
        let mut squares = [zero; 3];
        let mut g = [zero; 3];
        for cells in tables.cells.as_chunks::<3>().0 {
            for (at, &[u, a]) in cells.iter().enumerate() {
                let n = u + a;
                let excess = n.mul_add(minus_risk, a);
                let t = excess * (n + 1e-20).rough_recip();
                let square = excess * t;
                squares[at] = squares[at] + square;
                g[at] = square.mul_add(t.mul_add(down, centre).max(t.mul_add(up, centre)), g[at]);
            }
        }
        // Missing calls move a table's own risk away from the cohort's.
        let m = controls + cases;
        let margin = 1.0 + L::ROUGHNESS;
        let shift = m.mul_add(minus_risk, cases);
        let squares = (squares[0] + squares[1] + squares[2]) * margin;
        let pearson = (squares * m - shift * shift) * m * (controls * cases).rough_recip();
        [pearson * margin + NEAR_ZERO, (g[0] + g[1] + g[2]) * margin + NEAR_ZERO]
    }

    /// A lower bound on the G of the table without one member, against the same risk as [`Chords::bounds`].
    #[inline(always)]
    pub fn least_without<L: Lanes, const N: usize>(&self, cells: &[[L; 2]; N], member: usize) -> L {
        let mut g = cells[0][0].splat(0.0);
        let minus_risk = g.splat(-self.risk);
        let centre = g.splat(self.centre);
        let tangent = g.splat(self.tangent);
        for &[first, second, third] in lines::<N>(member) {
            let [u, a] = totals(&[cells[first], cells[second], cells[third]]);
            let excess = (u + a).mul_add(minus_risk, a);
            let t = excess * (u + a + 1e-20).rough_recip();
            // By Pinsker's inequality r is at least 4.
            g = (excess * t).mul_add(t.mul_add(tangent, centre).at_least(4.0), g);
        }
        // The margin covers the rough quotient t, in the square and in the tangent.
        g * (1.0 - 4.0 * L::ROUGHNESS)
    }
}

/// G against the table's own risk, with a margin for rounding alone.
#[inline(always)]
pub(crate) fn of_association<L: Lanes, const N: usize>(tables: &Tables<L, N>) -> L {
    let [controls, cases] = tables.totals;
    close(tables, &[cases / controls; N])
}

/// G against these odds, with a margin for rounding alone.
#[inline(always)]
pub(crate) fn close<L: Lanes, const N: usize>(tables: &Tables<L, N>, odds: &[L; N]) -> L {
    let m = tables.totals[0] + tables.totals[1];
    let mut sum = m.splat(0.0);
    for (&[u, a], &odds) in tables.cells.iter().zip(odds) {
        let per_control = (odds + 1.0) / (u + a).at_least(1.0);
        let ratios = [u.at_least(1.0) * per_control, a.at_least(1.0) * per_control / odds];
        // Odds of 0 or infinity have no logarithm. Their product with 0 is NaN, which passes.
        sum = sum + u.mul_add(ratios[0].ln(), a * ratios[1].ln()) + (ratios[0] + ratios[1]) * 0.0;
    }
    // The margins cover the rounding of a long sum, and the error of the logarithm that each sample is counted by.
    sum * 2.0002 + m * (2.0 * L::LN_ERROR) + NEAR_ZERO
}

/// A bound on G against these odds without logarithms. A count x that is expected to be e adds at most
/// 2 (x − e)² / (e + min(x, e)).
#[inline(always)]
pub(crate) fn loose<L: Lanes, const N: usize>(tables: &Tables<L, N>, odds: &[L; N]) -> L {
    let mut sum = odds[0].splat(0.0);
    for (&[u, a], &odds) in tables.cells.iter().zip(odds) {
        // Every count here is scaled by 1 + odds.
        let n = u + a + 1e-12;
        let scale = odds + 1.0;
        let excess = a - u * odds;
        let cases = n * odds;
        let of_controls = n + n.min(u * scale);
        let of_cases = cases + cases.min(a * scale);
        sum = (excess * excess).mul_add((of_controls + of_cases) * (of_controls * of_cases * scale).rough_recip(), sum);
    }
    sum * (2.0 + 2.0 * L::ROUGHNESS) + NEAR_ZERO
}
