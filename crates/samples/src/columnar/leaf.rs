//! A table's schema as a flat list of columns.

use arrow_schema::{DataType, Field, Fields};
use genotypes::{CompactString, format_compact};

/// A column of plain values, perhaps inside structs and lists.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Leaf {
    /// The names on the way to it, with dots between.
    pub name: CompactString,
    /// How many lists it is inside.
    pub depth: u8,
}

/// Where one file holds a leaf.
#[derive(Clone, Debug, Default)]
pub struct Way {
    pub field: usize,
    /// The child to take in each struct.
    pub children: Vec<usize>,
    /// Whether it lies in a map or a union, which can hold nothing that is read.
    pub is_opaque: bool,
    pub is_text: bool,
    pub is_uuid: bool,
}

/// The fields directly inside a type.
pub fn inner_fields(kind: &DataType) -> Vec<&Field> {
    use DataType::*;
    match kind {
        Struct(fields) => fields.iter().map(|field| &**field).collect(),
        Union(fields, _) => fields.iter().map(|(_, field)| &**field).collect(),
        List(item) | LargeList(item) | FixedSizeList(item, _) | ListView(item) | LargeListView(item) | Map(item, _) => {
            vec![item]
        }
        RunEndEncoded(ends, values) => vec![ends, values],
        _ => Vec::new(),
    }
}

/// In the order in which Parquet numbers its columns.
pub fn leaves(fields: &Fields) -> Vec<(Leaf, Way)> {
    let mut leaves = Vec::with_capacity(fields.len());
    for (at, field) in fields.iter().enumerate() {
        let leaf = Leaf { name: field.name().into(), depth: 0 };
        collect(field, leaf, Way { field: at, ..Way::default() }, &mut leaves);
    }
    leaves
}

fn collect(field: &Field, leaf: Leaf, mut way: Way, leaves: &mut Vec<(Leaf, Way)>) {
    way.is_opaque |= matches!(field.data_type(), DataType::Map(..) | DataType::Union(..));
    match (field.data_type(), &inner_fields(field.data_type())[..]) {
        (_, children @ [_, ..]) if way.is_opaque => {
            children.iter().for_each(|child| collect(child, Leaf { depth: 0, ..leaf.clone() }, way.clone(), leaves));
        }
        (DataType::Struct(_), children) => {
            for (at, child) in children.iter().enumerate() {
                let leaf = Leaf { name: format_compact!("{}.{}", leaf.name, child.name()), ..leaf };
                collect(child, leaf, Way { children: [&way.children[..], &[at]].concat(), ..way }, leaves);
            }
        }
        (DataType::RunEndEncoded(_, values), _) => collect(values, leaf, way, leaves),
        (_, [item]) => collect(item, Leaf { depth: leaf.depth.saturating_add(1), ..leaf }, way, leaves),
        (kind, _) => {
            way.is_text = !(kind.is_numeric() || kind.is_null());
            way.is_uuid = field.extension_type_name() == Some("arrow.uuid");
            leaves.push((leaf, way));
        }
    }
}
