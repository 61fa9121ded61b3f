//! Significant hits as a network of variants or of genes.

mod export;
mod layout;

use foldhash::HashMap;
pub use layout::layout;

use crate::{Genes, Locus, Row, Verdict, row::Rank};

#[derive(Debug)]
pub(crate) struct Node {
    pub name: String,
    /// A variant's index. A gene has none.
    pub index: Option<u32>,
    pub chrom: Option<String>,
    pub pos: Option<i64>,
    pub gene: Option<String>,
    /// The number of other nodes that it is linked to.
    pub degree: u32,
    /// The number of hits that it is in, and of findings among them.
    pub hits: u32,
    pub findings: u32,
    /// The most notable verdict among those.
    pub verdict: Verdict,
}

/// The hits that two nodes share. The rank and the −log10 p-values are those of the most notable.
#[derive(Debug)]
pub(crate) struct Edge {
    ends: [u32; 2],
    pub hits: u32,
    pub rank: Rank,
    pub interaction: Option<f32>,
    pub checked: Option<f32>,
}

impl Edge {
    pub fn ends(&self) -> [usize; 2] {
        self.ends.map(|end| end as usize)
    }
}

/// Nodes and edges stand in the order of the first row that each is in.
#[derive(Debug)]
pub struct Network {
    /// The stem of its files' names.
    pub(crate) name: &'static str,
    pub(crate) title: &'static str,
    pub(crate) nodes: Vec<Node>,
    pub(crate) edges: Vec<Edge>,
}

/// The network of variants and, with an annotation, that of genes, in the making.
pub struct Networks<'a> {
    genes: Option<&'a Genes>,
    linkers: [Linker<'a>; 2],
}

/// IDs may repeat, so a variant is known by its index.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity<'a> {
    Variant(u32),
    Gene(&'a str),
}

#[derive(Default)]
struct Linker<'a> {
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    node_numbers: HashMap<Identity<'a>, u32>,
    edge_numbers: HashMap<[u32; 2], u32>,
}

impl<'a> Networks<'a> {
    pub(crate) const NAMES: [&'static str; 2] = ["snp_network", "gene_network"];
    const TITLES: [&'static str; 2] = ["SNP network", "Gene network"];

    pub fn new(genes: Option<&'a Genes>) -> Self {
        Self { genes, linkers: Default::default() }
    }

    /// The most that a network of this size takes in the making, with its text and its half-empty hash tables.
    pub fn most_bytes(nodes: u64, edges: u64) -> u64 {
        nodes * (size_of::<Node>() as u64 + 220) + edges * (size_of::<Edge>() as u64 + 48)
    }

    pub fn add(&mut self, row: &Row) {
        if !row.verdict.is_significant() {
            return;
        }
        let [variants, genes] = &mut self.linkers;
        variants.link(row, self.genes, |locus| Some(Identity::Variant(locus.index)));
        genes.link(row, self.genes, |locus| self.genes?.of(locus).map(Identity::Gene));
    }

    pub fn finish(self) -> Vec<Network> {
        let network = |(at, Linker { nodes, edges, .. }): (usize, Linker)| Network {
            name: Self::NAMES[at],
            title: Self::TITLES[at],
            nodes,
            edges,
        };
        self.linkers.into_iter().enumerate().take(1 + usize::from(self.genes.is_some())).map(network).collect()
    }
}

impl<'a> Linker<'a> {
    /// Links every two nodes that the row's members belong to.
    fn link(&mut self, row: &Row, genes: Option<&Genes>, identify: impl Fn(&Locus) -> Option<Identity<'a>>) {
        let mut ends = Vec::new();
        for locus in &row.members {
            let Some(identity) = identify(locus) else { continue };
            let end = *self.node_numbers.entry(identity).or_insert_with(|| {
                self.nodes.push(Node::new(identity, locus, genes));
                self.nodes.len() as u32 - 1
            });
            if ends.contains(&end) {
                continue;
            }
            let node = &mut self.nodes[end as usize];
            node.hits += 1;
            node.findings += u32::from(row.is_finding());
            node.verdict = node.verdict.min(row.verdict);
            ends.iter().for_each(|&other| self.join([other, end], row));
            ends.push(end);
        }
    }

    fn join(&mut self, ends: [u32; 2], row: &Row) {
        let [interaction, checked] = [row.interaction, row.checked].map(|level| level.map(|level| level as f32));
        let offered = Edge { ends, hits: 1, rank: row.rank(), interaction, checked };
        let key = [ends[0].min(ends[1]), ends[0].max(ends[1])];
        let number = *self.edge_numbers.entry(key).or_insert(self.edges.len() as u32);
        match self.edges.get_mut(number as usize) {
            Some(edge) if offered.rank < edge.rank => *edge = Edge { hits: edge.hits + 1, ..offered },
            Some(edge) => edge.hits += 1,
            None => {
                offered.ends().into_iter().for_each(|end| self.nodes[end].degree += 1);
                self.edges.push(offered);
            }
        }
    }
}

impl Node {
    fn new(identity: Identity, locus: &Locus, genes: Option<&Genes>) -> Self {
        let (name, variant) = match identity {
            Identity::Variant(_) => (locus.id, Some(locus)),
            Identity::Gene(name) => (name, None),
        };
        Self {
            name: name.to_owned(),
            index: variant.map(|locus| locus.index),
            chrom: variant.and_then(Locus::chromosome).map(str::to_owned),
            pos: variant.and_then(Locus::place).map(|(_, pos)| pos),
            gene: genes.and_then(|genes| genes.of(locus)).map(str::to_owned),
            degree: 0,
            hits: 0,
            findings: 0,
            verdict: Verdict::Untestable,
        }
    }
}

impl Network {
    /// The nodes that are in a finding, those in most first.
    pub(crate) fn hubs(&self) -> Vec<&Node> {
        let mut nodes = Vec::from_iter(self.nodes.iter().filter(|node| node.findings > 0));
        nodes.sort_by_key(|node| std::cmp::Reverse(node.findings));
        nodes
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Gene;
    use crate::Study;

    fn degrees(network: &Network) -> Vec<(&str, u32, u32)> {
        network.nodes.iter().map(|node| (node.name.as_str(), node.degree, node.hits)).collect()
    }

    #[test]
    fn a_degree_counts_partners_in_significant_hits() {
        let rows = [
            Row::between(&["a", "b", "c"], Verdict::Confounded),
            Row::between(&["a", "b", "d"], Verdict::Interaction),
            Row::between(&["a", "e", "f"], Verdict::NotSignificant),
        ];
        let gene = |name: &str, start: u8, end: u8| Gene {
            name: name.into(),
            chrom: "1".into(),
            start: start.into(),
            end: end.into(),
            coding: true,
        };
        let genes = Genes::new(vec![gene("AB", b'a', b'b'), gene("C", b'c', b'c')], 0);
        let networks = Study { genes: Some(&genes), ..Study::of(rows) }.networks();

        assert_eq!(degrees(&networks[0]), [("a", 3, 2), ("b", 3, 2), ("c", 2, 1), ("d", 2, 1)]);
        let shared = &networks[0].edges[0];
        assert_eq!((shared.hits, shared.rank.verdict), (2, Verdict::Interaction));
        assert_eq!(degrees(&networks[1]), [("AB", 1, 2), ("C", 1, 1)]);
    }

    #[test]
    fn hubs_count_findings_alone() {
        let confounded = ["p", "q", "r"].map(|partner| Row::between(&["a", partner], Verdict::Confounded));
        let findings = [["b", "c"], ["c", "d"]].map(|ids| Row::between(&ids, Verdict::Interaction));
        let follower = Row { is_follower: true, ..Row::between(&["b", "e"], Verdict::Interaction) };
        let networks = Study::of(confounded.into_iter().chain(findings).chain([follower])).networks();
        let hubs = Vec::from_iter(networks[0].hubs().iter().map(|node| (node.name.as_str(), node.findings)));
        assert_eq!(hubs, [("c", 2), ("b", 1), ("d", 1)]);
    }
}
