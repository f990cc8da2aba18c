//! Taking a workspace over: `init`, and the metadata of cargo-deb and cargo-generate-rpm.

mod assets;
mod deb;
mod init;
mod keys;
mod mistakes;
mod rpm;
mod scripts;

use camino::Utf8PathBuf;
use serde_json::Value;

use crate::support::Folder;

const QUICK: &str = "[release]\narches = [\"amd64\"]\nlinker = \"system\"\n";
const MAIN: &str = "fn main() {}\n";

/// A workspace whose crate `demo` has the given tables, and a config that defines no package.
fn with_metadata(tables: &str) -> Folder {
    let folder = Folder::workspace();
    folder.add_crate("demo", tables, MAIN).config(QUICK);
    folder
}

impl Folder {
    /// Writes files in the crate `demo`, each holding its own name.
    fn touch(&self, paths: &[&str]) -> &Self {
        for path in paths {
            self.write(&format!("crates/demo/{path}"), format!("{path}\n"));
        }
        self
    }

    #[track_caller]
    fn one(&self, format: &str, args: &str) -> Utf8PathBuf {
        let released = self.release(&format!("--format {format} {args}"));
        assert_eq!(released.artifacts().len(), 1, "{:#}", released.manifest);
        released
            .out
            .join(released.artifacts()[0]["path"].as_str().unwrap())
    }

    /// dpkg's list of a deb's files and links, as `MODE PATH`, without the two documents that every
    /// deb gets.
    #[track_caller]
    fn deb_files(&self, deb: &Utf8PathBuf) -> Vec<String> {
        let listing = self.run(&format!("dpkg-deb --contents {deb}")).ok();
        let kept = listing.lines().filter(|line| {
            !line.starts_with('d')
                && !line.ends_with("/copyright")
                && !line.ends_with("/changelog.Debian.gz")
        });
        kept.map(|line| format!("{} {}", &line[..10], &line[line.find("./").unwrap() + 1..]))
            .collect()
    }

    /// A file of the deb, as dpkg unpacks it and gzip reads it.
    #[track_caller]
    fn deb_text(&self, deb: &Utf8PathBuf, path: &str) -> String {
        let tree = Folder::new();
        tree.run(&format!("dpkg-deb --extract {deb} .")).ok();
        tree.run(&format!("gzip -cdf .{path}")).ok()
    }

    #[track_caller]
    fn planned(&self, args: &str) -> Vec<Value> {
        self.xship(&format!("plan --json {args}")).json()["artifacts"]
            .as_array()
            .unwrap()
            .clone()
    }

    #[track_caller]
    fn planned_paths(&self, args: &str) -> Vec<String> {
        self.planned(args)
            .iter()
            .map(|artifact| artifact["path"].as_str().unwrap().to_owned())
            .collect()
    }

    #[track_caller]
    fn warnings(&self, args: &str) -> String {
        self.xship(&format!("plan {args}")).exits(0).stderr
    }
}
