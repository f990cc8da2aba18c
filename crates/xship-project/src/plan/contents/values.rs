//! The values in an entry of `bins` or `files`: where it goes, and with what permissions.

use xship_base::error::{Error, Result};
use xship_package::model::{Access, Account, Entry, InstallPath, Kind, Mode};

use crate::config::Text;
use crate::plan::artifact::Origin;
use crate::plan::scope::Scope;

/// The keys that set permissions, as far as they were given.
#[derive(Default)]
pub struct Grant {
    mode: Option<Mode>,
    owner: Option<Account>,
    group: Option<Account>,
    caps: Option<Box<str>>,
}

impl Grant {
    pub fn read(scope: &Scope, [mode, owner, group, caps]: [&Option<Text>; 4]) -> Self {
        let caps = caps
            .as_ref()
            .and_then(|text| scope.parse(text, capabilities));
        Self {
            mode: scope.optional(mode),
            owner: scope.optional(owner),
            group: scope.optional(group),
            caps,
        }
    }

    pub fn access(&self, default: Mode) -> Access {
        Access {
            mode: self.mode.unwrap_or(default),
            owner: self.owner.clone().unwrap_or(Account::ROOT),
            group: self.group.clone().unwrap_or(Account::ROOT),
            caps: self.caps.clone(),
        }
    }
}

fn capabilities(text: &str) -> Result<Box<str>> {
    let text = text
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .to_ascii_lowercase()
        // `=+ep` clears the sets and then raises two, which is what `=ep` does.
        .replace("=+", "=");
    match text.parse::<rpm::FileCaps>() {
        Ok(_) => Ok(text.into()),
        Err(error) => Err(
            Error::new(format!("`{text}` are not capabilities: {error}"))
                .help("write them as setcap does: \"cap_net_bind_service=ep\""),
        ),
    }
}

/// Where one file goes: to `dst`, or into it if it ends in a slash.
pub fn destination(dst: &str, name: &str) -> Result<InstallPath> {
    if dst.ends_with('/') {
        dst.parse::<InstallPath>()?.join(name)
    } else {
        file_path(dst)
    }
}

pub fn file_path(text: &str) -> Result<InstallPath> {
    let path: InstallPath = text.parse()?;
    if path.is_system_folder() {
        return Err(
            Error::new(format!("{path} is one of the system's folders")).help(format!(
                "to install into it, write `{path}/`, or name the file"
            )),
        );
    }
    Ok(path)
}

pub fn folder(text: &str, access: Access) -> Result<Entry<Origin>> {
    let path: InstallPath = text.parse()?;
    if path.is_shared_folder() && access != Access::root(Mode::EXECUTABLE) {
        return Err(Error::new(format!(
            "{path} belongs to the system, and keeps its permissions"
        ))
        .help("give the package a folder of its own inside it"));
    }
    Ok(Entry {
        path,
        kind: Kind::Folder,
        access,
    })
}

pub fn link_target(text: &str) -> Result<String> {
    if text.is_empty() || text.len() > 4000 || text.contains(char::is_control) {
        return Err(
            Error::new(format!("a link cannot point to `{}`", text.escape_debug()))
                .help("name a path, with no control characters"),
        );
    }
    Ok(text.to_owned())
}
