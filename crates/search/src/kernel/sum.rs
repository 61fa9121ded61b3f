//! Adds up listed rows of a sheet with carry-save adders: one pass counts a set of samples against every partner.
//!
//! With levels, the rows come from the highest level down. Adding the running count to a second number once for each
//! step down gives the sum of the levels, and no row is read twice.

use fearless_simd::prelude::*;
use stats::Real;

use super::{
    bits::{full_add, transpose},
    lanes::Floats,
    lists::{RUN_STEP, RowList, STEP},
    panel::{SampleRow, VECTORS},
};

/// One bit of each partner's count, for each of `P` planes.
type Digit<S, const P: usize> = [<S as Simd>::u32s; P];

/// Scratch space, which the caller keeps so that it need not be cleared for each list.
pub(super) type Scratch<S, const P: usize> = [Digit<S, P>; SCRATCH];
pub(super) const SCRATCH: usize = 32;

/// One plane's numbers: each lane of entry v holds those of vectors v and v + 16, in 16 bits each.
type Halves<S> = [<S as Simd>::u32s; 16];

/// Where one set's counts go: those of vector `v` start at `counts[v * stride]`.
pub(super) struct Sink<'a, S: Simd> {
    pub counts: &'a mut [Floats<S>],
    pub stride: usize,
    /// The first vector that anything will read.
    pub from: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Measure {
    /// Where its first plane lies among a set's counts.
    pub start: usize,
    /// Whether an earlier chunk has left something there.
    pub adds: bool,
}

/// Adds 2^d inputs to d digits with a tree of full adders, and gives the carry. The digits are named from the highest.
macro_rules! add_tree {
    ($digits:ident[$($digit:literal)*], $at:ident => $input:expr) => {
        add_tree!($digits, $at => $input; 0; $($digit)*)
    };
    ($digits:ident, $at:ident => $input:expr; $first:expr;) => {{
        let $at = $first;
        $input
    }};
    ($digits:ident, $at:ident => $input:expr; $first:expr; $digit:literal $($lower:literal)*) => {{
        let first = add_tree!($digits, $at => $input; $first; $($lower)*);
        let second = add_tree!($digits, $at => $input; $first + (1 << $digit); $($lower)*);
        add::<S, P>(&mut $digits[$digit], first, second)
    }};
}

/// # Safety
/// Every entry of the list is an index of `rows`.
#[inline(always)]
pub(super) unsafe fn sum<S: Simd, const P: usize>(
    rows: &[SampleRow<S>],
    list: RowList,
    carries: &mut Scratch<S, P>,
    sink: &mut Sink<S>,
    class: Measure,
) {
    let steps = list.rows.as_chunks().0;
    // SAFETY: the caller vouches for the list.
    unsafe {
        // Short lists leave their high digits zero, which saves most of the transposing.
        match list.totals.samples {
            0 => sink.put_nothing::<P>(class),
            1..16 => sum_to_depth::<S, P, 4>(rows, steps, carries, sink, class),
            16..256 => sum_to_depth::<S, P, 8>(rows, steps, carries, sink, class),
            _ => sum_to_depth::<S, P, 12>(rows, steps, carries, sink, class),
        }
    }
}

#[inline(always)]
unsafe fn sum_to_depth<S: Simd, const P: usize, const DEPTH: usize>(
    rows: &[SampleRow<S>],
    steps: &[[u16; STEP]],
    carries: &mut Scratch<S, P>,
    sink: &mut Sink<S>,
    class: Measure,
) {
    let zero = [S::u32s::splat(rows[0][0].token(), 0); P];
    let mut low = [zero; 4];
    let mut middle = [zero; 4];
    let mut high = [zero; 4];
    // Sixteen rows leave one carry, and in a long list sixteen of those carries go through the same adders again.
    for block in steps.chunks(STEP) {
        for (carry, step) in carries.iter_mut().zip(block) {
            // SAFETY: the caller vouches for the list.
            let sixteens = add_tree!(low[3 2 1 0], at => unsafe { planes::<S, P>(rows, step[at]) });
            if DEPTH > 8 {
                *carry = sixteens
            } else {
                ripple::<S, P>(&mut middle[..DEPTH - 4], sixteens);
            }
        }
        if DEPTH > 8 {
            let carry = add_tree!(middle[3 2 1 0], at => if at < block.len() { carries[at] } else { zero });
            ripple::<S, P>(&mut high, carry);
        }
    }
    // Indexing a copy lets the digits above stay in registers.
    let digits = [low, middle, high];
    for plane in 0..P {
        sink.put(class, plane, &halves::<S, P>(&digits.as_flattened()[..DEPTH], plane), None);
    }
}

/// As [`sum`], for the count and the sum of levels.
///
/// # Safety
/// Every entry of the list is an index of `rows`.
#[inline(always)]
pub(super) unsafe fn sum_levels<S: Simd, const P: usize>(
    rows: &[SampleRow<S>],
    list: RowList,
    above_floor: &mut Scratch<S, P>,
    sink: &mut Sink<S>,
    class: Measure,
    levels: Measure,
) {
    let Some(floor) = list.runs.last().map(|run| run.level) else {
        sink.put_nothing::<P>(class);
        return sink.put_nothing::<P>(levels);
    };
    let most_above_floor = (list.totals.levels - floor * list.totals.samples as i32) as usize;
    let simd = rows[0][0].token();
    let mut count = [[S::u32s::splat(simd, 0); P]; 12];
    // Only zeros are added to the digits past these, which nothing reads.
    above_floor[..16].fill(count[0]);
    // SAFETY: the caller vouches for the list.
    unsafe {
        match list.totals.samples.max(most_above_floor >> 5) {
            ..64 => climb_down::<S, P, 6, 11>(rows, &list, &mut count, above_floor),
            64..512 => climb_down::<S, P, 9, 14>(rows, &list, &mut count, above_floor),
            _ => climb_down::<S, P, 12, 16>(rows, &list, &mut count, above_floor),
        }
    }
    for plane in 0..P {
        let count = halves::<S, P>(&count, plane);
        sink.put(class, plane, &count, None);
        let floor = Floats::all(simd, floor as f32);
        sink.put(levels, plane, &halves::<S, P>(&above_floor[..16], plane), Some((&count, floor)));
    }
}

/// The count has at most `DEPTH` digits, and the sum of levels above the floor at most `LEVEL_DEPTH`.
#[inline(always)]
unsafe fn climb_down<S: Simd, const P: usize, const DEPTH: usize, const LEVEL_DEPTH: usize>(
    rows: &[SampleRow<S>],
    list: &RowList,
    count: &mut [Digit<S, P>; 12],
    above_floor: &mut Scratch<S, P>,
) {
    let zero = count[0];
    let mut digits = [zero; DEPTH];
    let mut steps = list.rows.as_chunks::<RUN_STEP>().0;
    for (at, run) in list.runs.iter().enumerate() {
        for block in steps.split_off(..run.steps as usize).unwrap_or_default().chunks(8) {
            // Sixty-four rows carry out of the sixth digit at most once.
            let mut carries = zero;
            for step in block {
                // SAFETY: the caller vouches for the list.
                let eights = add_tree!(digits[2 1 0], at => unsafe { planes::<S, P>(rows, step[at]) });
                let carry = ripple::<S, P>(&mut digits[3..6], eights);
                for plane in 0..P {
                    carries[plane] |= carry[plane];
                }
            }
            ripple::<S, P>(&mut digits[6..], carries);
        }
        let mut drop = list.runs.get(at + 1).map_or(0, |next| run.level - next.level) as u16;
        while drop != 0 {
            let (low, high) = above_floor[drop.trailing_zeros() as usize..][..LEVEL_DEPTH].split_at_mut(DEPTH);
            let mut carry = zero;
            for digit in 0..DEPTH {
                carry = add::<S, P>(&mut low[digit], digits[digit], carry);
            }
            ripple::<S, P>(high, carry);
            drop &= drop - 1;
        }
    }
    count[..DEPTH].copy_from_slice(&digits);
}

impl<S: Simd> Sink<'_, S> {
    /// Puts some numbers, plus a multiple of some others.
    #[inline(always)]
    fn put(&mut self, measure: Measure, plane: usize, numbers: &Halves<S>, others: Option<(&Halves<S>, Floats<S>)>) {
        let counts = &mut self.counts[measure.start + plane..][..=(VECTORS - 1) * self.stride];
        for half in 0..2 {
            for vector in self.from.max(16 * half)..16 * (half + 1) {
                let mut new = unpack(numbers, vector);
                if let Some((others, factor)) = others {
                    new = unpack(others, vector).mul_add(factor, new);
                }
                // SAFETY: the slice reaches the last vector.
                let count = unsafe { counts.get_unchecked_mut(vector * self.stride) };
                *count = if measure.adds { *count + new } else { new };
            }
        }
    }

    #[inline(always)]
    fn put_nothing<const P: usize>(&mut self, measure: Measure) {
        let zero = Floats::all(self.counts[0].0.token(), 0.0);
        for vector in if measure.adds { VECTORS } else { self.from }..VECTORS {
            self.counts[vector * self.stride + measure.start..][..P].copy_from_slice(&[zero; P]);
        }
    }
}

/// From at most 16 digits.
#[inline(always)]
fn halves<S: Simd, const P: usize>(digits: &[Digit<S, P>], plane: usize) -> Halves<S> {
    let mut halves = [S::u32s::splat(digits[0][0].token(), 0); 16];
    for (half, digit) in halves.iter_mut().zip(digits) {
        *half = digit[plane];
    }
    transpose::<S, 16>(&mut halves);
    halves
}

#[inline(always)]
fn unpack<S: Simd>(halves: &Halves<S>, vector: usize) -> Floats<S> {
    let both = halves[vector % 16];
    Floats::from_integers(if vector < 16 { both & 0xFFFF } else { both >> 16 }.bitcast())
}

/// # Safety
/// `row` is an index of `rows`.
#[inline(always)]
unsafe fn planes<S: Simd, const P: usize>(rows: &[SampleRow<S>], row: u16) -> Digit<S, P> {
    // SAFETY: the caller vouches for the row.
    let &[low, high] = unsafe { rows.get_unchecked(usize::from(row)) };
    *[low, high, low & high].first_chunk().expect("there are two or three planes")
}

/// A full adder: adds two bits to `digit` and returns the carry.
#[inline(always)]
fn add<S: Simd, const P: usize>(digit: &mut Digit<S, P>, first: Digit<S, P>, second: Digit<S, P>) -> Digit<S, P> {
    let mut carry = first;
    for plane in 0..P {
        carry[plane] = full_add::<S>(&mut digit[plane], first[plane], second[plane]);
    }
    carry
}

/// Adds one bit to some digits, and returns the carry.
#[inline(always)]
fn ripple<S: Simd, const P: usize>(digits: &mut [Digit<S, P>], mut carry: Digit<S, P>) -> Digit<S, P> {
    for digit in digits {
        for plane in 0..P {
            let own = digit[plane];
            digit[plane] = own ^ carry[plane];
            carry[plane] &= own;
        }
    }
    carry
}
