//! Tells a resolved conflict from one that has only been saved.

use std::collections::HashSet;
use std::fs;

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::{Error, Problems, Result, Source};
use xship_base::pattern;
use xship_changes::Oid;

use super::step::Step;
use crate::checkout::Checkout;

pub fn unmerged(tree: &Checkout) -> Result<Vec<Utf8PathBuf>> {
    let listed = tree.git(["diff-files", "-z", "--name-only", "--diff-filter=U"]);
    let mut paths = listed.paths()?;
    paths.dedup();
    Ok(paths)
}

/// Those of the files that hold conflict markers.
pub fn marked(
    tree: &Checkout,
    step: &Step,
    head: &Oid,
    paths: &[Utf8PathBuf],
) -> Result<Vec<Utf8PathBuf>> {
    let mut marked = Vec::new();
    for path in paths {
        marked.extend(leftover(tree, step, head, path)?.map(|_| path.clone()));
    }
    Ok(marked)
}

/// Stages the user's resolution on top of `head`, or says what is still open.
pub fn accept(
    tree: &Checkout,
    step: &Step,
    head: &Oid,
    conflicts: &[Utf8PathBuf],
    marked: &[Utf8PathBuf],
) -> Result<()> {
    let mut problems = Problems::default();
    for path in conflicts {
        if let Some(error) = leftover(tree, step, head, path)? {
            problems.push(error.help(format!("resolve it in {}", tree.top)));
        }
    }
    // A deleted or a binary file looks the same whether or not anyone has decided about it.
    for path in unmerged(tree)?.iter().filter(|path| !marked.contains(path)) {
        let help = format!("settle it with `git add` or `git rm` in {}", tree.top);
        problems.push(Error::new(format!("{path} is still in conflict")).help(help));
    }
    // The commit would not build without a new module or crate.
    let untracked = tree
        .git(["ls-files", "-z", "--others", "--exclude-standard"])
        .paths()?;
    for path in untracked {
        let is_source = path.extension() == Some("rs") || path.file_name() == Some("Cargo.toml");
        if is_source || conflicts.contains(&path) {
            let help = format!("`git add` it, or delete it, in {}", tree.top);
            problems.push(Error::new(format!("{path} would be left out of the commit")).help(help));
        }
    }
    problems.finish()?;
    tree.git(["add", "--update"]).run()?;
    // Commits that the user has made are folded into one that records the origin.
    tree.git(["reset", "-q", "--soft", head]).run()
}

/// The first marker in a file. A line that either side has too, such as an underline, is none.
fn leftover(tree: &Checkout, step: &Step, head: &Oid, path: &Utf8Path) -> Result<Option<Error>> {
    let Ok(bytes) = fs::read(tree.top.join(path)) else {
        return Ok(None);
    };
    let text = String::from_utf8_lossy(&bytes);
    let sides = [tree.file_at(head, path)?, tree.file_at(&step.commit, path)?];
    let known: HashSet<&str> = sides
        .iter()
        .flatten()
        .flat_map(|side| side.lines())
        .collect();
    let marker = pattern!(r"^(?:(?:<{7,}|>{7,}|\|{7,})(?: |$)|={7}$)");
    let line = text
        .lines()
        .position(|line| marker.is_match(line) && !known.contains(line));
    Ok(line.map(|line| {
        let source = Source::new(tree.top.join(path).as_str(), &*text);
        Error::new(format!("{path} still has conflict markers")).at(source.at_line(line + 1))
    }))
}
