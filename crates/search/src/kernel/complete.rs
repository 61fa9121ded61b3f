//! Fills in whole tables from the few cells that were counted.

use fearless_simd::prelude::*;
use stats::screen::Tables;

use super::{
    counter::{ByClass, ByPlane},
    lanes::Floats,
};
use crate::space::Entry;

/// Some sets' sizes, and how they fall on one vector of partners.
pub(super) struct Counted<'a, S: Simd, const P: usize> {
    pub sizes: &'a [ByClass<f32>],
    pub counts: &'a [ByClass<ByPlane<S, P>>],
}

/// Fills in the tables. The cells of the anchor's commonest genotype are the whole stratum less the counted parts, and
/// the partner's cell with no copies is a set less its other cells.
#[inline(always)]
pub(super) fn complete<S: Simd, const N: usize, const P: usize>(
    simd: S,
    tables: &mut Tables<Floats<S>, N>,
    anchor: &Entry,
    Counted { sizes: whole_sizes, counts: wholes }: Counted<'_, S, P>,
    Counted { sizes, counts: parts }: Counted<'_, S, P>,
) {
    let [first, second, _] = anchor.counted_genotypes();
    let zero = Floats::all(simd, 0.0);
    let mut totals = [zero; 2];
    for (stratum, cells) in tables.cells.as_chunks_mut::<9>().0.iter_mut().enumerate() {
        for class in 0..2 {
            let [of_first, of_second, of_missing] = [stratum, N / 9 + stratum, (P - 1) * (N / 9) + stratum];
            let mut size = whole_sizes[stratum][class];
            let mut planes = wholes[stratum][class];
            if P == 3 {
                size -= sizes[of_missing][class];
                for (plane, &missing) in planes.iter_mut().zip(&parts[of_missing][class]) {
                    *plane = *plane - missing;
                }
                totals[class] = totals[class] - planes[P - 1];
            }
            totals[class] = totals[class] + Floats::all(simd, size);
            let all = split(simd, size, planes);
            let firsts = split(simd, sizes[of_first][class], parts[of_first][class]);
            let seconds = split(simd, sizes[of_second][class], parts[of_second][class]);
            for copies in 0..3 {
                cells[3 * usize::from(first) + copies][class] = firsts[copies];
                cells[3 * usize::from(second) + copies][class] = seconds[copies];
                cells[3 * usize::from(anchor.base) + copies][class] = all[copies] - firsts[copies] - seconds[copies];
            }
        }
    }
    tables.totals = totals;
}

/// A set's samples with 0, 1 and 2 copies at each partner. A missing call is in both planes.
#[inline(always)]
fn split<S: Simd, const P: usize>(simd: S, size: f32, planes: ByPlane<S, P>) -> [Floats<S>; 3] {
    let low = planes[0];
    let high = planes[1];
    let (one, two) = if P == 3 { (low - planes[P - 1], high - planes[P - 1]) } else { (low, high) };
    [Floats::all(simd, size) - low - two, one, two]
}
