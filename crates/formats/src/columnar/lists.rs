//! A row per variant with all its calls in one cell: a list of genotypes, Glow's list of structs of a sample ID and
//! alleles, or the packed row that `import` writes to Arrow, which is used straight from the memory map.

use arrow_array::cast::AsArray;
use genotypes::{Sample, Variant, row_bytes};
use rayon::prelude::*;
use samples::{
    Result, Roster, check_sample_count,
    columnar::{Dataset, Group, Interner, Values},
    error::fail,
    names,
};

use super::cells::{self, Cells};
use crate::{
    calls::{Alphabet, Moments, Rules, token},
    layout::{Header, VariantColumns},
    options::Layout,
    reader::{Batch, Pass, Reader, Stop, block_variants, chosen_rows, in_order},
    stored,
};

/// Calls that are decoded at a time.
const BATCH_CALLS: usize = 1 << 17;
/// The most calls that a thread decodes before their turn has come to be emitted.
const WAITING_CALLS: usize = 512 << 20;
const REWRITTEN: &str = "another program has rewritten this packed cohort; import it again";

/// The column that holds each variant's calls, if the table has one.
pub fn column(dataset: &Dataset, header: &Header<'_>) -> Option<usize> {
    #[rustfmt::skip]
    const NAMES: &[&str] = &[
        "genotypescalls", "genotypesdosage", "genotypes", "calls", "callgenotype", "gt", "gts", "genotype", "dosages",
        "dosage", "ds", "states", "values", "genotypevalues",
    ];
    let is_list = |at: &usize| dataset.leaves()[*at].depth > 0;
    let packed = header.names.iter().position(|name| name == stored::PACKED);
    if matches!(header.options.layout, Some(Layout::Samples | Layout::Calls))
        || header.sample_ids().is_some_and(|ids| !is_list(&ids))
    {
        return packed;
    }
    let others = header.without(&VariantColumns::of(header).all());
    let only = if let [only] = others[..] { Some(only) } else { None };
    packed.or(NAMES.iter().filter_map(|name| header.find(&[name])).chain(only).find(is_list))
}

pub struct Lists {
    dataset: Dataset,
    roster: Roster,
    variant: VariantColumns,
    calls: usize,
    /// The column that lists the samples in each row.
    ids: Option<usize>,
}

/// Wanted variants of one group, with the descriptions of all its variants.
struct Piece<'a> {
    group: &'a Group,
    indices: &'a [usize],
    described: &'a [Variant],
}

type Emit<'a> = dyn FnMut(Batch<'static>) -> Result<(), Stop> + 'a;

impl Lists {
    pub fn open(dataset: Dataset, header: &Header<'_>, calls: usize) -> Result<Self> {
        let is_list = |at: &usize| dataset.leaves()[*at].depth == 1;
        let ids = header.find(&["genotypessampleid"]).or(header.find(names::IDS)).filter(is_list);
        let mut roster = match stored::roster(&dataset)?.filter(|_| ids.is_none()) {
            Some(roster) => roster,
            None if dataset.leaves()[calls].depth == 0 => fail!(header.path, "{REWRITTEN}"),
            None => first_samples(&dataset, ids.unwrap_or(calls), ids.is_some())?,
        };
        let variant = VariantColumns::of(header);
        roster.notes = header.left_out(&header.without(&[variant.all(), vec![calls], Vec::from_iter(ids)].concat()));
        Ok(Self { ids: ids.filter(|_| roster.samples[0].id.is_some()), dataset, roster, variant, calls })
    }

    /// Hands the piece's variants to `emit`, a block at a time.
    fn decode(&self, piece: &Piece<'_>, rules: &Rules, emit: &mut Emit<'_>) -> Result<(), Stop> {
        let &Piece { group, indices, described } = piece;
        let samples = self.roster.samples.len();
        let rows = indices[0] - group.first..indices[indices.len() - 1] - group.first + 1;
        let height = BATCH_CALLS / samples + 1;
        let batches = |leaf| self.dataset.read_by(group, leaf, rows.clone(), height);
        let mut ids = self.ids.map(batches);
        let mut interner = Interner::default();
        let named = self.roster.samples.iter().filter_map(|sample| sample.id.clone()).filter(|_| ids.is_some());
        let expected: Vec<u32> = named.map(|id| interner.number(id)).collect();
        let mut wanted = indices.iter().map(|index| index - group.first).peekable();
        let mut block = Batch::default();
        let mut cells = Cells::default();
        for (values, first) in batches(self.calls).zip(rows.clone().step_by(height)) {
            let values = values?;
            if let Some(ids) = ids.as_mut().and_then(Iterator::next).transpose()? {
                let numbers = interner.items(&ids);
                let differs = |at: &usize| ids.lists[0].get(*at).is_some_and(|list| numbers[list] != expected);
                if let Some(at) = (0..ids.rows()).find(differs) {
                    let cause = "the samples differ from those of the first row; sort each list by ID";
                    return Err(self.dataset.error(group, first + at, cause).into());
                }
            }
            let alphabet = Alphabet::default();
            cells.clear();
            let read = cells.extend(&values, 1, &alphabet, rules.threshold);
            read.map_err(|at| self.not_a_genotype(group, first, &values, at))?;
            while let Some(at) = wanted.next_if(|at| *at < first + values.rows()) {
                let packed = block.rows.to_mut();
                packed.resize(packed.len() + row_bytes(samples), 0);
                let row = &mut packed[block.variants.len() * row_bytes(samples)..];
                let mut variant = described[at].clone();
                match values.lists[0].get(at - first) {
                    None => row.fill(token::MISSING * 0x55),
                    Some(list) if list.len() == samples => {
                        let [from, to] =
                            [list.start, list.end].map(|end| cells.dosages.partition_point(|own| own.0 < end));
                        alphabet.pack(&mut cells.tokens[list], &mut variant, rules, &self.roster, row)?;
                        Moments::excess_of(&cells.dosages[from..to], rules.threshold).rate(&mut variant, row, samples);
                    }
                    Some(_) => {
                        let cause = format!("the list does not have {samples} calls, one for each sample");
                        return Err(self.dataset.error(group, at, cause + "; fill it with nulls").into());
                    }
                }
                block.indices.push(group.first + at);
                block.variants.push(variant);
            }
            if block.variants.len() >= block_variants(samples) {
                emit(std::mem::take(&mut block))?;
            }
        }
        emit(block)
    }

    /// The error for the `at`th call of the rows from `first`.
    fn not_a_genotype(&self, group: &Group, first: usize, values: &Values, at: usize) -> samples::Error {
        let row = (0..values.rows()).find(|&row| values.lists[0].get(row).is_some_and(|list| list.contains(&at)));
        cells::not_a_genotype(&self.dataset, group, self.calls, first + row.unwrap_or(0), &values.text_within(1, at))
    }

    fn emit_packed(&self, piece: &Piece<'_>, pass: &mut Pass<'_>) -> Result<(), Stop> {
        let &Piece { group, indices, described } = piece;
        let samples = self.roster.samples.len();
        for values in self.dataset.read_by(group, self.calls, 0..group.rows, group.rows) {
            let items = values?.items;
            let packed =
                items.as_fixed_size_binary_opt().filter(|all| all.value_length() as usize == row_bytes(samples));
            let Some(packed) = packed else { fail!(&self.dataset.path, "{REWRITTEN}") };
            for indices in indices.chunks(block_variants(samples)) {
                let places: Vec<usize> = indices.iter().map(|index| index - group.first).collect();
                let variants = places.iter().map(|&at| described[at].clone()).collect();
                let rows = chosen_rows(packed.value_data(), row_bytes(samples), &places);
                pass.emit(Batch { indices: indices.to_vec(), variants, rows })?;
            }
        }
        Ok(())
    }
}

/// A sample for each item of a column's first list that is not null.
fn first_samples(dataset: &Dataset, leaf: usize, are_ids: bool) -> Result<Roster> {
    for values in dataset.groups.iter().flat_map(|group| dataset.read_by(group, leaf, 0..group.rows, 1)) {
        let values = values?;
        let Some(list) = values.lists[0].get(0) else { continue };
        check_sample_count(&dataset.path, list.len())?;
        let id = |at: usize| are_ids.then(|| values.item_text(at));
        let are_named = list.clone().all(|at| id(at).is_some_and(|id| !id.is_empty()));
        let samples = list.map(|at| Sample { id: id(at).filter(|_| are_named), ..Sample::default() });
        return Roster::new(&dataset.path, samples.collect(), Vec::new());
    }
    fail!(&dataset.path, "the table has no calls; check the export")
}

impl Reader for Lists {
    fn roster(&mut self) -> &mut Roster {
        &mut self.roster
    }

    fn variant_count(&self) -> Option<usize> {
        Some(self.dataset.rows())
    }

    fn release(&self) {
        self.dataset.release();
    }

    fn read(&self, pass: &mut Pass<'_>) -> Result<usize, Stop> {
        let Pass { selection, rules, .. } = *pass;
        let is_packed = self.dataset.leaves()[self.calls].depth == 0;
        let samples = self.roster.samples.len();
        let threads = rayon::current_num_threads();
        let wanted = |group: &Group| selection.within(group.first..group.first + group.rows);
        let groups: Vec<&Group> = self.dataset.groups.iter().filter(|group| !wanted(group).is_empty()).collect();
        for groups in groups.chunks(threads) {
            let described =
                in_order(groups.par_iter().map(|group| cells::variants(&self.dataset, group, &self.variant)))?;
            let indices: Vec<Vec<usize>> = groups.iter().map(|group| wanted(group)).collect();
            let mut pieces = Vec::new();
            for ((group, indices), described) in groups.iter().zip(&indices).zip(&described) {
                // A piece steps over the rows before it, so a group is cut only to give idle threads work.
                let height = indices.len().div_ceil(threads / groups.len());
                let is_cut = !is_packed && height * samples <= WAITING_CALLS;
                let parts = indices.chunks(if is_cut { height } else { indices.len() });
                pieces.extend(parts.map(|indices| Piece { group, indices, described }));
            }
            if is_packed {
                pieces.iter().try_for_each(|piece| self.emit_packed(piece, pass))?;
            } else if pieces.iter().any(|piece| piece.indices.len() * samples > WAITING_CALLS) {
                pieces.iter().try_for_each(|piece| self.decode(piece, rules, &mut |block| pass.emit(block)))?;
            } else {
                let decoded = pieces.par_iter().map(|piece| {
                    let mut blocks = Vec::new();
                    let mut keep = |block| {
                        blocks.push(block);
                        Ok(())
                    };
                    self.decode(piece, rules, &mut keep).map(|()| blocks)
                });
                in_order(decoded)?.into_iter().flatten().try_for_each(|block| pass.emit(block))?;
            }
        }
        Ok(self.dataset.rows())
    }
}
