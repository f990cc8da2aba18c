//! Refuses a folder or a channel in which the repository's clients would not find new packages.

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Result};
use xship_package::formats::MANAGERS;

use super::address::Channel;
use super::index::ChannelIndex;

/// In shorter names, such as `beta` and `zeta`, one letter is often the whole difference.
const SHORTEST_MISTYPED: usize = 5;

/// Resolves the links in the part of a path that exists.
pub fn resolve(top: &Utf8Path) -> Utf8PathBuf {
    let resolved = top.ancestors().find_map(|above| {
        let mut path = above.canonicalize_utf8().ok()?;
        path.extend(top.strip_prefix(above).ok()?);
        Some(path)
    });
    resolved.unwrap_or_else(|| top.to_owned())
}

pub fn check_folder(top: &Utf8Path, out: &Utf8Path) -> Result<()> {
    if top == resolve(out) {
        return Err(Error::new("--to names the output folder itself")
            .help("give the repository a folder of its own"));
    }
    let parts = top.ancestors();
    let parts = parts.filter(|part| matches!(part.file_name(), Some("apt" | "rpm")));
    let mut outer = parts.filter_map(Utf8Path::parent);
    match outer.find(|outer| ChannelIndex::read_all(outer).is_ok_and(|all| !all.is_empty())) {
        Some(outer) => Err(Error::new(format!(
            "{top} is a part of the repository {outer}, whose clients would not see the packages"
        ))
        .help(format!("pass --to {outer}"))),
        None => Ok(()),
    }
}

/// Whether the clients of `stable` read this channel, under that name or through a link.
pub fn is_stable(top: &Utf8Path, channel: &Channel) -> bool {
    let stable = Channel::default_for(false);
    MANAGERS.into_iter().any(|manager| {
        let channels = top.join(manager.channels_folder());
        let [own, stable] = [channel, &stable].map(|it| resolve(&channels.join(it.as_str())));
        own == stable
    })
}

pub fn check_channel(top: &Utf8Path, indexes: &[ChannelIndex], channel: &Channel) -> Result<()> {
    let folders =
        MANAGERS.map(|manager| top.join(manager.channels_folder()).join(channel.as_str()));
    // Writing through another name would replace the index of the channel that it stands for.
    if let Some(link) = folders.iter().find(|folder| folder.is_symlink()) {
        return Err(Error::new(format!("{link} is a link to another channel"))
            .help("name that one with --channel"));
    }
    let usual = [false, true].map(Channel::default_for);
    if usual.contains(channel) || folders.iter().any(|folder| folder.exists()) {
        return Ok(());
    }
    let mut known = indexes.iter().map(|index| &index.channel).chain(&usual);
    match known.find(|known| is_mistyped(channel.as_str(), known.as_str())) {
        Some(near) => Err(Error::new(format!(
            "{top} has no channel {channel}, and the name is one letter from {near}"
        ))
        .help(format!(
            "did you mean {near}? To start a new channel, run `mkdir -p {}`",
            folders[0]
        ))),
        None => Ok(()),
    }
}

/// Channels that differ in a number, as `centos8` and `centos9` do, are meant to differ.
fn is_mistyped(typed: &str, known: &str) -> bool {
    let [typed, known] = [typed, known].map(|name| name.replace(char::is_numeric, ""));
    typed.len() >= SHORTEST_MISTYPED && strsim::osa_distance(&typed, &known) == 1
}
