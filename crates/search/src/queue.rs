//! Cuts a range of prefixes into the kernel's jobs, and hands them to threads.

use std::{
    ops::Range,
    sync::{Mutex, PoisonError},
    time::Instant,
};

use runtime::Progress;

use crate::{
    Plan, Space,
    kernel::{Job, Jobs, PIVOTS, Pivot, batch_size},
};

/// Every job that is handed out gets done, so what is left is one range, from the first stripe with a job still to come.
pub(crate) struct Queue<'a> {
    plan: &'a Plan,
    start: u128,
    /// The ranks that are left, and the first stripe of them once it is begun.
    left: Mutex<(Range<u128>, Option<Stripe>)>,
    /// The most prefixes to hand out at once.
    portion: usize,
    partners: Range<usize>,
    until: Option<Instant>,
    progress: &'a dyn Progress,
}

/// Consecutive prefixes that differ only in their first two members, all given as positions.
#[derive(Clone)]
struct Stripe {
    anchors: Range<usize>,
    /// Each second member with the end of its anchors. Where there is just one, it is among the shared members.
    pivots: Vec<(usize, usize)>,
    shared: Vec<usize>,
    prefixes: usize,
}

impl Stripe {
    /// The first stripe of some ranks. One without pivots has at most `portion` prefixes.
    fn first_of(space: &Space, ranks: &Range<u128>, portion: usize) -> Self {
        let prefix = space.unrank(space.order() - 1, ranks.start);
        let (first, left) = (prefix[0], usize::try_from(ranks.end - ranks.start).unwrap_or(usize::MAX));
        let (mut pivots, mut prefixes) = (Vec::new(), 0);
        if let [0, second, ref later @ ..] = prefix[..] {
            for pivot in (second..later.first().copied().unwrap_or(space.entries.len())).take(PIVOTS) {
                let anchors = pivot.min(space.firsts).min(left - prefixes);
                pivots.extend((anchors > 0).then_some((pivot, anchors)));
                prefixes += anchors;
            }
        }
        if let Some(end) = pivots.iter().map(|pivot| pivot.1).max().filter(|_| pivots.len() > 1) {
            return Self { anchors: 0..end, pivots, shared: prefix[2..].to_vec(), prefixes };
        }
        let prefixes =
            (prefix.get(1).map_or(space.firsts, |&next| next.min(space.firsts)) - first).min(left.min(portion));
        Self { anchors: first..first + prefixes, pivots: Vec::new(), shared: prefix[1..].to_vec(), prefixes }
    }
}

impl<'a> Queue<'a> {
    pub fn new(
        plan: &'a Plan,
        ranks: Range<u128>,
        partners: Range<usize>,
        until: Option<Instant>,
        progress: &'a dyn Progress,
    ) -> Self {
        let samples = plan.space.sizes.iter().sum::<usize>() as f64;
        let portion = (5e6 / plan.cost_against(partners.len(), 1.0, samples / 2.0)) as usize;
        let portion = portion.max(1).next_multiple_of(batch_size(plan.space.sizes));
        Self { plan, start: ranks.start, left: Mutex::new((ranks, None)), portion, partners, until, progress }
    }

    pub fn first_undone(self) -> u128 {
        self.left.into_inner().unwrap_or_else(PoisonError::into_inner).0.start
    }

    /// The next anchors of the first stripe.
    fn take(&self) -> Option<Stripe> {
        let (ranks, begun) = &mut *self.left.lock().unwrap_or_else(PoisonError::into_inner);
        let is_late = ranks.start > self.start && self.until.is_some_and(|until| Instant::now() > until);
        if ranks.is_empty() || (is_late && begun.is_none()) || self.progress.interrupted() {
            return None;
        }
        // Portions shrink towards the end, so that the threads finish together.
        let fair = (ranks.end - ranks.start) / (2 * rayon::current_num_threads() as u128);
        let most_anchors = |pivots: usize| {
            let usual = (self.portion / pivots).next_multiple_of(32).max(32);
            (fair / pivots as u128).clamp(8, usual as u128) as usize
        };
        let stripe = begun.get_or_insert_with(|| Stripe::first_of(&self.plan.space, ranks, most_anchors(1)));
        let mut taken = stripe.clone();
        taken.anchors.end = taken.anchors.end.min(taken.anchors.start + most_anchors(stripe.pivots.len().max(1)));
        stripe.anchors.start = taken.anchors.end;
        ranks.start += begun.take_if(|stripe| stripe.anchors.is_empty()).map_or(0, |stripe| stripe.prefixes as u128);
        Some(taken)
    }
}

impl Jobs for Queue<'_> {
    fn next(&self, run: &mut dyn FnMut(&Job)) -> bool {
        let Some(Stripe { anchors, pivots, shared, .. }) = self.take() else { return false };
        let (plan, entries, partners) = (self.plan, &self.plan.space.entries, &self.partners);
        // The place of the first partner that follows this member and the shared ones.
        let after = |position: usize| {
            (position.max(shared.last().copied().unwrap_or(0)) + 1).clamp(partners.start, partners.end) - partners.start
        };
        let pivot = |&(position, end): &(usize, usize)| Pivot {
            entry: entries[position],
            anchors: end.saturating_sub(anchors.start),
            first_partner: after(position),
        };
        let anchor = |position: usize| (entries[position], after(pivots.first().map_or(position, |pivot| pivot.0)));
        let job = Job {
            shared: shared.iter().map(|&position| entries[position].index).collect(),
            anchors: anchors.clone().map(anchor).collect(),
            pivots: pivots.iter().map(pivot).collect(),
        };
        run(&job);

        let cost_with = |second: Option<usize>, end: usize| -> f64 {
            let cost = |anchor: usize| {
                let carriers = f64::from(entries[anchor].carriers) * plan.share_counted(second);
                plan.cost_against(partners.len() - after(second.unwrap_or(anchor)), 1.0, carriers)
            };
            (anchors.start..anchors.end.min(end)).map(cost).sum()
        };
        let cost = match pivots.is_empty() {
            true => cost_with(shared.first().copied(), anchors.end),
            false => pivots.iter().map(|&(position, end)| cost_with(Some(position), end)).sum(),
        };
        self.progress.advance((cost / 100.0).round() as u64);
        true
    }
}
