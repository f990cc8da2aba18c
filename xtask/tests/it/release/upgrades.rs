//! Upgrades from a release whose files, units, conffiles or names were different.

use super::root::Root;
use super::{ONE_FILE, Released, package};
use crate::distribute::clients::Client;
use crate::support::{Folder, assert_has};

fn files(paths: &[&str]) -> String {
    let entry = |path: &&str| format!("{{ src = 'data/file', dst = '{path}' }}");
    format!(
        "files = [{}]",
        paths.iter().map(entry).collect::<Vec<_>>().join(", ")
    )
}

/// Releases and tags 1.0.0 with the first keys, and leaves the workspace with the second.
fn after_a_release(old: &str, new: &str) -> (Folder, Released) {
    let folder = package(old);
    folder.write(
        "pkg.service",
        "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=a.target\n",
    );
    folder.commit("One");
    folder.run("git tag v1.0.0").ok();
    let one = folder.release("--version 1.0.0");
    folder.repackage(new).commit("Two");
    (folder, one)
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_deb_removes_a_dropped_conffile_and_sets_an_edited_one_aside() {
    let (folder, one) = after_a_release(
        &files(&[
            "/etc/cron.d/pkg",
            "/etc/cron.d/edited job",
            "/etc/cron.d/own",
            "/etc/pkg.conf",
        ]),
        &format!(
            "{}\nhooks.postinstall = 'hook'",
            files(&["/etc/pkg.conf", "/etc/logrotate.d/pkg"])
        ),
    );
    folder.write(
        "hook",
        "echo /etc/cron.d/pkg is gone\nrm -f /etc/cron.d/pkg-old\ntouch /etc/cron.d/own\n",
    );
    let root = Root::debian("deb");
    root.install(&one.pkg("deb"))
        .sh("rm -f /etc/cron.d/e2*; echo mine >'/etc/cron.d/edited job'");
    root.install(&folder.release("").pkg("deb"));
    let left = root.sh("ls /etc/cron.d; cat /etc/cron.d/* /etc/pkg.conf");
    assert_eq!(left, "edited job.dpkg-bak\nown\nmine\ncontent\ncontent");
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn edits_follow_a_conffile_that_moves() {
    let (folder, one) = after_a_release(
        &files(&["/etc/pkg.conf", "/etc/pkg.d/plain"]),
        &files(&["/etc/pkg/main.conf", "/etc/pkg.d/plain"]),
    );
    assert_has(
        &folder.xship("release").fails(),
        &["add was = \"/etc/pkg.conf\""],
    );
    folder
        .write("data/file", "new default\n")
        .write("more/plain", "new default\n");
    folder.repackage(
        "files = [{ src = 'data/file', dst = '/etc/pkg/main.conf', was = '/etc/pkg.conf' }, \
         { src = 'more', dst = '/etc/pkg/d', was = '/etc/pkg.d' }]",
    );
    let two = folder.release("");
    for root in ["deb", "rpm"].map(Root::debian) {
        root.install(&one.pkg(root.format));
        root.sh("echo mine >/etc/pkg.conf; chmod 600 /etc/pkg.conf; \
                 echo stale >/etc/pkg.d/plain.rpmsave");
        root.install(&two.pkg(root.format))
            .install(&two.pkg(root.format));
        let facts = root.sh("cd /etc/pkg; cat main.conf d/plain; stat -c %a main.conf");
        assert_eq!(facts, "mine\nnew default\n640", "{}", root.format);
        assert_eq!(
            root.sh(
                "find /etc /var/lib -path '/etc/pkg.conf*' -o -path /etc/pkg.d/plain -o -name xship"
            ),
            ""
        );
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_conffile_that_a_sibling_takes_over_keeps_its_edits() {
    let conffile = files(&["/etc/pkg.conf"]);
    let heir = format!("{ONE_FILE}\n[package.two]\n{conffile}");
    let (folder, one) = after_a_release(&conffile, &heir);
    assert_has(
        &folder.xship("release").fails(),
        &["add replaces = [\"pkg < 1.2.3\"] to two"],
    );
    let new = folder
        .repackage(&format!("{heir}\nreplaces = ['pkg < 1.2.3']"))
        .release("");
    let root = Root::debian("deb");
    root.install(&one.pkg("deb")).sh("echo mine >/etc/pkg.conf");
    root.install(&new.pkg("deb"))
        .install(&new.find("two", "deb", "amd64"));
    assert_eq!(root.sh("cat /etc/pkg.conf"), "mine");
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn dropping_the_last_service_disables_it() {
    let (folder, one) = after_a_release("services = ['pkg.service']", ONE_FILE);
    let two = folder.release("");
    for root in Root::both() {
        let traces = || root.sh("find /etc /var/lib -name pkg.service -o -name xship | wc -l");
        root.install(&one.pkg(root.format));
        assert_eq!(traces(), "3");
        root.install(&two.pkg(root.format));
        assert_eq!(traces(), "0");
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_folder_that_becomes_a_link_or_the_reverse_is_refused() {
    let (tree, link) = (
        files(&["/opt/pkg/a"]),
        "files = [{ link = '/opt/pkg', to = 'other' }]",
    );
    for (old, new, change) in [(&*tree, link, "now a link"), (link, &*tree, "now a folder")] {
        let (folder, _) = after_a_release(old, new);
        assert_has(
            &folder.xship("release").fails(),
            &["in v1.0.0, /opt/pkg was", change],
        );
        folder
            .write("debs/pkg/preinst", "rm -rf /opt/pkg")
            .xship("debs")
            .ok();
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_version_that_rpm_would_take_for_older_is_refused() {
    let folder = package(ONE_FILE);
    folder.commit("One");
    folder.run("git tag v1.2.3-1").ok();
    folder.commit("Two");
    let said = folder.xship("release --version 1.2.3-alpha").fails();
    assert_has(
        &said,
        &["rpm would take 1.2.3-alpha for older than the release 1.2.3-1"],
    );
    folder.xship("debs --version 1.2.3-alpha").ok();
}

/// Installs `pkg` 1.0.0 from a repository, releases 2.0.0, and gives apt and dnf a command.
fn upgraded(new_packages: &str, apt: &str, dnf: &str) -> [Client; 2] {
    let folder = package(&files(&["/opt/a", "/opt/b"]));
    let publish = |version: &str| {
        folder.commit(version);
        folder.run(&format!("git tag v{version}")).ok();
        folder.xship(&format!("release --version {version}")).ok();
        let to = folder.join("dist/repo");
        folder
            .xship(&format!(
                "repo --allow-unsigned --to {to} --url file://{to}"
            ))
            .ok();
    };
    publish("1.0.0");
    let clients = Client::both(&folder.join("dist/repo"), "stable");
    for client in &clients {
        client.refresh().run("install pkg", "install pkg").ok();
    }
    folder.config(&format!(
        "[release]\nname = 'pkg'\narches = ['amd64']\n{new_packages}"
    ));
    folder.write("data/file", "newer\n");
    publish("2.0.0");
    for client in &clients {
        client.refresh().run(apt, dnf).ok();
    }
    clients
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn apt_and_dnf_follow_a_rename() {
    for more in ["", "conflicts = ['pkg']\nprovides = ['pkg']"] {
        let renamed = format!(
            "[package.next]\nreplaces = ['pkg']\n{more}\n{}",
            files(&["/opt/a"])
        );
        for client in upgraded(&renamed, "dist-upgrade", "upgrade") {
            assert_eq!(client.root.read("opt/a"), "newer\n");
            assert!(!client.root.exists("opt/b"));
        }
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_package_that_gives_a_file_to_a_sibling_lives_on() {
    let [a, b] = ["/opt/a", "/opt/b"].map(|path| files(&[path]));
    let split = format!("[package.pkg]\n{a}\n[package.two]\nreplaces = ['pkg < 2.0.0']\n{b}");
    for client in upgraded(&split, "install two", "install two") {
        assert_eq!(client.root.read("opt/a"), "newer\n");
    }
}

#[test]
fn a_change_that_would_lose_edits_is_refused_however_it_is_written() {
    let was =
        |path: &str| format!("files = [{{ src = 'data/file', dst = '/etc/b', was = '{path}' }}]");
    let plain = "files = [{ src = 'data/file', dst = '/etc/a.conf', config = false }]";
    let talk = format!("{}\nhooks.postinstall = 'hook'", files(&["/etc/b"]));
    for (new, said) in [
        (plain, "was a config file, and now is not"),
        (
            &files(&["/etc/a.conf/main"]),
            "was a config file, and now is not",
        ),
        (&was("/etc/a.cnof"), "add was = \"/etc/a.conf\""),
        (&talk, "add was = \"/etc/a.conf\""),
    ] {
        let (folder, _) = after_a_release(&files(&["/etc/a.conf"]), new);
        folder.write("hook", "echo /etc/a.conf has moved\nls /etc/a.conf.d\n");
        assert_has(&folder.xship("plan").fails(), &[said]);
    }
}

#[test]
fn every_architecture_is_compared_and_a_shallow_clone_fetches_the_last_tag() {
    let config = |path: &str| {
        format!(
            "[package.pkg]\nfiles = [{{ src = 'data/file', dst = '{path}', arches = ['arm64'] }}]"
        )
    };
    let folder = package("");
    folder.config(&config("/etc/a")).commit("One");
    folder.run("git tag v1.0.0").ok();
    folder.config(&config("/etc/b")).commit("Two");
    let clone = Folder::new();
    clone
        .run(&format!("git clone -q --depth=1 file://{} .", folder.path))
        .ok();
    assert_has(
        &clone.xship("plan --offline").fails(),
        &["git fetch --unshallow --tags"],
    );
    assert_has(
        &clone.xship("plan").fails(),
        &["/etc/a is gone since v1.0.0"],
    );
}

#[test]
fn a_rename_to_a_lower_version_needs_an_epoch() {
    let (folder, _) = after_a_release(&format!("{ONE_FILE}\nversion = '3.0.0'"), "");
    let renamed = format!("[package.next]\nreplaces = ['pkg']\n{ONE_FILE}");
    assert_has(
        &folder.config(&renamed).xship("plan").fails(),
        &["a higher `epoch`"],
    );
    folder
        .config(&format!("{renamed}\nepoch = 1"))
        .xship("plan")
        .ok();
}
