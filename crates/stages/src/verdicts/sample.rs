//! A random sample of all combinations, whose p-values show in a QQ plot whether the test is calibrated.

use genotypes::{Counts, VariantIndex};
use model::NullModel;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use search::Combination;
use tables::{Pool, Searched};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::score::Pools;

/// The combinations are drawn among this many random variants, so that few need be read.
const VARIANTS: usize = 500;

/// The size of the sample, which is smaller where a test is slow.
pub fn size(searched: &Searched, null: &NullModel) -> usize {
    if searched.order == 2 && null.is_plain() { 2000 } else { 1000 }
}

/// `most` of the searched combinations, without repeats, or all of them if there are no more.
pub fn draw(searched: &Searched, most: usize, seed: u64) -> Vec<Combination> {
    // Drawing by a hash keeps the share of the variants that are in both pools.
    let lot = |variant: &VariantIndex| xxh3_64_with_seed(&variant.0.to_le_bytes(), seed);
    let some_of = |pool: &Pool| {
        let mut kept = pool.kept.clone();
        if kept.len() > VARIANTS && searched.combinations > most as u128 {
            kept.select_nth_unstable_by_key(VARIANTS, lot);
            kept.truncate(VARIANTS);
        }
        Pool::of(kept)
    };
    let pools = Pools { variants: some_of(&searched.variants), with: searched.with.as_ref().map(some_of) };
    let space = pools.space(searched.order, |_| Counts::default());
    let size = usize::try_from(space.size()).unwrap_or(usize::MAX);
    let ranks = rand::seq::index::sample(&mut ChaCha8Rng::seed_from_u64(seed), size, most.min(size));
    ranks.into_iter().map(|rank| space.combination(rank as u128)).collect()
}
