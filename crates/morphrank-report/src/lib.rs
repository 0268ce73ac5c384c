//! Presents results, with one module for each format.
//!
//! A [`Report`] gathers what is known, and a [`Format`] turns it into files.

mod content;
mod curves;
mod excerpt;
mod export;
mod figure;
mod findings;
mod format;
mod html;
mod imported;
mod latex;
mod markdown;
mod numbers;
mod overview;
mod report;
#[doc(hidden)]
pub mod subjects;
pub mod terminal;
pub mod tidy;
mod xml;

pub use findings::Findings;
pub use format::{Format, Output, Unsupported};
pub use html::{HTML_FILE, page as html_page};
pub use report::Report;
