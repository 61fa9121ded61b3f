//! The carrier-sum kernel: one text for every order, score and instruction set. `docs/kernel.md` has its glossary.
//!
//! Partners are stored in [`panel`]s. The [`worker`] makes [`lists`] of an anchor's carriers, within the [`layers`] of
//! the other members, and [`sum`]s their rows, which counts the anchor against a whole panel. It [`complete`]s the tables
//! by subtraction, and its [`judge`] screens them in [`lanes`].

/// Evaluates `$work` with the token of an instruction set that the kernel is built for. SSE runs the scalar text.
macro_rules! on_kernel_level {
    ($level:expr, $simd:ident => $work:expr) => {
        match $level {
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx512($simd) => $work,
            #[cfg(target_arch = "x86_64")]
            fearless_simd::Level::Avx2($simd) => $work,
            #[cfg(target_arch = "aarch64")]
            fearless_simd::Level::Neon($simd) => $work,
            _ => {
                let $simd = fearless_simd::Fallback::new();
                $work
            }
        }
    };
}
#[cfg(test)]
pub(crate) use on_kernel_level;

/// Evaluates `$body` with the constant `$p` set to a shape's planes.
macro_rules! with_planes {
    ($shape:expr, $p:ident => $body:expr) => {
        if $shape.planes() == 2 {
            const $p: usize = 2;
            $body
        } else {
            const $p: usize = 3;
            $body
        }
    };
}

mod bits;
mod complete;
mod counts;
mod judge;
pub(crate) mod lanes;
mod layers;
mod lists;
mod panel;
mod samples;
mod sets;
mod shape;
mod strata;
mod sum;
mod worker;

use std::ops::Range;

use fearless_simd::{Level, prelude::*};
use genotypes::VariantIndex;
use rayon::prelude::*;
use stats::with_cells;

use crate::{Shortlist, space::Entry};
use panel::Panel;
pub(crate) use samples::Samples;
pub(crate) use shape::{GROUP, PIVOTS, Shape, WIDEST_PANEL};
use worker::Worker;

/// What the prefix lacks of a combination: its last member, or its last two.
#[derive(Clone, Copy)]
pub(crate) struct Partner {
    pub lead: Option<VariantIndex>,
    pub last: VariantIndex,
}

impl Partner {
    fn members(&self) -> impl Iterator<Item = VariantIndex> + use<> {
        self.lead.into_iter().chain([self.last])
    }
}

/// Where a partner stands in the list that a pass is given.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place(pub usize);

impl Place {
    /// Cuts a range into parts of a width, from the end, since it is the first partners that a prefix may skip.
    pub fn cuts(range: Range<Self>, width: usize) -> Vec<Range<Self>> {
        let cut = |end: usize| Self(end.saturating_sub(width)).max(range.start)..Self(end);
        (range.start.0 + 1..=range.end.0).rev().step_by(width).map(cut).collect()
    }
}

/// Prefixes that differ only in their anchor and, if there are any, their pivot.
pub(crate) struct Bundle {
    /// The other members.
    pub shared: Vec<VariantIndex>,
    /// Their first partners ascend.
    pub anchors: Vec<Anchor>,
    pub pivots: Vec<Pivot>,
}

/// The member whose carriers are listed.
#[derive(Clone, Copy)]
pub(crate) struct Anchor {
    pub entry: Entry,
    pub first_partner: Place,
}

/// A member that varies within a bundle. An anchor is counted once without it, and then only among its carriers.
#[derive(Clone, Copy)]
pub(crate) struct Pivot {
    pub entry: Entry,
    /// How many of the bundle's anchors, from the first, it goes with.
    pub anchors: usize,
    /// No earlier than its anchors' own.
    pub first_partner: Place,
}

/// What all bundles of one pass share.
#[derive(Clone, Copy)]
pub(crate) struct Pass<'a> {
    pub level: Level,
    pub samples: &'a Samples<'a>,
    pub shape: Shape,
    pub partners: &'a [Partner],
    pub shortlist: &'a Shortlist,
}

/// Hands out bundles, to many threads at once.
pub(crate) trait Bundles: Sync {
    /// Gives some bundles to `run`, or returns false when no more are to be done.
    fn next(&self, run: &mut dyn FnMut(&Bundle)) -> bool;
}

impl Pass<'_> {
    /// Builds the panels of some partners, and runs the bundles against them on all threads.
    pub fn run(self, places: Range<Place>, bundles: &dyn Bundles) {
        // A cohort without samples has no scores.
        if self.shape.samples() == 0 {
            return while bundles.next(&mut |_| {}) {};
        }
        on_kernel_level!(self.level, simd => self.run_on(simd, places, bundles));
    }

    fn run_on<S: Simd>(self, simd: S, places: Range<Place>, bundles: &dyn Bundles) {
        let panel = |places| Panel::new(simd, self.samples, self.partners, places);
        let panels: Vec<_> = Place::cuts(places, Panel::<S>::WIDTH).into_par_iter().map(panel).collect();
        (0..rayon::current_num_threads()).into_par_iter().with_max_len(1).for_each(|_| {
            with_cells!(self.shape.order, N => Worker::<S, N>::new(simd, self, &panels).work(bundles));
        });
    }
}
