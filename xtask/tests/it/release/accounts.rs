//! Owners, capabilities and folders under /run, on systems that lack what a package expects.

use super::package;
use super::root::Root;
use crate::support::assert_has;

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_program_is_never_installed_setuid_root_for_want_of_its_owner() {
    let keys =
        "files = [{ src = 'data/file', dst = '/usr/bin/tool', mode = '4755', owner = 'svc' }]";
    let folder = package(keys);
    assert_has(
        &folder.xship("release").fails(),
        &["`svc` owns files", "users = [\"svc\"]"],
    );
    let released = folder
        .repackage(&format!("{keys}\ndepends = ['other']"))
        .release("");
    for root in Root::both() {
        let outcome = root.try_install(&[&released.pkg(root.format)]);
        assert_has(
            &outcome.stderr,
            &["svc owns files, but /etc/passwd lacks it"],
        );
        assert!(!root.folder.exists("usr/bin/tool"));
        root.sh("echo svc:x:77:0::/: >>/etc/passwd");
        let facts = root
            .install(&released.pkg(root.format))
            .sh("stat -c '%u %a' /usr/bin/tool");
        assert_eq!(facts, "77 4755");
    }
    folder
        .run(&format!(
            "tar -xf {} --strip-components=1",
            released.pkg("tar")
        ))
        .ok();
    assert_eq!(folder.run("stat -c %u usr/bin/tool").ok(), "65534\n");
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn an_owner_that_a_hook_creates_gets_its_files() {
    let folder =
        package("hooks.postinstall = 'hook'\nfiles = [{ dir = '/var/lib/pkg', owner = 'svc' }]");
    let released = folder
        .write("hook", "echo svc:x:77:0::/: >>/etc/passwd")
        .release("");
    for root in Root::both() {
        assert_eq!(
            root.install(&released.pkg(root.format))
                .sh("stat -c %u /var/lib/pkg"),
            "77"
        );
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_uid_that_is_taken_gives_way_to_a_free_system_uid() {
    let released =
        package("users = [{ name = 'svc', uid = 1500 }]\nfiles = [{ dir = '/opt/pkg' }]");
    let packages = released.release("");
    for root in Root::both()
        .into_iter()
        .chain(["deb", "rpm"].map(Root::debian))
    {
        root.sh("rm -f /bin/systemd-sysusers; echo person:x:1500:0::/: >>/etc/passwd");
        let uid: u32 = root
            .install(&packages.pkg(root.format))
            .sh("id -u svc")
            .parse()
            .unwrap();
        assert!((100..1000).contains(&uid), "{uid}");
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_deb_installs_where_setcap_fails_and_says_so() {
    let folder = package(
        "files = [{ src = 'data/file', dst = '/opt/run', mode = '0755', \
         caps = 'cap_net_raw=+ep' }]",
    );
    let (deb, root) = (folder.release("").pkg("deb"), Root::debian("deb"));
    assert_eq!(
        root.install(&deb).sh("getcap /opt/run"),
        "/opt/run cap_net_raw=ep"
    );
    root.sh("ln -sf /bin/false /sbin/setcap");
    assert_has(
        &root.try_install(&[&deb]).exits(0).stderr,
        &["cannot give /opt/run the capabilities"],
    );
    assert_eq!(root.sh("getcap /opt/run; stat -c %a /opt/run"), "755");
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_folder_under_run_is_there_after_installing_and_after_a_boot() {
    let folder = package(
        "users = ['svc']\nfiles = [{ dir = '/run/pkg', owner = 'svc', mode = '0750' }, \
         { dir = '/var/run/a b%' }]",
    );
    let released = folder.release("");
    let facts = |root: &Root| root.sh("stat -c '%U %a' /run/pkg '/run/a b%'");
    for root in Root::both() {
        assert_eq!(
            facts(root.install(&released.pkg(root.format))),
            "svc 750\nroot 755"
        );
    }
    let root = Root::debian("deb");
    root.install(&released.pkg("deb"))
        .sh("rmdir /run/pkg /run/a?b%");
    // It needs /proc, which goes away with the namespace.
    let boot = "mount -t proc proc proc && chroot . systemd-tmpfiles --create pkg.conf";
    root.folder
        .run(&format!("unshare --mount sh -c '{boot}'"))
        .ok();
    assert_eq!(facts(&root), "svc 750\nroot 755");
    folder.repackage("files = [{ src = 'data/file', dst = '/run/pkg/' }]");
    assert_has(
        &folder.xship("plan").fails(),
        &["would be gone after the next boot"],
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn an_rpm_requires_the_tools_of_its_scripts_and_keeps_no_notes_under_ostree() {
    let folder = package("users = ['svc']\nservices = ['pkg.service']");
    folder.write(
        "pkg.service",
        "[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=a.target\n",
    );
    let rpm = folder.release("").pkg("rpm");
    let requires = folder.rpm_query(&rpm, "--requires --verbose");
    assert_has(
        &requires,
        &[
            "pre: coreutils",
            "pre: grep",
            "pre: sed",
            "postun: coreutils",
        ],
    );
    let root = Root::busybox("rpm");
    // A file in the folder's place fails every write, as a read-only /var does.
    root.folder
        .write("run/ostree-booted", "")
        .write("var/lib/xship", "");
    assert_eq!(
        root.install(&rpm)
            .sh("ls /etc/systemd/system/a.target.wants"),
        "pkg.service"
    );
}
