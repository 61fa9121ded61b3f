//! The table of one combination, by AND and popcount.

use fearless_simd::{dispatch, prelude::*, u64x8};
use genotypes::{Class, Cohort, Planes, VariantIndex};
use runtime::simd;
use stats::{MAX_ORDER, Table, cell_count, with_cells};

use crate::{Combination, having};

/// Words counted at a time: a 512-bit vector's worth.
const WORDS: usize = 8;
/// A window on this masks any number of a vector's first words.
const UNCOUNTED: [u64; 2 * WORDS] = [0, 0, 0, 0, 0, 0, 0, 0, !0, !0, !0, !0, !0, !0, !0, !0];

/// Counts the samples that are called at every member, of which there are two or more.
pub fn count(cohort: &Cohort, combination: &Combination) -> Table {
    let mut table = Table::empty(combination.order());
    with_cells!(combination.order(), N => {
        let cells = table.cells_mut().try_into().expect("the table has the combination's order");
        dispatch!(simd::level(), simd => count_cells::<_, N>(simd, cohort, combination.members(), cells))
    });
    table
}

#[inline(always)]
fn count_cells<S: Simd, const N: usize>(simd: S, cohort: &Cohort, members: &[VariantIndex], cells: &mut [[u32; 2]; N]) {
    let members = &members[..N.ilog(3) as usize];
    let mut calls = [cohort.calls(members[0]); MAX_ORDER];
    for at in 1..members.len() {
        calls[at] = cohort.calls(members[at]);
    }
    // Controls are summed in the low half of a word and cases in the high half, so each cell is reduced only once.
    let zero = u64x8::splat(simd, 0);
    let mut sums = [zero; N];
    let mut masks = [zero; N];
    for class in Class::BOTH {
        let words = cohort.sizes()[class as usize].div_ceil(64);
        for start in (0..words).step_by(WORDS) {
            // A short last step starts early, so that it loads whole vectors, and masks the words already counted.
            let from = start.min(words.saturating_sub(WORDS));
            masks[0] = u64x8::from_slice(simd, &UNCOUNTED[WORDS - (start - from)..][..WORDS]);
            for (depth, calls) in calls[..members.len()].iter().enumerate() {
                let Planes { low, high } = calls.planes(class);
                let low = padded(simd, &low[from..words]);
                let high = padded(simd, &high[from..words]);
                let genotypes = [having(low, high, 0), having(low, high, 1), having(low, high, 2)];
                for cell in (0..cell_count(depth)).rev() {
                    let parent = masks[cell];
                    for (copies, &genotype) in genotypes.iter().enumerate() {
                        masks[3 * cell + copies] = parent & genotype;
                    }
                }
            }
            for (sum, mask) in sums.iter_mut().zip(&masks) {
                *sum += mask.count_ones() << (32 * class as u32);
            }
        }
    }
    for (cell, sum) in cells.iter_mut().zip(&sums) {
        let both = sum.reduce_sum();
        *cell = [both as u32, (both >> 32) as u32];
    }
}

/// The first words of a plane; those past its end read as missing.
#[inline(always)]
fn padded<S: Simd>(simd: S, plane: &[u64]) -> u64x8<S> {
    match plane.first_chunk::<WORDS>() {
        Some(words) => u64x8::from_slice(simd, words),
        None => u64x8::from_fn(
            simd,
            #[inline(always)]
            |word| plane.get(word).copied().unwrap_or(!0),
        ),
    }
}
