//! Tests a candidates table that does not fit in memory. The hits and the best rows are held, and tested as any table
//! is. The others are finished a part at a time, and wait in sorted files.

use arrow_array::{BooleanArray, RecordBatch};
use genotypes::VariantIndex;
use model::{Judge, Judged, MOST_REFITTED, Rules, Verdict, ranking};
use stats::{NegLog10P, inference::false_discovery};
use tables::{Columns, Kind, Reader, Results, Runs, Table, Testing, Writer};

use super::{Options, Tester, origin, permutations::with_family_wise, tester::orient};
use crate::{Context, Error, Result, budget::tested_row, fit::Fitted, units::bytes};

/// The best rows that are held: those that may be refitted, and a margin for the refits that change their order.
const BEST: usize = MOST_REFITTED + MOST_REFITTED / 4;
/// The rows that must fit in memory: the best, and a part.
pub const FEWEST_HELD: u64 = 2 * BEST as u64;

/// What became of the rows that were not held.
pub struct Finished {
    runs: Runs,
    /// The interaction p-value of each that has one.
    strengths: Vec<NegLog10P>,
    /// How many have each verdict.
    pub verdicts: [usize; Verdict::ALL.len()],
}

impl Tester<'_> {
    /// Returns the rows to hold, as a candidates table. `room` is the memory for rows.
    pub(super) fn set_aside(
        &self,
        reader: &Reader,
        options: &Options,
        fitted: &mut Fitted,
        room: u64,
        context: &Context,
    ) -> Result<(Table, Finished)> {
        let metadata = reader.head.expect(&[Kind::Candidates])?;
        let searched = metadata.searched.as_ref().expect("candidates come from a search");
        let rules = self.rules(searched, reader.rows(), fitted, context)?;
        let unseen = context.unseen();
        let judge = Judge {
            null: &fitted.null,
            map: &fitted.map,
            rules: Rules { refits_best: false, ..rules },
            progress: &unseen,
        };
        let cohort = self.genotypes.load_each(metadata.members.keys().copied().map(VariantIndex), context)?;
        let each = tested_row(searched.order);

        let mut finished = Finished {
            runs: Runs::new(self.genotypes.scratch())?,
            strengths: Vec::new(),
            verdicts: Default::default(),
        };
        let mut held: Vec<RecordBatch> = Vec::new();
        let mut best = Best::default();
        context.progress.start("Testing", Some(reader.rows()));
        for part in reader.tables((room / each / 2) as usize)? {
            let part = part?;
            let offered = origin::of_own_search(part.clone(), options)?;
            offered.confirm(&options.candidates, fitted, self.genotypes, context)?;
            let mut candidates = offered.candidates;
            let mut rows =
                judge.measure(&cohort, &Vec::from_iter(candidates.rows.iter().map(|row| row.combination)))?;
            let is_held = best.choose(&rows);
            held.push(part.clone().filtered(&is_held.iter().copied().map(Some).collect()).rows);
            let count = held.iter().map(RecordBatch::num_rows).sum::<usize>() as u64;
            if count * each > room {
                let needed = bytes(context.memory + reader.rows() * each);
                let cause = "has more hits than --memory can hold, since all are compared with each other";
                return Err(Error::file(&options.candidates, format!("{cause}; raise it, to {needed} at most")));
            }

            for (row, _) in rows.iter().zip(&is_held).filter(|row| !row.1) {
                finished.verdicts[row.verdict as usize] += 1;
                finished.strengths.extend(row.measures.interaction.full.neglog10p);
            }
            let is_finished = BooleanArray::from_iter(ranking(&rows).into_iter().map(|at| Some(!is_held[at])));
            orient(&mut candidates, &mut rows, &cohort, None);
            let results = Results { stored: offered.stored, ..Results::new(candidates, rows, Testing::default()) };
            finished.runs.add(&results.table().filtered(&is_finished))?;
            context.progress.advance(part.len() as u64);
        }
        context.progress.finish();
        Ok((Table::of_batches(&reader.head.rows.schema(), &held, metadata.clone()), finished))
    }
}

/// The strengths of the best rows so far, descending.
#[derive(Default)]
struct Best(Vec<f64>);

impl Best {
    /// Whether each row is a hit, or among the best so far.
    fn choose(&mut self, rows: &[Judged]) -> Vec<bool> {
        let strength = |row: &Judged| row.unchecked.map_or(0.0, |test| test.neglog10p.0);
        self.0.extend(rows.iter().map(strength));
        self.0.sort_unstable_by(|a, b| b.total_cmp(a));
        self.0.truncate(BEST);
        let least = self.0.last().copied().unwrap_or_default().max(f64::MIN_POSITIVE);
        rows.iter().map(|row| row.verdict.is_hit() || strength(row) >= least).collect()
    }
}

impl Finished {
    /// Writes these rows among the `held` ones, with the corrections that depend on all.
    pub fn write(mut self, held: &Results, out: &std::path::Path, context: &Context) -> Result<()> {
        let table = held.table();
        self.runs.add(&table)?;
        self.strengths.extend(held.rows.iter().filter_map(|row| row.measures.interaction.full.neglog10p));
        self.strengths.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut corrected = false_discovery(&self.strengths, held.candidates.searched().combinations).into_iter();

        let mut writer = Writer::create(out, table.rows.schema())?;
        context.progress.start("Writing the results", None);
        self.runs.merge(|rows| -> Result<()> {
            let part = Table { rows, path: out.to_owned(), metadata: None };
            let permutations = held.testing().permutations.as_ref();
            let mut columns =
                permutations.map_or(Ok(Columns::of(&part.rows)), |found| with_family_wise(&part, found))?;
            columns.floats("interaction_neglog10q", (0..part.len()).map(|_| Some(corrected.next()?.0)));
            writer.write(&columns.to_batch())?;
            context.progress.advance(part.len() as u64);
            context.proceed()
        })?;
        context.progress.finish();
        Ok(writer.finish(&held.candidates.metadata)?)
    }
}
