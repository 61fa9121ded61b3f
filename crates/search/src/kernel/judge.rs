//! What becomes of a table: it is sifted, waits for others to fill a vector, is bounded, and may become a suspect.

use std::ops::Range;

use fearless_simd::prelude::*;
use genotypes::VariantIndex;
use stats::{MAX_ORDER, Screens, screen::Tables};

use super::{
    Partner, Pass,
    lanes::Floats,
    panel::{Panel, Slot},
};
use crate::suspects::{Members, Suspects};

/// Whose some tables are.
#[derive(Clone, Copy)]
pub(super) struct Origin<'a, S: Simd> {
    pub between: &'a [VariantIndex],
    pub anchor: VariantIndex,
    pub panel: &'a Panel<S>,
}

impl<S: Simd> Origin<'_, S> {
    fn members(&self, partners: &[Partner], slot: Slot) -> Members {
        let partner = partners[self.panel.place_of(slot).0];
        let mut members = [self.anchor; MAX_ORDER];
        for (own, member) in members[1..].iter_mut().zip(self.between.iter().copied().chain(partner.members())) {
            *own = member;
        }
        members
    }
}

/// The lanes of a tray's `at`th vector that a list's sieve has not stopped.
struct Doubt {
    list: usize,
    at: usize,
    lanes: u32,
}

/// One score's tables that have passed the sieve.
struct Waiting<S: Simd, const N: usize> {
    tables: Tables<Floats<S>, N>,
    /// The members of each lane in use.
    members: Vec<Members>,
}

pub(super) struct Judge<'a, S: Simd, const N: usize> {
    /// The tables to be sifted next.
    pub tables: Vec<Tables<Floats<S>, N>>,
    pass: Pass<'a>,
    screens: Screens<Floats<S>, N>,
    doubts: Vec<Doubt>,
    /// These have an entry for each score.
    waiting: Vec<Waiting<S, N>>,
    suspects: Vec<Suspects<'a>>,
}

impl<'a, S: Simd, const N: usize> Judge<'a, S, N> {
    pub fn new(simd: S, pass: Pass<'a>) -> Self {
        let goal = pass.shortlist.goal();
        let lists = 0..goal.scores.len();
        let zero = Floats::all(simd, 0.0);
        Self {
            tables: vec![Tables::new(zero); Screens::<Floats<S>, N>::TRAY],
            pass,
            screens: Screens::new(&goal.scores, goal.tuning, pass.shape.sizes, zero),
            doubts: Vec::new(),
            waiting: lists.clone().map(|_| Waiting { tables: Tables::new(zero), members: Vec::new() }).collect(),
            suspects: lists
                .map(|list| Suspects::new(pass.samples.cohort, pass.shortlist, list, pass.shape.order))
                .collect(),
        }
    }

    /// Sifts the tables of these vectors, in the first of which the lanes before `first_lane` are not in use.
    pub fn sift(&mut self, vectors: Range<usize>, first_lane: usize, origin: Origin<S>) {
        #[cfg(test)]
        self.check_tables(vectors.clone(), first_lane, origin);
        let partners = self.pass.partners;
        let doubt = |list, at, lanes| self.doubts.push(Doubt { list, at, lanes });
        self.screens.sift(&self.tables[..vectors.len()], !0 << first_lane, doubt);
        while let Some(Doubt { list, at, mut lanes }) = self.doubts.pop() {
            let members = |lane| origin.members(partners, Slot { vector: vectors.start + at, lane });
            if lanes.count_ones() as usize > S::f32s::LEN / 2 {
                // So many are bounded where they are.
                let suspect = |lane, bound| self.suspects[list].add(members(lane), bound);
                self.screens.bound(list, &self.tables[at], lanes, suspect);
                continue;
            }
            while lanes != 0 {
                let lane = lanes.trailing_zeros() as usize;
                self.hold(list, at, lane, members(lane));
                lanes &= lanes - 1;
            }
        }
    }

    #[inline(always)]
    pub fn raise_cutoffs(&mut self) {
        for list in 0..self.waiting.len() {
            self.screens.raise(list, self.pass.shortlist.cutoff(list));
        }
    }

    /// Gives the shortlist all that is still in doubt.
    pub fn finish(mut self) {
        for list in 0..self.waiting.len() {
            self.bound(list);
            self.suspects[list].settle();
        }
    }

    /// Sets aside a table of the `at`th vector of the tray.
    fn hold(&mut self, list: usize, at: usize, lane: usize, members: Members) {
        let score = self.pass.shortlist.goal().scores[list];
        let waiting = &mut self.waiting[list];
        waiting.tables.copy_lane(waiting.members.len(), &self.tables[at], lane, score.needs_response());
        waiting.members.push(members);
        if waiting.members.len() == S::f32s::LEN {
            self.bound(list);
        }
    }

    fn bound(&mut self, list: usize) {
        let Waiting { tables, members } = &mut self.waiting[list];
        let live = (1 << members.len()) - 1;
        self.screens.bound(list, tables, live, |lane, bound| self.suspects[list].add(members[lane], bound));
        members.clear();
    }
}

#[cfg(test)]
impl<S: Simd, const N: usize> Judge<'_, S, N> {
    /// Exact scores are counted afresh, so only here can a test see the kernel's own tables.
    fn check_tables(&self, vectors: Range<usize>, first_lane: usize, origin: Origin<S>) {
        let slots = vectors.clone().flat_map(|vector| (0..S::f32s::LEN).map(move |lane| Slot { vector, lane }));
        for slot in slots.skip(first_lane) {
            let partner = self.pass.partners[origin.panel.place_of(slot).0];
            let prefix = origin.between.iter().copied().chain([origin.anchor]);
            let axes = Vec::from_iter(partner.lead.into_iter().chain(prefix).chain([partner.last]));
            let tables = &self.tables[slot.vector - vectors.start];
            crate::tests::oracle::check_lane(self.pass.samples, &axes, tables, slot.lane);
        }
    }
}
