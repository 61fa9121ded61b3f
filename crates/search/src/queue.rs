//! Cuts a range of prefixes into the kernel's bundles, and hands them to threads.

use std::{
    ops::Range,
    sync::{
        Mutex, PoisonError,
        atomic::{AtomicUsize, Ordering::Relaxed},
    },
    time::Instant,
};

use runtime::Progress;

use crate::{
    Plan,
    cost::PROGRESS_UNIT,
    kernel::{Anchor, Bundle, Bundles, PIVOTS, Pivot, Place},
    plan::Band,
    space::Position,
};

/// About how many nanoseconds a bundle takes.
const BUNDLE_TIME: f64 = 5e6;
/// While long lists fill, every combination gets its exact score. Bundles then shrink to about this many seconds, so
/// that a run can still stop soon.
const SLOWEST_BUNDLE: f64 = 0.2;
/// The fewest prefixes that are worth a bundle for the sake of sharing them among threads.
const FEWEST_PREFIXES: usize = 8;

/// Every bundle that is handed out gets done, so what is left is one range, from the first stripe that is not finished.
pub(crate) struct Queue<'a> {
    plan: &'a Plan,
    band: &'a Band,
    places: Range<Place>,
    first_rank: u128,
    left: Mutex<Left>,
    /// The prefixes of a bundle of the usual size.
    portion: usize,
    /// The most that the latest bundle's time allows.
    affordable: AtomicUsize,
    until: Option<Instant>,
    progress: &'a dyn Progress,
}

struct Left {
    ranks: Range<u128>,
    /// What remains of their first stripe, once it is begun.
    begun: Option<Stripe>,
}

/// Consecutive prefixes that differ only in their first two members.
#[derive(Clone)]
struct Stripe {
    anchors: Range<Position>,
    /// Each second member with the end of its anchors. Where there is just one, it is among the shared members.
    pivots: Vec<(Position, Position)>,
    shared: Vec<Position>,
    prefixes: usize,
}

impl Stripe {
    /// The most prefixes that one anchor is in.
    fn anchor_prefixes(&self) -> usize {
        self.pivots.len().max(1)
    }

    /// The first stripe of some ranks. One without pivots has at most `portion` prefixes.
    fn first_of(plan: &Plan, ranks: &Range<u128>, portion: usize) -> Self {
        let space = &plan.space;
        let prefix = space.unrank(plan.shape.prefix_members(), ranks.start);
        let left = usize::try_from(ranks.end - ranks.start).unwrap_or(usize::MAX);
        let mut pivots = Vec::new();
        let mut prefixes = 0;
        if let [Position(0), second, ref later @ ..] = prefix[..] {
            for pivot in Position::each(second..later.first().copied().unwrap_or(space.end())).take(PIVOTS) {
                let anchors = pivot.min(space.firsts).0.min(left - prefixes);
                pivots.extend((anchors > 0).then_some((pivot, Position(anchors))));
                prefixes += anchors;
            }
        }
        if let Some(end) = pivots.iter().map(|pivot| pivot.1).max().filter(|_| pivots.len() > 1) {
            return Self { anchors: Position(0)..end, pivots, shared: prefix[2..].to_vec(), prefixes };
        }
        let first = prefix[0];
        let end = prefix.get(1).map_or(space.firsts, |&second| second.min(space.firsts));
        let prefixes = (end.0 - first.0).min(left).min(portion);
        Self {
            anchors: first..Position(first.0 + prefixes),
            pivots: Vec::new(),
            shared: prefix[1..].to_vec(),
            prefixes,
        }
    }
}

impl<'a> Queue<'a> {
    /// For these prefixes against these places of a band.
    pub fn new(
        plan: &'a Plan,
        band: &'a Band,
        ranks: Range<u128>,
        places: Range<Place>,
        until: Option<Instant>,
        progress: &'a dyn Progress,
    ) -> Self {
        let typical = plan.costs.of(1.0, plan.space.samples() as f64 / 2.0, places.end.0 - places.start.0);
        let portion = ((BUNDLE_TIME / typical) as usize).max(1).next_multiple_of(plan.shape.batch_size());
        let first_rank = ranks.start;
        Self {
            plan,
            band,
            places,
            first_rank,
            left: Mutex::new(Left { ranks, begun: None }),
            portion,
            affordable: AtomicUsize::new(FEWEST_PREFIXES),
            until,
            progress,
        }
    }

    pub fn first_undone(self) -> u128 {
        self.left.into_inner().unwrap_or_else(PoisonError::into_inner).ranks.start
    }

    /// The next anchors of the first stripe.
    fn take(&self) -> Option<Stripe> {
        let Left { ranks, begun } = &mut *self.left.lock().unwrap_or_else(PoisonError::into_inner);
        let is_late = ranks.start > self.first_rank && self.until.is_some_and(|until| Instant::now() > until);
        if ranks.is_empty() || (is_late && begun.is_none()) || self.progress.interrupted() {
            return None;
        }
        // Portions shrink towards the end, so that the threads finish together.
        let fair = (ranks.end - ranks.start) / (2 * rayon::current_num_threads() as u128);
        let portion = fair.min(self.portion as u128) as usize;
        let most_anchors = |pivots: usize| {
            let portion = portion.max(FEWEST_PREFIXES * pivots).min(self.affordable.load(Relaxed));
            (portion / pivots).max(1)
        };
        let stripe = begun.get_or_insert_with(|| Stripe::first_of(self.plan, ranks, most_anchors(1)));
        let mut taken = stripe.clone();
        taken.anchors.end =
            taken.anchors.end.min(Position(taken.anchors.start.0 + most_anchors(taken.anchor_prefixes())));
        stripe.anchors.start = taken.anchors.end;
        ranks.start += begun.take_if(|stripe| stripe.anchors.is_empty()).map_or(0, |stripe| stripe.prefixes as u128);
        Some(taken)
    }

    /// The place of the first partner that follows this member and a stripe's shared ones.
    fn place_after(&self, stripe: &Stripe, member: Position) -> Place {
        let last = stripe.shared.last().map_or(member, |&shared| shared.max(member));
        self.plan.place_after(self.band, last).clamp(self.places.start, self.places.end)
    }

    fn bundle(&self, stripe: &Stripe) -> Bundle {
        let space = &self.plan.space;
        let anchor = |position: Position| Anchor {
            entry: space[position],
            first_partner: self.place_after(stripe, stripe.pivots.first().map_or(position, |pivot| pivot.0)),
        };
        let pivot = |&(position, end): &(Position, Position)| Pivot {
            entry: space[position],
            anchors: end.0.saturating_sub(stripe.anchors.start.0),
            first_partner: self.place_after(stripe, position),
        };
        Bundle {
            shared: stripe.shared.iter().map(|&position| space[position].index).collect(),
            anchors: Position::each(stripe.anchors.clone()).map(anchor).collect(),
            pivots: stripe.pivots.iter().map(pivot).collect(),
        }
    }

    fn cost(&self, stripe: &Stripe) -> f64 {
        let with = |second: Option<Position>, end: Position| -> f64 {
            let cost = |anchor: Position| {
                let carriers = f64::from(self.plan.space[anchor].carriers) * self.plan.share_counted(second);
                let partners = self.places.end.0 - self.place_after(stripe, second.unwrap_or(anchor)).0;
                self.plan.costs.of(1.0, carriers, partners)
            };
            Position::each(stripe.anchors.start..stripe.anchors.end.min(end)).map(cost).sum()
        };
        match stripe.pivots.is_empty() {
            true => with(stripe.shared.first().copied(), stripe.anchors.end),
            false => stripe.pivots.iter().map(|&(position, end)| with(Some(position), end)).sum(),
        }
    }
}

impl Bundles for Queue<'_> {
    fn next(&self, run: &mut dyn FnMut(&Bundle)) -> bool {
        let Some(stripe) = self.take() else { return false };
        let bundle = self.bundle(&stripe);
        let clock = Instant::now();
        run(&bundle);
        let prefixes = bundle.anchors.len() * stripe.anchor_prefixes();
        let affordable = prefixes as f64 * SLOWEST_BUNDLE / clock.elapsed().as_secs_f64();
        // A small bundle may have been quick only because its suspects are still waiting.
        let doubled = self.affordable.load(Relaxed).max(1).saturating_mul(2);
        self.affordable.store(doubled.min(affordable as usize), Relaxed);
        self.progress.advance((self.cost(&stripe) / PROGRESS_UNIT).round() as u64);
        true
    }
}
