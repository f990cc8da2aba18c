//! No maintainer script runs in an image. This does the usual work of some, and names the others.

use xship_base::error::Result;
use xship_package::model::Entry;

use super::accounts::Accounts;
use super::overlay::Overlay;
use crate::distro::Unpacked;

const BUNDLE: &str = "/etc/ssl/certs/ca-certificates.crt";
/// Where OpenSSL looks when a program names no file.
const OPENSSL_BUNDLE: &str = "/usr/lib/ssl/cert.pem";
/// Their scripts serve upgrades or a running system, or their work is done here.
const NEED_NO_SCRIPT: [&str; 10] = [
    "ca-certificates",
    "debconf",
    "libc6",
    "libgcc-s1",
    "libssl1.1",
    "libssl3",
    "libssl3t64",
    "libstdc++6",
    "openssl",
    "tzdata",
];

/// The packages whose scripts may do something that the image then lacks.
pub fn unrun(packages: &[&Unpacked]) -> Result<Vec<String>> {
    let mut names = Vec::new();
    for package in packages
        .iter()
        .filter(|it| !NEED_NO_SCRIPT.contains(&&*it.name))
    {
        if !(package.text("preinst")? + &package.text("postinst")?).is_empty() {
            names.push(package.name.clone());
        }
    }
    Ok(names)
}

pub fn stand_in(packages: &[&Unpacked], overlay: &mut Overlay, accounts: &Accounts) -> Result<()> {
    let mut links = Vec::new();
    for package in packages {
        links.extend(alternatives(&package.text("postinst")?));
    }
    links.sort_by_key(|(priority, ..)| std::cmp::Reverse(*priority));
    if packages.iter().any(|it| it.name == "ca-certificates") {
        let tree = &overlay.tree;
        let is_authority =
            |path: &&str| path.starts_with("/usr/share/ca-certificates/") && path.ends_with(".crt");
        let texts = tree
            .paths()
            .filter(is_authority)
            .map(|path| tree.text(path));
        let bundle: String = texts.map(|text| format!("{}\n", text.trim_end())).collect();
        if !bundle.is_empty() {
            overlay.write(BUNDLE, bundle)?;
            links.push((0, OPENSSL_BUNDLE.to_owned(), BUNDLE.to_owned()));
        }
    }
    for (_, link, target) in links {
        if let Ok(path) = link.parse()
            && overlay.tree.find(&link).is_none()
            && overlay.tree.find(&target).is_some()
        {
            overlay.install(Entry::link(path, target), accounts)?;
        }
    }
    Ok(())
}

/// The priority, link and target of each alternative that a script installs by plain words.
fn alternatives(script: &str) -> Vec<(i64, String, String)> {
    let mut found = Vec::new();
    let script = script.replace("\\\n", " ");
    for line in script
        .lines()
        .filter(|it| it.contains("update-alternatives"))
    {
        let words = shlex::split(line).unwrap_or_default();
        let install = words.windows(5).find(|words| words[0] == "--install");
        let Some(Ok(priority)) = install.map(|words| words[4].trim_end_matches(';').parse()) else {
            continue;
        };
        for words in words.windows(4) {
            if ["--install", "--slave"].contains(&&*words[0]) && !words[1].contains('$') {
                found.push((priority, words[1].clone(), words[3].clone()));
            }
        }
    }
    found
}
