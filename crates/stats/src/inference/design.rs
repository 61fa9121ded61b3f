//! How a regression depends on a combination's genotypes.

use std::sync::OnceLock;

use crate::MAX_ORDER;

/// Designs are kept for each order from 0.
const ORDERS: usize = MAX_ORDER + 1;

/// The terms of a model, apart from covariates.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effects {
    /// The genotypes do not matter.
    Intercept,
    /// Each member's allele count and, last, their product.
    Additive,
    /// Every term below the order of the combination, with genotypes as factors. The intercept is the first.
    LowerOrder,
    /// Those, and then the product of the allele counts.
    Product,
    /// Those, and then the other terms of the highest order, so that one factoring gives every test. The product
    /// stands in for the first of them.
    Nested,
    /// A term for each cell.
    Saturated,
}

/// A design matrix with a row for each cell.
pub struct Design {
    pub columns: usize,
    /// Each cell's entries that are not 0, by ascending column.
    pub rows: Vec<Vec<(usize, f64)>>,
}

impl Design {
    /// Each cell's value under these coefficients.
    pub fn predict<'a>(&'a self, coefficients: &'a [f64]) -> impl Iterator<Item = f64> + 'a {
        self.rows.iter().map(|row| row.iter().map(|&(column, value)| value * coefficients[column]).sum())
    }
}

impl Effects {
    pub fn design(self, order: usize) -> &'static Design {
        static DESIGNS: [[OnceLock<Design>; 6]; ORDERS] = [const { [const { OnceLock::new() }; 6] }; ORDERS];
        DESIGNS[order][self as usize].get_or_init(|| {
            let digits = |cell: usize| (0..order as u32).map(|place| cell / 3usize.pow(place) % 3).collect();
            let cells: Vec<Vec<usize>> = (0..3usize.pow(order as u32)).map(digits).collect();
            let dense: Vec<Vec<f64>> = cells.iter().map(|cell| self.row(cell, &cells)).collect();
            let sparse = |row: &Vec<f64>| row.iter().copied().enumerate().filter(|entry| entry.1 != 0.0).collect();
            Design { columns: dense[0].len(), rows: dense.iter().map(sparse).collect() }
        })
    }

    fn row(self, cell: &[usize], cells: &[Vec<usize>]) -> Vec<f64> {
        let copies = cell.iter().map(|&copies| copies as f64);
        let product = [copies.clone().product::<f64>()];
        // A term names a genotype other than 0 for some of the members: at the highest order, for all of them.
        let holds =
            |term: &Vec<usize>| f64::from(term.iter().zip(cell).all(|(&wanted, &has)| wanted == 0 || wanted == has));
        let lower = cells.iter().filter(|term| term.contains(&0)).map(holds);
        let highest = cells.iter().filter(|term| !term.contains(&0)).map(holds);
        match self {
            Self::Intercept => vec![1.0],
            Self::Additive => [1.0].into_iter().chain(copies).chain(product).collect(),
            Self::LowerOrder => lower.collect(),
            Self::Product => lower.chain(product).collect(),
            Self::Nested => lower.chain(product).chain(highest.skip(1)).collect(),
            Self::Saturated => cells.iter().map(|other| f64::from(other == cell)).collect(),
        }
    }
}
