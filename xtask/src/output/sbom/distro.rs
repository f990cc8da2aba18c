//! The distro's packages in a bill of materials.

use serde_json::{Value, json};
use xship_base::error::Result;
use xship_build::distro::Unpacked;
use xship_package::apt::Stanza;
use xship_project::config::distro_lock::System;

/// Its package URL, and the component without its hashes. `encode` escapes a part of a URL.
pub fn component(
    package: &Unpacked,
    system: &System,
    encode: fn(&str) -> String,
) -> Result<(String, Value)> {
    let control = package.text("control")?;
    let fields = Stanza(&control);
    let (name, version) = (&package.name, &package.locked.version);
    let vendor = if system.id.is_empty() {
        "debian"
    } else {
        &system.id
    };
    let [in_url, at, arch] = [name, version, fields.get("Architecture")].map(encode);
    let mut purl = format!("pkg:deb/{vendor}/{in_url}@{at}?arch={arch}");
    if !system.version.is_empty() {
        purl.push_str(&format!("&distro={vendor}-{}", system.version));
    }
    // Security advisories name the source package.
    let (source, _) = fields.source();
    if source != name {
        purl.push_str(&format!("&upstream={}", encode(source)));
    }
    let value = json!({ "type": "library", "name": name, "version": version, "purl": purl });
    Ok((purl, value))
}
