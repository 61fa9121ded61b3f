//! BGZF, the blocked gzip of VCF and BCF files, inflated on rayon's threads straight into the caller's buffer.

use std::path::Path;

use libdeflater::Decompressor;
use rayon::prelude::*;
use samples::{Result, error::fail, file};

/// A gzip header with one extra field, `BC`, which holds the block's size.
const HEADER: usize = 18;
pub const MAX_BLOCK: usize = 1 << 16;

pub fn is_bgzf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\x1f\x8b\x08\x04") && bytes.get(10..16) == Some(b"\x06\0BC\x02\0")
}

/// Fails unless the file ends in an empty block. Nothing else shows that a file was cut between two blocks.
pub fn check_end(path: &Path, bytes: &[u8]) -> Result<()> {
    if !(bytes.len() >= 28 && is_bgzf(&bytes[bytes.len() - 28..]) && bytes.ends_with(&[0; 8])) {
        fail!(path, "the file is cut off: the BGZF end marker is absent; copy or export it again");
    }
    Ok(())
}

/// Inflates as many of `blocks` as fit in `out` and takes them off. Returns the number of bytes written.
pub fn inflate(path: &Path, blocks: &mut &[u8], mut out: &mut [u8]) -> Result<usize> {
    let (mut rest, mut work, mut written) = (*blocks, Vec::new(), 0);
    while !rest.is_empty() {
        let size = rest.get(16..HEADER).map(|size| usize::from(u16::from_le_bytes([size[0], size[1]])) + 1);
        let block = size.filter(|&size| is_bgzf(rest) && size > HEADER + 8).and_then(|size| rest.get(..size));
        let inflated = block.and_then(<[u8]>::last_chunk).map(|size| u32::from_le_bytes(*size) as usize);
        let (Some(block), Some(inflated @ ..=MAX_BLOCK)) = (block, inflated) else {
            return Err(file::damaged(path, "a BGZF block has a wrong header or size"));
        };
        let Some(target) = out.split_off_mut(..inflated) else { break };
        work.push((block, target));
        (rest, written) = (&rest[block.len()..], written + inflated);
    }
    work.into_par_iter().with_min_len(2).try_for_each_init(Decompressor::new, |inflater, (block, target)| {
        inflater.gzip_decompress(block, target).map(drop).map_err(|error| file::damaged(path, error))
    })?;
    *blocks = rest;
    Ok(written)
}
