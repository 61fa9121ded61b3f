//! One cohort from one or several genotype files.

use std::{
    borrow::Cow,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use genotypes::{Block, MOST_VARIANTS, Sample, Variant, VariantIndex, format_compact, row_bytes};
use rayon::prelude::*;
use samples::{
    Phenotype, Result, Roster, check_sample_count,
    error::{fail, quote},
    file::RELEASE_AFTER,
};

use crate::{
    calls::{Rule, Rules},
    detect,
    options::ReadOptions,
    order::SampleOrder,
    overlap::Overlap,
    reader::{Pass, Reader, Selection, Stop},
    source::{Source, Wanted},
};

/// Open genotype files. Their variants follow one another in the order given, and their samples are matched by ID.
pub struct Input {
    parts: Vec<Part>,
    roster: Roster,
    options: ReadOptions,
    /// How often each rule applied in the widest pass.
    applied: Rules,
}

struct Part {
    path: PathBuf,
    reader: Box<dyn Reader>,
    /// `None` where the file has the cohort's samples in the cohort's order.
    order: Option<SampleOrder>,
    /// The number of variants, from the format or from an earlier pass.
    count: OnceLock<usize>,
    names_all_samples: bool,
}

impl Input {
    /// Opens files, folders of Parquet or Arrow files, or PLINK prefixes. There must be at least one.
    pub fn open(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        let paths: Vec<PathBuf> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let mut roster = Roster::default();
        let mut files = Vec::new();
        detect::open(&paths, options, |mut reader| {
            files.push((roster.unite(reader.roster())?, reader));
            check_sample_count(&roster.path, roster.samples.len())
        })?;
        let samples = roster.samples.len();
        let mut parts = Vec::new();
        for (rows, mut reader) in files {
            let path = reader.roster().path.clone();
            let own = reader.roster().samples.len();
            if own < samples {
                let absent = samples - own;
                roster
                    .notes
                    .push(format!("samples absent from {}, whose calls there are missing: {absent}", path.display()));
            }
            let row = |at: usize| rows.as_ref().map_or((at < own).then_some(at), |rows| *rows.get(at)?);
            let order = (rows.is_some() || own < samples).then(|| SampleOrder::new((0..samples).map(row)));
            let count = reader.variant_count().map(OnceLock::from).unwrap_or_default();
            let names_all_samples = own == samples && reader.roster().samples[0].id.is_some();
            parts.push(Part { path, reader, order, count, names_all_samples });
        }
        check_variant_count(&roster.path, parts.iter().filter_map(|part| part.count.get()).sum())?;
        Ok(Self { parts, roster, options: options.clone(), applied: Rules::default() })
    }

    /// The trait, from `pheno` or else from the genotype files. It is not constant.
    pub fn phenotype(&self) -> Result<Phenotype> {
        Phenotype::read(&self.roster, &self.options.traits)
    }

    /// The samples, with any other columns that the files have for them.
    pub fn roster(&self) -> &Roster {
        &self.roster
    }

    /// Whether a trait was asked for or the genotype files seem to hold one. `import` can do without.
    pub fn has_phenotype(&self) -> bool {
        Phenotype::is_given(&self.roster, &self.options.traits)
    }

    /// Lines for the summary: the columns left out and, after [`Source::read`], how many calls a rule made missing.
    pub fn notes(&self) -> Vec<String> {
        self.roster.notes.iter().cloned().chain(self.applied.notes()).collect()
    }

    /// Fails if the files may be batches of samples, whose variants would otherwise be read once for each.
    fn count_repeated(&self, variants: &[Variant], file: usize, overlap: &mut Overlap) -> Result<usize> {
        let part = &self.parts[file];
        let mut count = 0;
        for variant in variants {
            let Some(earlier) = overlap.meet(variant, file).map(|earlier| &self.parts[earlier]) else { continue };
            if !(part.names_all_samples && earlier.names_all_samples) {
                fail!(
                    &part.path,
                    "variant {} is also in {}, and the files do not name the same samples; \
                     merge them first, as with bcftools merge or plink --bmerge",
                    quote(&variant.id),
                    earlier.path.display()
                );
            }
            count += 1;
        }
        Ok(count)
    }

    fn read_parts(
        &self,
        wanted: Wanted<'_>,
        rules: &Rules,
        sink: &mut (dyn FnMut(Block<'_>) -> ControlFlow<()> + Send),
    ) -> Result<(), Stop> {
        let samples = self.roster.samples.len();
        let mut offset = 0;
        let mut overlap = Overlap::default();
        for (file, part) in self.parts.iter().enumerate() {
            let selection = Selection { wanted, offset };
            if selection.ends_before(0) {
                break;
            }
            let unwanted =
                |&&count: &&usize| matches!(wanted, Wanted::Only(_)) && selection.within(0..count).is_empty();
            if let Some(count) = part.count.get().filter(unwanted) {
                offset += count;
                continue;
            }
            let mut released = 0;
            let mut forward = |first: usize, mut variants: Vec<Variant>, rows: Cow<'_, [u8]>| {
                if (first - released) * row_bytes(samples) > RELEASE_AFTER {
                    part.reader.release();
                    released = first;
                }
                let first = offset + first;
                check_variant_count(&part.path, first + variants.len())?;
                if self.parts.len() > 1 {
                    rules.count(Rule::Repeated, self.count_repeated(&variants, file, &mut overlap)?);
                }
                let is_pooled = |variant: &&Variant| variant.allele.as_ref().is_some_and(|allele| allele.contains(','));
                rules.count(Rule::Multiallelic, variants.iter().filter(is_pooled).count());
                rules.count(Rule::Unnamed, name_unnamed(&mut variants, first));
                let rows = part.order.as_ref().map(|order| rearranged(order, &rows, variants.len())).unwrap_or(rows);
                match sink(Block { first: VariantIndex(first as u32), variants, samples, rows }) {
                    ControlFlow::Continue(()) => Ok(()),
                    ControlFlow::Break(()) => Err(Stop::Satisfied),
                }
            };
            let count = part.reader.read(&mut Pass { selection, rules, sink: &mut forward })?;
            part.reader.release();
            if matches!(wanted, Wanted::All) {
                rules.check_coding(&part.path)?;
            }
            offset += part.count.get_or_init(|| count);
        }
        Ok(())
    }
}

impl Source for Input {
    fn samples(&self) -> &[Sample] {
        &self.roster.samples
    }

    fn variant_count(&self) -> Option<usize> {
        self.parts.iter().map(|part| part.count.get()).sum()
    }

    fn read(&self, wanted: Wanted<'_>, sink: &mut (dyn FnMut(Block<'_>) -> ControlFlow<()> + Send)) -> Result<()> {
        let rules = Rules::new(self.options.threshold);
        let outcome = self.read_parts(wanted, &rules, sink);
        self.applied.keep_most(&rules);
        match outcome {
            Ok(()) | Err(Stop::Satisfied) => Ok(()),
            Err(Stop::Failed(error)) => Err(error),
        }
    }
}

fn check_variant_count(path: &Path, count: usize) -> Result<()> {
    if count > MOST_VARIANTS as usize {
        fail!(path, "the cohort has more than {MOST_VARIANTS} variants, which is the limit; export a part of it");
    }
    Ok(())
}

fn rearranged(order: &SampleOrder, rows: &[u8], variants: usize) -> Cow<'static, [u8]> {
    let length = row_bytes(order.samples());
    let mut out = vec![0; variants * length];
    out.par_chunks_mut(length).zip(rows.par_chunks(rows.len() / variants)).for_each(|(out, row)| order.apply(row, out));
    out.into()
}

/// Names variants without an ID `CHROM:POS:REF:ALT`, or by their index where they have no place. Returns how many.
fn name_unnamed(variants: &mut [Variant], first: usize) -> usize {
    let mut named = 0;
    for (i, variant) in variants.iter_mut().enumerate().filter(|(_, variant)| matches!(&*variant.id, "" | ".")) {
        variant.id = match (&variant.chrom, variant.pos, &variant.other_allele, &variant.allele) {
            (Some(chrom), Some(pos), Some(other), Some(allele)) => format_compact!("{chrom}:{pos}:{other}:{allele}"),
            (Some(chrom), Some(pos), ..) => format_compact!("{chrom}:{pos}"),
            _ => format_compact!("variant{}", first + i),
        };
        named += 1;
    }
    named
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cohort_is_refused_just_past_each_limit() {
        let path = Path::new("c.bed");
        assert!(check_sample_count(path, 16_777_216).is_ok() && check_variant_count(path, 268_435_456).is_ok());
        assert!(check_sample_count(path, 16_777_217).is_err() && check_variant_count(path, 268_435_457).is_err());
    }
}
