//! The whole `podsim` command, with a score of your own built in. Compare it with the default:
//!
//! ```sh
//! cargo run --example score_plugin -- sweep examples/score_plugin.yaml
//! ```

use std::process::ExitCode;

use podsim::{NodeView, Plugins, PodView, ScorePlugin};

/// Keeps empty nodes empty, for the large pods that need a whole one.
struct SpareEmptyNodes;

impl ScorePlugin for SpareEmptyNodes {
    fn score(&self, _: &dyn PodView, node: &dyn NodeView) -> u8 {
        if node.requested("pods") == 0 { 0 } else { 100 }
    }
}

fn main() -> ExitCode {
    podsim::cli::main_with(Plugins::default().with_score("SpareEmptyNodes", SpareEmptyNodes))
}
