//! The hits as the JSON that table.js reads.

use foldhash::HashMap;
use maud::Render;
use model::Cells;
use rayon::prelude::*;
use serde::Serialize;

use crate::{Coding, Hit, Interval, Study, Verdict, cause};

/// Keeps the page small enough to mail, whatever the number and order of the hits.
pub const MOST_BYTES: usize = 7_000_000;

/// What the columns of p-values are called, by what stands before `_neglog10p`.
const TESTS: [(&str, &str); 10] = [
    ("product", "Product test"),
    ("additive", "Product beside additive effects"),
    ("adjusted", "Given the null model"),
    ("residual", "Interaction in the residuals"),
    ("residual_product", "Product in the residuals"),
    ("interaction_perm", "Interaction, family-wise"),
    ("assoc_perm", "Association, family-wise"),
    ("interaction", "Interaction"),
    ("discovery", "Product in the discovery cohort"),
    ("combined", "Product in both cohorts"),
];

/// The hits whose numbers are written out at a time, on all threads.
const BATCH: usize = 1024;

/// The lists that the script reads. Rows name their variants, their cause and their lead by number.
#[derive(Default)]
pub struct Data<'a> {
    is_quantitative: bool,
    verdicts: List,
    statistics: List,
    causes: List,
    variants: List,
    rows: List,
    /// The figures of each row.
    measures: Vec<String>,
    measure_bytes: usize,
    variant_numbers: HashMap<u32, usize>,
    cause_numbers: HashMap<&'a str, usize>,
    leads: HashMap<i64, usize>,
}

/// A statistic's name, and whether it is a −log10 to show as a plain probability.
fn label(column: &str) -> (String, bool) {
    let Some((stem, letter)) = column.split_once("_neglog10") else { return (column.to_owned(), false) };
    let known = TESTS.iter().find(|test| test.0 == stem);
    (format!("{}, {letter}", known.map_or(stem.replace('_', " "), |test| test.1.to_owned())), true)
}

/// The items of a JSON array, in which nothing can end a script element.
#[derive(Default)]
struct List {
    json: Vec<u8>,
    items: usize,
}

impl List {
    /// Returns the item's number.
    fn push(&mut self, item: impl Serialize) -> usize {
        self.json.extend((self.items > 0).then_some(b','));
        let start = self.json.len();
        serde_json::to_writer(&mut self.json, &item).expect("plain data has a JSON form");
        if self.json[start..].contains(&b'<') {
            let escaped = String::from_utf8_lossy(&self.json.split_off(start)).replace('<', "\\u003c");
            self.json.extend(escaped.bytes());
        }
        self.items += 1;
        self.items - 1
    }
}

impl<'a> Data<'a> {
    /// Takes as many of the hits as there is room for. They come by rank, and so leads before their followers.
    pub fn new(study: &Study, hits: &[&Hit<'a>]) -> Self {
        let mut data = Self { is_quantitative: study.cases.is_none(), ..Self::default() };
        Verdict::ALL.into_iter().for_each(|verdict| _ = data.verdicts.push((verdict.name(), verdict.label())));
        study.statistics.iter().for_each(|column| _ = data.statistics.push(label(column)));
        let measured =
            hits.chunks(BATCH).flat_map(|batch| batch.par_iter().map(|hit| measures(hit)).collect::<Vec<_>>());
        for (hit, measures) in hits.iter().zip(measured) {
            data.add(study, hit, measures);
            if data.measure_bytes + data.variants.json.len() + data.causes.json.len() + data.rows.json.len()
                > MOST_BYTES
            {
                break;
            }
        }
        data
    }

    pub fn rows(&self) -> usize {
        self.rows.items
    }

    fn add(&mut self, study: &Study, hit: &Hit<'a>, measures: String) {
        let row = &hit.row;
        let members = Vec::from_iter((0..row.members.len()).map(|member| self.variant(study, hit, member)));
        let cause = row.explained_by.map(|name| {
            let words = || (name, cause::noun(name), cause::condition(name));
            *self.cause_numbers.entry(name).or_insert_with(|| self.causes.push(words()))
        });
        let lead = hit.clump.map(|clump| *self.leads.entry(clump).or_insert(self.rows.items));
        self.rows.push((members, row.verdict as usize, cause, lead.filter(|_| row.is_follower), row.concordant));
        self.measure_bytes += measures.len();
        self.measures.push(measures);
    }

    fn variant(&mut self, study: &Study, hit: &Hit, member: usize) -> usize {
        let locus = &hit.row.members[member];
        *self.variant_numbers.entry(locus.index).or_insert_with(|| {
            let pos = locus.place().map(|(_, pos)| pos);
            let gene = study.genes.and_then(|genes| genes.of(locus));
            let alone = study.single_locus.get(&locus.index).map(|&level| level as f32);
            let coding = hit.codings[member];
            let is_exposure = matches!(coding, Coding::Levels(_));
            self.variants.push((locus.id, locus.chromosome(), pos, coding.labels(), gene, alone, is_exposure))
        })
    }
}

/// Straight into the page, since it is most of it.
impl Render for Data<'_> {
    fn render_to(&self, page: &mut String) {
        *page += &format!("[{}", self.is_quantitative);
        for list in [&self.verdicts, &self.statistics, &self.causes, &self.variants, &self.rows] {
            page.extend([",[", &String::from_utf8_lossy(&list.json), "]"]);
        }
        *page += ",[";
        for (at, measures) in self.measures.iter().enumerate() {
            page.extend([if at > 0 { "," } else { "" }, measures]);
        }
        *page += "]]";
    }
}

/// A hit's numbers, as JSON.
fn measures(hit: &Hit) -> String {
    let tests = [hit.row.checked, hit.row.interaction, hit.association].map(|level| level.map(|level| level as f32));
    // A mean may differ from the next in its fifth digit.
    let round = if matches!(hit.cells, Cells::Values(_)) { |value| value as f32 } else { short };
    let estimate = |interval: Option<Interval>| interval.map(|interval| Estimate::new(interval, round));
    let estimates = Vec::from_iter(Interval::of_cells(&hit.cells).into_iter().map(estimate));
    let statistics = Vec::from_iter(hit.statistics.iter().copied().map(short));
    let counts = hit.cells.counts();
    let measures = (tests, counts.cells(), estimates, hit.effects.map(estimate), statistics);
    let mut json = serde_json::to_string(&measures).expect("plain data has a JSON form");
    json.shrink_to_fit();
    json
}

/// A value, with the ends of its interval if it has one.
#[derive(Serialize)]
#[serde(untagged)]
enum Estimate {
    Bare([f32; 1]),
    Bounded([f32; 3]),
}

impl Estimate {
    fn new(Interval { value, ends }: Interval, round: fn(f64) -> f32) -> Self {
        ends.map_or(Self::Bare([round(value)]), |[low, high]| Self::Bounded([value, low, high].map(round)))
    }
}

/// Keeps four significant digits, and three decimals where that is more.
fn short(value: f64) -> f32 {
    let mut scale = 1e3;
    while value != 0.0 && (value * scale).abs() < 1e3 && scale < 1e30 {
        scale *= 10.0;
    }
    ((value * scale).round() / scale) as f32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_logarithm_keeps_the_name_of_its_column() {
        let labels = ["product_neglog10p", "interaction_neglog10q", "new_test_neglog10p", "k2"].map(label);
        let expected = [("Product test, p", true), ("Interaction, q", true), ("new test, p", true), ("k2", false)];
        assert_eq!(labels, expected.map(|(name, is_logarithm)| (name.to_owned(), is_logarithm)));
    }

    #[test]
    fn numbers_are_shortened() {
        assert_eq!([0.0, 132.31194, -0.000549451].map(short), [0.0, 132.312, -0.0005495]);
    }
}
