//! LD pruning in one pass: a variant is dropped if it is too like one that was kept shortly before it.
//!
//! It comes before `--max-p`, so that the choice between linked variants is blind to the trait.

use genotypes::{Cohort, Member};
use rayon::prelude::*;
use search::Combination;
use tables::{Assessment, Reason};

use super::Criteria;
use crate::input::Counted;

/// Variants whose links are found at a time.
const BATCH: usize = 4096;

pub struct Pruner {
    r2: f64,
    window: usize,
    /// The last `window` variants that passed quality control, and whether each was kept.
    recent: Vec<(Member, bool)>,
    /// Their planes, when the variants come block by block.
    planes: Vec<u64>,
}

impl Pruner {
    pub fn new(settings: &Criteria) -> Option<Self> {
        Some(Self {
            r2: settings.prune_r2?,
            window: settings.prune_window as usize,
            recent: Vec::new(),
            planes: Vec::new(),
        })
    }

    /// Prunes the next block of a stream.
    pub fn prune_block(&mut self, block: &Counted, sizes: [usize; 2], assessments: &mut [Assessment]) {
        let stride = Cohort::words_per_variant(sizes);
        let fresh = block.members.iter().zip(&*assessments).filter(|row| takes_part(row.1)).map(|row| row.0);
        let members: Vec<Member> = self.recent.iter().map(|recent| &recent.0).chain(fresh).cloned().collect();
        let mut planes = std::mem::take(&mut self.planes);
        planes.resize(members.len() * stride, 0);
        block.pack(&members[self.recent.len()..], &mut planes[self.recent.len() * stride..]);
        self.planes = planes[members.len().saturating_sub(self.window) * stride..].to_vec();
        self.prune(&Cohort::new(sizes, members, planes), &block.members, assessments);
    }

    /// Prunes the next variants. The cohort holds those that passed quality control, and the recent ones.
    pub fn prune(&mut self, cohort: &Cohort, members: &[Member], assessments: &mut [Assessment]) {
        let mut fresh: Vec<_> = members.iter().zip(assessments).filter(|row| takes_part(row.1)).collect();
        for batch in fresh.chunks_mut(BATCH) {
            let start = self.recent.len();
            self.recent.extend(batch.iter().map(|row| (row.0.clone(), true)));
            // Whether a variant is kept depends on those before it, but which of them it is linked to does not.
            let links: Vec<_> = (start..self.recent.len()).into_par_iter().map(|at| self.links(cohort, at)).collect();
            for ((at, links), (_, assessment)) in (start..).zip(links).zip(batch) {
                if links.into_iter().any(|earlier| self.recent[earlier].1) {
                    self.recent[at].1 = false;
                    assessment.reason = Some(Reason::Ld);
                }
            }
            self.recent.drain(..self.recent.len().saturating_sub(self.window));
        }
    }

    /// The variants in the window before `at`, on its chromosome, whose r² with it is above the threshold.
    fn links(&self, cohort: &Cohort, at: usize) -> Vec<usize> {
        let member = &self.recent[at].0;
        let linked = |earlier: &Member| {
            let table = || search::count(cohort, &Combination::new([earlier.index, member.index]));
            earlier.variant.chrom == member.variant.chrom && stats::r2(&table()).is_some_and(|r2| r2 > self.r2)
        };
        (at.saturating_sub(self.window)..at).filter(|&i| self.recent[i].1 && linked(&self.recent[i].0)).collect()
    }
}

fn takes_part(assessment: &Assessment) -> bool {
    assessment.reason.is_none_or(|reason| reason > Reason::Ld)
}
