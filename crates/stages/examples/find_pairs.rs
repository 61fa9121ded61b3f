//! Prints the best pairs of a cohort without writing a file:
//!
//!     cargo run --release -p epistream-stages --example find_pairs data/quickstart.bed

use epistream_stages::{Context, Genotypes, Input, Result, scan};

fn main() -> Result<()> {
    let context = Context::default();
    let mut genotypes = Genotypes::open(&Input::of(std::env::args_os().skip(1)), &std::env::temp_dir(), &context)?;
    let mut analysis = scan::Analysis::default();
    analysis.filter.min_maf = Some(0.05);
    let found = scan::analyse(&mut genotypes, Default::default(), &analysis, &mut |_| Ok(()), [None; 2], &context)?;

    for row in found.candidates.rows.iter().take(5) {
        let members = row.combination.members().iter();
        let ids: Vec<&str> = members.map(|index| found.candidates.variants[index].id.as_str()).collect();
        println!("{}", ids.join(" x "));
    }
    Ok(())
}
