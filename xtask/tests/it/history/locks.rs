//! Picks whose Cargo.lock has drifted from the branch's. The registry is an index in a folder.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value, json};

use super::fixture::{Repo, stopped};
use crate::support::{Folder, assert_has};

/// Each crate's name, version and requirements.
const CRATES: [(&str, &str, &str); 13] = [
    ("base", "1.0.0", ""),
    ("base", "1.1.0", ""),
    ("base", "1.2.0", ""),
    ("base", "1.9.0", "deep 1"),
    ("deep", "1.0.0", ""),
    ("net", "1.0.0", "base 1"),
    ("net", "1.1.0", "base 1"),
    ("net", "1.2.0", "base 1"),
    ("net", "1.3.0", "base 1.1"),
    ("net", "1.9.0", "base 1"),
    ("other", "1.0.0", ""),
    ("other", "1.1.0", ""),
    ("tls", "1.0.0", "base 1"),
];

struct Drifted {
    repo: Repo,
    registry: Folder,
}

impl Drifted {
    /// The branch has 1.0.0 of everything. Main has base 1.2.0, net 1.1.0 and other 1.1.0.
    fn new() -> Self {
        let registry = Folder::new();
        let mut index = BTreeMap::<_, String>::new();
        for (name, version, needs) in CRATES {
            let needs = needs.split_once(' ').map(|(name, req)| {
                json!({
                    "name": name, "req": req, "features": [], "optional": false,
                    "default_features": true,
                })
            });
            let line = json!({
                "name": name, "vers": version, "deps": needs.as_slice(), "features": {},
                "cksum": "0".repeat(64),
            });
            *index.entry(name).or_default() += &format!("{line}\n");
        }
        for (name, lines) in index {
            let folder = match name.len() {
                3 => format!("3/{}", &name[..1]),
                _ => format!("{}/{}", &name[..2], &name[2..4]),
            };
            registry.write(&format!("crates/index/{folder}/{name}"), lines);
        }
        let repo = Repo::with(|work| {
            let source = "[source.crates-io]\nreplace-with = 'here'\n[source.here]\nlocal-registry";
            work.write(
                ".cargo/config.toml",
                format!("{source} = '{}'\n", registry.join("crates")),
            );
            depend(work, "");
            update(work, &["net 1.0.0", "other 1.0.0", "base 1.0.0"]);
        });
        update(&repo, &["net 1.1.0", "other 1.1.0", "base 1.2.0"]);
        repo.commit("Update everything (#1)");
        Self { repo, registry }
    }

    /// The outside crates on a picked branch, which Cargo must accept as they are.
    #[track_caller]
    fn versions(&self, json: &Value) -> String {
        assert_eq!(json["resolved"], json!(["Cargo.lock"]));
        let lock = self.repo.on(json["branch"].as_str().unwrap(), || {
            self.repo
                .run("cargo update --workspace --locked --offline")
                .ok();
            self.repo.read("Cargo.lock")
        });
        let crates = lock
            .split("[[package]]")
            .filter(|it| it.contains("source = "));
        let values = crates.map(|table| table.split('"').collect::<Vec<_>>());
        let lines: Vec<_> = values.map(|it| format!("{} v{}", it[1], it[3])).collect();
        lines.join(", ")
    }
}

fn depend(work: &Folder, more: &str) {
    let needs = format!("[dependencies]\nnet = '1'\nother = '1'\n{more}");
    work.add_crate("demo", &needs, "fn main() {}");
    work.run("cargo update --offline --workspace").ok();
}

fn update(work: &Folder, crates: &[&str]) {
    for krate in crates {
        let args = krate.replace(' ', " --precise ");
        work.run(&format!("cargo update --offline {args}")).ok();
    }
}

#[test]
fn only_the_picks_own_version_moves_and_what_it_needs() {
    let it = Drifted::new();
    for (number, version, base) in [(2, "1.2.0", "1.0.0"), (3, "1.3.0", "1.2.0")] {
        update(&it.repo, &[&format!("net {version}")]);
        it.repo.commit(&format!("Update net (#{number})"));
        let pick = |flag: &str| {
            it.repo
                .xship(&format!("cherry-pick --json --offline {flag} 1.2 {number}"))
                .json()
        };
        assert_eq!(pick("--dry-run")["resolved"], json!(["Cargo.lock"]));
        assert_eq!(
            it.versions(&pick("")),
            format!("base v{base}, net v{version}, other v1.0.0")
        );
    }
}

#[test]
fn a_needed_crate_moves_though_another_on_the_branch_uses_it_too() {
    let it = Drifted::new();
    update(&it.repo, &["net 1.3.0"]);
    it.repo.commit("Update net (#2)");
    it.repo.on("release-1.2", || {
        depend(&it.repo, "tls = '1'\n");
        it.repo.commit("Use tls")
    });
    assert_eq!(
        it.versions(&it.repo.xship("cherry-pick --json 1.2 2").json()),
        "base v1.2.0, net v1.3.0, other v1.0.0, tls v1.0.0"
    );
}

#[test]
fn a_lock_is_merged_on_continue_once_its_manifest_is_resolved() {
    let it = Drifted::new();
    depend(&it.repo, "tls = '1'\n");
    it.repo.commit("Use tls (#2)");
    it.repo.on("release-1.2", || {
        depend(&it.repo, "deep = '1'\n");
        it.repo.commit("Use deep")
    });
    update(&it.repo, &["net 1.2.0"]);
    it.repo.git("commit -q -a --amend --no-edit");
    let paused = stopped(it.repo.xship("cherry-pick --json 1.2 2"));
    assert_eq!(
        paused["conflicts"],
        json!(["Cargo.lock", "crates/demo/Cargo.toml"])
    );
    let manifest = "crates/demo/Cargo.toml";
    let path = format!("{}/{manifest}", paused["worktree"].as_str().unwrap());
    fs::write(path, it.repo.read(manifest) + "deep = '1'\n").unwrap();
    assert_eq!(
        it.versions(&it.repo.xship("cherry-pick --json --continue").json()),
        "base v1.0.0, deep v1.0.0, net v1.2.0, other v1.0.0, tls v1.0.0"
    );
}

#[test]
fn a_version_that_the_branch_forbids_is_a_conflict() {
    let it = Drifted::new();
    update(&it.repo, &["net 1.3.0"]);
    it.repo.commit("Update net (#2)");
    it.repo.on("release-1.2", || {
        depend(&it.repo, "base = '=1.0.0'\n");
        it.repo.commit("Hold base back")
    });
    let paused = stopped(it.repo.xship("cherry-pick --json 1.2 2"));
    assert_eq!(paused["conflicts"], json!(["Cargo.lock"]));
    assert_eq!(
        (&paused["resolved"], &paused["needs"]),
        (&json!([]), &json!([]))
    );
    let lock = format!("{}/Cargo.lock", paused["worktree"].as_str().unwrap());
    assert_has(&fs::read_to_string(lock).unwrap(), &["<<<<<<<"]);
}

#[test]
fn without_a_registry_only_what_the_files_prove_is_settled() {
    let it = Drifted::new();
    update(&it.repo, &["net 1.2.0"]);
    it.repo
        .commit("Update a crate whose needs are unknown (#2)");
    update(&it.repo, &["base 1.9.0"]);
    it.repo
        .commit("Update a crate whose needs are all new (#3)");
    fs::rename(it.registry.join("crates"), it.registry.join("away")).unwrap();
    let unsure = stopped(
        it.repo
            .xship("cherry-pick --json --offline --dry-run 1.2 2"),
    );
    assert_eq!(unsure["conflicts"], json!(["Cargo.lock"]));
    let sure = it.repo.xship("cherry-pick --json --offline 1.2 3");
    assert_has(&sure.stderr, &["Cargo cannot check Cargo.lock"]);
    fs::rename(it.registry.join("away"), it.registry.join("crates")).unwrap();
    assert_eq!(
        it.versions(&sure.json()),
        "base v1.9.0, deep v1.0.0, net v1.0.0, other v1.0.0"
    );
}
