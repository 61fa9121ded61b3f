//! A scan's folder, whose files appear together.

use std::path::Path;

use arrow_array::RecordBatch;
use stats::TraitKind;
use tables::{Candidates, Kind, Metadata, Output, Staging, Table, Variants, Writer};

use super::{Scan, traits};
use crate::{
    Result, Summary,
    report::{self, Rendered, Reporter, Stored},
};

pub(super) const REPORT: &str = "report.html";

/// What the stages before the report have made.
pub(super) struct Produced<'a> {
    pub filtered: Metadata,
    pub summary: Summary,
    pub rows: Rows<'a>,
}

pub(super) enum Rows<'a> {
    /// The candidates and the results, which have no files yet.
    Held(Box<(Candidates, Table)>),
    /// The results. Both tables are in the folder.
    Written(Box<Stored<'a>>),
}

impl Produced<'_> {
    pub fn held(Scan { filtered, candidates, results, summary }: Scan) -> Self {
        Self { filtered, summary, rows: Rows::Held(Box::new((candidates, results))) }
    }
}

/// Takes the next rows of a variants table.
pub type VariantSink<'a> = &'a mut (dyn FnMut(RecordBatch) -> Result<()> + Send);

/// Claims a folder, and fills it with the scan that `produce` gives.
pub fn save(
    out: &Path,
    kind: TraitKind,
    reporter: &Reporter,
    produce: impl FnOnce(VariantSink) -> Result<Scan>,
) -> Result<Summary> {
    fill(out, kind, reporter, |variants, _| produce(variants).map(Produced::held))
}

/// [`save`], where `produce` is also told the folder in which the files are made.
pub(super) fn fill<'a>(
    out: &Path,
    kind: TraitKind,
    reporter: &Reporter,
    produce: impl FnOnce(VariantSink, &Path) -> Result<Produced<'a>>,
) -> Result<Summary> {
    let staging = Staging::new(out, "scan")?;
    let (mut summary, rendered) =
        stage(staging.folder(), kind, reporter, produce).map_err(|error| error.unstaged(&staging))?;
    traits::remove_earlier(out, &[])?;
    staging.commit(&file_names(), &report::NETWORK_FILES)?;
    summary.extend(reporter.save_extras(&rendered)?);
    summary.say(format!("Wrote {} to {}", file_names().join(", "), out.display()));
    Ok(summary)
}

fn stage<'a>(
    folder: &Path,
    kind: TraitKind,
    reporter: &Reporter,
    produce: impl FnOnce(VariantSink, &Path) -> Result<Produced<'a>>,
) -> Result<(Summary, Rendered)> {
    let path = |kind: Kind| folder.join(kind.file_name());
    let no_rows = Variants::batch(kind, &[], &[]);
    let mut writer = Writer::create(&path(Kind::Variants), no_rows.schema())?;
    let mut markers = Vec::new();
    let mut variants = |rows| {
        markers.push(report::marker_columns(&rows));
        Ok(writer.write(&rows)?)
    };
    let Produced { filtered, summary, rows } = produce(&mut variants, folder)?;
    writer.finish(&filtered)?;
    let markers = Table::of_batches(&report::marker_columns(&no_rows).schema(), &markers, filtered);
    let rendered = match rows {
        Rows::Written(results) => reporter.render(Some(&markers), &*results)?,
        Rows::Held(tables) => {
            let (candidates, results) = &*tables;
            let write = || candidates.write(&path(Kind::Candidates)).and_then(|()| results.write(&path(Kind::Results)));
            let (written, rendered) = rayon::join(write, || reporter.render(Some(&markers), results));
            written?;
            rendered?
        }
    };
    Output::write(&folder.join(REPORT), &rendered.page)?;
    Ok((summary, rendered))
}

pub(super) fn file_names() -> [String; 4] {
    [Kind::Variants.file_name(), Kind::Candidates.file_name(), Kind::Results.file_name(), REPORT.to_owned()]
}
