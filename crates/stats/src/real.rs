//! The arithmetic that formulas are written in, so that one text serves an exact `f64` and a vector of `f32` lanes.

use std::ops::{Add, Div, Mul, Sub};

/// A number, or one in each lane of a vector.
///
/// Generic code over this trait is `#[inline(always)]` and uses plain loops, since it must end up inside the one
/// function that enables the instruction set.
pub trait Real:
    Copy
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Add<f64, Output = Self>
    + Sub<f64, Output = Self>
    + Mul<f64, Output = Self>
{
    /// Whether results are final. Otherwise they feed a screen, and a close call must go the way of the higher score.
    const EXACT: bool;

    /// A constant of the same type.
    fn constant(self, value: f64) -> Self;
    /// `self * factor + term`, which may or may not be rounded once.
    fn mul_add(self, factor: Self, term: Self) -> Self;
    /// `term - self * factor`, likewise.
    fn negative_mul_add(self, factor: Self, term: Self) -> Self;
    fn min(self, other: Self) -> Self;
    fn max(self, other: Self) -> Self;
    fn abs(self) -> Self;
    fn sqrt(self) -> Self;
    /// The natural logarithm of a positive number.
    fn ln(self) -> Self;
    /// ln Γ of a positive number.
    fn ln_gamma(self) -> Self;
    /// `value` where `self < limit`, and 0 elsewhere.
    fn if_below(self, limit: Self, value: Self) -> Self;

    #[inline(always)]
    fn at_least(self, floor: f64) -> Self {
        self.max(self.constant(floor))
    }

    /// One over a count, with an empty count taken as 1: whatever it divides is then 0 too.
    #[inline(always)]
    fn per_count(self) -> Self {
        self.constant(1.0) / self.at_least(1.0)
    }

    /// x ln x, which is 0 at 0.
    #[inline(always)]
    fn x_ln_x(self) -> Self {
        self * self.at_least(1e-30).ln()
    }
}

impl Real for f64 {
    const EXACT: bool = true;

    fn constant(self, value: f64) -> Self {
        value
    }

    fn mul_add(self, factor: Self, term: Self) -> Self {
        self * factor + term
    }

    fn negative_mul_add(self, factor: Self, term: Self) -> Self {
        term - self * factor
    }

    fn min(self, other: Self) -> Self {
        f64::min(self, other)
    }

    fn max(self, other: Self) -> Self {
        f64::max(self, other)
    }

    fn abs(self) -> Self {
        f64::abs(self)
    }

    fn sqrt(self) -> Self {
        f64::sqrt(self)
    }

    fn ln(self) -> Self {
        libm::log(self)
    }

    fn ln_gamma(self) -> Self {
        libm::lgamma(self)
    }

    fn if_below(self, limit: Self, value: Self) -> Self {
        if self < limit { value } else { 0.0 }
    }
}
