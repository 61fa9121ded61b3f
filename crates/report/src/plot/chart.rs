//! Line and bar charts over categories, with confidence intervals.

use maud::{Markup, html};

use super::{
    INK, PALETTE,
    frame::{Axis, Frame},
    legend, px, svg,
};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Marks {
    #[default]
    Lines,
    Bars,
}

/// The range of the y axis.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Scale {
    /// From zero to the largest value.
    #[default]
    Fitted,
    /// From zero to this value, such as 100 for a percentage.
    UpTo(f64),
    /// From the lowest value to the highest.
    Spanning,
    /// Powers of ten. Values that are not positive are not drawn.
    Logarithmic,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Point {
    pub value: f64,
    /// The low and high ends of an error bar.
    pub interval: Option<(f64, f64)>,
}

#[derive(Clone, Debug, Default)]
pub struct Series {
    pub name: String,
    /// One for each of the chart's categories.
    pub points: Vec<Option<Point>>,
}

/// ```
/// use epistream_report::{Chart, Point, Scale, Series};
///
/// let points = [41.0, 83.0].map(|value| Some(Point { value, interval: None })).to_vec();
/// let chart = Chart {
///     categories: vec!["400".into(), "800".into()],
///     series: vec![Series { name: "k2".into(), points }],
///     scale: Scale::UpTo(100.0),
///     ..Chart::default()
/// };
/// assert!(chart.svg().starts_with("<svg"));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Chart {
    pub title: String,
    pub x_title: String,
    pub y_title: String,
    /// Evenly spaced along the x axis.
    pub categories: Vec<String>,
    pub series: Vec<Series>,
    pub marks: Marks,
    pub scale: Scale,
}

/// Circle, square, triangle and diamond: lines differ by more than colour.
const SYMBOLS: [&str; 4] = [
    "m-3.5 0a3.5 3.5 0 1 0 7 0a3.5 3.5 0 1 0-7 0",
    "m-3-3h6v6h-6z",
    "m0-4.5l4 7.5h-8z",
    "m0-4.5l4.5 4.5l-4.5 4.5l-4.5-4.5z",
];

impl Chart {
    /// The chart as an SVG file.
    pub fn svg(&self) -> String {
        Self::panels(std::slice::from_ref(self), 1)
    }

    /// Charts in rows of `columns` under one legend, as an SVG file. Series of one name have one colour,
    /// and charts with one `y_title` have one scale.
    pub fn panels(charts: &[Self], columns: usize) -> String {
        let columns = columns.clamp(1, charts.len().max(1));
        let mut names: Vec<&str> = Vec::new();
        for series in charts.iter().flat_map(|chart| &chart.series) {
            if !names.contains(&series.name.as_str()) {
                names.push(&series.name);
            }
        }
        let least = if columns == 1 { 640.0 } else { 360.0 };
        let width = charts.iter().map(Self::width).fold(least, f64::max);
        let frames: Vec<Frame> = charts.iter().map(|chart| chart.frame(width, charts)).collect();
        let height = frames.iter().map(|frame| frame.height).fold(0.0, f64::max);

        let whole = width * columns as f64;
        let lines = charts.iter().any(|chart| chart.marks == Marks::Lines);
        let keys = names.iter().enumerate().map(|(style, name)| (*name, key(style, lines)));
        let (legend, top) = legend(keys, whole);
        let top = top - 8.0;
        let body = html! {
            (legend)
            @for (i, (chart, frame)) in charts.iter().zip(&frames).enumerate() {
                @let (x, y) = ((i % columns) as f64 * width, top + (i / columns) as f64 * height);
                g transform={ "translate(" (px(x)) " " (px(y)) ")" } { (chart.draw(frame, &names)) }
            }
        };
        let title = charts.first().map_or("", |chart| &chart.title);
        svg(title, whole, top + charts.len().div_ceil(columns) as f64 * height, body).into_string()
    }

    fn width(&self) -> f64 {
        let bars = if self.marks == Marks::Bars { self.series.len() } else { 0 };
        80.0 + self.categories.len() as f64 * (6.0 * bars as f64 + 8.0).max(18.0)
    }

    /// A value as the y axis takes it.
    fn scaled(&self, value: f64) -> Option<f64> {
        Some(if self.scale == Scale::Logarithmic { value.log10() } else { value }).filter(|value| value.is_finite())
    }

    fn frame(&self, width: f64, charts: &[Self]) -> Frame {
        let series = charts.iter().filter(|chart| chart.y_title == self.y_title).flat_map(|chart| &chart.series);
        let points = series.flat_map(|series| series.points.iter().flatten());
        let values = points.flat_map(|point| <[f64; 2]>::from(point.interval.unwrap_or((point.value, point.value))));
        let range = values.filter_map(|value| self.scaled(value)).map(|value| (value, value));
        let (min, max) = range.reduce(|a, b| (a.0.min(b.0), a.1.max(b.1))).unwrap_or_default();
        let y = match self.scale {
            Scale::Fitted => Axis::up_to(&self.y_title, max),
            Scale::UpTo(max) => Axis::between(&self.y_title, 0.0, max),
            Scale::Spanning => Axis::between(&self.y_title, min - (max - min) / 20.0, max + (max - min) / 20.0),
            Scale::Logarithmic => Axis::decades(&self.y_title, min, max),
        };
        Frame::new(Axis::categories(&self.x_title, &self.categories), y, width, 32.0, 260.0).showing_every_label()
    }

    fn draw(&self, frame: &Frame, names: &[&str]) -> Markup {
        html! {
            text x=(px(frame.left)) y="20" font-size="13" font-weight="600" fill=(INK) { (self.title) }
            (frame.grid())
            @for (place, series) in self.series.iter().enumerate() {
                @let style = names.iter().position(|name| *name == series.name).unwrap_or(place);
                (self.draw_series(frame, series, place, style))
            }
            (frame.axes())
        }
    }

    fn draw_series(&self, frame: &Frame, series: &Series, place: usize, style: usize) -> Markup {
        let bars = self.marks == Marks::Bars;
        let slot = 0.8 / self.series.len() as f64;
        let shift = if bars { (place as f64 + 0.5) * slot - 0.4 } else { 0.0 };
        let half = (frame.x(slot / 2.0) - frame.x(0.0)).min(24.0);
        let (mut line, mut shapes, mut errors) = (String::new(), String::new(), String::new());
        for (i, point) in series.points.iter().enumerate() {
            let Some((point, value)) = point.and_then(|point| Some((point, self.scaled(point.value)?))) else {
                continue;
            };
            let centre = frame.x(i as f64 + shift);
            let (x, y) = (px(centre), px(frame.y(value)));
            line += &format!("{}{x} {y}", if line.is_empty() { 'M' } else { 'L' });
            shapes += &match self.marks {
                Marks::Bars => format!("M{} {y}H{}V{}H{0}z", px(centre - half), px(centre + half), px(frame.bottom)),
                Marks::Lines => format!("M{x} {y}{}", SYMBOLS[style % SYMBOLS.len()]),
            };
            if let Some(ends) = point.interval {
                let [low, high] =
                    [ends.0, ends.1].map(|end| px(self.scaled(end).map_or(frame.bottom, |end| frame.y(end))));
                errors += &format!("M{x} {low}V{high}");
            }
        }
        let colour = colour(style);
        html! {
            @if !bars { path d=(line) fill="none" stroke=(colour) stroke-width="1.8" {} }
            path d=(shapes) fill=(colour) {}
            path d=(errors) stroke=(if bars { INK } else { colour }) stroke-opacity="0.6" {}
        }
    }
}

fn colour(style: usize) -> &'static str {
    PALETTE[style % PALETTE.len()]
}

fn key(style: usize, lines: bool) -> Markup {
    let shape = if lines { SYMBOLS[style % SYMBOLS.len()] } else { "m-5-5h10v10h-10z" };
    html! { path d={ "M0 0" (shape) } fill=(colour(style)) {} }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chart(marks: Marks, scale: Scale, values: &[f64]) -> String {
        let points = values.iter().map(|&value| Some(Point { value, interval: None })).collect();
        let series = vec![Series { name: "<k2>".into(), points }];
        let categories = (0..values.len()).map(|i| i.to_string()).collect();
        Chart { categories, series, marks, scale, ..Chart::default() }.svg()
    }

    #[test]
    fn a_bar_at_half_the_scale_is_half_as_high() {
        // The area runs from 32 down to 260.
        let svg = chart(Marks::Bars, Scale::UpTo(100.0), &[50.0, 100.0]);
        assert!(svg.contains(" 146H") && svg.contains(" 32H"), "{svg}");
        assert!(svg.contains("&lt;k2&gt;"));
    }

    #[test]
    fn values_that_cannot_be_placed_are_not_drawn() {
        for scale in [Scale::Fitted, Scale::Spanning, Scale::Logarithmic] {
            for values in [&[][..], &[0.0], &[f64::NAN, 3.0, f64::INFINITY]] {
                let svg = chart(Marks::Lines, scale, values);
                assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
            }
        }
    }
}
