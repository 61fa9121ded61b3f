//! Dosages: the calls that they become, and how much they say.

use fearless_simd::dispatch;
use genotypes::{Variant, call_at};
use runtime::simd;

use super::token::{HALFWAY, INVALID, MINUS_ONE, MISSING, ONE, POLYPLOID, TWO, Token, UNCERTAIN, ZERO};

/// Dosages are taken in these parts of a copy, as PLINK 2 stores them. Sums of them are exact in any order.
pub const PARTS: f32 = 16384.0;
/// Stands for the dosage of a sample with more than two alleles.
pub const OF_POLYPLOID: f32 = f32::NEG_INFINITY;

/// How far from 0, 1 or 2 a dosage may lie and be that call.
#[derive(Clone, Copy, Debug)]
pub struct Threshold(f32);

impl Default for Threshold {
    /// Every dosage becomes its nearest call.
    fn default() -> Self {
        Self::new(0.5)
    }
}

impl Threshold {
    pub const fn new(distance: f64) -> Self {
        Self(((distance * PARTS as f64) as u32 as f32 + 0.5) / PARTS)
    }

    /// 0.5 and 1.5 go to the heterozygote, whichever allele is counted. Written as selects, so that loops vectorise.
    #[inline(always)]
    pub fn call(self, dosage: f32) -> Token {
        let near = |copies: f32| (dosage - copies).abs() < self.0;
        let token = if near(0.0) { ZERO } else { UNCERTAIN };
        let token = if near(2.0) { TWO } else { token };
        let token = if near(1.0) { ONE } else { token };
        let other = if dosage.is_nan() | (dosage == -9.0) | (dosage == -1.0) { MISSING } else { INVALID };
        let other = if dosage == OF_POLYPLOID { POLYPLOID } else { other };
        if is_dosage(dosage) { token } else { other }
    }

    /// A number in a table, where -1 and 0.5 may be the signs of another coding.
    #[inline(always)]
    pub fn cell(self, number: f32) -> Token {
        let token = if number == -1.0 { MINUS_ONE } else { self.call(number) };
        if number == 0.5 { HALFWAY } else { token }
    }
}

#[inline(always)]
pub fn is_dosage(number: f32) -> bool {
    (number > -0.01) & (number < 2.01)
}

/// Whether a number is a dosage further than `distance` from every call.
#[inline(always)]
pub fn is_between_calls(number: f32, distance: f64) -> bool {
    Threshold::new(distance).call(number) == UNCERTAIN
}

#[inline(always)]
pub fn has_fractions(numbers: &[f32]) -> bool {
    numbers.iter().fold(false, |found, &number| found | is_between_calls(number, 0.0))
}

/// From the probability of each haploid or diploid genotype of a site, in the order of VCF: 0/0, 0/1, 1/1, 0/2, …
pub fn of_probabilities(probabilities: impl Iterator<Item = f32>, alleles: usize) -> f32 {
    let mut count = 0;
    let mut total = 0.0;
    // Those of the genotypes with no ALT allele, and with one.
    let mut by_alternates = [0.0; 2];
    let mut met_alleles = 0;
    for probability in probabilities {
        if count == met_alleles * (met_alleles + 1) / 2 {
            by_alternates[usize::from(count > 0)] += probability;
            met_alleles += 1;
        }
        count += 1;
        total += probability;
    }
    match count {
        _ if total == 0.0 || total.is_nan() => f32::NAN,
        _ if total > 1.1 => f32::INFINITY,
        _ if count == alleles => 2.0 - 2.0 * by_alternates[0] / total,
        _ if count == alleles * (alleles + 1) / 2 => 2.0 - (2.0 * by_alternates[0] + by_alternates[1]) / total,
        _ => OF_POLYPLOID,
    }
}

/// The number, sum and sum of squares of one variant's dosages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Moments([i64; 3]);

impl Moments {
    #[inline(always)]
    pub fn of(dosages: impl Iterator<Item = f32>) -> Self {
        dosages.fold(Self::default(), |mut moments, dosage| {
            moments.add(dosage, 1);
            moments
        })
    }

    #[inline(always)]
    fn add(&mut self, dosage: f32, times: i64) {
        let parts = if is_dosage(dosage) { (dosage * PARTS + 0.5) as i32 } else { 0 };
        self.merge(Self([i32::from(is_dosage(dosage)), parts, parts * parts].map(|term| times * i64::from(term))));
    }

    #[inline(always)]
    pub fn merge(&mut self, other: Self) {
        self.0 = std::array::from_fn(|power| self.0[power] + other.0[power]);
    }

    /// Adds what a dosage has beyond its call. A table keeps only that, and takes the rest from the packed row.
    #[inline(always)]
    pub fn add_excess(&mut self, dosage: f32, threshold: Threshold) {
        self.add(dosage, 1);
        self.add(copies(threshold.call(dosage)), -1);
    }

    /// The excesses of dosages, each of which comes with its place.
    pub fn excess_of(dosages: &[(usize, f32)], threshold: Threshold) -> Self {
        dispatch!(simd::level(), _ => {
            let mut excess = Self::default();
            dosages.iter().for_each(|&(_, dosage)| excess.add_excess(dosage, threshold));
            excess
        })
    }

    /// Gives the variant the INFO score of its calls with these excesses, unless it has one or had no dosages.
    pub fn rate(mut self, variant: &mut Variant, row: &[u8], samples: usize) {
        if variant.info.is_none() && self != Self::default() {
            let mut counts = [0; 4];
            (0..samples).for_each(|sample| counts[call_at(row, sample) as usize] += 1);
            (0..).zip(counts).for_each(|(token, count)| self.add(copies(token), count));
            variant.info = Some(self.info());
        }
    }

    /// MaCH's r²: the dosages' variance over the 2p(1 - p) of certain calls.
    pub fn info(self) -> f32 {
        let [count, sum, squares] = self.0.map(|moment| moment as f64);
        let mean = sum / count / f64::from(PARTS);
        let variance = squares / count / f64::from(PARTS * PARTS) - mean * mean;
        let certain = mean * (1.0 - mean / 2.0);
        if certain > 0.0 { (variance / certain).clamp(0.0, 1.0) as f32 } else { 0.0 }
    }
}

/// The dosage of a call; NaN for any other token.
#[inline(always)]
pub fn copies(token: Token) -> f32 {
    let copies = if token == ZERO { 0.0 } else { f32::NAN };
    let copies = if token == ONE { 1.0 } else { copies };
    if token == TWO { 2.0 } else { copies }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dosage_is_the_nearest_call_within_the_threshold() {
        let calls = |distance, dosages: [f32; 6]| dosages.map(|dosage| Threshold::new(distance).call(dosage));
        assert_eq!(calls(0.1, [0.1, 0.101, 0.899, 0.9, 1.101, 1.9]), [ZERO, UNCERTAIN, UNCERTAIN, ONE, UNCERTAIN, TWO]);
        assert_eq!(calls(0.5, [0.499, 0.5, 1.5, 1.501, 2.1, -0.05]), [ZERO, ONE, ONE, TWO, INVALID, INVALID]);
    }
}
