//! The contingency table of a combination, and the geometry of its cells.

use crate::Real;

/// The most variants in a combination.
pub const MAX_ORDER: usize = 5;

/// Controls and cases in each of the 3^k cells of k variants, by minor-allele copies with the first member slowest.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Table {
    cells: Vec<[u32; 2]>,
}

impl Table {
    /// Panics unless there are 3^k cells, for k from 1 to [`MAX_ORDER`].
    pub fn new(cells: Vec<[u32; 2]>) -> Self {
        assert!((1..=MAX_ORDER).any(|order| cell_count(order) == cells.len()), "a table has 3^k cells");
        Self { cells }
    }

    /// A table of this order with no samples.
    pub fn empty(order: usize) -> Self {
        Self::new(vec![[0; 2]; cell_count(order)])
    }

    pub fn cells_mut(&mut self) -> &mut [[u32; 2]] {
        &mut self.cells
    }

    pub fn order(&self) -> usize {
        order_of(self.cells.len())
    }

    /// Controls, then cases, of each cell.
    pub fn cells(&self) -> &[[u32; 2]] {
        &self.cells
    }

    /// All controls, then all cases.
    pub fn totals(&self) -> [u32; 2] {
        self.cells.iter().fold([0, 0], |[controls, cases], [u, a]| [controls + u, cases + a])
    }

    /// The number of samples called at every member.
    pub fn samples(&self) -> u32 {
        self.totals().iter().sum()
    }

    /// The table of the listed members alone, in the order listed, on the same samples.
    pub fn margin(&self, members: &[usize]) -> Self {
        let mut cells = vec![[0; 2]; cell_count(members.len())];
        let mut steps = [0; MAX_ORDER];
        let order = self.order();
        members.iter().enumerate().for_each(|(at, &member)| steps[member] = stride(cells.len(), at));
        let mut copies = [0; MAX_ORDER];
        let mut target = 0;
        for [u, a] in &self.cells {
            cells[target] = [cells[target][0] + u, cells[target][1] + a];
            // Count up in base three.
            for member in (0..order).rev() {
                if copies[member] < 2 {
                    copies[member] += 1;
                    target += steps[member];
                    break;
                }
                copies[member] = 0;
                target -= 2 * steps[member];
            }
        }
        Self::new(cells)
    }

    pub(crate) fn reals<const N: usize>(&self) -> [[f64; 2]; N] {
        std::array::from_fn(|cell| self.cells[cell].map(f64::from))
    }
}

/// Evaluates `$body` with the constant `$n` set to the number of cells at `$order`, from 2 to [`MAX_ORDER`].
#[macro_export]
macro_rules! with_cells {
    ($order:expr, $n:ident => $body:expr) => {
        $crate::with_cells!($order, $n => $body; 2 3 4 5)
    };
    ($order:expr, $n:ident => $body:expr; $($k:literal)*) => {
        match $order {
            $($k => {
                const $n: usize = $crate::cell_count($k);
                $body
            })*
            order => panic!("no combination has order {order}"),
        }
    };
}

/// Evaluates `$body` with `$cells` as the table's counts, in an array of `f64`.
macro_rules! on_reals {
    ($table:expr, $cells:ident => $body:expr) => {
        $crate::with_cells!($table.order(), N => {
            let $cells = &$table.reals::<N>();
            $body
        })
    };
}
pub(crate) use on_reals;

/// The number of cells of this many variants.
#[inline(always)]
pub const fn cell_count(order: usize) -> usize {
    3usize.pow(order as u32)
}

#[inline(always)]
pub(crate) const fn order_of(cells: usize) -> usize {
    cells.ilog(3) as usize
}

/// The distance between two cells that differ by one copy at `member`.
#[inline(always)]
pub(crate) const fn stride(cells: usize, member: usize) -> usize {
    [81, 27, 9, 3, 1][MAX_ORDER - order_of(cells) + member]
}

/// The three cells of the `line`th set that differs only at the member with this stride.
pub(crate) const fn line_cells(line: usize, stride: usize) -> [usize; 3] {
    let first = line / stride * 3 * stride + line % stride;
    [first, first + stride, first + 2 * stride]
}

/// Runs `$body` for each member of a table of `$n` cells, unrolled so that its strides are constants.
macro_rules! for_each_member {
    ($n:ident, $member:ident => $body:block) => {
        for_each_member!($n, $member => $body; 0 1 2 3 4)
    };
    ($n:ident, $member:ident => $body:block; $($k:literal)*) => {
        $(if const { $k < $crate::table::order_of($n) } {
            let $member: usize = $k;
            $body
        })*
    };
}
pub(crate) use for_each_member;

/// Runs `$body` for every set of three cells that differs only at `$member`.
macro_rules! for_each_line {
    ($n:ident, $member:expr, $line:pat => $body:block) => {
        let stride = $crate::table::stride($n, $member);
        for block in 0..$n / (3 * stride) {
            for first in 3 * stride * block..3 * stride * block + stride {
                let $line = [first, first + stride, first + 2 * stride];
                $body
            }
        }
    };
}
pub(crate) use for_each_line;

/// All controls and all cases. Like other sums over cells it runs three at a time, so that few additions wait in line.
#[inline(always)]
pub(crate) fn totals<R: Real>(cells: &[[R; 2]]) -> [R; 2] {
    let mut sum = [cells[0][0].constant(0.0); 2];
    for [first, second, third] in cells.as_chunks().0 {
        for class in 0..2 {
            sum[class] = sum[class] + (first[class] + second[class] + third[class]);
        }
    }
    sum
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_margin_sums_over_the_other_members() {
        let table = Table::new((0..9).map(|cell| [cell, 1]).collect());
        assert_eq!(table.margin(&[0]).cells(), [[3, 3], [12, 3], [21, 3]]);
        assert_eq!(table.margin(&[1]).cells(), [[9, 3], [12, 3], [15, 3]]);
        assert_eq!(table.margin(&[1, 0]).cells()[1], [3, 1]);
    }
}
