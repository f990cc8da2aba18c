//! Users, owners and units where no systemd runs: in a chroot, or an image being built.

use super::root::Root;
use super::{ONE_FILE, package};
use crate::support::{Folder, assert_has};

const UNIT: &str =
    "[Service]\nExecStart=/opt/{{ name }}/run\n[Install]\nWantedBy=multi-user.target\n";
const LINK: &str = "etc/systemd/system/multi-user.target.wants/pkg.service";

fn with_everything() -> Folder {
    let folder = package(
        r#"
        services = ["pkg.service"]
        hooks.preinstall = "hook"
        users = [
          { name = "svc", home = "/var/lib/pkg", groups = ["extra"],
            description = "It's 100% $ours" },
          { name = "helper", uid = 321, group = "svc" },
        ]
        files = [
          { dir = "/var/lib/pkg", owner = "svc", group = "svc", mode = "0750" },
          { src = "data/file", dst = "/opt/pkg/it's $(x)", owner = "helper",
            group = "extra", mode = "2755" },
          { src = "data/file", dst = "/opt/pkg/run", owner = "svc", mode = "0755",
            caps = "cap_net_bind_service=ep" },
        ]
        "#,
    );
    folder
        .write("pkg.service", UNIT)
        .write("hook", "grep -c ^svc: /etc/passwd >>/log");
    folder
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn users_come_before_their_files_with_sysusers_with_useradd_and_with_neither() {
    let folder = with_everything();
    let released = folder.release("");
    assert_eq!(
        folder.deb_field(&released.pkg("deb"), "Depends"),
        "libcap2-bin"
    );
    for format in ["deb", "rpm"] {
        let root = Root::debian(format);
        for (tools, remove) in [
            ("sysusers", "true"),
            ("useradd", "rm /bin/systemd-sysusers"),
            ("neither", "cd /usr/sbin; rm useradd groupadd usermod"),
        ] {
            root.sh(&format!(
                "{remove}; sed -i -E '/^(svc|helper|extra):/d' /etc/passwd /etc/group \
                 /etc/shadow /etc/gshadow"
            ));
            assert_eq!(root.install(&released.pkg(format)).take_log(), "1");
            let facts = root.sh(
                "stat -c '%U:%G %a' /var/lib/pkg /opt/pkg/*; getcap /opt/pkg/run; \
                 id -Gn svc; id -u helper; id -gn helper; getent passwd svc | cut -d: -f5-",
            );
            let expected = "svc:svc 750\nhelper:extra 2755\nsvc:root 755\n\
                            /opt/pkg/run cap_net_bind_service=ep\nsvc extra\n321\nsvc\n\
                            It's 100% $ours:/var/lib/pkg:/usr/sbin/nologin";
            assert_eq!(facts, expected, "{format} with {tools}");
            root.remove("pkg").purge("pkg");
        }
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn an_install_in_a_chroot_enables_the_unit_and_later_ones_leave_it_alone() {
    let folder = package("services = ['pkg.service']");
    folder.write("pkg.service", UNIT);
    let (one, two) = (
        folder.release("--version 1.0.0"),
        folder.release("--version 2.0.0"),
    );
    for root in Root::both()
        .into_iter()
        .chain(["deb", "rpm"].map(Root::debian))
    {
        let (one, two, enabled) = (one.pkg(root.format), two.pkg(root.format), || {
            root.folder.exists(LINK)
        });
        assert_has(
            &root.install(&one).sh(&format!("cat /{LINK}")),
            &["ExecStart=/opt/pkg/run"],
        );
        root.install(&two);
        assert!(enabled());
        root.sh(&format!("rm /{LINK}"));
        root.install(&one);
        assert!(!enabled(), "an upgrade enabled a disabled unit");
        // dpkg remembers a removed package's settings until it is purged.
        root.remove("pkg").install(&two);
        assert_eq!(enabled(), root.format == "rpm");
        root.remove("pkg").purge("pkg").install(&two);
        assert!(enabled());
        root.remove("pkg").purge("pkg");
        assert!(!enabled() && !root.folder.exists("var/lib/xship"));

        root.sh("ln -s /dev/null /etc/systemd/system/pkg.service");
        root.install(&one);
        assert!(!enabled(), "a masked unit was enabled");
        assert_eq!(
            root.remove("pkg")
                .purge("pkg")
                .sh("readlink /etc/systemd/system/pkg.service"),
            "/dev/null"
        );
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_unit_from_earlier_packaging_keeps_its_state_and_a_new_one_is_enabled() {
    let folder = package(
        "files = [{ src = 'pkg.service', dst = '/usr/lib/systemd/system/', template = true }]",
    );
    let by_hand = folder.write("pkg.service", UNIT).release("--version 1.0.0");
    let config = |services: &str| {
        format!("[release]\narches = ['amd64']\n[package.pkg]\nservices = [{services}]")
    };
    let grown = folder
        .config(&config(
            "'pkg.service', { unit = 'pkg.service', name = 'new.service' }",
        ))
        .release("--version 2.0.0");
    let shrunk = folder
        .config(&config("'pkg.service'"))
        .release("--version 3.0.0");
    for root in Root::both() {
        let enabled = || root.sh("ls /etc/systemd/system/multi-user.target.wants");
        root.install(&by_hand.pkg(root.format))
            .install(&grown.pkg(root.format));
        assert_eq!(enabled(), "new.service");
        root.install(&shrunk.pkg(root.format));
        assert_eq!(
            enabled(),
            "",
            "a unit that is no longer shipped stayed enabled"
        );
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn dpkg_without_a_chroot_changes_only_the_target_root() {
    let folder = package(&format!(
        "services = [{{ unit = 'pkg.service', name = 'xship-test.service' }}]\n\
         users = ['xship-test']\n{ONE_FILE}"
    ));
    let deb = folder.write("pkg.service", UNIT).release("").pkg("deb");
    let (host, target) = (Root::debian("deb"), Root::busybox("deb"));
    folder
        .run(&format!(
            "mv {} {}",
            target.folder.path,
            host.folder.join("target")
        ))
        .ok();
    folder
        .run(&format!("cp {deb} {}", host.folder.join("pkg.deb")))
        .ok();
    host.sh("dpkg --root /target --force-script-chrootless -i /pkg.deb");
    let traces = |root: &str| {
        host.sh(&format!(
            "grep -c xship-test {root}/etc/passwd; \
             find {root}/etc/systemd {root}/var/lib/xship -name xship-test.service | wc -l"
        ))
    };
    assert_eq!(
        (traces("/target"), traces("")),
        ("1\n2".to_owned(), "0\n0".to_owned())
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn generated_scripts_pass_shellcheck() {
    let full = with_everything();
    let config = full.read("build/release.toml").replace(
        "[\"pkg.service\"]",
        "['pkg.service', 'pkg.socket']\nrestart-units = ['other.service']",
    );
    full.config(&config)
        .write("pkg.socket", "[Socket]\nListenStream=80\n")
        .write("debs/pkg/postrm", "true");
    let (hook, restart) = (
        package("hooks.postinstall = 'data/file'"),
        package("restart-units = ['other.service']"),
    );
    for (folder, scripts) in [(full, 4 + 5), (hook, 3 + 1), (restart, 2 + 3)] {
        let released = folder.release("");
        folder
            .run(&format!(
                "dpkg-deb --control {} scripts",
                released.pkg("deb")
            ))
            .ok();
        for tag in ["PREIN", "POSTIN", "PREUN", "POSTUN", "POSTTRANS"] {
            let text = folder.rpm_query(&released.pkg("rpm"), &format!("--qf %{{{tag}}}"));
            if text != "(none)" {
                folder.write(&format!("scripts/p-{tag}"), text);
            }
        }
        assert_eq!(
            folder
                .run("sh -c 'shellcheck scripts/p* && ls scripts/p*'")
                .ok()
                .lines()
                .count(),
            scripts
        );
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn an_upgrade_brings_a_folders_new_owner_and_mode() {
    let folder = package("files = [{ dir = '/var/lib/pkg' }]");
    let one = folder.release("--version 1.0.0");
    let config = folder
        .read("build/release.toml")
        .replace("' }", "', group = 'adm', mode = '0750' }");
    let two = folder.config(&config).release("--version 2.0.0");
    for root in Root::both() {
        root.sh("echo adm:x:4: >>/etc/group");
        root.install(&one.pkg(root.format))
            .install(&two.pkg(root.format));
        assert_eq!(root.sh("stat -c '%G %a' /var/lib/pkg"), "adm 750");
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn an_rpm_leaves_another_services_folder_as_it_is() {
    let folder = package(
        "files = [{ src = 'data/file', dst = '/var/lib/pgsql/scripts/' }, \
         { src = 'data/file', dst = '/etc/pkg/conf.d/' }, { src = 'data/file', \
         dst = '/opt/acme/' }]",
    );
    let root = Root::busybox("rpm");
    root.sh("mkdir -p /var/lib/pgsql; chown 26 /var/lib/pgsql; chmod 700 /var/lib/pgsql");
    root.install(&folder.release("").pkg("rpm")).remove("pkg");
    assert_eq!(root.sh("stat -c '%u %a' /var/lib/pgsql"), "26 700");
    assert!(!root.folder.exists("etc/pkg") && !root.folder.exists("opt/acme"));
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn an_upgrade_does_not_enable_again_what_a_unit_also_enables() {
    let folder = package("services = ['pkg.service', { unit = 'other', name = 'other.service' }]");
    folder
        .write("pkg.service", format!("{UNIT}Also=other.service\n"))
        .write("other", UNIT);
    let (one, two) = (
        folder.release("--version 1.0.0"),
        folder.release("--version 2.0.0"),
    );
    for root in ["deb", "rpm"].map(Root::debian) {
        root.install(&one.pkg(root.format))
            .sh("systemctl disable other");
        let states = root
            .install(&two.pkg(root.format))
            .sh("systemctl is-enabled pkg other");
        assert_eq!(states, "enabled\ndisabled");
    }
}
