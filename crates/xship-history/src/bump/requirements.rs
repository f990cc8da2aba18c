//! The requirements on crates whose version moves, whether a path or a `[patch]` leads to them.

use std::collections::HashSet;

use camino::{Utf8Path, Utf8PathBuf};
use semver::{BuildMetadata, Op, Version, VersionReq};

use super::rewrite::{Node, Replacements, entries, get, rewrite, string};

const DEPENDENCY_TABLES: [&str; 5] = [
    "dependencies",
    "dev-dependencies",
    "build-dependencies",
    "dev_dependencies",
    "build_dependencies",
];

/// The crates that go from one version to another.
pub struct Moved<'a> {
    /// The crates' folders, with symbolic links resolved.
    pub folders: HashSet<Utf8PathBuf>,
    pub names: HashSet<String>,
    pub old: &'a Version,
    pub new: &'a Version,
}

impl Moved<'_> {
    pub fn holds(&self, folder: &Utf8Path) -> bool {
        folder
            .canonicalize_utf8()
            .is_ok_and(|folder| self.folders.contains(&folder))
    }

    /// The moved crates that the workspace around `folder` uses through `[patch]`.
    pub fn patched_for(&self, folder: &Utf8Path, top: &Utf8Path) -> HashSet<String> {
        let mut patched = HashSet::new();
        for folder in folder
            .ancestors()
            .take_while(|folder| folder.starts_with(top))
        {
            let mut is_root = folder.join("Cargo.lock").is_file();
            for file in ["Cargo.toml", ".cargo/config.toml", ".cargo/config"] {
                // A file that is missing or unreadable patches nothing.
                _ = rewrite(&folder.join(file), |table, _| {
                    is_root |= get(table, &["workspace"]).is_some();
                    for (key, patch) in patches(table) {
                        let path = string(patch, &["path"]);
                        if path.is_some_and(|(_, path)| self.holds(&folder.join(path))) {
                            patched.insert(crate_name(key, patch).to_owned());
                        }
                    }
                });
            }
            if is_root {
                break;
            }
        }
        patched
    }

    pub fn update_requirements(
        &self,
        manifest: &Node,
        folder: &Utf8Path,
        patched: &HashSet<String>,
        replacements: &mut Replacements,
    ) {
        let mut dependencies = entries(manifest, &["workspace", "dependencies"]);
        let targets = entries(manifest, &["target"])
            .into_iter()
            .map(|(_, target)| target);
        for holder in targets.chain([manifest]) {
            dependencies.extend(
                DEPENDENCY_TABLES
                    .iter()
                    .flat_map(|it| entries(holder, &[it])),
            );
        }
        for (key, dependency) in dependencies.into_iter().chain(patches(manifest)) {
            let is_moved = match string(dependency, &["path"]) {
                Some((_, path)) => self.holds(&folder.join(path)),
                None => patched.contains(crate_name(key, dependency)),
            };
            if is_moved
                && let Some((node, text)) =
                    string(dependency, &["version"]).or(string(dependency, &[]))
                && VersionReq::parse(text)
                    .is_ok_and(|wanted| text == "*" || wanted.matches(self.old))
            {
                replacements.set(node, requirement(text, self.new));
            }
        }
    }
}

fn patches<'a, 'b>(table: &'a Node<'b>) -> impl Iterator<Item = (&'a str, &'a Node<'b>)> {
    entries(table, &["patch"])
        .into_iter()
        .flat_map(|(_, source)| entries(source, &[]))
}

fn crate_name<'a>(key: &'a str, dependency: &'a Node) -> &'a str {
    string(dependency, &["package"]).map_or(key, |(_, name)| name)
}

/// A requirement that `new` meets, with the operator and precision of `old` where they can stay.
fn requirement(old: &str, new: &Version) -> String {
    let whole = Version {
        build: BuildMetadata::EMPTY,
        ..new.clone()
    };
    let parsed = VersionReq::parse(old).unwrap_or_default();
    match &parsed.comparators[..] {
        [one]
            if matches!(one.op, Op::Exact | Op::Caret | Op::Tilde | Op::GreaterEq)
                && !old.contains('*') =>
        {
            let operator = &old[..old.find(|c: char| c.is_ascii_digit()).unwrap_or(0)];
            match (new.pre.is_empty(), one.minor, one.patch) {
                (true, None, _) => format!("{operator}{}", new.major),
                (true, _, None) => format!("{operator}{}.{}", new.major, new.minor),
                _ => format!("{operator}{whole}"),
            }
        }
        _ if parsed.matches(new) => old.to_owned(),
        _ => whole.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(xship_base::testing::seeded(512))]
        #[test]
        fn the_new_version_meets_the_new_requirement(
            old in "(|=|= |\\^|~|>=|>|<)[0-2](\\.[0-2](\\.[0-2](-rc\\.1)?)?)?(, <3)?|\\*|1\\.\\*",
            new in "[0-3]\\.[0-3]\\.[0-3](-rc\\.2)?(\\+b)?",
        ) {
            let new = new.parse().unwrap();
            assert!(VersionReq::parse(&requirement(&old, &new)).unwrap().matches(&new));
        }
    }
}
