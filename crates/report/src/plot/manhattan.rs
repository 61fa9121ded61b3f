//! The single-locus test of every variant along the genome.

use maud::{Markup, html};

use super::{
    dot,
    dots::Dots,
    frame::{Axis, Frame},
    legend, svg, verdict_colour,
};
use crate::{Genome, Locus, Marker, Survey, Verdict};

const WIDTH: f64 = 1120.0;
const AREA: [f64; 2] = [WIDTH, 236.0];
const KEPT: [&str; 2] = ["#31507a", "#8fb0d4"];
const DROPPED: &str = "#d0d0d0";

#[derive(Debug)]
pub struct Manhattan {
    pub(crate) tested: usize,
    pub(crate) untested: usize,
    bonferroni: f64,
    y: Axis,
    /// The variants that were dropped, and the others on even and on odd chromosomes.
    layers: [Dots; 3],
}

impl Manhattan {
    pub fn new(survey: &Survey, alpha: f64) -> Self {
        let bonferroni = (survey.tested.max(1) as f64 / alpha).log10();
        Self {
            tested: survey.tested,
            untested: survey.untested,
            bonferroni,
            y: Axis::up_to("Single-locus −log₁₀ p", survey.highest.max(bonferroni + 0.5)),
            layers: [DROPPED, KEPT[0], KEPT[1]].map(|colour| Dots::new(AREA, colour, 4)),
        }
    }

    pub fn add(&mut self, marker: &Marker, genome: &Genome) {
        if let Some((neglog10p, (chromosome, x))) = marker.neglog10p.zip(genome.locate(&marker.locus)) {
            self.layers[if marker.kept { 1 + chromosome % 2 } else { 0 }].add([x, self.y.share(neglog10p)]);
        }
    }

    /// `found` are the members of findings, each with its own −log10 p.
    pub(crate) fn draw<'a>(&self, genome: &Genome, found: impl Iterator<Item = (&'a Locus<'a>, f64)>) -> Markup {
        let colour = verdict_colour(Verdict::Interaction);
        let mut members = Dots::new(AREA, colour, 8);
        for (member, neglog10p) in found {
            genome.locate(member).into_iter().for_each(|(_, x)| members.add([x, self.y.share(neglog10p)]));
        }
        let keys = [
            ("kept", KEPT[0], true),
            ("dropped by the filter", DROPPED, !self.layers[0].is_empty()),
            ("member of a finding", colour, !members.is_empty()),
        ];
        let keys = keys.into_iter().filter(|key| key.2).map(|(name, colour, _)| (name, dot(colour)));
        let (legend, top) = legend(keys, WIDTH);
        let frame = Frame::new(genome.axis(|_| false), self.y.clone(), WIDTH, top, top + AREA[1]);
        let body = html! {
            (legend)
            (frame.grid())
            @for layer in self.layers.iter().chain([&members]) { (layer.draw(&frame)) }
            (frame.level(self.bonferroni, "Bonferroni over variants"))
            (frame.axes())
        };
        svg("Manhattan plot of the single-locus test", WIDTH, frame.height, body)
    }
}
