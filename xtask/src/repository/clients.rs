//! The files that point apt and dnf at a channel.

use xship_package::formats::index::apt::COMPONENT;

use super::address::Url;
use super::index::{ChannelIndex, Manager, Settings};

/// Each file's name at the top of the repository, and its text.
pub fn files(index: &ChannelIndex, settings: &Settings, url: &Url) -> Vec<(String, String)> {
    let (name, channel) = (&settings.name, &index.channel);
    let (id, base) = (
        format!("{name}-{channel}"),
        format!("{url}/{}", index.base()),
    );
    let key_file = format!("{name}.asc");
    let key = settings.key.as_ref().map(|key| &key.public);
    let mut files = match index.manager {
        Manager::Apt => {
            let (field, option) = match key {
                Some(key) => (
                    format!("Signed-By:\n{}", folded(key)),
                    format!("signed-by=/etc/apt/keyrings/{key_file}"),
                ),
                None => ("Trusted: yes\n".to_owned(), "trusted=yes".to_owned()),
            };
            let sources = format!(
                "Types: deb\nURIs: {base}\nSuites: {channel}\nComponents: {COMPONENT}\n{field}"
            );
            let list = format!("deb [{option}] {base} {channel} {COMPONENT}\n");
            vec![
                (format!("{id}.sources"), sources),
                (format!("{id}.list"), list),
            ]
        }
        Manager::Dnf => {
            let checks = match key {
                Some(_) => format!("gpgcheck=1\nrepo_gpgcheck=1\ngpgkey={url}/{key_file}\n"),
                None => "gpgcheck=0\nrepo_gpgcheck=0\n".to_owned(),
            };
            let text = format!(
                "[{id}]\nname={name} ({channel})\nbaseurl={base}\nenabled=1\n\
                 metadata_expire=6h\n{checks}"
            );
            vec![(format!("{id}.repo"), text)]
        }
    };
    files.extend(key.map(|key| (key_file, key.clone())));
    files
}

/// Indents text as the continuation lines of a deb822 field.
fn folded(text: &str) -> String {
    text.lines()
        .map(|line| format!(" {}\n", if line.is_empty() { "." } else { line }))
        .collect()
}
