//! What users write, as plain types: Kubernetes objects cut down to the fields that can affect
//! placement, and the Scenario. Serialising an object gives only those fields, which makes these
//! types the allow-list for everything that podsim prints.

pub mod autoscaling;
pub mod command;
pub mod descheduler;
pub mod keys;
pub mod manifest;
pub mod map;
pub mod meta;
pub mod node;
pub mod object;
pub mod patch;
pub mod plugin;
pub mod pod;
pub mod policy;
pub mod quantity;
mod revision;
pub mod rules;
pub mod scalar;
pub mod scenario;
pub mod scheduler_config;
pub mod selector;
pub mod shell;
pub mod spelling;
pub mod storage;
pub mod syntax;
pub mod template;
pub mod tree;
pub mod validate;
pub mod workload;

pub use manifest::Manifest;
pub use map::{Labels, Map, ResourceList, Text};
pub use meta::Meta;
pub use object::{Kind, Object};
pub use quantity::Quantity;
