//! The networks of variants and of genes, each beside its hubs.

use base64::{Engine, prelude::BASE64_STANDARD};
use libdeflater::{CompressionLvl, Compressor};
use maud::{Markup, PreEscaped, html};

use super::card;
use crate::{
    Network, Study,
    figures::Figure,
    plot::graph::Graph,
    words::{counted, grouped, p_value},
};

const MOST_HUBS: usize = 15;

pub fn section(study: &Study) -> Option<Markup> {
    let networks = study.networks();
    let variants = &networks[0];
    let outside = variants.nodes.iter().filter(|node| node.gene.is_none()).count();
    let held = study.hits.iter().filter(|hit| hit.row.verdict.is_significant()).count();
    (held > 0).then(|| html! {
        @if held < study.overview.significant() {
            p #partial .note {
                "These networks hold the most notable " (grouped(held)) " of the "
                (grouped(study.overview.significant())) " significant " (study.noun()) "s. "
                "For all of them, run this in the folder of the results"
                @if study.genes.is_some() { ", with --genes as before" } ": "
                code {
                    "epistream report " (quoted(&study.table_name)) " --networks networks --out networks/report.html"
                }
            }
        }
        (view(study, variants, html! { "A line joins two variants of a significant " (study.noun()) ". " }))
        @match networks.get(1) {
            None => p .note { "For the gene network, give " code { "--genes" } " a BED, GTF or GFF3 file." },
            Some(genes) if genes.nodes.is_empty() => p .note { "None of these variants lies in a gene." },
            Some(genes) => (view(study, genes, html! {
                "A line joins two genes that hold members of one significant " (study.noun()) ". "
                @if outside > 0 { "Left out: " (counted(outside, "variant")) " in no gene. " }
            })),
        }
    })
}

/// A file's name as a shell takes it.
fn quoted(name: &str) -> String {
    let is_plain = name.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter));
    if is_plain { name.to_owned() } else { format!("'{}'", name.replace('\'', r"'\''")) }
}

fn view(study: &Study, network: &Network, introduction: Markup) -> Markup {
    let graph = Graph::of(network);
    let [nodes, edges] = graph.size();
    let caption = html! {
        (introduction) "A dot grows with its number of partners; choose it to see its hits. "
        @if nodes < network.nodes.len() || edges < network.edges.len() {
            "Drawn: the most notable " (grouped(edges)) " of " (counted(network.edges.len(), "line")) " and "
            (grouped(nodes)) " of " (counted(network.nodes.len(), "dot")) ". A lead stands for its followers. "
        }
        span .downloads {
            "For Cytoscape: "
            @for (name, lines) in network.files() {
                button data-file=(name) data-gzip=(PreEscaped(packed(&String::from_iter(lines)))) { (name) }
            }
        }
    };
    let figure = Figure { name: network.name, heading: network.title, svg: graph.draw(), caption };
    html! { .network { (card(figure)) (hubs(study, network)) } }
}

/// As gzip in base 64, since the plain files of a large network would outweigh the page.
fn packed(text: &str) -> String {
    let mut compressor = Compressor::new(CompressionLvl::new(1).expect("1 is a level"));
    let mut packed = vec![0; compressor.gzip_compress_bound(text.len())];
    let length = compressor.gzip_compress(text.as_bytes(), &mut packed).expect("the bound leaves room");
    BASE64_STANDARD.encode(&packed[..length])
}

fn hubs(study: &Study, network: &Network) -> Markup {
    let hubs = network.hubs();
    let of_variants = network.nodes.iter().any(|node| node.index.is_some());
    html! {
        .card .hubs {
            header { h3 { "Hubs" } }
            @if hubs.is_empty() {
                p .caption { "None. A hub is counted by its findings, and confounded hits are not findings." }
            } @else {
                .scroll { table {
                    thead { tr {
                        th { @if of_variants { "Variant" } @else { "Gene" } }
                        th .number { "Findings" }
                        @if of_variants { th .number { "p alone" } }
                    } }
                    tbody { @for node in hubs.iter().take(MOST_HUBS) { tr {
                        td {
                            button .link data-search=(node.name) { (node.name) }
                            @if let Some(gene) = node.gene.as_ref().filter(|_| of_variants) { " " i { (gene) } }
                        }
                        td .number { (grouped(node.findings)) }
                        @if let Some(index) = node.index {
                            td .number { (study.single_locus.get(&index).copied().map_or("–".into(), p_value)) }
                        }
                    } } }
                } }
                @if hubs.len() > MOST_HUBS { p .caption { "The first " (MOST_HUBS) " of " (grouped(hubs.len())) "." } }
            }
        }
    }
}
