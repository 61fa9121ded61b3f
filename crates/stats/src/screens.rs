//! Runs the [screens](crate::screen) of a search's scores.

use crate::{
    NegLog10P, Score, Tuning,
    screen::{Lanes, Screen, Shared, Sieve, Tables, apart},
    table::order_of,
};

/// The cells of a tray of vectors, which stay in the first-level cache.
const TRAY_CELLS: usize = 108;

/// The screens of several scores, which share what they can.
pub struct Screens<L, const N: usize> {
    screens: Vec<(Score, Screen)>,
    shared: Shared<L, N>,
}

impl<L: Lanes, const N: usize> Screens<L, N> {
    /// The most vectors to sift at a time.
    pub const TRAY: usize = if N < TRAY_CELLS { TRAY_CELLS / N } else { 1 };

    /// For tables from a cohort with this many controls and cases. All pass until cut-offs are raised.
    pub fn new(scores: &[Score], tuning: Tuning, sizes: [usize; 2], zero: L) -> Self {
        let screen = |&score: &Score| (score, Screen::new(score.most_df(order_of(N))));
        Self { screens: scores.iter().map(screen).collect(), shared: Shared::new(tuning, sizes, Self::TRAY, zero) }
    }

    /// Tells the `at`th screen that keys below `cutoff` are no longer wanted.
    #[inline(always)]
    pub fn raise(&mut self, at: usize, cutoff: f64) {
        if cutoff > self.screens[at].1.cutoff {
            self.screens[at].1.raise(cutoff);
        }
    }

    /// `first_live` has a bit for each lane in use of the first vector. `doubt` is told the lanes that each screen cannot stop: the
    /// screen, the vector, and a bit for each.
    #[inline(always)]
    pub fn sift(&mut self, tray: &[Tables<L, N>], first_live: u32, mut doubt: impl FnMut(usize, usize, u32)) {
        self.shared.forget();
        let mut passed = [0; TRAY_CELLS / 9];
        let passed = &mut passed[..tray.len()];
        for (at, (score, screen)) in self.screens.iter().enumerate() {
            if score.sift(&mut Sieve::new(tray, first_live, screen, &mut self.shared), passed) != 0 {
                (0..tray.len())
                    .filter(|&vector| passed[vector] != 0)
                    .for_each(|vector| doubt(at, vector, passed[vector]));
            }
        }
    }

    /// Calls `suspect` with each lane of `live` that may reach the `at`th cut-off, and an upper bound on its key.
    pub fn bound(&mut self, at: usize, tables: &Tables<L, N>, live: u32, mut suspect: impl FnMut(usize, f64)) {
        self.shared.forget();
        let (score, screen) = &self.screens[at];
        let mut sieve = Sieve::new(std::slice::from_ref(tables), live, screen, &mut self.shared);
        let bound = score.bound(&mut sieve);
        apart!(tables.squares, sieve.keep_bounded(bound));
        for (lane, &value) in bound.value.lanes().iter().enumerate().filter(|(lane, _)| sieve.live >> lane & 1 == 1) {
            let value = if value.is_nan() { f64::INFINITY } else { f64::from(value) };
            let p_value = |df: L| NegLog10P::of_chi_square(value, (df.lanes()[lane] as u32).max(1)).0;
            suspect(lane, bound.df.map_or(value, p_value));
        }
    }
}
