//! Some rows of one column, taken out of the structs and lists around them, and spelt as text.

use std::ops::Range;

use arrow_array::{Array, ArrayRef, cast::AsArray, downcast_dictionary_array, types::*};
use arrow_buffer::NullBuffer;
use arrow_cast::{cast, display::ArrayFormatter};
use arrow_data::ArrayData;
use arrow_schema::DataType;
use foldhash::HashMap;
use genotypes::{CompactString, ToCompactString, format_compact};

use super::{fault::Fault, leaf::Way};
use crate::text::compact;

/// One level of lists.
pub struct Lists {
    /// Where each list starts among the items of the next level, and then where the last ends.
    bounds: Vec<usize>,
    nulls: Option<NullBuffer>,
}

impl Lists {
    pub fn count(&self) -> usize {
        self.bounds.len() - 1
    }

    /// The items of a list, unless it is null.
    #[inline]
    pub fn get(&self, list: usize) -> Option<Range<usize>> {
        self.nulls.as_ref().is_none_or(|nulls| nulls.is_valid(list)).then(|| self.bounds[list]..self.bounds[list + 1])
    }
}

pub struct Values {
    /// Numbers, or text, or a dictionary of either.
    pub items: ArrayRef,
    /// The items that are null, or lie in a null struct.
    pub nulls: Option<NullBuffer>,
    /// The lists around the items, outermost first.
    pub lists: Vec<Lists>,
    is_uuid: bool,
}

impl Values {
    pub(super) fn new(mut array: ArrayRef, way: &Way) -> Result<Self, Fault> {
        let mut children = way.children.iter();
        let mut lists = Vec::new();
        let mut nulls = None;
        loop {
            if let Some(plain) = plainer(array.data_type()) {
                array = cast(&array, &plain)?;
                continue;
            }
            nulls = NullBuffer::union(nulls.as_ref(), array.logical_nulls().as_ref());
            if let Some(fields) = array.as_struct_opt() {
                array = fields.column(*children.next().ok_or("a struct has no field")?).clone();
            } else if let Some(list) = array.as_list_opt::<i64>() {
                array = enter(list.values(), list.offsets().iter().map(|&at| at as usize), nulls.take(), &mut lists);
            } else if let Some(list) = array.as_list_opt::<i32>() {
                array = enter(list.values(), list.offsets().iter().map(|&at| at as usize), nulls.take(), &mut lists);
            } else if let Some(list) = array.as_fixed_size_list_opt() {
                let bounds = (0..=list.len()).map(|row| row * list.value_length() as usize);
                array = enter(list.values(), bounds, nulls.take(), &mut lists);
            } else {
                return Ok(Self { items: array, nulls, lists, is_uuid: way.is_uuid });
            }
        }
    }

    /// Numbers or text, with no list or struct around them.
    pub fn plain(items: ArrayRef) -> Self {
        Self { nulls: items.logical_nulls(), items, lists: Vec::new(), is_uuid: false }
    }

    pub fn rows(&self) -> usize {
        self.lists.first().map_or(self.items.len(), Lists::count)
    }

    /// Empty for a null.
    pub fn item_text(&self, at: usize) -> CompactString {
        let is_null = self.nulls.as_ref().is_some_and(|nulls| nulls.is_null(at));
        if is_null { CompactString::default() } else { spell(&self.items, at, self.is_uuid) }
    }

    /// A list is its items with commas between.
    pub fn row_text(&self, row: usize) -> CompactString {
        self.text_within(0, row)
    }

    /// The text of what lies inside `level` lists.
    pub fn text_within(&self, level: usize, at: usize) -> CompactString {
        let Some(lists) = self.lists.get(level) else { return self.item_text(at) };
        let items = lists.get(at).unwrap_or_default().map(|item| self.text_within(level + 1, item));
        items.collect::<Vec<_>>().join(",").into()
    }
}

/// The type that a rarer one is read as.
fn plainer(kind: &DataType) -> Option<DataType> {
    use DataType::*;
    match kind {
        RunEndEncoded(_, values) => Some(values.data_type().clone()),
        Dictionary(_, values) if plainer(values).is_some() || values.is_nested() => Some((**values).clone()),
        ListView(item) | LargeListView(item) => Some(LargeList(item.clone())),
        LargeBinary | BinaryView => Some(Binary),
        // A time zone cannot be spelt without a database of them.
        Timestamp(..) => Some(Int64),
        _ => None,
    }
}

/// Adds a level to `lists`, and returns the items that it covers.
fn enter(
    items: &ArrayRef,
    bounds: impl Iterator<Item = usize>,
    nulls: Option<NullBuffer>,
    lists: &mut Vec<Lists>,
) -> ArrayRef {
    let mut bounds: Vec<usize> = bounds.collect();
    let first = bounds[0];
    bounds.iter_mut().for_each(|bound| *bound -= first);
    let items = items.slice(first, bounds[bounds.len() - 1]);
    lists.push(Lists { bounds, nulls });
    items
}

/// Whole numbers have no decimal places, whatever their type: pandas turns them into floats to hold one NaN, and
/// databases export them as decimals.
fn spell(array: &dyn Array, at: usize, is_uuid: bool) -> CompactString {
    let float = |number: f64| if number.is_nan() { "".into() } else { format_compact!("{number}") };
    match array.data_type() {
        DataType::Utf8 => array.as_string::<i32>().value(at).trim_ascii().into(),
        DataType::LargeUtf8 => array.as_string::<i64>().value(at).trim_ascii().into(),
        DataType::Utf8View => array.as_string_view().value(at).trim_ascii().into(),
        DataType::Binary => spell_bytes(array.as_binary::<i32>().value(at), false),
        DataType::FixedSizeBinary(_) => spell_bytes(array.as_fixed_size_binary().value(at), is_uuid),
        DataType::Int8 => array.as_primitive::<Int8Type>().value(at).to_compact_string(),
        DataType::Int32 => array.as_primitive::<Int32Type>().value(at).to_compact_string(),
        DataType::Int64 => array.as_primitive::<Int64Type>().value(at).to_compact_string(),
        DataType::Float32 => float(array.as_primitive::<Float32Type>().value(at).into()),
        DataType::Float64 => float(array.as_primitive::<Float64Type>().value(at)),
        DataType::Dictionary(..) => downcast_dictionary_array! {
            array => array.key(at).map(|key| spell(array.values(), key, is_uuid)).unwrap_or_default(),
            _ => unreachable!("the array is a dictionary"),
        },
        kind => {
            let formatter = ArrayFormatter::try_new(array, &Default::default());
            let text = formatter.and_then(|all| all.value(at).try_to_string()).unwrap_or_else(|_| kind.to_string());
            let is_padded = kind.is_numeric() && text.contains('.');
            if is_padded { text.trim_end_matches('0').trim_end_matches('.').into() } else { text.into() }
        }
    }
}

/// Text, less the zeros that pad it to a fixed length. Other bytes are spelt in hexadecimal.
fn spell_bytes(bytes: &[u8], is_uuid: bool) -> CompactString {
    let text = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    if !is_uuid && str::from_utf8(text).is_ok_and(|text| !text.contains(char::is_control)) {
        return compact(text.trim_ascii());
    }
    let dash = |at: usize| if bytes.len() == 16 && [4, 6, 8, 10].contains(&at) { "-" } else { "" };
    bytes.iter().enumerate().map(|(at, byte)| format_compact!("{}{byte:02x}", dash(at))).collect()
}

/// Numbers the different texts of a column that repeats them, spelling as few of its values as it can.
#[derive(Default)]
pub struct Interner {
    pub texts: Vec<CompactString>,
    numbers: HashMap<CompactString, u32>,
    /// The last dictionary, with the number of each entry that has been used.
    dictionary: Option<ArrayData>,
    entries: Vec<Option<u32>>,
}

impl Interner {
    pub fn number(&mut self, text: CompactString) -> u32 {
        *self.numbers.entry(text).or_insert_with_key(|text| {
            self.texts.push(text.clone());
            self.texts.len() as u32 - 1
        })
    }

    /// The number of each item's text.
    pub fn items(&mut self, values: &Values) -> Vec<u32> {
        let items = &values.items;
        let mut numbers = vec![0; items.len()];
        if let Some(coded) = items.as_any_dictionary_opt().filter(|coded| !coded.values().is_empty()) {
            let dictionary = coded.values().to_data();
            if !self.dictionary.as_ref().is_some_and(|last| last.ptr_eq(&dictionary)) {
                self.entries = vec![None; dictionary.len()];
                self.dictionary = Some(dictionary);
            }
            for (number, key) in numbers.iter_mut().zip(coded.normalized_keys()) {
                *number = self.entries[key].unwrap_or_else(|| self.number(spell(coded.values(), key, values.is_uuid)));
                self.entries[key] = Some(*number);
            }
        } else {
            let data = items.to_data();
            let width = items.data_type().primitive_width();
            let stored = |at: usize| width.map(|width| &data.buffers()[0][(data.offset() + at) * width..][..width]);
            for at in 0..items.len() {
                let is_repeat = at > 0 && width.is_some() && stored(at) == stored(at - 1);
                numbers[at] = if is_repeat { numbers[at - 1] } else { self.number(spell(items, at, values.is_uuid)) };
            }
        }
        if let Some(nulls) = &values.nulls {
            let empty = self.number(CompactString::default());
            (!nulls.inner()).set_indices().for_each(|at| numbers[at] = empty);
        }
        numbers
    }

    /// The number of each row's text.
    pub fn rows(&mut self, values: &Values) -> Vec<u32> {
        let items = self.items(values);
        let Some(lists) = values.lists.first() else { return items };
        let listed = |row: usize| lists.get(row).filter(|_| values.lists.len() == 1).map(|range| &items[range]);
        let mut numbers: Vec<u32> = Vec::with_capacity(lists.count());
        for row in 0..lists.count() {
            let is_repeat = row > 0 && listed(row).is_some() && listed(row) == listed(row - 1);
            numbers.push(if is_repeat { numbers[row - 1] } else { self.number(values.row_text(row)) });
        }
        numbers
    }
}
