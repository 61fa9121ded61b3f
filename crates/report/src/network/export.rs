//! A network as files that Cytoscape imports.

use std::{borrow::Cow, iter::once};

use maud::html;

use super::{Edge, Network, Node};
use crate::words::spreadsheet_text;

/// Name, what it describes and type of each GraphML attribute.
const KEYS: [(&str, &str, &str); 11] = [
    ("name", "node", "string"),
    ("chrom", "node", "string"),
    ("pos", "node", "long"),
    ("gene", "node", "string"),
    ("degree", "node", "int"),
    ("node_hits", "node", "int"),
    ("findings", "node", "int"),
    ("verdict", "edge", "string"),
    ("hits", "edge", "int"),
    ("interaction_neglog10p", "edge", "double"),
    ("checked_neglog10p", "edge", "double"),
];

/// A file's text, a line at a time, since it may be far larger than its network.
type Lines<'a> = Box<dyn Iterator<Item = String> + Send + 'a>;

impl Network {
    /// Each file's name and text.
    pub fn files(&self) -> [(String, Lines<'_>); 2] {
        [(format!("{}.graphml", self.name), self.graphml()), (format!("{}.tsv", self.name), self.tsv())]
    }

    fn graphml(&self) -> Lines<'_> {
        let keys = html! {
            @for (name, owner, kind) in KEYS { key id=(name) for=(owner) "attr.name"=(name) "attr.type"=(kind) {} }
        };
        let start = format!(
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<graphml xmlns=\"http://graphml.graphdrawing.org/xmlns\">{}\
             <graph id=\"{}\" edgedefault=\"undirected\">\n",
            keys.into_string(),
            self.name
        );
        let elements = self.nodes.iter().enumerate().map(node_element).chain(self.edges.iter().map(edge_element));
        Box::new(once(start).chain(elements).chain(once("</graph></graphml>\n".to_owned())))
    }

    /// One row for each edge.
    fn tsv(&self) -> Lines<'_> {
        let rows = self.edges.iter().map(|edge| {
            let [source, target] = edge.ends().map(|end| cell(&self.nodes[end].name));
            let [interaction, checked] =
                [edge.interaction, edge.checked].map(|level| level.map(|level| level.to_string()).unwrap_or_default());
            format!("{source}\t{target}\t{}\t{}\t{interaction}\t{checked}\n", edge.rank.verdict.name(), edge.hits)
        });
        Box::new(
            once("source\ttarget\tverdict\thits\tinteraction_neglog10p\tchecked_neglog10p\n".to_owned()).chain(rows),
        )
    }
}

fn node_element((number, node): (usize, &Node)) -> String {
    let element = html! {
        node id={ "n" (number) } {
            data key="name" { (printable(&node.name)) }
            @if let Some(chrom) = &node.chrom { data key="chrom" { (printable(chrom)) } }
            @if let Some(pos) = node.pos { data key="pos" { (pos) } }
            @if let Some(gene) = &node.gene { data key="gene" { (printable(gene)) } }
            data key="degree" { (node.degree) }
            data key="node_hits" { (node.hits) }
            data key="findings" { (node.findings) }
        }
        "\n"
    };
    element.into_string()
}

fn edge_element(edge: &Edge) -> String {
    let element = html! {
        edge source={ "n" (edge.ends[0]) } target={ "n" (edge.ends[1]) } {
            data key="verdict" { (edge.rank.verdict.name()) }
            data key="hits" { (edge.hits) }
            @if let Some(level) = edge.interaction { data key="interaction_neglog10p" { (level) } }
            @if let Some(level) = edge.checked { data key="checked_neglog10p" { (level) } }
        }
        "\n"
    };
    element.into_string()
}

/// XML cannot hold most control characters, even escaped, and in a TSV file they would end a cell.
fn printable(text: &str) -> Cow<'_, str> {
    let banned = |c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}');
    if text.contains(banned) { text.replace(banned, "\u{fffd}").into() } else { text.into() }
}

fn cell(text: &str) -> String {
    let text = spreadsheet_text(printable(text).into_owned());
    if text.contains('"') { format!("\"{}\"", text.replace('"', "\"\"")) } else { text }
}

#[cfg(test)]
mod tests {
    use crate::{Row, Study, Verdict};

    #[test]
    fn names_stay_text() {
        let pairs = [["<script>&", "=SUM(\"A\")"], ["a\tb", "\"quoted\""]];
        let networks = Study::of(pairs.map(|ids| Row::between(&ids, Verdict::Interaction))).networks();
        let [graphml, tsv] = networks[0].files().map(|(_, lines)| String::from_iter(lines));

        assert!(graphml.contains(">&lt;script&gt;&amp;<") && !graphml.contains('\t'), "{graphml}");
        let rows: Vec<&str> = tsv.lines().skip(1).collect();
        assert_eq!(
            rows,
            [
                "<script>&\t\"'=SUM(\"\"A\"\")\"\tinteraction\t1\t\t",
                "a\u{fffd}b\t\"\"\"quoted\"\"\"\tinteraction\t1\t\t"
            ]
        );
    }
}
