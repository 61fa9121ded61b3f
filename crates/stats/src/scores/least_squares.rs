//! The tests of a real-valued response: a quantitative trait, or what a null model leaves of a case-control one.

use super::{Formula, Tuning};
use crate::{
    FTest, Sums, cell_count,
    screen::{Bound, Lanes, Sieve, apart, boxes, levels},
    table::order_of,
};

/// The terms that a score tests.
#[derive(Clone, Copy)]
pub(super) enum Terms {
    Association,
    Interaction,
    Product,
}

impl Terms {
    /// Compiled once for all these scores.
    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(self, sieve: &mut Sieve<L, N>) -> Bound<L> {
        apart!(sieve.tables.squares, {
            let tables = sieve.tables;
            let fit = sieve.levels();
            let hypothesis = match self {
                Self::Association => fit.statistic,
                _ => levels::interaction(fit, matches!(self, Self::Product)),
            };
            let [above, below] = levels::likelihood_ratio(tables, hypothesis, fit.statistic);
            Bound { value: above / below, df: Some(self.least_df(&fit.sizes)) }
        })
    }

    #[inline(always)]
    fn least_df<L: Lanes, const N: usize>(self, sizes: &[L; N]) -> L {
        match self {
            Self::Association => boxes::association_df(sizes),
            Self::Interaction => boxes::least_interaction_df(sizes),
            Self::Product => sizes[0].splat(1.0),
        }
    }
}

/// A score that is one of the tests of [`Sums`].
pub(super) trait LeastSquares {
    const NAME: &str;
    const COLUMNS: [&str; 3];
    const TERMS: Terms;

    fn test(sums: &Sums) -> FTest {
        match Self::TERMS {
            Terms::Association => sums.association(),
            Terms::Interaction => sums.interaction(),
            Terms::Product => sums.product(),
        }
    }
}

macro_rules! least_squares {
    ($($type:ident: $terms:ident, $name:literal, $stem:literal;)*) => {$(
        pub(super) struct $type;

        impl LeastSquares for $type {
            const NAME: &str = $name;
            const COLUMNS: [&str; 3] = [concat!($stem, "_f"), concat!($stem, "_df"), concat!($stem, "_neglog10p")];
            const TERMS: Terms = Terms::$terms;
        }
    )*};
}

least_squares! {
    Interaction: Interaction, "interaction", "interaction";
    Product: Product, "product", "product";
    Association: Association, "g", "assoc";
    Residual: Interaction, "residual", "residual";
    ResidualProduct: Product, "residual-product", "residual_product";
}

impl<T: LeastSquares> Formula for T {
    type Table = Sums;

    const NAME: &str = T::NAME;
    const COLUMNS: &[&str] = &T::COLUMNS;
    const SCREEN_COST: [f64; 4] = [0.15, 0.15, 0.3, 0.6];
    const TESTS_INTERACTION: bool = !matches!(T::TERMS, Terms::Association);

    fn key(sums: &Sums, _: &Tuning) -> Option<f64> {
        T::test(sums).neglog10p().map(|p| p.0)
    }

    fn values(sums: &Sums, _: &Tuning) -> Vec<Option<f64>> {
        let test = T::test(sums);
        vec![Some(test.f), Some(f64::from(test.df)), test.neglog10p().map(|p| p.0)]
    }

    fn most_df(order: usize) -> usize {
        match T::TERMS {
            Terms::Association => cell_count(order) - 1,
            Terms::Interaction => 1 << order,
            Terms::Product => 1,
        }
    }

    #[inline(always)]
    fn bound<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) -> Bound<L> {
        T::TERMS.bound(sieve)
    }

    #[inline(always)]
    fn sift<L: Lanes, const N: usize>(sieve: &mut Sieve<L, N>) {
        let fit = sieve.levels();
        let between = fit.statistic;
        let df = T::TERMS.least_df(&fit.sizes);
        let hypothesis = if Self::TESTS_INTERACTION { sieve.unexplained_squares() } else { between };
        let [above, below] = levels::likelihood_ratio(sieve.tables, hypothesis, between);
        sieve.keep(above, below * sieve.critical(df, Self::most_df(order_of(N))));
    }
}
