//! What xship 0.1.0 stored must open, take additions and upgrade. `make-fixture` wrote the archive
//! with that version, so it is never made again.

use crate::distribute::clients::Client;
use crate::release::root::Root;
use crate::support::{Folder, Run, assert_has, repository};

/// The workspace at 1.0.0, with its output in `dist` and `part`, and its signed `repository`.
fn stored() -> Folder {
    let folder = Folder::new();
    let archive = repository().join("xtask/tests/it/stored/xship-0.1.0.tar.gz");
    folder.run(&format!("tar -xzf '{archive}'")).ok();
    folder
}

fn release_next(folder: &Folder) {
    folder.config(&folder.read("build/release.toml").replace("1.0.0", "1.1.0"));
    folder.xship("release").ok();
}

#[track_caller]
fn assert_whole(folder: &Folder, out: &str, files: usize) {
    let checked = folder.run(&format!("env -C {out} sha256sum --strict -c SHA256SUMS"));
    assert_eq!(checked.ok().lines().count(), files);
    folder
        .run("gpg --no-options --homedir . --yes --output key.gpg --dearmor repository/demo.asc")
        .ok();
    folder
        .run(&format!(
            "gpgv --keyring ./key.gpg {out}/SHA256SUMS.asc {out}/SHA256SUMS"
        ))
        .ok();
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn an_output_folder_is_added_to_and_then_replaced() {
    let folder = stored();
    let deb = || folder.run("sha256sum dist/daemon_1.0.0-1_amd64.deb").ok();
    let before = deb();
    folder.xship("release --format tar").ok();
    assert_whole(&folder, "dist", 18);
    assert_eq!(deb(), before);
    release_next(&folder);
    assert_whole(&folder, "dist", 12);
    assert!(!folder.exists("dist/daemon_1.0.0-1_amd64.deb"));
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_stored_part_merges_with_a_new_one() {
    let folder = stored();
    folder
        .xship("release --arch arm64 --no-sign --out new")
        .ok();
    folder.xship("merge part new --out merged").ok();
    assert_whole(&folder, "merged", 12);
    let rpm = "daemon-1.0.0-1.x86_64.rpm";
    folder.run(&format!("cmp dist/{rpm} merged/{rpm}")).ok();
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn the_clients_of_a_stored_repository_upgrade_and_go_back() {
    let folder = stored();
    let top = folder.join("repository");
    for file in [
        "repository/demo-stable.sources",
        "repository/demo-stable.repo",
    ] {
        folder.write(file, folder.read(file).replace("/nowhere", top.as_str()));
    }
    let clients = Client::both(&top, "stable");
    for client in &clients {
        assert_eq!(client.install(), "1.0.0");
    }
    folder.xship("repo --to repository --channel testing").ok();
    folder.config(&folder.read("build/release.toml").replace("1.0.0", "1.1.0"));
    let mut command = folder.xship_command("rpms");
    command
        .env("SOURCE_DATE_EPOCH", "1800000000")
        .outcome()
        .ok();
    let said = folder.xship("repo --to repository").ok();
    assert_has(&said, &["present  rpm/stable/pool/own/"]);
    // The deb of `own` has scripts that the stored one lacks.
    let config = folder.read("build/release.toml");
    folder.config(&config.replace("[package.own]", "[package.own]\nrevision = '2'"));
    folder.xship("debs --out debs").ok();
    folder.xship("repo --to repository --out debs").ok();
    for client in &clients {
        assert_eq!(client.refresh().change("upgrade", "upgrade"), "1.1.0");
        let back = "install --allow-downgrades pkg=1.0.0-1";
        assert_eq!(client.change(back, "downgrade pkg"), "1.0.0");
        client.run("install own", "install own").ok();
    }
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn an_upgrade_from_a_stored_package_keeps_its_user_its_edits_and_the_state_of_its_unit() {
    const LINK: &str = "etc/systemd/system/multi-user.target.wants/daemon.service";
    let folder = stored();
    folder.run("cp -r dist old").ok();
    release_next(&folder);
    for enabled in [true, false] {
        for root in Root::both() {
            let file = |out: &str, version: &str| match root.format {
                "deb" => folder.join(&format!("{out}/daemon_{version}-1_amd64.deb")),
                _ => folder.join(&format!("{out}/daemon-{version}-1.x86_64.rpm")),
            };
            root.install(&file("old", "1.0.0"));
            assert!(root.folder.exists(LINK));
            let user = root.sh("id keeper");
            root.folder.write("etc/daemon.conf", "level = 9");
            if !enabled {
                root.sh(&format!("rm {LINK}"));
            }
            root.install(&file("dist", "1.1.0"));
            let facts =
                root.sh("/usr/bin/daemon; stat -c %U /var/lib/daemon; cat /etc/daemon.conf");
            assert_eq!(facts, "1.1.0\nkeeper\nlevel = 9");
            assert_eq!(root.sh("id keeper"), user);
            assert_eq!(root.folder.exists(LINK), enabled);
            root.remove("daemon").purge("daemon");
            assert!(!root.folder.exists(LINK));
        }
    }
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_stored_repository_is_listed_promoted_pruned_and_withdrawn_from() {
    let folder = stored();
    let top = folder.join("repository");
    let repo = |args: &str| folder.xship(&format!("repo --to repository {args}"));
    let count = |args: &str| {
        repo(&format!("list --json {args}")).json()["packages"]
            .as_array()
            .unwrap()
            .len()
    };
    let install = |channel| {
        for kind in ["sources", "repo"] {
            let file = format!("repository/demo-{channel}.{kind}");
            folder.write(&file, folder.read(&file).replace("/nowhere", top.as_str()));
        }
        Client::both(&top, channel).map(|client| client.install())
    };
    assert_eq!(count(""), 12);
    repo("promote 1.0.0 --from stable --channel old").ok();
    assert_eq!(install("old"), ["1.0.0"; 2]);
    repo("remove 0.7.5").ok();
    folder.config(&folder.read("build/release.toml").replace("1.0.0", "1.0.1"));
    folder.xship("release -p pkg").ok();
    repo("").ok();
    repo("prune --keep 1").ok();
    assert_eq!([count("-p own"), count("-p pkg --channel stable")], [0, 4]);
    assert_eq!(install("stable"), ["1.0.1"; 2]);
}
