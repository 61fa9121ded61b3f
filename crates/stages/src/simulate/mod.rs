//! The simulate stage: streams a cohort with a known interaction to a file, and writes the truth beside it.

mod settings;

use std::path::{Path, PathBuf};

use formats::{OutputFormat, Writer};
use genotypes::{Block, Sample, VariantIndex, format_compact, row_bytes};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use simulate::{Model, Simulation};
use tables::{Output, Staging};

pub use self::settings::Recipe;
use crate::{Context, Paths, Result, Summary, import::cohort_files, options::default_from_clap, units::counted};

/// Of the truth file.
const TRUTH_VERSION: u32 = 1;
/// About how many bytes of calls are drawn at a time.
const BLOCK_BYTES: usize = 4 << 20;

#[derive(Clone, Debug, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// The cohort to write: .parquet, .arrow or .bed. The truth goes beside it, in NAME.truth.json
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    #[serde(flatten)]
    pub settings: Recipe,
}

default_from_clap!(Options);

impl Options {
    pub fn paths(&self) -> Paths {
        Paths::default().writing(cohort_files(&self.out)).writing([truth_path(&self.out)])
    }
}

/// The file that says what was planted in the cohort at `out`.
pub fn truth_path(out: &Path) -> PathBuf {
    out.with_extension("truth.json")
}

/// A cohort whose calls are yet to be drawn.
pub struct Planted {
    pub simulation: Simulation,
    /// What the truth file holds.
    pub truth: Value,
    pub summary: Summary,
}

/// Draws the samples, and chooses the causal variants.
pub fn plant(options: &Options, context: &Context) -> Result<Planted> {
    let (model, design) = options.settings.resolve()?;
    let simulation = Simulation::new(&model, &design, context.seed)?;
    let mut summary = Summary::default();
    let samples = match model.is_quantitative() {
        true => vec![(design.controls, "sample")],
        false => vec![(design.cases, "case"), (design.controls, "control")],
    };
    let sizes = [vec![(design.variants, "variant")], samples].concat();
    sizes.iter().for_each(|(count, noun)| _ = summary.count(&format!("{noun}s"), count));
    summary
        .say(format!("Cohort: {}", Vec::from_iter(sizes.iter().map(|&(count, noun)| counted(count, noun))).join(", ")));
    if model.order() > 0 {
        summary.say(format!(
            "Planted {}: model {}, heritability {:.3}, {}",
            ids(&simulation, simulation.causal()).join(" x "),
            options.settings.model_name(),
            model.heritability(),
            model
                .prevalence()
                .map_or("a quantitative trait".into(), |prevalence| format!("prevalence {prevalence:.3}"))
        ));
    }
    Ok(Planted { truth: truth(options, &model, &simulation, context.seed), simulation, summary })
}

/// Its memory does not grow with the number of variants.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    options.paths().guard()?;
    let format = OutputFormat::of(&options.out)?;
    let Planted { simulation, truth, mut summary } = plant(options, context)?;
    let files = format!("{} and {}", options.out.display(), truth_path(&options.out).display());
    if context.dry_run {
        summary.say(format!("Would write {files}"));
        return Ok(summary);
    }

    let name = Path::new(options.out.file_name().expect("the path has an extension"));
    let staging = Staging::new(tables::folder_of(&options.out), &name.to_string_lossy())?;
    let path = staging.folder().join(name);
    let write = || {
        Output::write(&truth_path(&path), format!("{truth:#}\n"))?;
        write_cohort(&simulation, &path, format, context)
    };
    write().map_err(|error| error.unstaged(&staging))?;
    staging.commit(&[vec![truth_path(name)], format.files(name)].concat(), &[])?;
    summary.say(format!("Wrote {files}"));
    Ok(summary)
}

fn write_cohort(simulation: &Simulation, path: &Path, format: OutputFormat, context: &Context) -> Result<()> {
    let sample = |number| Sample { id: Some(format_compact!("sample{number}")), ..Sample::default() };
    let samples: Vec<Sample> = (1..=simulation.samples()).map(sample).collect();
    let mut writer = Writer::create(path, format, &samples, &simulation.classes())?;
    draw(simulation, context, |block| {
        Ok(block.variants.iter().enumerate().try_for_each(|(i, variant)| writer.write(variant, block.row(i)))?)
    })?;
    Ok(writer.finish()?)
}

/// Hands every variant's calls to `sink`, block by block.
pub fn draw(simulation: &Simulation, context: &Context, mut sink: impl FnMut(&Block) -> Result<()>) -> Result<()> {
    let variants = simulation.variants();
    let length = (BLOCK_BYTES / row_bytes(simulation.samples())).clamp(1, 1 << 15);
    let length = length.next_multiple_of(simulation.block_length());
    context.progress.start("Simulating variants", Some(variants as u64));
    for start in (0..variants).step_by(length) {
        let block = simulation.block(start..variants.min(start + length));
        sink(&block)?;
        context.progress.advance(block.variants.len() as u64);
        context.proceed()?;
    }
    context.progress.finish();
    Ok(())
}

fn ids(simulation: &Simulation, variants: &[VariantIndex]) -> Vec<String> {
    variants.iter().map(|&index| simulation.variant(index).id.into()).collect()
}

fn truth(options: &Options, model: &Model, simulation: &Simulation, seed: u64) -> Value {
    let planted = model.order() > 0;
    json!({
        "format_version": TRUTH_VERSION,
        "model": options.settings.model_name(),
        "causal": ids(simulation, simulation.causal()),
        "maf": model.mafs(),
        "penetrance": (planted && !model.is_quantitative()).then(|| model.table()),
        "means": (planted && model.is_quantitative()).then(|| model.table()),
        "prevalence": model.prevalence().filter(|_| planted),
        "heritability": planted.then(|| model.heritability()),
        "main_effects": ids(simulation, simulation.main_effects()),
        "population": options.settings.fst.map(|_| simulation.populations().collect::<Vec<_>>()),
        "seed": seed,
        "options": options.settings,
    })
}
