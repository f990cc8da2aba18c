//! What the readers find in a package, whoever made it.
//!
//! A package is input that may be damaged or hostile, so contents are streamed, and all that is
//! kept in memory has a limit.

mod contents;
mod decompress;
mod effects;
mod image;
mod limits;
mod managed;
mod programs;
mod tar;

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::{self, Read};

use camino::Utf8Path;
use serde::{Deserialize, Serialize};
use xship_base::error::Error;

pub use self::tar::each_in_tar;
pub use contents::{Contents, Found, is_unit};
pub use decompress::decompress;
pub use limits::Allowance;

use crate::model::RelationKind;

/// What a package says of itself, in its format's own spellings.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct Description {
    pub name: String,
    /// With epoch and revision.
    pub version: String,
    pub arch: String,
    pub license: Option<String>,
    /// The fields that are not relations.
    pub fields: BTreeMap<String, String>,
    pub relations: BTreeMap<RelationKind, Vec<String>>,
    /// The scripts, and the other files that instruct the package manager, by name.
    pub scripts: BTreeMap<String, ScriptText>,
    pub conffiles: BTreeMap<String, Conffile>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct ScriptText {
    /// Where the format names it apart from the text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub interpreter: Option<String>,
    pub text: String,
}

/// What an upgrade does with a conffile that the administrator has edited.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Conffile {
    Kept,
    /// The edited file is set aside under another name.
    Replaced,
}

impl Display for Conffile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Kept => "conffile",
            Self::Replaced => "conffile without noreplace",
        })
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Member {
    /// Absolute, with no `.`, `..` or final slash.
    pub path: String,
    #[serde(flatten)]
    pub kind: MemberKind,
    /// The permissions, with the setuid, setgid and sticky bits.
    #[serde(serialize_with = "octal", deserialize_with = "from_octal")]
    pub mode: u32,
    /// A name, or a number where the archive has no name.
    pub owner: String,
    pub group: String,
    /// The length of the content. Only a file has one.
    pub size: u64,
    /// In setcap's notation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub caps: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case", tag = "type", content = "target")]
pub enum MemberKind {
    File,
    Folder,
    Link(String),
    /// Another name for an earlier member, whose path this is.
    HardLink(String),
    /// A path that the package owns but does not ship.
    Ghost,
    /// A device, a pipe or a socket.
    Special,
}

impl MemberKind {
    pub fn name(&self) -> &'static str {
        match self {
            Self::File => "file",
            Self::Folder => "folder",
            Self::Link(_) => "link",
            Self::HardLink(_) => "hard link",
            Self::Ghost => "ghost",
            Self::Special => "special",
        }
    }
}

/// Is given each member with its content, of which it may read as much as it likes.
pub type Visit<'a> = &'a mut dyn FnMut(Member, &mut dyn Read) -> io::Result<()>;

fn octal<S: serde::Serializer>(mode: &u32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{mode:04o}"))
}

fn from_octal<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u32, D::Error> {
    u32::from_str_radix(&String::deserialize(deserializer)?, 8).map_err(serde::de::Error::custom)
}

/// A member's name as [`Member::path`] has it. The archive's own top becomes the empty string.
pub fn member_path(name: &str) -> io::Result<String> {
    let mut path = String::with_capacity(name.len() + 1);
    for part in name.split('/').filter(|part| !matches!(*part, "" | ".")) {
        if part == ".." {
            let name = name.escape_debug();
            return Err(damaged(format!("`{name}` leads out of the package")));
        }
        path.extend(["/", part]);
    }
    Ok(path)
}

/// Hands over a member whose content is next in `stream`, and reads past what is left of it.
pub(crate) fn deliver(member: Member, stream: &mut dyn Read, visit: Visit) -> io::Result<()> {
    let mut content = stream.take(member.size);
    visit(member, &mut content)?;
    io::copy(&mut content, &mut io::sink())?;
    if content.limit() > 0 {
        return Err(cut_short());
    }
    Ok(())
}

pub(crate) fn damaged(why: impl Into<String>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, why.into())
}

pub(crate) fn cut_short() -> io::Error {
    damaged("it is cut short")
}

/// The error for a file that a reader gave up on. `what` is such as `a deb`.
pub fn unreadable(path: &Utf8Path, what: &str, cause: io::Error) -> Error {
    let is_the_files = cause.raw_os_error().is_none();
    let cause = if cause.kind() == io::ErrorKind::UnexpectedEof {
        cut_short()
    } else {
        cause
    };
    // Libraries quote the bytes that they could not read.
    let why: String = cause.to_string().chars().take(300).collect();
    let why = why.replace(char::is_control, "?");
    let error = Error::new(format!("cannot read {path} as {what}: {why}"));
    if is_the_files {
        error.help("fetch or build it again")
    } else {
        error
    }
}
