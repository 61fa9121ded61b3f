//! FHSA-SED's harmony search (Tuo et al. 2016), for any order: one memory ranked by K2 and one by Gini.

use rand::RngExt;
use stats::Score;

use super::explorer::Explorer;
use crate::numbering::Picks;

/// The chance that a member comes from memory, and that such a member is then shifted.
const HMCR: f64 = 0.9;
const PAR: f64 = 0.35;

/// The best harmonies so far under one score, best first.
struct Memory {
    score: Score,
    harmonies: Vec<(f64, Picks)>,
}

/// Runs until the budget is spent.
pub(super) fn search(explorer: &mut Explorer, size: usize) -> Option<()> {
    let mut memories = [Score::K2, Score::Gini].map(|score| Memory { score, harmonies: Vec::new() });
    for memory in &mut memories {
        for _ in 0..size {
            let visit = explorer.visit_any()?;
            memory.offer(explorer, visit, size);
        }
    }
    loop {
        let mut picks = Picks::default();
        for (member, pick) in picks[..explorer.order()].iter_mut().enumerate() {
            *pick = improvise(explorer, &memories, member);
        }
        let visit = explorer.visit(picks)?;
        memories.iter_mut().for_each(|memory| memory.offer(explorer, visit, size));
    }
}

fn improvise(explorer: &mut Explorer, memories: &[Memory; 2], member: usize) -> usize {
    let last = explorer.variants() - 1;
    let rng = &mut explorer.rng;
    let draw: f64 = rng.random();
    if draw >= HMCR {
        return explorer.any_pick();
    }
    let harmonies = &memories[usize::from(rng.random::<bool>())].harmonies;
    let pitch = |harmony: usize| harmonies[harmony].1[member];
    let remembered = pitch(rng.random_range(0..harmonies.len()));
    if draw >= HMCR * PAR {
        return remembered;
    }
    let span = pitch(0).abs_diff(pitch(rng.random_range(0..harmonies.len())));
    // The cast rounds down and stops at 0, so adding a half rounds to the nearest pick.
    ((remembered as f64 + rng.random_range(-0.5..0.5) * span as f64 + 0.5) as usize).min(last)
}

impl Memory {
    fn offer(&mut self, explorer: &Explorer, visit: Picks, size: usize) {
        let key = explorer.key(self.score);
        if self.harmonies.get(size - 1).is_none_or(|worst| key > worst.0) {
            self.harmonies.insert(self.harmonies.partition_point(|other| other.0 >= key), (key, visit));
            self.harmonies.truncate(size);
        }
    }
}
