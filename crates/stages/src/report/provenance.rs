//! What the metadata of a results table says about the study, in the report's terms.

use std::path::Path;

use model::Inflation;
use report::{Attrition, Lambda, Loss, Settings, Study, words::listed};
use serde_json::Value;
use stats::TraitKind;
use tables::{Check, Kind, Metadata, Reason, Searched, Table, Testing};

use super::Extras;
use crate::{
    Result,
    units::{combination_noun, counted, grouped},
};

/// The most rows of a list that are named for being absent.
const MOST_ABSENT: usize = 100;

/// How a results table was made.
pub struct Provenance<'a> {
    path: &'a Path,
    pub metadata: &'a Metadata,
    pub searched: &'a Searched,
    pub testing: &'a Testing,
}

impl<'a> Provenance<'a> {
    pub fn of(results: &'a Table) -> Result<Self> {
        let metadata = results.expect(&[Kind::Results])?;
        let (Some(testing), Some(searched)) = (&metadata.findings.test, &metadata.searched) else {
            return Err(results.error("does not record how it was tested; run test again").into());
        };
        Ok(Self { path: &results.path, metadata, searched, testing })
    }

    /// A study with no rows yet.
    pub fn study(&self, extras: &Extras) -> Study<'a> {
        let Self { path, metadata, searched, testing } = *self;
        let fit = &testing.fit;
        let absent = testing.not_found.iter().flatten().take(MOST_ABSENT).map(|row| format!("Not tested: {row}"));
        let annotation = extras.genes.as_ref().map(|genes| Settings {
            stage: "report".into(),
            values: vec![
                ("genes".into(), genes.display().to_string()),
                ("gene-window".into(), extras.gene_window.to_string()),
            ],
        });
        let stages = metadata.options.iter().filter_map(|(stage, options)| settings(stage, options));
        Study {
            cohort: cohort_name(metadata),
            trait_name: metadata.trait_name.clone(),
            table_name: file_name(path),
            cases: self.is_case_control().then_some(fit.samples[1]),
            order: searched.order,
            space: searched.combinations,
            is_list: self.is_list(),
            alpha: testing.alpha,
            threshold: testing.interaction_threshold,
            permutation_threshold: self.permutation_threshold(),
            lambda: self.lambda(),
            warnings: testing.warnings.iter().map(|warning| sentence(warning)).collect(),
            notes: self.reach().into_iter().chain([self.null_model()]).chain(self.checks()).collect(),
            remarks: metadata.notes.iter().chain(&fit.notes).cloned().chain(absent).collect(),
            duplicates: &fit.duplicates,
            random_sample: testing.qq.iter().copied().map(f64::from).collect(),
            samples: self.samples(),
            variants: self.variants(),
            settings: stages.chain(annotation).collect(),
            ..Study::default()
        }
    }

    pub fn is_case_control(&self) -> bool {
        self.metadata.samples.trait_kind() == TraitKind::CaseControl
    }

    pub fn is_list(&self) -> bool {
        self.testing.not_found.is_some()
    }

    pub fn noun(&self) -> &'static str {
        combination_noun(self.searched.order)
    }

    /// The value of an option, whichever stage took it.
    pub fn option(&self, name: &str) -> Option<String> {
        self.metadata.options.values().find_map(|options| text(options.get(name)?))
    }

    pub fn permutation_threshold(&self) -> Option<f64> {
        self.testing.permutations.as_ref()?.threshold(self.testing.alpha)
    }

    pub fn lambda(&self) -> Option<Lambda> {
        let fit = &self.testing.fit;
        let [before, after] = fit.inflation?.map(|inflation| inflation.full);
        Some(Lambda { before: (fit.structure_check == Check::Done).then_some(before), after })
    }

    pub fn samples(&self) -> Attrition {
        let samples = &self.metadata.samples;
        let used = self.testing.fit.samples.iter().sum();
        let uncovered =
            loss("without a covariate, in the tests", (samples.cases + samples.controls).saturating_sub(used));
        let left_out = samples.left_out.iter().filter_map(|(reason, count)| loss(reason, *count));
        Attrition { used, losses: left_out.chain(uncovered).collect() }
    }

    pub fn variants(&self) -> Attrition {
        let Metadata { variants_read, variants_dropped, .. } = self.metadata;
        let dropped = |reason: Reason| loss(reason.description(), *variants_dropped.get(reason.name())?);
        Attrition {
            used: variants_read.saturating_sub(variants_dropped.values().sum()),
            losses: Reason::ALL.into_iter().filter_map(dropped).collect(),
        }
    }

    /// What was fitted.
    pub fn null_model(&self) -> String {
        let fit = &self.testing.fit;
        let covariates = fit.covariates.iter().enumerate().map(|(at, name)| match fit.fitted.get(at) {
            Some(fitted) => format!("{name} (as {})", fitted.fitted_as),
            None => name.clone(),
        });
        let components = (fit.components > 0).then(|| counted(fit.components, "principal component"));
        let kinship =
            fit.heritability.map(|share| format!("kinship ({:.0}% of the remaining variance)", 100.0 * share));
        let terms = Vec::from_iter(covariates.chain(components).chain(kinship));
        let terms = if terms.is_empty() { "an intercept alone".to_owned() } else { listed(terms) };
        let family = if self.is_case_control() { "logistic" } else { "linear" };
        let background = match fit.structure_check {
            Check::Unrelated => " The data showed no genetic background to fit.",
            _ => "",
        };
        format!("The null model was {family}, with {terms}.{background}")
    }

    /// How far the answer reaches.
    fn reach(&self) -> Vec<String> {
        let (searched, noun) = (self.searched, self.noun());
        let scope = match (&self.testing.not_found, searched.shard) {
            (Some(absent), _) => Some(format!(
                "The {noun}s came from a list. Not found in this cohort: {}.",
                if absent.is_empty() { "none".to_owned() } else { grouped(absent.len()) }
            )),
            (_, Some([number, count @ (2..)])) => Some(format!("This is shard {number} of {count} alone.")),
            _ if searched.evaluated < searched.combinations => Some(format!(
                "The search scored {} of the {}, so it may have missed some.",
                grouped(searched.evaluated),
                counted(searched.combinations, noun)
            )),
            _ if searched.alpha.is_none() => Some(format!(
                "Only the best {noun}s by other scores were tested. To be sure of all, add interaction to --score."
            )),
            _ => None,
        };
        let overflow =
            format!("More {noun}s were significant than --max-significant keeps, so the counts are too low.");
        let filter = searched.variants.max_p.map(|max_p| {
            format!("Only variants with a single-locus p up to {max_p} were searched: a pure interaction may be lost.")
        });
        scope.into_iter().chain(searched.overflowed.then_some(overflow)).chain(filter).collect()
    }

    /// The checks that did not run, and genomic control.
    fn checks(&self) -> Vec<String> {
        let testing = self.testing;
        let checks = [
            ("population structure and relatedness", testing.fit.structure_check),
            ("variants, regions and scales that could fake a hit", testing.phantom_check),
        ];
        let skipped = checks.into_iter().filter(|(_, check)| matches!(check, Check::Off | Check::TooFewVariants));
        let mut notes =
            Vec::from_iter(skipped.map(|(name, check)| format!("The check for {name} {}.", check.description())));
        if testing.genomic_control != Inflation::NONE {
            notes.push(format!("Genomic control divided the checked χ² by {}.", testing.genomic_control));
        }
        if let Some(permutations) = testing.permutations.as_ref().filter(|_| self.permutation_threshold().is_none()) {
            let count = grouped(permutations.interaction.len());
            notes.push(format!("The permutations, {count}, are too few for a threshold at {}.", testing.alpha));
        }
        notes
    }
}

fn loss(reason: &str, count: u64) -> Option<Loss> {
    (count > 0).then(|| Loss { reason: reason.to_owned(), count })
}

/// With a capital and a full stop.
fn sentence(words: &str) -> String {
    let mut letters = words.trim_end_matches('.').chars();
    format!("{}{}.", letters.next().unwrap_or_default().to_uppercase(), letters.as_str())
}

fn file_name(path: impl AsRef<Path>) -> String {
    let path = path.as_ref();
    path.file_name().unwrap_or(path.as_os_str()).to_string_lossy().into_owned()
}

/// The genotype files, as the title of a page names them.
pub fn cohort_name(metadata: &Metadata) -> String {
    match &metadata.genotype_files[..] {
        [] => String::new(),
        [only] => file_name(only),
        [first, others @ ..] => format!("{} and {} more", file_name(first), others.len()),
    }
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
