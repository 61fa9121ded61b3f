//! An experiment's plots, laid out as the papers' figures are: groups of models along the axis, a series for each
//! score or search, and a panel for each size of cohort.

use report::{Chart, Marks, Point, Scale, Series};
use stages::units::grouped;

use crate::{
    rows::{ANY_SCORE, Row, Size},
    tally::{Estimate, Kind, MEASURES, Measure},
};

/// Each figure's name, and the measures that it shows.
const PANELS: [(&str, Kind); 4] =
    [("power", Kind::Power), ("error", Kind::Error), ("rates", Kind::Rate), ("cost", Kind::Cost)];
/// The figure of power against the number of samples.
pub const BY_SIZE: &str = "size";
/// With more lists than this, a plot has a series for each analysis as a whole.
const MOST_SERIES: usize = 8;
/// With more groups than this, lines read better than bars.
const MOST_BARS: usize = 16;

/// Every name that a figure may have.
pub fn names() -> impl Iterator<Item = &'static str> {
    PANELS.into_iter().map(|(name, _)| name).chain([BY_SIZE])
}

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
    PANELS.into_iter().filter_map(figure).chain(by_size(&rows).map(|chart| (BY_SIZE, chart.svg()))).collect()
}

/// A line for each group and analysis, if the study has several numbers of samples and one of variants.
fn by_size(rows: &[&Row]) -> Option<Chart> {
    let rows = Vec::from_iter(rows.iter().filter(|row| row.is_whole_analysis() && row.tally.interaction.trials > 0));
    let mut sizes = distinct(rows.iter().filter_map(|row| row.size));
    sizes.sort_by_key(|size| size.samples());
    let lines = distinct(rows.iter().map(|row| (row.group, row.analysis.label.as_str())));
    let has_analyses = lines.iter().any(|line| line.1 != lines[0].1);
    let series = |&(group, analysis): &(Option<&str>, &str)| {
        let at = |&size: &Size| {
            let row =
                rows.iter().find(|row| (row.group, row.size, &*row.analysis.label) == (group, Some(size), analysis))?;
            point(row.tally.interaction.estimate(), 100.0)
        };
        let name = Vec::from_iter(group.into_iter().chain(has_analyses.then_some(analysis))).join(", ");
        Series { name, points: sizes.iter().map(at).collect() }
    };
    let is_curve = sizes.len() > 1 && sizes.iter().all(|size| size.variants == sizes[0].variants);
    (is_curve && lines.len() <= MOST_SERIES).then(|| Chart {
        title: "Called an interaction".into(),
        x_title: "Samples".into(),
        y_title: "%".into(),
        categories: sizes.iter().map(|size| grouped(size.samples())).collect(),
        series: lines.iter().map(series).collect(),
        marks: Marks::Lines,
        scale: Scale::UpTo(100.0),
    })
}

fn point(estimate: Estimate, factor: f64) -> Option<Point> {
    let (value, interval) = estimate?;
    Some(Point { value: value * factor, interval: interval.map(|(low, high)| (low * factor, high * factor)) })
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
        let of = |group: &&str| {
            let key = (Some(*group), Some(size), analysis, score);
            let row = rows.iter().find(|row| (row.group, row.size, row.analysis.label.as_str(), row.score) == key)?;
            point((measure.of)(&row.tally), percent)
        };
        let name = match (whole, analyses.len()) {
            (true, _) => analysis.to_owned(),
            (false, 1) => score.to_owned(),
            (false, _) => format!("{analysis}, {score}"),
        };
        Series { name, points: groups.iter().map(of).collect() }
    };
    Chart {
        title: measure.title.to_owned(),
        x_title: size.in_full(),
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
