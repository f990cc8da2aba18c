//! Versions, names and relations, and what git has to do with them.

use super::root::Root;
use super::{ONE_FILE, package};
use crate::support::{Folder, assert_has};

#[test]
#[ignore = "needs dpkg and rpm"]
fn a_pre_release_has_a_tilde_inside_and_a_plain_file_name() {
    let folder = package(&format!("{ONE_FILE}\nepoch = 2"));
    let released = folder.release("--version v1.0.0-rc.1+b.4");
    assert_eq!(
        folder.deb_field(&released.pkg("deb"), "Version"),
        "2:1.0.0~rc.1+b.4-1"
    );
    assert_eq!(
        folder.rpm_query(&released.pkg("rpm"), "--qf %{EVR}"),
        "2:1.0.0~rc.1+b.4-1"
    );
    for artifact in released.artifacts() {
        assert_eq!(artifact["version"], "1.0.0-rc.1+b.4");
        assert!(
            artifact["path"]
                .as_str()
                .unwrap()
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)),
            "{artifact}"
        );
    }
    assert_eq!(
        folder
            .run(&format!(
                "sh -c 'cd {} && sha256sum -c SHA256SUMS'",
                released.out
            ))
            .ok()
            .matches(": OK")
            .count(),
        3
    );
}

fn version(folder: &Folder, args: &str) -> String {
    folder.xship(&format!("plan --json {args}")).json()["version"]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_snapshot_counts_from_the_higher_of_two_tags() {
    let folder = package(ONE_FILE);
    let first = folder.commit("first");
    assert_eq!(
        version(&folder, "--snapshot"),
        format!("0.0.0+git1.{}", &first[..7])
    );
    folder.run("git tag v1.2.3").ok();
    folder.run("git tag -a -m rc v1.2.3-rc.1").ok();
    assert_eq!(version(&folder, ""), "1.2.3");
    folder.commit("second");
    let third = folder.commit("third");
    assert_eq!(
        version(&folder, "--snapshot"),
        format!("1.2.3+git2.{}", &third[..7])
    );
}

#[test]
fn a_tag_that_disagrees_with_the_version_is_refused() {
    let folder = package(ONE_FILE);
    folder.commit("first");
    folder.run("git tag v2.0.0").ok();
    assert_has(
        &folder.xship("release").fails(),
        &["HEAD is tagged v2.0.0, but the version is 1.2.3"],
    );
    assert_eq!(version(&folder, "--version 2.0.0"), "2.0.0");
}

#[test]
fn a_shallow_clone_or_no_git_still_releases_but_makes_no_snapshot() {
    let folder = package(ONE_FILE);
    assert!(folder.release("").manifest["commit"].is_null());
    assert_has(
        &folder.xship("release --snapshot").fails(),
        &["needs a git commit"],
    );
    folder.commit("first");
    folder.run("git tag v1.0.0").ok();
    let head = folder.commit("second");
    let clone = Folder::new();
    clone
        .run(&format!("git clone -q --depth 1 file://{} .", folder.path))
        .ok();
    assert_eq!(clone.release("").manifest["commit"], head);
    assert_has(
        &clone.xship("release --snapshot").fails(),
        &["shallow clone", "git fetch --unshallow"],
    );
}

#[test]
#[ignore = "needs dpkg"]
fn a_crate_with_an_illegal_name_gets_a_legal_one_everywhere() {
    let folder =
        package("depends = ['My_Agent = {{ packages.My_Agent.version }}']\n[package.My_Agent]");
    folder
        .add_crate("My_Agent", "", "fn main() {}")
        .write("debs/My_Agent/postinst", "echo {{ name }}");
    let released = folder.release("-p My_Agent -p pkg");
    let deb = released.find("my-agent", "deb", "amd64");
    assert_eq!(deb.file_name(), Some("my-agent_1.2.3-1_amd64.deb"));
    assert_has(
        &folder.run(&format!("dpkg-deb --info {deb} postinst")).ok(),
        &["\necho my-agent\n"],
    );
    assert_has(
        &folder.run(&format!("dpkg-deb --contents {deb}")).ok(),
        &["./usr/bin/My_Agent", "doc/my-agent/copyright"],
    );
    assert_eq!(
        folder.deb_field(&released.pkg("deb"), "Depends"),
        "my-agent (= 1.2.3-1)"
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn both_managers_can_meet_each_kind_of_relation() {
    let folder = package(&format!(
        "{ONE_FILE}\ndepends = ['lib = 0.7.5', 'lib > 0.7', 'absent | virtual (>= 2)']\n\
         conflicts = ['lib < 0.1']\n[package.lib]\nversion = '0.7.5'\nepoch = 1\n\
         revision = 4\nprovides = ['virtual = 2']"
    ));
    let released = folder.release("--version 3.0.0-rc.1");
    assert_eq!(
        folder.deb_field(&released.pkg("deb"), "Depends"),
        "lib (= 1:0.7.5-4), lib (>> 0.7), absent | virtual (>= 2)"
    );
    for root in Root::both().map(|root| Root {
        checks_relations: true,
        ..root
    }) {
        let (main, lib) = (
            released.pkg(root.format),
            released.find("lib", root.format, "amd64"),
        );
        assert_has(&root.try_install(&[&main]).fails(), &["lib"]);
        root.try_install(&[&lib, &main]).ok();
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_package_takes_over_the_files_of_one_that_it_replaces() {
    let folder = package(&format!(
        "{ONE_FILE}\nreplaces = ['old < 1']\n[package.old]\nversion = '0.5.0'\n{ONE_FILE}"
    ));
    let released = folder.release("");
    assert_eq!(
        ["Replaces", "Breaks"].map(|field| folder.deb_field(&released.pkg("deb"), field)),
        ["old (<< 1)"; 2]
    );
    let root = Root {
        checks_relations: true,
        ..Root::busybox("rpm")
    };
    root.install(&released.find("old", "rpm", "amd64"))
        .install(&released.pkg("rpm"));
    assert_eq!(
        root.folder
            .run(&format!(
                "rpm --root {} --dbpath /var/lib/rpm -qa",
                root.folder.path
            ))
            .ok(),
        "pkg-1.2.3-1.x86_64\n"
    );
}
