//! The study's tables: a row for each setting, analysis and list, and the same pooled.

use arrow_array::RecordBatch;
use simulate::Model;
use stages::units::counted;
use tables::Columns;

use crate::{
    study::{Analysis, Experiment, Setting},
    tally::{Kind, MEASURES, Tally},
};

/// The name of the row for all of an analysis's lists together.
pub const ANY_SCORE: &str = "any";

/// The samples of a quantitative trait stand as controls.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Size {
    pub variants: usize,
    pub cases: usize,
    pub controls: usize,
}

impl Size {
    pub fn samples(self) -> usize {
        self.cases + self.controls
    }

    /// Such as `400 cases, 800 controls`.
    pub fn of_samples(self) -> String {
        match self.cases {
            0 => counted(self.controls, "sample"),
            cases => format!("{}, {}", counted(cases, "case"), counted(self.controls, "control")),
        }
    }

    pub fn in_full(self) -> String {
        format!("{}, {}", counted(self.variants, "variant"), self.of_samples())
    }
}

#[derive(Clone)]
pub struct Row<'a> {
    pub experiment: &'a Experiment,
    /// Those that the row covers.
    pub settings: Vec<&'a Setting>,
    /// `None` where the row pools all of them.
    pub group: Option<&'a str>,
    pub size: Option<Size>,
    pub analysis: &'a Analysis,
    pub score: &'static str,
    pub tally: Tally,
}

impl Row<'_> {
    /// Whether it counts all of its analysis's lists.
    pub fn is_whole_analysis(&self) -> bool {
        self.analysis.lists().last() == Some(&self.score)
    }
}

impl Setting {
    pub fn size(&self) -> Size {
        Size { variants: self.design.variants, cases: self.design.cases, controls: self.design.controls }
    }
}

/// The rows of one experiment, pooled: by group and size, then by group, by size, and over everything. A way to
/// pool that would repeat an earlier one is left out.
pub fn pool<'a>(rows: &[Row<'a>]) -> Vec<Row<'a>> {
    let several_groups = rows.iter().any(|row| row.group != rows[0].group);
    let several_sizes = rows.iter().any(|row| row.size != rows[0].size);
    let ways = [(true, true), (true, false), (false, true), (false, false)];
    let mut pooled: Vec<Row> = Vec::new();
    for (by_group, by_size) in ways.into_iter().filter(|way| (way.0 || several_groups) && (way.1 || several_sizes)) {
        let mut places = foldhash::HashMap::default();
        for row in rows {
            let (group, size) = (row.group.filter(|_| by_group), row.size.filter(|_| by_size));
            let place = *places.entry((group, size, &row.analysis.label, row.score)).or_insert_with(|| {
                pooled.push(Row { group, size, settings: Vec::new(), tally: Tally::default(), ..*row });
                pooled.len() - 1
            });
            pooled[place].settings.extend(&row.settings);
            pooled[place].tally.add(&row.tally);
        }
    }
    pooled
}

/// What all of a row's settings agree on.
fn common<'a, T: PartialEq>(row: &Row<'a>, of: impl Fn(&'a Setting) -> Option<T>) -> Option<T> {
    let first = of(row.settings.first()?);
    row.settings.iter().all(|setting| of(setting) == first).then_some(first)?
}

pub fn batch(rows: &[Row]) -> RecordBatch {
    let of_model = |value: fn(&Model) -> Option<f64>| {
        rows.iter().map(move |row| common(row, |setting| value(&setting.model).filter(|_| setting.model.order() > 0)))
    };
    let mut columns = Columns::default();
    columns
        .texts("experiment", rows.iter().map(|row| Some(&row.experiment.name)))
        .texts("group", rows.iter().map(|row| row.group))
        .texts("setting", rows.iter().map(|row| common(row, |setting| Some(&setting.label))))
        .texts("model", rows.iter().map(|row| common(row, |setting| Some(setting.options.model_name()))))
        .floats("maf", of_model(|model| model.mafs().iter().copied().reduce(f64::min)))
        .floats("heritability", of_model(|model| Some(model.heritability())))
        .floats("prevalence", of_model(Model::prevalence));
    let mut add_size = |name, of: fn(Size) -> Option<usize>| {
        columns.integers(name, rows.iter().map(|row| common(row, |setting| Some(of(setting.size())? as i64))));
    };
    add_size("variants", |size| Some(size.variants));
    add_size("cases", |size| (size.cases > 0).then_some(size.cases));
    add_size("controls", |size| (size.cases > 0).then_some(size.controls));
    add_size("samples", |size| Some(size.samples()));
    columns
        .texts("analysis", rows.iter().map(|row| Some(&row.analysis.label)))
        .texts("search", rows.iter().map(|row| Some(row.analysis.options.search())))
        .integers("order", rows.iter().map(|row| common(row, |setting| Some(row.analysis.order(setting) as i64))))
        .texts("score", rows.iter().map(|row| Some(row.score)))
        .integers("cohorts", rows.iter().map(|row| Some(row.tally.cohorts as i64)));
    for measure in &MEASURES {
        let estimates = || rows.iter().map(|row| (measure.of)(&row.tally));
        columns.floats(measure.name, estimates().map(|estimate| Some(estimate?.0)));
        if matches!(measure.kind, Kind::Power | Kind::Error) {
            columns.floats(&format!("{}_low", measure.name), estimates().map(|estimate| Some(estimate?.1?.0)));
            columns.floats(&format!("{}_high", measure.name), estimates().map(|estimate| Some(estimate?.1?.1)));
        }
    }
    columns.to_batch()
}
