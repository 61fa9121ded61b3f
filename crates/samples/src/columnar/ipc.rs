//! A mapped Arrow IPC file or stream. Each column of each batch is decoded alone: with no copy unless it is compressed.

use std::{collections::HashMap, sync::Arc};

use arrow_array::ArrayRef;
use arrow_buffer::Buffer;
use arrow_ipc::{self as ipc, reader::RecordBatchDecoder};
use arrow_schema::{DataType, Schema};
use bytes::Bytes;
use flatbuffers::{FlatBufferBuilder, VerifierOptions};

use super::{
    fault::Fault,
    leaf::{Leaf, Way, inner_fields, leaves},
};

pub const MAGIC: &[u8] = b"ARROW1";
/// What each message of a stream starts with.
pub const CONTINUATION: &[u8] = &[0xff; 4];
const CUT_OFF: &str = "a message is incomplete";

pub struct IpcFile {
    schema: Schema,
    batches: Vec<Batch>,
    /// For each field, and then for the end, what comes before it in a batch.
    offsets: Vec<Extent>,
}

/// The room that fields take in the lists of a record batch.
#[derive(Clone, Copy, Default)]
struct Extent {
    nodes: usize,
    fixed_buffers: usize,
    view_columns: usize,
}

impl Extent {
    fn add(&mut self, kind: &DataType) {
        let layout = arrow_data::layout(kind);
        self.nodes += 1;
        self.fixed_buffers += layout.buffers.len() + usize::from(layout.can_contain_null_mask);
        self.view_columns += usize::from(layout.variadic);
        inner_fields(kind).into_iter().for_each(|field| self.add(field.data_type()));
    }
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

impl IpcFile {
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
        let mut file = Self { schema, batches: Vec::new(), offsets: vec![Extent::default()] };
        for (at, field) in file.schema.fields().iter().enumerate() {
            file.offsets.push(file.offsets[at]);
            file.offsets[at + 1].add(field.data_type());
        }
        let mut dictionaries = Arc::default();
        for (message, body, _) in messages {
            if let Some(batch) = message.header_as_dictionary_batch() {
                let known = Arc::make_mut(&mut dictionaries);
                ipc::reader::read_dictionary(&body, batch, &file.schema, known, &message.version())?;
            } else if let Some(batch) = message.header_as_record_batch() {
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

    pub fn leaves(&self) -> Vec<(Leaf, Way)> {
        leaves(self.schema.fields())
    }

    pub fn group_rows(&self) -> Vec<usize> {
        self.batches.iter().map(|batch| batch.rows).collect()
    }

    pub fn metadata(&self, key: &str) -> Option<&str> {
        self.schema.metadata().get(key).map(|value| value.as_str())
    }

    /// Decodes one field through a message that lists only its buffers; a projection would walk all fields.
    pub fn read(&self, batch: usize, field: usize) -> Result<ArrayRef, Fault> {
        let batch = &self.batches[batch];
        let (from, to) = (self.offsets[field], self.offsets[field + 1]);
        let views = batch.view_buffers.get(from.view_columns..=to.view_columns).ok_or(CUT_OFF)?;
        let counts: Vec<i64> = views.windows(2).map(|totals| (totals[1] - totals[0]) as i64).collect();
        let mut builder = FlatBufferBuilder::with_capacity(256);
        let buffers = from.fixed_buffers + views[0]..to.fixed_buffers + views[views.len() - 1];
        let arguments = ipc::RecordBatchArgs {
            length: batch.rows as i64,
            nodes: Some(builder.create_vector(batch.nodes.get(from.nodes..to.nodes).ok_or(CUT_OFF)?)),
            buffers: Some(builder.create_vector(batch.buffers.get(buffers).ok_or(CUT_OFF)?)),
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
}
