//! What is left of an interaction once a third variant joins both models as a factor.

use super::{
    LEVELS, Regression,
    design::Model,
    symmetric::{Symmetric, dot},
};
use crate::Table;

/// One combination's own fits, from which those given each third variant start. A `split` holds each cell's
/// controls and cases at each of the third variant's [`LEVELS`].
pub struct Conditioner {
    order: usize,
    /// Each cell's log odds without the interaction, and with it.
    log_odds: [Vec<f64>; 2],
    /// Each cell's risk without the interaction.
    risks: Vec<f64>,
    /// The covariances of the cells' log odds without the interaction, row by row.
    covariances: Vec<f64>,
}

const MODELS: [Model; 2] = [Model::LowerOrder, Model::Saturated];

impl Conditioner {
    pub fn new(table: &Table) -> Self {
        let plain = Regression::of(table);
        let log_odds: [Vec<f64>; 2] = MODELS.map(|model| {
            let fitted = plain.fit(model, plain.start.clone()).log_odds;
            plain.groups.cells.iter().map(|groups| fitted[groups.clone()].iter().sum()).collect()
        });
        let risks: Vec<f64> =
            log_odds[0].iter().map(|value| 1.0 / (1.0 + libm::exp(-value.clamp(-20.0, 20.0)))).collect();
        let design = Model::LowerOrder.design(table.order());
        let mut information = Symmetric::new(design.columns);
        for ((row, risk), [controls, cases]) in design.rows.iter().zip(&risks).zip(table.cells()) {
            information.add_product(0, row, f64::from(controls + cases) * risk * (1.0 - risk));
        }
        information.factor();
        let covariances = design.rows.iter().flat_map(|row| {
            let mut solved = vec![0.0; design.columns];
            row.iter().for_each(|&(column, value)| solved[column] = value);
            information.solve(&mut solved);
            design
                .rows
                .iter()
                .map(move |other| other.iter().map(|&(column, value)| value * solved[column]).sum::<f64>())
        });
        Self { order: table.order(), log_odds, covariances: covariances.collect(), risks }
    }

    /// The G that a third variant takes from the interaction, to first order: its score statistic beside the
    /// lower-order terms, less that beside the whole table. It needs no fit, and serves to pick those worth one.
    pub fn first_order_loss(&self, split: &[[u32; 2]]) -> f64 {
        const TERMS: usize = LEVELS - 1;
        let cells = self.risks.len();
        let (mut weights, mut scores) = (vec![0.0; TERMS * cells], [[0.0; TERMS]; 2]);
        let mut variances = [Symmetric::new(TERMS), Symmetric::new(TERMS)];
        for (cell, (counts, risk)) in split.as_chunks::<LEVELS>().0.iter().zip(&self.risks).enumerate() {
            let sizes = counts.map(|[controls, cases]| f64::from(controls + cases));
            let per_sample = 1.0 / sizes.iter().sum::<f64>().max(1.0);
            let own_risk = counts.iter().map(|level| f64::from(level[1])).sum::<f64>() * per_sample;
            for term in (0..TERMS).filter(|term| sizes[term + 1] > 0.0) {
                let (size, cases) = (sizes[term + 1], f64::from(counts[term + 1][1]));
                let weight = size * risk * (1.0 - risk);
                weights[term * cells + cell] = weight;
                scores[0][term] += cases - size * risk;
                scores[1][term] += cases - size * own_risk;
                // The slight excess keeps a variant that repeats a member from dividing rounding by rounding.
                variances.iter_mut().for_each(|variance| variance.add(term, term, 1.0001 * weight + 1e-4));
                (0..=term).for_each(|other| variances[1].add(term, other, -weight * sizes[other + 1] * per_sample));
            }
        }
        for (term, own) in weights.chunks_exact(cells).enumerate() {
            for (cell, row) in self.covariances.chunks_exact(cells).enumerate() {
                let fitted = dot(row, own);
                (0..=term).for_each(|other| variances[0].add(term, other, -fitted * weights[other * cells + cell]));
            }
        }
        let [without, with] = [0, 1].map(|model| {
            variances[model].factor();
            variances[model].solve(&mut scores[model])
        });
        without - with
    }

    /// The interaction's G, to about 0.01.
    pub fn rough_g(&self, split: &[[u32; 2]]) -> f64 {
        let given = self.given(split);
        let [without, with] = [0, 1].map(|i| {
            let mut start = given.start.clone();
            given.groups.cells.iter().zip(&self.log_odds[i]).for_each(|(cell, &value)| start[cell.clone()].fill(value));
            given.fit(MODELS[i], start).deviance
        });
        without - with
    }

    /// The exact tests on such counts.
    pub fn given(&self, split: &[[u32; 2]]) -> Regression {
        Regression::of_levels(self.order, split, LEVELS)
    }
}
