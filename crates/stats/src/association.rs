//! Whether the trait depends on the cell at all: the G-test, Pearson's X² and their relatives.

use crate::{Table, Test, logs::x_ln_x};

/// The test of a table against one risk for all cells. Its df is the number of occupied cells less one.
pub fn association(table: &Table) -> Test {
    test(table.cells(), table.totals())
}

/// The association test of one variant, from the controls and the cases with 0, 1 and 2 copies.
pub fn single_locus(controls: [u32; 3], cases: [u32; 3]) -> Test {
    test(&[0, 1, 2].map(|copies| [controls[copies], cases[copies]]), [controls, cases].map(|class| class.iter().sum()))
}

fn test(cells: &[[u32; 2]], totals: [u32; 2]) -> Test {
    let occupied = cells.iter().filter(|&&cell| cell != [0, 0]).count() as u32;
    Test { g: g(cells, totals), pearson: pearson(cells, totals), df: occupied.saturating_sub(1) }
}

/// 2 Σ O ln(O/E)
pub(crate) fn g(cells: &[[u32; 2]], totals: [u32; 2]) -> f64 {
    (2.0 * (cells.iter().map(|&cell| log_likelihood(cell)).sum::<f64>() - log_likelihood(totals))).max(0.0)
}

/// Σ (O − E)² / E
pub(crate) fn pearson(cells: &[[u32; 2]], totals: [u32; 2]) -> f64 {
    let [controls, cases] = totals.map(f64::from);
    let term =
        |&[u, a]: &[u32; 2]| (f64::from(a) * controls - f64::from(u) * cases).powi(2) / f64::from((u + a).max(1));
    cells.iter().map(term).sum::<f64>() / (controls * cases).max(1.0)
}

/// The log-likelihood of a cell at its own risk.
pub(crate) fn log_likelihood([u, a]: [u32; 2]) -> f64 {
    x_ln_x(u) + x_ln_x(a) - x_ln_x(u + a)
}
