//! Many dots of one look as a single path, whose size follows the picture's and not the number of dots.

use std::fmt::Write;

use maud::{Markup, html};

use super::frame::Frame;

#[derive(Debug)]
pub struct Dots {
    colour: &'static str,
    diameter: usize,
    /// The area has this many squares across and up, each half a dot wide.
    squares: [usize; 2],
    /// For each square, whether it has a dot, which would hide a second.
    taken: Vec<bool>,
    dots: Vec<[f64; 2]>,
}

impl Dots {
    /// For an area of about `size` pixels.
    pub fn new(size: [f64; 2], colour: &'static str, diameter: usize) -> Self {
        let squares = size.map(|side| side as usize / diameter.div_ceil(2));
        Self { colour, diameter, squares, taken: vec![false; squares[0] * squares[1]], dots: Vec::new() }
    }

    /// `shares` run from 0 to 1, across and up the area.
    pub fn add(&mut self, shares: [f64; 2]) {
        let [column, row] = [0, 1].map(|k| ((shares[k] * self.squares[k] as f64) as usize).min(self.squares[k] - 1));
        if !std::mem::replace(&mut self.taken[row * self.squares[0] + column], true) {
            self.dots.push(shares);
        }
    }

    pub fn is_empty(&self) -> bool {
        self.dots.is_empty()
    }

    pub fn draw(&self, frame: &Frame) -> Markup {
        let mut path = String::new();
        for &shares in &self.dots {
            let [x, y] = frame.at(shares).map(|pixels| (pixels + 0.5) as u32);
            // Writing to a string cannot fail.
            let _ = write!(path, "M{x} {y}h0");
        }
        html! { path d=(path) stroke=(self.colour) stroke-width=(self.diameter) stroke-linecap="round" {} }
    }
}
