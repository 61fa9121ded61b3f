//! A table's column names, and finding columns by them.

use std::path::Path;

use foldhash::HashSet;
use genotypes::CompactString;
use samples::{
    error::{quote, some_of},
    names::{IDS, SEXES, TRAITS},
    text::plain_name,
};

use crate::options::ReadOptions;

/// A table's column names.
pub struct Header<'a> {
    pub path: &'a Path,
    pub options: &'a ReadOptions,
    pub names: Vec<CompactString>,
    /// Empty for a column that `--ignore-columns` names, so that nothing finds it.
    pub plain: Vec<CompactString>,
    pub ignored: Vec<bool>,
}

impl<'a> Header<'a> {
    pub fn new(path: &'a Path, names: Vec<CompactString>, options: &'a ReadOptions) -> Self {
        let mut plain: Vec<_> = names.iter().map(|name| plain_name(name)).collect();
        let unwanted: HashSet<_> = options.ignore_columns.iter().map(|name| plain_name(name)).collect();
        let ignored: Vec<bool> = plain.iter().map(|name| unwanted.contains(name)).collect();
        plain.iter_mut().zip(&ignored).filter(|(_, ignored)| **ignored).for_each(|(name, _)| name.clear());
        Self { path, options, names, plain, ignored }
    }

    /// The column with the first of the plain `names` that any has.
    pub fn find(&self, names: &[&str]) -> Option<usize> {
        let rank = |at: usize| Some((names.iter().position(|name| *name == self.plain[at])?, at));
        (0..self.plain.len()).filter_map(rank).min().map(|(_, at)| at)
    }

    pub fn find_given(&self, name: &Option<String>) -> Option<usize> {
        let name = name.as_ref()?;
        self.names.iter().position(|ours| ours == name).or_else(|| self.find(&[&plain_name(name)]))
    }

    /// The column of sample IDs, under a name that could not be that of variant IDs.
    pub fn sample_ids(&self) -> Option<usize> {
        let names: Vec<&str> = IDS.iter().copied().filter(|name| !matches!(*name, "id" | "indexlevel0")).collect();
        self.find_given(&self.options.traits.id_column).or_else(|| self.find(&names))
    }

    pub fn trait_and_sex(&self) -> Vec<usize> {
        let given = self.find_given(&self.options.traits.trait_column);
        let is_needed = |at: &usize| {
            let name = self.plain[*at].as_str();
            given == Some(*at) || TRAITS.contains(&name) || SEXES.contains(&name)
        };
        (0..self.names.len()).filter(is_needed).collect()
    }

    /// All columns but these.
    pub fn without(&self, columns: &[usize]) -> Vec<usize> {
        let columns: HashSet<&usize> = columns.iter().collect();
        (0..self.names.len()).filter(|at| !columns.contains(at)).collect()
    }

    /// The summary's line on columns that are not read as genotypes.
    pub fn left_out(&self, columns: &[usize]) -> Vec<String> {
        let names: Vec<String> = columns.iter().map(|&at| quote(&self.names[at])).collect();
        let is_there = |name: &&String| self.names.iter().any(|ours| plain_name(ours) == plain_name(name));
        let absent = some_of(self.options.ignore_columns.iter().filter(|name| *name != "none" && !is_there(name)));
        let notes = [
            (!names.is_empty()).then(|| format!("columns not read as genotypes: {}", names.join(", "))),
            (!absent.is_empty())
                .then(|| format!("--ignore-columns names what {} lacks: {absent}", self.path.display())),
        ];
        notes.into_iter().flatten().collect()
    }
}
