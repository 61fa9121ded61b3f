//! Builds a table from plainly typed columns.

use std::sync::Arc;

use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BooleanArray, Float64Array, Int64Array, ListArray, RecordBatch, StringArray,
};

/// Named columns of one length. Every column may hold nulls, so that the schema never depends on the rows.
#[derive(Clone, Debug, Default)]
pub struct Columns(Vec<(String, ArrayRef)>);

impl Columns {
    pub fn of(rows: &RecordBatch) -> Self {
        let names = rows.schema_ref().fields().iter().map(|field| field.name().clone());
        Self(names.zip(rows.columns().iter().cloned()).collect())
    }

    /// Adds a column, or replaces the one of that name.
    pub fn array(&mut self, name: &str, array: ArrayRef) -> &mut Self {
        match self.0.iter_mut().find(|column| column.0 == name) {
            Some(column) => column.1 = array,
            None => self.0.push((name.to_owned(), array)),
        }
        self
    }

    pub fn integers(&mut self, name: &str, values: impl IntoIterator<Item = Option<i64>>) -> &mut Self {
        self.array(name, Arc::new(Int64Array::from_iter(values)))
    }

    /// A statistic that does not exist is null, so NaN becomes null.
    pub fn floats(&mut self, name: &str, values: impl IntoIterator<Item = Option<f64>>) -> &mut Self {
        let values = values.into_iter().map(|value| value.filter(|value| !value.is_nan()));
        self.array(name, Arc::new(Float64Array::from_iter(values)))
    }

    pub fn texts(&mut self, name: &str, values: impl IntoIterator<Item = Option<impl AsRef<str>>>) -> &mut Self {
        self.array(name, Arc::new(StringArray::from_iter(values)))
    }

    pub fn flags(&mut self, name: &str, values: impl IntoIterator<Item = Option<bool>>) -> &mut Self {
        self.array(name, Arc::new(BooleanArray::from_iter(values)))
    }

    /// A list of numbers in each row.
    pub fn lists<T: ArrowPrimitiveType, List: IntoIterator<Item = Option<T::Native>>>(
        &mut self,
        name: &str,
        lists: impl IntoIterator<Item = List>,
    ) -> &mut Self {
        self.array(name, Arc::new(ListArray::from_iter_primitive::<T, _, _>(lists.into_iter().map(Some))))
    }

    pub fn to_batch(&self) -> RecordBatch {
        let columns = self.0.iter().map(|(name, array)| (name, array.clone(), true));
        RecordBatch::try_from_iter_with_nullable(columns).expect("there are columns, all of one length")
    }
}
