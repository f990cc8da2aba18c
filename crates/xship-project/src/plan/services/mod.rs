//! Reads `services`: installs each unit, and works out what to do with it from its own text.

pub mod commands;
mod file;

use camino::Utf8Path;
use xship_base::error::{Error, Result};
use xship_package::model::{Entry, InstallPath, Unit, UnitName, User, keyword};

use super::artifact::{Origin, UnitCommand};
use super::contents::Contents;
use super::owners::stock_accounts;
use super::quoting::Syntax;
use super::subject::Subject;
use crate::config::package::Service;
use file::UnitFile;

const UNIT_FOLDER: &str = "/usr/lib/systemd/system";

struct Declared<'a> {
    table: &'a Service,
    name: UnitName,
    file: UnitFile,
    on_upgrade: Option<OnUpgrade>,
}

#[derive(Clone, Copy, PartialEq)]
enum OnUpgrade {
    Restart,
    Stop,
    Nothing,
}

impl OnUpgrade {
    const NAMES: [(&str, Self); 3] = [
        ("restart", Self::Restart),
        ("stop", Self::Stop),
        ("none", Self::Nothing),
    ];
}

/// The units in the order to start them: sockets before the services that they feed.
pub fn read(
    subject: &Subject,
    users: &[User],
    contents: &mut Contents,
    commands: &mut Vec<UnitCommand>,
) -> Vec<Unit> {
    let declared: Vec<Declared> = subject
        .table
        .services
        .iter()
        .filter_map(|service| install(subject, &service.0, contents))
        .collect();
    if let Some(manager) = subject.id.format.manager() {
        let planner = subject.scope.planner;
        let is_stock = |name: &str| stock_accounts(manager).any(|stock| stock == name);
        // Units that `files` ships are checked too.
        for (entry, location) in contents.iter() {
            if let Some(((name, file), location)) = unit_in(entry).zip(location) {
                commands.extend(commands::read(&name, &file, location));
                let checked = commands::check_accounts(&name, &file, users, is_stock);
                planner.record(checked.map_err(|error| error.at(location.clone())));
            }
        }
    }
    let mut units: Vec<Unit> = declared
        .iter()
        .flat_map(|unit| unit.units(subject, &declared))
        .collect();
    units.sort_by_key(|unit| unit.name.kind() != "socket");
    units
}

fn unit_in(entry: &Entry<Origin>) -> Option<(UnitName, UnitFile)> {
    let (folder, name) = entry.path.split();
    let name = folder
        .ends_with("/systemd/system/")
        .then(|| name.parse().ok())??;
    let text = match entry.content()? {
        Origin::Bytes(bytes) => String::from_utf8_lossy(bytes).into_owned(),
        Origin::Disk { path, .. } => std::fs::read_to_string(&**path).ok()?,
        _ => return None,
    };
    Some((name, UnitFile::parse(&text).ok()?))
}

/// Adds the file to the package, and returns it unless it is a drop-in.
fn install<'a>(
    subject: &Subject,
    table: &'a Service,
    contents: &mut Contents,
) -> Option<Declared<'a>> {
    let scope = &subject.scope;
    let planner = scope.planner;
    let action = |text: &str| keyword("upgrade action", text, &OnUpgrade::NAMES);
    let on_upgrade = table
        .on_upgrade
        .as_ref()
        .and_then(|text| scope.parse(text, action));
    let path = scope.text(&table.unit)?;
    let (text, source) = scope.parse(&table.unit, |path| {
        subject.if_present(path, || {
            scope.read(path.into(), table.template, |_| Syntax::Unit)
        })
    })??;
    let file = planner.record(UnitFile::parse(&text).map_err(|line| {
        let location = source.at_line(line);
        Error::of_invisible(&location)
            .unwrap_or(Error::new("systemd would not understand this line"))
            .at(location)
            .help("a unit holds [Section] lines, Key=value lines under them, and comments")
    }))?;
    let named_at = table.name.as_ref().unwrap_or(&table.unit);
    let file_name = scope.parse(named_at, |name| {
        Ok(Utf8Path::new(name)
            .file_name()
            .unwrap_or_default()
            .to_owned())
    })?;
    let mut add = |relative: String| {
        let path = planner.record(format!("{UNIT_FOLDER}/{relative}").parse::<InstallPath>())?;
        contents.add(
            Entry::file(path, Origin::text(format!("{}\n", text.trim_end()))),
            Some(planner.project.config.at(&table.unit)),
        );
        Some(())
    };
    if table.drop_in.is_none() && !file_name.ends_with(".conf") {
        let name = scope.parse(named_at, |_| file_name.parse::<UnitName>())?;
        add(name.to_string())?;
        return Some(Declared {
            table,
            name,
            file,
            on_upgrade,
        });
    }
    let amended = scope.parse(table.drop_in.as_ref().unwrap_or(&table.unit), |given| {
        let folder = Utf8Path::new(&path)
            .parent()
            .and_then(Utf8Path::file_name)
            .and_then(|folder| folder.strip_suffix(".d"));
        let has_options = table.enable.is_some()
            || table.start.is_some()
            || table.on_upgrade.is_some()
            || !table.instances.is_empty();
        if !file_name.ends_with(".conf") || has_options {
            return Err(Error::new(
                "a drop-in is a .conf file, and is not enabled or started itself",
            )
            .help("list the unit that it amends under `restart-units`"));
        }
        let unit = if table.drop_in.is_some() {
            Some(given)
        } else {
            folder
        };
        unit.ok_or_else(|| {
            Error::new("this drop-in amends no unit").help("add drop-in = \"NAME.service\"")
        })?
        .parse::<UnitName>()
    })?;
    add(format!("{amended}.d/{file_name}"));
    None
}

impl Declared<'_> {
    /// The unit that a socket, timer or path starts.
    fn activates(&self) -> Option<UnitName> {
        let (section, key) = match self.name.kind() {
            "socket" => ("Socket", "Service"),
            "timer" => ("Timer", "Unit"),
            "path" => ("Path", "Unit"),
            _ => return None,
        };
        let mark = if self.accepts_each_connection() && !self.name.is_template() {
            "@"
        } else {
            ""
        };
        let default = format!("{}{mark}.service", self.name.stem());
        self.file
            .words(section, key)
            .last()
            .copied()
            .unwrap_or(&default)
            .parse()
            .ok()
    }

    fn accepts_each_connection(&self) -> bool {
        self.file
            .words("Socket", "Accept")
            .last()
            .is_some_and(|word| ["1", "yes", "true", "on"].contains(&word.to_lowercase().as_str()))
    }

    /// Restarting a job that a timer started would cut it short, as it would one client's
    /// connection.
    fn restarts(&self, all: &[Declared]) -> bool {
        let started_by = |other: &&Declared| other.activates().as_ref() == Some(&self.name);
        let is_job = all
            .iter()
            .filter(started_by)
            .any(|other| other.name.kind() != "socket" || other.accepts_each_connection());
        self.on_upgrade
            .map(|action| action != OnUpgrade::Nothing)
            .unwrap_or(!is_job || !self.file.words("Install", "WantedBy").is_empty())
    }

    fn units(&self, subject: &Subject, all: &[Declared]) -> Vec<Unit> {
        let (scope, table) = (&subject.scope, self.table);
        let activates = self.activates();
        let mut restart = self.restarts(all);
        // systemd refuses to open a socket whose service is running, so the two restart together or
        // not at all.
        let feeds = activates
            .clone()
            .filter(|_| self.name.kind() == "socket" && !self.accepts_each_connection());
        if feeds.as_ref().is_some_and(|service| {
            !all.iter()
                .any(|unit| unit.name == *service && unit.restarts(all))
        }) {
            if self.on_upgrade.is_some() && restart {
                scope.planner.reject(
                    &table.unit,
                    Error::new("a socket cannot restart without its service").help(
                        "ship the service here and let it restart, or set on-upgrade = \"none\"",
                    ),
                );
            }
            restart = false;
        }
        let is_activated = all
            .iter()
            .any(|other| other.activates().as_ref() == Some(&self.name));
        // A socket or timer that stayed up would start the stopped service again.
        let stop_first = all.iter().any(|unit| {
            unit.on_upgrade == Some(OnUpgrade::Stop)
                && (unit.name == self.name || activates.as_ref() == Some(&unit.name))
        });
        let unit = |name: UnitName| {
            let links = self.links(&name);
            let start = table
                .start
                .unwrap_or(!is_activated || !self.file.words("Install", "WantedBy").is_empty());
            Unit {
                enable: table.enable.unwrap_or(true) && !links.is_empty(),
                start,
                restart,
                stop_first,
                links,
                feeds: feeds.clone(),
                name,
            }
        };
        if !self.name.is_template() {
            if let Some(instance) = table.instances.first() {
                scope.planner.reject(
                    instance,
                    Error::new(format!("{} is not a template", self.name))
                        .help("only a unit named NAME@.TYPE has instances"),
                );
            }
            let unit = unit(self.name.clone());
            if table.enable == Some(true) && !unit.enable {
                scope.planner.reject(
                    &table.unit,
                    Error::new(format!("{} cannot be enabled", self.name))
                        .help("give it an [Install] section with WantedBy="),
                );
            }
            return vec![unit];
        }
        let mut instances: Vec<UnitName> = table
            .instances
            .iter()
            .filter_map(|text| scope.parse(text, |name| self.instance(name)))
            .collect();
        if table.instances.is_empty() {
            instances.extend(
                self.file
                    .words("Install", "DefaultInstance")
                    .last()
                    .and_then(|name| self.instance(name).ok()),
            );
        }
        // The template stands for all its running instances, the administrator's too.
        let template = Unit {
            enable: false,
            start: false,
            ..unit(self.name.clone())
        };
        [template]
            .into_iter()
            .chain(instances.into_iter().map(|name| Unit {
                restart: false,
                stop_first: false,
                ..unit(name)
            }))
            .collect()
    }

    fn instance(&self, name: &str) -> Result<UnitName> {
        match self.name.instance(name)? {
            unit if unit.is_template() => {
                Err(Error::new("an instance needs a name").help("remove this entry"))
            }
            unit => Ok(unit),
        }
    }

    fn links(&self, name: &UnitName) -> Vec<String> {
        let units = |key| {
            self.file
                .words("Install", key)
                .into_iter()
                .filter(|word| !word.contains('/'))
        };
        let wanted = [
            ("WantedBy", "wants"),
            ("RequiredBy", "requires"),
            ("UpheldBy", "upholds"),
        ];
        let wanted = wanted.into_iter().flat_map(|(key, folder)| {
            units(key).map(move |unit| format!("{unit}.{folder}/{name}"))
        });
        wanted.chain(units("Alias").map(str::to_owned)).collect()
    }
}
