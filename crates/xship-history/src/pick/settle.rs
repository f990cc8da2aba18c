//! Settles the changelogs and catalogues of a pick that git has just applied in a worktree.

use camino::{Utf8Path, Utf8PathBuf};
use xship_base::error::Result;
use xship_changes::Oid;
use xship_project::merge;

use super::file_kinds::{FileKind, FileKinds};
use super::unmerged::{Blob, Unmerged, index_record};
use crate::checkout::Checkout;
use crate::repo::Repo;

/// The merged file, for a conflicting changelog or catalogue where the result is certain.
pub fn merged(git: &Checkout, file: &Unmerged, kind: FileKind) -> Result<Option<Blob>> {
    if !matches!(kind, FileKind::Changelog | FileKind::Catalogue) {
        return Ok(None);
    }
    let (Some([before, after, branch]), Some(blob)) = (file.texts(git)?, &file.branch) else {
        return Ok(None);
    };
    let text = match kind {
        FileKind::Changelog => merge::changelog(&before, &after, &branch, None),
        _ => merge::catalogue(&before, &after, &branch),
    };
    text.map(|text| blob.with_text(git, text)).transpose()
}

/// Returns the files that it has settled, or whose clean merge it has corrected.
pub fn settle(
    repo: &Repo,
    tree: &Checkout,
    commit: &Oid,
    kinds: &FileKinds,
) -> Result<Vec<Utf8PathBuf>> {
    let unmerged = Unmerged::in_index(tree)?;
    let changelogs = |mut paths: Vec<Utf8PathBuf>| {
        paths.retain(|path| kinds.kind(path) == FileKind::Changelog);
        paths.dedup();
        paths
    };
    let here = changelogs(tree.staged()?);
    let touched = changelogs(
        repo.touched(vec![commit])?
            .remove(commit)
            .unwrap_or_default(),
    );
    let mut results = Vec::new();
    for path in here
        .iter()
        .filter(|path| unmerged.iter().all(|it| it.path != **path))
    {
        // git follows a changelog that has another name on the branch.
        let source = match &touched[..] {
            [only] if here.len() == 1 => only,
            _ => path,
        };
        results.extend(corrected(tree, commit, source, path)?.map(|blob| (path, blob)));
    }
    for file in &unmerged {
        results.extend(merged(tree, file, kinds.kind(&file.path))?.map(|blob| (&file.path, blob)));
    }
    for (path, blob) in &results {
        let record = index_record(path, Some(blob), 0);
        tree.git(["update-index", "-z", "--index-info"])
            .input_paths([record])
            .run()?;
        tree.git(["checkout-index", "-f", "-u", "--", path.as_str()])
            .run()?;
    }
    Ok(results.into_iter().map(|(path, _)| path.clone()).collect())
}

/// git goes by the lines around an entry, so even a clean merge may put it in an old release.
fn corrected(
    tree: &Checkout,
    commit: &Oid,
    source: &Utf8Path,
    path: &Utf8Path,
) -> Result<Option<Blob>> {
    let file = Unmerged {
        path: path.to_owned(),
        before: blob_at(tree, &format!("{commit}^"), source)?,
        after: blob_at(tree, commit, source)?,
        branch: blob_at(tree, "HEAD", path)?,
    };
    let by_git = tree
        .git(["cat-file", "blob", &format!(":0:{path}")])
        .output()?;
    let by_git = String::from_utf8(by_git.stdout)
        .ok()
        .filter(|_| by_git.status.success());
    let (Some([before, after, branch]), Some(blob), Some(by_git)) =
        (file.texts(tree)?, &file.branch, by_git)
    else {
        return Ok(None);
    };
    let text = merge::changelog(&before, &after, &branch, Some(&by_git));
    text.filter(|text| *text != by_git)
        .map(|text| blob.with_text(tree, text))
        .transpose()
}

fn blob_at(git: &Checkout, commit: &str, path: &Utf8Path) -> Result<Option<Blob>> {
    let listed = git.git(["ls-tree", commit, "--", path.as_str()]).answer()?;
    let mut facts = listed
        .iter()
        .flat_map(|line| line.split([' ', '\t']))
        .map(str::to_owned);
    Ok(facts
        .next()
        .zip(facts.nth(1))
        .map(|(mode, id)| Blob { mode, id }))
}
