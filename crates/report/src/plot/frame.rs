//! Axes, and the mapping from values to pixels.

use maud::{Markup, html};

use super::{GRID, HALO, INK, MUTED, px, text_width};
use crate::words::grouped;

/// A label that is needed may move this many lanes away from its axis, less one, to find room.
const LANES: usize = 3;
const LINE_HEIGHT: f64 = 13.0;

#[derive(Clone, Debug)]
pub struct Tick {
    pub value: f64,
    pub label: String,
    /// Whether its label must show. Others show where there is room.
    pub is_needed: bool,
}

impl Tick {
    fn new(value: f64, label: String) -> Self {
        Self { value, label, is_needed: false }
    }
}

#[derive(Clone, Debug)]
pub struct Axis {
    pub title: String,
    pub min: f64,
    pub max: f64,
    pub ticks: Vec<Tick>,
}

impl Axis {
    /// From `min` to `max`, with about five ticks at round numbers.
    pub fn between(title: &str, min: f64, max: f64) -> Self {
        let max = if max > min { max } else { min + 1.0 };
        let step = round_step(max - min);
        let decimals = (-step.log10().floor()).max(0.0) as usize;
        let ticks = ((min / step).ceil() as i64..=(max / step + 1e-9).floor() as i64).map(|steps| {
            let value = steps as f64 * step;
            let label =
                if value >= 1e4 && decimals == 0 { grouped(value as u128) } else { format!("{value:.decimals$}") };
            Tick::new(value, label)
        });
        Self { title: title.into(), min, max, ticks: ticks.collect() }
    }

    /// From zero to the first round number that holds `max`.
    pub fn up_to(title: &str, max: f64) -> Self {
        let max = if max > 0.0 { max } else { 1.0 };
        let step = round_step(max);
        Self::between(title, 0.0, (max / step).ceil() * step)
    }

    /// Whole powers of ten around two base-10 logarithms.
    pub fn decades(title: &str, min: f64, max: f64) -> Self {
        let (first, last) = (min.floor() as i32, max.floor() as i32 + 1);
        let tick = |power: i32| {
            let value = 10f64.powi(power);
            let label = if power < 0 { format!("{value:.0$}", -power as usize) } else { grouped(value as u128) };
            Tick::new(power.into(), label)
        };
        Self { title: title.into(), min: first.into(), max: last.into(), ticks: (first..=last).map(tick).collect() }
    }

    /// Category `i` is centred on the value `i`.
    pub fn categories(title: &str, names: &[String]) -> Self {
        let ticks = names.iter().enumerate().map(|(i, name)| Tick::new(i as f64, name.clone())).collect();
        Self { title: title.into(), min: -0.5, max: names.len().max(1) as f64 - 0.5, ticks }
    }

    /// Where a value lies, from 0 to 1.
    pub fn share(&self, value: f64) -> f64 {
        ((value - self.min) / (self.max - self.min)).clamp(0.0, 1.0)
    }

    fn widest_label(&self) -> f64 {
        self.ticks.iter().map(|tick| text_width(&tick.label)).fold(0.0, f64::max)
    }
}

/// One, two or five times a power of ten, near a fifth of `span`.
fn round_step(span: f64) -> f64 {
    let power = 10f64.powf((span / 6.0).log10().floor());
    power * [1.0, 2.0, 5.0].into_iter().find(|factor| factor * power * 6.0 >= span).unwrap_or(10.0)
}

/// A plotting area and its two axes.
pub struct Frame {
    x: Axis,
    y: Axis,
    pub left: f64,
    pub right: f64,
    pub top: f64,
    pub bottom: f64,
    /// The height of the whole picture, labels included.
    pub height: f64,
    slanted: bool,
}

impl Frame {
    /// A picture `width` wide, whose plotting area runs from `top` to `bottom`.
    pub fn new(x: Axis, y: Axis, width: f64, top: f64, bottom: f64) -> Self {
        let mut frame = Self { x, y, left: 0.0, right: width - 16.0, top, bottom, height: 0.0, slanted: false };
        frame.left = 30.0 + frame.labels_up().iter().map(|lane| lane_width(lane)).sum::<f64>().max(18.0);
        frame.height = bottom + 33.0 + LINE_HEIGHT * frame.labels_across().len().max(1) as f64;
        frame
    }

    /// Slants the x labels if they would otherwise not all fit.
    pub fn showing_every_label(mut self) -> Self {
        let widest = self.x.widest_label();
        self.slanted = (widest + 4.0) * self.x.ticks.len() as f64 > self.right - self.left;
        if self.slanted {
            self.height += widest * 0.8;
        }
        self
    }

    /// The pixel at these shares of the way across and up the area.
    pub fn at(&self, [across, up]: [f64; 2]) -> [f64; 2] {
        [self.left + across * (self.right - self.left), self.bottom - up * (self.bottom - self.top)]
    }

    pub fn x(&self, value: f64) -> f64 {
        self.at([self.x.share(value), 0.0])[0]
    }

    pub fn y(&self, value: f64) -> f64 {
        self.at([0.0, self.y.share(value)])[1]
    }

    /// A line across the area at each y tick.
    pub fn grid(&self) -> Markup {
        html! {
            @for tick in &self.y.ticks {
                path d={ "M" (px(self.left)) " " (px(self.y(tick.value))) "H" (px(self.right)) } stroke=(GRID) {}
            }
        }
    }

    /// A dashed, labelled line across the area.
    pub fn level(&self, value: f64, label: &str) -> Markup {
        let y = px(self.y(value));
        html! {
            path d={ "M" (px(self.left)) " " (y) "H" (px(self.right)) } stroke=(MUTED) stroke-dasharray="5 4" {}
            text x=(px(self.right)) y=(y) dy="-5" text-anchor="end" fill=(MUTED) style=(HALO) { (label) }
        }
    }

    fn labels_across(&self) -> Vec<Vec<&Tick>> {
        lanes(&self.x.ticks, |tick| {
            (self.x(tick.value), if self.slanted { 0.0 } else { text_width(&tick.label) + 3.0 })
        })
    }

    fn labels_up(&self) -> Vec<Vec<&Tick>> {
        lanes(&self.y.ticks, |tick| (self.y(tick.value), LINE_HEIGHT))
    }

    pub fn axes(&self) -> Markup {
        let (left, bottom) = (px(self.left), px(self.bottom));
        let up = self.labels_up();
        let colour = |tick: &Tick| tick.is_needed.then_some(INK);
        html! {
            path d={ "M" (left) " " (px(self.top)) "V" (bottom) "H" (px(self.right)) } fill="none" stroke=(MUTED) {}
            g .across fill=(MUTED) text-anchor=(if self.slanted { "end" } else { "middle" }) {
                @for (lane, ticks) in self.labels_across().iter().enumerate() {
                    @for tick in ticks {
                        @let x = px(self.x(tick.value));
                        @if self.slanted {
                            @let turned = format!("translate({x} {bottom})rotate(-50)");
                            text transform=(turned) x="-6" y="10" { (tick.label) }
                        } @else {
                            @let y = px(self.bottom + 17.0 + LINE_HEIGHT * lane as f64);
                            text x=(x) y=(y) fill=[colour(tick)] { (tick.label) }
                        }
                    }
                }
            }
            g .up fill=(MUTED) text-anchor="end" {
                @for (lane, ticks) in up.iter().enumerate() {
                    @let x = px(self.left - 7.0 - up[..lane].iter().map(|lane| lane_width(lane)).sum::<f64>());
                    @for tick in ticks {
                        text x=(x) y=(px(self.y(tick.value))) dy="4" fill=[colour(tick)] { (tick.label) }
                    }
                }
            }
            g fill=(INK) text-anchor="middle" {
                text x=(px((self.left + self.right) / 2.0)) y=(px(self.height - 8.0)) { (self.x.title) }
                text transform={ "translate(15 " (px((self.top + self.bottom) / 2.0)) ")rotate(-90)" } {
                    (self.y.title)
                }
            }
        }
    }
}

/// The ticks in each lane of labels, such that no label, given as a centre and a size, runs into another.
fn lanes(ticks: &[Tick], extent: impl Fn(&Tick) -> (f64, f64)) -> Vec<Vec<&Tick>> {
    let is_clear = |a: (f64, f64), b: (f64, f64)| (a.0 - b.0).abs() >= (a.1 + b.1) / 2.0;
    let (needed, others): (Vec<&Tick>, Vec<&Tick>) = ticks.iter().partition(|tick| tick.is_needed);
    let mut lanes: Vec<Vec<&Tick>> = vec![Vec::new(); LANES];
    for tick in needed.into_iter().chain(others) {
        let mut open = lanes.iter_mut().take(if tick.is_needed { LANES } else { 1 });
        if let Some(lane) = open.find(|lane| lane.iter().all(|other| is_clear(extent(tick), extent(other)))) {
            lane.push(tick);
        }
    }
    lanes.retain(|lane| !lane.is_empty());
    lanes
}

fn lane_width(ticks: &[&Tick]) -> f64 {
    ticks.iter().map(|tick| text_width(&tick.label) + 4.0).fold(0.0, f64::max)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn labels(axis: &Axis) -> Vec<&str> {
        axis.ticks.iter().map(|tick| tick.label.as_str()).collect()
    }

    #[test]
    fn ticks_are_round_numbers() {
        assert_eq!(labels(&Axis::up_to("", 0.93)), ["0.0", "0.2", "0.4", "0.6", "0.8", "1.0"]);
        assert_eq!(labels(&Axis::up_to("", 183.0)), ["0", "50", "100", "150", "200"]);
        assert_eq!(labels(&Axis::decades("", -1.5, 3.2)), ["0.01", "0.1", "1", "10", "100", "1,000", "10,000"]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..Default::default() })]
        #[test]
        fn an_axis_holds_its_largest_value_in_a_few_ticks(power in -9.0..12.0f64) {
            let axis = Axis::up_to("", 10f64.powf(power));
            prop_assert!(axis.max >= 10f64.powf(power) * (1.0 - 1e-12));
            prop_assert!((3..=8).contains(&axis.ticks.len()));
        }
    }
}
