//! Logic on vectors of bits: the full adder and the transpose.

use fearless_simd::prelude::*;

/// A bitwise function of three vectors, given as `plain` and by its truth table. AVX-512 does any such function in one
/// instruction, but left to itself the compiler shares subexpressions and takes twice as many.
#[inline(always)]
fn ternary<S: Simd, const TRUTH: i32>(inputs: [S::u32s; 3], plain: S::u32s) -> S::u32s {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx512) = plain.token().level().as_avx512() {
        use fearless_simd::u32x16;
        let [a, b, c] = &inputs;
        let [a, b, c] = [a.as_slice(), b.as_slice(), c.as_slice()];
        let [a, b, c] = [u32x16::from_slice(avx512, a), u32x16::from_slice(avx512, b), u32x16::from_slice(avx512, c)];
        // SAFETY: the token proves that the machine has AVX-512.
        let result = unsafe { std::arch::x86_64::_mm512_ternarylogic_epi32::<TRUTH>(a.into(), b.into(), c.into()) };
        return S::u32s::from_slice(plain.token(), u32x16::simd_from(avx512, result).as_slice());
    }
    let _ = inputs;
    plain
}

/// Adds two bits to `digit` and returns the carry.
#[inline(always)]
pub(super) fn full_add<S: Simd>(digit: &mut S::u32s, first: S::u32s, second: S::u32s) -> S::u32s {
    let own = *digit;
    let odd = first ^ second;
    *digit = ternary::<S, 0x96>([own, first, second], own ^ odd);
    // Taken from the new digit, the carry needs no copy of the old one.
    ternary::<S, 0xD4>([first, second, *digit], (first & second) | (own & odd))
}

/// Within every `N` bits of every lane, swaps bit `j` of vector `i` with bit `i` of vector `j`. `N` is 16 or 32.
#[inline(always)]
pub(super) fn transpose<S: Simd, const N: usize>(bits: &mut [S::u32s; N]) {
    swap_blocks::<S, N, 1>(bits);
    swap_blocks::<S, N, 2>(bits);
    swap_blocks::<S, N, 4>(bits);
    swap_blocks::<S, N, 8>(bits);
    if N == 32 {
        swap_blocks::<S, N, 16>(bits);
    }
}

#[inline(always)]
fn swap_blocks<S: Simd, const N: usize, const SIZE: u32>(bits: &mut [S::u32s; N]) {
    let size = SIZE as usize;
    let lower = u32::MAX / ((1 << SIZE) + 1);
    for pair in 0..N / 2 {
        let at = pair / size * 2 * size + pair % size;
        let first = bits[at];
        let second = bits[at + size];
        bits[at] = (first & lower) | ((second << SIZE) & !lower);
        bits[at + size] = ((first >> SIZE) & lower) | (second & !lower);
    }
}
