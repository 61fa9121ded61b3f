//! Which reader opens which file. A file's first bytes decide, and its name only where those say nothing.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use samples::{
    Error, Named, Result,
    columnar::{Dataset, TableFile, is_table},
    error::fail,
    file,
};

use crate::{
    array_reader::ArrayReader,
    bgen, bgzf, columnar, delimited,
    files::{main_file, main_files_in},
    options::ReadOptions,
    plink,
    reader::{Reader, in_order},
    stored, vcf,
};

/// A file that is a cohort of its own, or Parquet and Arrow files that are one table.
enum Found {
    File(PathBuf),
    Table(Box<Dataset>),
}

/// Hands each reader to `each`, in order.
pub fn open(
    paths: &[PathBuf],
    options: &ReadOptions,
    mut each: impl FnMut(Box<dyn Reader>) -> Result<()>,
) -> Result<()> {
    if let [only] = paths {
        if let Some(array) = options.array.as_ref().filter(|array| array.name == *only) {
            return each(Box::new(ArrayReader::open(array, options)?));
        } else if let Some(frame) = Named::among(only, &options.traits.frames).frame {
            return each(columnar::open(frame.dataset(), options)?);
        }
    }
    let mut found = find(paths)?;
    // A few at a time, since each holds its own list of samples until it is handed over.
    while !found.is_empty() {
        let readers = found.par_drain(..found.len().min(4)).map(|found| match found {
            Found::File(path) => open_file(&path, options),
            Found::Table(dataset) => columnar::open(*dataset, options),
        });
        in_order(readers)?.into_iter().try_for_each(&mut each)?;
    }
    Ok(())
}

fn find(paths: &[PathBuf]) -> Result<Vec<Found>> {
    let mut files = Vec::new();
    for path in paths {
        if path.is_dir() {
            files.extend(main_files_in(path)?.into_iter().map(|file| (file, path.as_path())));
        } else {
            files.push((main_file(path), Path::new("")));
        }
    }
    let mut seen = foldhash::HashSet::default();
    if let Some((path, _)) = files.iter().find(|(path, _)| !seen.insert(path.canonicalize().unwrap_or(path.clone()))) {
        fail!(path, "the file is given twice; give each file, or each PLINK fileset, once");
    }
    if files.is_empty() {
        return Err(Error::new(Path::new("GENOTYPES"), "no file is given"));
    }
    let table = |(path, root): &(PathBuf, &Path)| is_table(path).then(|| TableFile::open(path, root)).transpose();
    let tables = in_order(files.par_iter().map(table))?;
    let mut found = Vec::new();
    for ((path, root), table) in files.into_iter().zip(tables) {
        let alone = match (table, found.last_mut()) {
            (Some(table), Some(Found::Table(dataset)))
                if stored::samples(&table) == stored::samples(dataset.first_file()) =>
            {
                dataset.extend(table)
            }
            (Some(table), _) => Some(table),
            (None, _) => {
                found.push(Found::File(path));
                continue;
            }
        };
        let name = if found.is_empty() && root.is_dir() { root } else { &path };
        found.extend(alone.map(|table| Found::Table(Box::new(Dataset::new(name, table)))));
    }
    Ok(found)
}

fn open_file(path: &Path, options: &ReadOptions) -> Result<Box<dyn Reader>> {
    let bytes = file::map(path)?;
    if bytes.is_empty() {
        fail!(path, "the file is empty; check the export");
    } else if bgzf::is_bgzf(&bytes) {
        bgzf::check_end(path, &bytes)?;
    }
    let start = file::start(path, 64)?;
    Ok(match (&start[..], file::extension(path).as_str()) {
        ([0x6c, 0x1b, ..], _) if !bytes.starts_with(&start) => fail!(path, "the file is compressed; unpack it first"),
        ([0x6c, 0x1b, 0 | 1, ..], _) | (_, "bed") => Box::new(plink::Bed::open(path)?),
        ([0x6c, 0x1b, ..], _) => Box::new(plink::Pgen::open(path)?),
        ([b'B', b'C', b'F', 0..=4, ..], _) => Box::new(vcf::Bcf::open(path, options)?),
        (start, extension) if start.starts_with(b"##fileformat=VCF") || extension == "vcf" => {
            Box::new(vcf::Vcf::open(path, options)?)
        }
        (_, extension) if bgen::is_bgen(&bytes) || extension == "bgen" => Box::new(bgen::Bgen::open(path, options)?),
        (_, "ped") => Box::new(plink::open_ped(path, options)?),
        (_, extension @ ("parquet" | "arrow" | "feather" | "bcf" | "pgen")) => {
            fail!(path, "the file does not start as a {extension} file does; it is damaged, or has the wrong name")
        }
        _ => delimited::open(path, options)?,
    })
}
