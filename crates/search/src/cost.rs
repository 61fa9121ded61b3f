//! The cost model, in nanoseconds of one core. It is the same on every machine, so that shards agree.

use stats::{Score, cell_count};

use crate::kernel::{PIVOTS, Shape, WIDEST_PANEL};

/// To list one carrier, and to add its row of one panel.
const LIST_CARRIER: f64 = 0.6;
const ADD_ROW: f64 = 1.4;
/// To turn one list's digits into counts, for one panel.
const FINISH_LIST: f64 = 45.0;
/// To complete one cell of one combination.
const COMPLETE_CELL: f64 = 0.15;
/// The nanoseconds in one unit of reported progress.
pub(crate) const PROGRESS_UNIT: f64 = 100.0;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Costs {
    samples: f64,
    /// Of one prefix against one panel, apart from its carriers' rows.
    panel: f64,
    combination: f64,
}

impl Costs {
    pub fn new(shape: Shape, scores: &[Score]) -> Self {
        let cell = COMPLETE_CELL + scores.iter().map(|score| score.screen_cost(shape.order)).sum::<f64>();
        // Two genotypes in two classes for each stratum. A pivot's base strata are counted once for all pivots.
        let share = if shape.has_pivots() { (2.0 + 1.0 / PIVOTS as f64) / 3.0 } else { 1.0 };
        let lists = (shape.counts_of_set() * shape.strata()) as f64 * share;
        Self {
            samples: shape.samples().max(1) as f64,
            panel: lists * FINISH_LIST,
            combination: cell_count(shape.order) as f64 * cell,
        }
    }

    /// The share of an anchor's carriers that is counted with a pivot that has this many.
    pub fn share_counted(&self, pivot_carriers: u32) -> f64 {
        f64::from(pivot_carriers) / self.samples + 1.0 / PIVOTS as f64
    }

    /// Of some prefixes, for which this many carriers are counted in all, against the same partners.
    pub fn of(&self, prefixes: f64, carriers: f64, partners: usize) -> f64 {
        let panels = partners.div_ceil(WIDEST_PANEL) as f64;
        carriers * (LIST_CARRIER + panels * ADD_ROW)
            + prefixes * (panels * self.panel + partners as f64 * self.combination)
    }
}
