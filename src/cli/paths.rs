//! The paths of the input. Bare ones and those after `-f` keep their order, because a later
//! object is applied over an earlier one.

use std::path::PathBuf;

use clap::{
    Arg, ArgAction, ArgMatches, Args, Command, Error, FromArgMatches, ValueHint, value_parser,
};

const IDS: [&str; 2] = ["paths", "filename"];

#[derive(Clone, Debug, Default)]
pub struct Paths(pub Vec<PathBuf>);

impl Args for Paths {
    fn augment_args(command: Command) -> Command {
        let [bare, flagged] = IDS.map(|id| {
            Arg::new(id)
                .value_name("PATH")
                .value_parser(value_parser!(PathBuf))
                .value_hint(ValueHint::AnyPath)
                .action(ArgAction::Append)
        });
        command
            .arg(bare.help("Manifests, dumps and at most one Scenario: files, folders, or - for standard input"))
            .arg(flagged.short('f').long("filename").help("One more path, as for kubectl"))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Paths::augment_args(command)
    }
}

impl FromArgMatches for Paths {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Paths, Error> {
        let mut placed: Vec<(usize, &PathBuf)> = Vec::new();
        for id in IDS {
            let positions = matches.indices_of(id).into_iter().flatten();
            placed.extend(positions.zip(matches.get_many(id).into_iter().flatten()));
        }
        placed.sort();
        Ok(Paths(
            placed.into_iter().map(|(_, path)| path.clone()).collect(),
        ))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), Error> {
        *self = Paths::from_arg_matches(matches)?;
        Ok(())
    }
}
