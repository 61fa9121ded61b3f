//! A two-objective ant colony after MACOED (Jing and Shen 2015), for any order. The objectives are K2 and the AIC of
//! a logistic model with each member's allele count and their product.

use rand::RngExt;
use rand_distr::weighted::WeightedTreeIndex;
use stats::{Score, Table, association, inference::additive_g};

use super::explorer::Explorer;
use crate::{
    binomial,
    numbering::{Numbering, Picks},
};

const ANTS: usize = 100;
/// The chance that a member is drawn by pheromone, and not uniformly.
const FOLLOW: f64 = 0.8;
const EVAPORATION: f64 = 0.9;
const REINFORCEMENT: f64 = 1.2;
/// Pheromone is counted in whole units, so that its sums are exact. It starts at 1 and stays within 0.01 to 100.
const UNITS: u64 = 10_000;
const PHEROMONE: [u64; 2] = [UNITS / 100, UNITS * 100];

/// A combination that no other beats on both objectives. Every model has as many terms, so AIC ranks as G does.
struct Undominated {
    picks: Picks,
    k2: f64,
    g: f64,
}

/// Runs until the budget is spent.
pub(super) fn search(explorer: &mut Explorer) -> Option<()> {
    let order = explorer.order();
    let mut front = Vec::new();
    let mut pheromone = WeightedTreeIndex::new(vec![UNITS; explorer.variants()]).expect("the weights are positive");
    let mut changed_in = vec![0; explorer.variants()];
    let mut walked = Vec::new();
    let mut closed = false;
    for round in 1u64.. {
        for _ in 0..ANTS {
            let mut picks = Picks::default();
            for pick in &mut picks[..order] {
                let follows = explorer.rng.random::<f64>() < FOLLOW;
                *pick = if follows { explorer.rng.sample(&pheromone) } else { explorer.any_pick() };
            }
            let visit = explorer.visit(picks)?;
            walked.extend(&visit[..order]);
            offer(&mut front, visit, explorer.table(), explorer.key(Score::K2));
        }

        let mut leaders: Vec<usize> = front.iter().flat_map(|best| &best.picks[..order]).copied().collect();
        leaders.sort_unstable();
        leaders.dedup();
        let reinforced = leaders.iter().map(|&pick| (pick, REINFORCEMENT));
        for (pick, factor) in reinforced.chain(walked.drain(..).map(|pick| (pick, EVAPORATION))) {
            if std::mem::replace(&mut changed_in[pick], round) != round {
                let before = pheromone.get(pick);
                let [least, most] = PHEROMONE;
                let after = ((before as f64 * factor) as u64).clamp(least, most);
                if after != before {
                    pheromone.update(pick, after).expect("the weights are bounded");
                }
            }
        }

        // MACOED ends with every combination of the front's variants. What those leave of the budget goes to the ants.
        let among_leaders = binomial(leaders.len(), order);
        if !closed && u128::from(explorer.remaining()) <= among_leaders + ANTS as u128 {
            let numbering = Numbering::all(leaders.len(), order);
            for number in 0..among_leaders {
                explorer.visit_exactly(numbering.picks(order, number).map(|leader| leaders[leader]))?;
            }
            closed = true;
        }
    }
    None
}

fn offer(front: &mut Vec<Undominated>, picks: Picks, table: &Table, k2: f64) {
    // The table's own G bounds that of any model of it, which spares nearly every fit.
    let to_beat = front.iter().filter(|other| other.k2 >= k2).map(|other| other.g).fold(f64::NEG_INFINITY, f64::max);
    if association(table).g > to_beat {
        let g = additive_g(table);
        if g > to_beat {
            front.retain(|other| other.k2 > k2 || other.g > g);
            front.push(Undominated { picks, k2, g });
        }
    }
}
