//! The genotypes and trait that a stage works on, from options to a packed cohort.

pub mod covariates;
mod exposures;
mod held;
mod lent;
mod listed;
mod load;
mod options;
mod relabel;
mod samples;
mod selection;
mod store;

use std::{
    path::{Path, PathBuf},
    sync::{Arc, Mutex, Weak},
};

use formats::Source;
use genotypes::{Cohort, Member, Packer, Sample, Trait};
use stats::TraitKind;
use tables::{Fingerprint, Metadata};

pub use self::{
    covariates::{CovariateOptions, Encoded, Terms},
    lent::{Array, Frame, Lent},
    options::{Input, Layout, Sex, TraitType, Transform},
    samples::summarise_samples,
    selection::{Chromosome, Selection},
    store::packed_bytes,
};
pub(crate) use self::{
    held::hold,
    listed::Listed,
    load::{Counted, distinct},
    relabel::relabelled,
    samples::Chosen,
    store::{heap_bytes, scratch_near},
};
use crate::{Context, Error, Forecast, Result, Summary, units::counted};

/// Genotypes from any source, with their trait. No call need have been read yet.
pub struct Genotypes {
    input: Input,
    /// `None` once everything needed is in memory.
    origin: Option<Origin>,
    samples: Vec<Sample>,
    chosen: Chosen,
    packer: Packer,
    selection: Selection,
    exposures: Vec<exposures::Exposure>,
    resident: Option<Arc<Cohort>>,
    /// The largest cohort that has been loaded and that someone still holds, which can serve again.
    largest: Mutex<Weak<Cohort>>,
    scratch: PathBuf,
}

struct Origin {
    files: Arc<formats::Input>,
    /// The files themselves, or their calls as they were read before.
    source: Arc<dyn Source>,
}

impl Genotypes {
    /// Genotypes that do not fit in memory will go to a temporary file near `out`.
    pub fn open(input: &Input, out: &Path, context: &Context) -> Result<Self> {
        Self::of_files(input, input.open_within(context.memory)?, out)
    }

    pub(crate) fn of_files(input: &Input, files: formats::Input, out: &Path) -> Result<Self> {
        let phenotype = files.phenotype()?;
        let files = Arc::new(files);
        Self::of_held(input, files.clone(), files, phenotype, out)
    }

    /// `source` has the calls of `files`.
    pub(crate) fn of_held(
        input: &Input,
        files: Arc<formats::Input>,
        source: Arc<dyn Source>,
        phenotype: ::samples::Phenotype,
        out: &Path,
    ) -> Result<Self> {
        let chosen = Chosen::of(input, source.samples(), Some(phenotype), true)?;
        Ok(Self {
            input: input.clone(),
            samples: source.samples().to_vec(),
            origin: Some(Origin { files, source }),
            packer: Packer::new(&chosen.classes),
            chosen,
            selection: Selection::new(input)?,
            exposures: Vec::new(),
            resident: None,
            largest: Mutex::default(),
            scratch: scratch_near(out).to_owned(),
        })
    }

    /// A cohort that is packed already, under this trait.
    pub fn of_cohort(cohort: Cohort, classes: Trait) -> Self {
        let samples = samples::tally(&classes, Vec::new());
        Self {
            input: Input::default(),
            origin: None,
            samples: vec![Sample::default(); classes.len()],
            packer: Packer::new(&classes),
            chosen: Chosen {
                wanted: vec![true; classes.len()],
                classes,
                trait_name: String::new(),
                samples,
                notes: Vec::new(),
            },
            selection: Selection::default(),
            resident: Some(cohort.into()),
            exposures: Vec::new(),
            largest: Mutex::default(),
            scratch: std::env::temp_dir(),
        }
    }

    /// The options that these genotypes were opened with.
    pub fn input(&self) -> &Input {
        &self.input
    }

    /// The folder for temporary files.
    pub(crate) fn scratch(&self) -> &Path {
        &self.scratch
    }

    /// Every sample of the files, in their order.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// The class of each of [`Genotypes::samples`]; `None` for one that is left out.
    pub fn classes(&self) -> &Trait {
        &self.chosen.classes
    }

    /// The samples that take part, in the order of a cohort.
    pub fn analysed(&self) -> Vec<&Sample> {
        self.classes().analysed().map(|sample| &self.samples[sample]).collect()
    }

    /// Reads the covariates of these samples.
    pub fn covariates(&self, options: &CovariateOptions) -> Result<Terms> {
        options.read(&self.input, &self.samples, self.classes())
    }

    pub fn kind(&self) -> TraitKind {
        self.chosen.samples.trait_kind()
    }

    /// The number of controls, then of cases.
    pub fn sizes(&self) -> [usize; 2] {
        self.packer.sizes()
    }

    pub fn selection(&self) -> &Selection {
        &self.selection
    }

    /// The samples, the options and the readers' notes so far. It has no fingerprint, which takes a whole pass.
    pub fn metadata(&self) -> Metadata {
        let mut metadata = Metadata {
            genotype_files: self.input.genotypes.iter().map(|path| path.display().to_string()).collect(),
            autosomes: self.selection.autosomes(),
            exposures: self.exposures.iter().map(|exposure| exposure.described.clone()).collect(),
            trait_name: self.chosen.trait_name.clone(),
            samples: self.chosen.samples.clone(),
            notes: self
                .chosen
                .notes
                .iter()
                .cloned()
                .chain(self.origin.iter().flat_map(|origin| origin.files.notes()))
                .collect(),
            ..Metadata::default()
        };
        metadata.record("input", &self.input);
        metadata
    }

    /// Fails unless the table at `path` was made from these genotypes and this trait, as far as can be told from
    /// its numbers of samples and variants and from `variants`, which it gives fingerprints for.
    pub fn check_origin<'a>(
        &self,
        path: &Path,
        metadata: &Metadata,
        variants: impl IntoIterator<Item = (Option<&'a Member>, Fingerprint)>,
    ) -> Result<()> {
        let [theirs, ours] = [&metadata.samples, &self.chosen.samples].map(|samples| match samples.values {
            Some(_) => format!("{} with a quantitative trait", counted(samples.controls, "sample")),
            None => format!("{} and {}", counted(samples.cases, "case"), counted(samples.controls, "control")),
        });
        let count = self.variant_count().map(|count| count as u64);
        let differing = |(member, fingerprint): (Option<&Member>, _)| match member {
            None => Some("it has variants that the genotypes lack".to_owned()),
            Some(member) => (Fingerprint::of([&member.counts]) != fingerprint)
                .then(|| format!("the genotype counts of {} differ", member.variant.id)),
        };
        let difference = if theirs != ours {
            Some(format!("it had {theirs}, and these have {ours}"))
        } else if metadata.samples.values != self.chosen.samples.values {
            Some("the trait had other values".to_owned())
        } else if let Some(count) = count.filter(|&count| count != metadata.variants_read) {
            Some(format!("it had {}, and these have {count}", counted(metadata.variants_read, "variant")))
        } else {
            variants.into_iter().find_map(differing)
        };
        let Some(difference) = difference else { return Ok(()) };
        let advice =
            "Give both stages the same genotype files, in the same order, and the same trait and sample options";
        Err(Error::file(path, format!("was made from other genotypes or another trait: {difference}. {advice}")))
    }

    /// What a stage that goes through every variant would do.
    pub fn dry_run(&self, verb: &str, out: &Path, forecast: Forecast, context: &Context) -> Summary {
        let variants = self.variant_count().map_or("the variants".to_owned(), |count| counted(count, "variant"));
        let mut summary = summarise_samples(&self.metadata());
        summary.say(format!("Would {verb} {variants} and write {}", out.display())).extend(forecast.summary(context));
        summary
    }

    /// Unmaps the files, which would otherwise count as the process's memory all through a search.
    pub(crate) fn close(&mut self) {
        self.chosen.notes.extend(self.origin.take().iter().flat_map(|origin| origin.files.notes()));
    }

    /// The number of variants, where that is known without a pass over them.
    pub(crate) fn variant_count(&self) -> Option<usize> {
        let held = self.resident.as_ref().map(|cohort| self.variants_of(cohort).len());
        held.or_else(|| self.origin.as_ref()?.source.variant_count())
    }

    fn source(&self) -> &dyn Source {
        &*self.origin.as_ref().expect("the files are read only before they are closed").source
    }
}
