//! Why a simulation could not be made or looked into.

/// Why a simulation could not be made or looked into. A run whose commands or expectations fail
/// is a result, not an error: see [`Summary::passed`](crate::outcome::Summary::passed).
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SimulationError {
    /// The input is wrong in a way that shows only once the cluster is built.
    #[error("{0}")]
    Input(String),
    /// There is no such pod to explain, and no such workload with a pod.
    #[error("{0}")]
    NoSuchPod(String),
    /// A line is neither a valid `get` nor a valid `describe`, or names what is not there.
    #[error("{0}")]
    Look(String),
}
