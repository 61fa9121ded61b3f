//! The files that a stage reads and writes, and the one guard that keeps an output from replacing an input.

use std::path::{Path, PathBuf};

use tables::{Reader, resolved};

use crate::{Error, Input, Result};

/// The endings of files that people keep data in. No table and no report is one of them.
#[rustfmt::skip]
const DATA_ENDINGS: &[&str] = &[
    "tsv", "csv", "txt", "gz", "zst", "json", "yaml", "xlsx", "arrow", "feather", "bed", "bim", "fam", "pgen", "pvar",
    "psam", "ped", "map", "raw", "traw", "vcf", "bcf", "bgen", "sample",
];

/// What a stage declares of its files.
#[derive(Clone, Debug, Default)]
pub struct Paths {
    reads: Vec<PathBuf>,
    writes: Vec<PathBuf>,
    /// Those of `reads` that are a stage's tables, and so name the inputs that they were made from.
    tables: Vec<PathBuf>,
    /// Why an output's name does not suit what would be written to it.
    misnomer: Option<String>,
}

impl Paths {
    pub fn reads(&self) -> &[PathBuf] {
        &self.reads
    }

    pub fn writes(&self) -> &[PathBuf] {
        &self.writes
    }

    /// Adds files that are read. A folder stands for the files in it.
    pub fn reading<'a>(mut self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        for path in paths {
            let files = if path.is_dir() { formats::files_of(path) } else { Vec::new() };
            self.reads.extend(files.is_empty().then(|| path.clone()).into_iter().chain(files));
        }
        self
    }

    /// Adds the genotypes with their companions, and the other files that the options name.
    pub fn reading_input(mut self, input: &Input) -> Self {
        for path in &input.genotypes {
            let files = formats::files_of(path);
            self.reads.extend(files.is_empty().then(|| path.clone()).into_iter().chain(files));
        }
        let others = [&input.pheno, &input.keep, &input.remove, &input.extract, &input.exclude, &input.sample_file];
        self.reading(others.into_iter().flatten())
    }

    pub fn reading_tables<'a>(mut self, paths: impl IntoIterator<Item = &'a PathBuf>) -> Self {
        let paths = Vec::from_iter(paths.into_iter().cloned());
        // The shards of one search were all made from the same inputs.
        self.tables.extend(paths.first().cloned());
        self.reads.extend(paths);
        self
    }

    pub fn writing(mut self, paths: impl IntoIterator<Item = PathBuf>) -> Self {
        self.writes.extend(paths);
        self
    }

    /// Adds a Parquet table, which under the name of another format would be taken for a damaged file.
    pub fn writing_table(self, out: &Path) -> Self {
        let advice = "a Parquet table, so name it .parquet; `epistream show --tsv` then gives it as text";
        self.writing_as(out, "html", advice)
    }

    pub fn writing_page(self, out: &Path) -> Self {
        self.writing_as(out, "parquet", "a web page, so name it .html")
    }

    fn writing_as(mut self, out: &Path, other_output: &str, advice: &str) -> Self {
        let ending = out.extension().unwrap_or_default();
        if DATA_ENDINGS.iter().chain([&other_output]).any(|other| ending.eq_ignore_ascii_case(other)) {
            self.misnomer = Some(format!("--out {}: this stage writes {advice}", out.display()));
        }
        self.writing([out.to_owned()])
    }

    /// Fails if an output would replace an input, an input of an earlier stage, or another output.
    pub fn guard(&self) -> Result<()> {
        let replaced = Vec::from_iter(self.writes.iter().filter(|path| resolved(path).is_file()).cloned());
        if !replaced.is_empty() {
            spare(&self.reads, &replaced)?;
            self.tables.iter().try_for_each(|table| spare_origins(table, &replaced))?;
        }
        let targets = Vec::from_iter(self.writes.iter().map(|path| resolved(path)));
        if let Some(at) = (1..targets.len()).find(|&at| targets[..at].contains(&targets[at])) {
            return Err(Error::file(&self.writes[at], "would be written twice; give each output a name of its own"));
        }
        self.misnomer.as_ref().map_or(Ok(()), |misnomer| Err(Error::usage(misnomer)))
    }
}

/// Fails if one of the outputs is one of the inputs, under whatever name.
pub fn spare(inputs: &[PathBuf], outputs: &[PathBuf]) -> Result<()> {
    let targets: foldhash::HashSet<PathBuf> = outputs.iter().map(|path| resolved(path)).collect();
    match inputs.iter().find(|input| targets.contains(&resolved(input))) {
        Some(input) => Err(Error::file(input, "is an input, and an output would replace it; write that elsewhere")),
        None => Ok(()),
    }
}

/// Spares the inputs that a table records. They may have been named from another folder, so where one is not found,
/// its name alone decides.
fn spare_origins(table: &Path, replaced: &[PathBuf]) -> Result<()> {
    let Some(metadata) = Reader::open(table).ok().and_then(|reader| reader.head.metadata) else { return Ok(()) };
    let input: Input = metadata.recorded("input").unwrap_or_default();
    let covariates = metadata.options.values().filter_map(|options| options.get("covar")?.as_str().map(PathBuf::from));
    let origins = Paths::default().reading_input(&input).reading(&Vec::from_iter(covariates)).reads;
    let is_lost_origin = |out: &&PathBuf| origins.iter().any(|of| !of.exists() && of.file_name() == out.file_name());
    spare(&[origins.clone(), replaced.iter().filter(is_lost_origin).cloned().collect()].concat(), replaced)
}
