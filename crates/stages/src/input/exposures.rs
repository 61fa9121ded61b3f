//! From `--env` to exposures. A cohort holds three levels of each as a variant, after all the real ones.

use genotypes::{Call, Member, Packer, Sex, Variant, VariantIndex, pack_calls, row_bytes};
use model::Variable;
use samples::{Covariate, CovariateValues, Joined, MissingValues, Roster};

use super::{CovariateOptions, Genotypes};
use crate::{Context, Error, Result, options::suggestion};

const LEVELS: usize = 3;

pub(crate) struct Exposure {
    pub described: tables::Exposure,
    /// Each sample's level, as a packed row of calls.
    row: Vec<u8>,
    /// Its own columns, in the order of the cohort.
    pub columns: Vec<Variable>,
    /// Whether the levels say it all.
    pub fits_levels: bool,
}

impl Exposure {
    /// `None` where the analysed samples have fewer than two values.
    fn new(covariate: &Covariate, columns: Vec<Variable>, analysed: &[usize]) -> Option<Self> {
        let (values, words) = match &covariate.values {
            CovariateValues::Numeric(values) => (values.clone(), None),
            CovariateValues::Categorical { levels, codes } => {
                (codes.iter().map(|code| code.map(f64::from)).collect(), Some(levels))
            }
        };
        let spelt = |value: f64| words.map_or_else(|| value.to_string(), |words| words[value as usize].clone());
        let mut sorted = Vec::from_iter(analysed.iter().filter_map(|&sample| values[sample]));
        sorted.sort_by(f64::total_cmp);
        let mut runs = Vec::from_iter(sorted.chunk_by(|a, b| a == b));
        let is_number = runs.len() > 2 && columns.len() == 1;
        let fits_levels = runs.len() <= LEVELS && !is_number;

        let (levels, level_of): (Vec<String>, Box<dyn Fn(f64) -> usize>) = if is_number {
            // Thirds, as nearly as ties allow with none empty.
            let run_at = |third: usize| runs.partition_point(|run| run[0] < sorted[third * sorted.len() / LEVELS]);
            let low = run_at(1).min(runs.len() - 3);
            let [low, high] = [low, run_at(2).clamp(low + 1, runs.len() - 2)].map(|run| runs[run][0]);
            let [first, second] = [low, high].map(|cut| format!("{cut:.3e}").parse().unwrap_or(cut));
            let levels = vec![format!("up to {first}"), format!("up to {second}"), format!("over {second}")];
            (levels, Box::new(move |value| usize::from(value > low) + usize::from(value > high)))
        } else {
            if !fits_levels {
                runs.sort_by_key(|run| std::cmp::Reverse(run.len()));
                runs.truncate(LEVELS - 1);
            }
            let named = Vec::from_iter(runs.iter().map(|run| run[0]));
            let levels =
                named.iter().copied().map(spelt).chain((!fits_levels).then(|| "any other".to_owned())).collect();
            (levels, Box::new(move |value| named.iter().position(|&own| own == value).unwrap_or(LEVELS - 1)))
        };
        let call = |value: &Option<f64>| value.map_or(Call::Missing, |value| Call::from_copies(level_of(value) as u8));
        let mut row = vec![0; row_bytes(values.len())];
        pack_calls(&Vec::from_iter(values.iter().map(call)), &mut row);
        let described = tables::Exposure { name: covariate.name.clone(), levels };
        (described.levels.len() > 1).then_some(Self { described, row, columns, fits_levels })
    }

    pub fn member(&self, index: VariantIndex, packer: &Packer) -> Member {
        packer.member(index, Variant::named(&self.described.name), &self.row)
    }

    pub fn pack(&self, member: &Member, packer: &Packer, planes: &mut [u64]) {
        packer.pack(member, &self.row, planes);
    }
}

impl Genotypes {
    /// Reads the exposures, before any call is. Each is sought in `--covar`, in `--pheno`, and in the genotype files.
    pub fn expose(&mut self, options: &CovariateOptions, context: &Context) -> Result<()> {
        if options.env.is_empty() {
            return Ok(());
        }
        let input = &self.input;
        let read = |path| Joined::read(input.lent.named(path), &self.samples, input.id_column.as_deref());
        let mut tables: Vec<Joined> =
            options.covar.iter().chain(&input.pheno).map(|path| read(path)).collect::<Result<_, _>>()?;
        tables.extend(self.origin.iter().map(|origin| Joined::in_order(without_pedigree(origin.files.roster()))));
        let missing = MissingValues::new(&input.missing_value);
        let analysed = Vec::from_iter(self.classes().analysed());
        let mut exposures: Vec<Exposure> = Vec::new();
        for name in options.env.iter().map(|name| name.trim()) {
            let Some((table, field)) = tables.iter().find_map(|joined| Some((joined, joined.table.field(name)?)))
            else {
                let known =
                    Vec::from_iter(tables.iter().flat_map(|joined| &joined.table.fields).map(|field| &field.name));
                let cause = format!("--env names {name}, which is no column of --covar or of the trait's table");
                return Err(Error::input(format!("{cause}{}", suggestion(name, &known))));
            };
            let fault = |cause: String| Error::file(&table.table.path, cause);
            if field.name == self.chosen.trait_name {
                return Err(fault(format!("--env names {name}, which is the trait; choose another column")));
            }
            if exposures.iter().any(|earlier| earlier.described.name == field.name) {
                continue;
            }
            let covariate = Covariate::of_cells(&field.name, &table.values(field), &missing).map_err(fault)?;
            let encoded =
                covariate.encode(options.fit_of(name).map_err(Error::usage)?, &analysed, &missing).map_err(fault)?;
            let columns = encoded.terms.iter().map(|term| analysed.iter().map(|&at| term.values[at]).collect());
            let constant = || fault(format!("--env names {name}, which is the same in every sample; leave it out"));
            exposures.push(Exposure::new(&covariate, columns.collect(), &analysed).ok_or_else(constant)?);
        }
        self.exposures = exposures;
        // Their indices follow the last variant's, which such a format gives only at its end.
        self.hold_if_sequential(context)
    }

    pub(crate) fn is_exposure(&self, index: VariantIndex) -> bool {
        !self.exposures.is_empty() && index.0 as usize >= self.variant_count().unwrap_or_default()
    }

    /// Each exposure, with the member that stands for it.
    pub(crate) fn exposures(&self) -> impl Iterator<Item = (&Exposure, Member)> {
        let first = self.variant_count().unwrap_or_default() as u32;
        self.exposures
            .iter()
            .zip(first..)
            .map(|(exposure, index)| (exposure, exposure.member(VariantIndex(index), &self.packer)))
    }
}

/// The columns of the genotype files, with a pedigree's code for sex as words.
fn without_pedigree(roster: &Roster) -> Roster {
    let mut roster = roster.clone();
    if roster.plink_coding {
        roster.fields.retain(|field| !field.is_of_pedigree());
        let word = |sex: Option<Sex>| sex.map_or("NA", |sex| if sex == Sex::Male { "male" } else { "female" });
        let values = roster.samples.iter().map(|sample| word(sample.sex).into()).collect();
        roster.fields.push(samples::Field { name: "sex".into(), values });
    }
    roster
}
