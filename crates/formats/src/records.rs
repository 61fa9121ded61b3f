//! A stream cut into lines or other records, a few megabytes at a time. One batch is read while the last is worked on.

use std::{
    io::Read,
    ops::Range,
    path::{Path, PathBuf},
};

use samples::{Error, Result, error::fail, file};

use crate::bgzf;

/// Bytes per batch and thread.
const BATCH: usize = 2 << 20;

/// Finds the first record in some bytes: where its content lies, and where the next starts. The flag says that no
/// more bytes will come.
pub type Cut = fn(&[u8], bool) -> Option<(Range<usize>, usize)>;

pub const LINES: Cut = |bytes, is_last| match memchr::memchr2(b'\n', b'\r', bytes) {
    Some(end) if bytes[end..].starts_with(b"\r\n") => Some((0..end, end + 2)),
    Some(end) if is_last || bytes[end..] != *b"\r" => Some((0..end, end + 1)),
    _ => (is_last && !bytes.is_empty()).then_some((0..bytes.len(), bytes.len())),
};

/// Lines, except that a quoted cell may hold a few line breaks.
pub const ROWS: Cut = |bytes, is_last| {
    let (mut row, mut is_open) = ((0..0, 0), false);
    for _ in 0..16 {
        let Some((next, length)) = LINES(&bytes[row.1..], is_last) else {
            return LINES(bytes, is_last).filter(|_| is_last);
        };
        is_open ^= memchr::memchr_iter(b'"', &bytes[row.1..][..length]).count() % 2 == 1;
        row = (0..row.1 + next.end, row.1 + length);
        if !is_open {
            return Some(row);
        }
    }
    LINES(bytes, is_last)
};

#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    /// Counted from 1.
    pub number: usize,
    pub bytes: &'a [u8],
}

enum Supply {
    /// With the number of bytes used.
    Bgzf(file::Mapped, usize),
    Stream(Box<dyn Read + Send>),
}

pub struct Records {
    path: PathBuf,
    supply: Supply,
    cut: Cut,
    most_record_bytes: usize,
    /// Bytes still to be dropped from the start.
    skip: usize,
    /// The start of a record that the last batch did not finish.
    carried: Vec<u8>,
    is_drained: bool,
    /// Grows to [`BATCH`] for each thread, so that a small file takes little memory.
    size: usize,
}

#[derive(Default)]
struct Buffer {
    bytes: Vec<u8>,
    records: Vec<Range<usize>>,
}

impl Records {
    /// The records of a file from byte `skip` of its decompressed content.
    pub fn open(path: &Path, skip: usize, cut: Cut, most_record_bytes: usize) -> Result<Self> {
        let mapped = file::map(path)?;
        let supply = if bgzf::is_bgzf(&mapped) {
            bgzf::check_end(path, &mapped)?;
            Supply::Bgzf(mapped, 0)
        } else {
            Supply::Stream(file::stream(path)?)
        };
        let size = bgzf::MAX_BLOCK;
        Ok(Self {
            path: path.to_owned(),
            supply,
            cut,
            most_record_bytes,
            skip,
            carried: Vec::new(),
            is_drained: false,
            size,
        })
    }

    /// Calls `each` with every batch of records, in order.
    pub fn for_each<E: From<Error> + Send>(
        mut self,
        mut each: impl FnMut(Vec<Record<'_>>) -> Result<(), E> + Send,
    ) -> Result<(), E> {
        let (mut current, mut next, mut seen) = (Buffer::default(), Buffer::default(), 0);
        self.fill(&mut current)?;
        while !current.records.is_empty() {
            let numbered = current.records.iter().zip(seen + 1..);
            let records = numbered.map(|(range, number)| Record { number, bytes: &current.bytes[range.clone()] });
            let (worked, filled) = rayon::join(|| each(records.collect()), || self.fill(&mut next));
            worked?;
            filled?;
            seen += current.records.len();
            std::mem::swap(&mut current, &mut next);
        }
        Ok(())
    }

    /// Leaves `buffer` without records only at the end of the file.
    fn fill(&mut self, buffer: &mut Buffer) -> Result<()> {
        let Buffer { bytes, records } = buffer;
        records.clear();
        let mut end = self.carried.len();
        bytes.resize(end.max(bytes.len()), 0);
        bytes[..end].copy_from_slice(&self.carried);
        let mut at = 0;
        while records.is_empty() && !self.is_drained {
            let Some(allowed) = self.most_record_bytes.checked_sub(end - at) else {
                return Err(file::too_long(&self.path, self.most_record_bytes));
            };
            self.size = (4 * self.size).min(BATCH * rayon::current_num_threads().min(16));
            let room = end + self.size.max(end).min(allowed + bgzf::MAX_BLOCK);
            bytes.resize(room.max(bytes.len()), 0);
            end += self.supply(&mut bytes[end..room])?;
            let skipped = self.skip.min(end - at);
            self.skip -= skipped;
            at += skipped;
            while let Some((content, length)) = (self.cut)(&bytes[at..end], self.is_drained) {
                records.push(at + content.start..at + content.end);
                at += length;
            }
        }
        if self.is_drained && at < end {
            fail!(&self.path, "{}", file::CUT_OFF);
        }
        bytes[at..end].clone_into(&mut self.carried);
        Ok(())
    }

    fn supply(&mut self, out: &mut [u8]) -> Result<usize> {
        let mut written = 0;
        match &mut self.supply {
            Supply::Bgzf(mapped, used) => {
                let mut blocks = &mapped[*used..];
                written = bgzf::inflate(&self.path, &mut blocks, out)?;
                self.is_drained = blocks.is_empty();
                if std::mem::replace(used, mapped.len() - blocks.len()) / file::RELEASE_AFTER
                    < *used / file::RELEASE_AFTER
                {
                    mapped.release();
                }
            }
            Supply::Stream(stream) => {
                while written < out.len() && !self.is_drained {
                    let read =
                        stream.read(&mut out[written..]).map_err(|error| file::unreadable(&self.path, &error))?;
                    (written, self.is_drained) = (written + read, read == 0);
                }
            }
        }
        Ok(written)
    }
}
