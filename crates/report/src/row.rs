//! Variants and tested combinations, as plain data that borrows its text from the tables.

use std::cmp::Reverse;

use model::Cells;

use crate::{Interval, Verdict};

/// A variant's name and place.
#[derive(Clone, Copy, Debug, Default)]
pub struct Locus<'a> {
    /// Its place in the genotype file, which identifies it.
    pub index: u32,
    pub id: &'a str,
    pub chrom: Option<&'a str>,
    pub pos: Option<i64>,
}

/// PLINK writes 0 or less for what is not known.
impl<'a> Locus<'a> {
    pub(crate) fn chromosome(&self) -> Option<&'a str> {
        self.chrom.filter(|&chrom| chrom != "0")
    }

    /// Its chromosome and position, if it has both.
    pub(crate) fn place(&self) -> Option<(&'a str, i64)> {
        self.chromosome().zip(self.pos.filter(|&pos| pos > 0))
    }
}

/// A variant as the filter saw it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Marker<'a> {
    pub locus: Locus<'a>,
    /// Of the single-locus test.
    pub neglog10p: Option<f64>,
    pub kept: bool,
}

/// What is read of every row of a results table. P-values are −log10 p.
#[derive(Clone, Debug, Default)]
pub struct Row<'a> {
    /// Its place in the table.
    pub number: usize,
    pub members: Vec<Locus<'a>>,
    pub verdict: Verdict,
    pub explained_by: Option<&'a str>,
    /// Whether it is in linkage disequilibrium with a better hit, which stands for it.
    pub is_follower: bool,
    pub interaction: Option<f64>,
    pub checked: Option<f64>,
    /// In a replication, whether it goes the way that it was discovered.
    pub concordant: Option<bool>,
}

/// Orders rows from the most notable. The leads come first, so that no clump's followers crowd out another clump.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Rank {
    is_lead: Reverse<bool>,
    pub verdict: Verdict,
    /// The bits of a −log10 p, which sort as it does.
    strength: Reverse<u64>,
    pub number: usize,
}

impl Rank {
    pub fn is_follower(self) -> bool {
        self.verdict.is_hit() && !self.is_lead.0
    }
}

impl Row<'_> {
    pub(crate) fn is_finding(&self) -> bool {
        self.verdict == Verdict::Interaction && !self.is_follower
    }

    pub(crate) fn name(&self) -> String {
        Vec::from_iter(self.members.iter().map(|member| member.id)).join(" × ")
    }

    pub(crate) fn rank(&self) -> Rank {
        // What the checks leave of a confounded hit says nothing of how strong it looked.
        let strength = self.checked.filter(|_| self.verdict != Verdict::Confounded).or(self.interaction);
        Rank {
            is_lead: Reverse(self.verdict.is_hit() && !self.is_follower),
            verdict: self.verdict,
            strength: Reverse(strength.unwrap_or_default().abs().to_bits()),
            number: self.number,
        }
    }
}

/// A row in full.
#[derive(Clone, Debug)]
pub struct Hit<'a> {
    pub row: Row<'a>,
    /// One for each member.
    pub codings: Vec<Coding<'a>>,
    pub cells: Cells,
    pub association: Option<f64>,
    pub clump: Option<i64>,
    /// Of the product of the allele counts: in this cohort, in the one that discovered it, and in both.
    pub effects: [Option<Interval>; 3],
    /// One value for each of [`Study::statistics`](crate::Study::statistics), or NaN.
    pub statistics: Vec<f64>,
}

/// What 0, 1 and 2 stand for in a member's cells.
#[derive(Clone, Copy, Debug)]
pub enum Coding<'a> {
    /// Copies of the first, and not of the second.
    Alleles([Option<&'a str>; 2]),
    /// Those of an exposure.
    Levels(&'a [String]),
}

impl Coding<'_> {
    /// What to call the three, in few enough letters to stand over a cell.
    pub(crate) fn labels(self) -> [String; 3] {
        match self {
            Self::Levels(levels) => {
                [0, 1, 2].map(|at| levels.get(at).map(|level| clipped(level, 15)).unwrap_or_default())
            }
            Self::Alleles([Some(counted), Some(other)]) if clipped(counted, 5) != clipped(other, 5) => {
                let gap = if counted.len() + other.len() > 2 { "/" } else { "" };
                let genotypes = [[other, other], [other, counted], [counted, counted]];
                genotypes.map(|alleles| alleles.map(|allele| clipped(allele, 5)).join(gap))
            }
            Self::Alleles(_) => ["0", "1", "2"].map(String::from),
        }
    }
}

fn clipped(text: &str, letters: usize) -> String {
    text.char_indices().nth(letters).map_or_else(|| text.to_owned(), |(end, _)| format!("{}…", &text[..end]))
}

#[cfg(test)]
impl<'a> Row<'a> {
    /// A row of variants whose index and position follow from the first byte of their names.
    pub(crate) fn between(ids: &[&'a str], verdict: Verdict) -> Self {
        let member = |id: &&'a str| {
            let index = id.as_bytes()[0].into();
            Locus { index, id, chrom: Some("1"), pos: Some(index.into()) }
        };
        Self { members: ids.iter().map(member).collect(), verdict, ..Self::default() }
    }

    /// With one case and one control in each cell.
    pub(crate) fn in_full(self) -> Hit<'a> {
        let order = self.members.len();
        Hit {
            row: self,
            codings: vec![Coding::Alleles([None; 2]); order],
            cells: Cells::Classes(stats::Table::new(vec![[1, 1]; stats::cell_count(order)])),
            association: None,
            clump: None,
            effects: [None; 3],
            statistics: Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn genotypes_are_spelt_where_the_alleles_are_known() {
        let spelt = |alleles| Coding::Alleles(alleles).labels();
        assert_eq!(spelt([Some("T"), Some("A")]), ["AA", "AT", "TT"]);
        assert_eq!(spelt([Some("ACGTACGT"), Some("A")]), ["A/A", "A/ACGTA…", "ACGTA…/ACGTA…"]);
        assert_eq!(spelt([Some("T"), None]), ["0", "1", "2"]);
    }
}
