//! The pages of a Parquet column. The `parquet` crate finds and decompresses them, and decodes the rarer encodings.

use std::{cell::RefCell, ops::Range, sync::Arc};

use arrow_array::types::{ArrowPrimitiveType, Float16Type};
use bytes::Bytes;
use fearless_simd::dispatch;
use parquet::{
    basic::{Encoding, Type},
    column::{
        page::{Page, PageMetadata, PageReader},
        reader::ColumnReaderImpl,
    },
    data_type::{self, DataType},
    file::serialized_reader::SerializedPageReader,
    schema::types::ColumnDescriptor,
};
use runtime::simd;

use super::{
    Fault,
    chunk::{Convert, Entries, Value},
    hybrid::{self, Dictionary},
    parquet::Meaning,
};

const CUT_OFF: &str = "a page ends early";

pub struct Pages<'a, T> {
    reader: SerializedPageReader<Bytes>,
    column: &'a ColumnDescriptor,
    dictionary: Dictionary<T>,
    null: T,
    /// The place in the chunk of the next page's first value, and the number of values in the chunk.
    position: usize,
    total: usize,
    /// Where `reader` leaves pages compressed with Zstandard, the most that one can inflate to.
    zstd_limit: Option<usize>,
    places: Vec<u32>,
}

/// A data page, in either version.
struct Parts {
    count: usize,
    encoding: Encoding,
    repetitions: Bytes,
    definitions: Bytes,
    values: Bytes,
}

impl<'a, T: Copy + Default> Pages<'a, T> {
    pub fn new(
        reader: SerializedPageReader<Bytes>,
        column: &'a ColumnDescriptor,
        total: usize,
        zstd_limit: Option<usize>,
        convert: &mut impl Convert<Output = T>,
    ) -> Self {
        let null = convert.convert(Value::Null);
        Self {
            reader,
            column,
            dictionary: Dictionary::default(),
            null,
            position: 0,
            total,
            zstd_limit,
            places: Vec::new(),
        }
    }

    /// Appends the part in `range` of the next page that has one. Pages before it are not decompressed.
    pub fn decode(
        &mut self,
        range: Range<usize>,
        convert: &mut impl Convert<Output = T>,
        out: &mut Entries<T>,
    ) -> Result<bool, Fault> {
        let Some(page) = self.next_page(range.start, convert)? else { return Ok(false) };
        let (from, to) = (range.start - self.position, page.count.min(range.end - self.position));
        self.position += page.count;
        let base = out.values.len();
        let before = self.find_below(&page.repetitions, self.column.max_rep_level(), from..to)?;
        out.starts.extend(self.places[before..].iter().map(|&place| base + place as usize - from));
        let nulls_before = self.find_below(&page.definitions, self.column.max_def_level(), from..to)?;
        let stored = from - nulls_before..to - self.places.len();
        match page.encoding {
            Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY => {
                self.dictionary.decode(&page.values, stored.start, stored.end, self.null, &mut out.values)?
            }
            _ => self.values(page.values, page.encoding, stored, convert, &mut out.values)?,
        }
        // Moves the values apart, last first, to make room for the nulls.
        out.values.resize(base + to - from, self.null);
        let (values, mut end) = (&mut out.values[base..], to - from);
        for (earlier, &place) in self.places[nulls_before..].iter().enumerate().rev() {
            let place = place as usize - from;
            values.copy_within(place - earlier..end - earlier - 1, place + 1);
            (values[place], end) = (self.null, place);
        }
        Ok(true)
    }

    /// Sets `places` to those of the levels below `max`, up to the end of `range`. Returns how many lie before it.
    fn find_below(&mut self, levels: &[u8], max: i16, range: Range<usize>) -> Result<usize, Fault> {
        self.places.clear();
        if max > 0 {
            hybrid::below(levels, max as u32, range.end, &mut self.places)?;
        }
        Ok(self.places.partition_point(|&place| (place as usize) < range.start))
    }

    /// The next data page that holds value `first` or a later one.
    fn next_page(&mut self, first: usize, convert: &mut impl Convert<Output = T>) -> Result<Option<Parts>, Fault> {
        loop {
            if first > self.position
                && let Some(PageMetadata { num_levels: Some(count), is_dict: false, .. }) =
                    self.reader.peek_next_page()?
                && self.position.saturating_add(count) <= first
            {
                self.reader.skip_next_page()?;
                self.position += count;
                continue;
            }
            let Some(page) = self.reader.get_next_page()? else { return Ok(None) };
            let (count, encoding, mut values) = (page.num_values() as usize, page.encoding(), page.buffer().clone());
            // Version 2 compresses only what follows the levels.
            if !matches!(page, Page::DataPageV2 { .. }) {
                values = self.inflated(values)?;
            }
            let mut levels = |length: Option<u32>, max: i16| -> Result<Bytes, Fault> {
                let prefix = if length.is_none() && max > 0 { 4 } else { 0 };
                let stated = values.first_chunk().filter(|_| prefix > 0).map(|length| u32::from_le_bytes(*length));
                let end = prefix + length.or(stated).unwrap_or(0) as usize;
                if end > values.len() { Err(CUT_OFF.into()) } else { Ok(values.split_to(end).slice(prefix..)) }
            };
            let lengths = match page {
                Page::DictionaryPage { .. } => {
                    let mut converted = Vec::new();
                    self.values(values, Encoding::PLAIN, 0..count, convert, &mut converted)?;
                    self.dictionary = Dictionary::new(converted);
                    continue;
                }
                Page::DataPage { .. } => [None, None],
                Page::DataPageV2 { rep_levels_byte_len: a, def_levels_byte_len: b, .. } => [Some(a), Some(b)],
            };
            if self.position + count > self.total || self.position + count < first {
                return Err("a page has more values than its column".into());
            }
            let repetitions = levels(lengths[0], self.column.max_rep_level())?;
            let definitions = levels(lengths[1], self.column.max_def_level())?;
            if matches!(page, Page::DataPageV2 { is_compressed: true, .. }) {
                values = self.inflated(values)?;
            }
            return Ok(Some(Parts { count, encoding, repetitions, definitions, values }));
        }
    }

    fn inflated(&self, bytes: Bytes) -> Result<Bytes, Fault> {
        thread_local!(static ZSTD: RefCell<zstd::bulk::Decompressor<'static>> = RefCell::default());
        let Some(limit) = self.zstd_limit.filter(|_| !bytes.is_empty()) else { return Ok(bytes) };
        // The page's own size is not passed on, and a frame need not state it.
        let stated = zstd::zstd_safe::get_frame_content_size(&bytes).ok().flatten();
        let mut room = stated.map_or(2 << 20, |size| size as usize);
        loop {
            let mut out = Vec::new();
            out.try_reserve_exact(room.min(limit))?;
            match ZSTD.with_borrow_mut(|zstd| zstd.decompress_to_buffer(&bytes, &mut out)) {
                Ok(_) => return Ok(out.into()),
                Err(error) if room >= limit => return Err(error.into()),
                Err(_) => room = room.max(1).saturating_mul(8),
            }
        }
    }

    /// Appends a range of a page's values that are not dictionary indices.
    fn values<C: Convert<Output = T>>(
        &self,
        bytes: Bytes,
        encoding: Encoding,
        range: Range<usize>,
        convert: &mut C,
        out: &mut Vec<T>,
    ) -> Result<(), Fault> {
        let meaning = Meaning::of(self.column);
        let whole = |number: i64| match meaning {
            Meaning::Decimal(unit) if unit != 1.0 => Value::Float(number as f64 * unit),
            _ => Value::Integer(number),
        };
        let binary = |bytes: &[u8], convert: &mut C| {
            convert.convert(match (meaning, bytes) {
                (Meaning::HalfFloat, &[a, b]) => {
                    Value::Float(<Float16Type as ArrowPrimitiveType>::Native::from_le_bytes([a, b]).into())
                }
                (Meaning::Decimal(_), &[first, ..]) => {
                    whole(bytes.iter().fold(i64::from(first as i8), |all, &byte| all << 8 | i64::from(byte)))
                }
                _ => Value::Text(bytes),
            })
        };
        macro_rules! decode {
            (plain $number:ty, $value:expr) => {{
                let numbers = bytes.as_chunks().0.get(range).ok_or(CUT_OFF)?;
                let start = out.len();
                out.resize(start + numbers.len(), self.null);
                dispatch!(simd::level(), _ => for (out, bytes) in out[start..].iter_mut().zip(numbers) {
                    *out = convert.convert($value(<$number>::from_le_bytes(*bytes).into()));
                })
            }};
            ($kind:ident, $each:expr) => {
                out.extend(self.by_library::<data_type::$kind>(bytes, encoding, range.end)?[range].iter().map($each))
            };
        }
        match (self.column.physical_type(), encoding == Encoding::PLAIN && meaning == Meaning::Plain) {
            _ if range.is_empty() => {}
            (Type::INT32, true) => decode!(plain i32, Value::Integer),
            (Type::INT64, true) => decode!(plain i64, Value::Integer),
            (Type::FLOAT, true) => decode!(plain f32, Value::Float),
            (Type::DOUBLE, true) => decode!(plain f64, Value::Float),
            (Type::BYTE_ARRAY, true) => {
                let mut rest = &bytes[..];
                for at in 0..range.end {
                    let (length, after) = rest.split_first_chunk().ok_or(CUT_OFF)?;
                    let text;
                    (text, rest) = after.split_at_checked(u32::from_le_bytes(*length) as usize).ok_or(CUT_OFF)?;
                    out.extend((at >= range.start).then(|| convert.convert(Value::Text(text))));
                }
            }
            (Type::INT32, _) => decode!(Int32Type, |&number| convert.convert(whole(number.into()))),
            (Type::INT64, _) => decode!(Int64Type, |&number| convert.convert(whole(number))),
            (Type::FLOAT, _) => decode!(FloatType, |&number| convert.convert(Value::Float(number.into()))),
            (Type::DOUBLE, _) => decode!(DoubleType, |&number| convert.convert(Value::Float(number))),
            (Type::BOOLEAN, _) => decode!(BoolType, |&value| convert.convert(Value::of_bool(value))),
            (Type::BYTE_ARRAY, _) => decode!(ByteArrayType, |text| binary(text.data(), convert)),
            (Type::FIXED_LEN_BYTE_ARRAY, _) => decode!(FixedLenByteArrayType, |text| binary(text.data(), convert)),
            (Type::INT96, _) => decode!(Int96Type, |_| convert.convert(Value::Text(b"a timestamp"))),
        }
        Ok(())
    }

    /// The first `count` values, decoded as the only page of a column without levels.
    fn by_library<K: DataType>(&self, buf: Bytes, encoding: Encoding, count: usize) -> Result<Vec<K::T>, Fault> {
        if matches!(encoding, Encoding::PLAIN) && count > 8 * buf.len() {
            return Err(CUT_OFF.into());
        }
        let (def_level_encoding, rep_level_encoding, num_values) = (Encoding::RLE, Encoding::RLE, count as u32);
        let page =
            Page::DataPage { buf, num_values, encoding, def_level_encoding, rep_level_encoding, statistics: None };
        let flat = ColumnDescriptor::new(self.column.self_type_ptr(), 0, 0, self.column.path().clone());
        let mut values = Vec::new();
        ColumnReaderImpl::<K>::new(Arc::new(flat), Box::new(OnePage(Some(page)))).read_records(
            count,
            None,
            None,
            &mut values,
        )?;
        if values.len() == count { Ok(values) } else { Err(CUT_OFF.into()) }
    }
}

struct OnePage(Option<Page>);

impl Iterator for OnePage {
    type Item = parquet::errors::Result<Page>;

    fn next(&mut self) -> Option<Self::Item> {
        self.0.take().map(Ok)
    }
}

impl PageReader for OnePage {
    fn get_next_page(&mut self) -> parquet::errors::Result<Option<Page>> {
        Ok(self.0.take())
    }

    fn peek_next_page(&mut self) -> parquet::errors::Result<Option<PageMetadata>> {
        Ok(None)
    }

    fn skip_next_page(&mut self) -> parquet::errors::Result<()> {
        Ok(())
    }
}
