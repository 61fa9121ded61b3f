//! The page of a scan of several traits, which leads to the report of each.

use maud::{Markup, html};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::{combination, document};
use crate::words::{counted, grouped, p_value};

const MOST_FINDINGS: usize = 200;
/// What a path cannot hold as it is, if it is to stay a path.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

#[derive(Clone, Debug, Default)]
pub struct Index {
    /// The genotype files.
    pub cohort: String,
    pub traits: Vec<IndexedTrait>,
    /// Those of all traits, in any order. The page shows the best.
    pub findings: Vec<IndexedFinding>,
}

#[derive(Clone, Debug, Default)]
pub struct IndexedTrait {
    pub name: String,
    /// The path of its report from the index, with `/` between its parts.
    pub report: String,
    pub samples: u64,
    pub lambda: Option<f64>,
    pub findings: usize,
}

#[derive(Clone, Debug, Default)]
pub struct IndexedFinding {
    pub trait_name: String,
    /// The members' IDs.
    pub members: Vec<String>,
    pub checked_neglog10p: f64,
    /// Whether it still passes once the threshold corrects for the number of traits too.
    pub passes_across_traits: bool,
}

/// The index as HTML.
pub fn index(index: &Index) -> String {
    let Index { cohort, traits, findings } = index;
    let count: usize = traits.iter().map(|of| of.findings).sum();
    let passing = findings.iter().filter(|finding| finding.passes_across_traits).count();
    let body = html! {
        header #answer {
            p .cohort { (cohort) }
            h1 {
                @if count == 0 { "No finding" } @else { (counted(count, "finding")) }
                " in " (counted(traits.len(), "trait"))
            }
            @if count > 0 {
                p .finding .interaction {
                    "Each passes the threshold of its own trait. "
                    "With the correction across traits too: " (grouped(passing)) "."
                }
            }
        }
        section #traits { h2 { "Traits" } .card .scroll { (trait_table(traits)) } }
        @if !findings.is_empty() {
            section #findings { h2 { "Findings" } .card .scroll { (finding_table(index)) } }
        }
    };
    document(&format!("{cohort} · {}", counted(traits.len(), "trait")), html! {}, body, None)
}

fn link(of: &IndexedTrait) -> Markup {
    html! { a href={ "./" (utf8_percent_encode(&of.report, RESERVED)) } { (of.name) } }
}

fn trait_table(traits: &[IndexedTrait]) -> Markup {
    html! {
        table {
            thead { tr { th { "Trait" } @for heading in ["Samples", "λ", "Findings"] { th .number { (heading) } } } }
            tbody { @for of in traits { tr {
                td { (link(of)) }
                td .number { (grouped(of.samples)) }
                td .number { (of.lambda.map_or("–".into(), |lambda| format!("{lambda:.2}"))) }
                td .number { (grouped(of.findings)) }
            } } }
        }
    }
}

fn finding_table(Index { traits, findings, .. }: &Index) -> Markup {
    let mut best = Vec::from_iter(findings);
    best.sort_by(|a, b| b.checked_neglog10p.total_cmp(&a.checked_neglog10p));
    html! {
        table {
            thead { tr { th { "Variants" } th { "Trait" } th .number { "Checked p" } th { "Across traits" } } }
            tbody { @for finding in best.iter().take(MOST_FINDINGS) { tr {
                td { (combination(finding.members.iter().map(String::as_str))) }
                @let of = traits.iter().find(|of| of.name == finding.trait_name);
                td { (of.map_or(html! { (finding.trait_name) }, link)) }
                td .number { (p_value(finding.checked_neglog10p)) }
                td { @if finding.passes_across_traits { "passes" } @else { "does not pass" } }
            } } }
        }
        @if best.len() > MOST_FINDINGS { p .caption { "The best " (MOST_FINDINGS) " of " (grouped(best.len())) "." } }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn findings_come_best_first_and_a_name_stays_text_in_its_link() {
        let name = "<b>a#1";
        let finding = |(id, checked_neglog10p): (&str, f64)| IndexedFinding {
            trait_name: name.into(),
            members: vec![id.into(), "rs9".into()],
            checked_neglog10p,
            passes_across_traits: checked_neglog10p > 10.0,
        };
        let of = IndexedTrait {
            name: name.into(),
            report: format!("{name}/report.html"),
            samples: 1200,
            lambda: None,
            findings: 2,
        };
        let findings = [("weak", 9.0), ("strong", 20.0)].map(finding).into();
        let page = index(&Index { cohort: "c.bed".into(), traits: vec![of, IndexedTrait::default()], findings });

        assert!(page.contains("<h1>2 findings in 2 traits</h1>") && page.contains("across traits too: 1."));
        assert!(page.contains(r#"<a href="./%3Cb%3Ea%231/report.html">&lt;b&gt;a#1</a>"#));
        let order =
            [">strong<", "1.0e-20", ">passes<", ">weak<", "1.0e-9", "does not pass"].map(|text| page.find(text));
        assert!(order[0].is_some() && order.is_sorted(), "{order:?}");
    }
}
