//! Publishing to a stand-in for GitHub.

use serde_json::Value;

use super::keys::{Keyring, SIGN};
use super::versioned;
use crate::support::{Folder, Outcome, Run, assert_has, assert_lacks};

const DEB: &str = "pkg_1.0.0-1_amd64.deb";

struct Project {
    folder: Folder,
    hub: Folder,
}

impl Project {
    /// With 1.0.0 tagged, pushed and built.
    fn new() -> Self {
        let (folder, hub) = (
            versioned("[git]\nrepository = 'git.example.org/acme/demo'"),
            Folder::new(),
        );
        hub.write_executable("bin/gh", include_str!("gh"))
            .write("calls", "");
        hub.run("git init -q --bare remote.git").ok();
        folder.commit("Start");
        folder
            .run(&format!("git remote add origin {}", hub.join("remote.git")))
            .ok();
        let project = Self { folder, hub };
        project.build("1.0.0");
        project
    }

    fn build(&self, version: &str) {
        let folder = &self.folder;
        folder.commit(&format!(
            "Change\n\n```release-note\nNew in {version}.\n```"
        ));
        folder
            .run(&format!("git tag -a -m release v{version}"))
            .ok();
        folder.run("git push -q --tags origin").ok();
        folder.xship(&format!("release --version {version}")).ok();
    }

    fn publish(&self, args: &str) -> Outcome {
        self.hub.write("calls", "");
        let path = format!(
            "{}:{}",
            self.hub.join("bin"),
            std::env::var("PATH").unwrap()
        );
        let mut command = self.folder.xship_command(&format!("publish {args}"));
        command
            .env("PATH", path)
            .env("STAND_IN", &self.hub.path)
            .outcome()
    }

    fn state(&self, tag: &str) -> Value {
        self.hub
            .read(&format!("releases/{tag}/release.json"))
            .parse()
            .unwrap()
    }

    #[track_caller]
    fn assert_whole(&self) {
        let assets = self.hub.join("releases/v1.0.0/assets");
        self.folder.run(&format!("diff -r dist {assets}")).ok();
        assert_eq!(self.state("v1.0.0")["draft"], false);
    }

    #[track_caller]
    fn assert_only_read(&self) {
        assert_lacks(
            &self.hub.read("calls"),
            &["release create", "release upload", "release edit"],
        );
    }
}

#[test]
#[ignore = "needs jq and gpg"]
fn the_release_gets_the_very_bytes_and_its_notes_once() {
    let project = Project::new();
    assert_has(
        &project.publish("--dry-run").ok(),
        &["would upload", DEB, "New in 1.0.0."],
    );
    project.assert_only_read();
    project
        .folder
        .commit("Later\n\n```release-note\nNot released.\n```");
    assert_has(&project.publish("").ok(), &["releases/tag/v1.0.0"]);
    project.assert_whole();
    let notes = project.hub.read("releases/v1.0.0/notes");
    assert_has(&notes, &["New in 1.0.0."]);
    assert_lacks(&notes, &["Not released."]);
    assert_lacks(&project.publish("").ok(), &["uploaded", "replaced"]);
    project.assert_only_read();
}

#[test]
#[ignore = "needs jq and gpg"]
fn a_failed_upload_leaves_a_draft_that_the_next_run_finishes() {
    let project = Project::new();
    project.hub.write("break", "SHA256SUMS");
    assert_has(&project.publish("").fails(), &["HTTP 502", "again"]);
    assert_eq!(project.state("v1.0.0")["draft"], true);
    project.hub.write("break", "");
    project.publish("").ok();
    assert_lacks(&project.hub.read("calls"), &[DEB, "release create"]);
    project.assert_whole();
}

#[test]
#[ignore = "needs jq and gpg"]
fn other_bytes_replace_those_of_a_draft_but_not_published_ones() {
    let project = Project::new();
    let spoil = || {
        let size = project
            .folder
            .join("dist")
            .join(DEB)
            .metadata()
            .unwrap()
            .len();
        project.hub.write(
            &format!("releases/v1.0.0/assets/{DEB}"),
            "x".repeat(size as usize),
        );
    };
    project.publish("--draft").ok();
    assert_eq!(project.state("v1.0.0")["draft"], true);
    spoil();
    project.publish("").ok();
    project.assert_whole();
    spoil();
    for _ in ["with digests", "without"] {
        let said = project.publish("").fails();
        assert_has(&said, &[DEB, "published already", "--overwrite"]);
        assert_lacks(&said, &[".rpm"]);
        project.assert_only_read();
        project.hub.write("no-digests", "");
    }
    project.publish("--overwrite").ok();
    project.assert_whole();
}

#[test]
#[ignore = "needs jq and gpg"]
fn neither_a_pre_release_nor_an_old_branchs_patch_becomes_latest() {
    let project = Project::new();
    for (version, latest) in [
        ("2.0.0+abc", "v2.0.0+abc"),
        ("2.1.0-rc.1", "v2.0.0+abc"),
        ("1.0.1", "v2.0.0+abc"),
        ("2.0.1", "v2.0.1"),
    ] {
        project.build(version);
        project.publish("").ok();
        assert_eq!(project.hub.read("latest").trim(), latest);
        assert_eq!(
            project.state(&format!("v{version}"))["prerelease"],
            version.contains("rc")
        );
    }
}

#[test]
#[ignore = "needs jq and gpg"]
fn nothing_is_sent_unless_the_files_and_the_tag_are_those_of_the_manifest() {
    let project = Project::new();
    let refused = |args: &str, expected: &str| {
        assert_has(&project.publish(args).fails(), &[expected]);
        project.assert_only_read();
    };
    refused("--offline", "--offline forbids");
    refused("--only images", "holds no image");
    refused("--notes missing.md", "cannot read missing.md");
    project.folder.commit("Later");
    project
        .folder
        .run("git push -qf origin HEAD:refs/tags/v1.0.0")
        .ok();
    refused("", "but these files were built from");
    project
        .folder
        .run("git push -q origin :refs/tags/v1.0.0")
        .ok();
    refused("", "git push origin v1.0.0");
    project.folder.write("dist/SHA256SUMS", "");
    refused("", "SHA256SUMS is damaged");
    project.folder.write(&format!("dist/{DEB}"), "changed");
    refused("", "amd64.deb is damaged");
}

#[test]
#[ignore = "needs jq and gpg"]
fn notes_from_a_file_are_cleaned_and_cut_to_the_limit() {
    let project = Project::new();
    project.folder.write(
        "notes.md",
        format!("\u{feff}{}", "- é change\r\n".repeat(20_000)),
    );
    assert_has(
        &project.publish("--notes notes.md").exits(0).stderr,
        &["are cut"],
    );
    let notes = project.hub.read("releases/v1.0.0/notes");
    assert!(notes.starts_with("- é change\n- é") && notes.ends_with("limit."));
}

#[test]
#[ignore = "needs jq and gpg"]
fn a_new_draft_is_waited_for() {
    let project = Project::new();
    project.hub.write("slow", "");
    project.publish("").ok();
    project.assert_whole();
}

#[test]
#[ignore = "needs jq and gpg"]
fn an_immutable_release_is_refused_before_anything_is_sent() {
    let project = Project::new();
    project.publish("").ok();
    let mut state = project.state("v1.0.0");
    state["immutable"] = true.into();
    project
        .hub
        .write("releases/v1.0.0/release.json", state.to_string());
    project.publish("").ok();
    project
        .hub
        .run(&format!("rm releases/v1.0.0/assets/{DEB}"))
        .ok();
    assert_has(
        &project.publish("--overwrite").fails(),
        &["immutable", "new version"],
    );
    project.assert_only_read();
}

#[test]
#[ignore = "needs jq and gpg"]
fn a_draft_is_not_published_with_a_package_of_an_earlier_build() {
    let project = Project::new();
    project.publish("--draft").ok();
    for name in ["gone_1.0.0-1_amd64.deb", "manual.pdf"] {
        project
            .hub
            .write(&format!("releases/v1.0.0/assets/{name}"), "x");
    }
    assert_has(&project.publish("").fails(), &["delete-asset v1.0.0 gone_"]);
    project
        .hub
        .run("rm releases/v1.0.0/assets/gone_1.0.0-1_amd64.deb")
        .ok();
    project.publish("").ok();
}

#[test]
#[ignore = "needs jq and gpg"]
fn the_published_checksums_name_the_published_files_and_need_no_key_to_publish() {
    let (project, ring) = (Project::new(), Keyring::plain());
    let folder = &project.folder;
    let config = folder.read("build/release.toml");
    let config = config.replace("[release]", "[release]\nformats = ['bin', 'deb']");
    folder.config(&format!("{config}[package.demo]\n{SIGN}"));
    folder.write(".gitignore", "/dist\n/target\n/key.asc\n");
    folder.run("cargo generate-lockfile").ok();
    ring.give_to(folder);
    project.build("1.1.0");
    folder.run("rm key.asc").ok();
    project.publish("").ok();
    let assets = project.hub.join("releases/v1.1.0/assets");
    let checked = folder.run(&format!("env -C {assets} sha256sum --strict -c SHA256SUMS"));
    assert_has(&checked.ok(), &["bin-amd64-demo: OK"]);
    ring.gpg(&format!(
        "--verify {assets}/SHA256SUMS.asc {assets}/SHA256SUMS"
    ))
    .ok();
    assert_lacks(&project.publish("").ok(), &["uploaded", "replaced"]);
}
