//! The HTML report and the plots. Data in, text out: no I/O.
//!
//! A study may have millions of variants and rows, so they are taken one at a time:
//!
//! 1. A [`Survey`] of the variants lays out the [`Genome`].
//! 2. An [`Overview`] counts and maps every [`Row`], and picks the most notable. A [`Manhattan`] plots every variant.
//! 3. A [`Study`] holds those two, and the notable rows in full. Ask for its [`page`] or its [`figure_files`].
//!
//! [`Networks`] link rows for export, [`index`] lists the reports of several traits, and [`Chart`] draws a power study.

mod cause;
mod figures;
mod genes;
mod interval;
mod network;
mod overview;
mod page;
mod plot;
mod row;
mod study;
pub mod words;

pub use figures::{figure_file_names, figure_files};
pub use genes::{Gene, Genes};
pub use interval::Interval;
use model::Verdict;
pub use network::{Network, Networks};
pub use overview::Overview;
pub use page::{
    index::{Index, IndexedFinding, IndexedTrait, index},
    page,
};
pub use plot::{
    chart::{Chart, Marks, Point, Scale, Series},
    genome::{Genome, Survey},
    manhattan::Manhattan,
};
pub use row::{Coding, Hit, Locus, Marker, Row};
pub use study::{Attrition, Lambda, Loss, Methods, Settings, Study};
