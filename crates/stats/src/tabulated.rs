//! The two kinds of table that a score can be a formula of.

use crate::{Sums, Table};

/// One combination's table of classes, of a response, or both.
pub trait Tabulated {
    fn table(&self) -> Option<&Table> {
        None
    }

    fn sums(&self) -> Option<&Sums> {
        None
    }
}

impl Tabulated for Table {
    fn table(&self) -> Option<&Table> {
        Some(self)
    }
}

impl Tabulated for Sums {
    fn sums(&self) -> Option<&Sums> {
        Some(self)
    }
}

/// [`Table`] or [`Sums`].
pub(crate) trait TableKind {
    const IS_OF_RESPONSE: bool;

    /// A combination's table of this kind, unless it has no samples.
    fn of(tabulated: &dyn Tabulated) -> Option<&Self>;
}

impl TableKind for Table {
    const IS_OF_RESPONSE: bool = false;

    fn of(tabulated: &dyn Tabulated) -> Option<&Self> {
        Some(tabulated.table().expect("the score needs classes")).filter(|table| table.samples() > 0)
    }
}

impl TableKind for Sums {
    const IS_OF_RESPONSE: bool = true;

    fn of(tabulated: &dyn Tabulated) -> Option<&Self> {
        Some(tabulated.sums().expect("the score needs a response")).filter(|sums| sums.samples() > 0)
    }
}
