//! From `--condition` to covariates.

use genotypes::Member;
use model::Covariate;

use crate::{Context, Error, Genotypes, Result};

/// The genotypes of the variants with these IDs.
pub fn read(ids: &[String], genotypes: &Genotypes, context: &Context) -> Result<Vec<Covariate>> {
    let mut ids = Vec::from_iter(ids.iter().map(|id| id.trim()).filter(|id| !id.is_empty()));
    ids.sort_unstable();
    ids.dedup();
    if ids.is_empty() {
        return Ok(Vec::new());
    }
    let is_named = |member: &Member| ids.binary_search(&member.variant.id.as_str()).is_ok();
    let cohort = genotypes.load_where(context, is_named)?;
    let named = Vec::from_iter(genotypes.variants_of(&cohort).iter().filter(|member| is_named(member)));
    let covariate = |&id: &&str| match Vec::from_iter(named.iter().filter(|member| member.variant.id == id))[..] {
        [member] => Ok(Covariate::of_variant(&cohort, member.index)),
        [] => {
            Err(Error::input(format!("--condition names {id}, which the genotypes lack; give IDs as they spell them")))
        }
        _ => Err(Error::input(format!("--condition names {id}, which several variants share; give each its own ID"))),
    };
    ids.iter().map(covariate).collect()
}
