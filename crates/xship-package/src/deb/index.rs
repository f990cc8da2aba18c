//! One suite of an apt repository: the folder `dists/<channel>`.

use xship_base::digest::hash_bytes;
use xship_base::error::Result;
use xship_base::time::format_time;
use xship_sign::Signer;

use crate::index::{Channel, Files, Heading, Listing, gzip};
use crate::model::Arch;

const COMPONENT: &str = "main";
pub const PACKAGES: &str = "Packages";
/// Debian's other architectures. apt complains at each update unless Release names every one that
/// the client has added, and takes one that is named but has no list for empty.
const OTHER_ARCHES: &str = "alpha arc armel hppa ia64 loong64 m68k mips mips64el mipsel \
                            powerpc ppc64 sh4 sparc64 x32 amd64v3";

pub fn index(heading: &Heading, listings: &[Listing], signer: Option<&Signer>) -> Result<Files> {
    // Every architecture has a list, if an empty one, so that no client is told that it lacks
    // support.
    let own = Arch::ALL.into_iter().filter(|arch| *arch != Arch::Armv6);
    let arches: Vec<_> = ["all"]
        .into_iter()
        .chain(own.map(|it| it.row().deb))
        .collect();
    let (mut files, mut sums) = (Files::new(), String::new());
    for arch in &arches {
        let folder = format!("{COMPONENT}/binary-{arch}");
        let text: String = listings
            .iter()
            .filter(|listing| listing.arch == *arch)
            .map(|listing| listing.entry(PACKAGES))
            .collect();
        for (suffix, bytes) in [(".gz", gzip(&text)), ("", text.into_bytes())] {
            let (path, sha256) = (format!("{folder}/{PACKAGES}{suffix}"), hash_bytes(&bytes));
            sums += &format!(" {sha256} {} {path}\n", bytes.len());
            files.push((format!("{folder}/by-hash/SHA256/{sha256}"), bytes.clone()));
            files.push((path, bytes));
        }
    }
    let Heading {
        name,
        channel,
        time,
    } = heading;
    let release = format!(
        "Origin: {name}\nLabel: {name}\nSuite: {channel}\nCodename: {channel}\nDate: {}\n\
         Acquire-By-Hash: yes\nArchitectures: {} {OTHER_ARCHES}\n\
         Components: {COMPONENT}\nSHA256:\n{sums}",
        format_time((*time).into(), "%a, %d %b %Y %T UTC"),
        arches.join(" "),
    );
    if let Some(signer) = signer {
        files.push(("InRelease".into(), signer.sign_inline(&release)?.into()));
        let signature = signer.sign_armored(release.as_bytes())?;
        files.push(("Release.gpg".into(), signature.into()));
    }
    files.push(("Release".into(), release.into()));
    Ok(files)
}

pub fn client_files(channel: &Channel) -> Vec<(String, String)> {
    let Channel {
        repository,
        name,
        url,
        key,
    } = channel;
    let (field, option) = match key {
        Some(key) => {
            let line = |line: &str| format!(" {}\n", if line.is_empty() { "." } else { line });
            (
                format!("Signed-By:\n{}", key.lines().map(line).collect::<String>()),
                format!("signed-by=/etc/apt/keyrings/{repository}.asc"),
            )
        }
        None => ("Trusted: yes\n".to_owned(), "trusted=yes".to_owned()),
    };
    let sources =
        format!("Types: deb\nURIs: {url}/apt\nSuites: {name}\nComponents: {COMPONENT}\n{field}");
    let list = format!("deb [{option}] {url}/apt {name} {COMPONENT}\n");
    vec![
        (format!("{repository}-{name}.sources"), sources),
        (format!("{repository}-{name}.list"), list),
    ]
}
