//! Tests a candidates table that does not fit in memory. The hits and the best rows are held, and tested as any table
//! is. The others are finished a part at a time, and wait in sorted files.

use std::path::Path;

use arrow_array::{BooleanArray, RecordBatch};
use genotypes::VariantIndex;
use model::{Judge, Judged, MOST_REFITTED, Rules, Verdict, ranking};
use stats::{NegLog10P, inference::false_discovery};
use tables::{Columns, Kind, Reader, Results, Runs, Table, Testing, Writer, part_rows};

use super::{
    Tester,
    origin::{self, Offered},
    permutations::with_family_wise,
    summarise,
    tester::orient,
};
use crate::{
    Context, Result, Summary,
    budget::{Needs, tested_bytes, too_many_hits},
    fit::Fitted,
};

/// The best rows that are held: those that may be refitted, and a margin for the refits that change their order.
const BEST: usize = MOST_REFITTED + MOST_REFITTED / 4;
/// The rows that must fit in memory: the best, and a part.
const FEWEST_HELD: u64 = 2 * BEST as u64;
/// What is held of a row that waits in a file: its p-value and its q-value.
const WAITING_ROW: u64 = 32;
/// What reading a candidates table in parts takes, as a rule.
const READING: u64 = 16 << 20;

/// So many rows that are tested together, and written a part at a time.
pub fn held_bytes(order: usize, rows: u64) -> u64 {
    tested_bytes(order, rows, part_rows(rows as usize) as u64)
}

/// The least that a table of so many rows can be tested with, if few are hits.
pub fn least_bytes(order: usize, rows: u64) -> u64 {
    let in_parts = tested_bytes(order, FEWEST_HELD, FEWEST_HELD) + rows * WAITING_ROW + READING;
    held_bytes(order, rows).min(in_parts)
}

/// A table to test in parts.
pub struct Parts {
    pub reader: Reader,
    /// The memory for rows.
    room: u64,
}

impl Parts {
    /// Adds the rows of a candidates table to some needs, and gives its parts unless it fits whole.
    pub fn plan(needs: Needs, reader: Reader, order: usize, context: &Context) -> (Needs, Option<Self>) {
        let whole = held_bytes(order, reader.rows());
        let waiting = reader.rows() * WAITING_ROW + reader.streaming_bytes();
        let least = tested_bytes(order, FEWEST_HELD, FEWEST_HELD);
        let left = context.memory.saturating_sub(needs.total());
        if whole <= left.max(least + waiting) {
            return (needs.with_rows(whole), None);
        }
        let room = (left.saturating_sub(waiting) / 3 * 2).max(least);
        (needs.with_rows(waiting + room), Some(Self { reader, room }))
    }
}

/// A whole table's results.
pub struct Tested {
    pub held: Results,
    finished: Option<Finished>,
}

impl Tested {
    pub fn summary(&self) -> Summary {
        summarise(&self.held, self.finished.as_ref().map(|finished| finished.verdicts).unwrap_or_default())
    }

    pub fn write(self, out: &Path, context: &Context) -> Result<()> {
        match self.finished {
            Some(finished) => finished.write(&self.held, out, context),
            None => Ok(context.during("Writing the results", || self.held.write(out))?),
        }
    }
}

/// What became of the rows that were not held.
struct Finished {
    runs: Runs,
    /// The interaction p-value of each that has one.
    strengths: Vec<NegLog10P>,
    /// How many have each verdict.
    verdicts: [usize; Verdict::ALL.len()],
}

impl Tester<'_> {
    /// Tests the table of a search that has just ended, and for whose `--top` the context has the [`least_bytes`].
    pub(crate) fn test_file(&self, path: &Path, order: usize, fitted: Fitted, context: &Context) -> Result<Tested> {
        let reader = Reader::open(path)?;
        let whole = held_bytes(order, reader.rows());
        let (needs, parts) = Parts::plan(Needs::default(), reader, order, context);
        let within = &needs.reserve(context).map_err(|_| too_many_hits(whole, context))?;
        let table = parts.as_ref().map_or_else(|| Table::read(path), |parts| Ok(parts.reader.head.clone()))?;
        self.test_all(origin::of_own_search(table)?, parts, fitted, within)
    }

    /// With `parts`, what is `offered` has no rows.
    pub(super) fn test_all(
        &self,
        mut offered: Offered,
        parts: Option<Parts>,
        mut fitted: Fitted,
        context: &Context,
    ) -> Result<Tested> {
        let mut finished = None;
        if let Some(parts) = parts {
            let (held, others) = self.set_aside(&parts, &mut fitted, context)?;
            let map = offered.candidates.metadata.map;
            offered = origin::of_own_search(held)?;
            offered.candidates.metadata.map = map;
            offered.set_aside = parts.reader.rows() - offered.candidates.rows.len() as u64;
            finished = Some(others);
        }
        Ok(Tested { held: self.test(offered, fitted, context)?, finished })
    }

    /// Returns the rows to hold, as a candidates table.
    fn set_aside(&self, parts: &Parts, fitted: &mut Fitted, context: &Context) -> Result<(Table, Finished)> {
        let &Parts { ref reader, room } = parts;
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
        let each = tested_bytes(searched.order, 1, 1);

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
            let offered = origin::of_own_search(part.clone())?;
            offered.confirm(&reader.head.path, fitted, self.genotypes, context)?;
            let mut candidates = offered.candidates;
            let mut rows =
                judge.measure(&cohort, &Vec::from_iter(candidates.rows.iter().map(|row| row.combination)))?;
            let is_held = best.choose(&rows);
            held.push(part.clone().filtered(&is_held.iter().copied().map(Some).collect()).rows);
            let count = held.iter().map(RecordBatch::num_rows).sum::<usize>() as u64;
            // All hits are compared with each other.
            if held_bytes(searched.order, count) > room {
                return Err(too_many_hits(held_bytes(searched.order, reader.rows()) - room, context));
            }

            for (row, _) in rows.iter().zip(&is_held).filter(|row| !row.1) {
                finished.verdicts[row.verdict as usize] += 1;
                finished.strengths.extend(row.measures.interaction.full.neglog10p);
            }
            let is_finished = BooleanArray::from_iter(ranking(&rows).into_iter().map(|at| Some(!is_held[at])));
            orient(&mut candidates, &mut rows, &cohort, None);
            let results = Results { stored: offered.stored, ..Results::new(candidates, rows, Testing::default()) };
            finished.runs.add([results.table().filtered(&is_finished).rows])?;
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
    fn write(mut self, held: &Results, out: &Path, context: &Context) -> Result<()> {
        let mut parts = held.parts(part_rows(held.rows.len())).peekable();
        let mut writer = Writer::create(out, parts.peek().expect("there is a part").schema())?;
        self.runs.add(parts)?;
        self.strengths.extend(held.rows.iter().filter_map(|row| row.measures.interaction.full.neglog10p));
        self.strengths.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let mut corrected = false_discovery(&self.strengths, held.candidates.searched().combinations).into_iter();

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
