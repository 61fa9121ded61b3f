//! An experiment's plots, laid out as the papers' figures are: groups of models along the axis, a series for each
//! score or search, and a panel for each size of cohort.

use report::{Chart, Marks, Point, Scale, Series};
use stages::units::grouped;

use crate::{
    rows::{ANY_SCORE, Row, Size},
    tally::{Kind, MEASURES, Measure},
};

/// Each figure's name, and the measures that it shows.
pub const NAMES: [(&str, Kind); 4] =
    [("power", Kind::Power), ("error", Kind::Error), ("rates", Kind::Rate), ("cost", Kind::Cost)];
/// With more lists than this, a plot has a series for each analysis as a whole.
const MOST_SERIES: usize = 8;
/// With more groups than this, lines read better than bars.
const MOST_BARS: usize = 16;

/// The name and the SVG of each figure that has something to show. `pooled` is one experiment's.
pub fn figures(pooled: &[Row]) -> Vec<(&'static str, String)> {
    let rows: Vec<&Row> = pooled.iter().filter(|row| row.group.is_some() && row.size.is_some()).collect();
    let sizes = distinct(rows.iter().filter_map(|row| row.size));
    let figure = |(name, kind)| {
        let measures = MEASURES.iter().filter(|measure| measure.kind == kind);
        let shown = measures.filter(|measure| rows.iter().any(|row| (measure.of)(&row.tally).is_some()));
        let charts: Vec<Chart> =
            shown.flat_map(|measure| sizes.iter().map(|&size| chart(&rows, measure, size))).collect();
        (!charts.is_empty()).then(|| (name, Chart::panels(&charts, sizes.len().clamp(2, 3))))
    };
    NAMES.into_iter().filter_map(figure).collect()
}

fn chart(rows: &[&Row], measure: &Measure, size: Size) -> Chart {
    let groups = distinct(rows.iter().filter_map(|row| row.group));
    let mut lists = distinct(rows.iter().map(|row| (row.analysis.label.as_str(), row.score)));
    let analyses = distinct(lists.iter().map(|list| list.0));
    let by_score = rows.iter().any(|row| row.score != ANY_SCORE && (measure.of)(&row.tally).is_some());
    let whole = lists.len() > MOST_SERIES + analyses.len() || measure.kind != Kind::Power || !by_score;
    // An analysis with one score has no row for `any`: that score's stands for it.
    let several = |analysis: &str| rows.iter().any(|row| row.analysis.label == analysis && row.score == ANY_SCORE);
    lists.retain(|&(analysis, score)| !several(analysis) || (score == ANY_SCORE) == whole);

    let percent = if measure.kind == Kind::Cost { 1.0 } else { 100.0 };
    let series = |(analysis, score): (&str, &str)| {
        let point = |group: &&str| {
            let key = (Some(*group), Some(size), analysis, score);
            let row = rows.iter().find(|row| (row.group, row.size, row.analysis.label.as_str(), row.score) == key)?;
            let (value, interval) = (measure.of)(&row.tally)?;
            Some(Point {
                value: value * percent,
                interval: interval.map(|(low, high)| (low * percent, high * percent)),
            })
        };
        let name = match (whole, analyses.len()) {
            (true, _) => analysis.to_owned(),
            (false, 1) => score.to_owned(),
            (false, _) => format!("{analysis}, {score}"),
        };
        Series { name, points: groups.iter().map(point).collect() }
    };
    let [variants, cases, controls] = size.map(grouped);
    Chart {
        title: measure.title.to_owned(),
        x_title: format!("{variants} variants, {cases} cases, {controls} controls"),
        y_title: format!(
            "{}, {}",
            measure.name.replace('_', " "),
            if measure.kind == Kind::Cost { "mean" } else { "%" }
        ),
        categories: groups.iter().map(|&group| group.to_owned()).collect(),
        series: lists.into_iter().map(series).collect(),
        marks: if groups.len() > MOST_BARS { Marks::Lines } else { Marks::Bars },
        scale: match measure.kind {
            Kind::Power | Kind::Rate => Scale::UpTo(100.0),
            Kind::Error => Scale::Fitted,
            Kind::Cost => Scale::Logarithmic,
        },
    }
}

/// In order of first appearance.
fn distinct<T: Copy + Eq + std::hash::Hash>(items: impl Iterator<Item = T>) -> Vec<T> {
    let mut seen = foldhash::HashSet::default();
    items.filter(|&item| seen.insert(item)).collect()
}
