//! Observed against expected p-values.

use maud::{Markup, html};

use super::{
    HALF_WIDTH, MUTED, PALETTE, SQUARE, dot,
    dots::Dots,
    frame::{Axis, Frame},
    legend, px, svg,
};

const BAND: &str = "#e3e8ef";

/// The top of the y axis at most: one true interaction in the sample would otherwise flatten all the rest.
pub const CEILING: f64 = 12.0;

pub fn qq(neglog10ps: &[f64]) -> Markup {
    let mut observed = neglog10ps.to_vec();
    observed.sort_unstable_by(|a, b| b.total_cmp(a));
    let size = observed.len() as f64;
    let expected = |rank: f64| ((size + 1.0) / rank).log10();
    let highest = observed.first().map_or(0.0, |&best| best.max(limits(1.0, size)[1]).min(CEILING));
    let x = Axis::between("Expected −log₁₀ p", 0.0, expected(1.0) * 1.05);
    let y = Axis::up_to("Observed interaction −log₁₀ p", highest);
    let mut dots = Dots::new([SQUARE; 2], PALETTE[0], 5);
    for (rank, &neglog10p) in (1..).zip(&observed) {
        dots.add([x.share(expected(rank.into())), y.share(neglog10p)]);
    }
    let keys = [("a random combination", dot(PALETTE[0])), ("95% range under no interaction", dot(BAND))];
    let (legend, top) = legend(keys, HALF_WIDTH);
    let frame = Frame::new(x, y, HALF_WIDTH, top, top + SQUARE);

    let point = |x: f64, y: f64| format!("{},{} ", px(frame.x(x)), px(frame.y(y)));
    let ranks = (0..=40).map(|step| size.powf(f64::from(step) / 40.0));
    let edge = |side: usize| ranks.clone().map(move |rank| point(expected(rank), limits(rank, size)[side]));
    let band: String = edge(0).chain(edge(1).rev()).collect();
    let body = html! {
        (legend)
        (frame.grid())
        polygon points=(band) fill=(BAND) {}
        polyline points={ (point(0.0, 0.0)) (point(expected(1.0), expected(1.0))) } stroke=(MUTED) {}
        (dots.draw(&frame))
        (frame.axes())
    };
    svg("QQ plot of interaction p-values", HALF_WIDTH, frame.height, body)
}

/// The 2.5% and 97.5% points of -log10 of the `rank`-th smallest of `size` uniform values.
///
/// That value is G/(G + H) for gamma variables of shapes `rank` and `size + 1 - rank`, and Paulson's cube-root
/// approximation gives the quantiles of their ratio.
fn limits(rank: f64, size: f64) -> [f64; 2] {
    let rest = size + 1.0 - rank;
    let (a, b) = (1.0 / (9.0 * rank), 1.0 / (9.0 * rest));
    [1.96, -1.96].map(|z: f64| {
        let spread = z * ((1.0 - a).powi(2) * b + (1.0 - b).powi(2) * a - a * b * z * z).sqrt();
        let root = ((1.0 - a) * (1.0 - b) + spread) / ((1.0 - b).powi(2) - b * z * z);
        (1.0 + rest / (rank * root.powi(3))).log10()
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_band_follows_the_beta_distribution() {
        // -log10 of scipy.stats.beta.ppf([0.975, 0.025], rank, 1001 - rank)
        for (rank, exact) in [(10.0, [1.7690, 2.3183]), (500.0, [0.2754, 0.3293])] {
            let [low, high] = limits(rank, 1000.0);
            assert!((low - exact[0]).abs() < 0.005 && (high - exact[1]).abs() < 0.005, "{low} {high}");
        }
    }
}
