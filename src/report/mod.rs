//! Shows results: in the terminal, and as JSON, CSV, charts and HTML. It knows nothing of how a
//! run works.

pub mod chart;
pub mod csv;
pub mod drill;
pub mod explain;
pub mod files;
pub mod fit;
pub mod html;
pub mod pages;
pub mod plan;
pub mod progress;
pub mod run;
pub(crate) mod screen;
pub mod sweep;
mod tone;
pub mod words;

pub use tone::Tone;
