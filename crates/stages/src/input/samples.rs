//! Which samples take part: those with a known trait that `--keep`, `--remove` and `--sex` leave.

use formats::Source;
use genotypes::{Sample, Trait};
use samples::{Phenotype, lack_of_variation, listed_samples};
use stats::normal_ranks;
use tables::{Fingerprint, Metadata, Samples};

use super::{Input, Sex, Transform};
use crate::{
    Error, Result, Summary,
    units::{counted, grouped},
};

/// The trait, and the samples that the options choose.
pub struct Chosen {
    /// `None` for a sample that is left out.
    pub classes: Trait,
    /// Whether the options leave each sample in, whatever its trait.
    pub wanted: Vec<bool>,
    pub trait_name: String,
    pub samples: Samples,
    pub notes: Vec<String>,
}

impl Chosen {
    /// Unless `needs_trait`, files without a trait give one that is unknown for every sample, and a trait is left
    /// as it was read.
    pub fn new(input: &Input, source: &formats::Input, needs_trait: bool) -> Result<Self> {
        let phenotype = (needs_trait || source.has_phenotype()).then(|| source.phenotype()).transpose()?;
        Self::of(input, source.samples(), phenotype, needs_trait)
    }

    /// [`Self::new`], for samples and a trait from anywhere.
    pub fn of(input: &Input, all: &[Sample], phenotype: Option<Phenotype>, needs_trait: bool) -> Result<Self> {
        let mut chosen = Self {
            classes: Trait::Classes(vec![None; all.len()]),
            wanted: vec![true; all.len()],
            trait_name: String::new(),
            samples: Samples::default(),
            notes: Vec::new(),
        };
        let mut sexes: Vec<_> = all.iter().map(|sample| sample.sex).collect();
        if let Some(phenotype) = phenotype {
            chosen.classes = phenotype.classes;
            chosen.trait_name = phenotype.name;
            chosen.notes = phenotype.notes;
            sexes = phenotype.sexes;
        }

        for (option, path, listed_stay) in [("--keep", &input.keep, true), ("--remove", &input.remove, false)] {
            let Some(path) = path else { continue };
            let (listed, absent) = listed_samples(input.lent.named(path), all)?;
            if absent == 0 && !listed.contains(&true) {
                if listed_stay {
                    return Err(Error::file(path, "lists no sample; write an ID on each line"));
                }
                chosen.notes.push(format!("{} lists no sample", path.display()));
            }
            if listed_stay && !listed.contains(&true) {
                return Err(Error::file(path, "none of its samples is in the genotypes; check how the IDs are spelt"));
            }
            if absent > 0 {
                chosen.notes.push(format!("{} of {} not in the genotypes", counted(absent, "sample"), path.display()));
            }
            chosen.leave_out(format!("left out by {option}"), |sample| listed[sample] != listed_stay);
        }
        if let Some(sex) = input.sex {
            let sex = if sex == Sex::Male { genotypes::Sex::Male } else { genotypes::Sex::Female };
            if sexes.iter().any(Option::is_some) {
                chosen.leave_out("left out by --sex".to_owned(), |sample| sexes[sample] != Some(sex));
            } else if input.keep.is_none() {
                let advice = "give --pheno a sex column of M and F, or 1 and 2 (0 and 1 do not say which is which), \
                              or list the samples of that sex in --keep";
                return Err(Error::input(format!("no sample's sex is recorded; {advice}")));
            }
        }

        if !chosen.wanted.contains(&true) {
            return Err(Error::input("--keep, --remove and --sex leave no sample"));
        }
        if needs_trait {
            if let Some(lack) = lack_of_variation(&chosen.classes) {
                return Err(Error::input(format!("--keep, --remove and --sex leave {lack}")));
            }
            if input.transform == Some(Transform::Rank) {
                chosen.take_ranks()?;
            }
        }
        let [controls, cases] = chosen.classes.sizes();
        let unknown = chosen.wanted.iter().filter(|&&wanted| wanted).count() - controls - cases;
        if needs_trait && unknown > 0 {
            chosen.samples.left_out.push(("without a known trait".to_owned(), unknown as u64));
        }
        chosen.samples = tally(&chosen.classes, chosen.samples.left_out);
        Ok(chosen)
    }

    fn take_ranks(&mut self) -> Result<()> {
        let Trait::Values(values) = &mut self.classes else {
            return Err(Error::input("--transform needs a quantitative trait, and this one has cases and controls"));
        };
        let ranks = normal_ranks(&Vec::from_iter(values.iter().flatten().copied()));
        values.iter_mut().flatten().zip(ranks).for_each(|(value, rank)| *value = rank);
        self.notes.push("the trait is replaced by its normal ranks".to_owned());
        Ok(())
    }

    fn leave_out(&mut self, reason: String, leaves: impl Fn(usize) -> bool) {
        let mut count = 0;
        for sample in (0..self.wanted.len()).filter(|&sample| leaves(sample)) {
            count += u64::from(std::mem::take(&mut self.wanted[sample]));
            self.classes.leave_out(sample);
        }
        self.samples.left_out.extend((count > 0).then_some((reason, count)));
    }
}

pub(super) fn tally(known: &Trait, left_out: Vec<(String, u64)>) -> Samples {
    let [controls, cases] = known.sizes().map(|size| size as u64);
    let values = known.analysed().filter_map(|sample| known.value(sample));
    let values = known.is_quantitative().then(|| Fingerprint::of_values(values));
    Samples { read: known.len() as u64, controls, cases, values, left_out }
}

/// The line on the samples used and left out.
pub fn summarise_samples(metadata: &Metadata) -> Summary {
    let Samples { read, controls, cases, left_out, .. } = &metadata.samples;
    let classes = match cases {
        // A case-control trait has both classes, and a quantitative one counts its samples as controls.
        0 => "a quantitative trait".to_owned(),
        _ => format!("{}, {}", counted(*cases, "case"), counted(*controls, "control")),
    };
    let mut line = format!("Samples: {} used of {} ({classes})", grouped(controls + cases), grouped(*read));
    for (reason, count) in left_out {
        line += &format!("; {} {reason}", grouped(*count));
    }
    let mut summary = Summary::default();
    summary.say(line).count("samples_read", read).count("samples_used", controls + cases);
    if *cases > 0 {
        summary.count("controls", controls).count("cases", cases);
    }
    summary
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_are_taken_over_the_samples_analysed_and_only_for_an_analysis() {
        let sexes = [genotypes::Sex::Male, genotypes::Sex::Female, genotypes::Sex::Male].map(Some).to_vec();
        let classes = Trait::Values(vec![Some(9.0), Some(5.0), Some(7.0)]);
        let phenotype = Phenotype { classes, name: "height".into(), sexes, notes: Vec::new() };
        let values = |sex, needs_trait| {
            let input = Input { sex: Some(sex), transform: Some(Transform::Rank), ..Input::default() };
            let chosen = Chosen::of(&input, &vec![Sample::default(); 3], Some(phenotype.clone()), needs_trait)?;
            Ok::<_, Error>([0, 1, 2].map(|sample| chosen.classes.value(sample).map(|value| (1e4 * value).round())))
        };
        // The quartiles of the normal distribution.
        assert_eq!(values(Sex::Male, true).unwrap(), [Some(6745.0), None, Some(-6745.0)]);
        assert_eq!(values(Sex::Male, false).unwrap(), [Some(90_000.0), None, Some(70_000.0)]);
        assert!(values(Sex::Female, true).unwrap_err().to_string().contains("constant"));
    }
}
