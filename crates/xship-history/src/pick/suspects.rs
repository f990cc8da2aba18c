//! The earlier commits that may be why a pick conflicts.

use std::ops::RangeInclusive;
use std::time::Instant;

use xship_base::error::Result;
use xship_base::pattern;
use xship_base::process::Call;
use xship_changes::Oid;

use super::unmerged::{Blob, Unmerged};
use crate::checkout::Checkout;

/// A commit that does not apply, with the files that stop it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Obstacle {
    pub commit: Oid,
    pub files: Vec<Unmerged>,
}

/// How widely to look.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Reach {
    /// So many of the commits that changed the conflicting lines.
    Lines(usize),
    /// So many of the commits that changed the conflicting files.
    Files(usize),
}

impl Obstacle {
    /// Those that `base` lacks, newest first. Returns `None` if the time runs out.
    pub fn suspects(
        &self,
        git: &Checkout,
        base: &Oid,
        reach: Reach,
        deadline: Instant,
    ) -> Result<Option<Vec<Oid>>> {
        let (Reach::Lines(most) | Reach::Files(most)) = reach;
        let parent = format!("{}^", self.commit);
        let log = git.git(["log", "--format=%H", "--no-patch", "--no-follow"]);
        let log = log.args([&format!("--max-count={most}"), &parent, &format!("^{base}")]);
        let sources = self.source_paths(git)?;
        let log: Call = if reach == Reach::Files(most) {
            let paths = self.files.iter().map(|file| file.path.as_str());
            log.args(["--no-merges", "--full-history", "--"])
                .args(paths.chain(sources.iter().map(|it| &*it.1)))
        } else {
            let mut ranges = Vec::new();
            for (file, path) in &sources {
                let lines = conflicting_lines(git, file)?.into_iter();
                ranges.extend(lines.map(|it| format!("-L{},{}:{path}", it.start(), it.end())));
            }
            if ranges.is_empty() {
                return Ok(Some(Vec::new()));
            }
            log.args(ranges)
        };
        // If git cannot follow the lines, it names no commit, and the files are tried next.
        Ok(log.output_before(deadline)?.map(|output| {
            let printed = String::from_utf8_lossy(&output.stdout);
            printed.split_whitespace().map(Oid::from).collect()
        }))
    }

    /// Each file with the path that it has before the commit. The branch may have another.
    fn source_paths(&self, git: &Checkout) -> Result<Vec<(&Unmerged, String)>> {
        let raw = [
            "diff-tree",
            "-r",
            "-z",
            "--no-renames",
            "--no-commit-id",
            "--diff-merges=first-parent",
        ];
        let listed = git.git(raw).arg(&*self.commit).read()?;
        let fields: Vec<_> = listed.split('\0').collect();
        let paths = self.files.iter().filter_map(|file| {
            let before = &*file.before.as_ref()?.id;
            let same = fields
                .chunks_exact(2)
                .filter(|it| it[0].split(' ').nth(2) == Some(before));
            Some((
                file,
                same.max_by_key(|it| file.path == it[1])?[1].to_owned(),
            ))
        });
        Ok(paths.collect())
    }
}

/// The lines before the commit in which the branch differs, and which the commit touches.
fn conflicting_lines(git: &Checkout, file: &Unmerged) -> Result<Vec<RangeInclusive<usize>>> {
    let (Some(before), Some(after)) = (&file.before, &file.after) else {
        return Ok(Vec::new());
    };
    let count = before.text(git)?.map_or(0, |text| text.lines().count());
    if count == 0 {
        return Ok(Vec::new());
    }
    let mut lines = changed_lines(git, before, after)?;
    if let Some(branch) = &file.branch {
        let mut drift = changed_lines(git, before, branch)?;
        drift.retain(|a| {
            lines
                .iter()
                .any(|b| a.start() < b.end() && b.start() < a.end())
        });
        lines = if drift.is_empty() { lines } else { drift };
    }
    let inside = |line: &usize| (*line).clamp(1, count);
    Ok(lines
        .iter()
        .map(|it| inside(it.start())..=inside(it.end()))
        .collect())
}

/// Each run of lines in `old` that `new` changes, with the unchanged line on either side.
fn changed_lines(git: &Checkout, old: &Blob, new: &Blob) -> Result<Vec<RangeInclusive<usize>>> {
    let plain = [
        "--no-ext-diff",
        "--no-textconv",
        "--histogram",
        "--inter-hunk-context=0",
    ];
    let patch = git
        .git(["diff", "-U0"])
        .args(plain)
        .args([&old.id, &new.id])
        .read()?;
    let hunks = pattern!(r"(?m)^@@ -([0-9]+)(?:,([0-9]+))? ").captures_iter(&patch);
    let ranges = hunks.filter_map(|hunk| {
        let start: usize = hunk[1].parse().ok()?;
        let count: usize = hunk.get(2).map_or("1", |it| it.as_str()).parse().ok()?;
        // An insertion is given by the line above it.
        Some(if count == 0 {
            start..=start + 1
        } else {
            start - 1..=start + count
        })
    });
    Ok(ranges.collect())
}
