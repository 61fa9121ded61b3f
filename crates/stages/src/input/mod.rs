//! The genotypes and trait that a stage works on, from options to a packed cohort.

pub mod covariates;
mod listed;
mod load;
mod options;
mod samples;
mod selection;
mod store;

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use formats::Source;
use genotypes::{Cohort, Member, Packer, Sample, Trait};
use tables::{Fingerprint, Metadata};

pub use self::{
    covariates::{CovariateOptions, Terms},
    options::{Input, Layout, Sex, TraitType, Transform},
    samples::summarise_samples,
    selection::{Chromosome, Selection},
};
pub(crate) use self::{
    listed::Listed,
    load::Counted,
    samples::Chosen,
    store::{Store, heap_bytes, packed_bytes},
};
use crate::{Error, Result, Summary, units::counted};

/// Open genotype files with their trait. No call has been read yet.
pub struct Genotypes {
    input: Input,
    /// `None` once everything needed is in memory.
    source: Option<formats::Input>,
    samples: Vec<Sample>,
    chosen: Chosen,
    packer: Packer,
    selection: Selection,
    resident: Option<Arc<Cohort>>,
    scratch: PathBuf,
}

impl Genotypes {
    /// Genotypes that do not fit in memory will go to a temporary file near `out`, because the system's temporary
    /// folder is often memory itself.
    pub fn open(input: &Input, out: &Path) -> Result<Self> {
        let source = open_source(input)?;
        let chosen = Chosen::new(input, &source, true)?;
        Ok(Self {
            input: input.clone(),
            samples: source.samples().to_vec(),
            source: Some(source),
            packer: Packer::new(&chosen.classes),
            chosen,
            selection: Selection::new(input)?,
            resident: None,
            scratch: out.ancestors().find(|folder| folder.is_dir()).unwrap_or(Path::new(".")).to_owned(),
        })
    }

    /// Every sample of the files, in their order.
    pub fn samples(&self) -> &[Sample] {
        &self.samples
    }

    /// The class of each of [`Genotypes::samples`]; `None` for one that is left out.
    pub fn classes(&self) -> &Trait {
        &self.chosen.classes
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
            trait_name: self.chosen.trait_name.clone(),
            samples: self.chosen.samples.clone(),
            notes: self.chosen.notes.iter().cloned().chain(self.source.iter().flat_map(|s| s.notes())).collect(),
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
        let classes =
            |[controls, cases]: [u64; 2]| format!("{} and {}", counted(cases, "case"), counted(controls, "control"));
        let (theirs, ours) =
            ([metadata.samples.controls, metadata.samples.cases], self.sizes().map(|size| size as u64));
        let count = self.resident.as_ref().map(|cohort| cohort.members().len());
        let count = count.or_else(|| self.source.as_ref()?.variant_count()).map(|count| count as u64);
        let differing = |(member, fingerprint): (Option<&Member>, _)| match member {
            None => Some("it has variants that the genotypes lack".to_owned()),
            Some(member) => (Fingerprint::of([&member.counts]) != fingerprint)
                .then(|| format!("the genotype counts of {} differ", member.variant.id)),
        };
        let difference = if theirs != ours {
            Some(format!("it had {}, and these have {}", classes(theirs), classes(ours)))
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

    /// What a stage that only streams would do.
    pub fn dry_run(&self, verb: &str, out: &Path) -> Summary {
        let count = self.source.as_ref().and_then(Source::variant_count);
        let variants = count.map_or("the variants".to_owned(), |count| counted(count, "variant"));
        let mut summary = summarise_samples(&self.metadata());
        summary.say(format!("Would {verb} {variants} and write {}", out.display()));
        summary
    }

    /// Unmaps the files, which would otherwise count as the process's memory all through a search.
    pub(crate) fn close(&mut self) {
        self.chosen.notes.extend(self.source.take().iter().flat_map(formats::Input::notes));
    }

    fn source(&self) -> &formats::Input {
        self.source.as_ref().expect("the files are read only before they are closed")
    }
}

pub(crate) fn open_source(input: &Input) -> Result<formats::Input> {
    if input.genotypes.is_empty() {
        return Err(Error::usage("no genotype file is given"));
    }
    Ok(formats::Input::open(&input.genotypes, &input.read_options())?)
}
