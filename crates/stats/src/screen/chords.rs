//! Bounds on X² and G that need no logarithm.
//!
//! Let p be the cohort's share of its rarer class, and q = 1 − p. A cell of n samples whose share is p + t adds
//! n t² r(t) to G, where r(t) = 2 KL(p + t ‖ p) / t². Since r is convex, it lies below its chord from t = 0 to q. It also
//! lies below the parabola that touches it at 0 and meets it at −p.

use super::{
    Lanes, NEAR_ZERO, Tables,
    fit::{Fit, TINY},
};

#[derive(Clone, Copy, Debug)]
pub(super) struct Chords {
    rarer_class: usize,
    pub share: f32,
    /// r(0), r′(0), the parabola's third coefficient and the chord's slope.
    centre: f32,
    tangent: f32,
    curve: f32,
    chord: f32,
    /// The least G that a model explains for each square that it explains of the excesses.
    pub worth_of_squares: f32,
}

impl Chords {
    pub fn new(sizes: [usize; 2]) -> Self {
        let rarer_class = usize::from(sizes[1] < sizes[0]);
        let share = (sizes[rarer_class] as f32 / (sizes[0] + sizes[1]).max(1) as f32).max(1e-6);
        let p = f64::from(share);
        let q = 1.0 - p;
        let centre = 1.0 / (p * q);
        let tangent = (1.0 / (q * q) - 1.0 / (p * p)) / 3.0;
        let slope_to = |end: f64, share: f64| (-2.0 * share.ln() / (end * end) - centre) / end;
        Self {
            rarer_class,
            share,
            centre: centre as f32,
            tangent: tangent as f32,
            curve: ((tangent - slope_to(-p, q)) / p) as f32,
            chord: slope_to(q, p) as f32,
            // Kearns and Saul: moving the log odds by δ raises ln(q + p e^δ) − p δ by at most δ² (q − p) / (4 ln(q/p)).
            worth_of_squares: if q - p > 1e-6 { (2.0 * (q / p).ln() / (q - p)) as f32 } else { 4.0 },
        }
    }

    /// Σ n t²
    #[inline(always)]
    pub fn squares<L: Lanes, const N: usize>(&self, tables: &Tables<L, N>) -> L {
        // Three sums, so that no addition waits for the one before.
        let mut squares = [tables.squares.splat(0.0); 3];
        for cells in tables.cells.as_chunks::<3>().0 {
            for (sum, cell) in squares.iter_mut().zip(cells) {
                let [_, excess, t] = self.excess(cell);
                *sum = excess.mul_add(t, *sum);
            }
        }
        squares[0] + squares[1] + squares[2]
    }

    /// Starts a fit to the excesses, with a bound on G as its statistic.
    #[inline(always)]
    pub fn start<L: Lanes, const N: usize>(&self, tables: &Tables<L, N>, fit: &mut Fit<L, N>) {
        [fit.statistic, fit.squares] = self.g_and_squares(
            tables,
            #[inline(always)]
            |cell, size, excess| {
                fit.sizes[cell] = size;
                fit.left[cell] = excess;
            },
        );
    }

    /// An upper bound on G, and Σ n t². `visit` is given each cell with its size and its excess.
    #[inline(always)]
    pub fn g_and_squares<L: Lanes, const N: usize>(
        &self,
        tables: &Tables<L, N>,
        mut visit: impl FnMut(usize, L, L),
    ) -> [L; 2] {
        let zero = tables.squares.splat(0.0);
        let centre = zero.splat(self.centre);
        let tangent = zero.splat(self.tangent);
        let curve = zero.splat(self.curve);
        // An error in t, which is a rough quotient, must not take r below a falling chord.
        let chord = zero.splat(self.chord + 2.0 * L::ROUGHNESS as f32 * self.chord.abs());
        let mut squares = [zero; 3];
        let mut beyond_centre = [zero; 3];
        for three in 0..N / 3 {
            for at in 0..3 {
                let cell = 3 * three + at;
                let [size, excess, t] = self.excess(&tables.cells[cell]);
                visit(cell, size, excess);
                let square = excess * t;
                squares[at] = squares[at] + square;
                beyond_centre[at] = (square * t).mul_add(t.mul_add(curve, tangent).min(chord), beyond_centre[at]);
            }
        }
        let squares = squares[0] + squares[1] + squares[2];
        let g = squares.mul_add(centre, beyond_centre[0] + beyond_centre[1] + beyond_centre[2]);
        // The margin covers the rough t, once in the square and twice in the parabola.
        [g * (1.0 + 2.0 * L::ROUGHNESS) + NEAR_ZERO, squares]
    }

    /// A cell's size n, its excess n t of the rarer class, and t.
    #[inline(always)]
    fn excess<L: Lanes>(&self, cell: &[L; 2]) -> [L; 3] {
        let rarer = cell[self.rarer_class & 1];
        let size = rarer + cell[!self.rarer_class & 1] + TINY;
        let excess = size.mul_add(size.splat(-self.share), rarer);
        [size, excess, excess * size.rough_recip()]
    }

    /// An upper bound on X², from Σ n t². Missing calls move a table's own share away from the cohort's.
    #[inline(always)]
    pub fn pearson<L: Lanes, const N: usize>(&self, tables: &Tables<L, N>, squares: L) -> L {
        let [m, shift, _] = self.excess(&tables.totals);
        // The margin covers the rough reciprocals: first those in the squares, then the one here.
        let margin = 1.0 + L::ROUGHNESS;
        let squares = squares * margin;
        (squares * m - shift * shift) * m * (tables.totals[0] * tables.totals[1]).rough_recip() * margin + NEAR_ZERO
    }
}
