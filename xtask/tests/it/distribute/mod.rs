//! From the output folder to users' machines, judged by GnuPG, apt, dnf, a registry and skopeo.

mod admission;
mod cargo_flags;
pub mod clients;
mod github;
pub mod keys;
mod registry;
mod repositories;
mod secrets;
pub mod server;
mod signing;
mod updates;
mod upkeep;

use crate::release::package;
use crate::support::Folder;

/// A workspace whose package `pkg` holds its own version in /usr/share/pkg/version.
fn versioned(more: &str) -> Folder {
    let folder = package(&format!(
        "files = [{{ src = 'data/version', dst = '/usr/share/pkg/version', template = true }}]\n\
         {more}"
    ));
    folder.write("data/version", "{{ semver }}");
    folder
}

impl Folder {
    /// Releases a version into dist, and adds it to dist/repo.
    #[track_caller]
    fn ship(&self, version: &str, repo_args: &str) -> serde_json::Value {
        self.xship(&format!("release --version {version}")).ok();
        self.xship(&format!("repo --allow-unsigned --json {repo_args}"))
            .json()
    }

    /// The digest of every file below a folder.
    fn snapshot(&self, path: &str) -> String {
        let script = format!("find {path} -type f | sort | xargs sha256sum");
        self.run(&format!("sh -c '{script}'")).ok()
    }
}
