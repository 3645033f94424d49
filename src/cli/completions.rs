//! `podsim completions`

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Cli, CliResult, Verdict, print};

/// Print a script that completes podsim's commands and flags in a shell
#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  source <(podsim completions bash)
  podsim completions fish > ~/.config/fish/completions/podsim.fish")]
pub struct Arguments {
    /// Which shell
    shell: Shell,
}

pub fn run(arguments: Arguments) -> CliResult {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Cli::command(), "podsim", &mut script);
    print(&String::from_utf8_lossy(&script))?;
    Ok(Verdict::Passed)
}
