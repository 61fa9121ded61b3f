//! What turns a bound on the interaction into one on the product term.
//!
//! Take from a table any interaction contrast on which the product of the allele counts vanishes. That changes neither
//! the fit with the product nor the fit without it, so it leaves their ratio alone, and the new table's interaction
//! still bounds that ratio. The bound is closest for the contrast that the fit with the product leaves over.

use super::{Lanes, apart, boxes, fit::take_lower_order};
use crate::{
    interaction::product_of_copies,
    table::{for_each_line, order_of},
};

/// A cell with less weight is left alone, as an empty one must be: it has next to nothing of one class to give.
const LIGHTEST: f32 = 0.1;

/// Such a contrast, close to what least squares with these weights would leave of the residuals. It may be NaN.
#[inline(always)]
pub(super) fn beyond_product<L: Lanes, const N: usize>(weights: &[L; N], residuals: &[L; N]) -> [L; N] {
    apart!(weights[0], contrast(weights, residuals))
}

#[inline(always)]
fn contrast<L: Lanes, const N: usize>(weights: &[L; N], residuals: &[L; N]) -> [L; N] {
    let zero = weights[0].splat(0.0);
    let mut products = *weights;
    for (cell, product) in products.iter_mut().enumerate() {
        *product = *product * product_of_copies(cell, order_of(N));
    }
    let mut residuals = *residuals;
    take_lower_order(weights, &mut products);
    take_lower_order(weights, &mut residuals);

    // A contrast is fixed by its corners. It takes only the boxes that have no light cell.
    let least = boxes::least_sizes(weights);
    let lightest = zero.splat(LIGHTEST);
    let mut on_residuals = zero;
    let mut on_products = zero;
    for (number, &least) in least[..1 << order_of(N)].iter().enumerate() {
        let corner = boxes::corner::<N>(number);
        residuals[corner] = lightest.if_below(least, residuals[corner]);
        products[corner] = lightest.if_below(least, products[corner]);
        on_residuals = on_residuals + residuals[corner] * product_of_copies(corner, order_of(N));
        on_products = on_products + products[corner] * product_of_copies(corner, order_of(N));
    }
    let slope = on_residuals / on_products;
    let mut contrast = residuals;
    for (cell, product) in contrast.iter_mut().zip(products) {
        *cell = product.negative_mul_add(slope, *cell);
    }
    for member in 0..order_of(N) {
        for_each_line!(N, member, [none, one, two] => {
            contrast[none] = zero - contrast[one] - contrast[two];
        });
    }
    contrast
}
