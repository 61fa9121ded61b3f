//! Fills in whole tables from the few cells that were counted.

use fearless_simd::prelude::*;
use stats::screen::Tables;

use super::{
    Shape,
    counts::{ByPlane, subtract},
    lanes::Floats,
    sets::ByMeasure,
};
use crate::space::Entry;

/// Some sets' sizes, and how they fall on one vector of partners.
pub(super) struct Counted<'a, S: Simd, const P: usize> {
    pub sizes: &'a [ByMeasure],
    /// For each sheet, set and measure.
    pub counts: &'a [ByPlane<S, P>],
}

/// What one vector of tables is made of.
pub(super) struct Parts<'a, S: Simd, const P: usize> {
    pub shape: Shape,
    pub anchor: &'a Entry,
    pub strata: Counted<'a, S, P>,
    /// For each of the anchor's counted genotypes, its samples in each stratum.
    pub carriers: Counted<'a, S, P>,
}

impl<S: Simd, const P: usize> Parts<'_, S, P> {
    #[inline(always)]
    pub fn complete<const N: usize>(&self, simd: S, tables: &mut Tables<Floats<S>, N>) {
        for class in 0..self.shape.classes() {
            tables.totals[class] = self.fill::<N>(
                simd,
                class,
                #[inline(always)]
                |cell, count| tables.cells[cell][class] = count,
            );
        }
        if self.shape.has_levels {
            self.fill::<N>(
                simd,
                self.shape.classes(),
                #[inline(always)]
                |cell, sum| tables.levels[cell] = sum,
            );
        }
    }

    /// Gives each cell's measure to `put`, and returns their sum. The anchor's base is what its carriers leave.
    #[inline(always)]
    fn fill<const N: usize>(&self, simd: S, measure: usize, mut put: impl FnMut(usize, Floats<S>)) -> Floats<S> {
        let [first, second, _] = self.anchor.counted_genotypes().map(usize::from);
        let base = usize::from(self.anchor.base);
        let measures = self.shape.measures();
        let strata = self.strata.sizes.len();
        let mut total = Floats::all(simd, 0.0);
        let mut sheet = 0;
        let mut stratum = 0;
        for face in 0..N / 9 {
            let (mut size, mut planes) = self.strata.get(sheet, stratum, measure, measures);
            if P == 3 && self.shape.has_missing {
                let (uncalled, their_planes) = self.carriers.get(sheet, 2 * strata + stratum, measure, measures);
                size -= uncalled;
                subtract(&mut planes, &their_planes);
            }
            total = total + Floats::all(simd, size);
            if P == 3 {
                total = total - planes[P - 1];
            }
            let all = split(simd, (size, planes));
            let firsts = split(simd, self.carriers.get(sheet, stratum, measure, measures));
            let seconds = split(simd, self.carriers.get(sheet, strata + stratum, measure, measures));
            for copies in 0..3 {
                put(9 * face + 3 * first + copies, firsts[copies]);
                put(9 * face + 3 * second + copies, seconds[copies]);
                put(9 * face + 3 * base + copies, all[copies] - firsts[copies] - seconds[copies]);
            }
            stratum += 1;
            if stratum == strata {
                stratum = 0;
                sheet += 1;
            }
        }
        total
    }
}

impl<S: Simd, const P: usize> Counted<'_, S, P> {
    #[inline(always)]
    fn get(&self, sheet: usize, set: usize, measure: usize, measures: usize) -> (f32, ByPlane<S, P>) {
        (self.sizes[set][measure], self.counts[(sheet * self.sizes.len() + set) * measures + measure])
    }
}

/// What a set has at 0, 1 and 2 copies of each partner. A missing call is in both planes.
#[inline(always)]
fn split<S: Simd, const P: usize>(simd: S, (size, planes): (f32, ByPlane<S, P>)) -> [Floats<S>; 3] {
    let low = planes[0];
    let high = planes[1];
    let [one, two] = if P == 3 { [low - planes[P - 1], high - planes[P - 1]] } else { [low, high] };
    [Floats::all(simd, size) - low - two, one, two]
}
