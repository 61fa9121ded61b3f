//! Genotypes that have been read once, for one trait after another.

use std::{ops::ControlFlow, path::Path, sync::Arc};

use formats::{Source, Wanted};
use genotypes::{Block, Sample, Variant, VariantIndex, row_bytes};

use super::store::{Store, Words, no_room};
use crate::{Context, Result};

struct Held {
    samples: Vec<Sample>,
    variants: Vec<Variant>,
    /// For each block as it was read: its first variant, and where its rows start among the words.
    blocks: Vec<(usize, usize)>,
    words: Words,
}

/// A source that decodes nothing again. Files whose calls are used straight from their map are such a source already.
pub(crate) fn hold(files: Arc<formats::Input>, scratch: &Path, context: &Context) -> Result<Arc<dyn Source>> {
    let mut store = Store::new(None, context.memory, scratch);
    let mut variants = Vec::new();
    let mut blocks = Vec::new();
    let mut used = 0;
    let mut outcome = Ok(false);
    context.progress.start("Reading genotypes", files.variant_count().map(|count| count as u64));
    files.read(Wanted::All, &mut |mut block| {
        if variants.is_empty() && matches!(block.rows, std::borrow::Cow::Borrowed(_)) && files.variant_count().is_some()
        {
            outcome = Ok(true);
            return ControlFlow::Break(());
        }
        let words = block.rows.len().div_ceil(8);
        blocks.push((variants.len(), used));
        used += words;
        context.progress.advance(block.variants.len() as u64);
        variants.append(&mut block.variants);
        let copy = |room: &mut [u64]| bytemuck::cast_slice_mut(room)[..block.rows.len()].copy_from_slice(&block.rows);
        outcome =
            store.next(words).map(copy).map_err(|error| no_room(scratch, error)).and(context.proceed()).map(|()| false);
        if outcome.is_ok() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
    })?;
    context.progress.finish();
    if outcome? {
        return Ok(files);
    }
    let words = store.into_words().map_err(|error| no_room(scratch, error))?;
    Ok(Arc::new(Held { samples: files.samples().to_vec(), variants, blocks, words }))
}

impl Source for Held {
    fn samples(&self) -> &[Sample] {
        &self.samples
    }

    fn variant_count(&self) -> Option<usize> {
        Some(self.variants.len())
    }

    fn read(&self, _: Wanted<'_>, sink: &mut (dyn FnMut(Block<'_>) -> ControlFlow<()> + Send)) -> formats::Result<()> {
        let ends = self.blocks.iter().skip(1).map(|block| block.0).chain([self.variants.len()]);
        let _ = self.blocks.iter().zip(ends).try_for_each(|(&(first, start), end)| {
            let rows: &[u8] = bytemuck::cast_slice(&self.words.as_ref()[start..]);
            sink(Block {
                first: VariantIndex(first as u32),
                variants: self.variants[first..end].to_vec(),
                samples: self.samples.len(),
                rows: rows[..(end - first) * row_bytes(self.samples.len())].into(),
            })
        });
        Ok(())
    }
}
