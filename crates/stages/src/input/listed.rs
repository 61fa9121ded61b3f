//! A list of variant IDs that remembers which of them turned up, so that a misspelt one does not go unnoticed.

use std::{
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering::Relaxed},
};

use foldhash::HashMap;
use genotypes::CompactString;
use samples::{Named, columnar::is_table, listed_variants};

use crate::{
    Error, Result,
    units::{counted, grouped},
};

#[derive(Debug)]
pub struct Listed {
    path: PathBuf,
    met: HashMap<CompactString, AtomicBool>,
}

impl Listed {
    /// Reads a list or a table. Of a Parquet table with a column `keep`, only the rows that are kept count.
    pub fn read(list: Named) -> Result<Self> {
        let ids = listed_variants(list)?.into_iter().map(|id| (id, AtomicBool::new(false)));
        Ok(Self { path: list.path.to_owned(), met: ids.collect() })
    }

    pub fn contains(&self, id: &str) -> bool {
        self.met.get(id).inspect(|met| met.store(true, Relaxed)).is_some()
    }

    /// After every variant has been looked up: a note on the IDs that none had, or on an empty list.
    pub fn note(&self) -> Option<String> {
        if self.met.is_empty() {
            return Some(format!("{} lists no variant", self.path.display()));
        }
        let absent = format!("{} of the {}", grouped(self.absent().count()), counted(self.met.len(), "ID"));
        Some(format!("not in the genotypes: {absent} in {}, such as {}", self.path.display(), self.absent().min()?))
    }

    /// After every variant has been looked up: fails if there are IDs and none was met, or if a text list is empty.
    pub fn check_some_met(&self) -> Result<()> {
        if self.met.is_empty() && !is_table(&self.path) {
            return Err(Error::file(&self.path, "lists no variant; write an ID on each line"));
        }
        let Some(example) = self.absent().min().filter(|_| self.absent().count() == self.met.len()) else {
            return Ok(());
        };
        let message = format!("none of its IDs, such as {example}, is that of a variant in the genotypes");
        Err(Error::file(&self.path, format!("{message}; check how they are spelt")))
    }

    fn absent(&self) -> impl Iterator<Item = &CompactString> {
        self.met.iter().filter(|(_, met)| !met.load(Relaxed)).map(|(id, _)| id)
    }
}
