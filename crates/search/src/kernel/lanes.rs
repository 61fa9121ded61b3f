//! The arithmetic of screens, on the machine's own vectors.

use std::{
    f32::consts::{FRAC_1_SQRT_2, LN_2},
    ops::{Add, Div, Mul, Sub},
};

use fearless_simd::prelude::*;
use stats::{Real, screen::Lanes};

/// One `f32` for each of a few partners.
#[derive(Clone, Copy)]
pub(crate) struct Floats<S: Simd>(pub S::f32s);

macro_rules! operators {
    ($($name:ident $method:ident),*; with constants $($constant_name:ident $constant_method:ident),*) => {
        $(impl<S: Simd> $name for Floats<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(self.0.$method(other.0))
            }
        })*
        $(impl<S: Simd> $constant_name<f64> for Floats<S> {
            type Output = Self;

            #[inline(always)]
            fn $constant_method(self, other: f64) -> Self {
                self.$constant_method(self.constant(other))
            }
        })*
    };
}

operators!(Add add, Sub sub, Mul mul, Div div; with constants Add add, Sub sub, Mul mul);

impl<S: Simd> Floats<S> {
    #[inline(always)]
    pub fn all(simd: S, value: f32) -> Self {
        Self(S::f32s::splat(simd, value))
    }

    /// Signed conversion is one instruction everywhere, and counts are far below 2^31.
    #[inline(always)]
    pub fn from_integers(integers: S::i32s) -> Self {
        Self(integers.to_float())
    }
}

impl<S: Simd> Real for Floats<S> {
    const EXACT: bool = false;

    #[inline(always)]
    fn constant(self, value: f64) -> Self {
        self.splat(value as f32)
    }

    #[inline(always)]
    fn mul_add(self, factor: Self, term: Self) -> Self {
        Self(self.0.mul_add(factor.0, term.0))
    }

    #[inline(always)]
    fn negative_mul_add(self, factor: Self, term: Self) -> Self {
        Self((-self.0).mul_add(factor.0, term.0))
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        Self(self.0.min(other.0))
    }

    #[inline(always)]
    fn max(self, other: Self) -> Self {
        Self(self.0.max(other.0))
    }

    #[inline(always)]
    fn abs(self) -> Self {
        Self(self.0.abs())
    }

    #[inline(always)]
    fn sqrt(self) -> Self {
        Self(self.0.sqrt())
    }

    /// Splits off the power of two that leaves f between √½ and √2, whose ln is 2 atanh((f − 1) / (f + 1)).
    #[inline(always)]
    fn ln(self) -> Self {
        let bits: S::i32s = self.0.bitcast();
        let power = (bits - FRAC_1_SQRT_2.to_bits() as i32) >> 23;
        let rest = Self((bits - (power << 23)).bitcast());
        let ratio = (rest - 1.0) / (rest + 1.0);
        let square = ratio * ratio;
        let mut series = self.splat(2.0 / 7.0);
        for coefficient in [2.0 / 5.0, 2.0 / 3.0, 2.0] {
            series = series.mul_add(square, self.splat(coefficient));
        }
        Self::from_integers(power).mul_add(self.splat(LN_2), series * ratio)
    }

    /// Stirling's series, two steps up where it is good to 3e-5.
    #[inline(always)]
    fn ln_gamma(self) -> Self {
        let shifted = self + 2.0;
        let inverse = self.splat(1.0) / shifted;
        let series = inverse * (inverse * inverse).mul_add(self.splat(-1.0 / 360.0), self.splat(1.0 / 12.0));
        (shifted - 0.5) * shifted.ln() - shifted + series + 0.918_938_533_204_672_7 - self.mul_add(self, self).ln()
    }

    #[inline(always)]
    fn if_below(self, limit: Self, value: Self) -> Self {
        Self(self.0.simd_lt(limit.0).select(value.0, self.splat(0.0).0))
    }
}

impl<S: Simd> Lanes for Floats<S> {
    // NEON's reciprocal estimate has 8 bits, and x86's at least 11.
    const ROUGHNESS: f64 = if cfg!(target_arch = "aarch64") { 1.0 / 200.0 } else { 1.0 / 2000.0 };

    #[inline(always)]
    fn splat(self, value: f32) -> Self {
        Self::all(self.0.token(), value)
    }

    #[inline(always)]
    fn lanes(&self) -> &[f32] {
        self.0.as_slice()
    }

    #[inline(always)]
    fn lanes_mut(&mut self) -> &mut [f32] {
        self.0.as_mut_slice()
    }

    #[inline(always)]
    fn rough_recip(self) -> Self {
        Self(self.0.approximate_recip())
    }

    /// A float's bits, read as an integer, join the logarithms of the powers of two by straight lines.
    #[inline(always)]
    fn rough_ln(self) -> Self {
        Self::from_integers(self.0.bitcast()).mul_add(self.splat(LN_2 / 8_388_608.0), self.splat(-127.0 * LN_2 - 1e-4))
    }

    #[inline(always)]
    fn look_up(self, table: &[f32; 256], most: usize) -> Self {
        let mut found = self.splat(table[0]);
        if most <= 16 {
            for (at, &entry) in table[..=most].iter().enumerate().skip(1) {
                found = Self(self.0.simd_lt(self.splat(at as f32).0).select(found.0, self.splat(entry).0));
            }
        } else {
            let places: S::i32s = self.0.to_int();
            for (found, &place) in found.lanes_mut().iter_mut().zip(places.as_slice()) {
                *found = table[place as usize % 256];
            }
        }
        found
    }

    #[inline(always)]
    fn or_less(self, other: Self) -> Self {
        Self(other.0.simd_lt(self.0).select(other.0, self.0))
    }

    #[inline(always)]
    fn reaching(self, cutoff: Self) -> u32 {
        !self.0.simd_lt(cutoff.0).to_bitmask() as u32 & ((1 << S::f32s::LEN) - 1)
    }

    #[inline(always)]
    fn apart<T>(self, work: impl FnOnce() -> T) -> T {
        apart(self.0.token(), work)
    }
}

/// Calls `work` as a function of its own that has the instruction set enabled.
#[inline(never)]
pub(crate) fn apart<S: Simd, T>(simd: S, work: impl FnOnce() -> T) -> T {
    simd.vectorize(work)
}

/// Evaluates an expression [`apart`], with all that it calls inlined.
macro_rules! vectorized {
    ($simd:expr, $work:expr) => {
        $crate::kernel::lanes::apart(
            $simd,
            #[inline(always)]
            || $work,
        )
    };
}
pub(crate) use vectorized;
