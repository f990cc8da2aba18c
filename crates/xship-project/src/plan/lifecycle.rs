//! Reads a package's users and hooks.

use std::collections::BTreeMap;

use camino::Utf8Path;
use xship_base::error::{Error, Result};
use xship_package::model::text::one_line;
use xship_package::model::{
    Account, Entry, Hook, InstallPath, Lifecycle, RelationKind, Relations, Role, Script, Upgrade,
    User,
};

use super::artifact::{Origin, UnitCommand};
use super::contents::Contents;
use super::quoting::Syntax;
use super::subject::Subject;
use super::{own_scripts, owners, services};
use crate::config::package;

pub fn read(
    subject: &Subject,
    relations: &Relations,
    contents: &mut Contents,
    control_files: &mut BTreeMap<&'static str, String>,
    commands: &mut Vec<UnitCommand>,
) -> Lifecycle {
    let Subject {
        scope, table, id, ..
    } = subject;
    let users = users(subject);
    let mut lifecycle = Lifecycle {
        units: services::read(subject, &users, contents, commands),
        users,
        restart_units: scope.values(&table.restart_units),
        ..Lifecycle::default()
    };
    if !lifecycle.users.is_empty() {
        let text = Origin::text(xship_package::scripts::sysusers(&lifecycle.users));
        contents.add_default(
            &format!("/usr/lib/sysusers.d/{}.conf", id.name),
            text,
            Role::Plain,
        );
    }
    let Some(manager) = id.format.manager() else {
        return lifecycle;
    };
    let hooks = &table.hooks;
    let hooks = [
        (Hook::Preinstall, &hooks.preinstall),
        (Hook::Postinstall, &hooks.postinstall),
        (Hook::Preremove, &hooks.preremove),
        (Hook::Postremove, &hooks.postremove),
    ];
    for (hook, path) in hooks {
        let script = path.as_ref().and_then(|path| {
            scope.parse(path, |path| {
                subject.if_present(path, || script(subject, path.into()))
            })
        });
        lifecycle
            .hooks
            .extend(script.flatten().map(|script| (hook, script)));
    }
    own_scripts::read(subject, manager, &mut lifecycle, contents, control_files);
    lifecycle.foreign_accounts = owners::foreign(subject, manager, &lifecycle, contents);
    lifecycle.volatile = move_to_tmpfiles(subject, contents);
    lifecycle.upgrade = upgrade(subject, relations, contents);
    lifecycle
}

fn script(subject: &Subject, path: &Utf8Path) -> Result<Script> {
    let (text, source) = subject.scope.read(path, None, Syntax::of_script)?;
    Script::new(text, source)
}

fn users(subject: &Subject) -> Vec<User> {
    let scope = &subject.scope;
    // These end up as fields of /etc/passwd, by way of sysusers.d's quoting.
    let field = |text: &str| {
        if text.contains([':', '"', '\\']) {
            return Err(Error::new(format!("`{text}` cannot stand in /etc/passwd"))
                .help("leave out colons, double quotes and backslashes"));
        }
        one_line(text)
    };
    let path =
        |text: &Option<_>| scope.parse(text.as_ref()?, |text| field(text)?.parse::<InstallPath>());
    let mut users: Vec<User> = Vec::new();
    for package::User {
        name: typed,
        uid,
        group,
        groups,
        home,
        shell,
        description,
    } in subject.table.users.iter().map(|user| &user.0)
    {
        let Some(name) = scope.value::<Account>(typed) else {
            continue;
        };
        if name == Account::ROOT || *uid == Some(0) || users.iter().any(|user| user.name == name) {
            scope.planner.reject(
                typed,
                Error::new(format!("the user {name} is root, or is declared twice"))
                    .help("remove this entry"),
            );
        }
        users.push(User {
            uid: *uid,
            group: scope.optional(group).unwrap_or(name.clone()),
            groups: scope.values(groups),
            home: path(home),
            shell: path(shell),
            description: description
                .as_ref()
                .and_then(|text| scope.parse(text, field))
                .unwrap_or(format!("{} service", subject.id.name)),
            name,
        });
    }
    users
}

/// /run is emptied at each boot, so what belongs there is listed in tmpfiles.d.
fn move_to_tmpfiles(subject: &Subject, contents: &mut Contents) -> Vec<Entry<()>> {
    const FOLDERS: [(&str, &str); 3] = [
        ("/run", "/run"),
        ("/var/run", "/run"),
        ("/var/lock", "/run/lock"),
    ];
    let in_run = |path: &InstallPath| {
        let (old, new) = FOLDERS.iter().find(|(old, _)| path.is_under(old))?;
        path.as_str()
            .replacen(old, new, 1)
            .parse::<InstallPath>()
            .ok()
    };
    let mut volatile = Vec::new();
    if !FOLDERS.iter().any(|(old, _)| contents.has_under(old)) {
        return volatile;
    }
    for (entry, location) in contents.extract(|entry| in_run(&entry.path).is_some()) {
        let refuse = |_: &Origin| {
            Err(
                Error::new(format!("{} would be gone after the next boot", entry.path))
                    .help("install it under /usr/share or /var/lib"),
            )
        };
        match entry.try_map(refuse) {
            Ok(entry) => volatile.extend(in_run(&entry.path).map(|path| Entry { path, ..entry })),
            Err(error) => contents.reject(location.as_ref(), error),
        }
    }
    volatile.retain(|entry| entry.path.as_str() != "/run/lock");
    if !volatile.is_empty() {
        let name = &subject.id.name;
        let mut path = format!("/usr/lib/tmpfiles.d/{name}.conf");
        if contents.has(&path) {
            path = format!("/usr/lib/tmpfiles.d/{name}-run.conf");
        }
        contents.add_default(
            &path,
            Origin::text(xship_package::scripts::tmpfiles(&volatile)),
            Role::Plain,
        );
    }
    volatile
}

fn upgrade(subject: &Subject, relations: &Relations, contents: &mut Contents) -> Upgrade {
    let replaced = relations.of(RelationKind::Replaces).iter();
    let mut predecessors: Vec<String> = replaced
        .map(|relation| relation.0[0].name.clone())
        .collect();
    predecessors.dedup();
    let upgrade = Upgrade {
        predecessors,
        origins: std::mem::take(&mut contents.origins),
        handed_over: Default::default(),
    };
    for [old, new] in upgrade.moves().filter(|[old, _]| contents.has(old)) {
        let error = Error::new(format!(
            "{new} cannot have come from {old}, which still ships"
        ));
        subject.error(error.help(format!("stop shipping {old}, so that its edits can follow")));
    }
    upgrade
}
