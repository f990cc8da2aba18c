//! `repo list`, `promote`, `remove` and `prune`, judged by what apt and dnf then install.

use serde_json::{Value, json};

use super::clients::Client;
use super::keys::{Keyring, SIGN};
use super::server::serve;
use super::versioned;
use crate::support::{Folder, Outcome, Run, XSHIP, assert_has, assert_lacks};

const DEB: &str = "dist/repo/apt/pool/pkg/pkg_1.1.0-1_amd64.deb";
const RPM: &str = "dist/repo/rpm/stable/pool/pkg/pkg-1.1.0-1.x86_64.rpm";
const COMMON: &str = "[package.common]\narches = ['all']\n\
                      files = [{ src = 'data/file', dst = '/usr/share/common/file' }]";

/// A signed repository with 1.0.0 in stable, and 1.1.0 in `channel`.
fn signed(channel: &str) -> Folder {
    let folder = versioned(SIGN);
    Keyring::plain().give_to(&folder);
    let url = serve(folder.join("dist/repo"));
    folder.ship("1.0.0", &format!("--url {url}"));
    folder.ship("1.1.0", &format!("--channel {channel}"));
    folder
}

fn clients(folder: &Folder, channel: &str) -> [Client; 2] {
    let clients = Client::both(&folder.join("dist/repo"), channel);
    // Some indexes are dated days ahead, to let a grace period pass.
    let apt = &clients[0].root;
    apt.write(
        "apt.conf",
        apt.read("apt.conf") + "Acquire::Check-Date \"false\";",
    );
    clients
}

fn install(folder: &Folder, channel: &str) -> [String; 2] {
    clients(folder, channel).map(|client| client.install())
}

/// The packages that `repo list` shows, after checking that both formats have the same ones.
#[track_caller]
fn listed(folder: &Folder, args: &str) -> Vec<String> {
    let list = folder.xship(&format!("repo list --json {args}")).json();
    let [debs, rpms] = ["deb", "rpm"].map(|format| {
        let rows = list["packages"].as_array().unwrap().iter();
        let name = |row: &Value| {
            ["package", "version"]
                .map(|key| row[key].as_str().unwrap())
                .join(" ")
        };
        rows.filter(|row| row["format"] == format)
            .map(name)
            .collect::<Vec<_>>()
    });
    assert_eq!(debs, rpms);
    debs
}

/// Runs a command as if it were some days from now. A negative number dates it back.
fn in_days(folder: &Folder, days: i64, args: &str) -> Value {
    let time = jiff::Timestamp::now().as_second() + days * 86_400;
    let mut command = folder.xship_command(&format!("repo --json {args}"));
    command
        .env("SOURCE_DATE_EPOCH", time.to_string())
        .outcome()
        .json()
}

fn traced(folder: &Folder, injection: &str, args: &str) -> Outcome {
    folder.run(&format!(
        "strace -qq -o trace -e inject={injection} {XSHIP} repo {args}"
    ))
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn list_names_each_file_and_needs_no_workspace() {
    let folder = versioned("epoch = 2");
    for version in ["1.10.0", "1.9.0", "2.0.0-rc.1"] {
        folder.ship(version, "");
    }
    assert_eq!(
        listed(&folder, ""),
        ["pkg 1.9.0", "pkg 1.10.0", "pkg 2.0.0-rc.1"]
    );
    let top = folder.join("dist/repo");
    let list = Folder::new().xship(&format!("repo list --to {top} --channel testing --json"));
    let rpm = json!({
        "channel": "testing", "format": "rpm", "package": "pkg", "arch": "amd64",
        "version": "2.0.0-rc.1", "full_version": "2:2.0.0~rc.1-1",
        "path": "rpm/testing/pool/pkg/pkg-2.0.0.rc.1-1.x86_64.rpm",
    });
    assert_eq!(list.json()["packages"][1], rpm);
    assert!(top.join(rpm["path"].as_str().unwrap()).exists());
    for version in ["v2.0.0-rc.1", "2:2.0.0~rc.1-1", "2.0.0~rc.1"] {
        let said = folder
            .xship(&format!("repo --dry-run remove {version}"))
            .ok();
        assert_eq!(said.matches("would remove  testing").count(), 2, "{said}");
    }
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_promoted_version_reaches_the_other_channels_clients_without_its_output_folder() {
    let folder = signed("testing");
    folder.run("find dist -maxdepth 1 -type f -delete").ok();
    let (before, promote) = (
        folder.snapshot("dist/repo"),
        "repo promote 1.1.0 --from testing",
    );
    let said = folder.xship(&format!("{promote} --channel stable --dry-run"));
    assert_has(&said.ok(), &["would add  stable  pkg  1.1.0-1"]);
    assert_eq!(folder.snapshot("dist/repo"), before);
    for channel in ["stable", "long-term"] {
        folder.xship(&format!("{promote} --channel {channel}")).ok();
        assert_eq!(install(&folder, channel), ["1.1.0"; 2]);
    }
    assert_eq!(listed(&folder, "--channel testing"), ["pkg 1.1.0"]);
    let before = folder.snapshot("dist/repo");
    assert_has(
        &folder.xship(&format!("{promote} --channel stable")).ok(),
        &["present"],
    );
    assert_eq!(folder.snapshot("dist/repo"), before);
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn promotion_brings_what_was_released_with_a_version_and_what_it_needs() {
    let extra = COMMON.replace("common", "extra");
    let folder = versioned(&format!(
        "depends = ['common']\n{COMMON}\n{extra}\nversion = '0.3.0'"
    ));
    folder.ship("1.0.0", "--channel testing");
    folder
        .xship("repo promote 1.0.0 --from testing --channel stable")
        .ok();
    assert_eq!(
        listed(&folder, "--channel stable"),
        ["common 1.0.0", "extra 0.3.0", "pkg 1.0.0"]
    );
    let said = folder.xship("repo promote 1.0.0 --from stable --channel one -p pkg");
    assert_has(&said.ok(), &["needed by pkg"]);
    assert_eq!(
        listed(&folder, "--channel one"),
        ["common 1.0.0", "pkg 1.0.0"]
    );
    assert_eq!(install(&folder, "one"), ["1.0.0"; 2]);
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_removed_version_is_served_for_a_week_to_clients_that_hold_the_old_index() {
    let folder = signed("stable");
    let earlier = clients(&folder, "stable");
    for client in &earlier {
        client.refresh();
    }
    // A commit's date must not count as the start of the week.
    in_days(&folder, -30, "remove 1.1.0");
    assert_eq!(install(&folder, "stable"), ["1.0.0"; 2]);
    assert_eq!(in_days(&folder, 6, "prune --keep 9")["deleted"], json!([]));
    for client in &earlier {
        assert_eq!(client.change("install pkg", "install pkg"), "1.1.0");
    }
    let deleted = json!([DEB, RPM].map(|path| &path["dist/repo/".len()..]));
    assert_eq!(
        in_days(&folder, 8, "prune --keep 9 --dry-run")["deleted"],
        deleted
    );
    assert!(folder.exists(DEB) && folder.exists(RPM));
    assert_eq!(in_days(&folder, 8, "prune --keep 9")["deleted"], deleted);
    assert!(!folder.exists(DEB) && !folder.exists(RPM));
    assert_eq!(in_days(&folder, 9, "prune --keep 9")["deleted"], json!([]));
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_file_stays_while_another_channel_lists_it_or_cannot_be_read() {
    let folder = versioned("");
    folder.ship("1.1.0", "");
    folder.ship("1.1.0", "--channel testing");
    folder.xship("repo remove 1.1.0 --channel stable").ok();
    for client in clients(&folder, "stable") {
        assert_ne!(
            client.refresh().run("install pkg", "install pkg").code,
            Some(0)
        );
    }
    folder.run("mv dist/repo/apt/dists/testing aside").ok();
    assert_has(
        &folder.xship("repo remove 1.1.0").fails(),
        &["no index in apt/dists/testing"],
    );
    in_days(&folder, 8, "--allow-unsigned --channel other");
    folder.run("mv aside dist/repo/apt/dists/testing").ok();
    in_days(&folder, 8, "remove 1.1.0 --channel other");
    assert!(folder.exists(DEB) && !folder.exists(RPM));
    assert_eq!(install(&folder, "testing"), ["1.1.0"; 2]);
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_withdrawn_version_comes_back_only_with_the_same_bytes() {
    let folder = versioned("");
    folder.ship("1.1.0", "");
    folder.xship("repo remove 1.1.0").ok();
    in_days(&folder, 8, "prune --keep 1");
    folder.write("data/version", "other");
    folder.xship("release --version 1.1.0 --out other").ok();
    for channel in ["stable", "testing"] {
        let add = format!("repo --allow-unsigned --out other --to dist/repo --channel {channel}");
        assert_has(
            &folder.xship(&add).fails(),
            &["stable had pkg 1.1.0-1", "`revision`"],
        );
    }
    folder.xship("repo --allow-unsigned").ok();
    in_days(&folder, 20, "prune --keep 1");
    assert_eq!(install(&folder, "stable"), ["1.1.0"; 2]);
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn removing_what_a_listed_package_needs_is_refused() {
    for depends in [
        "depends = ['common >= 1.1']",
        "depends = ['absent | common = 1.1.0-1']",
        "depends = ['virtual > 1.0.5']",
        "deb.depends = ['common > 1.0.5']\nrpm.depends = ['/usr/share/common/1.1.0']",
    ] {
        let common = COMMON.replace("common/file", "common/{{ semver }}");
        let folder = versioned(&format!(
            "{common}\nprovides = ['virtual = {{{{ semver }}}}']"
        ));
        folder.ship("1.0.0", "");
        let config = folder.read("build/release.toml");
        folder.config(&config.replace("[package.pkg]", &format!("[package.pkg]\n{depends}")));
        folder.ship("1.1.0", "");
        let before = folder.snapshot("dist/repo");
        let said = folder.xship("repo remove 1.1.0 -p common").fails();
        assert_has(
            &said,
            &[
                "the deb of pkg 1.1.0-1 needs",
                "the rpm of pkg 1.1.0-1 needs",
            ],
        );
        assert_eq!(folder.snapshot("dist/repo"), before);
        folder.xship("repo remove 1.0.0").ok();
        folder.xship("repo remove 1.1.0").ok();
    }
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn prune_keeps_the_newest_of_each_series_and_what_they_need() {
    let folder = versioned(&format!("depends = ['common < 1.0.2']\n{COMMON}"));
    for version in ["1.0.0", "1.0.1", "1.0.9", "1.0.10", "1.1.0"] {
        folder
            .xship(&format!("release --version {version} -p common"))
            .ok();
        folder.xship("repo --allow-unsigned").ok();
    }
    folder.xship("release --version 2.0.0 -p pkg").ok();
    folder.xship("repo --allow-unsigned").ok();
    assert_has(
        &folder.xship("repo prune --keep 1").ok(),
        &["needed by pkg"],
    );
    assert_eq!(
        listed(&folder, "-p common"),
        ["common 1.0.1", "common 1.0.10", "common 1.1.0"]
    );
    in_days(&folder, 8, "prune --keep 1");
    for client in clients(&folder, "stable") {
        // apt takes only the newest version of a dependency unless it is told another.
        let apt = "install pkg common=1.0.1-1";
        assert_eq!(client.refresh().change(apt, "install pkg"), "2.0.0");
    }
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_change_killed_between_the_indexes_is_finished_by_the_same_command() {
    let folder = signed("testing");
    for (args, call, between, after) in [
        (
            "promote 1.1.0 --from testing --channel stable",
            "rename:when=1",
            ["1.0.0"; 2],
            "1.1.0",
        ),
        (
            "remove 1.1.0 --channel stable",
            "renameat2:when=2",
            ["1.0.0", "1.1.0"],
            "1.0.0",
        ),
        (
            "promote 1.1.0 --from testing --channel stable",
            "renameat2:when=2",
            ["1.1.0", "1.0.0"],
            "1.1.0",
        ),
    ] {
        let killed = traced(&folder, &format!("{call}:signal=KILL"), args);
        assert_eq!(killed.code, None, "{killed:?}");
        assert_eq!(install(&folder, "stable"), between);
        folder.xship(&format!("repo {args}")).ok();
        assert_eq!(install(&folder, "stable"), [after; 2]);
    }
    // Where folders cannot be exchanged, the catalogue is the first file to move.
    let both = "renameat2:error=EINVAL -e inject=rename:signal=KILL:when=2";
    assert_eq!(traced(&folder, both, "remove 1.1.0").code, None);
    assert_eq!(install(&folder, "stable"), ["1.1.0"; 2]);
    assert_eq!(in_days(&folder, 8, "remove 1.1.0")["deleted"], json!([]));
    assert_eq!(install(&folder, "stable"), ["1.0.0"; 2]);
    assert!(!folder.exists("dist/repo/.xship-partial"));

    // This run dies between deleting one expired file and the next.
    let later = jiff::Timestamp::now().as_second() + 20 * 86_400;
    let kill = format!("unlink:signal=KILL:when=2 -E SOURCE_DATE_EPOCH={later}");
    assert_eq!(traced(&folder, &kill, "prune --keep 1").code, None);
    assert!(!folder.exists(DEB) && folder.exists(RPM));
    in_days(&folder, 20, "prune --keep 1");
    assert!(!folder.exists(RPM));
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn mistakes_in_upkeep_are_named_and_change_nothing() {
    let folder = signed("testing");
    folder.run("rm -r dist/repo/rpm/testing/pool").ok();
    let before = folder.snapshot("dist/repo");
    for (args, expected) in [
        ("remove 1.2.0", "has no version 1.2.0"),
        (
            "remove 1.1.0 --channel stable",
            "stable has no version 1.1.0",
        ),
        ("remove 1.0.0 -p pgk", "did you mean `pkg`?"),
        ("remove 1.0.0 --no-sign", "no signature"),
        ("remove 1.0.0 --no-sign --change-key", "--allow-unsigned"),
        ("prune --keep 1 --channel stabel", "did you mean `stable`?"),
        ("prune --keep 1 --to nowhere", "there is no repository"),
        (
            "promote 1.0.0 --from stable --channel stable",
            "both name stable",
        ),
        (
            "promote 1.1.0 --from testing --channel stabel",
            "did you mean stable?",
        ),
        (
            "promote 1.1.0 --from testing --channel stable",
            ".rpm is missing",
        ),
    ] {
        assert_has(&folder.xship(&format!("repo {args}")).fails(), &[expected]);
    }
    for args in ["prune --keep 0", "--allow-dirty list", "remove"] {
        let said = folder.xship(&format!("repo {args}")).exits(2).stderr;
        assert_lacks(&said, &["panicked"]);
    }
    assert_eq!(folder.snapshot("dist/repo"), before);
    assert!(!folder.exists("nowhere"));
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_debug_package_goes_with_its_package() {
    let folder = Folder::workspace();
    folder.config(
        "[release]\narches = ['amd64']\nlinker = 'system'\n[package.demo]\ndebug-package = true",
    );
    folder.ship("1.0.0", "");
    let removed = folder.xship("repo remove 1.0.0 -p demo").ok();
    assert_has(&removed, &["demo-dbgsym", "demo-debuginfo"]);
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn an_rpm_that_an_earlier_key_signed_is_not_promoted() {
    let folder = signed("testing");
    Keyring::plain().give_to(&folder);
    let promote = "repo promote 1.1.0 --from testing --channel stable --change-key";
    assert_has(
        &folder.xship(promote).fails(),
        &["is not signed with the key"],
    );
}
