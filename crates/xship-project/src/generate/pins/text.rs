//! Reads the files in which pins are looked for.

use std::io::Read;
use std::sync::Arc;

use camino::Utf8Path;
use xship_base::error::{Context, Error, Result, Source};
use xship_base::files::{self, TEXT_LIMIT};

use crate::config::pins::Pins;

/// A file's bytes, in whatever encoding; none, if it is binary.
pub struct Searchable {
    pub bytes: Vec<u8>,
    /// If so, `bytes` lack the zeros, which lets ASCII text be found but not written back.
    pub is_utf16: bool,
}

pub fn read(root: &Utf8Path, path: &Utf8Path) -> Result<Searchable> {
    let mut bytes = Vec::new();
    std::fs::File::open(root.join(path))
        .and_then(|file| file.take(TEXT_LIMIT + 1).read_to_end(&mut bytes))
        .context(|| format!("cannot read {path}"))?;
    let is_utf16 = bytes.starts_with(b"\xff\xfe") || bytes.starts_with(b"\xfe\xff");
    if is_utf16 {
        bytes.retain(|&byte| byte != 0);
    } else if bytes.contains(&0) {
        bytes.clear();
    }
    if bytes.len() as u64 > TEXT_LIMIT {
        return Err(Error::new(format!(
            "{path} is over the limit of {} MiB",
            TEXT_LIMIT >> 20
        ))
        .help(format!("narrow the path in {} that names it", Pins::PATH)));
    }
    Ok(Searchable { bytes, is_utf16 })
}

/// The file as errors quote it, with one `?` for each stray byte so that offsets hold.
pub fn as_source(path: &Utf8Path, bytes: &[u8]) -> Arc<Source> {
    let chunks = bytes.utf8_chunks();
    let text = chunks.map(|chunk| chunk.valid().to_owned() + &"?".repeat(chunk.invalid().len()));
    Source::new(path.as_str(), files::mend_cr_line_ends(text.collect()))
}
