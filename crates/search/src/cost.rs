//! The cost model, in nanoseconds of one core. It is the same on every machine, so that shards agree.

use stats::{Score, cell_count};

use crate::kernel::{PIVOTS, Shape, WIDEST_PANEL};

/// To list one carrier, and to add one plane of its row.
const LIST_CARRIER: f64 = 0.5;
const ADD_ROW: f64 = 0.55;
/// For one plane of one list: to turn its digits into counts, and to take one step down its levels.
const FINISH_LIST: f64 = 20.0;
const STEP_DOWN: f64 = 8.0;
/// The standard deviations that a long list's levels span.
const SPAN: f64 = 5.0;
/// To complete one measure of one cell of one combination.
const COMPLETE_CELL: f64 = 0.035;
/// The nanoseconds in one unit of reported progress.
pub(crate) const PROGRESS_UNIT: f64 = 100.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Costs {
    samples: f64,
    row: f64,
    /// Of one prefix against one panel, apart from its carriers' rows.
    panel: f64,
    combination: f64,
}

impl Costs {
    pub fn new(shape: Shape, scores: &[Score]) -> Self {
        let screens: f64 = scores.iter().map(|score| score.screen_cost(shape.order)).sum();
        let samples = shape.samples().max(1) as f64;
        let planes = (shape.sheets() * shape.planes()) as f64;
        // A pivot's base strata are counted once for all pivots.
        let share = if shape.has_pivots() { (2.0 + 1.0 / PIVOTS as f64) / 3.0 } else { 1.0 };
        let sets = (shape.counted_genotypes() * shape.strata()) as f64 * share;
        // About a tenth of the samples are carriers in each set, and short lists skip levels.
        let steps = if shape.has_levels { (SPAN / shape.step()).min(samples / sets / 10.0) } else { 0.0 };
        Self {
            samples,
            row: planes * ADD_ROW,
            panel: planes * sets * (shape.measures() as f64 * FINISH_LIST + steps * STEP_DOWN),
            combination: cell_count(shape.order) as f64 * (shape.measures() as f64 * COMPLETE_CELL + screens),
        }
    }

    /// The share of an anchor's carriers that is counted with a pivot that has this many.
    pub fn share_counted(&self, pivot_carriers: u32) -> f64 {
        f64::from(pivot_carriers) / self.samples + 1.0 / PIVOTS as f64
    }

    /// Of some prefixes, for which this many carriers are counted in all, against the same partners.
    pub fn of(&self, prefixes: f64, carriers: f64, partners: usize) -> f64 {
        let panels = partners.div_ceil(WIDEST_PANEL) as f64;
        carriers * (LIST_CARRIER + panels * self.row)
            + prefixes * (panels * self.panel + partners as f64 * self.combination)
    }
}
