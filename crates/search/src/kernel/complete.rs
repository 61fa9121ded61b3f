//! Fills in whole tables from the few cells that were counted.
//!
//! A table has a *face* for each sheet and stratum: the nine cells of the anchor and the partner's last member.

use fearless_simd::prelude::*;

use super::{counts::ByPlane, lanes::Floats, sets::ByMeasure};
use crate::space::Entry;

/// A member's genotypes, as indices that are plainly below 3.
#[derive(Clone, Copy)]
pub(super) struct Roles {
    base: usize,
    first: usize,
    second: usize,
}

impl Roles {
    #[inline(always)]
    pub fn of(entry: &Entry) -> Self {
        let [first, second, _] = entry.counted_genotypes();
        let index = |genotype: u8| usize::from(genotype.min(2));
        Self { base: index(entry.base), first: index(first), second: index(second) }
    }
}

/// Some sets' sizes, and how one measure of them falls on each of some vectors of partners.
#[derive(Clone, Copy)]
pub(super) struct Counted<'a, S: Simd, const P: usize> {
    pub sizes: &'a [ByMeasure],
    pub counts: &'a [ByPlane<S, P>],
}

impl<S: Simd, const P: usize> Counted<'_, S, P> {
    /// Takes the first vector's.
    #[inline(always)]
    pub fn next(&mut self) -> Self {
        let (counts, rest) = self.counts.split_at(self.sizes.len());
        self.counts = rest;
        Self { sizes: self.sizes, counts }
    }

    /// The `at`th run of so many faces.
    #[inline(always)]
    fn part(self, at: usize, faces: usize) -> Self {
        Self { sizes: &self.sizes[at * faces..][..faces], counts: &self.counts[at * faces..][..faces] }
    }

    #[inline(always)]
    fn get(self, simd: S, face: usize, measure: usize) -> (Floats<S>, ByPlane<S, P>) {
        (Floats::all(simd, self.sizes[face][measure]), self.counts[face])
    }
}

/// Gives the sets of a pivot's base their counts: what its carriers leave of the same sets without the pivot. Until
/// then they hold its missing calls.
#[inline(always)]
pub(super) fn restore<S: Simd, const P: usize>(
    counts: &mut [ByPlane<S, P>],
    without: &[ByPlane<S, P>],
    pivot: Roles,
    has_missing: bool,
) {
    for (three, &whole) in counts.as_chunks_mut::<3>().0.iter_mut().zip(without) {
        let rest = less(less(whole, three[pivot.first]), three[pivot.second]);
        three[pivot.base] = if P == 3 && has_missing { less(rest, three[pivot.base]) } else { rest };
    }
}

/// Fills in one measure of every cell, where `of_cell` says, and returns their sum. The `carriers` hold each face for
/// each of the anchor's counted genotypes, and its base is what they leave of the `strata`.
#[inline(always)]
pub(super) fn complete<S: Simd, Cell, const N: usize, const P: usize>(
    cells: &mut [Cell; N],
    of_cell: impl Fn(&mut Cell) -> &mut Floats<S>,
    measure: usize,
    anchor: Roles,
    strata: Counted<S, P>,
    carriers: Counted<S, P>,
) -> Floats<S> {
    let simd = strata.counts[0][0].0.token();
    let strata = strata.part(0, N / 9);
    let firsts = carriers.part(0, N / 9);
    let seconds = carriers.part(1, N / 9);
    let uncalled = if P == 3 && carriers.counts.len() == N / 3 { Some(carriers.part(2, N / 9)) } else { None };
    let mut total = Floats::all(simd, 0.0);
    for (face, rows) in cells.as_chunks_mut::<3>().0.as_chunks_mut::<3>().0.iter_mut().enumerate() {
        let (mut size, mut planes) = strata.get(simd, face, measure);
        if let Some(uncalled) = uncalled {
            let (their_size, their_planes) = uncalled.get(simd, face, measure);
            size = size - their_size;
            planes = less(planes, their_planes);
        }
        total = total + if P == 3 { size - planes[P - 1] } else { size };
        let all = split((size, planes));
        let first = split(firsts.get(simd, face, measure));
        let second = split(seconds.get(simd, face, measure));
        for copies in 0..3 {
            *of_cell(&mut rows[anchor.first][copies]) = first[copies];
            *of_cell(&mut rows[anchor.second][copies]) = second[copies];
            *of_cell(&mut rows[anchor.base][copies]) = all[copies] - first[copies] - second[copies];
        }
    }
    total
}

/// What a set has at 0, 1 and 2 copies of each partner. A missing call is in both planes.
#[inline(always)]
fn split<S: Simd, const P: usize>((size, planes): (Floats<S>, ByPlane<S, P>)) -> [Floats<S>; 3] {
    let low = planes[0];
    let high = planes[1];
    let [one, two] = if P == 3 { [low - planes[P - 1], high - planes[P - 1]] } else { [low, high] };
    [size - low - two, one, two]
}

#[inline(always)]
fn less<S: Simd, const P: usize>(mut counts: ByPlane<S, P>, part: ByPlane<S, P>) -> ByPlane<S, P> {
    for plane in 0..P {
        counts[plane] = counts[plane] - part[plane];
    }
    counts
}
