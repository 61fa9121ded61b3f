//! The papers' two-variant models, DME-1 to 12 and DNME-1 to 70. `data/README.md` credits them.

use crate::Model;

/// Columns: name, kind, maf, h2, prevalence, and the nine penetrances.
const TABLE: &str = include_str!("../../../data/penetrance_models.tsv");

fn rows() -> impl Iterator<Item = (&'static str, Vec<f64>)> {
    TABLE.lines().skip(1).map(|line| {
        let fields: Vec<&str> = line.split('\t').collect();
        (fields[0], fields[2..].iter().map(|field| field.parse().expect("the built-in table holds numbers")).collect())
    })
}

pub fn published_names() -> impl Iterator<Item = &'static str> {
    rows().map(|(name, _)| name)
}

/// The model of this name, in any letter case, with or without its hyphen.
pub fn published(name: &str) -> Option<Model> {
    let plain = |name: &str| name.replace(['-', '_', ' '], "").to_ascii_lowercase();
    let (_, numbers) = rows().find(|(known, _)| plain(known) == plain(name))?;
    Some(Model::new(&numbers[..1], numbers[3..].to_vec()).expect("the built-in models are valid"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_table_has_its_published_heritability_and_prevalence() {
        assert_eq!(rows().count(), 82);
        for (name, numbers) in rows() {
            let model = published(&name.replace('-', "").to_lowercase()).unwrap();
            assert!((model.heritability() - numbers[1]).abs() < 1e-3, "{name}");
            assert!((model.prevalence().unwrap() - numbers[2]).abs() < 1e-3, "{name}");
        }
    }

    #[test]
    fn the_pure_tables_have_no_marginal_effect() {
        for name in published_names().filter(|name| name.starts_with("DNME")) {
            assert!(published(name).unwrap().largest_lower_order_effect() < 1e-3, "{name}");
        }
        assert!(published("DME-8").unwrap().largest_lower_order_effect() > 0.04);
    }
}
