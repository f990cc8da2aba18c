//! Reading the files that people write, and replacing files whole.

use std::fs::{self, File, Permissions, TryLockError};
use std::io::{Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;

use camino::Utf8Path;
use tempfile::NamedTempFile;

use crate::error::{Context, Error, Result, Source};
use crate::report::Reporter;

/// The most that a config file, hook, unit or template may hold.
pub const TEXT_LIMIT: u64 = 16 << 20;

/// A file that is being written is named with these around six random letters and digits.
const PARTIAL_PREFIX: &str = ".xship-";
const PARTIAL_SUFFIX: &str = ".tmp";

/// Reads `root/path` as UTF-8 text, byte for byte.
pub fn read_exact_text(root: &Utf8Path, path: &Utf8Path, limit: u64) -> Result<String> {
    let name = display(root, path);
    let mut bytes = Vec::new();
    File::open(root.join(path))
        .and_then(|file| file.take(limit + 1).read_to_end(&mut bytes))
        .context(|| format!("cannot read {name}"))?;
    if bytes.len() as u64 > limit {
        return Err(
            Error::new(format!("{name} is over the limit of {} MiB", limit >> 20))
                .help("check that this is the file you meant, or split it"),
        );
    }
    String::from_utf8(bytes).map_err(|error| {
        let valid = &error.as_bytes()[..error.utf8_error().valid_up_to()];
        let line = valid.iter().filter(|&&byte| byte == b'\n').count() + 1;
        Error::new(format!("{name}:{line} is not UTF-8 text")).help("save the file as UTF-8")
    })
}

/// Reads `root/path`, drops its byte-order mark, and turns its line ends into LF.
pub fn read_source(root: &Utf8Path, path: &Utf8Path, limit: u64) -> Result<Arc<Source>> {
    let text = read_exact_text(root, path, limit)?;
    let text = text.trim_start_matches('\u{feff}').replace("\r\n", "\n");
    Ok(Source::new(display(root, path), mend_cr_line_ends(text)))
}

/// Turns each lone CR into LF, if that is how the text ends its lines. No offset changes.
///
/// A CR within a line of any other text stays, since a script may mean it.
pub fn mend_cr_line_ends(text: String) -> String {
    let lone = text.matches('\r').count() - text.matches("\r\n").count();
    let first_line = text.lines().next().unwrap_or_default();
    let ends_a_heading = first_line.starts_with(['#', '[']) && first_line.contains('\r');
    if lone <= text.matches('\n').count() && !ends_a_heading {
        return text;
    }
    let lines: Vec<_> = text
        .split("\r\n")
        .map(|it| it.replace('\r', "\n"))
        .collect();
    lines.join("\r\n")
}

/// Formats a path for a message. A path below `root` is shown relative to it.
pub fn display<'a>(root: &Utf8Path, path: &'a Utf8Path) -> &'a str {
    path.strip_prefix(root).unwrap_or(path).as_str()
}

pub fn create_dir(path: &Utf8Path) -> Result<()> {
    fs::create_dir_all(path).context(|| format!("cannot create {path}"))
}

/// Replaces a file by rename, so that a reader sees all of the old bytes or all of the new.
/// An existing file keeps its mode.
pub fn replace(path: &Utf8Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().unwrap_or(Utf8Path::new("."));
    create_dir(folder)?;
    let write = || -> std::io::Result<()> {
        write_partial(folder, path, bytes)?.persist(path)?;
        Ok(())
    };
    write().context(|| format!("cannot write {path}"))
}

/// A file in `folder` that is ready to be renamed to `path`, and is removed if dropped instead.
pub fn write_partial(
    folder: &Utf8Path,
    path: &Utf8Path,
    bytes: &[u8],
) -> std::io::Result<NamedTempFile> {
    let file = tempfile::Builder::new()
        .prefix(PARTIAL_PREFIX)
        .suffix(PARTIAL_SUFFIX)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    // The lock tells other runs that the file is no leftover. Not every file system has locks.
    let _ = file.as_file().try_lock();
    if let Ok(old) = fs::metadata(path)
        && old.is_file()
    {
        file.as_file().set_permissions(old.permissions())?;
    }
    file.as_file().write_all(bytes)?;
    Ok(file)
}

/// Whether [`write_partial`] could have made this name, which `.xship-config` could not.
pub fn is_partial(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.strip_prefix(PARTIAL_PREFIX).is_some_and(|rest| {
        let random = rest.strip_suffix(PARTIAL_SUFFIX).unwrap_or(rest);
        random.len() == 6
            && random.bytes().all(|byte| byte.is_ascii_alphanumeric())
            && !rest.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

/// Removes the file if it is a partial one that an interrupted run left. A failure does no harm.
pub fn remove_if_leftover(path: &Path) {
    let is_in_use = || {
        File::open(path).is_ok_and(|file| matches!(file.try_lock(), Err(TryLockError::WouldBlock)))
    };
    if is_partial(path) && (path.is_symlink() || path.is_file() && !is_in_use()) {
        let _ = fs::remove_file(path);
    }
}

/// Holds a folder against other runs until dropped. The system frees it if the process dies.
#[must_use]
pub struct FolderLock(#[expect(dead_code, reason = "held for its lock")] File);

impl FolderLock {
    pub fn acquire(folder: &Utf8Path, reporter: &dyn Reporter) -> Result<Self> {
        create_dir(folder)?;
        let handle = File::open(folder).context(|| format!("cannot open {folder}"))?;
        match handle.try_lock() {
            Ok(()) => Ok(()),
            Err(TryLockError::WouldBlock) => {
                reporter.status("Waiting", format!("for another run that is using {folder}"));
                handle.lock()
            }
            Err(TryLockError::Error(error)) => Err(error),
        }
        .context(|| format!("cannot lock {folder}"))?;
        Ok(Self(handle))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cr_is_a_line_end_only_in_a_text_that_uses_it_so() {
        for (text, expected) in [
            ("a\rb\r", "a\nb\n"),
            ("#!/bin/sh\rtrue\n", "#!/bin/sh\ntrue\n"),
            ("[Unit]\rA=1\r\n", "[Unit]\nA=1\r\n"),
            ("tr -d '\r'\n", "tr -d '\r'\n"),
        ] {
            assert_eq!(mend_cr_line_ends(text.to_owned()), expected);
        }
    }
}
