//! The dimensions of the kernel's work, and the memory that they call for.

use stats::{Score, cell_count};

use crate::{list::Ranked, suspects::MOST_SUSPECTS};

/// The partners of a panel on the widest instruction set. Plans use it on every machine, so that shards agree.
pub(crate) const WIDEST_PANEL: usize = 512;
/// The most pivots in a bundle.
pub(crate) const PIVOTS: usize = 8;
/// The most anchors that go through a panel's chunks together. Batches are multiples of it.
pub(crate) const GROUP: usize = 32;
/// The most sheets and bytes in a band.
const BAND_SHEETS: usize = 16;
const BAND_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub order: usize,
    /// Whether a partner has two members.
    pub has_leads: bool,
    /// The number of controls, then of cases.
    pub sizes: [usize; 2],
    /// Whether any member misses a call.
    pub has_missing: bool,
    /// Whether any score needs a response.
    pub has_levels: bool,
}

impl Shape {
    /// With partners of one member.
    pub fn new(order: usize, sizes: [usize; 2], has_missing: bool, scores: &[Score]) -> Self {
        Self {
            order,
            has_leads: false,
            sizes,
            has_missing,
            has_levels: scores.iter().any(|score| score.needs_response()),
        }
    }

    /// Above triples few variants follow a prefix, and it takes their pairs to fill a panel.
    pub fn of_plan(order: usize, sizes: [usize; 2], has_missing: bool, scores: &[Score]) -> Self {
        Self { has_leads: order > 3, ..Self::new(order, sizes, has_missing, scores) }
    }

    #[inline(always)]
    pub fn samples(&self) -> usize {
        self.sizes[0] + self.sizes[1]
    }

    #[inline(always)]
    pub fn classes(&self) -> usize {
        1 + usize::from(self.sizes[1] > 0)
    }

    /// The classes, and then the levels.
    #[inline(always)]
    pub fn measures(&self) -> usize {
        self.classes() + usize::from(self.has_levels)
    }

    #[inline(always)]
    pub fn sheets(&self) -> usize {
        if self.has_leads { 3 } else { 1 }
    }

    #[inline(always)]
    pub fn planes(&self) -> usize {
        2 + usize::from(self.has_missing || self.has_leads)
    }

    /// How many of an anchor's genotypes are counted.
    #[inline(always)]
    pub fn counted_genotypes(&self) -> usize {
        2 + usize::from(self.has_missing)
    }

    /// The numbers that one set gives for each partner.
    #[inline(always)]
    pub fn counts_of_set(&self) -> usize {
        self.sheets() * self.measures() * self.planes()
    }

    /// The distance between levels, in standard deviations. A finer step costs more sums and spares exact scores, which
    /// grow dearer with the samples. It stays coarse enough for sums of levels to be whole in `f32`.
    pub fn step(&self) -> f64 {
        let samples = self.samples().max(1) as f64;
        (7.0 / samples.sqrt()).clamp(0.04, 0.1).max(samples / f64::from(1 << 23))
    }

    #[inline(always)]
    pub fn partner_members(&self) -> usize {
        1 + usize::from(self.has_leads)
    }

    #[inline(always)]
    pub fn prefix_members(&self) -> usize {
        self.order - self.partner_members()
    }

    pub fn has_pivots(&self) -> bool {
        self.prefix_members() > 1
    }

    /// The strata of a whole prefix.
    pub fn strata(&self) -> usize {
        cell_count(self.prefix_members() - 1)
    }

    /// The prefixes whose lists are kept while every panel goes by. The more there are, the less often a panel comes
    /// from beyond the second-level cache; their lists take a few megabytes.
    pub fn batch_size(&self) -> usize {
        GROUP * ((2 << 20) / GROUP / self.samples().max(1)).clamp(1, 8)
    }

    /// The most partners in a band, unless one lead has more.
    pub fn band_width(&self) -> usize {
        WIDEST_PANEL * (BAND_BYTES / self.panel_bytes().max(1)).clamp(1, BAND_SHEETS / self.sheets())
    }

    /// The heap of a pass over this many panels, for this many scores.
    pub fn bytes(&self, panels: usize, threads: usize, scores: usize) -> usize {
        let layers = if self.has_pivots() { 1 + PIVOTS } else { 1 };
        let set = WIDEST_PANEL * self.counts_of_set() * size_of::<f32>();
        let counts = (layers * panels + 2 * self.counted_genotypes()) * self.strata() * set;
        // Two bytes for each carrier of a batch's anchors, and the padding of each of their runs.
        let runs = usize::from(self.has_levels) * self.batch_size() * self.samples().min(300 * self.strata());
        let lists = self.batch_size() * self.samples() * if self.has_pivots() { 14 } else { 7 } / 4 + 16 * runs;
        let worker = (2 << 20) + counts + lists + scores * MOST_SUSPECTS * size_of::<Ranked>();
        // Each sample's row, bit, level and square, and its rank while they are sorted.
        32 * self.samples() + panels * self.panel_bytes() + threads * worker
    }

    /// Two bits for each sample and partner, in each sheet.
    fn panel_bytes(&self) -> usize {
        self.sheets() * self.samples() * WIDEST_PANEL / 4
    }
}
