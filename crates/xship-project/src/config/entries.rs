//! The small tables inside a package's: binaries, files, users, services and scripts.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Text;

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Bin {
    /// Its path under target/release: `NAME`, `libNAME.so` or `examples/NAME`.
    pub name: Text,
    /// Its crate, where several have a binary of that name.
    #[serde(rename = "crate")]
    pub krate: Option<Text>,
    /// Where it goes; with a final slash, the folder. Default: /usr/bin/.
    pub dst: Option<Text>,
    /// Default: `0755`.
    pub mode: Option<Text>,
    /// Default: root.
    pub owner: Option<Text>,
    /// Default: root.
    pub group: Option<Text>,
    /// Capabilities, as `cap_net_bind_service=ep`.
    pub caps: Option<Text>,
    /// Only in these formats.
    pub formats: Option<Vec<Text>>,
}

impl From<Text> for Bin {
    fn from(name: Text) -> Self {
        Self {
            name,
            krate: None,
            dst: None,
            mode: None,
            owner: None,
            group: None,
            caps: None,
            formats: None,
        }
    }
}

/// One of: `src` and `dst`; `dir`; `link` and `to`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct File {
    /// A file, a tree or a glob, from the workspace's root.
    pub src: Option<Text>,
    /// Where it goes; with a final slash, the folder.
    pub dst: Option<Text>,
    /// Globs for what to leave out of a tree or glob. One with no slash matches a name at any
    /// depth.
    #[serde(default)]
    pub exclude: Vec<Text>,
    /// Where earlier releases installed this config file or tree, so that edits follow it; `""` if
    /// it is new.
    pub was: Option<Text>,
    /// A folder to create.
    pub dir: Option<Text>,
    /// A symbolic link to create.
    pub link: Option<Text>,
    /// What the link points to.
    pub to: Option<Text>,
    /// Default: `0755` or `0644`, by the source's execute bit.
    pub mode: Option<Text>,
    /// Default: root.
    pub owner: Option<Text>,
    /// Default: root.
    pub group: Option<Text>,
    /// Capabilities, as `cap_net_bind_service=ep`.
    pub caps: Option<Text>,
    /// Whether an administrator's edits survive upgrades. Default: true under /etc.
    pub config: Option<bool>,
    /// For a config file in an rpm, whether an edited one stays in place. Default: true.
    pub noreplace: Option<bool>,
    /// For a config file in an rpm, whether it may be deleted. Default: false.
    pub missingok: Option<bool>,
    /// Whether rpm takes it for documentation outside the usual folders too. Default: false.
    pub doc: Option<bool>,
    /// Whether to substitute in the content. It must be set for a file that holds a variable.
    pub template: Option<bool>,
    /// Whether ELF files are checked and their libraries depended on. Default: true; false suits
    /// firmware.
    #[serde(rename = "inspect-elf")]
    pub inspect_elf: Option<bool>,
    /// Only for these architectures.
    pub arches: Option<Vec<Text>>,
    /// Only in these formats.
    pub formats: Option<Vec<Text>>,
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct User {
    /// The user's name.
    pub name: Text,
    /// Default: any free system id.
    pub uid: Option<u32>,
    /// The main group, created if missing. Default: the user's name.
    pub group: Option<Text>,
    /// Further groups, created if missing.
    #[serde(default)]
    pub groups: Vec<Text>,
    /// The home folder. A `dir` entry creates it. Default: `/`.
    pub home: Option<Text>,
    /// Default: nologin.
    pub shell: Option<Text>,
    /// The user's full name.
    pub description: Option<Text>,
}

impl From<Text> for User {
    fn from(name: Text) -> Self {
        Self {
            name,
            uid: None,
            group: None,
            groups: Vec::new(),
            home: None,
            shell: None,
            description: None,
        }
    }
}

#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Service {
    /// The unit file or drop-in, from the workspace's root.
    pub unit: Text,
    /// The name to install it under. Default: the file's.
    pub name: Option<Text>,
    /// The unit that this .conf file amends. Default: X, for a file in a folder X.d.
    pub drop_in: Option<Text>,
    /// Whether to enable it when it is first installed. Default: true.
    pub enable: Option<bool>,
    /// Whether to start it then. Default: true, unless only a timer, socket or path starts it.
    pub start: Option<bool>,
    /// restart (the default); stop, to stop it before its files change and start it after; or none.
    pub on_upgrade: Option<Text>,
    /// For a template, the instances to enable and start.
    #[serde(default)]
    pub instances: Vec<Text>,
    /// Whether to substitute in the file. Default: true.
    pub template: Option<bool>,
}

impl From<Text> for Service {
    fn from(unit: Text) -> Self {
        Self {
            unit,
            name: None,
            drop_in: None,
            enable: None,
            start: None,
            on_upgrade: None,
            instances: Vec::new(),
            template: None,
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Hooks {
    /// Runs before the files are unpacked, after users are created.
    pub preinstall: Option<Text>,
    /// Runs after the files are unpacked, before services start.
    pub postinstall: Option<Text>,
    /// Runs on removal, before services stop.
    pub preremove: Option<Text>,
    /// Runs after removal, and again on purge.
    pub postremove: Option<Text>,
}

/// One of `src` and `text`.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OwnScript {
    /// The file, from the workspace's root.
    pub src: Option<Text>,
    /// The script itself.
    pub text: Option<Text>,
    /// Whether to substitute in the file. Default: true.
    pub template: Option<bool>,
    /// For an rpm, the program and its arguments, or `["<lua>"]`. Default: the `#!` line's.
    #[serde(default)]
    pub interpreter: Vec<Text>,
    /// For an rpm, any of expand, qformat and critical.
    #[serde(default)]
    pub flags: Vec<Text>,
}

impl From<Text> for OwnScript {
    fn from(src: Text) -> Self {
        Self {
            src: Some(src),
            text: None,
            template: None,
            interpreter: Vec::new(),
            flags: Vec::new(),
        }
    }
}
