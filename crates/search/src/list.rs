//! The best combinations so far under one score.

use std::{cmp::Ordering, collections::BTreeSet};

use foldhash::HashMap;
use stats::MAX_ORDER;

use crate::Combination;

/// The variants along each side of a tile.
const WINDOW: u32 = 32;

/// The most heap for an entry of a list, until its row is ranked and saved; and for a leader, which is also looked up.
pub const ENTRY_BYTES: usize = 150;
pub const LEADER_BYTES: usize = ENTRY_BYTES + 200;

/// Combinations whose members lie in the same windows of the file.
type Tile = [u32; MAX_ORDER];

/// Sorts best first, and by members among equals.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ranked {
    pub key: f64,
    pub combination: Combination,
}

impl Ranked {
    fn tile(&self) -> Tile {
        std::array::from_fn(|at| self.combination.members().get(at).map_or(0, |member| member.0 / WINDOW))
    }
}

impl Eq for Ranked {}

impl Ord for Ranked {
    fn cmp(&self, other: &Self) -> Ordering {
        other.key.total_cmp(&self.key).then_with(|| self.combination.cmp(&other.combination))
    }
}

impl PartialOrd for Ranked {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

/// The `top` best; all that are significant, up to `most_significant`; and as many *leaders*, each the best significant
/// combination of its tile. The leaders add nothing until the significant ones overflow, and then keep a flood of hits
/// in one region from pushing out a hit elsewhere.
#[derive(Debug)]
pub(crate) struct List {
    top: usize,
    significant: f64,
    most_significant: usize,
    best: BTreeSet<Ranked>,
    leaders: BTreeSet<Ranked>,
    leader_of: HashMap<Tile, Ranked>,
}

impl List {
    /// Keys from `significant` on are significant.
    pub fn new(top: usize, significant: f64, most_significant: usize) -> Self {
        Self {
            top,
            significant,
            most_significant,
            best: BTreeSet::new(),
            leaders: BTreeSet::new(),
            leader_of: HashMap::default(),
        }
    }

    pub fn offer(&mut self, entry: Ranked) {
        if entry.key >= self.cutoff_of_best() {
            self.best.insert(entry);
        }
        while self.best.last().is_some_and(|worst| self.best.len() > self.room_for(worst.key)) {
            self.best.pop_last();
        }
        if self.would_lead(&entry) {
            self.leaders.insert(entry);
            if let Some(beaten) = self.leader_of.insert(entry.tile(), entry) {
                self.leaders.remove(&beaten);
            } else if self.leaders.len() > self.most_significant {
                self.leaders.pop_last().and_then(|worst| self.leader_of.remove(&worst.tile()));
            }
        }
    }

    /// The lowest key that could still enter.
    pub fn cutoff(&self) -> f64 {
        self.cutoff_of_best().min(self.cutoff_of_leaders())
    }

    /// Whether it would take this entry now.
    pub fn would_take(&self, entry: &Ranked) -> bool {
        entry.key >= self.cutoff_of_best() || self.would_lead(entry)
    }

    /// Whether significant combinations have filled it, so that some may be left out.
    pub fn is_overflowing(&self) -> bool {
        self.best
            .last()
            .is_some_and(|worst| worst.key >= self.significant && self.best.len() >= self.room_for(worst.key))
    }

    pub fn bytes(&self) -> usize {
        self.best.len() * ENTRY_BYTES + self.leaders.len() * LEADER_BYTES
    }

    /// Best first.
    pub fn entries(&self) -> impl Iterator<Item = &Ranked> {
        self.best.union(&self.leaders)
    }

    /// How long the list of the best may be with this as its worst key.
    fn room_for(&self, key: f64) -> usize {
        if key < self.significant { self.top } else { self.top.max(self.most_significant) }
    }

    fn cutoff_of_best(&self) -> f64 {
        match self.best.last().filter(|_| self.best.len() >= self.top) {
            Some(worst) if self.best.len() >= self.room_for(worst.key) => worst.key,
            Some(_) => self.significant,
            None => f64::NEG_INFINITY,
        }
    }

    fn cutoff_of_leaders(&self) -> f64 {
        match self.leaders.len() < self.most_significant {
            true => self.significant,
            false => self.leaders.last().map_or(f64::INFINITY, |worst| worst.key),
        }
    }

    fn would_lead(&self, entry: &Ranked) -> bool {
        entry.key >= self.cutoff_of_leaders() && self.leader_of.get(&entry.tile()).is_none_or(|leader| entry < leader)
    }
}
