//! The folder `repodata` of a dnf repository, as createrepo_c lays it out.

use rayon::prelude::*;
use xship_base::digest::hash_bytes;
use xship_base::error::Result;

pub use super::rpm_listing::list;

use super::{Files, Heading, Listing, gzip};
use crate::sign::Signer;

pub const FOLDER: &str = "repodata";
pub(super) const SIGNATURE: &str = "repomd.xml.asc";

/// Each file's kind, its root element, and the end of its namespace.
pub(super) const PARTS: [(&str, &str, &str); 3] = [
    ("primary", "metadata", "common"),
    ("filelists", "filelists", "filelists"),
    ("other", "otherdata", "other"),
];

fn opening(root: &str, namespace: &str) -> String {
    const NAMESPACES: &str = "http://linux.duke.edu/metadata";
    format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n\
         <{root} xmlns=\"{NAMESPACES}/{namespace}\" xmlns:rpm=\"{NAMESPACES}/rpm\""
    )
}

pub fn index(heading: &Heading, listings: &[Listing], signer: Option<&Signer>) -> Result<Files> {
    let time = heading.time;
    let part = |&(kind, root, namespace): &(&str, &str, &str)| {
        let entries: String = listings.iter().map(|it| it.entry(kind)).collect();
        let (opening, count) = (opening(root, namespace), listings.len());
        let text = format!("{opening} packages=\"{count}\">\n{entries}</{root}>\n");
        let bytes = gzip(&text);
        let sha256 = hash_bytes(&bytes);
        let name = format!("{sha256}-{kind}.xml.gz");
        let record = format!(
            r#"<data type="{kind}">
  <checksum type="sha256">{sha256}</checksum>
  <open-checksum type="sha256">{}</open-checksum>
  <location href="{FOLDER}/{name}"/>
  <timestamp>{time}</timestamp>
  <size>{}</size>
  <open-size>{}</open-size>
</data>
"#,
            hash_bytes(text.as_bytes()),
            bytes.len(),
            text.len(),
        );
        ((name, bytes), record)
    };
    let (mut files, records): (Files, String) = PARTS.par_iter().map(part).unzip();
    let opening = opening("repomd", "repo");
    let repomd = format!("{opening}>\n<revision>{time}</revision>\n{records}</repomd>\n");
    if let Some(signer) = signer {
        let signature = signer.sign_armored(repomd.as_bytes())?;
        files.push((SIGNATURE.into(), signature.into()));
    }
    files.push(("repomd.xml".into(), repomd.into()));
    Ok(files)
}
