//! VCF and BCF. noodles reads each record's site, and the calls are decoded here, a whole row at a time.

mod binary;
mod site;
mod text;

pub use binary::Bcf;
pub use site::{autosomes_in, header_text};
pub use text::Vcf;
