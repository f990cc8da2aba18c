//! What happens around installing and removing: users, systemd units and scripts.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::{self, Display};
use std::str::FromStr;
use std::sync::Arc;

use serde::Serialize;
use xship_base::error::{Error, Result, Source};

use super::{Account, Entry, InstallPath};

#[derive(Clone, Debug, Default)]
pub struct Lifecycle {
    pub users: Vec<User>,
    pub units: Vec<Unit>,
    /// Other packages' units.
    pub restart_units: Vec<UnitName>,
    pub hooks: BTreeMap<Hook, Script>,
    /// The scripts under debs/ or rpms/.
    pub own_scripts: BTreeMap<Slot, Script>,
    /// Folders and links under /run, which the scripts make because no package can own them.
    pub volatile: Vec<Entry<()>>,
    /// Owners and groups of files that the package does not create, and that a system may lack.
    pub foreign_accounts: BTreeSet<Account>,
    pub upgrade: Upgrade,
}

/// What the scripts know of the releases before this one.
#[derive(Clone, Debug, Default)]
pub struct Upgrade {
    /// The packages that this one takes files over from.
    pub predecessors: Vec<String>,
    /// Each config file that says where it was before. `None` says that it is new.
    pub origins: BTreeMap<InstallPath, Option<InstallPath>>,
    /// Config files that another package of the release may be about to take over.
    pub handed_over: BTreeSet<InstallPath>,
}

impl Upgrade {
    /// The old and the new path of each config file that has moved.
    pub fn moves(&self) -> impl Iterator<Item = [&str; 2]> {
        let origins = self.origins.iter();
        origins.filter_map(|(new, old)| Some([old.as_ref()?.as_str(), new.as_str()]))
    }
}

impl Lifecycle {
    /// When the user's scripts do something with a path, which neither a message nor a comment is.
    pub fn scripts_naming(&self, path: &str) -> impl Iterator<Item = Slot> {
        let names = move |line: &str| {
            let is_talk = ["#", "--", "echo ", "printf "]
                .iter()
                .any(|it| line.starts_with(it));
            let ends = |(start, _)| {
                let rest: &str = &line[start + path.len()..];
                !rest
                    .trim_start_matches('/')
                    .starts_with(|c: char| c.is_alphanumeric() || "._-".contains(c))
            };
            !is_talk && line.match_indices(path).any(ends)
        };
        let hooks = self
            .hooks
            .iter()
            .map(|(hook, script)| (hook.slot(), script));
        let own = self
            .own_scripts
            .iter()
            .map(|(slot, script)| (*slot, script));
        let naming = hooks
            .chain(own)
            .filter(move |(_, script)| script.text.lines().map(str::trim).any(names));
        naming.map(|(slot, _)| slot)
    }

    /// The users and groups that the package creates.
    pub fn accounts(&self) -> impl Iterator<Item = &Account> {
        self.users
            .iter()
            .flat_map(|user| [&user.name, &user.group].into_iter().chain(&user.groups))
    }
}

#[derive(Clone, Debug)]
pub struct User {
    pub name: Account,
    pub uid: Option<u32>,
    pub group: Account,
    /// Further groups.
    pub groups: Vec<Account>,
    pub home: Option<InstallPath>,
    pub shell: Option<InstallPath>,
    pub description: String,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct UnitName(String);

impl UnitName {
    const TYPES: [&str; 9] = [
        "service",
        "socket",
        "timer",
        "path",
        "target",
        "mount",
        "automount",
        "swap",
        "slice",
    ];

    pub fn as_str(&self) -> &str {
        &self.0
    }

    fn parts(&self) -> (&str, &str) {
        self.0.rsplit_once('.').unwrap_or_default()
    }

    pub fn stem(&self) -> &str {
        self.parts().0
    }

    /// `service`, `socket` and so on.
    pub fn kind(&self) -> &str {
        self.parts().1
    }

    /// Whether it is `name@.service`, which only its instances can run.
    pub fn is_template(&self) -> bool {
        self.stem().ends_with('@')
    }

    pub fn instance(&self, instance: &str) -> Result<Self> {
        format!("{}{instance}.{}", self.stem(), self.kind()).parse()
    }
}

impl FromStr for UnitName {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = Self(text.trim().to_owned());
        let legal = Self::TYPES.contains(&name.kind())
            && name.0.len() <= 240
            && name.stem().starts_with(|c: char| c.is_ascii_alphanumeric())
            && name.stem().matches('@').count() <= 1
            && name
                .stem()
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || ":-_.\\@".contains(c));
        if !legal {
            return Err(
                Error::new(format!("`{text}` is not a systemd unit's name")).help(format!(
                    "use letters, digits and `:-_.@`, and end in one of .{}",
                    Self::TYPES.join(", .")
                )),
            );
        }
        Ok(name)
    }
}

impl Display for UnitName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A unit that the package ships, or an instance of one.
#[derive(Clone, Debug, Serialize)]
pub struct Unit {
    pub name: UnitName,
    pub enable: bool,
    pub start: bool,
    pub restart: bool,
    /// Whether it is stopped before an upgrade changes its files.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub stop_first: bool,
    /// What `systemctl enable` would make under /etc/systemd/system.
    #[serde(skip)]
    pub links: Vec<String>,
    /// The service that holds this socket open.
    #[serde(skip)]
    pub feeds: Option<UnitName>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Hook {
    Preinstall,
    Postinstall,
    Preremove,
    Postremove,
}

impl Hook {
    pub fn name(self) -> &'static str {
        ["preinstall", "postinstall", "preremove", "postremove"][self as usize]
    }

    fn slot(self) -> Slot {
        [
            Slot::BeforeUnpack,
            Slot::AfterUnpack,
            Slot::BeforeRemoval,
            Slot::AfterRemoval,
        ][self as usize]
    }
}

/// A moment at which a package manager runs a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub enum Slot {
    BeforeTransaction,
    BeforeUnpack,
    AfterUnpack,
    BeforeRemoval,
    AfterRemoval,
    AfterTransaction,
    BeforeRemovalTransaction,
    AfterRemovalTransaction,
    /// debconf's questions.
    Questions,
}

impl Slot {
    pub fn hook(self) -> Option<Hook> {
        match self {
            Self::BeforeUnpack => Some(Hook::Preinstall),
            Self::AfterUnpack => Some(Hook::Postinstall),
            Self::BeforeRemoval => Some(Hook::Preremove),
            Self::AfterRemoval => Some(Hook::Postremove),
            _ => None,
        }
    }
}

/// The program on a `#!` line, and the one argument that the kernel would give it.
#[derive(Clone, Debug, Serialize)]
pub struct Interpreter(pub Vec<String>);

impl Interpreter {
    pub fn sh() -> Self {
        Self(vec!["/bin/sh".to_owned()])
    }

    /// Whether it is the one built into rpm.
    pub fn is_lua(&self) -> bool {
        self.program() == "<lua>"
    }

    pub fn is_shell(&self) -> bool {
        matches!(self.language(), "sh" | "dash" | "ash" | "bash")
    }

    /// The one that a text names, if it starts with `#!` and an absolute path.
    pub fn of(text: &str) -> Option<Self> {
        let line = text.strip_prefix("#!")?.lines().next()?.trim();
        let words: Vec<String> = line
            .splitn(2, [' ', '\t'])
            .map(|word| word.trim().to_owned())
            .collect();
        (words[0].starts_with('/') && words[0].chars().all(|c| c.is_ascii_graphic()))
            .then_some(Self(words))
    }

    pub fn program(&self) -> &str {
        &self.0[0]
    }

    /// The name of the program that reads the script, seen through `env`.
    pub fn language(&self) -> &str {
        let words = self.0.iter().flat_map(|part| part.split_whitespace());
        let mut names = words
            .filter(|word| !word.starts_with('-') && !word.contains('='))
            .filter_map(|word| word.rsplit('/').next());
        names.find(|&name| name != "env").unwrap_or("env")
    }
}

/// How rpm treats a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub enum ScriptFlag {
    /// Expand macros in it first.
    Expand = 1,
    /// Expand query formats in it first.
    Qformat = 2,
    /// Its failure fails the transaction.
    Critical = 4,
}

impl ScriptFlag {
    pub const NAMES: [(&str, Self); 3] = [
        ("expand", Self::Expand),
        ("qformat", Self::Qformat),
        ("critical", Self::Critical),
    ];
}

/// A script that a user wrote, after substitution.
#[derive(Clone, Debug)]
pub struct Script {
    pub interpreter: Interpreter,
    pub text: String,
    pub flags: Vec<ScriptFlag>,
    /// The file as it was typed.
    pub source: Arc<Source>,
}

impl Script {
    /// The line of a deb's script that stands for the generated steps.
    pub const MARKER: &str = "#DEBHELPER#";

    pub fn is_marker(line: &str) -> bool {
        line.trim().trim_start_matches(": ") == Self::MARKER
    }

    /// Whether only rpm itself can run it, so that it cannot be part of a generated script.
    pub fn stands_alone(&self) -> bool {
        self.interpreter.is_lua() || !self.flags.is_empty()
    }

    pub fn new(mut text: String, source: Arc<Source>) -> Result<Self> {
        if !text.ends_with('\n') {
            text.push('\n');
        }
        let wrong =
            |message: &str, help: &str| Error::new(message).at(source.at_line(1)).help(help);
        if text.contains('\0') {
            return Err(wrong(
                "a script cannot hold a NUL byte",
                "ship a compiled program as a file, and call it from a script",
            ));
        }
        let interpreter = match text.trim_start() {
            text if text.starts_with("#!") => Interpreter::of(text).ok_or_else(|| {
                wrong(
                    "the `#!` line must name a program by its absolute path",
                    "for example: #!/bin/sh",
                )
            })?,
            _ => Interpreter::sh(),
        };
        Ok(Self {
            interpreter,
            text,
            flags: Vec::new(),
            source,
        })
    }
}
