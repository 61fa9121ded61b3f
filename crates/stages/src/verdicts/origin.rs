//! Tells whether `--candidates` came from a search of this cohort or is a list from elsewhere. That decides how many
//! tests the threshold corrects for.

use std::path::Path;

use genotypes::VariantIndex;
use tables::{Candidates, Kind, Metadata, Table, is_parquet};

use super::{Options, list::List, replication::Replication};
use crate::{Context, Error, Genotypes, Result, units::counted};

/// The candidates and, where they are a list from elsewhere, how it was matched.
pub fn read(options: &Options, genotypes: &Genotypes, context: &Context) -> Result<(Candidates, Option<Replication>)> {
    let path = &options.candidates;
    if !is_parquet(path) && path.extension().is_none_or(|extension| extension != "parquet") {
        if options.only_leads {
            return Err(Error::usage("--only-leads needs a results table as --candidates"));
        }
        return replicate(&List::of_text(path)?, options, genotypes, context);
    }
    let mut table = Table::read(path)?;
    if let Some(metadata) = table.metadata.clone() {
        table.expect(&[Kind::Candidates, Kind::Results])?;
        let was_a_list = metadata.findings.test.as_ref().is_some_and(|testing| testing.not_found.is_some());
        match difference(path, &metadata, genotypes, context)? {
            Some(error) if metadata.kind == Kind::Candidates => {
                return Err(Error::input(format!("{error}. To replicate in another cohort, give its results table")));
            }
            // This cohort's own results are tested again as the search that they came from.
            None if !was_a_list => {
                if options.only_leads || options.tests.is_some() {
                    let message =
                        "comes from a search of this cohort; leave out --only-leads and --tests, which are for lists";
                    return Err(Error::file(path, message));
                }
                table.metadata = Some(Metadata { kind: Kind::Candidates, ..metadata });
                return Ok((Candidates::from_table(&table)?, None));
            }
            _ => {}
        }
    }
    replicate(&List::of_table(&table, options.only_leads)?, options, genotypes, context)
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

fn replicate(
    list: &List,
    options: &Options,
    genotypes: &Genotypes,
    context: &Context,
) -> Result<(Candidates, Option<Replication>)> {
    let tests = options.tests.unwrap_or_default().max(list.rows.len() as u64).into();
    let members = genotypes.survey(context)?;
    let (candidates, replication) = Replication::new(list, tests, genotypes, &members, options.input.autosomes);
    if let Some(first) = replication.not_found.first().filter(|_| candidates.rows.is_empty()) {
        let count = counted(list.rows.len(), "combination");
        let advice = "The IDs, or the positions and alleles, must be those of the genotype files";
        return Err(Error::file(&options.candidates, format!("none of its {count} can be tested ({first}). {advice}")));
    }
    if options.tests.is_none() && replication.is_circular(genotypes, context)? {
        let message = "was chosen on these very samples, so its length is not the number of tests. Give the table as \
                       epistream wrote it, or the number of combinations that were searched as --tests";
        return Err(Error::file(&options.candidates, message));
    }
    Ok((candidates, Some(replication)))
}
