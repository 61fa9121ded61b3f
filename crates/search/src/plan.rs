//! A space's work, numbered and costed.
//!
//! A unit of work is one prefix against the partners that follow it in one band. Units are numbered band by band, and
//! within a band with the prefix's anchor running fastest.

use std::ops::Range;

use genotypes::VariantIndex;
use stats::{Score, first_where};

use crate::{
    Space,
    cost::Costs,
    kernel::{Partner, Place, Shape, WIDEST_PANEL},
    space::Position,
};

/// A range of numbered units of work.
pub type Units = Range<u128>;

/// A few panels' worth of partners. An anchor's carriers are listed once for each band.
#[derive(Clone, Debug)]
pub(crate) struct Band {
    /// Of its partners' first members.
    positions: Range<Position>,
    pub units: Units,
    cost_before: f64,
}

/// The same space and scores give the same plan on every machine.
#[derive(Clone, Debug)]
pub struct Plan {
    pub(crate) space: Box<Space>,
    pub(crate) shape: Shape,
    lists: usize,
    pub(crate) costs: Costs,
    bands: Vec<Band>,
    /// `carriers[j][end]` sums the carriers that are counted, over all ways to choose j + 1 first members below `end`.
    carriers: Vec<Vec<f64>>,
    cost: f64,
}

/// The heap that any exhaustive search of this order and by so many scores can do with, on the current thread pool.
pub fn least_memory(order: usize, sizes: [usize; 2], scores: usize) -> usize {
    let shape = Shape { has_levels: true, ..Shape::of_plan(order, sizes, true, &[]) };
    shape.bytes(1, rayon::current_num_threads(), scores)
}

impl Plan {
    pub fn new(space: Space, scores: &[Score]) -> Self {
        let shape = Shape::of_plan(space.order(), space.sizes, space.has_missing(), scores);
        let costs = Costs::new(shape, scores);
        let space = Box::new(space);
        let mut plan =
            Self { space, shape, lists: scores.len(), costs, bands: Vec::new(), carriers: Vec::new(), cost: 0.0 };
        for member in 0..shape.prefix_members() {
            plan.carriers.push(plan.carriers_through(member));
        }
        // Bands are cut from the end, so that only the panel of the first partners can be partial.
        let first = Position(plan.space.others.0.max(1) + shape.prefix_members() - 1);
        let mut end = Position((plan.space.end().0 + 1).saturating_sub(shape.partner_members()));
        while end > first {
            let fits = |start| plan.partners_in(Position(start)..end) <= shape.band_width();
            let start = Position(first_where(first.0..end.0 - 1, fits));
            plan.push_band(start..end);
            end = start;
        }
        plan
    }

    pub fn space(&self) -> &Space {
        &self.space
    }

    /// All the work.
    pub fn units(&self) -> Units {
        0..self.bands.last().map_or(0, |band| band.units.end)
    }

    /// The `index`th of `count` ranges of equal cost, from 0. With more shards than work, some are empty.
    pub fn shard(&self, index: u64, count: u64) -> Units {
        let edge = |index: u64| match index == count {
            true => self.units().end,
            false => {
                first_where(self.units(), |unit| self.cost_before(unit) >= self.cost * index as f64 / count as f64)
            }
        };
        edge(index)..edge(index + 1)
    }

    /// The core-seconds that a range takes, by the cost model alone: good to a factor of a few.
    pub fn nominal_seconds(&self, units: &Units) -> f64 {
        (self.cost_before(units.end) - self.cost_before(units.start)) / 1e9
    }

    /// The variants that a range uses, in file order.
    pub fn variants(&self, units: &Units) -> Vec<VariantIndex> {
        self.space.indices(self.pieces(units).flat_map(|(band, ranks)| {
            let first = self.last_of_prefix(ranks.start);
            let last = self.last_of_prefix(ranks.end - 1);
            let earlier = if self.shape.prefix_members() > 1 { last } else { Position(0) };
            let end = if self.shape.has_leads { self.space.end() } else { band.positions.end };
            [Position(0)..earlier, first..last.next(), band.positions.start.max(first.next())..end]
        }))
    }

    /// The heap that a run takes beside the cohort and the shortlist, in bytes: the least, and the most that it can use.
    pub fn memory(&self, threads: usize) -> [usize; 2] {
        [1, self.most_panels()].map(|panels| self.bytes(panels, threads))
    }

    pub(crate) fn bytes(&self, panels: usize, threads: usize) -> usize {
        self.shape.bytes(panels, threads, self.lists)
    }

    /// The most panels that one pass holds.
    pub(crate) fn most_panels(&self) -> usize {
        let widest = self.bands.iter().map(|band| self.width(band)).max().unwrap_or(0);
        widest.min(self.shape.band_width()).div_ceil(WIDEST_PANEL)
    }

    /// Each band that a range touches, with the ranks of the prefixes that it covers there.
    pub(crate) fn pieces(&self, units: &Units) -> impl Iterator<Item = (&Band, Range<u128>)> {
        self.bands.iter().filter_map(|band| {
            let start = units.start.max(band.units.start);
            let end = units.end.min(band.units.end);
            (start < end).then(|| (band, start - band.units.start..end - band.units.start))
        })
    }

    /// A band's partners, by place.
    pub(crate) fn partners(&self, band: &Band) -> Vec<Partner> {
        let index = |position: Position| self.space[position].index;
        let positions = Position::each(band.positions.clone());
        if !self.shape.has_leads {
            return positions.map(|last| Partner { lead: None, last: index(last) }).collect();
        }
        let led_by = |lead: Position| {
            Position::each(lead.next()..self.space.end())
                .map(move |last| Partner { lead: Some(index(lead)), last: index(last) })
        };
        positions.flat_map(led_by).collect()
    }

    /// The number of a band's partners.
    pub(crate) fn width(&self, band: &Band) -> usize {
        self.partners_from(band, band.positions.start)
    }

    /// The place of a band's first partner that follows a position.
    pub(crate) fn place_after(&self, band: &Band, position: Position) -> Place {
        Place(self.width(band) - self.partners_from(band, position.next()))
    }

    pub(crate) fn last_of_prefix(&self, rank: u128) -> Position {
        let members = self.shape.prefix_members();
        self.space.unrank(members, rank)[members - 1]
    }

    /// The share of an anchor's carriers that is counted for a prefix with this second member, if it has one.
    pub(crate) fn share_counted(&self, second: Option<Position>) -> f64 {
        second.map_or(1.0, |position| self.costs.share_counted(self.space[position].carriers))
    }

    fn partners_from(&self, band: &Band, position: Position) -> usize {
        self.partners_in(position.clamp(band.positions.start, band.positions.end)..band.positions.end)
    }

    /// The partners whose first members are at these positions.
    fn partners_in(&self, positions: Range<Position>) -> usize {
        let from = |position: Position| {
            let variants = self.space.end().0 - position.0;
            if self.shape.has_leads { variants * variants.saturating_sub(1) / 2 } else { variants }
        };
        from(positions.start) - from(positions.end)
    }

    /// The next row of `carriers`.
    fn carriers_through(&self, member: usize) -> Vec<f64> {
        let ending_at = |at: Position| match self.carriers.last() {
            None if at < self.space.firsts => f64::from(self.space[at].carriers),
            Some(shorter) if at >= self.space.others => shorter[at.0] * self.share_counted((member == 1).then_some(at)),
            _ => 0.0,
        };
        let mut sums = vec![0.0];
        for at in Position::each(Position(0)..self.space.end()) {
            sums.push(sums[at.0] + ending_at(at));
        }
        sums
    }

    fn push_band(&mut self, positions: Range<Position>) {
        let last = Position(positions.end.0 - 1);
        let start = self.units().end;
        let units = start..start.saturating_add(self.space.ways(self.shape.prefix_members(), last));
        let band = Band { positions, units, cost_before: self.cost };
        self.cost += self.cost_of_prefixes(&band, last);
        self.bands.push(band);
    }

    fn cost_before(&self, unit: u128) -> f64 {
        let Some(band) = self.bands.get(self.bands.partition_point(|band| band.units.end <= unit)) else {
            return self.cost;
        };
        let prefix = self.space.unrank(self.shape.prefix_members(), unit - band.units.start);
        let (&last, earlier) = prefix.split_last().expect("a prefix has a member");
        // The prefixes that end as this one does, and come before it.
        let mut prefixes = 0.0;
        let mut carriers = 0.0;
        for (member, &position) in earlier.iter().enumerate() {
            prefixes += self.space.ways(member + 1, position) as f64;
            carriers += self.carriers[member][position.0] * self.share_counted((member == 0).then(|| prefix[1]));
        }
        let alike = self.costs.of(prefixes, carriers, self.partners_from(band, last.next()));
        band.cost_before + self.cost_of_prefixes(band, last) + alike
    }

    /// The cost in one band of all prefixes that end below `end`.
    fn cost_of_prefixes(&self, band: &Band, end: Position) -> f64 {
        let members = self.shape.prefix_members();
        let between = |from: Position, to: Position| {
            let prefixes = self.space.ways(members, to) - self.space.ways(members, from);
            let carriers = self.carriers[members - 1][to.0] - self.carriers[members - 1][from.0];
            self.costs.of(prefixes as f64, carriers, self.partners_from(band, to))
        };
        let start = band.positions.start.min(end);
        between(Position(0), start) + Position::each(start..end).map(|last| between(last, last.next())).sum::<f64>()
    }
}
