//! What apt and dnf do with the repositories.

use std::collections::BTreeSet;

use camino::Utf8Path;

use super::clients::Client;
use super::keys::{Keyring, SIGN};
use super::server::serve;
use super::versioned;
use crate::support::{Folder, assert_has, assert_lacks};

/// Version 1.0.0, signed and served.
fn served(ring: &Keyring) -> Folder {
    let folder = versioned(SIGN);
    ring.give_to(&folder);
    folder.ship(
        "1.0.0",
        &format!("--url {}/", serve(folder.join("dist/repo"))),
    );
    folder
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn clients_that_check_signatures_install_upgrade_and_go_back() {
    let with_subkey = Keyring::new("rsa2048 cert never", "", "");
    with_subkey.add_subkey("rsa2048 sign never", "");
    for ring in [Keyring::plain(), with_subkey] {
        let folder = served(&ring);
        let clients = Client::both(&folder.join("dist/repo"), "stable");
        assert_lacks(
            &clients[0].root.read("etc/apt/sources.list.d/test.sources"),
            &["Trusted"],
        );
        assert_has(
            &clients[1].root.read("repos/test.repo"),
            &["\ngpgcheck=1", "repo_gpgcheck=1"],
        );
        for client in &clients {
            assert_eq!(client.install(), "1.0.0");
        }
        folder.ship("1.1.0+abc", "");
        for client in &clients {
            assert_eq!(client.refresh().change("upgrade", "upgrade"), "1.1.0+abc");
            let back = "install --allow-downgrades pkg=1.0.0-1";
            assert_eq!(client.change(back, "downgrade pkg"), "1.0.0");
        }
        assert_eq!(
            Client::new(&folder.join("dist/repo"), "stable", "list").install(),
            "1.1.0+abc"
        );
    }
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn clients_refuse_a_tampered_package_or_index() {
    let folder = served(&Keyring::plain());
    let flip = |path: &str| {
        let mut bytes = std::fs::read(folder.join(path)).unwrap();
        *bytes.last_mut().unwrap() ^= 1;
        folder.write(path, bytes);
    };
    flip("dist/repo/apt/pool/pkg/pkg_1.0.0-1_amd64.deb");
    flip("dist/repo/rpm/stable/pool/pkg/pkg-1.0.0-1.x86_64.rpm");
    let clients = || Client::both(&folder.join("dist/repo"), "stable");
    for (client, expected) in clients().iter().zip(["Hash Sum mismatch", "checksum"]) {
        let outcome = client.refresh().run("install pkg", "install pkg");
        assert_has(&(outcome.stdout + &outcome.stderr), &[expected]);
        assert!(!client.root.exists("usr/share/pkg/version"));
    }
    for (path, from, to) in [
        (
            "dist/repo/apt/dists/stable/InRelease",
            "Label: ",
            "Label: x",
        ),
        (
            "dist/repo/rpm/stable/repodata/repomd.xml",
            "<revision>",
            "<revision>1",
        ),
    ] {
        folder.write(path, folder.read(path).replace(from, to));
    }
    for (client, expected) in clients().iter().zip(["BADSIG", "Bad GPG signature"]) {
        let outcome = client.try_refresh();
        assert_ne!(outcome.code, Some(0));
        assert_has(&outcome.stderr, &[expected]);
    }
    folder.xship("repo").ok();
    assert_eq!(
        clients().map(|client| client.install()),
        ["1.0.0"; 2],
        "a second run mends it"
    );
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_pre_release_reaches_testing_alone_until_it_is_promoted() {
    let folder = versioned("arches = ['all']");
    let top = folder.join("my répo");
    folder.ship("1.0.0", "--to 'my répo'");
    assert_eq!(
        folder.ship("1.1.0-rc.1", "--to 'my répo'")["channel"],
        "testing"
    );
    let install = |channel| Client::both(&top, channel).map(|client| client.install());
    assert_eq!(install("stable"), ["1.0.0"; 2]);
    assert_eq!(install("testing"), ["1.1.0-rc.1"; 2]);
    folder
        .xship("repo --allow-unsigned --to 'my répo' --channel ' Stable'")
        .ok();
    assert_eq!(install("stable"), ["1.1.0-rc.1"; 2]);
    assert_eq!(
        folder.ship("1.1.0+git3.abcdef0", "--dry-run")["channel"],
        "testing"
    );
    assert!(!folder.exists("dist/repo"));
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn each_architecture_gets_its_own_package_and_its_dependencies() {
    let folder = versioned(
        "epoch = 2\ndepends = ['common >= 1.0']\n[package.common]\narches = ['all']\n\
         files = [{ src = 'data/file', dst = '/usr/share/common/file' }]",
    );
    folder.write("data/version", "{{ arch }}");
    folder
        .xship("release --arch amd64,armhf,arm64,ppc64le")
        .ok();
    folder.xship("repo --allow-unsigned").ok();
    for (arch, deb, rpm) in [
        ("armhf", "armhf", "armv7hl"),
        ("ppc64le", "ppc64el", "ppc64le"),
    ] {
        for client in Client::both(&folder.join("dist/repo"), "stable") {
            // To this machine's dpkg they are foreign, and `all` meets no foreign dependency.
            let apt = format!(
                "-o APT::Architecture={deb} -o APT::Architectures={deb} \
                 -o DPkg::Options::=--force-depends"
            );
            let dnf = format!("--forcearch {rpm}");
            client
                .run(&format!("{apt} update"), &format!("{dnf} makecache"))
                .ok();
            let installed =
                client.change(&format!("{apt} install pkg"), &format!("{dnf} install pkg"));
            assert_eq!(installed, arch);
            assert!(client.root.exists("usr/share/common/file"));
        }
    }
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn the_indexes_say_what_createrepo_and_apt_ftparchive_say() {
    let folder = crate::release::package(
        r#"summary = "Fish & <chips> \"hot\""
        description = "Première ligne.\n\nA ]]> second."
        epoch = 1
        depends = ["a >= 1.0", "b < 2:3-4", "c = 5"]
        recommends = ["d"]
        suggests = ["e"]
        conflicts = ["f <= 1"]
        provides = ["g = 7"]
        replaces = ["h < 1"]
        users = [{ name = "pkg" }]
        files = [
          { src = "data/file", dst = "/etc/pkg/a&b.conf" },
          { src = "data/file", dst = "/usr/bin/tool" },
          { src = "data/file", dst = "/usr/share/pkg/file" },
        ]"#,
    );
    folder.ship("1.0.0-rc.1", "--channel stable");
    folder.run("cp -r dist/repo/rpm/stable theirs").ok();
    folder.run("rm -r theirs/repodata").ok();
    folder.run("createrepo_c --no-database theirs").ok();
    let read = |top: &Utf8Path| {
        let client = Client::new(&folder.join("dist/repo"), "stable", "repo");
        client.root.write(
            "repos/test.repo",
            format!("[test]\nname=test\nbaseurl=file://{top}\n"),
        );
        let tags = "name epoch version release arch summary description license url packager \
                    buildtime downloadsize installsize sourcerpm provides requires conflicts \
                    obsoletes recommends suggests";
        let format: String = tags
            .split(' ')
            .map(|tag| format!("{tag}=%{{{tag}}};"))
            .collect();
        [
            &format!("--qf '{format}'"),
            "--list",
            "--requires-pre",
            "--changelogs",
        ]
        .map(|query| client.run("", &format!("-q repoquery pkg {query}")).ok())
    };
    let ours = read(&folder.join("dist/repo/rpm/stable"));
    assert_has(
        &ours.concat(),
        &["Fish & <chips>", "b < 2:3-4", "/etc/pkg/a&b.conf"],
    );
    assert_eq!(ours, read(&folder.join("theirs")));

    let sorted = |text: String| text.lines().map(String::from).collect::<BTreeSet<_>>();
    let theirs = "env -C dist/repo/apt apt-ftparchive --no-md5 --no-sha1 --no-sha512 packages pool";
    assert_eq!(
        sorted(folder.read("dist/repo/apt/dists/stable/main/binary-amd64/Packages")),
        sorted(folder.run(theirs).ok())
    );
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn a_change_of_key_must_be_asked_for_and_reaches_every_channel() {
    let folder = served(&Keyring::plain());
    let before = folder.snapshot("dist/repo");
    assert_has(
        &folder.xship("repo --no-sign --allow-unsigned").fails(),
        &["no signature", "--change-key"],
    );
    folder.xship("release --version 2.0.0-rc.1 --no-sign").ok();
    assert_has(
        &folder.xship("repo").fails(),
        &["is not signed with the key"],
    );
    let new = Keyring::plain();
    new.give_to(&folder);
    folder.xship("release --version 2.0.0-rc.1").ok();
    assert_has(
        &folder.xship("repo").fails(),
        &[&new.fingerprint, "--change-key"],
    );
    assert_eq!(folder.snapshot("dist/repo"), before);

    folder.xship("repo --change-key").ok();
    let top = folder.join("dist/repo");
    assert_eq!(Client::new(&top, "stable", "sources").install(), "1.0.0");
    assert_eq!(Client::new(&top, "testing", "repo").install(), "2.0.0-rc.1");
    let release = top.join("apt/dists/stable/Release");
    new.gpg(&format!("--verify {release}.gpg {release}")).ok();
}

#[test]
#[ignore = "needs root, gpg, apt and dnf"]
fn apt_is_quiet_on_a_client_that_has_added_other_architectures() {
    let folder = versioned("");
    folder.ship("1.0.0", "");
    let client = Client::new(&folder.join("dist/repo"), "stable", "sources");
    let added = "APT::Architectures \"amd64,i386,riscv64\";";
    client
        .root
        .write("apt.conf", client.root.read("apt.conf") + added);
    let said = client.run("-q=0 update", "").exits(0);
    assert_lacks(&(said.stdout + &said.stderr), &["N: ", "W: "]);
    assert_eq!(client.install(), "1.0.0");
}
