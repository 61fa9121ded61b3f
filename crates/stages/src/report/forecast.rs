//! The time and the memory that a report takes.

use std::time::Instant;

use report::{Network, Networks, Overview};
use tables::Reader;

use super::{Extras, Reporter, parts::Stored, provenance::Provenance};
use crate::{Context, Error, Result, units::bytes};

/// The program, its plots or its text, and what the allocator keeps of what has been freed.
const OVERHEAD: u64 = 48 << 20;
const THREAD_BYTES: u64 = 256 << 10;
/// A notable row is held in parts and joined, as a hit, and in the page's network and text.
const NOTABLE_COPIES: u64 = 5;
/// A gene as it is read, and as it is looked up.
const GENE_BYTES: u64 = 500;

/// What a stage that streams a table holds besides, on the present pool of threads.
pub fn overhead() -> u64 {
    OVERHEAD + THREAD_BYTES * rayon::current_num_threads() as u64
}

/// The most that a report on these tables holds at once.
pub fn memory(reporter: &Reporter, settings: &Extras, variants: Option<&Reader>, results: &Reader) -> Result<u64> {
    let Provenance { metadata, searched, .. } = Provenance::of(&results.head)?;
    let order = searched.order.min(stats::MAX_ORDER);
    let notable = results.rows().min(Overview::most_notable(order) as u64) * results.row_bytes() * NOTABLE_COPIES;
    let streams = results.streaming_bytes() + variants.map_or(0, Reader::streaming_bytes);

    let order = order as u64;
    let nodes = metadata.variants_read.min(results.rows() * order);
    let edges = results.rows() * order * order.saturating_sub(1) / 2;
    let genes = reporter.gene_count() as u64;
    let networks = Networks::most_bytes(nodes, edges) + Networks::most_bytes(genes, edges.min(genes * genes));
    Ok(overhead() + notable + streams + genes * GENE_BYTES + if settings.networks.is_some() { networks } else { 0 })
}

pub fn check_budget(memory: u64, settings: &Extras, context: &Context) -> Result<()> {
    if memory <= context.memory {
        return Ok(());
    }
    let (needed, allowed) = (bytes(memory), bytes(context.memory));
    let otherwise = if settings.networks.is_some() { ", or leave out --networks" } else { "" };
    Err(Error::input(format!("this report needs up to {needed}, and --memory allows {allowed}; raise it{otherwise}")))
}

/// Reports on the start of the tables, and adds what the rest would take at that pace.
pub fn seconds(reporter: &Reporter, variants: Option<&Stored>, results: &Stored, started: Instant) -> Result<f64> {
    let rendered = reporter.render(variants.map(|variants| variants as _), results)?;
    let rendering = started.elapsed().as_secs_f64();
    rendered.networks.iter().flat_map(Network::files).flat_map(|(_, lines)| lines).for_each(drop);
    let exporting = (started.elapsed().as_secs_f64() - rendering) * results.sampling();
    Ok(rendering + exporting + results.unread_seconds() + variants.map_or(0.0, Stored::unread_seconds))
}
