//! Genotypes in memory, as NumPy holds them: numbers with a row per sample, at any strides. They are read in place.

use std::{fmt, path::PathBuf, sync::Arc};

use arrow_array::{ArrayRef, make_array};
use arrow_buffer::MutableBuffer;
use arrow_data::ArrayData;
use arrow_schema::DataType;

/// The rows that are taken together.
const BAND_ROWS: usize = 16;

/// Every number that the shape and the strides lead to must lie within the bytes.
#[derive(Clone)]
pub struct Array {
    /// What options and messages call it, where a file has its path.
    pub name: PathBuf,
    pub bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
    /// The byte at which the first sample's first call starts.
    pub first: usize,
    /// The number of samples, then of variants.
    pub shape: [usize; 2],
    /// The bytes from a sample to the next, then from a variant to the next.
    pub strides: [isize; 2],
    /// An integer or a float.
    pub number: DataType,
    /// Whether a number's bytes are in the other order than this machine's.
    pub is_swapped: bool,
}

impl fmt::Debug for Array {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Array").field("shape", &self.shape).field("number", &self.number).finish_non_exhaustive()
    }
}

impl Array {
    pub(crate) fn width(&self) -> usize {
        self.number.primitive_width().expect("the type is that of a number")
    }

    /// The columns of some variants, one after another.
    pub(crate) fn columns(&self, variants: &[usize]) -> ArrayRef {
        let length = variants.len() * self.shape[0];
        let mut numbers = MutableBuffer::from_len_zeroed(length * self.width());
        match self.width() {
            1 => self.gather::<1>(variants, numbers.as_chunks_mut().0),
            2 => self.gather::<2>(variants, numbers.as_chunks_mut().0),
            4 => self.gather::<4>(variants, numbers.as_chunks_mut().0),
            _ => self.gather::<8>(variants, numbers.as_chunks_mut().0),
        }
        let data = ArrayData::builder(self.number.clone()).len(length).add_buffer(numbers.into()).build();
        make_array(data.expect("the buffer holds that many numbers"))
    }

    fn gather<const WIDTH: usize>(&self, variants: &[usize], out: &mut [[u8; WIDTH]]) {
        let bytes = (*self.bytes).as_ref();
        let samples = self.shape[0];
        let [down, across] = self.strides;
        for top in (0..samples).step_by(BAND_ROWS) {
            for (column, &variant) in out.chunks_exact_mut(samples).zip(variants) {
                let mut at = self.first.wrapping_add_signed(top as isize * down + variant as isize * across);
                for number in &mut column[top..samples.min(top + BAND_ROWS)] {
                    number.copy_from_slice(&bytes[at..at + WIDTH]);
                    at = at.wrapping_add_signed(down);
                }
            }
        }
        if self.is_swapped {
            out.iter_mut().for_each(|number| number.reverse());
        }
    }
}
