//! Checks the assets' files for braces and for ignore rules, which affect the converted config.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use camino::{Utf8Path, Utf8PathBuf};
use regex::bytes::Regex;
use xship_base::error::{Error, Problems, Result};
use xship_base::files::{self, TEXT_LIMIT};
use xship_base::git::Git;

/// Whether a file holds something like `{{ name }}`, which the two tools ship as it is.
pub fn has_braces(path: &Utf8Path) -> bool {
    static VARIABLE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(?-u)\{\{\s*[\w.-]+\s*\}\}").expect("valid"));
    let is_small = |file: std::fs::Metadata| file.is_file() && file.len() <= TEXT_LIMIT;
    path.metadata().is_ok_and(is_small)
        && std::fs::read(path).is_ok_and(|bytes| VARIABLE.is_match(&bytes))
}

/// Refuses the files of a glob that git ignores, unless it ignores the glob's own folder.
pub fn refuse_ignored(root: &Utf8Path, base: &Utf8Path, found: &[&Utf8PathBuf]) -> Result<()> {
    let Some(git) = Git::discover(base) else {
        return Ok(());
    };
    if git.read(["check-ignore", "."]).is_ok() {
        return Ok(());
    }
    let ignored = git.read([
        "ls-files",
        "-z",
        "--others",
        "--ignored",
        "--exclude-standard",
    ])?;
    let ignored: BTreeSet<Utf8PathBuf> = ignored.split('\0').map(|name| base.join(name)).collect();
    let mut problems = Problems::default();
    for path in found.iter().filter(|path| ignored.contains(**path)) {
        let name = files::display(root, path);
        problems.push(
            Error::new(format!("this glob would ship {name}, which git ignores"))
                .help("narrow the glob, and give the file a line of its own if it is to ship"),
        );
    }
    problems.finish()
}
