//! Tells whether `--candidates` came from a search of this cohort or is a list from elsewhere. That decides how many
//! tests the threshold corrects for.

use std::path::Path;

use arrow_array::RecordBatch;
use genotypes::VariantIndex;
use rayon::prelude::*;
use search::{Candidate, Goal};
use tables::{Candidates, Kind, Metadata, Table, are_findings, is_parquet};

use super::{Options, list::List, replication::Replication};
use crate::{Context, Error, Genotypes, Result, fit::Fitted, score::Scoring, units::counted};

/// How far a stored score may lie from the one that the genotypes give now, as a share of it.
const ROUNDING: f64 = 1e-6;

/// What there is to test.
pub struct Offered {
    pub candidates: Candidates,
    pub scoring: Scoring,
    /// A candidates table as its file holds it. A results table has put its own tests in the place of some scores.
    pub stored: Option<RecordBatch>,
    /// The number of further rows, which have been tested apart.
    pub set_aside: u64,
    /// Where they are a list from elsewhere, how it was matched.
    pub replication: Option<Replication>,
}

pub fn read(options: &Options, genotypes: &Genotypes, context: &Context) -> Result<Offered> {
    let path = &options.candidates;
    let lent = options.input.lent.table(path);
    if lent.is_none() && !is_parquet(path) && path.extension().is_none_or(|extension| extension != "parquet") {
        if options.only_leads {
            return Err(Error::usage("--only-leads needs a results table as --candidates"));
        }
        return replicate(&List::of_text(path)?, options, genotypes, context);
    }
    of_table(lent.map_or_else(|| Table::read(path), Ok)?, options, genotypes, context)
}

pub fn of_table(mut table: Table, options: &Options, genotypes: &Genotypes, context: &Context) -> Result<Offered> {
    let path = &options.candidates;
    if options.only_leads {
        let chosen = are_findings(&table)?;
        table = table.filtered(&chosen);
    }
    if let Some(metadata) = table.metadata.clone() {
        table.expect(&[Kind::Candidates, Kind::Results])?;
        let ours = genotypes.metadata().exposures;
        if !metadata.exposures.iter().map(|of| &of.name).eq(ours.iter().map(|of| &of.name)) {
            let names = Vec::from_iter(metadata.exposures.iter().map(|exposure| exposure.name.as_str())).join(",");
            let option = if names.is_empty() { "without --env".to_owned() } else { format!("with --env {names}") };
            return Err(table.error(format!("was searched {option}; test it so too")).into());
        }
        let was_a_list = metadata.findings.test.as_ref().is_some_and(|testing| testing.not_found.is_some());
        match difference(path, &metadata, genotypes, context)? {
            Some(error) if metadata.kind == Kind::Candidates => {
                return Err(Error::input(format!("{error}. To replicate in another cohort, give its results table")));
            }
            None if !was_a_list && options.tests.is_some() => {
                let advice = "leave out --tests, which is for lists";
                return Err(table.error(format!("comes from a search of this cohort; {advice}")).into());
            }
            None if !was_a_list => return of_own_search(table),
            _ => {}
        }
    }
    replicate(&List::of_table(&table)?, options, genotypes, context)
}

/// This cohort's own results are tested again as the search that they came from.
pub fn of_own_search(mut table: Table) -> Result<Offered> {
    let metadata = table.expect(&[Kind::Candidates, Kind::Results])?.clone();
    let stored = (metadata.kind == Kind::Candidates).then(|| table.rows.clone());
    let scoring = Scoring::stored(&metadata);
    table.metadata = Some(Metadata { kind: Kind::Candidates, ..metadata });
    Ok(Offered { candidates: Candidates::from_table(&table)?, scoring, stored, set_aside: 0, replication: None })
}

/// How the genotypes differ from those that a table was made from, if they do.
fn difference(path: &Path, metadata: &Metadata, genotypes: &Genotypes, context: &Context) -> Result<Option<Error>> {
    if let Err(error) = genotypes.check_origin(path, metadata, []) {
        return Ok(Some(error));
    }
    let cohort = genotypes.load_each(metadata.members.keys().copied().map(VariantIndex), context)?;
    let member = |index| cohort.contains(index).then(|| cohort.member(index));
    let members = metadata.members.iter().map(|(&index, &fingerprint)| (member(VariantIndex(index)), fingerprint));
    Ok(genotypes.check_origin(path, metadata, members).err())
}

fn replicate(list: &List, options: &Options, genotypes: &Genotypes, context: &Context) -> Result<Offered> {
    let (candidates, replication) = Replication::new(list, options, genotypes, &genotypes.members(context)?);
    if let Some(first) = replication.not_found.first().filter(|_| candidates.rows.is_empty()) {
        let count = counted(list.rows.len(), "combination");
        let advice = "The IDs, or the positions and alleles, must be those of the genotype files";
        return Err(Error::file(&options.candidates, format!("none of its {count} can be tested ({first}). {advice}")));
    }
    Ok(Offered { candidates, scoring: Scoring::default(), stored: None, set_aside: 0, replication: Some(replication) })
}

impl Offered {
    /// Refuses rows that the genotypes no longer give. Each variant's own counts can be as they were while the samples
    /// behind them have changed places.
    pub fn confirm(&self, path: &Path, fitted: &Fitted, genotypes: &Genotypes, context: &Context) -> Result<()> {
        let candidates = &self.candidates;
        if self.stored.is_none() {
            return Ok(());
        }
        let searched = candidates.searched();
        let response = fitted.null.response().filter(|_| searched.residuals == fitted.residuals_fingerprint());
        let goal = Goal { response: response.map(Into::into), ..self.scoring.goal(candidates.scores.clone(), None, 1) };
        let cohort = genotypes.load_each(candidates.members(), context)?;
        let is_stale = |row: &&Candidate| !goal.gives(&cohort, row, ROUNDING);
        let Some(stale) = candidates.rows.par_iter().find_first(is_stale) else { return Ok(()) };
        let ids = Vec::from_iter(stale.combination.members().iter().map(|&at| cohort.member(at).variant.id.as_str()));
        let cause = format!("the genotypes and the trait no longer give its counts for {}", ids.join(" x "));
        Err(Error::file(path, format!("{cause}; run score again")))
    }
}
