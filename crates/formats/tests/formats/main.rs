//! The readers, on files that these tests write from each format's specification.

mod binary;
mod damage;
mod encode;
mod support;
mod tables;
mod traits;
