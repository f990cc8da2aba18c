//! Checks the config of a commit that is about to be made.

use xship_base::error::{Problem, Result};
use xship_project::project::Project;
use xship_project::{plan, preflight};

use crate::checkout::Checkout;
use crate::repo::Repo;

/// Refuses a config that `release` would refuse. Missing variables and ignored files are allowed,
/// since the machine that releases may supply them.
pub fn require_valid(repo: &Repo, tree: &Checkout) -> Result<()> {
    let project = Project::load(&repo.session_in(tree))?;
    // HEAD may still carry the last release's tag, which a snapshot need not agree with.
    let mut request = plan::Request {
        snapshot: true,
        ..Default::default()
    };
    let Err(error) = preflight::replan(&project, &mut request) else {
        return Ok(());
    };
    let is_supplied_later = |problem: &Problem| {
        let text = problem
            .location
            .as_ref()
            .map_or("", |location| location.text());
        let text = text.trim_matches(['"', '\'']);
        let path = repo.prefix.join(text);
        let is_ignored = |path: &str| tree.ignores(path).unwrap_or(false);
        text.contains("env.")
            || !text.is_empty() && (is_ignored(path.as_str()) || is_ignored(&format!("{path}/")))
    };
    if error.problems().iter().all(is_supplied_later) {
        return Ok(());
    }
    Err(error)
}
