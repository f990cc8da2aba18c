//! The lines of shell that both formats are built from. Each list is empty if there is nothing to
//! do.

use std::collections::{BTreeMap, BTreeSet};

use super::shell::{Shell, call};
use super::systemd::sysusers;
use crate::model::{
    Access, Account, Entry, Identity, InstallPath, Lifecycle, PackageName, Slot, Unit, UnitName,
};

type File<'a> = (&'a InstallPath, &'a Access);

pub struct Steps<'a> {
    package: PackageName,
    pub lifecycle: &'a Lifecycle,
    files: Vec<File<'a>>,
    /// Those of them whose owner or mode dpkg may get wrong.
    unsettled: Vec<File<'a>>,
    /// Those of them with an owner or group that something else creates.
    foreign: Vec<File<'a>>,
    /// The accounts that setuid and setgid programs run as, each with the file that lists it.
    lenders: BTreeSet<(&'static str, &'a Account)>,
}

impl<'a> Steps<'a> {
    pub fn new<C>(id: &Identity, lifecycle: &'a Lifecycle, entries: &'a [Entry<C>]) -> Self {
        let facts = |entry: &'a Entry<C>| (&entry.path, &entry.access);
        let owners = |entry: &'a Entry<C>| [&entry.access.owner, &entry.access.group];
        let is_foreign = |entry: &&'a Entry<C>| {
            let foreign = &lifecycle.foreign_accounts;
            owners(entry).iter().any(|owner| foreign.contains(owner))
        };
        let is_unsettled = |entry: &&'a Entry<C>| {
            let is_ours = lifecycle.accounts().any(|own| owners(entry).contains(&own));
            !is_foreign(entry) && (is_ours || entry.is_folder() && !entry.is_plain_folder())
        };
        // Nearly all files are root's, and call for no step.
        let is_special = |entry: &&'a Entry<C>| {
            let Access { owner, group, .. } = &entry.access;
            entry.is_folder() || *owner != Account::ROOT || *group != Account::ROOT
        };
        let special: Vec<_> = entries.iter().filter(is_special).collect();
        let special = || special.iter().copied();
        let lenders = special()
            .flat_map(|entry| ["passwd", "group"].into_iter().zip(entry.runs_as()))
            .filter_map(|(list, account)| Some((list, account?)))
            .filter(|(_, account)| lifecycle.foreign_accounts.contains(account));
        Self {
            package: id.name.clone(),
            lifecycle,
            files: entries.iter().map(facts).collect(),
            unsettled: special().filter(is_unsettled).map(facts).collect(),
            foreign: special().filter(is_foreign).map(facts).collect(),
            lenders: lenders.collect(),
        }
    }

    pub fn has_hook(&self, slot: Slot) -> bool {
        slot.hook()
            .is_some_and(|hook| self.lifecycle.hooks.contains_key(&hook))
    }

    /// Runs the slot's hook under `test`. `action` is shell code that gives XSHIP_ACTION.
    pub fn hook(&self, slot: Slot, test: &'static str, action: &str, shell: &mut Shell<'a>) {
        if let Some((hook, script)) = slot
            .hook()
            .and_then(|hook| self.lifecycle.hooks.get_key_value(&hook))
        {
            let line = shell.embed(
                hook.name(),
                script,
                "XSHIP_ACTION=$1 ",
                "",
                slot == Slot::AfterRemoval,
            );
            shell.step(test, format!("{line} {action}"));
        }
    }

    /// Runs the format's own script, whatever the event, with the format's own arguments.
    pub fn own_script(&self, slot: Slot, name: &str, shell: &mut Shell<'a>) {
        if let Some(script) = self.lifecycle.own_scripts.get(&slot) {
            let line = shell.embed(name, script, "", " \"$@\"", slot == Slot::AfterRemoval);
            shell.step("", line);
        }
    }

    pub fn create_users(&self) -> Vec<String> {
        let users = &self.lifecycle.users;
        let mut lines = nonempty("apply_sysusers", sysusers(users).lines());
        for user in users {
            lines.extend(
                [&user.group]
                    .into_iter()
                    .chain(&user.groups)
                    .map(|group| call("add_group", [group.as_str()])),
            );
            let home = user.home.as_ref().map_or("/", InstallPath::as_str);
            let shell = user
                .shell
                .as_ref()
                .map_or("/usr/sbin/nologin", InstallPath::as_str);
            let uid = user.uid.map(|uid| uid.to_string());
            let fields = [
                user.name.as_str(),
                user.group.as_str(),
                home,
                shell,
                &user.description,
            ];
            lines.push(call("add_user", fields.into_iter().chain(uid.as_deref())));
            lines.extend(
                user.groups
                    .iter()
                    .map(|group| call("join_group", [user.name.as_str(), group.as_str()])),
            );
        }
        lines
    }

    pub fn set_owners(&self) -> Vec<String> {
        set_owners(&self.unsettled)
    }

    /// Stops the installation before a setuid or setgid program is unpacked with no owner.
    pub fn need_lenders(&self) -> Vec<String> {
        self.lenders.iter().map(need_account).collect()
    }

    /// These come after the user's scripts, which may be what creates the accounts.
    pub fn set_foreign_owners(&self) -> Vec<String> {
        let accounts: BTreeSet<_> = self
            .foreign
            .iter()
            .flat_map(|(_, access)| [("passwd", &access.owner), ("group", &access.group)])
            .filter(|(_, account)| self.lifecycle.foreign_accounts.contains(account))
            .collect();
        let checks = accounts.iter().map(need_account);
        checks.chain(set_owners(&self.foreign)).collect()
    }

    pub fn set_caps(&self) -> Vec<String> {
        let line = |(path, access): &File| {
            Some(call("set_caps", [access.caps.as_deref()?, path.as_str()]))
        };
        self.files.iter().filter_map(line).collect()
    }

    /// `function` called with the old and the new path of each config file that has moved.
    pub fn on_moves(&self, function: &str, more: &[&str]) -> Vec<String> {
        let moves = self.lifecycle.upgrade.moves();
        moves
            .map(|paths| call(function, paths.iter().chain(more)))
            .collect()
    }

    pub fn move_conffiles(&self) -> Vec<String> {
        let earlier = self
            .lifecycle
            .upgrade
            .predecessors
            .iter()
            .map(String::as_str);
        let packages: Vec<&str> = [self.package.as_str()].into_iter().chain(earlier).collect();
        self.on_moves("move_conffile", &packages)
    }

    /// The function leaves alone each file that the script names, so a comment is enough.
    pub fn retire_conffiles(&self) -> Vec<String> {
        let kept = self.lifecycle.upgrade.handed_over.iter();
        kept.map(|path| format!("# Another package takes over {path}"))
            .chain(["retire_conffiles".to_owned()])
            .collect()
    }

    pub fn stop_for_upgrade(&self) -> Vec<String> {
        let stop = self.on_units("stop_for_upgrade", |unit| unit.stop_first);
        stop.into_iter()
            .flat_map(|line| [MAKE_STATE.to_owned(), line])
            .collect()
    }

    /// For sysusers.d files that the package ships by hand. rpm systems have a trigger for that.
    pub fn create_listed_users(&self) -> Vec<String> {
        let generated = |path: &InstallPath| {
            !self.lifecycle.users.is_empty() && path.name() == format!("{}.conf", self.package)
        };
        let paths = self.files.iter().map(|(path, _)| *path);
        let configs = paths.filter(|path| {
            path.split().0.ends_with("/lib/sysusers.d/")
                && path.name().ends_with(".conf")
                && !generated(path)
        });
        nonempty("create_sysusers", configs.map(InstallPath::name))
    }

    pub fn create_tmpfiles(&self) -> Vec<String> {
        let configs = self.files.iter().filter(|(path, _)| {
            path.split().0.ends_with("/lib/tmpfiles.d/") && path.name().ends_with(".conf")
        });
        let mut lines = nonempty("create_tmpfiles", configs.map(|(path, _)| path.name()));
        let folders = self
            .lifecycle
            .volatile
            .iter()
            .filter(|entry| entry.is_folder());
        lines.extend(folders.map(|Entry { path, access, .. }| {
            call(
                "make_folder",
                permissions(access).into_iter().chain([path.to_string()]),
            )
        }));
        lines
    }

    pub fn reload(&self) -> Vec<String> {
        let folders = [
            "/usr/lib/systemd/system",
            "/lib/systemd/system",
            "/etc/systemd/system",
        ];
        let ships_units = self
            .files
            .iter()
            .any(|(path, _)| folders.iter().any(|folder| path.is_under(folder)));
        (ships_units || !self.lifecycle.restart_units.is_empty())
            .then(|| "reload_systemd".to_owned())
            .into_iter()
            .collect()
    }

    pub fn has_units(&self) -> bool {
        !self.lifecycle.units.is_empty()
    }

    /// `line`, if the package has units.
    pub fn with_units(&self, line: &str) -> Vec<String> {
        self.has_units()
            .then(|| line.to_owned())
            .into_iter()
            .collect()
    }

    /// `function` called on the units that `pick` accepts, if there are any.
    pub fn on_units(&self, function: &str, pick: impl Fn(&Unit) -> bool) -> Vec<String> {
        nonempty(
            function,
            self.lifecycle
                .units
                .iter()
                .filter(|unit| pick(unit))
                .map(|unit| unit.name.as_str()),
        )
    }

    /// Adds what `function` prints to the list of that name, for a later step.
    pub fn list(&self, list: &str, function: &str, pick: impl Fn(&Unit) -> bool) -> Vec<String> {
        let calls = self.on_units(function, |unit| !unit.name.is_template() && pick(unit));
        calls
            .into_iter()
            .map(|call| format!("{call} >>\"$state/$package:{list}\""))
            .collect()
    }

    pub fn note_units(&self) -> Vec<String> {
        // Instances first: a template that is noted already marks its instances as new.
        let (templates, others) = (
            self.on_units("note_units", |unit| unit.name.is_template()),
            self.on_units("note_units", |unit| !unit.name.is_template()),
        );
        [others, templates].concat()
    }

    /// Enables the new units, lists those to start, and marks all as set up.
    pub fn set_up_units(&self) -> Vec<String> {
        let enabled = self.lifecycle.units.iter().filter(|unit| unit.enable);
        let enable = enabled.map(|unit| {
            call(
                "enable_unit",
                [unit.name.as_str()]
                    .into_iter()
                    .chain(unit.links.iter().map(String::as_str)),
            )
        });
        let start = self.list("start", "units_to_start", |unit| unit.start);
        [
            enable.collect(),
            start,
            self.on_units("claim_units", |_| true),
        ]
        .concat()
    }

    /// Restarts what runs the old version, starts what is listed, and then restarts other packages'
    /// units.
    pub fn activate_units(&self) -> Vec<String> {
        let mut sockets: BTreeMap<&UnitName, Vec<&str>> = BTreeMap::new();
        for unit in self
            .lifecycle
            .units
            .iter()
            .filter(|unit| unit.restart && !unit.name.is_template())
        {
            if let Some(service) = &unit.feeds {
                sockets
                    .entry(service)
                    .or_insert_with(|| vec![service.as_str()])
                    .push(unit.name.as_str());
            }
        }
        let mut restarts = self.on_units("control try-restart", |unit| {
            unit.restart && unit.feeds.is_none() && !sockets.contains_key(&unit.name)
        });
        restarts.extend(
            sockets
                .values()
                .map(|units| call("restart_with_sockets", units)),
        );
        // A first install may find its units running, from the package that it replaces.
        if self.lifecycle.upgrade.predecessors.is_empty() && !restarts.is_empty() {
            let body = restarts.join("\n").replace('\n', "\n    ");
            restarts = vec![format!(
                "if [ \"$action\" = upgrade ]; then\n    {body}\nfi"
            )];
        }
        [
            restarts,
            self.with_units(START_LISTED),
            self.restart_others(),
        ]
        .concat()
    }

    pub fn restart_others(&self) -> Vec<String> {
        nonempty(
            "control try-restart",
            self.lifecycle.restart_units.iter().map(UnitName::as_str),
        )
    }
}

pub const START_LISTED: &str = r#"start_listed "$state/$package:start""#;
pub const MAKE_STATE: &str = r#"mkdir -p "$state""#;

/// Whether any of the lines reads `$action`, itself or through a function.
pub fn reads_action(lines: &[String]) -> bool {
    lines
        .iter()
        .any(|line| line.contains("$action") || line.starts_with("units_to_start"))
}

fn permissions(access: &Access) -> [String; 3] {
    [
        access.owner.to_string(),
        access.group.to_string(),
        access.mode.to_string(),
    ]
}

fn set_owners(files: &[File]) -> Vec<String> {
    let mut groups: BTreeMap<[String; 3], Vec<String>> = BTreeMap::new();
    for (path, access) in files {
        groups
            .entry(permissions(access))
            .or_default()
            .push(path.to_string());
    }
    let line =
        |(access, paths): ([String; 3], _)| call("set_owner", access.into_iter().chain(paths));
    groups.into_iter().map(line).collect()
}

fn need_account((list, account): &(&str, &Account)) -> String {
    call("need_account", [list, account.as_str()])
}

fn nonempty<'a>(function: &str, arguments: impl Iterator<Item = &'a str>) -> Vec<String> {
    let arguments: Vec<&str> = arguments.collect();
    (!arguments.is_empty())
        .then(|| call(function, arguments))
        .into_iter()
        .collect()
}
