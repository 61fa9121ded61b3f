//! How two members depend on each other, from the sums of their dosages and heterozygotes.

use crate::{Real, Table};

/// The highest squared correlation between two members' dosages; `None` if no two members both vary.
pub fn r2(table: &Table) -> Option<f64> {
    let pairs = (1..table.order()).flat_map(|second| (0..second).map(move |first| [first, second]));
    let of_pair = |members: [usize; 2]| {
        let cells = table.margin(&members).reals::<9>();
        let [squared_covariance, variances] = Moments::of(cells.map(|[u, a]| u + a)).correlation();
        (variances > 0.0).then(|| (squared_covariance / variances).min(1.0))
    };
    pairs.filter_map(of_pair).reduce(f64::max)
}

/// Over some samples, the sum of each product f(g) f'(h) of two genotypes, where f is 1, the dosage, or being
/// heterozygous. The three functions span all functions of a genotype.
#[derive(Clone, Copy)]
pub(crate) struct Moments<R>(pub [[R; 3]; 3]);

impl<R: Real> Moments<R> {
    #[inline(always)]
    pub fn of(counts: [R; 9]) -> Self {
        let [a, b, c, d, e, f, g, h, i] = counts;
        let [x, y, z] = [Self::sums(a, d, g), Self::sums(b, e, h), Self::sums(c, f, i)];
        Self([Self::sums(x[0], y[0], z[0]), Self::sums(x[1], y[1], z[1]), Self::sums(x[2], y[2], z[2])])
    }

    #[inline(always)]
    fn sums(zero: R, one: R, two: R) -> [R; 3] {
        let carriers = one + two;
        [zero + carriers, carriers + two, one]
    }

    #[inline(always)]
    pub fn samples(&self) -> R {
        self.0[0][0]
    }

    /// n² times the covariances: dosage-dosage, dosage-heterozygous, heterozygous-dosage and heterozygous-heterozygous.
    #[inline(always)]
    pub fn scaled_covariances(&self) -> [R; 4] {
        let sums = &self.0;
        let mut covariances = [self.samples(); 4];
        for (at, covariance) in covariances.iter_mut().enumerate() {
            let first = 1 + at / 2;
            let second = 1 + at % 2;
            *covariance = sums[first][second] * self.samples() - sums[first][0] * sums[0][second];
        }
        covariances
    }

    /// The numerator and the denominator of r² between the dosages.
    #[inline(always)]
    pub fn correlation(&self) -> [R; 2] {
        let [[n, second, second_hets], [first, product, _], [first_hets, ..]] = self.0;
        // A dosage's square is twice the dosage less the heterozygotes. Scaling by 1/n keeps `f32` in range.
        let per_sample = n.per_count();
        let covariance = (product * n - first * second) * per_sample;
        let first_variance = ((first + first - first_hets) * n - first * first) * per_sample;
        let second_variance = ((second + second - second_hets) * n - second * second) * per_sample;
        [covariance * covariance, first_variance * second_variance]
    }
}
