//! The HTML report and the plots. Data in, text out: no I/O.
//!
//! Fill in a [`Study`], then ask for its [`page`] or its [`network_files`]. [`Chart`] draws a power study.

mod genes;
mod network;
mod page;
mod plot;
mod study;
pub mod words;

pub use genes::{Gene, Genes};
use model::Verdict;
pub use page::page;
pub use plot::chart::{Chart, Marks, Point, Scale, Series};
pub use study::{Attrition, Hit, Locus, Loss, Marker, Member, Settings, Study};

/// The name and text of each GraphML and TSV file of the networks of significant hits.
pub fn network_files(study: &Study) -> Vec<(String, String)> {
    network::Network::all(study).iter().flat_map(network::Network::files).collect()
}
