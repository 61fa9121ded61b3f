//! The report stage: one HTML page about a results table, and its networks as files.

mod annotation;
mod columns;
mod provenance;

use std::path::PathBuf;

use foldhash::HashMap;
use genotypes::Variant;
use report::{Gene, Genes, Hit, Locus, Study};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tables::{Kind, Output, Table};

pub use self::columns::marker_columns;
use self::columns::{HitColumns, MarkerColumns};
use crate::{Context, Error, Paths, Result, Summary, input::Chromosome};

/// Every file that `--networks` may write.
pub(crate) const NETWORK_FILES: [&str; 4] =
    ["snp_network.graphml", "snp_network.tsv", "gene_network.graphml", "gene_network.tsv"];

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// The folder of a scan, or a table from `test`
    #[arg(value_name = "DIR|FILE")]
    pub dir: PathBuf,
    /// The HTML file to write
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// A table from `filter`, for the Manhattan plot [default: variants.parquet, if DIR has it]
    #[arg(long, value_name = "FILE")]
    pub variants: Option<PathBuf>,
    #[command(flatten)]
    #[serde(flatten)]
    pub settings: Extras,
}

/// The options that `scan` takes too.
#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[command(next_help_heading = "Report")]
#[group(skip)]
#[serde(default, rename_all = "kebab-case")]
pub struct Extras {
    /// Genes as BED, GTF or GFF3, in the genome build of the variants
    #[arg(long, value_name = "FILE")]
    pub genes: Option<PathBuf>,
    /// Give a variant outside every gene to the nearest one within this many bases
    #[arg(long, value_name = "BASES", default_value_t = 0, requires = "genes")]
    pub gene_window: u32,
    /// A folder for the networks of significant hits, as GraphML and TSV
    #[arg(long, value_name = "DIR")]
    pub networks: Option<PathBuf>,
}

impl Extras {
    pub(crate) fn paths(&self, paths: Paths) -> Paths {
        let networks = self.networks.iter().flat_map(|folder| NETWORK_FILES.map(|name| folder.join(name)));
        paths.reading(&self.genes).writing(networks)
    }
}

impl Options {
    pub fn paths(&self) -> Paths {
        let paths = Paths::default().reading_tables([&self.results()]).reading_tables(&self.variants());
        self.settings.paths(paths).writing_page(&self.out)
    }

    fn results(&self) -> PathBuf {
        if self.dir.is_dir() { self.dir.join(Kind::Results.file_name()) } else { self.dir.clone() }
    }

    fn variants(&self) -> Option<PathBuf> {
        self.variants.clone().or_else(|| Some(self.dir.join(Kind::Variants.file_name())).filter(|path| path.exists()))
    }
}

pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.paths().guard()?;
    let (results, variants) = (options.results(), options.variants());
    if context.dry_run {
        let mut summary = Summary::default();
        summary.say(format!("Would report on {} in {}", results.display(), options.out.display()));
        return Ok(summary);
    }
    if !results.exists() {
        return Err(Error::file(&results, "no such file; name the folder of a scan, or a table from test"));
    }
    Output::check(&options.out)?;
    let tables = || rayon::join(|| Table::read(&results), || variants.as_deref().map(Table::read).transpose());
    let (reporter, (results, variants)) = rayon::join(|| Reporter::new(&options.settings), tables);
    let reporter = reporter?;
    let rendered = reporter.render(variants?.as_ref(), &results?)?;
    let mut summary = reporter.save_networks(&rendered)?;
    Output::write(&options.out, rendered.page)?;
    summary.say(format!("Wrote {}", options.out.display()));
    Ok(summary)
}

/// The stage with its own inputs read, so that a fault in them shows before a long search and not after it.
pub struct Reporter<'a> {
    settings: &'a Extras,
    genes: Option<Vec<Gene>>,
}

/// A report, before it has files.
pub struct Rendered {
    pub page: String,
    /// The name and the text of each file of the networks, if they were asked for.
    pub networks: Vec<(String, String)>,
    pub summary: Summary,
}

impl<'a> Reporter<'a> {
    pub fn new(settings: &'a Extras) -> Result<Self> {
        if let Some(folder) = settings.networks.as_ref().filter(|path| path.is_file()) {
            return Err(Error::file(folder, "is a file; give --networks a folder"));
        }
        Ok(Self { settings, genes: settings.genes.as_deref().map(annotation::read).transpose()? })
    }

    /// Of a variants table, the [`marker_columns`] are enough.
    pub fn render(&self, variants: Option<&Table>, results: &Table) -> Result<Rendered> {
        let mut metadata = results.expect(&[Kind::Results])?.clone();
        if self.genes.is_some() {
            metadata.record("report", self.settings);
        }
        variants.iter().try_for_each(|variants| variants.expect(&[Kind::Variants]).map(drop))?;
        let (hits, markers) = (HitColumns::new(results)?, variants.map(MarkerColumns::new).transpose()?);
        let mut study = Study {
            hits: hits.rows()?,
            statistics: hits.statistic_names(),
            markers: markers.as_ref().map(MarkerColumns::rows).unwrap_or_default(),
            ..provenance::study(results, &metadata)?
        };
        variants.iter().try_for_each(|variants| check_same_cohort(variants, results, &study))?;

        let mut summary = Summary::default();
        let genes = self.genes.as_ref().map(|genes| on_chromosomes_of(&study.hits, genes, metadata.autosomes));
        if genes.as_ref().is_some_and(Vec::is_empty) && !study.hits.is_empty() {
            let note = "No gene is named: the hits have no chromosome, or none that the --genes file has.";
            summary.say(format!("Note: {note}"));
            study.notes.push(note.into());
        }
        let genes = genes.map(|genes| Genes::new(genes, self.settings.gene_window));
        study.genes = genes.as_ref();
        let networks = if self.settings.networks.is_some() { report::network_files(&study) } else { Vec::new() };
        Ok(Rendered { page: report::page(&study), networks, summary })
    }

    /// Writes the networks if they were asked for, in the place of all of an earlier run's.
    pub fn save_networks(&self, rendered: &Rendered) -> Result<Summary> {
        let mut summary = rendered.summary.clone();
        let Some(folder) = &self.settings.networks else { return Ok(summary) };
        for name in NETWORK_FILES {
            match rendered.networks.iter().find(|file| file.0 == name) {
                Some((_, text)) => Output::write(&folder.join(name), text)?,
                None => tables::remove(&folder.join(name))?,
            }
        }
        summary.say(format!("Wrote the networks to {}", folder.display()));
        Ok(summary)
    }
}

/// Fails unless the two tables agree on the genotypes, the trait and the map.
fn check_same_cohort(variants: &Table, results: &Table, study: &Study) -> Result<()> {
    let (filtered, tested) = (variants.expect(&[Kind::Variants])?, results.expect(&[Kind::Results])?);
    let as_variant = |locus: &Locus| Variant { pos: locus.pos, ..Variant::named(locus.id) };
    let is_moved = |member: &report::Member| {
        let marker = study.markers.binary_search_by_key(&member.locus.index, |marker| marker.locus.index);
        marker.is_ok_and(|at| as_variant(&study.markers[at].locus).conflicts_with(&as_variant(&member.locus)))
    };
    let difference = if filtered.fingerprint != tested.fingerprint {
        "other genotypes or another trait"
    } else if filtered.map.conflicts_with(&tested.map) || study.hits.iter().flat_map(|hit| &hit.members).any(is_moved) {
        "a map with other IDs or positions"
    } else {
        return Ok(());
    };
    let advice = "run filter and test on the same files, or report on the results file alone";
    Err(Error::file(&variants.path, format!("was made from {difference} than {}; {advice}", results.path.display())))
}

/// The genes on chromosomes that have a hit, with those spelt as the hits spell them.
fn on_chromosomes_of(hits: &[Hit], genes: &[Gene], autosomes: u32) -> Vec<Gene> {
    let mut spellings: HashMap<Chromosome, Vec<&str>> = HashMap::default();
    for chrom in hits.iter().flat_map(|hit| &hit.members).filter_map(|member| member.locus.chrom) {
        let known = spellings.entry(Chromosome::new(chrom, autosomes)).or_default();
        if !known.contains(&chrom) {
            known.push(chrom);
        }
    }
    let respelt = |gene: &Gene| {
        let known = spellings.get(&Chromosome::new(&gene.chrom, autosomes)).into_iter().flatten();
        Vec::from_iter(known.map(|&chrom| Gene { chrom: chrom.to_owned(), ..gene.clone() }))
    };
    genes.iter().flat_map(respelt).collect()
}
