//! The folder `repodata` of a dnf repository, as createrepo_c lays it out.

use rayon::prelude::*;
use xship_base::digest::hash_bytes;
use xship_base::error::Result;
use xship_sign::Signer;

use crate::index::{Channel, Files, Heading, Listing, gzip};

pub const FOLDER: &str = "repodata";
const SIGNATURE: &str = "repomd.xml.asc";

/// Each file's kind, its root element, and the end of its namespace.
pub const PARTS: [(&str, &str, &str); 3] = [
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

pub fn client_files(channel: &Channel) -> Vec<(String, String)> {
    let Channel {
        repository,
        name,
        url,
        key,
    } = channel;
    let checks = match key {
        Some(_) => format!("gpgcheck=1\nrepo_gpgcheck=1\ngpgkey={url}/{repository}.asc\n"),
        None => "gpgcheck=0\nrepo_gpgcheck=0\n".to_owned(),
    };
    let text = format!(
        "[{repository}-{name}]\nname={repository} ({name})\nbaseurl={url}/rpm/{name}\nenabled=1\n\
         metadata_expire=6h\n{checks}"
    );
    vec![(format!("{repository}-{name}.repo"), text)]
}
