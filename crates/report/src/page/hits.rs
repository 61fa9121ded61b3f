//! The table of hits. The page holds them as JSON, and its script draws the rows in view.

use maud::{Markup, html};

use super::data::Data;
use crate::{
    Hit, Study, Verdict,
    words::{counted, grouped, listed},
};

/// Each column's key in table.js, and its heading.
const COLUMNS: [(&str, &str); 4] = [
    ("variants", "Variants"),
    ("verdict", "Verdict and checked p"),
    ("interaction", "Interaction p"),
    ("association", "Association p"),
];

/// The section, if there is a row to show, and the data for its script.
pub fn section<'a>(study: &Study<'a>) -> (Option<Markup>, Data<'a>) {
    let hits = study.by_rank();
    let data = Data::new(study, &hits);
    let shown = data.rows();
    let section = (shown > 0).then(|| {
        html! {
            @if shown < study.overview.rows() {
                p #left-out .note {
                    "The table holds the most notable " (grouped(shown)) " of "
                    (counted(study.overview.rows(), study.noun())) ". "
                    "It leaves out " (left_out(study, &hits[..shown])) ". "
                    "The results file has them all, and the counts and the map use them all."
                }
            }
            @if study.overview.findings() > 0 {
                #printed { h3 { "Every finding" } table .rows {
                    thead { tr { @for (_, heading) in COLUMNS { th { (heading) } } } }
                    tbody {}
                } }
            }
            .browser .wide[study.order > 2] { (table(study)) (picture(study)) }
            noscript { p .note { "The table needs JavaScript." } }
        }
    });
    (section, data)
}

fn table(study: &Study) -> Markup {
    html! {
        .card {
            // The script restores these from the history, which a browser's own memory of them would contradict.
            .controls {
                input #search type="search" autocomplete="off" aria-label="Search the hits"
                    placeholder="rs1 x rs2, a gene, chr17:38000000-41000000";
                select #verdict autocomplete="off" aria-label="Verdict" {
                    option value="" { "Every verdict" }
                    @for verdict in Verdict::ALL.into_iter().filter(|&verdict| study.overview.count(verdict) > 0) {
                        option value=(verdict as usize) { (verdict.label()) }
                    }
                }
                label { input #leads type="checkbox" autocomplete="off"; " No followers" }
            }
            .scroll { table #table .rows {
                thead { tr { @for (key, heading) in COLUMNS { th data-sort=(key) { button { (heading) } } } } }
                tbody {}
            } }
            .pager { span #range aria-live="polite" {} button #previous { "Previous" } button #next { "Next" } }
        }
    }
}

fn picture(study: &Study) -> Markup {
    html! {
        figure #cells .card {
            header { h3 {} button data-save="cells" { "Save SVG" } }
            p #chosen {}
            #picture {}
            figcaption {
                @if study.cases.is_some() {
                    "Bars give each genotype's share of the cases and of the controls, with the counts above. "
                    "An orange cell has more than its share of cases, and a blue one fewer. "
                    "OR is the odds ratio against the first cell, over its 95% interval. "
                } @else {
                    "Each genotype's mean, over its 95% interval and its number of samples. "
                    "The dashed line is the mean of all: an orange cell lies above it, and a blue one below. "
                }
                "The cells are not adjusted for the null model."
            }
            p #effects {}
            details { summary { "All statistics" } dl #statistics {} }
        }
    }
}

fn left_out(study: &Study, shown: &[&Hit]) -> String {
    listed(Verdict::ALL.into_iter().filter_map(|verdict| {
        let count = study.overview.count(verdict) - shown.iter().filter(|hit| hit.row.verdict == verdict).count();
        (count > 0).then(|| format!("{} marked {}", grouped(count), verdict.label()))
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Row, page::data::MOST_BYTES};

    #[test]
    fn a_long_table_is_cut_but_keeps_its_findings() {
        let mut rows = vec![Row::between(&["a", "b", "c", "d", "e"], Verdict::Confounded); 2200];
        rows.push(Row::between(&["f", "g", "h", "i", "last"], Verdict::Interaction));
        let html = crate::page(&Study::of(rows));
        assert!(html.len() < MOST_BYTES + 100_000);
        assert!(
            html.contains("\"last\"") && html.contains("of 2,201 combinations") && html.contains("marked confounded.")
        );
    }
}
