//! The command line: one file for each command, which reads its flags, calls the library and prints.

mod common;
mod completions;
mod describe;
mod drill;
mod examples;
mod explain;
mod fit;
mod get;
mod init;
mod merge;
mod paths;
mod plan;
mod query;
mod run;
mod schema;
mod sweep;

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::{Parser, Subcommand};

use crate::engine::SimulationError;
use crate::input::InputError;
use crate::model::plugin::Plugins;
use crate::report::files::WriteError;
use crate::report::words::printable;
use crate::study::StudyError;

/// As large as a main thread's, since a command runs on one of the pool's.
const STACK_BYTES: usize = 8 << 20;

/// Like the arguments, these belong to the whole process.
static PLUGINS: OnceLock<Plugins> = OnceLock::new();

const EXAMPLES: &str = "\
Examples:
  podsim run app.yaml --nodes 6 --do 'drain node-0 --ignore-daemonsets'
  podsim explain cluster.json --pod shop/checkout
  podsim drill cluster.json
  helm template . | podsim sweep - --nodes 6 --do 'rollout restart deploy/web'

Exit status: 0 if all is well, 1 if the answer is bad news, 2 if the input is bad.";

/// Simulates Kubernetes clusters: where pods go, and what drains, outages and rollouts do to them.
#[derive(Parser)]
#[command(name = "podsim", version, after_help = EXAMPLES)]
struct Cli {
    #[command(subcommand)]
    action: Action,
    /// How many threads to use [default: one for each core]. The result is the same with any.
    #[arg(long, global = true, value_name = "N", display_order = 100)]
    threads: Option<NonZeroUsize>,
}

#[derive(Subcommand)]
enum Action {
    Run(run::Arguments),
    Sweep(sweep::Arguments),
    Merge(merge::Arguments),
    Plan(plan::Arguments),
    Fit(fit::Arguments),
    Drill(drill::Arguments),
    Init(init::Arguments),
    Examples(examples::Arguments),
    Get(get::Arguments),
    Describe(describe::Arguments),
    Explain(explain::Arguments),
    Schema(schema::Arguments),
    Completions(completions::Arguments),
}

impl Action {
    fn run(self) -> CliResult {
        match self {
            Action::Run(arguments) => run::run(arguments),
            Action::Init(arguments) => init::run(arguments),
            Action::Examples(arguments) => examples::run(arguments),
            Action::Get(arguments) => get::run(arguments),
            Action::Describe(arguments) => describe::run(arguments),
            Action::Explain(arguments) => explain::run(arguments),
            Action::Sweep(arguments) => sweep::run(arguments),
            Action::Merge(arguments) => merge::run(arguments),
            Action::Plan(arguments) => plan::run(arguments),
            Action::Fit(arguments) => fit::run(arguments),
            Action::Drill(arguments) => drill::run(arguments),
            Action::Schema(arguments) => schema::run(arguments),
            Action::Completions(arguments) => completions::run(arguments),
        }
    }
}

/// How a command that did its work came out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Verdict {
    Passed,
    /// Exit status 1.
    Failed,
}

impl Verdict {
    fn of(has_passed: bool) -> Verdict {
        if has_passed {
            Verdict::Passed
        } else {
            Verdict::Failed
        }
    }
}

/// Why a command could not do its work. Exit status 2.
#[derive(Debug, thiserror::Error)]
enum CliError {
    #[error(transparent)]
    Input(#[from] InputError),
    #[error("error: {0}")]
    Simulation(#[from] SimulationError),
    #[error("error: {0}")]
    Io(#[from] io::Error),
    #[error("error: {0}")]
    Write(#[from] WriteError),
    #[error("error: {0}")]
    Other(String),
    #[error("{0}\nnote: this is with {1}")]
    AtPoint(Box<CliError>, String),
}

impl From<String> for CliError {
    fn from(message: String) -> CliError {
        CliError::Other(message)
    }
}

impl From<StudyError> for CliError {
    fn from(error: StudyError) -> CliError {
        match error {
            StudyError::Input(error) => CliError::Input(error),
            StudyError::AtPoint { settings, cause } => {
                CliError::AtPoint(Box::new((*cause).into()), printable(&settings))
            }
            other => CliError::Other(other.to_string()),
        }
    }
}

type CliResult = Result<Verdict, CliError>;

/// Prints to standard output, with colours only on a terminal.
fn print(text: &str) -> io::Result<()> {
    let mut out = anstream::stdout().lock();
    unless_reader_left(out.write_all(text.as_bytes()).and_then(|()| out.flush()))
}

fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    let mut json = serde_json::to_vec_pretty(value)?;
    json.push(b'\n');
    unless_reader_left(io::stdout().write_all(&json))
}

/// A reader that has left, as `head` does, is no error.
fn unless_reader_left(written: io::Result<()>) -> io::Result<()> {
    match written {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        other => other,
    }
}

/// Prints a line to standard error. If even that fails, there is nobody left to tell.
fn print_aside(line: &str) {
    let _ = writeln!(anstream::stderr(), "{line}");
}

fn run_in_pool(cli: Cli) -> CliResult {
    let mut builder = rayon::ThreadPoolBuilder::new()
        .num_threads(cli.threads.map_or(0, NonZeroUsize::get))
        .stack_size(STACK_BYTES);
    // Memory is cheaper to get on the main thread, but on Windows its stack is too small.
    if cfg!(unix) {
        builder = builder.use_current_thread();
    }
    let pool = builder
        .build()
        .map_err(|error| format!("cannot start that many threads: {error}"))?;
    pool.install(|| cli.action.run())
}

/// Runs podsim with this process's arguments, and gives its exit status.
pub fn main() -> ExitCode {
    match run_in_pool(Cli::parse()) {
        Ok(Verdict::Passed) => ExitCode::SUCCESS,
        Ok(Verdict::Failed) => ExitCode::from(1),
        Err(error) => {
            print_aside(&error.to_string());
            ExitCode::from(2)
        }
    }
}

/// As [`main`], with scheduler plugins of your own that a profile can enable in every command.
pub fn main_with(plugins: Plugins) -> ExitCode {
    PLUGINS.get_or_init(|| plugins);
    main()
}
