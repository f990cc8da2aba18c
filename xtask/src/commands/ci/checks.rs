//! The jobs that judge a merged release before it is published: `diff` and `rehearse`.

use std::collections::BTreeSet;

use xship_base::error::Result;
use xship_base::git::TagPattern;
use xship_package::model::Arch;
use xship_project::plan::Plan;

use super::job_setup::{Forge, quote};

const NO_PREVIOUS: &str = "if [ ! -e previous ]; then \
    echo 'No earlier release was found, so there is nothing to compare with.'; fi";

/// The architectures that have something to rehearse.
pub fn arches(plan: &Plan) -> BTreeSet<Arch> {
    let ids = plan.packages().map(|it| &it.id);
    let managed: Vec<_> = ids.filter(|id| id.format.is_managed()).collect();
    let mut arches: BTreeSet<_> = managed.iter().filter_map(|id| id.arch.one()).collect();
    if arches.is_empty() && !managed.is_empty() {
        arches.insert(Arch::Amd64);
    }
    arches
}

/// The shell commands that leave the last stable release in `previous`, if there is one.
///
/// They go by the tags in the commit's own history, so that a patch on an old branch is compared
/// with its own series. Only the forge's answer that it has no such release counts as absence.
pub fn fetch_previous(forge: Forge, tags: &TagPattern, own: Option<&str>) -> Result<String> {
    if let Some(command) = own {
        return Ok(format!("{command}\n{NO_PREVIOUS}"));
    }
    let special = xship_base::pattern!(r"[.+(){}|$]");
    let [prefix, suffix] = [&tags.prefix, &tags.suffix].map(|it| special.replace_all(it, "[$0]"));
    let stable = quote(&format!("{prefix}[0-9]+[.][0-9]+[.][0-9]+([+].*)?{suffix}"))?;
    let fetch = match forge {
        Forge::Github => include_str!("previous-github.sh"),
        Forge::Gitlab => include_str!("previous-gitlab.sh"),
    };
    Ok(format!(
        "tags=$(git tag --merged HEAD --no-contains HEAD --sort=-version:refname)\n\
         tags=$(printf '%s\\n' \"$tags\" | grep -xE -- {stable} || true)\n{fetch}{NO_PREVIOUS}"
    ))
}

/// `top` leads from the workspace to the repository's root.
pub fn diff(xship: &str, top: &str) -> String {
    format!("if [ -e {top}previous ]; then {xship} diff {top}previous {top}dist; fi")
}

pub fn rehearse(xship: &str, top: &str) -> String {
    let command = format!(r#"{xship} rehearse --arch "$XSHIP_ARCH" --out {top}dist"#);
    format!("if [ -e {top}previous ]; then {command} --from {top}previous; else {command}; fi")
}
