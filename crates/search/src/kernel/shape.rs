//! The dimensions of the kernel's work, and the memory that they call for.

use stats::cell_count;

/// The partners of a panel on the widest instruction set. Plans use it on every machine, so that shards agree.
pub(crate) const WIDEST_PANEL: usize = 512;
/// The most pivots in a bundle.
pub(crate) const PIVOTS: usize = 8;
/// The most anchors that go through a panel's chunks together. Batches and bundles are multiples of it.
pub(crate) const GROUP: usize = 32;
/// The most panels and bytes in a band.
const BAND_PANELS: usize = 16;
const BAND_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Shape {
    pub order: usize,
    /// The number of controls, then of cases.
    pub sizes: [usize; 2],
    /// Whether any member misses a call.
    pub has_missing: bool,
}

impl Shape {
    pub fn samples(&self) -> usize {
        self.sizes[0] + self.sizes[1]
    }

    pub fn prefix_members(&self) -> usize {
        self.order - 1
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

    /// The most partners in a band.
    pub fn band_width(&self) -> usize {
        WIDEST_PANEL * (BAND_BYTES / self.panel_bytes().max(1)).clamp(1, BAND_PANELS)
    }

    /// The heap of a pass over this many panels.
    pub fn bytes(&self, panels: usize, threads: usize) -> usize {
        let layers = if self.has_pivots() { 1 + PIVOTS } else { 1 };
        let strata = layers * panels * self.strata() * WIDEST_PANEL * size_of::<[[f32; 3]; 2]>();
        let lists = self.samples() * if self.has_pivots() { 112 } else { 56 };
        panels * self.panel_bytes() + threads * ((8 << 20) + strata + lists)
    }

    /// Two bits for each sample and partner.
    fn panel_bytes(&self) -> usize {
        self.samples() * WIDEST_PANEL / 4
    }
}
