//! What a search has kept, on its way to the candidates table.

use std::path::Path;

use genotypes::Cohort;
use search::Ranking;
use stats::Score;
use tables::{Candidates, Metadata, Writer, part_rows};

use super::{best, summarise};
use crate::{Context, Result, Summary};

pub struct Kept<'a> {
    pub(super) ranking: Ranking,
    pub(super) cohort: &'a Cohort,
    pub(super) scores: &'a [Score],
    /// Its `searched` is there.
    pub(super) metadata: Metadata,
}

impl Kept<'_> {
    pub fn rows(&self) -> u64 {
        self.ranking.rows() as u64
    }

    /// Every row, in memory.
    pub fn candidates(self, context: &Context) -> Candidates {
        let rows = context.during("Ranking the candidates", || self.ranking.candidates(self.cohort));
        Candidates::new(rows, self.scores, self.cohort, self.metadata)
    }

    /// Writes the table a part at a time. Returns what was scored and kept, and the best row.
    pub fn write(self, path: &Path, context: &Context) -> Result<[Summary; 2]> {
        let rows = self.ranking.rows();
        context.progress.start("Writing the candidates", Some(rows as u64));
        let mut parts = self.ranking.parts(self.cohort, part_rows(rows));
        let mut part = Candidates::new(parts.next().unwrap_or_default(), self.scores, self.cohort, self.metadata);
        let said = [summarise(&part, rows), best(&part)];
        let mut writer = Writer::of_groups(path, [part.batch()])?;
        for rows in parts {
            context.progress.advance(part.rows.len() as u64);
            context.proceed()?;
            // The metadata gathers the members of all parts.
            part = Candidates::new(rows, self.scores, self.cohort, part.metadata);
            writer.write(&part.batch())?;
        }
        context.progress.finish();
        writer.finish(&part.metadata)?;
        Ok(said)
    }
}
