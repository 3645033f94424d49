//! What the API server does: defaults, admission, writes and their refusals, reads, and the
//! binding of claims. Errors are in the API server's own words.

mod admission;
mod adoption;
mod assumptions;
mod claims;
mod delete;
mod gaps;
mod limits;
mod load;
mod nodes;
mod pod_status;
mod pod_update;
mod pods;
mod read;
mod volumes;
mod workloads;
mod write;

pub use admission::{admit_class, admit_template};
pub use assumptions::await_classes;
pub use claims::tend_claims;
pub use delete::{DeleteOptions, delete};
pub use load::{can_start_over, load, started_over};
pub use nodes::{InputNode, POOL_LABELS, input_nodes};
pub use pod_status::pod_object;
pub use pods::{create_pod, forbidden};
pub use read::{exists, get, list, not_found, resource_name};
pub use volumes::{bind_claim, matching_volume, provision_claim};
pub use write::{Written, apply, create, put};
