//! A digest of what a tar stream holds, by which a rebuild is told from a change.
//!
//! A package with a version of its own is built again at every commit. That changes its dates and
//! its copy of the workspace's changelog, so the digest leaves those out.

use std::io::{self, Read, Write};

use xship_base::digest::Hashing;

pub fn add_to_digest(tar: impl Read, digest: &mut impl Write) -> io::Result<()> {
    for entry in tar::Archive::new(tar).entries()? {
        let mut entry = entry?;
        let path = String::from_utf8_lossy(&entry.path_bytes()).into_owned();
        let document = path.strip_prefix("./usr/share/doc/");
        let document = document.and_then(|rest| Some(rest.split_once('/')?.1));
        if path == "./md5sums" || matches!(document, Some("changelog.gz" | "changelog.Debian.gz")) {
            continue;
        }
        let header = entry.header();
        let (mode, uid, gid) = (header.mode()?, header.uid()?, header.gid()?);
        let kind = header.entry_type().as_byte();
        writeln!(digest, "{path} {kind} {mode} {uid} {gid}")?;
        let target = entry.link_name_bytes();
        for name in [
            header.username_bytes(),
            header.groupname_bytes(),
            target.as_deref(),
        ] {
            writeln!(digest, "{}", hex::encode(name.unwrap_or_default()))?;
        }
        for attribute in entry.pax_extensions()?.into_iter().flatten() {
            let attribute = attribute?;
            let pair = [attribute.key_bytes(), attribute.value_bytes()].map(hex::encode);
            writeln!(digest, "{}", pair.join("="))?;
        }
        let mut body = Hashing::new(io::sink());
        if path == "./control" || document == Some("copyright") {
            let mut bytes = Vec::new();
            entry.read_to_end(&mut bytes)?;
            for line in bytes.split_inclusive(|byte| *byte == b'\n') {
                body.write_all(&lasting_part(line))?;
            }
        } else {
            io::copy(&mut entry, &mut body)?;
        }
        writeln!(digest, "{}", body.finish()?.0)?;
    }
    Ok(())
}

/// The installed size grows with the changelog, and the default notice has the commit's year.
fn lasting_part(line: &[u8]) -> Vec<u8> {
    let varies = line.starts_with(b"Installed-Size: ") || line.starts_with(b"Copyright: ");
    let mut bytes = line.to_vec();
    if varies {
        let value = bytes.iter().position(|byte| *byte == b' ').unwrap_or(0) + 1;
        let digits = bytes[value..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit());
        bytes.drain(value..value + digits.count());
    }
    bytes
}
