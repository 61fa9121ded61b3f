//! From the tables to the page, in a few passes over each.

use std::{
    io::{BufWriter, Write},
    path::Path,
};

use foldhash::HashMap;
use genotypes::Variant;
use report::{Gene, Genes, Genome, Locus, Manhattan, Marker, Network, Networks, Overview, Study, Survey};
use tables::{Kind, Output, Table};

use super::{
    Extras, NETWORK_FILES, Parts, annotation,
    columns::{HitColumns, for_each_marker, for_each_row, member_suffixes},
    methods::methods,
    provenance::Provenance,
};
use crate::{Error, Result, Summary, input::Chromosome};

/// The stage with its own inputs read, so that a fault in them shows before a long search and not after it.
pub struct Reporter<'a> {
    settings: &'a Extras,
    genes: Option<Vec<Gene>>,
}

/// A report, before it has files.
pub struct Rendered {
    pub page: String,
    /// Of every significant row, if they were asked for.
    pub networks: Vec<Network>,
    /// The name and the text of each figure, if they were asked for.
    pub figures: Vec<(String, String)>,
    pub summary: Summary,
}

impl<'a> Reporter<'a> {
    pub fn new(settings: &'a Extras) -> Result<Self> {
        for (option, folder) in [("--networks", &settings.networks), ("--figures", &settings.figures)] {
            if let Some(file) = folder.as_ref().filter(|path| path.is_file()) {
                return Err(Error::file(file, format!("is a file; give {option} a folder")));
            }
        }
        Ok(Self { settings, genes: settings.genes.as_deref().map(annotation::read).transpose()? })
    }

    pub(super) fn gene_count(&self) -> usize {
        self.genes.as_ref().map_or(0, Vec::len)
    }

    /// Of a variants table, the [`marker_columns`](super::marker_columns) are enough.
    pub fn render(&self, variants: Option<&dyn Parts>, results: &dyn Parts) -> Result<Rendered> {
        let provenance = Provenance::of(results.head())?;
        let order = provenance.searched.order;
        if member_suffixes(results.head()).len() != order || !(2..=stats::MAX_ORDER).contains(&order) {
            return Err(results.head().error(format!("lacks the IDs of {order} members; run test again")).into());
        }
        variants.iter().try_for_each(|variants| check_same_cohort(variants.head(), results.head()))?;

        let survey = survey(variants, results)?;
        let mut overview = Overview::new(survey.genome());
        let genes = self.genes.as_ref().map(|genes| respelt(genes, &overview.genome, provenance.metadata.autosomes));
        let genes = genes.map(|genes| Genes::new(genes, self.settings.gene_window));
        let mut networks = self.settings.networks.is_some().then(|| Networks::new(genes.as_ref()));
        for_each_row(results, |row| {
            overview.add(row);
            networks.iter_mut().for_each(|networks| networks.add(row));
        })?;
        let networks = networks.map(Networks::finish).unwrap_or_default();

        let numbers = overview.notable(order);
        let notable = results.chosen(&numbers)?;
        let columns = HitColumns::new(&notable)?;
        let mut study = Study {
            hits: columns.hits(&numbers, provenance.metadata)?,
            statistics: columns.statistic_names(),
            methods: methods(&provenance, results.head(), &overview),
            genes: genes.as_ref(),
            overview,
            ..provenance.study(self.settings)
        };
        if let Some(variants) = variants {
            add_markers(&mut study, &survey, variants, results.head())?;
        }

        let mut summary = Summary::default();
        if genes.as_ref().is_some_and(|genes| misses_every_hit(genes, &study)) {
            let note = "No gene is named: the hits have no chromosome, or none that the --genes file has.";
            summary.say(format!("Note: {note}"));
            study.notes.push(note.into());
        }
        let figures = if self.settings.figures.is_some() { report::figure_files(&study) } else { Vec::new() };
        Ok(Rendered { page: report::page(&study), networks, figures, summary })
    }

    /// Writes the networks and the figures that were asked for, in the place of all of an earlier run's.
    pub fn save_extras(&self, rendered: &Rendered) -> Result<Summary> {
        let mut summary = rendered.summary.clone();
        if let Some(folder) = &self.settings.networks {
            replace(folder, NETWORK_FILES.map(String::from).into(), rendered.networks.iter().flat_map(Network::files))?;
            summary.say(format!("Wrote the networks to {}", folder.display()));
        }
        if let Some(folder) = &self.settings.figures {
            let files = rendered.figures.iter().map(|(name, svg)| (name.clone(), [svg]));
            replace(folder, report::figure_file_names(), files)?;
            summary.say(format!("Wrote the figures to {}", folder.display()));
        }
        Ok(summary)
    }
}

/// Writes files, each given as its name and its text in pieces, and removes those of `names` that are not among them.
fn replace(
    folder: &Path,
    mut names: Vec<String>,
    files: impl Iterator<Item = (String, impl IntoIterator<Item: AsRef<[u8]>>)>,
) -> Result<()> {
    for (name, pieces) in files {
        let output = Output::create(&folder.join(&name))?;
        let mut file = BufWriter::with_capacity(1 << 16, output.file());
        let written =
            pieces.into_iter().try_for_each(|piece| file.write_all(piece.as_ref())).and_then(|()| file.flush());
        written.map_err(|error| tables::Error::unwritable(output.path(), error))?;
        drop(file);
        output.commit()?;
        names.retain(|other| *other != name);
    }
    Ok(names.iter().try_for_each(|name| tables::remove(&folder.join(name)))?)
}

/// Without the variants, the members of the rows stand for the genome.
fn survey(variants: Option<&dyn Parts>, results: &dyn Parts) -> Result<Survey> {
    let mut survey = Survey::default();
    match variants {
        Some(variants) => for_each_marker(variants, |marker| survey.add(marker))?,
        None => for_each_row(results, |row| {
            row.members.iter().for_each(|&locus| survey.add(&Marker { locus, ..Marker::default() }));
        })?,
    }
    Ok(survey)
}

/// Gives the study its Manhattan plot and the single-locus tests of its hits.
fn add_markers(study: &mut Study, survey: &Survey, variants: &dyn Parts, results: &Table) -> Result<()> {
    let members = study.hits.iter().flat_map(|hit| &hit.row.members);
    let members: HashMap<u32, &Locus> = members.map(|member| (member.index, member)).collect();
    let as_variant = |locus: &Locus| Variant { pos: locus.pos, ..Variant::named(locus.id) };
    let mut manhattan = Manhattan::new(survey, study.alpha);
    let mut is_moved = false;
    for_each_marker(variants, |marker| {
        manhattan.add(marker, &study.overview.genome);
        if let Some(member) = members.get(&marker.locus.index) {
            is_moved |= as_variant(member).conflicts_with(&as_variant(&marker.locus));
            study.single_locus.extend(marker.neglog10p.map(|neglog10p| (member.index, neglog10p)));
        }
    })?;
    study.manhattan = Some(manhattan);
    if is_moved { Err(mismatch(variants.head(), results, OTHER_MAP)) } else { Ok(()) }
}

const OTHER_MAP: &str = "a map with other IDs or positions";

/// Fails unless the two tables agree on the genotypes, the trait and the map.
fn check_same_cohort(variants: &Table, results: &Table) -> Result<()> {
    let (filtered, tested) = (variants.expect(&[Kind::Variants])?, results.expect(&[Kind::Results])?);
    if filtered.fingerprint != tested.fingerprint || filtered.samples.values != tested.samples.values {
        return Err(mismatch(variants, results, "other genotypes or another trait"));
    }
    if filtered.map.conflicts_with(&tested.map) { Err(mismatch(variants, results, OTHER_MAP)) } else { Ok(()) }
}

fn mismatch(variants: &Table, results: &Table, difference: &str) -> Error {
    let advice = "run filter and test on the same files, or report on the results file alone";
    Error::file(&variants.path, format!("was made from {difference} than {}; {advice}", results.path.display()))
}

/// The genes on the genome's chromosomes, with those spelt as the variants spell them.
fn respelt(genes: &[Gene], genome: &Genome, autosomes: u32) -> Vec<Gene> {
    let mut spellings: HashMap<Chromosome, Vec<&str>> = HashMap::default();
    for chrom in genome.chromosomes() {
        spellings.entry(Chromosome::new(chrom, autosomes)).or_default().push(chrom);
    }
    let respelt = |gene: &Gene| {
        let known = spellings.get(&Chromosome::new(&gene.chrom, autosomes)).into_iter().flatten();
        Vec::from_iter(known.map(|&chrom| Gene { chrom: chrom.to_owned(), ..gene.clone() }))
    };
    genes.iter().flat_map(respelt).collect()
}

fn misses_every_hit(genes: &Genes, study: &Study) -> bool {
    let mut chromosomes = study.hits.iter().flat_map(|hit| &hit.row.members).filter_map(|member| member.chrom);
    !study.hits.is_empty() && !chromosomes.any(|chrom| genes.has_chromosome(chrom))
}
