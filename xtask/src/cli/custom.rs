//! Finds a call of a subcommand that the workspace's xtask has added.

use std::ffi::OsString;

use clap::{Args, Command, FromArgMatches};

use super::global::Global;
use crate::subcommand::Subcommand;

/// The subcommand, the global flags before it, and its place among the arguments.
pub fn find<'a>(
    custom: &'a [Subcommand],
    args: &[OsString],
) -> Option<(&'a Subcommand, Global, usize)> {
    let flags = Global::augment_args(Command::new("xship")).allow_external_subcommands(true);
    let matches = flags.try_get_matches_from(args).ok()?;
    let (name, rest) = matches.subcommand()?;
    let subcommand = custom.iter().find(|subcommand| subcommand.name == name)?;
    let after = rest.get_raw("").map_or(0, Iterator::count);
    Some((
        subcommand,
        Global::from_arg_matches(&matches).ok()?,
        args.len() - after - 1,
    ))
}

/// Lists the added subcommands in the help of `cli`.
pub fn add_to_help(cli: Command, custom: &[Subcommand]) -> Command {
    custom.iter().fold(cli, |cli, subcommand| {
        let line = Command::new(subcommand.name).about(subcommand.about);
        match cli.find_subcommand(subcommand.name) {
            Some(_) => cli.mut_subcommand(subcommand.name, |_| line),
            None => cli.subcommand(line),
        }
    })
}
