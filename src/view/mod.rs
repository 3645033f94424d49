//! What kubectl would show of a cluster: `get` in each of its formats, and `describe`.
//!
//! Everything printed comes from the typed objects of `model`, which hold no env values, args or
//! free annotations.

mod align;
mod describe;
mod document;
mod events;
mod get;
mod select;
mod tables;
mod words;

pub use describe::describe;
pub use get::{Listing, get};
pub use select::{Found, select};
pub use words::qualified_name;
