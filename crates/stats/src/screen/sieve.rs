//! One score's view of a vector of tables.

use super::{Bound, Lanes, Screen, Tables, apart, chords::Chords, fit::Fit, levels};
use crate::Tuning;

/// What the scores have in common. The first to need a part works it out for a whole tray, in a loop without branches.
pub(crate) struct Shared<L, const N: usize> {
    tuning: Tuning,
    chords: Chords,
    /// Of the rarer class's excess over the cohort's share. The statistic is G.
    classes: Fits<L, N>,
    /// Of the levels. The statistic is the sum of squares between cells.
    levels: Fits<L, N>,
}

/// One for each vector of a tray.
struct Fits<L, const N: usize> {
    fits: Vec<Fit<L, N>>,
    is_started: bool,
    is_fitted: bool,
}

impl<L: Lanes, const N: usize> Shared<L, N> {
    /// For trays of up to so many vectors.
    pub fn new(tuning: Tuning, sizes: [usize; 2], tray: usize, zero: L) -> Self {
        let fits = || Fits { fits: vec![Fit::new(zero); tray], is_started: false, is_fitted: false };
        Self { tuning, chords: Chords::new(sizes), classes: fits(), levels: fits() }
    }

    /// For when the tables are new.
    pub fn forget(&mut self) {
        for fits in [&mut self.classes, &mut self.levels] {
            fits.is_started = false;
            fits.is_fitted = false;
        }
    }

    #[inline(never)]
    fn start_classes(&mut self, tray: &[Tables<L, N>]) {
        self.classes.is_started = true;
        apart!(tray[0].squares, {
            // A copy stays in registers, where the original would be read again after every store.
            let chords = self.chords;
            for (fit, tables) in self.classes.fits.iter_mut().zip(tray) {
                chords.start(tables, fit);
            }
        })
    }

    #[inline(never)]
    fn start_levels(&mut self, tray: &[Tables<L, N>]) {
        self.levels.is_started = true;
        apart!(tray[0].squares, {
            for (fit, tables) in self.levels.fits.iter_mut().zip(tray) {
                levels::start(tables, fit);
            }
        })
    }
}

impl<L: Lanes, const N: usize> Fits<L, N> {
    #[inline(never)]
    fn fit(&mut self, vectors: usize, worth: f32) {
        self.is_fitted = true;
        apart!(self.fits[0].statistic, {
            for fit in &mut self.fits[..vectors] {
                fit.take_first_sweep(worth);
            }
        })
    }
}

pub(crate) struct Sieve<'a, L, const N: usize> {
    pub tables: &'a Tables<L, N>,
    /// A bit for each lane that is still in doubt.
    pub live: u32,
    tray: &'a [Tables<L, N>],
    at: usize,
    screen: &'a Screen,
    shared: &'a mut Shared<L, N>,
}

impl<'a, L: Lanes, const N: usize> Sieve<'a, L, N> {
    /// Of the first vector of a tray.
    pub(crate) fn new(tray: &'a [Tables<L, N>], live: u32, screen: &'a Screen, shared: &'a mut Shared<L, N>) -> Self {
        Self { tables: &tray[0], live, tray, at: 0, screen, shared }
    }

    /// Of any vector of the same tray.
    #[inline(always)]
    pub fn of_vector(&mut self, at: usize) -> Sieve<'_, L, N> {
        let live = if at == 0 { self.live } else { !0 };
        Sieve { tables: &self.tray[at], live, at, tray: self.tray, screen: self.screen, shared: self.shared }
    }

    #[inline(always)]
    pub fn tuning(&self) -> Tuning {
        self.shared.tuning
    }

    #[inline(always)]
    pub fn has_rare_class(&self) -> bool {
        self.shared.chords.share < 0.2
    }

    #[inline(always)]
    pub fn cutoff(&self) -> L {
        self.tables.squares.splat(self.screen.critical[0])
    }

    /// The χ² that has the cut-off's p-value on each lane's df.
    #[inline(always)]
    pub fn critical(&self, df: L, most_df: usize) -> L {
        df.look_up(&self.screen.critical, most_df)
    }

    /// The least of those.
    #[inline(always)]
    pub fn critical_on_one_df(&self) -> L {
        self.tables.squares.splat(self.screen.critical[1])
    }

    /// Keeps the lanes where the bound reaches the limit.
    #[inline(always)]
    pub fn keep(&mut self, bound: L, limit: L) {
        self.live &= bound.reaching(limit);
    }

    /// Keeps the lanes whose key may reach the cut-off.
    #[inline(always)]
    pub fn keep_bounded(&mut self, bound: Bound<L>) {
        match bound.df {
            Some(df) => self.keep(bound.value, self.critical(df, self.screen.most_df)),
            None => self.keep(bound.value, self.cutoff()),
        }
    }

    /// An upper bound on Pearson's X².
    #[inline(always)]
    pub fn pearson(&self) -> L {
        let Shared { chords, classes, .. } = &*self.shared;
        let squares = if classes.is_started { classes.fits[self.at].squares } else { chords.squares(self.tables) };
        chords.pearson(self.tables, squares)
    }

    /// An upper bound on G.
    #[inline(always)]
    pub fn g(&self) -> L {
        let Shared { chords, classes, .. } = &*self.shared;
        if classes.is_started {
            classes.fits[self.at].statistic
        } else {
            chords.g_and_squares(self.tables, |_, _, _| {})[0]
        }
    }

    /// The cells' sizes, and that bound.
    #[inline(always)]
    pub fn classes(&mut self) -> &Fit<L, N> {
        if !self.shared.classes.is_started {
            self.shared.start_classes(self.tray);
        }
        &self.shared.classes.fits[self.at]
    }

    /// An upper bound on the interaction's G.
    #[inline(always)]
    pub fn unexplained_g(&mut self) -> L {
        if !self.shared.classes.is_fitted {
            self.classes();
            self.shared.classes.fit(self.tray.len(), self.shared.chords.worth_of_squares);
        }
        self.shared.classes.fits[self.at].unexplained
    }

    /// The cells' sizes, and an upper bound on the levels' sum of squares between cells.
    #[inline(always)]
    pub fn levels(&mut self) -> &Fit<L, N> {
        if !self.shared.levels.is_started {
            self.shared.start_levels(self.tray);
        }
        &self.shared.levels.fits[self.at]
    }

    /// An upper bound on the sum of squares of the levels' interaction.
    #[inline(always)]
    pub fn unexplained_squares(&mut self) -> L {
        if !self.shared.levels.is_fitted {
            self.levels();
            self.shared.levels.fit(self.tray.len(), 1.0);
        }
        self.shared.levels.fits[self.at].unexplained
    }
}
