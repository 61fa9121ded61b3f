//! The figures of a study, for its page and as files.

use maud::{Markup, html};

use crate::{
    Study,
    network::Networks,
    plot::{
        finding::finding,
        graph::Graph,
        qq::{CEILING, qq},
    },
    words::counted,
};

/// The findings that get a file each.
const MOST_FINDINGS: usize = 50;
const OTHERS: [&str; 5] = ["map", "qq", "manhattan", Networks::NAMES[0], Networks::NAMES[1]];

pub(crate) struct Figure {
    /// The stem of its file's name.
    pub name: &'static str,
    pub heading: &'static str,
    pub svg: Markup,
    pub caption: Markup,
}

/// Every name that [`figure_files`] may give.
pub fn figure_file_names() -> Vec<String> {
    OTHERS.map(file_name).into_iter().chain((0..MOST_FINDINGS).map(finding_file_name)).collect()
}

/// The name and the text of each figure's SVG file.
pub fn figure_files(study: &Study) -> Vec<(String, String)> {
    let plots = [map(study), calibration(study), manhattan(study)].into_iter().flatten();
    let plots = plots.map(|figure| (figure.name, figure.svg));
    let networks = study.networks().into_iter().filter(|network| !network.nodes.is_empty());
    let networks = networks.map(|network| (network.name, Graph::of(&network).draw()));
    let findings = study.findings().into_iter().take(MOST_FINDINGS).enumerate();
    let findings = findings.map(|(place, hit)| (finding_file_name(place), finding(hit, &study.trait_name)));
    plots.chain(networks).map(|(name, svg)| (file_name(name), svg.into_string())).chain(findings).collect()
}

fn file_name(stem: &str) -> String {
    format!("{stem}.svg")
}

fn finding_file_name(place: usize) -> String {
    file_name(&format!("finding_{}", place + 1))
}

pub(crate) fn map(study: &Study) -> Option<Figure> {
    (!study.overview.map.is_empty()).then(|| Figure {
        name: "map",
        heading: "Where the hits are",
        svg: study.overview.map.draw(&study.overview.genome, |verdict| study.overview.count(verdict) > 0),
        caption: html! {
            "Significant " (study.noun()) "s lie above the diagonal, and the rest of those tested below it. "
            @if study.order > 2 { "Each has a dot for every two of its members. " }
            "A dot on the diagonal joins neighbours, which may together tag one causal variant."
        },
    })
}

pub(crate) fn calibration(study: &Study) -> Option<Figure> {
    let (size, noun) = (study.random_sample.len(), study.noun());
    (size > 0).then(|| Figure {
        name: "qq",
        heading: "Are the p-values calibrated?",
        svg: qq(&study.random_sample),
        caption: html! {
            @if size as u128 >= study.space { "All " (counted(size, noun)) ", not only the best. " }
            @else { (counted(size, noun)) " drawn at random from the whole search, not from its best. " }
            "These are the p-values given the null model, before genomic control and the checks of each hit. "
            "Dots that leave the band early and upwards suggest population structure or relatedness; "
            "dots below it, a test made cautious by sparse tables."
            @if study.random_sample.iter().any(|&value| value > CEILING) { " Dots past the top are drawn on its edge." }
        },
    })
}

pub(crate) fn manhattan(study: &Study) -> Option<Figure> {
    let plot = study.manhattan.as_ref().filter(|plot| plot.tested > 0)?;
    Some(Figure {
        name: "manhattan",
        heading: "Each variant alone",
        svg: plot.draw(&study.overview.genome, study.members_of_findings()),
        caption: html! {
            "The filter's test of " (counted(plot.tested, "variant")) ", with no covariate or background. "
            "The members of a pure interaction need not stand out here. "
            @if plot.untested > 0 { "Not drawn: " (counted(plot.untested, "variant")) " with no test. " }
            "Dots that would hide each other are drawn once."
        },
    })
}
