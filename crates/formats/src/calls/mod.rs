//! From what a file says about a call to two bits. The rules for dosages, ploidy and letters are here and nowhere else.

pub mod dosage;
mod letters;
mod rules;
pub mod token;
mod transpose;

pub use dosage::{Moments, Threshold};
pub use letters::Alphabet;
pub use rules::{Rule, Rules};
pub use token::Token;
pub use transpose::transpose;
