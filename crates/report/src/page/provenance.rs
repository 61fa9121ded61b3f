//! What went into the study: its methods, the samples and variants lost on the way, and the options.

use maud::{Markup, html};

use crate::{Attrition, Methods, Study, words::grouped};

/// A biobank may have thousands.
const MOST_DUPLICATES: usize = 500;

pub fn methods(Methods { paragraph, references }: &Methods) -> Markup {
    html! { .card { p { (paragraph) } ul { @for reference in references { li { (reference) } } } } }
}

pub fn section(study: &Study) -> Markup {
    html! {
        .halves { (attrition("Samples", &study.samples)) (attrition("Variants", &study.variants)) }
        @if !study.remarks.is_empty() {
            .card { header { h3 { "Notes on the input" } } ul { @for remark in &study.remarks { li { (remark) } } } }
        }
        @if !study.duplicates.is_empty() {
            #duplicates .card {
                header { h3 { "Samples with the same genotypes" } }
                ul { @for set in study.duplicates.iter().take(MOST_DUPLICATES) { li { (set.join(" = ")) } } }
                @if study.duplicates.len() > MOST_DUPLICATES {
                    p .caption { "The rest are in the table: " code { "epistream show --metadata" } "." }
                }
            }
        }
        #options .card {
            header { h3 { "Options" } }
            .stages {
                @for settings in &study.settings {
                    div {
                        h4 { (settings.stage) }
                        dl { @for (name, value) in &settings.values { dt { (name) } dd { (value) } } }
                    }
                }
            }
        }
    }
}

fn attrition(heading: &str, Attrition { used, losses }: &Attrition) -> Markup {
    let read = used + losses.iter().map(|loss| loss.count).sum::<u64>();
    let row = |label: &str, sign: &str, count: u64| {
        let share = 100.0 * count as f64 / read.max(1) as f64;
        html! {
            tr .lost[!sign.is_empty()] {
                td { (label) }
                td .number { (sign) (grouped(count)) }
                td .share { span style={ "width:" (format!("{share:.1}")) "%" } {} }
            }
        }
    };
    html! {
        .card id=(heading.to_lowercase()) {
            header { h3 { (heading) } }
            table {
                (row("In the input", "", read))
                @for loss in losses { (row(&loss.reason, "−", loss.count)) }
                (row("Used", "", *used))
            }
        }
    }
}
