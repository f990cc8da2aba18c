//! Adding to a repository: what is refused, what is read, and what a crash leaves.

use serde_json::Value;

use super::clients::Client;
use super::keys::{Keyring, SIGN};
use super::versioned;
use crate::support::{Folder, Outcome, Run, XSHIP, assert_has, assert_lacks};

const INDEXES: [&str; 2] = [
    "dist/repo/apt/dists/stable",
    "dist/repo/rpm/stable/repodata",
];

fn traced(folder: &Folder, options: &str) -> Outcome {
    folder.run(&format!(
        "strace -qq -o trace {options} {XSHIP} repo --allow-unsigned"
    ))
}

fn repo_on(folder: &Folder, day: u32) {
    let time = (1_700_000_000 + day * 86_400).to_string();
    folder
        .xship_command("repo --allow-unsigned")
        .env("SOURCE_DATE_EPOCH", time)
        .outcome()
        .ok();
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_version_keeps_its_bytes_in_every_channel() {
    let folder = versioned("");
    folder.ship("1.0.0", "");
    let before = folder.snapshot("dist/repo");
    assert_eq!(folder.ship("1.0.0", "")["packages"][0]["added"], false);
    folder.write("data/version", "other");
    folder.xship("release --version 1.0.0").ok();
    for channel in ["stable", "testing"] {
        assert_has(
            &folder
                .xship(&format!("repo --allow-unsigned --channel {channel}"))
                .fails(),
            &[
                "stable has pkg 1.0.0-1 for amd64, with other bytes",
                "for x86_64",
                "`revision`",
            ],
        );
    }
    folder.config(&(folder.read("build/release.toml") + "epoch = 1\n"));
    folder.xship("release --version 1.0.0").ok();
    assert_has(
        &folder.xship("repo --allow-unsigned").fails(),
        &["under the file name of"],
    );
    assert_eq!(folder.snapshot("dist/repo"), before);
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn mistakes_are_named_and_change_nothing() {
    let folder = versioned("");
    assert_has(
        &folder.xship("repo --allow-unsigned").fails(),
        &["no manifest.json", "xship release"],
    );
    folder.xship("release --format tar").ok();
    assert_has(
        &folder.xship("repo --allow-unsigned").fails(),
        &["holds no deb or rpm"],
    );
    folder.ship("1.0.0", "");
    folder.write("theirs/apt/dists/stable/Release", "Origin: another tool\n");
    let before = folder.snapshot("dist theirs");
    for (args, expected) in [
        ("--url example.org", "must start with"),
        ("--url https://me:hunter2@example.org", "holds a login"),
        ("--url 'https://example.org/a b'", "percent-encode"),
        ("--to dist/.", "the output folder itself"),
        ("--to theirs", "would lose the packages"),
    ] {
        let said = folder
            .xship(&format!("repo --allow-unsigned {args}"))
            .fails();
        assert_has(&said, &[expected]);
        assert_lacks(&said, &["hunter2"]);
    }
    assert_has(
        &folder
            .xship("repo --allow-unsigned --channel ../up")
            .exits(2)
            .stderr,
        &["use up to 64"],
    );
    assert_eq!(folder.snapshot("dist theirs"), before);

    let catalogue = format!("{}/xship-catalogue.json", INDEXES[0]);
    for (text, expected) in [
        ("{\"schema\": 3}", "a later xship"),
        ("{\"sche", "is damaged"),
    ] {
        folder.write(&catalogue, text);
        assert_has(&folder.xship("repo --allow-unsigned").fails(), &[expected]);
    }
    folder.write("dist/pkg_1.0.0-1_amd64.deb", "changed");
    assert_has(
        &folder.xship("repo --allow-unsigned").fails(),
        &["amd64.deb is damaged"],
    );
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_run_killed_at_any_rename_leaves_each_index_whole_and_the_next_finishes() {
    let (ring, folder) = (Keyring::plain(), versioned(SIGN));
    ring.give_to(&folder);
    folder.ship("1.0.0", "");
    folder.xship("release --version 2.0.0").ok();
    folder.run("cp -a dist/repo old").ok();
    let reset = || {
        folder
            .run("sh -c 'rm -r dist/repo && cp -a old dist/repo'")
            .ok()
    };
    let install = || Client::both(&folder.join("dist/repo"), "stable").map(|it| it.install());
    let old = INDEXES.map(|index| folder.snapshot(index));
    let mut states = Vec::new();
    // Two packages are renamed into place, and then two indexes exchanged.
    for (call, nth) in [
        ("rename", 1),
        ("rename", 2),
        ("renameat2", 1),
        ("renameat2", 2),
    ] {
        reset();
        let killed = traced(&folder, &format!("-e inject={call}:signal=KILL:when={nth}"));
        assert_eq!(killed.code, None, "{killed:?}");
        states.push([0, 1].map(|which| folder.snapshot(INDEXES[which]) == old[which]));
    }
    assert_eq!(
        states,
        [[true, true], [true, true], [true, true], [false, true]]
    );
    assert_eq!(install(), ["2.0.0", "1.0.0"]);
    folder.xship("repo").ok();
    assert_eq!(install(), ["2.0.0"; 2]);
    assert!(!folder.exists("dist/repo/.xship-partial"));

    // A file system that cannot exchange folders.
    reset();
    traced(&folder, "-e inject=renameat2:error=EINVAL").ok();
    assert_eq!(install(), ["2.0.0"; 2]);
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_client_that_began_before_an_update_finds_the_old_index_for_a_week() {
    let folder = versioned("");
    let add = |version: &str, day| {
        folder.xship(&format!("release --version {version}")).ok();
        repo_on(&folder, day);
    };
    add("1.0.0", 0);
    let entry_points = [
        format!("{}/Release", INDEXES[0]),
        format!("{}/repomd.xml", INDEXES[1]),
    ];
    let first = entry_points.clone().map(|path| folder.read(&path));
    let clients_of_the_first = || {
        for (path, text) in entry_points.iter().zip(&first) {
            folder.write(path, text);
        }
        Client::both(&folder.join("dist/repo"), "stable")
    };
    add("1.1.0", 30);
    add("1.2.0", 36);
    assert_eq!(clients_of_the_first().map(|it| it.install()), ["1.0.0"; 2]);
    add("1.3.0", 38);
    for client in clients_of_the_first() {
        assert_ne!(client.try_refresh().code, Some(0));
    }
    // A clock that is behind must not date the index back.
    add("1.4.0", 2);
    assert_has(&folder.read(&entry_points[0]), &["Date: Fri, 22 Dec 2023"]);
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn runs_at_the_same_time_lose_no_package() {
    let folder = versioned("");
    let versions = ["1.0.0", "1.1.0", "1.2.0"];
    for version in versions {
        folder
            .xship(&format!("release --version {version} --out {version}"))
            .ok();
    }
    std::thread::scope(|scope| {
        for version in versions {
            let folder = &folder;
            scope.spawn(move || {
                folder
                    .xship(&format!(
                        "repo --allow-unsigned --out {version} --to shared"
                    ))
                    .ok()
            });
        }
    });
    assert_has(
        &folder.read("shared/apt/dists/stable/main/binary-amd64/Packages"),
        &versions,
    );
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn adding_to_two_thousand_packages_reads_none_of_them() {
    let folder = versioned("");
    folder.ship("1.0.0", "");
    // Only the catalogues grow: a run that wanted any of these packages would not find it.
    for index in INDEXES {
        let path = format!("{index}/xship-catalogue.json");
        let mut catalogue: Value = serde_json::from_str(&folder.read(&path)).unwrap();
        let listing = catalogue["packages"][0].to_string();
        let copy = |minor| {
            listing
                .replace("1.0.0", &format!("1.{minor}.0"))
                .parse::<Value>()
        };
        catalogue["packages"] = (0..2000).map(|minor| copy(minor).unwrap()).collect();
        folder.write(&path, catalogue.to_string());
    }
    folder.xship("release --version 2.0.0").ok();
    traced(&folder, "-f -e trace=%file").ok();
    let trace = folder.read("trace");
    assert_has(&trace, &["pool/pkg/pkg_2.0.0"]);
    assert_lacks(&trace, &["pkg_1.", "pkg-1."]);
    let packages = folder.read(&format!("{}/main/binary-amd64/Packages", INDEXES[0]));
    assert_eq!(packages.matches("Package: pkg\n").count(), 2001);
    let clients = Client::both(&folder.join("dist/repo"), "stable");
    assert_eq!(clients.map(|client| client.install()), ["2.0.0"; 2]);
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_channel_that_is_a_link_is_not_written_through() {
    let folder = versioned("");
    folder.ship("1.0.0", "--channel v1");
    folder.run("ln -s v1 dist/repo/rpm/stable").ok();
    let before = folder.snapshot("dist/repo");
    folder.xship("release --version 1.1.0").ok();
    assert_has(
        &folder.xship("repo --allow-unsigned").fails(),
        &["rpm/stable is a link"],
    );
    assert_eq!(folder.snapshot("dist/repo"), before);
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_catalogue_that_was_edited_is_not_signed() {
    let (folder, ring) = (versioned(SIGN), Keyring::plain());
    ring.give_to(&folder);
    folder.ship("1.0.0", "");
    let path = format!("{}/xship-catalogue.json", INDEXES[0]);
    folder.write(
        &path,
        folder.read(&path).replace("Version: 1", "Version: 9"),
    );
    assert_has(
        &folder.xship("repo").fails(),
        &["xship-catalogue.json has changed since it was signed"],
    );
    Keyring::plain().give_to(&folder);
    assert_has(
        &folder.xship("repo --change-key").fails(),
        &["has changed since"],
    );
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_subkey_that_clients_lack_or_still_need_must_be_asked_for() {
    let (folder, ring) = (versioned(SIGN), Keyring::new("ed25519 cert never", "", ""));
    let first = ring.add_subkey("ed25519 sign never", "");
    ring.give_to(&folder);
    folder.ship("1.0.0", "");
    let second = ring.add_subkey("ed25519 sign never", "");
    ring.give_to(&folder);
    assert_has(&folder.xship("repo").fails(), &["do not know", &second]);
    folder.xship("repo --change-key").ok();
    ring.export(
        &folder,
        &format!("--armor --export-secret-subkeys {second}!"),
    );
    folder.xship("release --version 1.1.0").ok();
    assert_has(
        &folder.xship("repo").fails(),
        &["without the subkey", &first],
    );
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_build_of_uncommitted_changes_is_refused() {
    let folder = versioned("");
    folder.commit("first");
    folder.write("data/version", "edited").xship("release").ok();
    assert_has(
        &folder.xship("repo --allow-unsigned").fails(),
        &["uncommitted changes"],
    );
    assert!(!folder.exists("dist/repo"));
    folder.xship("repo --allow-unsigned --allow-dirty").ok();
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn many_releases_in_one_week_leave_a_bounded_number_of_indexes() {
    let folder = versioned("");
    let counts: Vec<_> = (0..14)
        .map(|patch| {
            folder.xship(&format!("release --version 1.0.{patch}")).ok();
            repo_on(&folder, 0);
            INDEXES.map(|index| folder.snapshot(index).lines().count())
        })
        .collect();
    assert!(counts[9] < counts[10]);
    assert_eq!(counts[10], counts[13]);
    let clients = Client::both(&folder.join("dist/repo"), "stable");
    assert_eq!(clients.map(|client| client.install()), ["1.0.13"; 2]);
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_new_expiry_is_a_change_of_key_for_dnf_and_the_errors_steps_work() {
    let (folder, ring) = (versioned(SIGN), Keyring::new("ed25519 sign 1y", "", ""));
    ring.give_to(&folder);
    folder.ship("1.0.0", "");
    folder.xship("debs --out debs").ok();
    folder.xship("repo --out debs").ok();
    let client = Client::new(&folder.join("dist/repo"), "stable", "repo");
    client.install();
    ring.gpg(&format!("--quick-set-expire {} never", ring.fingerprint))
        .ok();
    ring.give_to(&folder);
    folder.xship("repo --out debs").ok();
    folder.xship("release --version 1.1.0").ok();
    let said = folder.xship("repo").fails();
    assert_has(&said, &["expiry", "--change-key"]);
    folder.xship("repo --change-key").ok();
    let step = said
        .split('`')
        .find(|part| part.starts_with("rpm -e"))
        .unwrap();
    let mut command = client.root.command("sh");
    let line = format!("{step} --root={}", client.root.path);
    command
        .args(["-c", &line])
        .env("HOME", &client.root.path)
        .outcome()
        .ok();
    client.root.run("rm -r var/cache/dnf").ok();
    assert_eq!(client.refresh().change("", "upgrade"), "1.1.0");
}
