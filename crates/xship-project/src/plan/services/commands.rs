//! Finds where a unit nearly names a program or user of the release, and so could not start.

use xship_base::error::{Error, Location, Result, closest};
use xship_package::model::{Account, Entry, Kind, RelationKind, UnitName, User};

use super::file::UnitFile;
use crate::plan::artifact::{Origin, PackageSpec, UnitCommand};

pub fn read(unit: &UnitName, file: &UnitFile, location: &Location) -> Vec<UnitCommand> {
    let command = |(key, value): (&str, &str)| {
        let word = value.split_whitespace().next()?;
        let program = word
            .trim_start_matches(['@', '-', ':', '+', '!'])
            .trim_matches(['"', '\'']);
        // systemd passes over the failure of a command with `-`, unless it is the service itself.
        let matters = key == "ExecStart" || key.starts_with("Exec") && !word.starts_with('-');
        (matters && program.starts_with('/')).then(|| UnitCommand {
            unit: unit.clone(),
            key: key.to_owned(),
            program: program.to_owned(),
            location: location.clone(),
        })
    };
    file.section("Service").filter_map(command).collect()
}

/// `stock` says whether every system has an account.
pub fn check_accounts(
    unit: &UnitName,
    file: &UnitFile,
    users: &[User],
    stock: impl Fn(&str) -> bool,
) -> Result<()> {
    let names = || {
        let accounts = users
            .iter()
            .flat_map(|user| [&user.name, &user.group].into_iter().chain(&user.groups));
        accounts.map(Account::as_str)
    };
    let is_dynamic = !file.words("Service", "DynamicUser").is_empty();
    for key in ["User", "Group"] {
        let typed = file.words("Service", key).pop().unwrap_or("root");
        let is_known =
            is_dynamic || typed.contains('%') || stock(typed) || names().any(|name| name == typed);
        if let Some(meant) = closest(typed, names()).filter(|_| !is_known) {
            let message = format!("{unit} has {key}={typed}, which the package does not create");
            let help = format!("did you mean {meant}? If not, add it to `users`");
            return Err(Error::new(message).help(help));
        }
    }
    Ok(())
}

/// `spec` has the unit, and `siblings` are all that can be installed with it, itself included.
pub fn check(command: &UnitCommand, spec: &PackageSpec, siblings: &[&PackageSpec]) -> Result<()> {
    let entries = || siblings.iter().flat_map(|spec| &spec.entries);
    let fold = |path: &str| {
        path.rsplit('/')
            .next()
            .unwrap_or(path)
            .to_lowercase()
            .replace('_', "-")
    };
    let name = fold(&command.program);
    let relations = &spec.meta.relations;
    if entries().any(|entry| supplies(entry, &command.program))
        || spec
            .lifecycle
            .scripts_naming(&command.program)
            .next()
            .is_some()
        || relations.mentions(RelationKind::Depends, &name)
    {
        return Ok(());
    }
    // A helper such as /bin/kill or /usr/bin/env is the system's, whatever the package holds.
    let is_main = command.key == "ExecStart";
    let programs = entries().filter(|entry| {
        let is_built = matches!(entry.content(), Some(Origin::Built { .. }));
        let is_program = entry.content().is_some() && entry.access.mode.is_executable();
        let is_in_path = ["/bin/", "/sbin/"]
            .iter()
            .any(|end| entry.path.split().0.ends_with(end));
        is_built || is_program && (is_in_path || is_main)
    });
    let may_be_misspelt =
        is_main && name.len() > 3 && relations.of(RelationKind::Depends).is_empty();
    let mut paths = programs.map(|entry| entry.path.as_str());
    let Some(meant) =
        paths.find(|path| fold(path) == name || may_be_misspelt && is_swap_of(&name, &fold(path)))
    else {
        return Ok(());
    };
    let UnitCommand {
        unit, key, program, ..
    } = command;
    let message = format!("{unit} has {key}={program}, which the package does not supply");
    Err(Error::new(message)
        .at(command.location.clone())
        .help(format!(
            "did you mean {meant}? To run the system's, start the line with /usr/bin/env"
        )))
}

fn supplies(entry: &Entry<Origin>, program: &str) -> bool {
    // /bin and its like are links into /usr.
    let shipped = entry.path.as_str().trim_start_matches("/usr");
    let rest = program.trim_start_matches("/usr").strip_prefix(shipped);
    rest.is_some_and(|rest| {
        rest.is_empty() || rest.starts_with('/') && matches!(entry.kind, Kind::Link(_))
    })
}

/// Whether two neighbouring letters have changed places, which no two real programs' names do.
fn is_swap_of(a: &str, b: &str) -> bool {
    strsim::osa_distance(a, b) == 1 && strsim::levenshtein(a, b) == 2
}
