//! Plots as SVG. All styling is in attributes, so a plot looks the same saved to a file as in the page.

pub mod chart;
mod dots;
pub mod finding;
mod frame;
pub mod genome;
pub mod graph;
pub mod manhattan;
pub mod map;
pub mod qq;

use maud::{Markup, html};

use crate::Verdict;

/// The width of a plot that shares a row of the page with another, and still fits a phone.
const HALF_WIDTH: f64 = 460.0;
/// The side of such a plot's area.
const SQUARE: f64 = 390.0;
/// A page shrinks a plot to no less than this, at which its text is over 9 px.
const LEAST_SCALE: f64 = 0.76;
/// Where a legend starts.
const LEGEND_LEFT: f64 = 8.0;

const INK: &str = "#1c2430";
const MUTED: &str = "#5d6878";
const GRID: &str = "#e8ebf0";
/// Keeps text legible over dots and lines.
const HALO: &str = "stroke:#fff;stroke-width:3;stroke-linejoin:round;paint-order:stroke";

/// The colours of Okabe and Ito, which readers with any common colour blindness can tell apart, and a grey.
const PALETTE: [&str; 9] =
    ["#0072b2", "#d55e00", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#000000", "#f0e442", "#999999"];

pub fn verdict_colour(verdict: Verdict) -> &'static str {
    [PALETTE[1], PALETTE[0], PALETTE[2], "#b9c0ca", "#7d8590"][verdict as usize]
}

/// A coordinate, short in print.
fn px(value: f64) -> f32 {
    ((value * 10.0).round() / 10.0) as f32
}

/// An estimate, since the reader's font is not known.
fn text_width(text: &str) -> f64 {
    7.0 * text.chars().count() as f64
}

fn svg(title: &str, width: f64, height: f64, body: Markup) -> Markup {
    let (width, height) = (width.ceil(), height.ceil());
    html! {
        svg xmlns="http://www.w3.org/2000/svg" width=(width) height=(height) viewBox={ "0 0 " (width) " " (height) }
            style={ "min-width:" ((width * LEAST_SCALE).ceil()) "px" } role="figure" aria-label=(title)
            font-family="Helvetica, Arial, sans-serif" font-size="12" {
            rect width=(width) height=(height) fill="#fff" {}
            (body)
        }
    }
}

/// Names beside their keys, each drawn around the origin, in rows at the top of a picture. Also gives where
/// the rest of the picture may start.
fn legend<'a>(keys: impl IntoIterator<Item = (&'a str, Markup)>, right: f64) -> (Markup, f64) {
    let (mut x, mut y) = (LEGEND_LEFT, 14.0);
    let mut entries = Vec::new();
    for (name, key) in keys {
        let width = text_width(name) + 28.0;
        if x > LEGEND_LEFT && x + width > right {
            (x, y) = (LEGEND_LEFT, y + 18.0);
        }
        entries.push(html! {
            g transform={ "translate(" (px(x + 5.0)) " " (px(y)) ")" } { (key) text x="11" y="4" fill=(INK) { (name) } }
        });
        x += width;
    }
    (html! { g .legend { @for entry in entries { (entry) } } }, y + 20.0)
}

fn dot(colour: &str) -> Markup {
    html! { circle r="4.5" fill=(colour) {} }
}

fn verdict_legend(shown: impl Fn(Verdict) -> bool, right: f64) -> (Markup, f64) {
    let keys = Verdict::ALL.into_iter().filter(|&verdict| shown(verdict));
    legend(keys.map(|verdict| (verdict.label(), dot(verdict_colour(verdict)))), right)
}
