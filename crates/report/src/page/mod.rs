//! The report: one HTML file that asks for nothing from outside itself.

mod answer;
mod data;
mod hits;
pub mod index;
mod networks;
mod provenance;

use maud::{DOCTYPE, Markup, PreEscaped, html};

use self::data::Data;
use crate::{
    Study, Verdict,
    figures::{self, Figure},
    plot::verdict_colour,
};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
const SCRIPTS: [&str; 4] =
    [include_str!("page.js"), include_str!("cells.js"), include_str!("search.js"), include_str!("table.js")];

/// The whole report as HTML.
pub fn page(study: &Study) -> String {
    let ((hits, data), (genome, networks)) =
        rayon::join(|| hits::section(study), || (genome(study), networks::section(study)));
    let sections = [
        ("hits", if study.overview.significant() > 0 { "Hits" } else { "The best of those tested" }, hits),
        ("genome", "Across the genome", genome),
        ("networks", "Networks", networks),
        ("methods", "Methods", study.methods.as_ref().map(provenance::methods)),
        ("inputs", "Samples, variants and options", Some(provenance::section(study))),
    ];
    let sections = || sections.iter().filter_map(|(id, heading, body)| Some((id, heading, body.as_ref()?)));
    let title = format!("{} · trait: {}", study.cohort, study.trait_name);
    let links = html! { @for (id, heading, _) in sections() { a href={ "#" (id) } { (heading) } } };
    let body = html! {
        (answer::header(study, &title))
        @for (id, heading, body) in sections() { section id=(id) { h2 { (heading) } (body) } }
    };
    document(&title, links, body, Some(&data))
}

fn document(title: &str, links: Markup, body: Markup, data: Option<&Data>) -> String {
    let document = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta http-equiv="Content-Security-Policy" content=(POLICY);
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (title) " · epistream" }
                link rel="icon" href="data:,";
                style {
                    (PreEscaped(include_str!("page.css")))
                    @for verdict in Verdict::ALL { "." (verdict.name()) "{--verdict:" (verdict_colour(verdict)) "}" }
                }
            }
            body {
                nav { b { "epistream" } (links) }
                main { (body) footer { "Made by epistream " (env!("CARGO_PKG_VERSION")) "." } }
                @if let Some(data) = data {
                    script #data type="application/json" { (data) }
                    script { @for script in SCRIPTS { (PreEscaped(script)) } }
                }
            }
        }
    };
    document.into_string()
}

/// A plot with its heading, its caption, and a button that saves it.
fn card(Figure { name, heading, svg, caption }: Figure) -> Markup {
    html! {
        figure id=(name) .card {
            header { h3 { (heading) } button data-save=(name) { "Save SVG" } }
            .scroll { (svg) }
            figcaption { (caption) }
        }
    }
}

fn genome(study: &Study) -> Option<Markup> {
    let halves = Vec::from_iter([figures::map(study), figures::calibration(study)].into_iter().flatten());
    let manhattan = figures::manhattan(study);
    (!halves.is_empty() || manhattan.is_some()).then(|| {
        html! {
            .halves { @for figure in halves { (card(figure)) } }
            @if let Some(figure) = manhattan { (card(figure)) }
        }
    })
}

/// IDs that a narrow screen wraps between, and not within.
fn combination<'a>(ids: impl IntoIterator<Item = &'a str>) -> Markup {
    html! { @for (at, id) in ids.into_iter().enumerate() { @if at > 0 { " × " } span .id { (id) } } }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Row;

    #[test]
    fn a_name_cannot_open_or_close_an_element() {
        let row = Row::between(&["</script><img>", "!<!--"], Verdict::Interaction);
        let explained = Row { explained_by: Some("<img>"), verdict: Verdict::Confounded, ..row.clone() };
        let study =
            Study { trait_name: "<img>".into(), statistics: vec!["<img>".into()], ..Study::of([row, explained]) };
        let page = page(&study);
        assert!(!page.contains("<img") && !page.contains("<!--"));
    }
}
