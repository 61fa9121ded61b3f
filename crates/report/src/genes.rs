//! Which gene a variant belongs to.

use foldhash::HashMap;

use crate::Locus;

/// Positions count from 1 and include both ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Gene {
    pub name: String,
    /// Spelt as the variants spell it.
    pub chrom: String,
    pub start: i64,
    pub end: i64,
    /// Whether the annotation says that it codes for a protein.
    pub coding: bool,
}

#[derive(Debug)]
pub struct Genes {
    /// Sorted by start, each with the furthest end of any gene so far.
    by_chrom: HashMap<String, Vec<(Gene, i64)>>,
    window: i64,
}

impl Genes {
    /// A variant belongs to the nearest gene that is at most `window` bases away.
    pub fn new(mut genes: Vec<Gene>, window: u32) -> Self {
        genes.sort_by_key(|gene| gene.start);
        let mut by_chrom: HashMap<String, Vec<(Gene, i64)>> = HashMap::default();
        for gene in genes {
            let list = by_chrom.entry(gene.chrom.clone()).or_default();
            let reach = list.last().map_or(gene.end, |(_, reach)| gene.end.max(*reach));
            list.push((gene, reach));
        }
        Self { by_chrom, window: window.into() }
    }

    pub fn has_chromosome(&self, chrom: &str) -> bool {
        self.by_chrom.contains_key(chrom)
    }

    pub(crate) fn of(&self, locus: &Locus) -> Option<&str> {
        let (chrom, pos) = locus.place()?;
        self.at(chrom, pos)
    }

    /// Of genes that are equally near, a coding one wins, and then the shortest.
    fn at(&self, chrom: &str, pos: i64) -> Option<&str> {
        let list = self.by_chrom.get(chrom)?;
        let begun = list.partition_point(|(gene, _)| gene.start <= pos.saturating_add(self.window));
        let distance = |gene: &Gene| (gene.start - pos).max(pos - gene.end).max(0);
        let near = list[..begun].iter().rev().take_while(|(_, reach)| *reach >= pos - self.window);
        let near = near.map(|(gene, _)| gene).filter(|gene| distance(gene) <= self.window);
        near.min_by_key(|gene| (distance(gene), !gene.coding, gene.end - gene.start, &gene.name))
            .map(|gene| &*gene.name)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn gene(name: &str, start: i64, end: i64, coding: bool) -> Gene {
        Gene { name: name.into(), chrom: "1".into(), start, end, coding }
    }

    #[test]
    fn a_coding_gene_wins_and_then_the_shortest() {
        let list = vec![gene("host", 100, 900, true), gene("rna", 200, 300, false), gene("nested", 500, 600, true)];
        let genes = Genes::new(list, 0);
        let found = [99, 100, 250, 550, 900, 901].map(|pos| genes.at("1", pos));
        assert_eq!(found, [None, Some("host"), Some("host"), Some("nested"), Some("host"), None]);
        assert_eq!(genes.at("2", 550), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn a_gene_is_found_just_when_one_is_in_the_window(
            spans in prop::collection::vec((1..500i64, 0..80i64), 0..12), pos in 1..600i64, window in 0..30u32,
        ) {
            let list = spans.iter().map(|&(start, length)| gene("g", start, start + length, true)).collect();
            let reach = i64::from(window);
            let expected = spans.iter().any(|&(start, length)| (start - reach..=start + length + reach).contains(&pos));
            prop_assert_eq!(Genes::new(list, window).at("1", pos).is_some(), expected);
        }
    }
}
