//! Genotypes in Parquet and Arrow tables. Each layout has a module.

mod by_call;
mod by_sample;
mod by_variant;
mod cells;
mod lists;

use samples::{Result, columnar::Dataset, error::fail};

pub use self::cells::Cells;
use crate::{
    layout::{Header, PROBED_ROWS},
    options::{Layout, ReadOptions},
    reader::Reader,
};

pub fn open(dataset: Dataset, options: &ReadOptions) -> Result<Box<dyn Reader>> {
    let path = dataset.path.clone();
    let header = Header::new(&path, dataset.names(), options);
    if header.find(&["sampleblock"]).and(header.find(&["headerblock"])).is_some() {
        fail!(&path, "this is Glow's block matrix, which has no whole variants or sample IDs; export the variants");
    }
    if let Some(column) = lists::column(&dataset, &header) {
        return Ok(Box::new(lists::Lists::open(dataset, &header, column)?));
    }
    let probe = |leaf| dataset.texts(leaf, PROBED_ROWS);
    Ok(match header.layout()? {
        Layout::Samples => {
            let columns = header.sample_rows(probe)?;
            Box::new(by_sample::BySample::open(dataset, columns)?)
        }
        Layout::Variants => {
            let columns = header.sample_columns(probe)?;
            Box::new(by_variant::ByVariant::new(dataset, columns))
        }
        Layout::Calls => Box::new(by_call::read(&dataset, &header)?),
    })
}
