//! From bit planes to genotypes, and to each sample's cell.

use std::ops::{BitAnd, Not};

use fearless_simd::{dispatch, mask8x64, prelude::*, u8x64};
use genotypes::{Calls, Class, Cohort, Planes, VariantIndex};
use runtime::simd;

/// The genotype of a missing call.
pub(crate) const MISSING: u8 = 3;
/// The cell of a sample that misses a call at any member.
pub const UNCALLED: u8 = u8::MAX;

/// A bit for each sample with this many copies, where 3 is a missing call, from a word or a vector of each plane.
#[inline(always)]
pub fn having<Bits: BitAnd<Output = Bits> + Not<Output = Bits>>(low: Bits, high: Bits, genotype: u8) -> Bits {
    (if genotype & 1 == 1 { low } else { !low }) & (if genotype & 2 == 2 { high } else { !high })
}

/// Each sample's cell in the table of up to five members, or [`UNCALLED`]: the controls, then the cases. The first
/// member varies slowest.
pub fn cells(cohort: &Cohort, members: &[VariantIndex]) -> Vec<u8> {
    let calls: Vec<_> = members.iter().map(|&member| cohort.calls(member)).collect();
    cells_of(&calls, cohort.sizes())
}

/// [`cells`], from the members' calls in this many controls and cases.
pub(crate) fn cells_of(members: &[Calls], sizes: [usize; 2]) -> Vec<u8> {
    let mut cells = vec![0; sizes[0] + sizes[1] + 64];
    for (class, start) in Class::BOTH.into_iter().zip([0, sizes[0]]) {
        let planes: Vec<_> = members.iter().map(|calls| calls.planes(class)).collect();
        let words = &mut cells[start..].as_chunks_mut().0[..sizes[class as usize].div_ceil(64)];
        dispatch!(simd::level(), simd => fill_cells(simd, &planes, words));
    }
    cells.truncate(sizes[0] + sizes[1]);
    cells
}

#[inline(always)]
fn fill_cells<S: Simd>(simd: S, members: &[Planes], words: &mut [[u8; 64]]) {
    for (word, out) in words.iter_mut().enumerate() {
        let mut cells = u8x64::splat(simd, 0);
        let mut uncalled = 0;
        for Planes { low, high } in members {
            cells = cells + cells + cells;
            cells = mask8x64::from_bitmask(simd, low[word]).select(cells + 1, cells);
            cells = mask8x64::from_bitmask(simd, high[word]).select(cells + 2, cells);
            uncalled |= having(low[word], high[word], MISSING);
        }
        mask8x64::from_bitmask(simd, uncalled).select(u8x64::splat(simd, UNCALLED), cells).store_slice(out);
    }
}
