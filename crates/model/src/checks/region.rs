//! The variants around a locus, as a few components. Those stand for its haplotypes, and so for any causes there,
//! typed or not.

use fearless_simd::dispatch;
use genotypes::{Cohort, CompactString, VariantIndex, format_compact};
use nalgebra::DMatrix;
use runtime::simd;
use search::Combination;

use crate::{Map, Variable};

/// What is made of each genotype, and the most components of that: allele counts, and flags of heterozygotes.
const CODINGS: [([f64; 3], usize); 2] = [([0.0, 1.0, 2.0], 24), ([0.0, 1.0, 0.0], 10)];
/// A component with less variance than this share of one variant's is rounding.
const NEGLIGIBLE: f64 = 1e-3;

#[derive(Clone, PartialEq)]
pub(super) struct Region {
    /// In the order of the genome.
    variants: Vec<VariantIndex>,
}

impl Region {
    /// `locus` are members in the order of the genome, whose own regions meet.
    pub fn around(locus: &[VariantIndex], map: &Map) -> Self {
        let mut variants = Vec::from_iter(locus.iter().flat_map(|&member| map.region(member)));
        variants.sort_unstable_by_key(|&variant| map.rank(variant));
        variants.dedup();
        Self { variants }
    }

    pub fn holds(&self, variant: VariantIndex) -> bool {
        self.variants.contains(&variant)
    }

    /// Such as `region 17:38000000-41000000`.
    pub fn name(&self, cohort: &Cohort) -> CompactString {
        let variants = || self.variants.iter().map(|&variant| &cohort.member(variant).variant);
        let positions = || variants().filter_map(|variant| variant.pos.filter(|&position| position > 0));
        let first = variants().next().expect("a region holds its members");
        match (&first.chrom, positions().min().zip(positions().max())) {
            (Some(chrom), Some((start, end))) => format_compact!("region {chrom}:{start}-{end}"),
            _ => format_compact!("region {} to {}", first.id, variants().next_back().unwrap_or(first).id),
        }
    }

    pub fn components(&self, cohort: &Cohort) -> Vec<Variable> {
        let size = self.variants.len();
        let standardised =
            CODINGS.map(|(coding, _)| Vec::from_iter(self.variants.iter().map(|&v| standardised(cohort, v, coding))));
        let samples = cohort.sizes().iter().sum::<usize>();
        let mut correlations = [(); 2].map(|()| DMatrix::zeros(size, size));
        for (row, column) in (0..size).flat_map(|row| (0..=row).map(move |column| (row, column))) {
            let counts = joint_counts(cohort, self.variants[row], self.variants[column]);
            for (matrix, values) in correlations.iter_mut().zip(&standardised) {
                let term = |cell: usize| counts[cell] * values[row][cell / 3] * values[column][cell % 3];
                matrix[(row, column)] = (0..9).map(term).sum::<f64>() / samples as f64;
            }
        }
        let calls = Vec::from_iter(self.variants.iter().map(|&variant| search::cells(cohort, &[variant])));
        let mut components = Vec::new();
        for ((matrix, values), (_, most)) in correlations.into_iter().zip(&standardised).zip(CODINGS) {
            let eigen = matrix.symmetric_eigen();
            let mut order = Vec::from_iter((0..size).filter(|&at| eigen.eigenvalues[at] > NEGLIGIBLE));
            order.sort_by(|&a, &b| eigen.eigenvalues[b].total_cmp(&eigen.eigenvalues[a]));
            let loadings =
                Vec::from_iter(order.iter().take(most).map(|&at| eigen.eigenvectors.column(at).as_slice().to_vec()));
            components.extend(dispatch!(simd::level(), _ => scores(&calls, values, &loadings)));
        }
        components
    }
}

/// What each genotype, and last a missing call, is once the coding has mean 0 and variance 1.
fn standardised(cohort: &Cohort, variant: VariantIndex, coding: [f64; 3]) -> [f64; 4] {
    let counts = cohort.member(variant).counts.pooled().map(f64::from);
    let mean_of = |f: &dyn Fn(f64) -> f64| {
        (0..3).map(|at| counts[at] * f(coding[at])).sum::<f64>() / counts[..3].iter().sum::<f64>()
    };
    let mean = mean_of(&|value| value);
    let deviation = mean_of(&|value| (value - mean).powi(2)).sqrt();
    let value = |genotype: usize| if deviation > 0.0 { (coding[genotype] - mean) / deviation } else { 0.0 };
    [value(0), value(1), value(2), 0.0]
}

/// The samples with each two genotypes, the first variant's slowest.
fn joint_counts(cohort: &Cohort, first: VariantIndex, second: VariantIndex) -> [f64; 9] {
    if first == second {
        let counts = cohort.member(first).counts.pooled();
        return std::array::from_fn(|cell| if cell % 4 == 0 { counts[cell / 4].into() } else { 0.0 });
    }
    let table = search::count(cohort, &Combination::new([first, second]));
    let place = |cell: usize| if first < second { cell } else { cell % 3 * 3 + cell / 3 };
    std::array::from_fn(|cell| table.cells()[place(cell)].iter().sum::<u32>().into())
}

/// Each sample's score on each of the loadings.
#[inline(always)]
fn scores(calls: &[Vec<u8>], values: &[[f64; 4]], loadings: &[Vec<f64>]) -> Vec<Variable> {
    /// Samples taken at a time, so that their scores stay in the cache.
    const STRIP: usize = 128;
    let samples = calls[0].len();
    let mut scores = vec![vec![0.0; samples]; loadings.len()];
    let mut coded = [0.0; STRIP];
    for start in (0..samples).step_by(STRIP) {
        for (variant, (calls, values)) in calls.iter().zip(values).enumerate() {
            for (coded, &call) in coded.iter_mut().zip(&calls[start..]) {
                *coded = values[usize::from(call & 3)];
            }
            for (scores, loadings) in scores.iter_mut().zip(loadings) {
                for (score, coded) in scores[start..].iter_mut().zip(&coded) {
                    *score += loadings[variant] * coded;
                }
            }
        }
    }
    scores
}
