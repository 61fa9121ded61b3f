//! What the metadata of a results table says about the study, in the report's terms.

use std::path::Path;

use report::{Attrition, Loss, Settings, Study};
use serde_json::Value;
use tables::{Check, Metadata, Reason, Searched, Table, Testing};

use crate::{
    Result,
    units::{combination_noun, counted, grouped},
};

/// A study with no rows yet.
pub fn study(results: &Table, metadata: &Metadata) -> Result<Study<'static>> {
    let (Some(testing), Some(searched)) = (&metadata.findings.test, &metadata.searched) else {
        return Err(results.error("does not record how it was tested; run test again").into());
    };
    let [controls, cases] = testing.fit.samples;
    let loss = |reason: &str, count: u64| (count > 0).then(|| Loss { reason: reason.to_owned(), count });

    let uncovered = (metadata.samples.cases + metadata.samples.controls).saturating_sub(cases + controls);
    let left_out = metadata.samples.left_out.iter().filter_map(|(reason, count)| loss(reason, *count));
    let samples = left_out.chain(loss("without a covariate, in the tests", uncovered)).collect();
    let dropped = |reason: Reason| loss(reason.description(), *metadata.variants_dropped.get(reason.name())?);
    let kept = metadata.variants_read.saturating_sub(metadata.variants_dropped.values().sum());

    Ok(Study {
        title: title(metadata),
        cases,
        controls,
        order: searched.order,
        space: searched.combinations,
        alpha: testing.alpha,
        threshold: (searched.combinations > 0).then_some(testing.interaction_threshold),
        notes: caveats(searched, testing),
        remarks: metadata.notes.clone(),
        random_sample: testing.qq.iter().copied().map(f64::from).collect(),
        samples: Attrition { used: cases + controls, losses: samples },
        variants: Attrition { used: kept, losses: Reason::ALL.into_iter().filter_map(dropped).collect() },
        settings: metadata.options.iter().filter_map(|(stage, options)| settings(stage, options)).collect(),
        ..Study::default()
    })
}

fn title(metadata: &Metadata) -> String {
    let files = &metadata.genotype_files;
    let first =
        files.first().map(|path| Path::new(path).file_name().map_or(path.into(), |name| name.to_string_lossy()));
    let others = if files.len() > 1 { format!(" and {} more", files.len() - 1) } else { String::new() };
    format!("{}{others} · trait: {}", first.unwrap_or_default(), metadata.trait_name)
}

/// How far the answer reaches.
fn caveats(searched: &Searched, testing: &Testing) -> Vec<String> {
    let noun = combination_noun(searched.order);
    let mut notes = Vec::new();
    match (&testing.not_found, searched.shard) {
        (Some(absent), _) => notes.push(format!(
            "The {noun}s came from a list, and the threshold corrects for its length. {} of them could not be found.",
            grouped(absent.len())
        )),
        (_, Some([number, count @ (2..)])) => notes.push(format!("This is shard {number} of {count} alone.")),
        _ if searched.evaluated < searched.combinations => notes.push(format!(
            "The search scored {} of the {}, so it may have missed some.",
            grouped(searched.evaluated),
            counted(searched.combinations, noun)
        )),
        _ if searched.alpha.is_none() => notes.push(format!(
            "Only the best {noun}s by other scores were tested. To be sure of all, add interaction to --score."
        )),
        _ => {}
    }
    if searched.overflowed {
        notes.push(format!("More {noun}s were significant than --max-significant keeps, so the counts are too low."));
    }
    if let Some(max_p) = searched.variants.max_p {
        notes.push(format!(
            "Only variants with a single-locus p of at most {max_p} were searched, which can miss a pure interaction."
        ));
    }
    if !testing.fit.covariates.is_empty() {
        notes.push(format!(
            "The tests are adjusted for {}; the cells' odds ratios are not.",
            testing.fit.covariates.join(", ")
        ));
    }
    let checks =
        [("a tagged third variant", testing.phantom_check), ("population structure", testing.fit.structure_check)];
    let checks = checks.into_iter().filter(|(_, check)| *check != Check::NoHits);
    let checks: Vec<String> =
        checks.map(|(name, check)| format!("The check for {name} {}.", check.description())).collect();
    notes.extend((!checks.is_empty()).then(|| checks.join(" ")));
    notes
}

/// The options of a stage that have a value.
fn settings(stage: &str, options: &Value) -> Option<Settings> {
    let values: Vec<_> =
        options.as_object()?.iter().filter_map(|(name, value)| Some((name.clone(), text(value)?))).collect();
    (!values.is_empty()).then(|| Settings { stage: stage.to_owned(), values })
}

fn text(value: &Value) -> Option<String> {
    match value {
        Value::Null | Value::Bool(false) => None,
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => items.iter().filter_map(text).reduce(|list, item| list + ", " + &item),
        other => Some(other.to_string()),
    }
}
