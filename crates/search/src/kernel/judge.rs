//! What becomes of a table: it is sifted, waits for others to fill a vector, is bounded, and may become a suspect.

use fearless_simd::prelude::*;
use genotypes::VariantIndex;
use stats::{
    MAX_ORDER,
    screen::{Screens, Tables},
};

use super::{
    Pass,
    lanes::Floats,
    panel::{Panel, Slot},
};
use crate::{Combination, suspects::Suspects};

/// Whose a vector of tables is.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a, S: Simd> {
    pub between: &'a [VariantIndex],
    pub anchor: VariantIndex,
    pub panel: &'a Panel<S>,
    pub vector: usize,
}

/// One score's tables that have passed the sieve.
struct Waiting<S: Simd, const N: usize> {
    tables: Tables<Floats<S>, N>,
    /// The members of each lane in use.
    members: Vec<[VariantIndex; MAX_ORDER]>,
}

pub(super) struct Judge<'a, S: Simd, const N: usize> {
    /// The tables to be sifted next.
    pub tables: Tables<Floats<S>, N>,
    pass: Pass<'a>,
    screens: Screens<Floats<S>, N>,
    /// These have an entry for each score.
    passed: Vec<u32>,
    waiting: Vec<Waiting<S, N>>,
    suspects: Vec<Suspects<'a>>,
}

impl<'a, S: Simd, const N: usize> Judge<'a, S, N> {
    pub fn new(simd: S, pass: Pass<'a>) -> Self {
        let goal = pass.shortlist.goal();
        let lists = 0..goal.scores.len();
        let zero = Floats::all(simd, 0.0);
        Self {
            tables: Tables::new(zero),
            pass,
            screens: Screens::new(&goal.scores, goal.tuning, pass.shape.sizes, zero),
            passed: vec![0; lists.len()],
            waiting: lists.clone().map(|_| Waiting { tables: Tables::new(zero), members: Vec::new() }).collect(),
            suspects: lists.map(|list| Suspects::new(pass.samples.cohort, pass.shortlist, list)).collect(),
        }
    }

    #[inline(always)]
    pub fn raise_cutoffs(&mut self) {
        for list in 0..self.passed.len() {
            self.screens.raise(list, self.pass.shortlist.cutoff(list));
        }
    }

    #[inline(always)]
    pub fn sift(&mut self, live: u32, origin: Origin<S>) {
        if self.screens.sift(&self.tables, live, &mut self.passed) != 0 {
            self.hold(origin);
        }
    }

    /// Gives the shortlist all that is still in doubt.
    pub fn finish(mut self) {
        for list in 0..self.passed.len() {
            self.bound(list);
            self.suspects[list].settle();
        }
    }

    #[inline(never)]
    fn hold(&mut self, Origin { between, anchor, panel, vector }: Origin<S>) {
        for (list, &score) in self.pass.shortlist.goal().scores.iter().enumerate() {
            while self.passed[list] != 0 {
                let lane = self.passed[list].trailing_zeros() as usize;
                self.passed[list] &= self.passed[list] - 1;
                let partner = self.pass.partners[panel.place_of(Slot { vector, lane }).0];
                // Only prefixes of a caller's choice can hold their own partner.
                if partner.last == anchor || between.contains(&partner.last) {
                    continue;
                }
                let mut members = [anchor; MAX_ORDER];
                members[1..]
                    .iter_mut()
                    .zip(between.iter().copied().chain(partner.members()))
                    .for_each(|(own, member)| *own = member);
                let waiting = &mut self.waiting[list];
                waiting.tables.copy_lane(waiting.members.len(), &self.tables, lane, score);
                waiting.members.push(members);
                if waiting.members.len() == S::f32s::LEN {
                    self.bound(list);
                }
            }
        }
    }

    fn bound(&mut self, list: usize) {
        let Waiting { tables, members } = &mut self.waiting[list];
        self.screens.bound(list, tables, (1 << members.len()) - 1, |lane, bound| {
            self.suspects[list].add(Combination::new(members[lane][..self.pass.shape.order].iter().copied()), bound);
        });
        members.clear();
        self.screens.raise(list, self.pass.shortlist.cutoff(list));
    }
}
