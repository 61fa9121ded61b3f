//! A network as dots and lines.

use maud::{Markup, html};

use super::{HALO, INK, px, svg, text_width, verdict_colour, verdict_legend};
use crate::network::{Edge, Network, Node, layout};

/// More would be a hairball.
const MOST_NODES: usize = 80;
const MOST_EDGES: usize = 160;
const MOST_LABELS: usize = 24;
const SIZE: [f64; 2] = [660.0, 470.0];
/// Room above the nodes, for the legend and their labels, and below them.
const MARGINS: [f64; 2] = [64.0, 24.0];

/// The part of a network that is drawn.
pub struct Graph<'n> {
    title: &'static str,
    nodes: Vec<&'n Node>,
    /// Each with the places of its ends among `nodes`.
    edges: Vec<(&'n Edge, [usize; 2])>,
}

impl<'n> Graph<'n> {
    /// Leaves out the followers, since one clump of linked variants would fill the picture.
    pub fn of(network: &'n Network) -> Self {
        let mut ranked = Vec::from_iter(network.edges.iter().filter(|edge| !edge.rank.is_follower()));
        ranked.sort_by_key(|edge| edge.rank);
        let (mut numbers, mut edges) = (Vec::new(), Vec::new());
        for edge in ranked.into_iter().take(MOST_EDGES) {
            if numbers.len() >= MOST_NODES {
                break;
            }
            let place = |end: usize| {
                numbers.iter().position(|&number| number == end).unwrap_or_else(|| {
                    numbers.push(end);
                    numbers.len() - 1
                })
            };
            edges.push((edge, edge.ends().map(place)));
        }
        let alone = network.nodes.iter().filter(|node| node.degree == 0).take(MOST_NODES.saturating_sub(numbers.len()));
        Self {
            title: network.title,
            nodes: numbers.iter().map(|&number| &network.nodes[number]).chain(alone).collect(),
            edges,
        }
    }

    /// The number of nodes, and of edges.
    pub fn size(&self) -> [usize; 2] {
        [self.nodes.len(), self.edges.len()]
    }

    pub fn draw(&self) -> Markup {
        let Self { title, nodes, edges } = self;
        let mut places = layout(nodes.len(), &edges.iter().map(|edge| edge.1).collect::<Vec<_>>(), SIZE);
        let top = places.iter().map(|place| place[1]).fold(SIZE[1], f64::min);
        places.iter_mut().for_each(|place| place[1] += MARGINS[0] - top);
        let height = places.iter().map(|place| place[1]).fold(0.0, f64::max) + MARGINS[1];
        let highest = nodes.iter().map(|node| node.degree).fold(8, u32::max) as f64;
        let radii: Vec<f64> = nodes.iter().map(|node| 3.0 + 7.0 * (f64::from(node.degree) / highest).sqrt()).collect();

        let body = html! {
            (verdict_legend(|verdict| nodes.iter().any(|node| node.verdict == verdict), SIZE[0]).0)
            g stroke-width="1.6" stroke-opacity="0.55" {
                @for (edge, ends) in edges.iter().rev() {
                    @let [[x1, y1], [x2, y2]] = ends.map(|end| places[end].map(px));
                    line x1=(x1) y1=(y1) x2=(x2) y2=(y2) stroke=(verdict_colour(edge.rank.verdict)) {}
                }
            }
            g stroke="#fff" {
                @for (number, node) in nodes.iter().enumerate().rev() {
                    @let ([x, y], radius) = (places[number].map(px), px(radii[number]));
                    circle cx=(x) cy=(y) r=(radius) fill=(verdict_colour(node.verdict))
                        data-search=(node.name) tabindex="0" role="button" {
                        title { (node.name) ", degree " (node.degree) }
                    }
                }
            }
            g text-anchor="middle" fill=(INK) style=(HALO) pointer-events="none" {
                @for (name, [x, y]) in self.labels(&places, &radii) { text x=(px(x)) y=(px(y)) { (name) } }
            }
        };
        svg(title, SIZE[0], height, body)
    }

    /// Interactions and hubs get their labels first. One that would cover another label is left to the tooltip.
    fn labels(&self, places: &[[f64; 2]], radii: &[f64]) -> Vec<(&str, [f64; 2])> {
        let mut order: Vec<usize> = (0..self.nodes.len()).collect();
        order.sort_by_key(|&node| (self.nodes[node].verdict, std::cmp::Reverse(self.nodes[node].degree)));
        let mut labels: Vec<(&str, [f64; 2])> = Vec::new();
        for node in order {
            let (name, [x, y]) = (self.nodes[node].name.as_str(), places[node]);
            let half = text_width(name) / 2.0;
            let x = x.min(SIZE[0] - half).max(half);
            let is_free = |y: &f64| {
                let apart = |(other, [u, v]): &(&str, [f64; 2])| {
                    (u - x).abs() > half + text_width(other) / 2.0 || (v - y).abs() > 18.0
                };
                labels.len() < MOST_LABELS && labels.iter().all(apart)
            };
            if let Some(y) = [y - radii[node] - 4.0, y + radii[node] + 12.0].into_iter().find(is_free) {
                labels.push((name, [x, y]));
            }
        }
        labels
    }
}
