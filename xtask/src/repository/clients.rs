//! The files that point apt and dnf at a channel.

use xship_package::index::Channel;

use super::address::Url;
use super::catalogue::Settings;
use super::index::ChannelIndex;

/// Each file's name at the top of the repository, and its text.
pub fn files(index: &ChannelIndex, settings: &Settings, url: &Url) -> Vec<(String, String)> {
    let key = settings.key.as_ref().map(|key| key.public.as_str());
    let mut files = index.manager.client_files(&Channel {
        repository: &settings.name,
        name: index.channel.as_str(),
        url: &url.to_string(),
        key,
    });
    files.extend(key.map(|key| (format!("{}.asc", settings.name), key.to_owned())));
    files
}
