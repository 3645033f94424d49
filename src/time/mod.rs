//! Simulated time and chance. Nothing here knows about Kubernetes.

mod alarms;
mod clock;
mod queue;
mod random;

pub use alarms::Alarms;
pub use clock::{Span, Time};
pub use queue::{Activity, EventQueue, earliest};
pub use random::{RandomStream, stable_hash};
