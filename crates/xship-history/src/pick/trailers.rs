//! The trailers that a picked commit's copy ends with.

use std::collections::HashSet;

use xship_base::error::Result;
use xship_base::pattern;
use xship_changes::Oid;
use xship_changes::body;

use crate::repo::Repo;

/// A commit's body without its subject, as prose and as the block that git takes for trailers.
pub fn split(repo: &Repo, commit: &Oid) -> Result<(String, String)> {
    let log = ["log", "-1", "--format=%b%x00%(trailers)", commit, "--"];
    let log = repo.checkout.git(log).read()?;
    let (text, block) = log.split_once('\0').unwrap_or((&log, ""));
    let (text, block) = (body::clean(text), body::clean(block));
    let (text, block) = (text.trim(), block.trim());
    Ok(match text.strip_suffix(block) {
        Some(prose) => (prose.trim_end().to_owned(), block.to_owned()),
        None => (text.to_owned(), String::new()),
    })
}

/// The trailers of all the commits that a step holds, and a line for each further author.
/// Trailers that would be taken for the copy's own, such as a note or a number, are left out.
pub fn gather(repo: &Repo, commit: &Oid, is_merge: bool, authored_as: &Oid) -> Result<String> {
    let git = &repo.checkout;
    let author = git
        .git(["log", "-1", "--format=%ae", authored_as, "--"])
        .read()?;
    let format = "--format=%P%n%an%n%ae%n%(trailers:only,unfold)%x01%b";
    let log = git.git(["log", "-z", "--reverse", "--topo-order", format]);
    let log = if is_merge {
        log.args([format!("{commit}^..{commit}")])
    } else {
        log.args(["-1", commit])
    };
    let own =
        pattern!(r"(?i)^(?:release[ _-]?notes?|backport-of|pull-request|pr|pr-url|change-id):");
    let credit = pattern!(r"(?mi)^[a-z-]+-by: .*<.*>");
    let (mut lines, mut authors) = (Vec::new(), Vec::new());
    for record in log.args(["--"]).read()?.split_terminator('\0') {
        let (head, text) = record.split_once('\u{1}').unwrap_or((record, ""));
        let mut head = head.lines();
        let [parents, name, address] = [(); 3].map(|()| head.next().unwrap_or_default());
        // The author of a merge commit wrote none of the change.
        if !parents.contains(' ') && !address.eq_ignore_ascii_case(&author) {
            authors.push(format!("Co-authored-by: {name} <{address}>"));
        }
        let credits = credit.find_iter(text).map(|found| found.as_str());
        let kept = credits
            .chain(head)
            .filter(|line| !line.is_empty() && !own.is_match(line));
        lines.extend(kept.map(|line| body::clean(line).trim().to_owned()));
    }
    lines.append(&mut authors);
    let mut seen = HashSet::new();
    lines.retain(|line| seen.insert(line.to_lowercase()));
    Ok(lines.join("\n"))
}
