//! Finds the originals of backports, on other branches and on GitHub.

use xship_base::error::Result;
use xship_changes::Oid;
use xship_changes::change::Change;
use xship_changes::entries::{self, Entry};
use xship_changes::message::Name;

use crate::github::GitHub;
use crate::repo::Repo;

impl Repo<'_> {
    /// The entries of `changes`, which `tips` hold, in the same order.
    pub fn entries(
        &self,
        changes: &[Change],
        tips: &[Oid],
        github: Option<&GitHub>,
    ) -> Result<Vec<Entry>> {
        let wanted = entries::origins(changes);
        if wanted.is_empty() {
            return Ok(entries::without_backports(changes));
        }
        // A clone that lacks the other branches still has the notes that the picks recorded.
        let elsewhere = self.landing_tips().and_then(|all| self.changes(&all, tips));
        let mut elsewhere = elsewhere.unwrap_or_default();
        let known = entries::index(changes, &elsewhere);
        let (mut ids, mut unseen) = (Vec::new(), Vec::new());
        for name in wanted.iter().filter(|name| known.get(name).is_empty()) {
            match name {
                Name::Commit(id) => ids.push(id),
                Name::Pull(number) => unseen.push(Change::known_by_number(*number)),
            }
        }
        elsewhere.extend(self.commits(ids)?);
        elsewhere.extend(unseen);
        if let Some(github) = github {
            let asked_for = |change: &&mut Change| {
                let mut names = change
                    .members
                    .iter()
                    .chain([&**change])
                    .flat_map(Change::names);
                names.any(|name| wanted.contains(&name))
            };
            github.fill(elsewhere.iter_mut().filter(asked_for).collect())?;
        }
        Ok(entries::of(changes, &elsewhere))
    }
}
