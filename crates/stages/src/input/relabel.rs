//! A cohort under another trait's classes.

use std::path::Path;

use genotypes::{Class, Cohort, Member, Packer, Planes, Trait, Variant, VariantIndex};
use model::Outcome;
use rayon::prelude::*;

use super::store::{Store, no_room};
use crate::{Context, Result};

/// Some of a cohort's variants under another trait. Past the memory budget they go to `scratch`.
pub(crate) fn relabelled(
    cohort: &Cohort,
    variants: &[VariantIndex],
    drawn: &Outcome,
    scratch: &Path,
    context: &Context,
) -> Result<Cohort> {
    let classes = Vec::from_iter(drawn.values.iter().map(|&value| Class::BOTH[usize::from(value > 0.0)]));
    // The spare bits of each class's planes become samples without a class.
    let (controls, cases) = classes.split_at(cohort.sizes()[0]);
    let padded = |classes: &[Class]| {
        (0..classes.len().next_multiple_of(64)).map(|at| classes.get(at).copied()).collect::<Vec<_>>()
    };
    let packer = Packer::new(&Trait::Classes([padded(controls), padded(cases)].concat()));
    let stride = Cohort::words_per_variant(packer.sizes());
    let mut store = Store::new(Some(variants.len() * stride), context.memory / 2, scratch);
    let no_room = |error| no_room(scratch, error);
    let mut members: Vec<Member> = Vec::with_capacity(variants.len());
    for block in variants.chunks((1usize << 19).div_ceil(stride)) {
        let planes = store.next(block.len() * stride).map_err(no_room)?.par_chunks_mut(stride);
        members.par_extend(planes.zip(block).map_init(Vec::new, |row, (planes, &index)| {
            row.clear();
            Class::BOTH.into_iter().for_each(|class| append_calls(cohort.calls(index).planes(class), row));
            let member = packer.member(index, Variant::default(), row);
            packer.pack(&member, row, planes);
            member
        }));
    }
    Ok(Cohort::new(packer.sizes(), members, store.into_words().map_err(no_room)?))
}

/// Appends planes to a packed row, 32 calls at a time.
fn append_calls(planes: Planes, row: &mut Vec<u8>) {
    let spread = |bits: u64| {
        let steps = [
            (16, 0x0000_FFFF_0000_FFFF),
            (8, 0x00FF_00FF_00FF_00FF),
            (4, 0x0F0F_0F0F_0F0F_0F0F),
            (2, 0x3333_3333_3333_3333),
            (1, 0x5555_5555_5555_5555),
        ];
        steps.into_iter().fold(bits & 0xFFFF_FFFF, |bits, (shift, mask)| (bits | bits << shift) & mask)
    };
    for (low, high) in planes.low.iter().zip(planes.high) {
        let (lower, upper) = (!(low ^ high), !high);
        [0, 32]
            .into_iter()
            .for_each(|half| row.extend((spread(lower >> half) | spread(upper >> half) << 1).to_le_bytes()));
    }
}
