//! One combination's exact tables, each made when a score first asks for it.

use std::cell::OnceCell;

use genotypes::Cohort;
use stats::{Sums, Table, Tabulated};

use crate::{Combination, Response, count};

pub(crate) struct Measured<'a> {
    cohort: &'a Cohort,
    response: Option<&'a Response>,
    combination: Combination,
    table: OnceCell<Table>,
    sums: OnceCell<Sums>,
}

impl<'a> Measured<'a> {
    pub fn new(cohort: &'a Cohort, response: Option<&'a Response>, combination: Combination) -> Self {
        Self { cohort, response, combination, table: OnceCell::new(), sums: OnceCell::new() }
    }

    pub fn counts(&self) -> &Table {
        self.table.get_or_init(|| count(self.cohort, &self.combination))
    }
}

impl Tabulated for Measured<'_> {
    fn table(&self) -> Option<&Table> {
        Some(self.counts())
    }

    fn sums(&self) -> Option<&Sums> {
        self.response.map(|response| self.sums.get_or_init(|| response.sums(self.cohort, self.combination.members())))
    }
}
