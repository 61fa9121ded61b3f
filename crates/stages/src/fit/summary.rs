//! What was fitted, in words.

use stats::TraitKind;
use tables::{Check, Fit};

use crate::{
    Summary,
    units::{counted, grouped},
};

/// The most sets of duplicates that are named.
const NAMED: usize = 5;

pub fn summarise(fit: &Fit, kind: TraitKind) -> Summary {
    let mut summary = Summary::default();
    let family = if kind == TraitKind::Quantitative { "linear" } else { "logistic" };
    let samples = fit.samples[0] + fit.samples[1];
    let background = match fit.structure_check {
        Check::Done => format!("a genetic background of {}", background(fit)),
        Check::Off => "no genetic background was sought".to_owned(),
        Check::TooFewVariants => "too few variants to show a genetic background".to_owned(),
        Check::Unrelated | Check::NoHits => "the data show no genetic background".to_owned(),
    };
    summary.say(format!("Null model: {family}, on {}; {background}", counted(samples, "sample")));
    summary.count("samples_tested", samples).count("components", fit.components);
    summary.count("heritability", fit.heritability);
    if !fit.covariates.is_empty() {
        let described = |at: usize| match fit.fitted.get(at) {
            Some(fitted) => format!("{} as {}", fit.covariates[at], fitted.fitted_as),
            None => fit.covariates[at].clone(),
        };
        summary.say(format!("Covariates: {}", Vec::from_iter((0..fit.covariates.len()).map(described)).join(", ")));
    }
    summary.lines.extend_from_slice(&fit.notes);

    if let Some([before, after]) = fit.inflation.map(|inflation| inflation.map(|lambda| lambda.full)) {
        summary.count("lambda_before", before).count("lambda", after).say(match fit.structure_check {
            Check::Done => format!("Inflation: λ = {before:.2} before the background, and {after:.2} after"),
            _ => format!("Inflation: λ = {after:.2}"),
        });
    }
    if !fit.duplicates.is_empty() {
        let mut sets = Vec::from_iter(fit.duplicates.iter().take(NAMED).map(|set| set.join(" = ")));
        if fit.duplicates.len() > NAMED {
            sets.push(format!("and {} more, which the table's metadata lists", grouped(fit.duplicates.len() - NAMED)));
        }
        let advice = "Unless they are twins or clones, leave out all but one of each with --remove";
        summary.say(format!("Warning: duplicated samples, with the same genotypes: {}. {advice}", sets.join("; ")));
        summary.count("duplicates", &fit.duplicates);
    }
    summary
}

fn background(fit: &Fit) -> String {
    let components = (fit.components > 0).then(|| counted(fit.components, "principal component"));
    let kinship = fit.heritability.map(|share| format!("kinship ({:.0}% of the variance left)", 100.0 * share));
    Vec::from_iter(components.into_iter().chain(kinship)).join(" and ")
}
