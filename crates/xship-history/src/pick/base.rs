//! Finds the commit that each named target branch stands at.

use xship_base::error::{Error, Result};
use xship_changes::Oid;

use crate::repo::Repo;

pub struct Base {
    pub name: String,
    pub tip: Oid,
}

/// The newest state that this clone knows of each branch. `1.4` stands for that series' branch.
pub fn bases(repo: &Repo, names: &[String]) -> Result<Vec<Base>> {
    let branches = repo.all_branches()?;
    let remote = repo.remote();
    let mut bases = Vec::<Base>::new();
    for typed in names
        .iter()
        .map(|name| name.trim())
        .filter(|name| !name.is_empty())
    {
        let spellings = [
            Some(typed.to_owned()),
            typed.strip_prefix(&format!("{remote}/")).map(str::to_owned),
            typed
                .parse()
                .ok()
                .and_then(|series| repo.branches.fit(series).ok())
                .map(|series| repo.branches.name_of(series)),
        ];
        let found = spellings
            .iter()
            .flatten()
            .find_map(|name| branches.get_key_value(name));
        let Some((name, tips)) = found else {
            let releases = branches
                .keys()
                .filter(|name| repo.branches.series_of(name).is_some());
            let fetch = format!(
                "; if it is new, run `git fetch {remote}`, or cut it with `xship branch X.Y`"
            );
            let error = Error::unknown("branch", typed, releases);
            let help = error.problems()[0].help.clone().unwrap_or_default();
            return Err(Error::new(error.to_string()).help(help + &fetch));
        };
        let tip = match (&tips.local, &tips.remote) {
            (Some(local), Some(theirs)) if repo.checkout.contains(local, theirs)? => local,
            (Some(local), Some(theirs)) if !repo.checkout.contains(theirs, local)? => {
                let message = format!("{name} and {remote}/{name} have diverged");
                let help = format!("going by {remote}/{name}");
                repo.session.reporter.warn(Error::new(message).help(help));
                theirs
            }
            (_, Some(tip)) | (Some(tip), None) => tip,
            (None, None) => continue,
        };
        if bases.iter().all(|base| base.name != *name) {
            bases.push(Base {
                name: name.clone(),
                tip: tip.clone(),
            });
        }
    }
    if bases.is_empty() {
        Err(Error::new("no target branch is named").help("for example: release-1.4"))
    } else {
        Ok(bases)
    }
}
