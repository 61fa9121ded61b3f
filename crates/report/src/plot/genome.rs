//! The chromosomes end to end, as an axis from 0 to 1.

use foldhash::HashMap;

use super::frame::{Axis, Tick};
use crate::{Locus, Marker};

/// The share of a stretch left free at each end.
const PADDING: f64 = 0.02;
/// A longer name of a chromosome is shown by its end, where scaffolds differ.
const LONGEST_LABEL: usize = 8;

/// What must be known of all the variants before any can be drawn.
#[derive(Debug, Default)]
pub struct Survey {
    /// By name. Variants without a chromosome have the empty one.
    chromosomes: HashMap<String, Chromosome>,
    pub(super) tested: usize,
    pub(super) untested: usize,
    pub(super) highest: f64,
}

#[derive(Debug, Default)]
pub struct Genome {
    chromosomes: Vec<(String, Chromosome)>,
    numbers: HashMap<String, usize>,
}

/// The variants that have a position, by position, and then the others, by their order in the file.
type Chromosome = [Stretch; 2];

#[derive(Clone, Copy, Debug, Default)]
struct Stretch {
    first: i64,
    last: i64,
    variants: usize,
    start: f64,
    width: f64,
}

/// The name of a locus's chromosome, its stretch there, and where in that it lies.
fn coordinates<'a>(locus: &Locus<'a>) -> (&'a str, usize, i64) {
    match locus.place() {
        Some((chrom, pos)) => (chrom, 0, pos),
        None => (locus.chromosome().unwrap_or_default(), 1, i64::from(locus.index) + 1),
    }
}

fn short_name(chrom: &str) -> &str {
    chrom.strip_prefix("chr").unwrap_or(chrom)
}

impl Survey {
    pub fn add(&mut self, marker: &Marker) {
        let (chrom, stretch, at) = coordinates(&marker.locus);
        match self.chromosomes.get_mut(chrom) {
            Some(chromosome) => chromosome[stretch].add(at),
            None => self.chromosomes.entry(chrom.to_owned()).or_default()[stretch].add(at),
        }
        self.tested += usize::from(marker.neglog10p.is_some());
        self.untested += usize::from(marker.neglog10p.is_none());
        self.highest = self.highest.max(marker.neglog10p.unwrap_or_default());
    }

    pub fn genome(&self) -> Genome {
        let mut chromosomes = Vec::from_iter(self.chromosomes.clone());
        chromosomes.sort_by_cached_key(|(name, _)| {
            (name.is_empty(), short_name(name).parse().unwrap_or(u32::MAX), name.clone())
        });
        // Variants without a position get the room that as many with one have.
        let placed = || chromosomes.iter().map(|(_, [placed, _])| placed);
        let variants: usize = placed().map(|stretch| stretch.variants).sum();
        let spacing = placed().map(Stretch::span).sum::<f64>().max(1.0) / variants.max(1) as f64;
        let lengths = |[placed, others]: &Chromosome| [placed.span(), spacing * others.variants as f64];
        let whole: f64 = chromosomes.iter().flat_map(|(_, chromosome)| lengths(chromosome)).sum();
        let mut start = 0.0;
        for (_, chromosome) in &mut chromosomes {
            for (length, stretch) in lengths(chromosome).into_iter().zip(chromosome) {
                stretch.start = start;
                stretch.width = length / whole;
                start += stretch.width;
            }
        }
        let numbers = chromosomes.iter().enumerate().map(|(number, (name, _))| (name.clone(), number)).collect();
        Genome { chromosomes, numbers }
    }
}

impl Genome {
    /// As the variants spell them.
    pub fn chromosomes(&self) -> impl Iterator<Item = &str> {
        self.chromosomes.iter().map(|(name, _)| name.as_str()).filter(|name| !name.is_empty())
    }

    /// The number of a locus's chromosome, and where on the axis it lies. `None` if it is none of the variants.
    pub(super) fn locate(&self, locus: &Locus) -> Option<(usize, f64)> {
        let (chrom, stretch, at) = coordinates(locus);
        let number = *self.numbers.get(chrom)?;
        let stretch = &self.chromosomes[number].1[stretch];
        (stretch.variants > 0 && (stretch.first..=stretch.last).contains(&at))
            .then(|| (number, stretch.locate(at as f64)))
    }

    /// Where each chromosome but the first begins, if it is wide enough to show.
    pub(super) fn borders(&self) -> impl Iterator<Item = f64> {
        let later = self.chromosomes.iter().skip(1).map(|(_, chromosome)| extent(chromosome));
        later.filter(|&(_, width)| width > 0.005).map(|(start, _)| start)
    }

    /// `has_hits` tells by its number whether a chromosome must be labelled.
    pub(super) fn axis(&self, has_hits: impl Fn(usize) -> bool) -> Axis {
        if let [(name, chromosome)] = &self.chromosomes[..] {
            return along(short_name(name), chromosome);
        }
        let tick = |(number, (name, chromosome)): (usize, &(String, Chromosome))| {
            let (start, width) = extent(chromosome);
            Tick { value: start + width / 2.0, label: label(name), is_needed: has_hits(number) }
        };
        Axis {
            title: "Chromosome".into(),
            min: 0.0,
            max: 1.0,
            ticks: self.chromosomes.iter().enumerate().map(tick).collect(),
        }
    }
}

/// Where a chromosome starts, and its width.
fn extent([placed, others]: &Chromosome) -> (f64, f64) {
    (placed.start, placed.width + others.width)
}

fn label(chrom: &str) -> String {
    let name = if chrom.is_empty() { "none" } else { short_name(chrom) };
    match name.char_indices().nth_back(LONGEST_LABEL - 1) {
        Some((start @ 1.., _)) => format!("…{}", &name[start..]),
        _ => name.to_owned(),
    }
}

/// The axis of a genome that has one chromosome.
fn along(name: &str, [placed, others]: &Chromosome) -> Axis {
    let (title, stretch, unit) = match placed.variants {
        0 if name.is_empty() => ("Variant, in file order".to_owned(), others, 1.0),
        0 => (format!("Chromosome {name}, variant in file order"), others, 1.0),
        _ if placed.span() > 1e6 => (format!("Chromosome {name}, Mb"), placed, 1e6),
        _ => (format!("Chromosome {name}, position"), placed, 1.0),
    };
    let ticks = Axis::between("", stretch.first as f64 / unit, stretch.last as f64 / unit).ticks;
    let ticks = ticks.into_iter().map(|tick| Tick { value: stretch.locate(tick.value * unit), ..tick });
    Axis { title, min: 0.0, max: 1.0, ticks: ticks.collect() }
}

impl Stretch {
    fn add(&mut self, at: i64) {
        self.first = if self.variants == 0 { at } else { self.first.min(at) };
        self.last = self.last.max(at);
        self.variants += 1;
    }

    fn span(&self) -> f64 {
        if self.variants == 0 { 0.0 } else { (self.last - self.first) as f64 + 1.0 }
    }

    fn locate(&self, at: f64) -> f64 {
        let share =
            if self.last > self.first { (at - self.first as f64) / (self.last - self.first) as f64 } else { 0.5 };
        self.start + self.width * (PADDING + (1.0 - 2.0 * PADDING) * share)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn chromosomes_go_by_number_and_a_variant_without_a_position_ends_its_own() {
        let places = [("chr2", 5), ("chr2", 900), ("chr2", -9), ("chr10", 1), ("chr10", 500), ("chrX", 0), ("0", 0)];
        let locus = |(index, (chrom, pos))| Locus { index, id: "", chrom: Some(chrom), pos: Some(pos) };
        let loci = Vec::from_iter((0..).zip(places).map(locus));
        let mut survey = Survey::default();
        loci.iter().rev().for_each(|&locus| survey.add(&Marker { locus, ..Marker::default() }));
        let genome = survey.genome();

        let (numbers, shares): (Vec<_>, Vec<_>) = loci.iter().map(|locus| genome.locate(locus).unwrap()).unzip();
        assert_eq!(numbers, [0, 0, 0, 1, 1, 2, 3]);
        assert!(shares.is_sorted_by(|a, b| a < b));
        let labels = Vec::from_iter(genome.axis(|_| false).ticks.into_iter().map(|tick| tick.label));
        assert_eq!(labels, ["2", "10", "X", "none"]);
        assert_eq!(genome.locate(&locus((7, ("0", 0)))), None);
    }
}
