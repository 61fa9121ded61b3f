//! Bisection over whole numbers.

use std::ops::{Add, Div, Range, Sub};

/// The first number in `range` from which `holds` is true, or the range's end.
pub fn first_where<T>(mut range: Range<T>, holds: impl Fn(T) -> bool) -> T
where
    T: Copy + Ord + From<u8> + Add<Output = T> + Sub<Output = T> + Div<Output = T>,
{
    while range.start < range.end {
        let middle = range.start + (range.end - range.start) / T::from(2);
        if holds(middle) { range.end = middle } else { range.start = middle + T::from(1) }
    }
    range.start
}
