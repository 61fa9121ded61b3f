//! Random pure models of any order, after GAMETES (Urbanowicz et al. 2012): no proper subset of the causal variants
//! says anything about the trait.

use rand::rngs::Xoshiro256PlusPlus;
use rand::{RngExt, SeedableRng};
use rand_distr::StandardNormal;

use crate::Model;
use crate::error::{Error, require, require_share};
use crate::model::{cell_weights, cells, copies, hardy_weinberg, per_variant};

/// How many grades of difficulty [`pure`] tells apart.
pub const QUANTILES: usize = 5;
/// The number of valid tables that the quantiles are taken from.
const POPULATION: usize = 1000;
/// Drawing stops after this many cells, about a second's work, with the tables found so far.
const CELL_BUDGET: usize = 50_000_000;

/// A pure model of the asked heritability. Quantile 1 is the hardest to detect and [`QUANTILES`] the easiest.
///
/// Without a `prevalence`, each table has the one at which its shape can span 0 to 1, as in GAMETES.
pub fn pure(
    order: usize,
    mafs: &[f64],
    asked: f64,
    prevalence: Option<f64>,
    quantile: usize,
    seed: u64,
) -> Result<Model, Error> {
    let mafs = per_variant(mafs, order)?;
    require("the order of a pure model", order as f64, 2.0.., "from 2 to 5")?;
    require("the quantile", quantile as f64, 1.0..=QUANTILES as f64, "from 1 to 5")?;
    require_share("the heritability", asked)?;
    prevalence.map_or(Ok(()), |k| require_share("the prevalence", k))?;

    let weights = cell_weights(&mafs);
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(seed);
    let lines = lines(order);
    let (mut shape, mut population, mut reached) = (vec![0.0; cells(order)], Vec::new(), 0.0f64);
    for _ in 0..CELL_BUDGET / cells(order) {
        draw_shape(&mafs, &lines, &mut shape, &mut rng);
        let (least, most) = shape.iter().fold((0.0f64, 0.0f64), |(least, most), &d| (least.min(d), most.max(d)));
        let k = prevalence.unwrap_or(least / (least - most));
        // The table K + s·shape has heritability s²·unit, and stays in [0, 1] up to s = room.
        let unit = weights.iter().zip(&shape).map(|(w, d)| w * d * d).sum::<f64>() / (k * (1.0 - k));
        let (scale, room) = ((asked / unit).sqrt(), f64::min(-k / least, (1.0 - k) / most));
        reached = reached.max(room * room * unit);
        if scale <= room {
            let table: Vec<f64> = shape.iter().map(|d| (k + scale * d).clamp(0.0, 1.0)).collect();
            population.push((ease_of_detection(&weights, &table, k), table));
            if population.len() == POPULATION {
                break;
            }
        }
    }

    population.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (hardest, easiest) = population.first().zip(population.last()).ok_or(Error::Heritability { asked, reached })?;
    let target = hardest.0 + (easiest.0 - hardest.0) * (quantile - 1) as f64 / (QUANTILES - 1) as f64;
    let nearest = population.iter().min_by(|a, b| (a.0 - target).abs().total_cmp(&(b.0 - target).abs()));
    Model::new(&mafs, nearest.unwrap_or(hardest).1.clone())
}

/// For each variant, the triples of cells that differ in its genotype alone.
fn lines(order: usize) -> Vec<Vec<[usize; 3]>> {
    let of = |variant| {
        let starts = (0..cells(order)).filter(move |&cell| copies(cell, variant, order) == 0);
        starts.map(|start| [0, 1, 2].map(|g| start + g * cells(order - 1 - variant))).collect()
    };
    (0..order).map(of).collect()
}

/// Deviations from the prevalence whose weighted sum along every line is 0. For each variant one genotype follows
/// from the other two, which leaves 2^k of the normal draws standing.
fn draw_shape(mafs: &[f64], lines: &[Vec<[usize; 3]>], shape: &mut [f64], rng: &mut Xoshiro256PlusPlus) {
    shape.fill_with(|| rng.sample(StandardNormal));
    for (&maf, lines) in mafs.iter().zip(lines) {
        let (weights, filled) = (hardy_weinberg(maf), rng.random_range(0..3));
        let [a, b] = [(filled + 1) % 3, (filled + 2) % 3];
        for line in lines {
            shape[line[filled]] = -(weights[a] * shape[line[a]] + weights[b] * shape[line[b]]) / weights[filled];
        }
    }
}

/// EDM = Σ W² (f − K)² / (2 (K (1 − K))²).
fn ease_of_detection(weights: &[f64], table: &[f64], k: f64) -> f64 {
    weights.iter().zip(table).map(|(w, f)| (w * (f - k)).powi(2)).sum::<f64>() / (2.0 * (k * (1.0 - k)).powi(2))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn models_of_every_order_are_pure_and_as_asked() {
        for (order, heritability) in [(2, 0.1), (3, 0.05), (4, 0.01), (5, 0.005)] {
            let model = pure(order, &[0.4], heritability, Some(0.4), 3, order as u64).unwrap();
            assert!((model.heritability() - heritability).abs() < 1e-9);
            assert!((model.prevalence().unwrap() - 0.4).abs() < 1e-9);
            assert!(model.largest_lower_order_effect() < 1e-9);
        }
    }

    #[test]
    fn higher_quantiles_are_easier() {
        let ease = |quantile| {
            let model = pure(2, &[0.2, 0.4], 0.05, None, quantile, 1).unwrap();
            assert!((model.heritability() - 0.05).abs() < 1e-9 && model.largest_lower_order_effect() < 1e-9);
            ease_of_detection(&cell_weights(model.mafs()), model.table(), model.prevalence().unwrap())
        };
        assert!((1..=QUANTILES).map(ease).is_sorted_by(|a, b| a < b));
    }
}
