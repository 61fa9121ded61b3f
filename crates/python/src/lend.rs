//! Python's arrays and frames as data that a stage reads in place.

use std::{path::PathBuf, sync::Arc};

use arrow_array::{RecordBatchReader, ffi_stream::RecordBatchStreamReader};
use arrow_schema::{ArrowError, DataType};
use pyo3::{buffer::PyUntypedBuffer, prelude::*, types::PyCapsule};
use stages::{
    Lent,
    input::{Array, Frame},
};

use crate::{
    Error,
    table::{STREAM, Table},
};

/// Adds a [`Table`], anything with an Arrow stream, or a buffer of two dimensions.
pub fn add(lent: &mut Lent, name: PathBuf, data: &Bound<'_, PyAny>) -> PyResult<()> {
    if let Ok(table) = data.cast::<Table>() {
        lent.tables.push(tables::Table { path: name, ..table.get().table.clone() });
    } else if data.hasattr("__arrow_c_stream__")? {
        lent.frames.push(frame(name, data)?);
    } else {
        lent.array = Some(array(name, PyUntypedBuffer::get(data)?)?);
    }
    Ok(())
}

fn frame(name: PathBuf, data: &Bound<'_, PyAny>) -> PyResult<Frame> {
    let unreadable = |error: ArrowError| {
        Error::new_err(format!("{}: it cannot be read ({error}); give columns of numbers or text", name.display()))
    };
    let capsule = data.call_method0("__arrow_c_stream__")?.cast_into::<PyCapsule>()?;
    let stream = capsule.pointer_checked(Some(STREAM))?;
    // SAFETY: by Arrow's protocol a capsule of this name holds a stream, which its consumer may move out.
    let reader = unsafe { RecordBatchStreamReader::from_raw(stream.as_ptr().cast()) }.map_err(unreadable)?;
    let schema = reader.schema();
    // The stream's own threads may need the interpreter.
    let batches = data.py().detach(|| reader.collect::<Result<_, _>>()).map_err(unreadable)?;
    Ok(Frame { name, schema, batches })
}

/// The bytes of a buffer from its lowest number to the end of its highest.
struct Span {
    buffer: PyUntypedBuffer,
    /// Negative strides lead below the buffer's first number.
    before: usize,
    length: usize,
}

impl AsRef<[u8]> for Span {
    fn as_ref(&self) -> &[u8] {
        // SAFETY: the numbers of a NumPy array lie in one allocation, which stays while the buffer is held. The manual
        // asks that the array is not changed during a call.
        unsafe { std::slice::from_raw_parts(self.buffer.buf_ptr().cast::<u8>().sub(self.before), self.length) }
    }
}

fn array(name: PathBuf, buffer: PyUntypedBuffer) -> PyResult<Array> {
    let refusal = |cause: &str| Error::new_err(format!("{}: {cause}", name.display()));
    let (Ok(shape), Ok(strides), None) = (buffer.shape().try_into(), buffer.strides().try_into(), buffer.suboffsets())
    else {
        return Err(refusal("it needs two dimensions: a row per sample, and a column per variant"));
    };
    let (shape, strides): ([usize; 2], [isize; 2]) = (shape, strides);
    let format = buffer.format().to_bytes();
    let number = number_type(format, buffer.item_size()).ok_or_else(|| refusal("it must hold integers or floats"))?;
    let is_swapped = format[0] == if cfg!(target_endian = "little") { b'>' } else { b'<' };
    let reaches = [0, 1].map(|axis| shape[axis].saturating_sub(1) as isize * strides[axis]);
    let before = reaches.iter().map(|&reach| reach.min(0).unsigned_abs()).sum();
    let length = reaches.iter().map(|reach| reach.unsigned_abs()).sum::<usize>() + buffer.item_size();
    let bytes = Arc::new(Span { buffer, before, length });
    Ok(Array { name, bytes, first: before, shape, strides, number, is_swapped })
}

/// By the codes of Python's `struct` module.
fn number_type(format: &[u8], bytes: usize) -> Option<DataType> {
    use DataType::*;
    let ([code] | [b'@' | b'=' | b'<' | b'>', code]) = format else { return None };
    let types = match code {
        b'b' | b'h' | b'i' | b'l' | b'q' => [Int8, Int16, Int32, Int64].to_vec(),
        b'B' | b'H' | b'I' | b'L' | b'Q' | b'?' => [UInt8, UInt16, UInt32, UInt64].to_vec(),
        b'e' | b'f' | b'd' => [Float16, Float32, Float64].to_vec(),
        _ => return None,
    };
    types.into_iter().find(|number| number.primitive_width() == Some(bytes))
}
