//! How well the null model holds: the inflation of interaction tests between random variants, and duplicated samples.

use genotypes::{Cohort, VariantIndex};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use runtime::Progress;
use search::{Combination, Space};
use stats::NegLog10P;

use crate::{Inflation, Interaction, Map, NullModel, Result, Tested, background, map::thinned, null::test_each};

/// The variants of the panel that are looked at.
const VARIANTS: usize = 400;
/// Enough pairs to know λ to 1.3%.
const PAIRS: usize = 3000;
const FEWEST_PAIRS: usize = 40;
/// A χ² counts for no more than this p-value's, so that real interactions barely lift λ.
const CAP: f64 = 1e-3;
/// How many standard errors above 1 λ must lie for the tests to be divided by it.
const INFLATED: f64 = 2.0;

/// Samples that agree at all but this share of enough independent, common variants are one individual, or twins.
const MOST_DISCORDANT: f64 = 0.02;
const FEWEST_VARIANTS: usize = 96;
const LOWEST_FREQUENCY: f64 = 0.1;
/// The variants whose calls fill a word.
const BAND: usize = 32;
const MOST_BANDS: usize = 8;

#[derive(Clone, Debug, Default)]
pub struct Diagnosis {
    /// λ given the covariates alone, and given the whole model. `None` with too few independent variants.
    pub inflation: Option<[Inflation; 2]>,
    /// What the tests are divided by: what is left of λ, where that is more than chance or there is a background.
    pub control: Inflation,
    /// Each set of samples with the same genotypes, by their places in the cohort.
    pub duplicates: Vec<Vec<usize>>,
}

impl Diagnosis {
    /// The variants whose calls a diagnosis needs.
    pub fn variants(map: &Map) -> Vec<VariantIndex> {
        thinned(map.panel(), VARIANTS)
    }

    pub fn new(null: &NullModel, cohort: &Cohort, map: &Map, progress: &dyn Progress) -> Result<Self> {
        let variants = background::independent(cohort, map, &Self::variants(map));
        let mut diagnosis = Self { duplicates: duplicates(cohort, &variants), ..Self::default() };
        let space = Space::all(2, variants.iter().map(|&variant| (variant, Default::default())));
        let size = space.size() as usize;
        if size < FEWEST_PAIRS {
            return Ok(diagnosis);
        }
        let ranks = rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(0), size, PAIRS.min(size));
        // Two variants at one peak may be tagging its cause together, which says nothing of the rest of the genome.
        let is_apart = |pair: &Combination| {
            !map.are_near(pair.members()[0], pair.members()[1]) || !map.is_near_peak(pair.members()[0])
        };
        let pairs = Vec::from_iter(ranks.into_iter().map(|rank| space.combination(rank as u128)).filter(is_apart));
        let test =
            |fit| test_each("Measuring inflation", fit, cohort, &pairs, progress).map(|tests| Lambda::of_each(&tests));
        let after = test(null.fit())?;
        let before = if null.background().is_empty() { after } else { test(&null.given)? };
        diagnosis.inflation =
            Some([before, after].map(|[full, product]| Inflation { full: full.value, product: product.value }));
        // A confounder inflates the tests before the background is fitted too. What shows only afterwards, once most
        // of the noise has gone, is the sum of many real interactions.
        let left = [0, 1].map(|test| if after[test].value < before[test].value { after[test] } else { before[test] });
        // No fit takes all of a background, and a rest too small for λ to show still adds false hits.
        let has_rest = !null.background().is_empty();
        if has_rest || left.iter().any(|lambda| lambda.value > 1.0 + INFLATED * lambda.standard_error) {
            let [full, product] = left.map(|lambda| lambda.value + f64::from(has_rest) * lambda.standard_error);
            // Relatives share the additive part of an interaction most, so the product is no less inflated.
            diagnosis.control = Inflation { full: full.max(1.0), product: product.max(full).max(1.0) };
        }
        Ok(diagnosis)
    }
}

/// The χ² of some tests over their df, both in all.
#[derive(Clone, Copy)]
struct Lambda {
    value: f64,
    standard_error: f64,
}

impl Lambda {
    fn of_each(tests: &[Interaction]) -> [Self; 2] {
        [Self::of(tests.iter().map(|test| &test.full)), Self::of(tests.iter().map(|test| &test.product))]
    }

    fn of<'a>(tests: impl Iterator<Item = &'a Tested>) -> Self {
        let caps = [1, 2, 3, 4].map(|df| NegLog10P::from_p(CAP).chi_square(df));
        let mut chi2 = 0.0;
        let mut df = 0.0;
        for test in tests.filter(|test| test.neglog10p.is_some()) {
            chi2 += test.chi2().min(caps[test.df as usize - 1]);
            df += f64::from(test.df);
        }
        Self { value: if df > 0.0 { chi2 / df } else { 1.0 }, standard_error: (2.0 / df).sqrt() }
    }
}

/// Two copies of a sample agree wholly on some band of variants, however many calls are wrong or missing in others.
fn duplicates(cohort: &Cohort, independent: &[VariantIndex]) -> Vec<Vec<usize>> {
    let is_common = |variant: &&VariantIndex| cohort.member(**variant).counts.frequency() >= Some(LOWEST_FREQUENCY);
    let variants = Vec::from_iter(independent.iter().filter(is_common));
    if variants.len() < FEWEST_VARIANTS {
        return Vec::new();
    }
    let samples = cohort.sizes().iter().sum();
    let bands = variants.chunks_exact(BAND).take(MOST_BANDS).map(|band| {
        let mut words = vec![0u64; samples];
        for &&variant in band {
            let calls = search::cells(cohort, &[variant]);
            words.iter_mut().zip(calls).for_each(|(word, call)| *word = *word << 2 | u64::from(call & 3));
        }
        words
    });
    let bands = Vec::from_iter(bands);
    // For each sample, one that it is a copy of, or itself.
    let mut originals = Vec::from_iter(0..samples);
    for band in &bands {
        let mut firsts = foldhash::HashMap::default();
        for (sample, word) in band.iter().enumerate() {
            let first = *firsts.entry(word).or_insert(sample);
            if first != sample && are_copies(&bands, first, sample) {
                originals[sample] = originals[sample].min(first);
            }
        }
    }
    let mut sets = std::collections::BTreeMap::<usize, Vec<usize>>::new();
    for sample in 0..samples {
        originals[sample] = originals[originals[sample]];
        if originals[sample] != sample {
            sets.entry(originals[sample]).or_insert_with(|| vec![originals[sample]]).push(sample);
        }
    }
    sets.into_values().collect()
}

fn are_copies(bands: &[Vec<u64>], first: usize, second: usize) -> bool {
    const LOW_BITS: u64 = 0x5555_5555_5555_5555;
    let mut compared = 0;
    let mut discordant = 0;
    for band in bands {
        let (a, b) = (band[first], band[second]);
        let called = !(a & a >> 1) & !(b & b >> 1) & LOW_BITS;
        compared += called.count_ones();
        discordant += (((a ^ b) | (a ^ b) >> 1) & called).count_ones();
    }
    compared as usize >= 2 * BAND && f64::from(discordant) <= MOST_DISCORDANT * f64::from(compared)
}
