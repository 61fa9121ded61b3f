//! The files that a folder stands for.

use std::path::{Path, PathBuf};

use super::{ipc, parquet};
use crate::{
    Result,
    error::{At, fail},
    file, natural,
};

/// The key of the metadata in the tables that epistream's stages write.
const RESULT_KEY: &str = "epistream";

/// Whether the path is a Parquet or Arrow file, by its first bytes.
pub fn is_table(path: &Path) -> bool {
    let signatures = [parquet::MAGIC, b"PARE", b"FEA1", ipc::MAGIC, ipc::CONTINUATION];
    file::map(path).is_ok_and(|bytes| signatures.iter().any(|signature| bytes.starts_with(signature)))
}

/// The files in and below a folder, in natural order, less the markers and checksums of Spark.
pub fn files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut folders = vec![folder.to_owned()];
    let mut files = Vec::new();
    while let Some(folder) = folders.pop() {
        for entry in folder.read_dir().at(&folder)? {
            let path = entry.at(&folder)?.path();
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name == "_delta_log" {
                fail!(&folder, "this is a Delta table, whose folder also holds deleted rows; export it as Parquet");
            } else if !name.starts_with('.') && (!name.starts_with('_') || name.contains('=')) {
                if path.is_dir() { &mut folders } else { &mut files }.push(path);
            }
        }
    }
    files.sort_by(|a, b| natural::compare(&a.to_string_lossy(), &b.to_string_lossy()));
    Ok(files)
}

/// The Parquet and Arrow files, less the results of epistream's own stages.
pub fn tables_among(files: &[PathBuf]) -> Vec<PathBuf> {
    let is_part = |path: &&PathBuf| match file::extension(path).as_str() {
        "parquet" | "pq" | "parq" | "arrow" | "feather" | "ipc" | "arrows" => true,
        _ => is_table(path),
    };
    files.iter().filter(is_part).filter(|path| !is_result(path)).cloned().collect()
}

fn is_result(path: &Path) -> bool {
    let footer = file::map(path).ok().and_then(|bytes| parquet::footer(&bytes.shared()).ok());
    footer.is_some_and(|footer| parquet::value_of(&footer, RESULT_KEY).is_some())
}
