//! The genome against itself, with a dot where two members of a hit meet.

use foldhash::HashSet;
use maud::{Markup, html};

use super::{GRID, HALF_WIDTH, SQUARE, dots::Dots, frame::Frame, px, svg, verdict_colour, verdict_legend};
use crate::{Genome, Row, Verdict};

/// By verdict.
const DIAMETERS: [usize; Verdict::ALL.len()] = [10, 7, 5, 3, 3];

#[derive(Debug)]
pub struct Map {
    layers: [Dots; Verdict::ALL.len()],
    /// The numbers of the chromosomes that have a significant row.
    chromosomes: HashSet<usize>,
}

impl Default for Map {
    fn default() -> Self {
        let layer = |verdict| Dots::new([SQUARE; 2], verdict_colour(verdict), DIAMETERS[verdict as usize]);
        Self { layers: Verdict::ALL.map(layer), chromosomes: HashSet::default() }
    }
}

impl Map {
    /// Significant rows go above the diagonal and the others below it, where they hide nothing.
    pub fn add(&mut self, row: &Row, genome: &Genome) {
        let is_significant = row.verdict.is_significant();
        let places = Vec::from_iter(row.members.iter().filter_map(|member| genome.locate(member)));
        for (at, &(chromosome, a)) in places.iter().enumerate() {
            if is_significant {
                self.chromosomes.insert(chromosome);
            }
            for &(_, b) in &places[..at] {
                self.layers[row.verdict as usize].add(if is_significant == (a < b) { [a, b] } else { [b, a] });
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.layers.iter().all(Dots::is_empty)
    }

    pub fn draw(&self, genome: &Genome, has: impl Fn(Verdict) -> bool) -> Markup {
        let (legend, top) = verdict_legend(has, HALF_WIDTH);
        let axis = genome.axis(|chromosome| self.chromosomes.contains(&chromosome));
        let frame = Frame::new(axis.clone(), axis, HALF_WIDTH, top, top + SQUARE);
        let [left, right, top, bottom] = [frame.left, frame.right, frame.top, frame.bottom].map(px);
        let borders: String = (genome.borders().chain([1.0]))
            .map(|at| format!("M{} {top}V{bottom}M{left} {}H{right}", px(frame.x(at)), px(frame.y(at))))
            .collect();
        let body = html! {
            (legend)
            path .area d={ (borders) "M" (left) " " (bottom) "L" (right) " " (top) } stroke=(GRID) {}
            (frame.axes())
            @for layer in self.layers.iter().rev() { (layer.draw(&frame)) }
        };
        svg("Map of the hits, genome against genome", HALF_WIDTH, frame.height, body)
    }
}
