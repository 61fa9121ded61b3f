//! Joining the samples of two files by ID.

use std::path::Path;

use foldhash::{HashMap, HashMapExt};
use genotypes::{CompactString, Sample, format_compact};

use crate::{
    Result,
    error::{fail, quote},
};

/// A sample as messages name it.
pub fn label(sample: &Sample) -> CompactString {
    match (&sample.family, sample.id.clone().unwrap_or_default()) {
        (Some(family), id) if family != id && family != "0" => format_compact!("{family} {id}"),
        (_, id) => id,
    }
}

/// One way to spell a sample.
type Key = fn(&Sample) -> Option<CompactString>;

const ID: Key = |sample| sample.id.clone();
const BOTH: Key = |sample| Some(format_compact!("{}\t{}", sample.family.as_ref()?, sample.id.as_ref()?));
/// PLINK writes `FID_IID` where a format has one ID.
const JOINED: Key = |sample| Some(format_compact!("{}_{}", sample.family.as_ref()?, sample.id.as_ref()?));
const DOUBLED: Key = |sample| sample.id.as_ref().map(|id| format_compact!("{id}_{id}"));
const ZERO_FAMILY: Key = |sample| sample.id.as_ref().map(|id| format_compact!("0_{id}"));

/// For each of `samples`, its row in `table`, under the spelling of IDs that matches most. It may match none.
pub fn match_ids(samples: &[Sample], table: &[Sample], path: &Path) -> Result<Vec<Option<usize>>> {
    // A family that is always 0 or the ID again is a placeholder.
    let has_families =
        |samples: &[Sample]| samples.iter().any(|sample| label(sample) != ID(sample).unwrap_or_default());
    let plain = if has_families(samples) && has_families(table) { (BOTH, BOTH) } else { (ID, ID) };
    let spellings = [JOINED, DOUBLED, ZERO_FAMILY].into_iter().flat_map(|key| [(ID, key), (key, ID)]);
    let (mut best, mut most, mut ambiguous) = (vec![None; samples.len()], 0, None);
    for (ours, theirs) in [plain].into_iter().chain(spellings) {
        let mut rows = HashMap::with_capacity(table.len());
        for (row, key) in table.iter().enumerate().filter_map(|(row, sample)| Some((row, theirs(sample)?))) {
            rows.entry(key).and_modify(|(_, claims)| *claims += 1).or_insert((row, 0));
        }
        let mut shared = None;
        let find = |sample| {
            let key = ours(sample)?;
            let (row, claims) = rows.get_mut(&key)?;
            *claims += 1;
            if *claims > 1 {
                shared.get_or_insert(key);
            }
            Some(*row)
        };
        let found: Vec<_> = samples.iter().map(find).collect();
        let matched = found.iter().flatten().count();
        if matched > most {
            (best, most, ambiguous) = (found, matched, shared);
        }
        if most == samples.len() {
            break;
        }
    }
    if let Some(id) = ambiguous {
        fail!(path, "the ID {} fits more than one sample; give FID and IID in both files", quote(id));
    }
    Ok(best)
}

/// [`match_ids`], which must match some. Where either side has no IDs, rows are matched in order.
pub fn match_samples(samples: &[Sample], table: &[Sample], path: &Path) -> Result<Vec<Option<usize>>> {
    let (genotyped, rows) = (samples.len(), table.len());
    if samples.iter().all(|sample| sample.id.is_none()) {
        if genotyped != rows {
            fail!(
                path,
                "the file has {rows} samples and the genotypes have {genotyped}, with no IDs to match them by; \
                 give one row for each, in the same order, or name the column of IDs with --id-column"
            );
        }
        return Ok((0..rows).map(Some).collect());
    }
    if table[0].id.is_none() {
        fail!(path, "the file has no sample IDs to match; name their column IID, or give --id-column");
    }
    let found = match_ids(samples, table, path)?;
    if found.iter().all(Option::is_none) {
        let (here, there) = (quote(label(&table[0])), quote(label(&samples[0])));
        fail!(
            path,
            "no sample ID matches the genotypes: the first here is {here}, and the first genotyped is {there}; \
             spell them alike"
        );
    }
    Ok(found)
}
