//! Which releases a repository takes, and where.

use super::clients::Client;
use super::keys::{Keyring, SIGN};
use super::versioned;
use crate::support::{Run, assert_has};

const REPO: &str = "repo --allow-unsigned";

#[test]
#[ignore = "needs gpg, dpkg and rpm"]
fn a_repository_is_unsigned_only_when_that_is_asked_for() {
    for (table, args) in [("", "repo"), (SIGN, "repo --no-sign")] {
        let folder = versioned(table);
        folder.xship("release --no-sign").ok();
        assert_has(&folder.xship(args).fails(), &["--allow-unsigned"]);
        assert!(!folder.exists("dist/repo"));
        folder.xship(&format!("{args} --allow-unsigned")).ok();
    }
}

#[test]
#[ignore = "needs gpg, dpkg and rpm"]
fn stable_takes_only_the_tagged_commit_and_no_channel_takes_another_under_its_version() {
    let folder = versioned("");
    let first = folder.commit("first");
    folder.xship("release").ok();
    assert_has(
        &folder.xship(REPO).fails(),
        &[&format!("git tag v1.2.3 {first}")],
    );
    assert!(!folder.exists("dist/repo"));
    folder.xship(&format!("{REPO} --channel testing")).ok();
    folder.run("git tag -a -m release v1.2.3").ok();
    folder.commit("second");
    folder.xship(REPO).ok();

    folder.xship("release --version 1.2.3+git1.abcdef0").ok();
    folder.xship(REPO).ok();
    assert_has(
        &folder.xship(&format!("{REPO} --channel stable")).fails(),
        &["not tagged"],
    );
    folder.run("git tag -f v1.2.4 HEAD~").ok();
    folder.xship("release --version 1.2.4 --out next").ok();
    let said = folder
        .xship(&format!("{REPO} --out next --channel testing"))
        .fails();
    assert_has(&said, &[&format!("v1.2.4 names the commit {first}")]);
}

#[test]
#[ignore = "needs gpg, dpkg and rpm"]
fn a_release_that_lacks_an_architecture_is_refused() {
    let folder = versioned("");
    folder.config(
        &folder
            .read("build/release.toml")
            .replace("\"amd64\"", "'amd64', 'arm64'"),
    );
    folder.xship("release --arch amd64").ok();
    assert_has(&folder.xship(REPO).fails(), &["arm64 is missing"]);
    folder.xship(&format!("{REPO} --arch amd64 --dry-run")).ok();
    folder.xship("debs --arch arm64").ok();
    assert_has(&folder.xship(REPO).fails(), &["arm64 left out the rpm"]);
    folder.xship("rpms --arch arm64").ok();
    folder.xship(REPO).ok();
}

#[test]
#[ignore = "needs gpg, dpkg and rpm"]
fn a_package_with_its_own_version_goes_through_until_it_changes() {
    let folder = versioned(&format!(
        "depends = ['own']\n{SIGN}\n[package.own]\nversion = '0.7.5'\nchangelog = 'data/log.md'\n\
         files = [{{ src = 'data/file', dst = '/opt/own/', mode = '0644' }}]"
    ));
    Keyring::plain().give_to(&folder);
    let release = |args: &str, year: u32| {
        folder.write(
            "data/log.md",
            format!("# Changes\n\n{}", "More. ".repeat(year as usize)),
        );
        let time = ((year - 1970) * 365 * 86_400).to_string();
        let mut command = folder.xship_command(&format!("release --version {args}"));
        command.env("SOURCE_DATE_EPOCH", time).outcome().ok();
        folder.xship("repo")
    };
    release("1.0.0-rc.1", 2021).ok();
    release("1.0.0 --compression xz", 2022).ok();
    for client in Client::both(&folder.join("dist/repo"), "stable") {
        client.install();
        assert_eq!(client.root.read("opt/own/file"), "content\n");
    }
    folder
        .run("rm -r dist/repo/apt/pool dist/repo/rpm/stable/pool")
        .ok();
    release("1.1.0 --compression zstd", 2023).ok();

    let config = folder.read("build/release.toml");
    for (config, content) in [
        (config.clone(), "changed\n"),
        (config.replace("0644", "0600"), "content\n"),
        (config + "depends = ['more']", "content\n"),
    ] {
        folder.config(&config).write("data/file", content);
        let said = release("1.2.0", 2024).fails();
        assert_has(
            &said,
            &[
                "own 0.7.5-1 for amd64",
                "own 0.7.5-1 for x86_64",
                "`revision`",
            ],
        );
    }
}

#[test]
#[ignore = "needs gpg, dpkg and rpm"]
fn a_version_that_clients_would_take_for_older_is_refused() {
    let folder = versioned("epoch = 1");
    folder.ship("1.2.3-1", "");
    folder.xship("release --version 1.2.3-alpha").ok();
    assert_has(&folder.xship(REPO).fails(), &["1.2.3-alpha", "1.2.3-1"]);
    folder.config(&folder.read("build/release.toml").replace("epoch = 1", ""));
    folder.xship("release --version 2.0.0").ok();
    assert_has(&folder.xship(REPO).fails(), &["epoch = 1"]);
}

#[test]
#[ignore = "needs gpg, dpkg and rpm"]
fn a_mistyped_channel_or_a_part_of_a_repository_is_not_made_a_new_one() {
    let folder = versioned("");
    folder.ship("1.0.0", "--to site");
    let before = folder.run("find site").ok();
    let repo = |args: &str| folder.xship(&format!("{REPO} {args}"));
    for part in ["apt", "rpm/stable", "apt/pool/new"] {
        assert_has(
            &repo(&format!("--to site/{part}")).fails(),
            &["a part of the repository"],
        );
    }
    assert_has(
        &repo("--to site --channel stabel").fails(),
        &["did you mean stable?"],
    );
    assert_eq!(folder.run("find site").ok(), before);
    folder.run("mkdir -p site/apt/dists/stabel").ok();
    for channel in ["unstable", "stable2", "stabel"] {
        repo(&format!("--to site --channel {channel}")).ok();
    }
}

#[test]
#[ignore = "needs gpg, dpkg and rpm"]
fn an_index_that_is_lost_or_unreadable_is_not_started_afresh() {
    let folder = versioned("");
    folder.ship("1.0.0", "");
    folder.run("rm -r dist/repo/rpm/stable/repodata").ok();
    assert_has(
        &folder.xship(REPO).fails(),
        &["no index in rpm/stable/repodata"],
    );
    folder.write("dist/repo/rpm/stable/repodata", "");
    assert_has(&folder.xship(REPO).fails(), &["cannot read"]);
}
