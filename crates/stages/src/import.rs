//! The import stage: streams genotypes and trait into one file that is quick to read.

use std::{
    ops::ControlFlow,
    path::{Path, PathBuf},
    time::Instant,
};

use formats::{OutputFormat, SampleOrder, Source, Wanted, Writer};
use genotypes::{Block, row_bytes};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use tables::Staging;

use crate::{
    Context, Error, Forecast, Input, Paths, Result, Summary,
    budget::reading_bytes,
    forecast,
    input::{Chosen, Selection, scratch_near},
    units::{counted, grouped},
};

#[derive(Clone, Debug, Default, clap::Args, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// The file to write: .arrow (packed, and mapped with no copy), .parquet or .bed
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    #[command(flatten)]
    #[serde(flatten)]
    pub input: Input,
}

impl Options {
    pub fn paths(&self) -> Paths {
        Paths::default().reading_input(&self.input).writing(cohort_files(&self.out))
    }
}

/// The files of a cohort that is written to `out`.
pub(crate) fn cohort_files(out: &Path) -> Vec<PathBuf> {
    OutputFormat::of(out).map_or_else(|_| vec![out.to_owned()], |format| format.files(out))
}

/// Leaves out only the samples and variants that the options exclude: a sample without a trait may have another.
pub fn run(options: &Options, context: &Context) -> Result<Summary> {
    let started = Instant::now();
    options.paths().guard()?;
    let format = OutputFormat::of(&options.out)?;
    let source = options.input.open_within(context.memory)?;
    let (chosen, selection) = (Chosen::new(&options.input, &source, false)?, Selection::new(&options.input)?);
    let kept: Vec<usize> = (0..chosen.wanted.len()).filter(|&sample| chosen.wanted[sample]).collect();
    let mut summary = Summary::default();
    summary.say(format!("Samples: {} of {}", grouped(kept.len()), grouped(chosen.wanted.len())));
    summary.count("samples_read", chosen.wanted.len()).count("samples_written", kept.len());

    let name = Path::new(options.out.file_name().expect("the path has an extension"));
    let samples: Vec<_> = kept.iter().map(|&sample| source.samples()[sample].clone()).collect();
    let classes = chosen.classes.select(&kept);
    let order = (kept.len() < chosen.wanted.len()).then(|| SampleOrder::new(kept.iter().copied().map(Some)));
    let write = |folder: &Path, context: &Context| {
        let writer = Writer::create(&folder.join(name), format, &samples, &classes)?;
        copy(&source, &selection, order.as_ref(), writer, context)
    };
    if context.dry_run {
        let opening = started.elapsed().as_secs_f64();
        let scratch = scratch_near(&options.out);
        let folder = tempfile::tempdir_in(scratch).map_err(|error| tables::Error::unwritable(scratch, error))?;
        let seconds = opening + forecast::seconds_of(context, |trial| write(folder.path(), trial).map(drop))?;
        summary.say(format!("Would write {}", options.out.display()));
        summary.extend(Forecast { seconds, memory: 2 * reading_bytes(context) }.summary(context));
        return Ok(summary);
    }
    let staging = Staging::new(tables::folder_of(&options.out), &name.to_string_lossy())?;
    let [read, written] = write(staging.folder(), context).map_err(|error| error.unstaged(&staging))?;
    let absent = selection.review()?;
    if written == 0 {
        return Err(Error::input(format!(
            "--extract, --exclude, --chr and --min-info leave none of the {}",
            counted(read, "variant")
        )));
    }
    staging.commit(&format.files(name), &[])?;

    summary.say(format!("Variants: {} of {}", grouped(written), grouped(read)));
    summary.count("variants_read", read).count("variants_written", written);
    summary.lines.extend(chosen.notes.iter().chain(&source.notes()).chain(&absent).map(|note| format!("Note: {note}")));
    summary.say(format!("Wrote {}", options.out.display()));
    Ok(summary)
}

/// Returns the number of variants read, then written.
fn copy(
    source: &formats::Input,
    selection: &Selection,
    order: Option<&SampleOrder>,
    mut writer: Writer,
    context: &Context,
) -> Result<[usize; 2]> {
    let (mut read, mut written, mut rows, mut outcome) = (0, 0, Vec::new(), Ok(()));
    let mut write_block = |block: &Block| {
        let is_chosen = |variant| selection.chooses(variant) && !selection.is_poorly_imputed(variant);
        let chosen: Vec<usize> = (0..block.variants.len()).filter(|&i| is_chosen(&block.variants[i])).collect();
        let length = row_bytes(order.map_or(block.samples, SampleOrder::samples));
        if let Some(order) = order {
            rows.resize(chosen.len() * length, 0);
            rows.par_chunks_mut(length).zip(&chosen).for_each(|(row, &i)| order.apply(block.row(i), row));
        }
        for (at, &i) in chosen.iter().enumerate() {
            writer.write(
                &block.variants[i],
                if order.is_some() { &rows[at * length..][..length] } else { block.row(i) },
            )?;
        }
        (read, written) = (read + block.variants.len(), written + chosen.len());
        context.progress.advance(block.variants.len() as u64);
        context.proceed()
    };
    context.progress.start("Importing genotypes", source.variant_count().map(|count| count as u64));
    source.read(Wanted::All, &mut |block| {
        outcome = write_block(&block);
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    outcome?;
    writer.finish()?;
    context.progress.finish();
    Ok([read, written])
}
