//! This repository's own release, on every architecture.

use std::process::Stdio;
use std::sync::LazyLock;

use super::root::Root;
use super::{ARCHES, Released, qemu};
use crate::support::{Folder, Run, XSHIP, assert_has, assert_lacks, repository};

/// The repository's files as they are now, committed at a fixed time, so that two copies have one
/// commit.
pub fn checkout(folder: &Folder, place: &str) {
    let list = "git ls-files -z --cached --others --exclude-standard";
    let copy = format!(
        "mkdir -p \"$1\" && (cd \"$0\" && {list} | \
         tar -c --null --ignore-failed-read -T -) | tar -x --no-same-permissions -C \"$1\""
    );
    let commit = "cd \"$1\" && git init -q && git add -A && git commit -qm beacon";
    let mut sh = folder.command("sh");
    sh.args([
        "-c",
        &format!("{copy} && {commit}"),
        repository().as_str(),
        place,
    ]);
    sh.envs(["GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"].map(|name| (name, "2025-01-01T00:00:00Z")))
        .outcome()
        .ok();
}

/// It outlives the tests, so it is kept under target/, where build/test clears it.
pub static BEACON: LazyLock<(Folder, Released)> = LazyLock::new(|| {
    let folder = Folder::inside(env!("CARGO_TARGET_TMPDIR"));
    checkout(&folder, ".");
    let released = folder.release("--allow-stale");
    (folder, released)
});

#[test]
#[ignore = "needs root, zig, QEMU, dpkg and rpm"]
fn each_package_installs_and_its_programs_talk_under_qemu() {
    let (folder, released) = &*BEACON;
    let stamp = format!(
        "{} ({})",
        released.manifest["version"].as_str().unwrap(),
        released.manifest["commit"].as_str().unwrap()
    );
    for (arch, ..) in &ARCHES[..4] {
        for root in Root::both() {
            for name in ["beacon-agent", "beaconctl"] {
                root.install(&released.find(name, root.format, arch));
                assert_eq!(
                    root.folder
                        .run(&format!("{} usr/bin/{name} --version", qemu(arch)))
                        .ok(),
                    format!("{name} {stamp}\n")
                );
            }
            root.verify("beaconctl");
            assert_eq!(root.sh("stat -c '%U %a' /var/lib/beacon"), "beacon 750");
            let config = root
                .folder
                .read("etc/beacon/agent.toml")
                .replace("/run/beacon/", "");
            root.folder.write("agent.toml", config);
            let mut agent = root
                .folder
                .command("sh")
                .args([
                    "-c",
                    &format!(
                        "exec {} usr/bin/beacon-agent --config agent.toml",
                        qemu(arch)
                    ),
                ])
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            let ask = || {
                root.folder.run(&format!(
                    "{} usr/bin/beaconctl --socket agent.sock status",
                    qemu(arch)
                ))
            };
            let status = (0..500)
                .map(|_| ask())
                .find(|outcome| outcome.code == Some(0));
            agent.kill().unwrap();
            agent.wait().unwrap();
            assert_has(
                &status.unwrap_or_else(ask).ok(),
                &[&format!("name: beacon-{arch}\n")],
            );
        }
        let unpacked = Folder::new();
        unpacked
            .run(&format!(
                "tar -xzf {} --strip-components=1",
                released.find("beaconctl", "tar", arch)
            ))
            .ok();
        assert_has(
            &unpacked
                .run(&format!("{} usr/bin/beaconctl --version", qemu(arch)))
                .ok(),
            &[&stamp],
        );
        let floor = if *arch == "armhf" { "2.17" } else { "2.28" };
        assert_eq!(
            folder.deb_field(&released.find("beacon-agent", "deb", arch), "Depends"),
            format!("libc6 (>= {floor})")
        );
        assert_eq!(released.manifest["toolchains"][arch]["glibc"], floor);
    }
}

#[test]
#[ignore = "needs root, zig, QEMU, dpkg and rpm"]
fn the_armhf_client_speaks_three_languages() {
    let root = Root::busybox("deb");
    root.install(&BEACON.1.find("beaconctl", "deb", "armhf"));
    for language in ["de", "ja", "ru"] {
        let said = root
            .folder
            .run(&format!(
                "env LC_ALL={language}_XX.UTF-8 LANGUAGE= {} usr/bin/beaconctl --help",
                qemu("armhf")
            ))
            .ok();
        assert!(!said.contains("usage:"), "{said}");
        let catalogue = BEACON
            .0
            .run(&format!(
                "msgcat --no-wrap translations/beaconctl/{language}.po"
            ))
            .ok();
        assert_has(&catalogue, &[&format!("msgstr \"{}\"", said.trim())]);
    }
}

#[test]
#[ignore = "needs root, zig, QEMU, dpkg and rpm"]
fn the_bytes_are_the_same_from_another_path_umask_time_zone_and_selection() {
    let other = Folder::new();
    checkout(&other, "another place");
    let release = |args: &str| {
        let line = format!(
            "cd 'another place' && chmod -R go-rwx . && umask 077 && \
             TZ=Asia/Tokyo USER=other exec {XSHIP} release --json --allow-stale {args}"
        );
        let manifest = other.command("sh").args(["-c", &line]).outcome().json();
        Released {
            out: other.join("another place/dist"),
            manifest,
        }
        .assert_same_bytes(&BEACON.1);
    };
    release("--arch armhf -p beaconctl -j 1");
    release("-j 3");
    assert_eq!(
        other.read("another place/dist/manifest.json"),
        std::fs::read_to_string(BEACON.1.out.join("manifest.json")).unwrap()
    );
}

#[test]
#[ignore = "needs root, zig, QEMU, dpkg and rpm"]
fn gdb_finds_the_symbols_and_they_hold_no_path_of_this_machine() {
    let (folder, released) = &*BEACON;
    let home = std::env::var("HOME").unwrap() + "/";
    for (arch, ..) in &ARCHES[..4] {
        for (root, suffix) in Root::both().into_iter().zip(["dbgsym", "debuginfo"]) {
            let gdb = || {
                root.folder
                    .run(&format!(
                        "gdb-multiarch -nx -batch -iex 'set debug-file-directory {}' -ex 'info \
                         line beacon_agent::main' usr/bin/beacon-agent",
                        root.folder.join("usr/lib/debug")
                    ))
                    .stdout
            };
            root.install(&released.find("beacon-agent", root.format, arch));
            assert_lacks(&gdb(), &["main.rs"]);
            root.install(&released.find(&format!("beacon-agent-{suffix}"), root.format, arch));
            assert_has(&gdb(), &["components/agent/src/main.rs"]);
            let strings = root
                .folder
                .run("sh -c 'strings usr/lib/debug/.build-id/*/* | grep ^/'")
                .ok();
            assert_lacks(&strings, &[folder.path.as_str(), &home, "/tmp/"]);
        }
    }
}

/// rpmlint's errors, but for the missing signature.
#[track_caller]
pub fn rpmlint_errors(folder: &Folder, arguments: &str) -> Vec<String> {
    let report = folder.run(&format!("sh -c 'rpmlint {arguments}'")).stdout;
    assert_has(&report, &["specfiles checked"]);
    report
        .lines()
        .filter(|line| line.contains(": E: ") && !line.ends_with("no-signature"))
        .map(str::to_owned)
        .collect()
}

#[test]
#[ignore = "needs root, zig, QEMU, dpkg and rpm"]
fn the_linters_find_no_error() {
    let (folder, released) = &*BEACON;
    folder
        .run(&format!(
            "sh -c 'lintian --fail-on error {}/*.deb'",
            released.out
        ))
        .ok();
    assert_eq!(
        rpmlint_errors(
            folder,
            &format!("--rpmlintrc rpms/rpmlintrc {}/*.rpm", released.out)
        ),
        [""; 0]
    );
}

#[test]
#[ignore = "needs root, zig, QEMU, dpkg and rpm"]
fn a_workspace_with_no_config_is_released_clean_from_cargo_metadata() {
    let folder = Folder::workspace();
    folder
        .write(
            "crates/bare/Cargo.toml",
            "[package]\nname = 'bare'\nversion = '0.1.0'\nedition = '2024'\n",
        )
        .write("crates/bare/src/main.rs", "fn main() {}");
    folder.add_crate("xtask", "", "fn main() {}").write(
        "LICENSE",
        std::fs::read(repository().join("LICENSE")).unwrap(),
    );
    let released = folder.release("--arch amd64");
    assert_eq!(released.artifacts().len(), 2 * 3);
    let fields = ["Maintainer", "Description"]
        .map(|field| folder.deb_field(&released.find("demo", "deb", "amd64"), field));
    assert_eq!(
        fields,
        [
            "Demo Team <team@example.org>",
            "Shows what a release looks like\n This package installs the program demo."
        ]
    );
    folder
        .run(&format!(
            "sh -c 'lintian --fail-on error {}/*.deb'",
            released.out
        ))
        .ok();
    assert_eq!(
        rpmlint_errors(&folder, &format!("{}/*.rpm", released.out)),
        [""; 0]
    );
}
