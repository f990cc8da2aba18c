//! Edits each conffile as an administrator would, and finds the edits again after an upgrade.

use std::collections::BTreeSet;
use std::time::Duration;

use camino::Utf8Path;
use xship_base::error::Result;

use super::package::Candidate;
use super::sandbox::Sandbox;

/// An edit is a line of spaces, longer than any left by accident. Its width tells whose it is.
const NARROWEST: usize = 101;

pub struct Edits {
    before: Vec<String>,
    pub edited: Vec<String>,
}

fn conffiles(packages: &[&Candidate]) -> BTreeSet<String> {
    let all = packages.iter().map(|it| it.description.conffiles.keys());
    all.flatten().cloned().collect()
}

impl Edits {
    pub fn make(sandbox: &mut Sandbox, packages: &[&Candidate], limit: Duration) -> Result<Self> {
        let before: Vec<_> = conffiles(packages).into_iter().collect();
        let pairs = (NARROWEST..).zip(&before);
        let args = pairs.flat_map(|(width, path)| [width.to_string(), path.clone()]);
        let said = sandbox.inside(include_str!("shell/edit.sh"), args, limit)?;
        let edited = said.require("edit the conffiles")?;
        let edited = edited.lines().map(String::from).collect();
        Ok(Self { before, edited })
    }

    /// The names under which a package manager may rightly keep a conffile after a removal.
    pub fn set_aside(&self, packages: &[&Candidate]) -> BTreeSet<String> {
        let paths = conffiles(packages).into_iter().chain(self.before.clone());
        let endings = packages[0].manager.installer().set_aside;
        let names = paths.flat_map(|path| endings.iter().map(move |it| format!("{path}{it}")));
        names.collect()
    }

    /// A sentence for each edit that the upgrade to `new` has lost.
    pub fn lost(
        &self,
        sandbox: &mut Sandbox,
        new: &[&Candidate],
        limit: Duration,
    ) -> Result<Vec<String>> {
        let now = conffiles(new);
        let mut places = self.set_aside(new);
        places.extend(now.iter().chain(&self.before).cloned());
        let script = format!(
            r#"for path; do
    if [ -f "$path" ]; then
        awk '/^ +$/ && length >= {NARROWEST} {{ print length, FILENAME }}' "$path"
    fi
done"#
        );
        let found = sandbox.inside(&script, &places, limit)?;
        let found = found.require("read the conffiles")?;
        let mut lost = Vec::new();
        for (width, path) in (NARROWEST..).zip(&self.before) {
            let prefix = format!("{width} ");
            let holders = found.lines().filter_map(|it| it.strip_prefix(&prefix));
            let holders: Vec<_> = holders.collect();
            let name = Utf8Path::new(path).file_name();
            let is_successor =
                |it: &&String| !self.before.contains(it) && Utf8Path::new(it).file_name() == name;
            let in_use = if new.iter().any(|it| it.files.contains(path)) {
                Some(path).filter(|path| !holders.contains(&path.as_str()))
            } else if holders.iter().any(|it| now.contains(*it)) {
                None
            } else {
                now.iter().find(is_successor)
            };
            lost.extend(match (holders.first(), in_use) {
                _ if !self.edited.contains(path) => None,
                (None, _) => Some(format!("The edit to {path} is lost.")),
                (Some(holder), Some(in_use)) => Some(format!(
                    "The edit to {path} is lost from {in_use}; only {holder} has it."
                )),
                (Some(_), None) => None,
            });
        }
        Ok(lost)
    }
}
