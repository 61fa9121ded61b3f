//! The closing summary: power by size, as a table.

use report::words::p_value;
use stages::units::{counted, grouped, printable};

use crate::{
    rows::Row,
    study::Experiment,
    tally::{Estimate, MEASURES},
};

/// The measures that a study's summary shows.
const HEADLINES: [&str; 5] = ["first", "screened", "tested", "interaction", "fwer"];

/// The percentages of each size, over all groups. `pooled` has those by group too.
pub fn of_study(experiment: &Experiment, pooled: &[Row]) -> Vec<String> {
    let several_groups = pooled.iter().any(|row| row.group.is_none());
    let rows = Vec::from_iter(pooled.iter().filter(|row| row.size.is_some() && row.group.is_none() == several_groups));
    let measures = MEASURES.iter().filter(|measure| HEADLINES.contains(&measure.name));
    let measures = Vec::from_iter(measures.filter(|measure| rows.iter().any(|row| (measure.of)(&row.tally).is_some())));

    let mut lines = Vec::new();
    for rows in rows.chunk_by(|a, b| a.size == b.size) {
        let size = rows[0].size.map(|size| size.in_full()).unwrap_or_default();
        let title = format!("{}: {size}, % of {}", experiment.name, counted(rows[0].tally.cohorts, "cohort"));
        lines.push([title].into_iter().chain(measures.iter().map(|measure| measure.name.to_owned())).collect());
        lines.extend(rows.iter().map(|row| {
            let label = format!("  {}, {}", printable(&row.analysis.label), row.score);
            [label].into_iter().chain(measures.iter().map(|measure| percent((measure.of)(&row.tally)))).collect()
        }));
    }
    aligned(&lines)
}

/// The power of each effect at each size.
pub fn of_question(experiment: &Experiment, rows: &[Row]) -> Vec<String> {
    let options = &experiment.analyses[0].options;
    let (alpha, tests) = (options.test.alpha, options.tests.unwrap_or(1.0));
    let mut lines = Vec::new();
    for rows in rows.chunk_by(|a, b| a.group == b.group) {
        lines.push([rows[0].group.unwrap_or_default(), "power, %", "95% interval"].map(String::from).into());
        lines.extend(rows.iter().map(|row| {
            let estimate = row.tally.interaction.estimate();
            let interval = estimate.and_then(|(_, interval)| interval).unwrap_or_default();
            let size = row.size.map(|size| size.of_samples()).unwrap_or_default();
            vec![
                format!("  {size}"),
                percent(estimate),
                format!("{:.0} to {:.0}", 100.0 * interval.0, 100.0 * interval.1),
            ]
        }));
    }
    let heading = format!(
        "The chance of the verdict interaction at p < {} ({alpha} over {}), from {} cohorts of each size",
        p_value((tests / alpha).log10()),
        counted(tests as u128, "test"),
        grouped(experiment.replicates)
    );
    [heading].into_iter().chain(aligned(&lines)).collect()
}

fn percent(estimate: Estimate) -> String {
    estimate.map_or("-".to_owned(), |(value, _)| format!("{:.1}", 100.0 * value))
}

/// The first cell of each line goes to the left, and the others to the right.
fn aligned(lines: &[Vec<String>]) -> Vec<String> {
    let width = |column: usize| lines.iter().map(|cells| cells[column].chars().count()).max().unwrap_or(0);
    let cell = |(column, text): (usize, &String)| match column {
        0 => format!("{text:0$}", width(0)),
        _ => format!("  {text:>0$}", width(column)),
    };
    lines.iter().map(|cells| cells.iter().enumerate().map(cell).collect()).collect()
}
