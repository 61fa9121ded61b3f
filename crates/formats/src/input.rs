//! One cohort from one or several genotype files.

use std::{
    borrow::Cow,
    ops::ControlFlow,
    path::{Path, PathBuf},
    sync::OnceLock,
};

use genotypes::{Block, MOST_SAMPLES, MOST_VARIANTS, Sample, Variant, VariantIndex, format_compact, row_bytes};
use rayon::prelude::*;

use crate::{
    Phenotype, ReadOptions, Result, SampleOrder, Source, Wanted, detect,
    error::fail,
    file::RELEASE_AFTER,
    reader::{Pass, Reader, Rule, Selection, Stop, Tally},
    samples::Roster,
};

/// Open genotype files. Their variants follow one another in the order given, and their samples are matched by ID.
pub struct Input {
    parts: Vec<Part>,
    roster: Roster,
    options: ReadOptions,
    tally: Tally,
}

struct Part {
    reader: Box<dyn Reader>,
    /// `None` where the file has the cohort's samples in the cohort's order.
    order: Option<SampleOrder>,
    /// The number of variants, from the format or from an earlier pass.
    count: OnceLock<usize>,
}

impl Input {
    /// Opens files, folders of Parquet or Arrow files, or PLINK prefixes. There must be at least one.
    pub fn open(paths: &[impl AsRef<Path>], options: &ReadOptions) -> Result<Self> {
        let paths: Vec<PathBuf> = paths.iter().map(|path| path.as_ref().to_owned()).collect();
        let (mut roster, mut files) = (Roster::default(), Vec::new());
        detect::open(&paths, options, |mut reader| {
            files.push((roster.unite(reader.roster())?, reader));
            Ok(())
        })?;
        let (samples, mut parts) = (roster.samples.len(), Vec::new());
        for (rows, mut reader) in files {
            let (path, own) = (&reader.roster().path.clone(), reader.roster().samples.len());
            if own < samples {
                roster.notes.push(format!(
                    "samples absent from {}, whose calls there are missing: {}",
                    path.display(),
                    samples - own
                ));
            }
            let row = |at: usize| rows.as_ref().map_or((at < own).then_some(at), |rows| *rows.get(at)?);
            let order = (rows.is_some() || own < samples).then(|| SampleOrder::new((0..samples).map(row)));
            parts.push(Part { count: reader.variant_count().map(OnceLock::from).unwrap_or_default(), reader, order });
        }
        check_size(&roster.path, samples, parts.iter().filter_map(|part| part.count.get()).sum())?;
        Ok(Self { parts, roster, options: options.clone(), tally: Tally::default() })
    }

    /// The trait, from `pheno` or else from the genotype files. It is not constant.
    pub fn phenotype(&self) -> Result<Phenotype> {
        Phenotype::read(&self.roster, &self.options)
    }

    /// Whether a trait was asked for or the genotype files seem to hold one. `import` can do without.
    pub fn has_phenotype(&self) -> bool {
        Phenotype::is_given(&self.roster, &self.options)
    }

    /// Lines for the summary: the columns left out and, after [`Source::read`], how many calls a rule made missing.
    pub fn notes(&self) -> Vec<String> {
        self.roster.notes.iter().cloned().chain(self.tally.notes()).collect()
    }

    fn read_parts(
        &self,
        wanted: Wanted<'_>,
        tally: &Tally,
        sink: &mut (dyn FnMut(Block<'_>) -> ControlFlow<()> + Send),
    ) -> Result<(), Stop> {
        let samples = self.roster.samples.len();
        let mut offset = 0;
        for part in &self.parts {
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
                check_size(&self.roster.path, samples, first + variants.len())?;
                let is_pooled = |variant: &&Variant| variant.allele.as_ref().is_some_and(|allele| allele.contains(','));
                tally.add(Rule::Multiallelic, variants.iter().filter(is_pooled).count());
                tally.add(Rule::Unnamed, name_unnamed(&mut variants, first));
                let rows = part.order.as_ref().map(|order| rearranged(order, &rows, variants.len())).unwrap_or(rows);
                match sink(Block { first: VariantIndex(first as u32), variants, samples, rows }) {
                    ControlFlow::Continue(()) => Ok(()),
                    ControlFlow::Break(()) => Err(Stop::Satisfied),
                }
            };
            let count = part.reader.read(&mut Pass { selection, tally, sink: &mut forward })?;
            part.reader.release();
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
        let tally = Tally::default();
        let outcome = self.read_parts(wanted, &tally, sink);
        self.tally.keep_most(&tally);
        match outcome {
            Ok(()) | Err(Stop::Satisfied) => Ok(()),
            Err(Stop::Failed(error)) => Err(error),
        }
    }
}

fn check_size(path: &Path, samples: usize, variants: usize) -> Result<()> {
    for (count, most, what) in [(samples, MOST_SAMPLES, "samples"), (variants, MOST_VARIANTS as usize, "variants")] {
        if count > most {
            fail!(path, "the cohort has more than {most} {what}, which is the limit; export a part of it");
        }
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
        let fault = |samples, variants| check_size(Path::new("c.bed"), samples, variants).err().map(|e| e.message);
        assert_eq!(fault(16_777_216, 268_435_456), None);
        assert!(fault(16_777_217, 1).unwrap().contains("16777216 samples"));
        assert!(fault(1, 268_435_457).unwrap().contains("268435456 variants"));
    }
}
