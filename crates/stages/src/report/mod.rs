//! The report stage: one HTML page about a results table, and its networks and figures as files.

mod annotation;
pub(crate) mod columns;
mod forecast;
mod methods;
mod parts;
mod provenance;
mod render;

use std::{path::PathBuf, time::Instant};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tables::{Kind, Output};

pub use self::{
    columns::marker_columns,
    parts::Parts,
    provenance::cohort_name,
    render::{Rendered, Reporter},
};
pub(crate) use self::{forecast::overhead, parts::Stored};
use crate::{Context, Error, Paths, Result, Summary};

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
    /// A folder for the plots, and one for each finding, as SVG
    #[arg(long, value_name = "DIR")]
    pub figures: Option<PathBuf>,
}

impl Extras {
    pub(crate) fn paths(&self, paths: Paths) -> Paths {
        let networks = self.networks.iter().flat_map(|folder| NETWORK_FILES.map(|name| folder.join(name)));
        let figures = self
            .figures
            .iter()
            .flat_map(|folder| report::figure_file_names().into_iter().map(|name| folder.join(name)));
        paths.reading(&self.genes).writing(networks).writing(figures)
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
    let started = Instant::now();
    options.paths().guard()?;
    let (results, variants) = (options.results(), options.variants());
    let mut summary = Summary::default();
    if context.dry_run {
        summary.say(format!("Would report on {} in {}", results.display(), options.out.display()));
        // In a pipeline, earlier steps have yet to make the tables.
        if !variants.iter().chain([&results]).all(|table| table.exists()) {
            return Ok(summary);
        }
    }
    if !results.exists() {
        return Err(Error::file(&results, "no such file; name the folder of a scan, or a table from test"));
    }
    let reporter = Reporter::new(&options.settings)?;
    let results = Stored::open(&results, context)?;
    let variants = variants.map(|variants| Stored::open(&variants, context)).transpose()?;
    let variants = variants.as_ref();
    let memory = forecast::memory(&reporter, &options.settings, variants.map(|table| &table.reader), &results.reader)?;
    if context.dry_run {
        let seconds = forecast::seconds(&reporter, variants, &results, started)?;
        summary.extend(crate::Forecast { seconds, memory }.summary(context));
        return Ok(summary);
    }
    forecast::check_budget(memory, &options.settings, context)?;
    Output::check(&options.out)?;
    let rendered = reporter.render(variants.map(|variants| variants as _), &results)?;
    summary.extend(reporter.save_extras(&rendered)?);
    Output::write(&options.out, rendered.page)?;
    summary.say(format!("Wrote {}", options.out.display()));
    Ok(summary)
}
