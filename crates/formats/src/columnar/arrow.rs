//! A mapped Arrow IPC file or stream. Each column of each batch is decoded alone: with no copy unless it is compressed.

use std::{collections::HashMap, ops::Range, sync::Arc};

use arrow_array::{Array, ArrayRef, cast::AsArray, types::*};
use arrow_buffer::Buffer;
use arrow_ipc::{self as ipc, reader::RecordBatchDecoder};
use arrow_schema::{DataType, Schema};
use bytes::Bytes;
use fearless_simd::dispatch;
use flatbuffers::{FlatBufferBuilder, VerifierOptions};
use runtime::simd;

use super::{
    Fault,
    chunk::{Convert, Entries, Value},
    dataset::Leaf,
};

pub const MAGIC: &[u8] = b"ARROW1";
/// What each message of a stream starts with.
pub const CONTINUATION: &[u8] = &[0xff; 4];
const CUT_OFF: &str = "a message is incomplete";

pub struct ArrowFile {
    schema: Schema,
    batches: Vec<Batch>,
    /// For each field, and then for the end, how many nodes, fixed buffers and view columns come before it.
    offsets: Vec<[usize; 3]>,
    /// For each leaf, its field and the way down through structs.
    ways: Vec<(usize, Vec<usize>)>,
    pub leaves: Vec<Leaf>,
}

struct Batch {
    rows: usize,
    body: Buffer,
    version: ipc::MetadataVersion,
    codec: Option<ipc::CompressionType>,
    nodes: Vec<ipc::FieldNode>,
    buffers: Vec<ipc::Buffer>,
    /// Running totals of the buffers that view columns add, from 0.
    view_buffers: Vec<usize>,
    dictionaries: Arc<HashMap<i64, ArrayRef>>,
}

/// The default limits refuse a table of a million columns.
fn unlimited() -> VerifierOptions {
    VerifierOptions { max_tables: usize::MAX, max_apparent_size: usize::MAX, ..VerifierOptions::default() }
}

/// The message at `start`, its body, and where the next starts. `None` at the end of a stream.
fn message(bytes: &Bytes, start: usize) -> Result<Option<(ipc::Message<'_>, Buffer, usize)>, Fault> {
    let rest = bytes.get(start..).ok_or(CUT_OFF)?;
    let (length, rest) = rest.strip_prefix(CONTINUATION).unwrap_or(rest).split_first_chunk().ok_or(CUT_OFF)?;
    let (header, rest) = rest.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or(CUT_OFF)?;
    if header.is_empty() {
        return Ok(None);
    }
    let message = ipc::root_as_message_with_opts(&unlimited(), header).map_err(|_| "a message is malformed")?;
    let body = rest.get(..message.bodyLength() as usize).ok_or(CUT_OFF)?;
    Ok(Some((message, bytes.slice_ref(body).into(), bytes.len() - rest.len() + body.len())))
}

impl ArrowFile {
    pub fn open(bytes: Bytes) -> Result<Self, Fault> {
        let mut messages = Vec::new();
        let schema = if bytes.starts_with(MAGIC) {
            let (rest, tail) = bytes.split_last_chunk().ok_or(CUT_OFF)?;
            let start = rest.len().checked_sub(ipc::reader::read_footer_length(*tail)?).ok_or(CUT_OFF)?;
            let footer =
                ipc::root_as_footer_with_opts(&unlimited(), &rest[start..]).map_err(|_| "the footer is malformed")?;
            for block in [footer.dictionaries(), footer.recordBatches()].into_iter().flatten().flatten() {
                messages.push(message(&bytes, block.offset() as usize)?.ok_or(CUT_OFF)?);
            }
            footer.schema()
        } else {
            while let Some(next) = message(&bytes, messages.last().map_or(0, |last: &(_, _, usize)| last.2))? {
                messages.push(next);
            }
            messages.first().and_then(|first| first.0.header_as_schema())
        };
        let schema = ipc::convert::try_fb_to_schema(schema.ok_or("there is no schema")?)?;
        let mut file =
            Self { schema, batches: Vec::new(), offsets: vec![[0; 3]], ways: Vec::new(), leaves: Vec::new() };
        for (at, field) in file.schema.fields().clone().iter().enumerate() {
            file.offsets.push(file.offsets[at]);
            file.add(field.data_type(), Leaf::default().child(field.name()), (at, Vec::new()))?;
        }
        let mut dictionaries = Arc::default();
        for (message, body, _) in messages {
            if let Some(batch) = message.header_as_dictionary_batch() {
                check_buffers(batch.data().ok_or(CUT_OFF)?, &body)?;
                ipc::reader::read_dictionary(
                    &body,
                    batch,
                    &file.schema,
                    Arc::make_mut(&mut dictionaries),
                    &message.version(),
                )?;
            } else if let Some(batch) = message.header_as_record_batch() {
                check_buffers(batch, &body)?;
                let counts = batch.variadicBufferCounts().into_iter().flatten();
                let totals = counts.scan(0, |total, count| {
                    *total += count as u32 as usize;
                    Some(*total)
                });
                file.batches.push(Batch {
                    rows: usize::try_from(batch.length())?,
                    body,
                    version: message.version(),
                    codec: batch.compression().map(|compression| compression.codec()),
                    nodes: batch.nodes().into_iter().flatten().copied().collect(),
                    buffers: batch.buffers().into_iter().flatten().copied().collect(),
                    view_buffers: [0].into_iter().chain(totals).collect(),
                    dictionaries: Arc::clone(&dictionaries),
                });
            }
        }
        Ok(file)
    }

    /// Adds the leaves of a type, and counts its nodes and buffers as the IPC format lays them out.
    fn add(&mut self, kind: &DataType, leaf: Leaf, way: (usize, Vec<usize>)) -> Result<(), Fault> {
        use DataType::*;
        let buffers = match kind {
            Null => 0,
            Struct(_) | FixedSizeList(..) => 1,
            Utf8 | LargeUtf8 | Binary | LargeBinary => 3,
            Union(..) | RunEndEncoded(..) | ListView(_) | LargeListView(_) => {
                return Err(format!("column {} has the type {kind}, which cannot be read", leaf.name).into());
            }
            _ => 2,
        };
        let [nodes, fixed, views] = self.offsets.last_mut().expect("there is an offset");
        (*nodes, *fixed, *views) =
            (*nodes + 1, *fixed + buffers, *views + usize::from(matches!(kind, Utf8View | BinaryView)));
        match kind {
            Struct(fields) => fields.iter().enumerate().try_for_each(|(at, field)| {
                self.add(field.data_type(), leaf.child(field.name()), (way.0, [&way.1[..], &[at]].concat()))
            }),
            List(item) | LargeList(item) | FixedSizeList(item, _) | Map(item, _) => {
                self.add(item.data_type(), Leaf { depth: leaf.depth + 1, ..leaf }, way)
            }
            _ => {
                self.leaves.push(leaf);
                self.ways.push(way);
                Ok(())
            }
        }
    }

    pub fn group_rows(&self) -> Vec<usize> {
        self.batches.iter().map(|batch| batch.rows).collect()
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.schema.metadata().get(key).map(|value| value.as_str())
    }

    /// Decodes one field through a message that lists only its buffers; a projection would walk all fields.
    fn field(&self, batch: &Batch, field: usize) -> Result<ArrayRef, Fault> {
        let (from, to) = (self.offsets[field], self.offsets[field + 1]);
        let views = batch.view_buffers.get(from[2]..=to[2]).ok_or(CUT_OFF)?;
        let counts: Vec<i64> = views.windows(2).map(|totals| (totals[1] - totals[0]) as i64).collect();
        let mut builder = FlatBufferBuilder::with_capacity(256);
        let buffers = batch.buffers.get(from[1] + views[0]..to[1] + views[views.len() - 1]).ok_or(CUT_OFF)?;
        let arguments = ipc::RecordBatchArgs {
            length: batch.rows as i64,
            nodes: Some(builder.create_vector(batch.nodes.get(from[0]..to[0]).ok_or(CUT_OFF)?)),
            buffers: Some(builder.create_vector(buffers)),
            variadicBufferCounts: Some(builder.create_vector(&counts)),
            compression: batch.codec.map(|codec| {
                ipc::BodyCompression::create(&mut builder, &ipc::BodyCompressionArgs { codec, ..Default::default() })
            }),
        };
        let message = ipc::RecordBatch::create(&mut builder, &arguments);
        builder.finish_minimal(message);
        let message = flatbuffers::root::<ipc::RecordBatch<'_>>(builder.finished_data()).map_err(|_| CUT_OFF)?;
        let schema = Arc::new(Schema::new([self.schema.fields()[field].clone()]));
        let decoder = RecordBatchDecoder::try_new(&batch.body, message, schema, &batch.dictionaries, &batch.version)?;
        Ok(decoder.read_record_batch()?.column(0).clone())
    }

    pub fn chunk(&self, group: usize, leaf: usize) -> Result<ArrowChunk, Fault> {
        let (field, way) = &self.ways[leaf];
        let (mut array, mut way, mut starts) = (self.field(&self.batches[group], *field)?, way.iter(), Vec::new());
        loop {
            let (items, bounds): (ArrayRef, Vec<usize>) = if let Some(fields) = array.as_struct_opt() {
                array = fields.column(*way.next().expect("the way leads through each struct")).clone();
                continue;
            } else if let Some(list) = array.as_list_opt::<i32>() {
                (list.values().clone(), list.offsets().iter().map(|&at| at as usize).collect())
            } else if let Some(list) = array.as_list_opt::<i64>() {
                (list.values().clone(), list.offsets().iter().map(|&at| at as usize).collect())
            } else if let Some(map) = array.as_map_opt() {
                (Arc::new(map.entries().clone()), map.offsets().iter().map(|&at| at as usize).collect())
            } else if let Some(list) = array.as_fixed_size_list_opt() {
                (list.values().clone(), (0..=list.len()).map(|row| row * list.value_length() as usize).collect())
            } else {
                return Ok(ArrowChunk { array: readable(array)?, starts });
            };
            // A null list may cover values, which must not be read as calls.
            if (0..array.len()).any(|row| array.is_null(row) && bounds[row] < bounds[row + 1]) {
                return Err("a list is null; fill it with nulls instead".into());
            }
            starts = bounds[..array.len()].iter().map(|start| start - bounds[0]).collect();
            array = items.slice(bounds[0], bounds[array.len()] - bounds[0]);
        }
    }
}

/// The library trusts these, and panics or allocates without bound where they are wrong.
fn check_buffers(batch: ipc::RecordBatch<'_>, body: &[u8]) -> Result<(), Fault> {
    for buffer in batch.buffers().into_iter().flatten() {
        let bytes = body.get(buffer.offset() as usize..).and_then(|rest| rest.get(..buffer.length() as usize));
        bytes.ok_or("a buffer lies outside its batch")?;
    }
    Ok(())
}

/// The array in one of the types that [`convert_all`] takes, or as packed rows.
fn readable(array: ArrayRef) -> Result<ArrayRef, Fault> {
    use DataType::*;
    Ok(match array.data_type() {
        Int8 | UInt8 | Int16 | Int32 | Int64 | Float32 | Float64 | Utf8 | LargeUtf8 | Utf8View | FixedSizeBinary(_) => {
            array
        }
        Dictionary(..) => array,
        kind if kind.is_integer() => arrow_cast::cast(&array, &Int64)?,
        kind if kind.is_numeric() => arrow_cast::cast(&array, &Float64)?,
        kind if kind.is_temporal() => arrow_array::new_null_array(&Int8, array.len()),
        _ => arrow_cast::cast(&array, &LargeUtf8)?,
    })
}

pub struct ArrowChunk {
    pub array: ArrayRef,
    /// Where each innermost list starts in `array`.
    starts: Vec<usize>,
}

impl ArrowChunk {
    pub fn len(&self) -> usize {
        self.array.len()
    }

    /// Appends the first values of `range`, and makes it start past its end once the last are out.
    pub fn decode<C: Convert>(
        &self,
        range: &mut Range<usize>,
        convert: &mut C,
        out: &mut Entries<C::Output>,
    ) -> Result<bool, Fault> {
        let (start, end) = (range.start, range.end.min(range.start + (1 << 20)).min(self.len()));
        if start > end {
            return Ok(false);
        }
        // Empty lists at the very end start where no value does.
        let last = if end == self.len() { end + 1 } else { end };
        let starts = self.starts[self.starts.partition_point(|&at| at < start)..].iter().take_while(|&&at| at < last);
        out.starts.extend(starts.map(|at| out.values.len() + at - start));
        convert_all(&self.array.slice(start, end - start), convert, &mut out.values)?;
        range.start += usize::from(end == range.end.min(self.len()));
        Ok(true)
    }
}

fn convert_all<C: Convert>(array: &ArrayRef, convert: &mut C, out: &mut Vec<C::Output>) -> Result<(), Fault> {
    let (start, null) = (out.len(), convert.convert(Value::Null));
    out.resize(start + array.len(), null);
    let out = &mut out[start..];
    macro_rules! numbers {
        ($kind:ty, $value:expr) => {{
            let numbers: &[_] = array.as_primitive::<$kind>().values();
            dispatch!(simd::level(), _ => for (out, &number) in out.iter_mut().zip(numbers) {
                *out = convert.convert($value(number.into()));
            })
        }};
    }
    let mut texts = |texts: &mut dyn Iterator<Item = Option<&str>>| {
        out.iter_mut()
            .zip(texts)
            .for_each(|(out, text)| *out = text.map_or(null, |t| convert.convert(Value::Text(t.as_bytes()))));
    };
    match array.data_type() {
        DataType::Utf8 => texts(&mut array.as_string::<i32>().iter()),
        DataType::LargeUtf8 => texts(&mut array.as_string::<i64>().iter()),
        DataType::Utf8View => texts(&mut array.as_string_view().iter()),
        DataType::Int8 => numbers!(Int8Type, Value::Integer),
        DataType::UInt8 => numbers!(UInt8Type, Value::Integer),
        DataType::Int16 => numbers!(Int16Type, Value::Integer),
        DataType::Int32 => numbers!(Int32Type, Value::Integer),
        DataType::Int64 => numbers!(Int64Type, Value::Integer),
        DataType::Float32 => numbers!(Float32Type, Value::Float),
        DataType::Float64 => numbers!(Float64Type, Value::Float),
        DataType::Dictionary(..) => {
            let (coded, mut values) = (array.as_any_dictionary(), Vec::new());
            convert_all(&readable(coded.values().clone())?, convert, &mut values)?;
            if !values.is_empty() {
                out.iter_mut().zip(coded.normalized_keys()).for_each(|(out, key)| *out = values[key]);
            }
        }
        _ => out.fill(convert.convert(Value::Text(b"binary data"))),
    }
    if let Some(nulls) = array.nulls().filter(|nulls| nulls.null_count() > 0) {
        (!nulls.inner()).set_indices().for_each(|at| out[at] = null);
    }
    Ok(())
}
