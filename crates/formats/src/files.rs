//! The files that a genotype path stands for.

use std::path::{Path, PathBuf};

use samples::{
    Error, Result,
    columnar::{files_in, tables_among},
    error::fail,
    file::{self, uncompressed_name},
};

use crate::vcf;

/// Each format whose calls come with other files: its extension, then theirs.
const FILESETS: [(&str, &[&str]); 4] = [
    ("bed", &["bim", "fam", "pvar", "psam"]),
    ("pgen", &["pvar", "psam", "bim", "fam"]),
    ("bgen", &["sample"]),
    ("ped", &["map"]),
];

/// The file with the calls, where `path` is the prefix of a fileset or another file of it.
pub fn main_file(path: &Path) -> PathBuf {
    let extension = file::extension(path);
    let found = if path.exists() {
        // A pvar or psam file belongs to a pgen file first.
        let sets = FILESETS
            .iter()
            .filter_map(|(main, others)| Some((others.iter().position(|other| *other == extension)?, main)));
        sets.filter_map(|(rank, main)| Some((rank, sibling(path, &[main])?))).min().map(|(_, main)| main)
    } else {
        FILESETS.iter().map(|(main, _)| path.with_added_extension(main)).find(|main| main.exists())
    };
    found.unwrap_or(path.to_owned())
}

/// The files with calls in and below a folder. Where there are Parquet or Arrow files, only those.
pub fn main_files_in(folder: &Path) -> Result<Vec<PathBuf>> {
    let all = files_in(folder)?;
    let tables = tables_among(&all);
    let files: Vec<PathBuf> =
        if tables.is_empty() { all.into_iter().filter(|path| is_named_as_calls(path)).collect() } else { tables };
    if files.is_empty() {
        fail!(folder, "the folder holds no Parquet, Arrow, PLINK, VCF or BGEN file; check the path");
    }
    Ok(files)
}

fn is_named_as_calls(path: &Path) -> bool {
    ["bed", "pgen", "bgen", "vcf", "bcf"].contains(&file::extension(path).as_str())
}

/// The existing files that are read for a genotype path: a file, a PLINK prefix or a folder.
pub fn files_of(path: &Path) -> Vec<PathBuf> {
    let mains = if path.is_dir() { main_files_in(path).unwrap_or_default() } else { vec![main_file(path)] };
    let mut files = Vec::new();
    for main in mains {
        let others = FILESETS.iter().filter(|set| set.0 == file::extension(&main)).flat_map(|set| set.1);
        files.extend(others.filter_map(|other| sibling(&main, &[other])));
        files.extend(main.exists().then_some(main));
    }
    files.sort();
    files.dedup();
    files
}

/// The number of autosomes that the first VCF, BCF or `.pvar` file to have a `##chrSet` line gives there.
pub fn declared_autosomes(paths: &[PathBuf]) -> Option<u32> {
    let files = |path: &PathBuf| if path.is_dir() { files_in(path).unwrap_or_default() } else { files_of(path) };
    let has_header =
        |path: &PathBuf| path.is_file() && ["pvar", "vcf", "bcf"].contains(&file::extension(path).as_str());
    let declared = |path: PathBuf| vcf::autosomes_in(&vcf::header_text(&path, 32 << 20).ok()?);
    paths.iter().flat_map(files).filter(has_header).find_map(declared)
}

/// The file of a set such as bed/bim/fam that has the first of `extensions` that exists, compressed or not.
pub fn sibling(path: &Path, extensions: &[&str]) -> Option<PathBuf> {
    let spellings = |extension: &&str| {
        [extension.to_string(), extension.to_uppercase(), format!("{extension}.gz"), format!("{extension}.zst")]
    };
    let path = uncompressed_name(path);
    extensions.iter().flat_map(spellings).map(|extension| path.with_extension(extension)).find(|path| path.exists())
}

/// [`sibling`], where the format needs it.
pub fn companion(path: &Path, extensions: &[&str]) -> Result<PathBuf> {
    sibling(path, extensions).ok_or_else(|| {
        let absent = uncompressed_name(path).with_extension(extensions[0]);
        Error::new(&absent, format!("no such file; it must lie beside {}", path.display()))
    })
}
