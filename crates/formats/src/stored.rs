//! The metadata by which epistream's own Arrow and Parquet cohorts carry their samples and trait.

use std::collections::HashMap;

use genotypes::{Class, Sample, Sex, Trait};
use samples::{
    Field, Result, Roster,
    columnar::{Dataset, TableFile},
    error::fail,
    file, spell_measurement,
};
use serde_json::{Value, json};

/// The key of a JSON object: `version`, and the equally long arrays `FID`, `IID`, `sex` and `status`.
const KEY: &str = "epistream.cohort";
/// The keys under which other programs may list sample IDs, as a JSON array.
const ID_KEYS: [&str; 2] = ["samples", "sample_ids"];
/// In version 1 `status` is `case` or `control`. Only a quantitative trait needs version 2, where it is a number.
const VERSION: u64 = 2;
/// The column of packed rows.
pub const PACKED: &str = "packed_genotypes";

pub fn metadata(samples: &[Sample], classes: &Trait) -> HashMap<String, String> {
    let sex = |sample: &Sample| sample.sex.map(|sex| if sex == Sex::Male { "male" } else { "female" });
    let status = |sample: usize| match classes {
        Trait::Classes(classes) => {
            json!(classes[sample].map(|class| if class == Class::Case { "case" } else { "control" }))
        }
        Trait::Values(values) => json!(values[sample]),
    };
    let cohort = json!({
        "version": if classes.is_quantitative() { VERSION } else { 1 },
        "FID": samples.iter().map(|sample| sample.family.as_deref()).collect::<Vec<_>>(),
        "IID": samples.iter().map(|sample| sample.id.as_deref()).collect::<Vec<_>>(),
        "sex": samples.iter().map(sex).collect::<Vec<_>>(),
        "status": (0..classes.len()).map(status).collect::<Vec<_>>(),
    });
    HashMap::from([(KEY.to_owned(), cohort.to_string())])
}

/// The samples that a file's metadata lists, as JSON.
pub fn samples(file: &TableFile) -> Option<&str> {
    file.metadata(KEY).or(ID_KEYS.iter().find_map(|key| file.metadata(key).filter(|ids| ids.starts_with("[\""))))
}

pub fn roster(dataset: &Dataset) -> Result<Option<Roster>> {
    let Some(json) = samples(dataset.first_file()) else { return Ok(None) };
    let path = &dataset.path;
    let damaged = |cause: &dyn std::fmt::Display| file::damaged(path, format!("the list of samples: {cause}"));
    let cohort = match serde_json::from_str(json).map_err(|error| damaged(&error))? {
        ids @ Value::Array(_) => json!({ "IID": ids }),
        cohort if cohort["version"].as_u64().is_some_and(|version| version <= VERSION) => cohort,
        _ => fail!(path, "a later version of epistream wrote this file; upgrade, or import the cohort again"),
    };
    let rows = cohort["IID"].as_array().map_or(0, Vec::len);
    let mut fields = Vec::new();
    for name in ["FID", "IID", "sex", "status"] {
        let Some(values) = cohort[name].as_array().filter(|values| !values.iter().all(Value::is_null)) else {
            continue;
        };
        if values.len() != rows {
            return Err(damaged(&"its columns differ in length"));
        }
        let text = |value: &Value| match value {
            Value::Number(number) if name == "status" => {
                number.as_f64().map(spell_measurement).unwrap_or_default().into()
            }
            Value::Number(number) => number.to_string().into(),
            value => value.as_str().unwrap_or_default().into(),
        };
        fields.push(Field { name: name.into(), values: values.iter().map(text).collect() });
    }
    Roster::of_columns(path, rows, fields, None).map(Some)
}
