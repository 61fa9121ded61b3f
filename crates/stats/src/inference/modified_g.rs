//! The modified G-test of FHSA-SED (Tuo et al. 2016).

use crate::{Table, Test};

/// A cell with fewer samples leaves the sum.
const SMALLEST_CELL: u32 = 3;

/// `2 Σ O ln(O/E)` over the cells that are not small, on `max(1, those cells − 1)` degrees of freedom. Its p-value
/// is that of G alone.
pub fn modified_g(table: &Table) -> Test {
    let totals = table.totals().map(f64::from);
    let (mut g, mut cells) = (0.0, 0u32);
    for cell in table.cells().iter().filter(|cell| cell[0] + cell[1] >= SMALLEST_CELL) {
        let share = f64::from(cell[0] + cell[1]) / (totals[0] + totals[1]);
        for (observed, total) in cell.map(f64::from).into_iter().zip(totals).filter(|term| term.0 > 0.0) {
            g += 2.0 * observed * libm::log(observed / (share * total));
        }
        cells += 1;
    }
    let g = g.max(0.0);
    Test { g, pearson: g, df: if totals.contains(&0.0) { 0 } else { cells.max(2) - 1 } }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cells_of_under_three_samples_are_left_out() {
        let test = modified_g(&Table::new(vec![[30, 10], [10, 28], [0, 2]]));
        let expected = [(30.0f64, 20.0), (10.0, 20.0), (10.0, 19.0), (28.0, 19.0)].map(|(o, e)| 2.0 * o * (o / e).ln());
        assert!(test.df == 1 && (test.g - expected.iter().sum::<f64>()).abs() < 1e-12, "{test:?}");
    }
}
