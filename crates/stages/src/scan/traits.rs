//! A scan of several traits: a folder for each, one table of all findings, and an index page.

use std::{path::Path, sync::Arc};

use ::report::{Index, IndexedFinding, IndexedTrait};
use samples::Phenotype;
use tables::{Findings, Kind, Metadata, Output, Reader, Staging, TraitFindings};

use super::{FINDINGS, Options, REPORT, file_names, scan_into};
use crate::{
    Context, Error, Genotypes, Result, Summary,
    input::{hold, scratch_near},
    report::NETWORK_FILES,
    units::{counted, grouped},
};

pub(super) const SHARED_FILES: [&str; 2] = [FINDINGS, "index.html"];

/// The traits that `--trait` names, if they are several or `all`.
pub(super) fn several(options: &Options, files: &formats::Input) -> Result<Option<Vec<Phenotype>>> {
    let covariates = &options.analysis.model.covariates;
    let spared = [&covariates.env[..], &covariates.covar_name].concat();
    Ok(Phenotype::read_several(files.roster(), &options.input.trait_options(), &spared)?)
}

pub(super) fn run(
    options: &Options,
    files: formats::Input,
    traits: Vec<Phenotype>,
    context: &Context,
) -> Result<Summary> {
    if options.analysis.model.null_model.is_some() {
        return Err(Error::usage("a null model is of one trait; leave out --null-model, or name one --trait"));
    }
    let folders = folder_names(&traits);
    let own = Vec::from_iter(traits.iter().zip(&folders).map(|(of, folder)| options.of_trait(&of.name, folder)));
    own.iter().try_for_each(|own| own.paths().guard())?;
    let files = Arc::new(files);
    let source = hold(files.clone(), scratch_near(&options.out), context)?;
    let open =
        |own: &Options, phenotype| Genotypes::of_held(&own.input, files.clone(), source.clone(), phenotype, &own.out);
    // A fault in the last trait must not wait for the scans of all the others.
    for (own, phenotype) in own.iter().zip(&traits) {
        own.analysis.check_trait(open(own, phenotype.clone())?.kind())?;
    }

    let staging = (!context.dry_run).then(|| Staging::new(&options.out, "scan")).transpose()?;
    let mut summary = Summary::default();
    let mut found = Vec::new();
    for (at, (own, phenotype)) in own.iter().zip(traits).enumerate() {
        let name = phenotype.name.clone();
        context.progress.note(&format!("Trait {} of {}: {name}", at + 1, folders.len()));
        let said = scan_into(open(own, phenotype)?, own, context)?;
        summary.say(format!("{name}:")).lines.extend(said.lines.iter().map(|line| format!("  {line}")));
        summary.counts.entry("traits").or_insert_with(|| serde_json::json!({}))[&name] = said.counts.into();
        if !context.dry_run {
            found.push(TraitFindings::read(&own.out.join(Kind::Results.file_name()))?);
        }
    }
    let Some(staging) = staging else { return Ok(summary) };

    let metadata = Metadata {
        kind: Kind::Study,
        findings: Findings { trait_folders: folders.clone(), ..Default::default() },
        ..Default::default()
    };
    let table = TraitFindings::table(&found, metadata);
    let index = index(options, &found, &folders, &table)?;
    table.write(&staging.folder().join(FINDINGS)).map_err(|error| staging.explain(error))?;
    Output::write(&staging.folder().join(SHARED_FILES[1]), ::report::index(&index))?;
    remove_earlier(&options.out, &folders)?;
    let single = file_names();
    staging.commit(&SHARED_FILES, &Vec::from_iter(single.iter().map(String::as_str).chain(NETWORK_FILES)))?;

    let passing = index.findings.iter().filter(|finding| finding.passes_across_traits).count();
    let (count, traits) = (grouped(table.len()), counted(folders.len(), "trait"));
    summary
        .say(format!("Findings: {count} in {traits}, of which {} pass the correction across traits", grouped(passing)));
    summary.count("findings", table.len()).count("findings_across_traits", passing);
    summary.say(format!("Wrote {} and a folder for each trait to {}", SHARED_FILES.join(", "), options.out.display()));
    Ok(summary)
}

impl Options {
    fn of_trait(&self, name: &str, folder: &str) -> Self {
        let mut own = self.clone();
        own.input.trait_column = Some(name.to_owned());
        let folders = own.report.networks.iter_mut().chain(&mut own.report.figures).chain([&mut own.out]);
        folders.for_each(|path| path.push(folder));
        own
    }
}

/// Each trait's name, with what no file system would take replaced, and a number where two would then be alike.
fn folder_names(traits: &[Phenotype]) -> Vec<String> {
    const LONGEST: usize = 60;
    let mut folders: Vec<String> = Vec::new();
    for phenotype in traits {
        let safe = phenotype.name.chars().map(|c| if c.is_alphanumeric() || c == '-' { c } else { '_' });
        let safe = String::from_iter(safe.take(LONGEST));
        let is_free =
            |name: &String| !name.is_empty() && folders.iter().all(|taken| taken.to_lowercase() != name.to_lowercase());
        let mut choices = [safe.clone()].into_iter().chain((2..).map(|number| format!("{safe}_{number}")));
        folders.extend(choices.find(is_free));
    }
    folders
}

/// Removes the scans of an earlier run's traits, other than those in the `kept` folders.
pub(super) fn remove_earlier(out: &Path, kept: &[String]) -> Result<()> {
    let Some(metadata) = Reader::open(&out.join(FINDINGS)).ok().and_then(|reader| reader.head.metadata) else {
        return Ok(());
    };
    let is_stale =
        |folder: &&String| !kept.contains(folder) && !folder.is_empty() && !folder.contains(['/', '\\', '.']);
    for folder in metadata.findings.trait_folders.iter().filter(is_stale).map(|folder| out.join(folder)) {
        file_names().iter().try_for_each(|name| tables::remove(&folder.join(name)))?;
        // It stays if the user has put anything else there.
        let _ = std::fs::remove_dir(folder);
    }
    Ok(SHARED_FILES.iter().try_for_each(|name| tables::remove(&out.join(name)))?)
}

fn index(options: &Options, found: &[TraitFindings], folders: &[String], table: &tables::Table) -> Result<Index> {
    let of_trait = |(found, folder): (&TraitFindings, &String)| IndexedTrait {
        name: found.name.clone(),
        report: format!("{folder}/{REPORT}"),
        samples: found.testing.fit.samples.iter().sum(),
        lambda: found.testing.fit.inflation.map(|[_, after]| after.full),
        findings: found.rows.num_rows(),
    };
    let ids = (1..=options.analysis.score.order).map(|member| table.texts(&format!("id_{member}")));
    let ids: Vec<_> = ids.collect::<Result<_, _>>()?;
    let names = table.texts("trait")?;
    let checked = table.floats("checked_neglog10p")?;
    let passes = table.flags("passes_across_traits")?;
    let finding = |row: usize| IndexedFinding {
        trait_name: names.value(row).to_owned(),
        members: ids.iter().map(|ids| ids.value(row).to_owned()).collect(),
        checked_neglog10p: checked.value(row),
        passes_across_traits: passes.value(row),
    };
    let files = options.input.genotypes.iter().map(|path| path.file_name().unwrap_or_default().to_string_lossy());
    Ok(Index {
        cohort: Vec::from_iter(files).join(", "),
        traits: found.iter().zip(folders).map(of_trait).collect(),
        findings: (0..table.len()).map(finding).collect(),
    })
}
