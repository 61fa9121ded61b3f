//! The samples of a BGEN file: from an Oxford `.sample` file, another table, or a list of IDs.

use std::path::Path;

use genotypes::{CompactString, format_compact};
use samples::{
    Result, Roster,
    error::{fail, quote},
    label, read_roster,
};

/// `ids` are those in the BGEN file's own header, if it has any.
pub fn read(path: &Path, bgen: &Path, samples: usize, ids: &[CompactString]) -> Result<Roster> {
    let roster = read_roster(path, samples)?;
    let found = roster.samples.len();
    if found != samples {
        let bgen = bgen.display();
        fail!(path, "the file has {found} samples and {bgen} has {samples}; give the right one with --sample-file");
    }
    // A sample file may rename the samples, but one with the same names in another order is a mistake.
    let known: foldhash::HashSet<&CompactString> = ids.iter().collect();
    for (sample, id) in roster.samples.iter().zip(ids) {
        let own = sample.id.clone().unwrap_or_default();
        let spellings = [format_compact!("{}_{own}", sample.family.as_deref().unwrap_or("0")), own];
        if !spellings.contains(id)
            && sample.family.as_ref() != Some(id)
            && spellings.iter().any(|name| known.contains(name))
        {
            let (here, there, bgen) = (quote(label(sample)), quote(id), bgen.display());
            fail!(
                path,
                "sample {here} stands where {bgen} has {there}; put the rows in its order, and use --pheno for a trait"
            );
        }
    }
    Ok(roster)
}
