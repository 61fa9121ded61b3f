//! From a path to bytes: mapped, or decompressed and decoded as a stream.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
    ops::Deref,
    path::{Path, PathBuf},
    sync::Arc,
};

use bytes::Bytes;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::bufread::MultiGzDecoder;
use memmap2::Mmap;

use crate::{
    Error, Result,
    error::{At, fail},
};

/// How many bytes may be read from a map before its pages are released.
pub const RELEASE_AFTER: usize = 32 << 20;
/// The longest line of a file that is read whole.
const MOST_LINE_BYTES: usize = 64 << 20;
const GZIP: &[u8] = b"\x1f\x8b";
const ZSTD: &[u8] = b"\x28\xb5\x2f\xfd";

fn open(path: &Path) -> Result<File> {
    File::open(path).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound => Error::new(path, "no such file; check the path"),
        _ => Error::new(path, format!("cannot be opened: {error}")),
    })
}

/// A whole file in a read-only memory map.
#[derive(Clone)]
pub struct Mapped(Arc<Mmap>);

pub fn map(path: &Path) -> Result<Mapped> {
    if path.metadata().is_ok_and(|metadata| !metadata.is_file()) {
        fail!(path, "is not a regular file; genotypes are read more than once, so save a pipe to a file first");
    }
    // SAFETY: the map is read-only, and the manual asks that inputs are not rewritten during a run.
    let map = unsafe { Mmap::map(&open(path)?) }.at(path)?;
    #[cfg(unix)]
    let _ = map.advise(memmap2::Advice::Sequential);
    Ok(Mapped(Arc::new(map)))
}

impl Mapped {
    pub fn shared(&self) -> Bytes {
        Bytes::from_owner(self.clone())
    }

    /// Stops the pages read so far from counting as this process's memory, which schedulers limit.
    pub fn release(&self) {
        // SAFETY: the pages of a shared file map come back unchanged when they are next read.
        #[cfg(unix)]
        let _ = unsafe { self.0.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
    }
}

impl Deref for Mapped {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.0
    }
}

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

/// The file as UTF-8 with no byte-order mark, decompressed if it is gzip or Zstandard.
pub fn stream(path: &Path) -> Result<Box<dyn Read + Send>> {
    let mut file = BufReader::with_capacity(1 << 16, open(path)?);
    let start = file.fill_buf().at(path)?;
    let plain: Box<dyn Read + Send> = if start.starts_with(GZIP) {
        Box::new(MultiGzDecoder::new(file))
    } else if start.starts_with(ZSTD) {
        Box::new(zstd::Decoder::with_buffer(file).at(path)?)
    } else {
        Box::new(file)
    };
    Ok(Box::new(DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(plain)))
}

/// All of [`stream`], unless it has more than `most_rows`.
pub fn text(path: &Path, most_rows: usize) -> Result<Vec<u8>> {
    // A pipe can be read only once.
    if path.is_file() && count_rows(path, MOST_LINE_BYTES)? > most_rows {
        fail!(path, "the file has more than {most_rows} rows, which is the limit; export a part of it");
    }
    start(path, usize::MAX)
}

/// The number of lines that are neither empty nor comments. It holds none of them, and stops at one that is too long.
pub fn count_rows(path: &Path, most_line_bytes: usize) -> Result<usize> {
    let mut stream = BufReader::with_capacity(1 << 16, stream(path)?);
    let mut rows = 0;
    let mut line_bytes = 0;
    while let bytes @ [first, ..] = stream.fill_buf().map_err(|error| unreadable(path, &error))? {
        let end = memchr::memchr2(b'\n', b'\r', bytes);
        rows += usize::from(line_bytes == 0 && end != Some(0) && *first != b'#');
        let used = end.map_or(bytes.len(), |end| end + 1);
        if line_bytes + used > most_line_bytes {
            return Err(too_long(path, most_line_bytes));
        }
        line_bytes = if end.is_some() { 0 } else { line_bytes + used };
        stream.consume(used);
    }
    Ok(rows)
}

pub fn too_long(path: &Path, limit: usize) -> Error {
    let advice = "check that this is the right file, and that it has line ends";
    Error::new(path, format!("a line is longer than {} MB, which is the limit; {advice}", limit >> 20))
}

/// Up to `length` bytes from the start of [`stream`].
pub fn start(path: &Path, length: usize) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    stream(path)?.take(length as u64).read_to_end(&mut start).map_err(|error| unreadable(path, &error))?;
    Ok(start)
}

/// The error of a stream that broke off.
pub fn unreadable(path: &Path, error: &io::Error) -> Error {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => Error::new(path, CUT_OFF),
        _ => damaged(path, error),
    }
}

pub const CUT_OFF: &str = "the file is cut off; copy or export it again";

pub fn damaged(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::new(path, format!("the file is damaged or cut off ({cause}); copy or export it again"))
}

/// The extension in lower case, not counting that of a compression.
pub fn extension(path: &Path) -> String {
    uncompressed_name(path).extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

pub fn uncompressed_name(path: &Path) -> PathBuf {
    match path.extension().map(|extension| extension.to_ascii_lowercase()) {
        Some(extension) if ["gz", "bgz", "zst"].iter().any(|name| extension == *name) => path.with_extension(""),
        _ => path.to_owned(),
    }
}
