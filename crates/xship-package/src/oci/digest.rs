//! A digest of what an image holds, which a rebuild at a later commit does not change.

use std::io::{self, Write};

use flate2::read::GzDecoder;
use xship_base::digest::Hashing;

use super::Image;
use super::config::STANDARD;
use crate::archive::add_to_digest;

pub fn contents_digest(image: &Image) -> io::Result<String> {
    let mut digest = Hashing::new(io::sink());
    let config = image.config()?;
    let mut process = serde_json::to_value(&config.config)?;
    if let Some(labels) = process.get_mut("Labels").and_then(|it| it.as_object_mut()) {
        for label in ["created", "revision"] {
            labels.remove(&format!("{STANDARD}{label}"));
        }
    }
    let mut base = config.rootfs.diff_ids.unwrap_or_default();
    base.pop();
    writeln!(digest, "{process} {}", base.join(" "))?;
    match image.layers.last() {
        Some(own) if own.descriptor.media_type.ends_with("gzip") => {
            add_to_digest(GzDecoder::new(own.reader()?), &mut digest)?;
        }
        // Another tool made this image, so it can only differ.
        other => writeln!(digest, "{}", other.map_or("", |layer| layer.digest()))?,
    }
    digest.finish().map(|(sha256, _)| sha256)
}
