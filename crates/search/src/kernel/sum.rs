//! Adds up listed rows of a panel with carry-save adders: one pass counts a set of samples against every partner.

use fearless_simd::prelude::*;

use super::{
    bits::{full_add, transpose},
    counter::ByPlane,
    lanes::Floats,
    lists::STEP,
    panel::{SampleRow, VECTORS},
};

/// One bit of each partner's count, for each of `P` planes: low, high and, where calls are missing, both at once.
type Digit<S, const P: usize> = [<S as Simd>::u32s; P];

/// Scratch space, which the caller keeps so that it need not be cleared for each list.
pub(super) type Carries<S, const P: usize> = [Digit<S, P>; STEP];

/// Where one list's counts go: vector `v` is at `counts[v * stride]`.
pub(super) struct Sink<'a, S: Simd, const P: usize> {
    pub counts: &'a mut [ByPlane<S, P>],
    pub stride: usize,
    /// The first vector that anything will read.
    pub from: usize,
    /// Whether to add to what an earlier chunk left there.
    pub adds: bool,
}

/// Adds sixteen inputs to four digits with a tree of full adders, and gives the carry.
macro_rules! add_sixteen {
    ($digits:ident, $at:ident => $input:expr) => {
        add_sixteen!($digits, $at => $input; 0; 3 2 1 0)
    };
    ($digits:ident, $at:ident => $input:expr; $first:expr;) => {{
        let $at = $first;
        $input
    }};
    ($digits:ident, $at:ident => $input:expr; $first:expr; $digit:literal $($lower:literal)*) => {{
        let first = add_sixteen!($digits, $at => $input; $first; $($lower)*);
        let second = add_sixteen!($digits, $at => $input; $first + (1 << $digit); $($lower)*);
        add::<S, P>(&mut $digits[$digit], first, second)
    }};
}

/// # Safety
/// Every entry of `list` is an index of `rows`. The list has `length` entries, below 4,096, that are not padding.
#[inline(always)]
pub(super) unsafe fn sum<S: Simd, const P: usize>(
    rows: &[SampleRow<S>],
    (list, length): (&[[u16; STEP]], usize),
    carries: &mut Carries<S, P>,
    sink: Sink<'_, S, P>,
) {
    // SAFETY: the caller vouches for the list.
    unsafe {
        // Short lists leave their high digits zero, which saves most of the transposing.
        match length {
            0 if sink.adds => {}
            0 => {
                let zero = Floats::all(rows[0][0].token(), 0.0);
                (sink.from..VECTORS).for_each(|vector| sink.counts[vector * sink.stride] = [zero; P]);
            }
            1..16 => sum_to_depth::<S, P, 4>(rows, list, carries, sink),
            16..64 => sum_to_depth::<S, P, 6>(rows, list, carries, sink),
            64..256 => sum_to_depth::<S, P, 8>(rows, list, carries, sink),
            _ => sum_to_depth::<S, P, 12>(rows, list, carries, sink),
        }
    }
}

#[inline(always)]
unsafe fn sum_to_depth<S: Simd, const P: usize, const DEPTH: usize>(
    rows: &[SampleRow<S>],
    list: &[[u16; STEP]],
    carries: &mut Carries<S, P>,
    sink: Sink<'_, S, P>,
) {
    let zero = S::u32s::splat(rows[0][0].token(), 0);
    let mut low = [[zero; P]; 4];
    let mut middle = [[zero; P]; 4];
    let mut high = [[zero; P]; 4];
    // Sixteen rows leave one carry, and sixteen of those carries go through the same adders again.
    for block in list.chunks(STEP) {
        for (carry, sixteen) in carries.iter_mut().zip(block) {
            // SAFETY: the caller vouches for the list.
            *carry = add_sixteen!(low, at => planes::<S, P>(unsafe { rows.get_unchecked(usize::from(sixteen[at])) }));
            if DEPTH < 8 {
                ripple::<S, P>(&mut middle[..DEPTH - 4], *carry);
            }
        }
        if DEPTH >= 8 {
            let carry = add_sixteen!(middle, at => if at < block.len() { carries[at] } else { [zero; P] });
            ripple::<S, P>(&mut high[..DEPTH - 8], carry);
        }
    }
    // Indexing a copy lets the digits above stay in registers.
    let digits = [low, middle, high];
    let Sink { counts, stride, from, adds } = sink;
    for plane in 0..P {
        let mut halves = [zero; 16];
        for digit in 0..DEPTH {
            halves[digit] = digits[digit / 4][digit % 4][plane];
        }
        // Each lane of `halves[v]` then holds the counts of vectors v and v + 16, in 16 bits each.
        transpose::<S, 16>(&mut halves);
        for half in 0..2 {
            for vector in from.max(16 * half)..VECTORS / 2 * (half + 1) {
                let both = halves[vector % 16];
                let count = &mut counts[vector * stride][plane];
                let new = Floats::from_integers(if half == 0 { both & 0xFFFF } else { both >> 16 }.bitcast());
                *count = if adds { *count + new } else { new };
            }
        }
    }
}

#[inline(always)]
fn planes<S: Simd, const P: usize>(&[low, high]: &SampleRow<S>) -> Digit<S, P> {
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

#[inline(always)]
fn ripple<S: Simd, const P: usize>(digits: &mut [Digit<S, P>], mut carry: Digit<S, P>) {
    for digit in digits {
        for plane in 0..P {
            (digit[plane], carry[plane]) = (digit[plane] ^ carry[plane], digit[plane] & carry[plane]);
        }
    }
}
