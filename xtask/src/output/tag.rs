//! Whether the output folder holds the commit that its version's tag names.

use xship_base::error::{Error, Result};
use xship_base::git::Git;
use xship_project::project::Project;

use super::verified::VerifiedOutput;

/// Refuses a release whose tag names another commit. `tagged_only` names a destination that
/// takes only final releases; if it is set, a commit that has no tag is refused too.
pub fn check(project: &Project, output: &VerifiedOutput, tagged_only: Option<&str>) -> Result<()> {
    let (folder, manifest) = (&output.folder, &output.manifest);
    let pattern = project.config.tag_pattern()?;
    let tag = pattern.name_of(&manifest.version);
    if let Some(git) = Git::discover(project.root()) {
        // Build metadata, as in 1.2.3+b4, may be missing from the tag.
        let mut tags = git.release_tags(&pattern, "--no-column")?;
        tags.retain(|it| it.version.cmp_precedence(&manifest.version).is_eq());
        tags.sort_by_key(|it| it.name != tag);
        for candidate in tags {
            let commit = format!("refs/tags/{}^{{commit}}", candidate.name);
            let commit = git.read(["rev-parse", "--verify", &commit])?;
            if manifest.commit.as_ref() == Some(&commit) {
                return Ok(());
            }
            if candidate.name == tag {
                let built = manifest.commit.as_deref().unwrap_or("no commit");
                return Err(Error::new(format!(
                    "the tag {tag} names the commit {commit}, but {folder} was built from {built}"
                ))
                .help(format!(
                    "run `git checkout {tag}` and release again, or give this commit a version \
                     of its own with `xship bump` or `release --snapshot`"
                )));
            }
        }
    }
    // Sources outside git have nothing to tag, and --allow-dirty waives the commit.
    match (&manifest.commit, tagged_only) {
        (Some(commit), Some(destination)) if !manifest.dirty => Err(Error::new(format!(
            "{folder} was built from a commit that is not tagged {tag}, and only a tagged \
             release goes to {destination}"
        ))
        .help(format!(
            "run `git tag {tag} {commit}`, or `git fetch --tags` if it is tagged elsewhere; \
             for a trial, build with `release --snapshot`"
        ))),
        _ => Ok(()),
    }
}
