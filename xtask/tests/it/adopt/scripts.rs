//! cargo-deb's maintainer scripts and systemd units, run by dpkg.

use camino::Utf8PathBuf;
use serde_json::json;

use super::with_metadata;
use crate::support::{Folder, assert_has};

const UNIT: &str =
    "[Service]\nExecStart=/bin/echo {{ text }}\n[Install]\nWantedBy=multi-user.target\n";
const LINK: &str = "etc/systemd/system/multi-user.target.wants/demo.service";
const SCRIPTS: &str = "[package.metadata.deb]\nassets = []\nmaintainer-scripts = 'debian'\n";

/// A throw-away system of busybox alone.
pub fn root() -> Folder {
    let root = Folder::new();
    root.run("mkdir -p bin dev tmp var/lib/dpkg").ok();
    root.run("cp /bin/busybox bin/").ok();
    root.run("chroot . /bin/busybox --install -s /bin").ok();
    root.run("mknod -m 666 dev/null c 1 3").ok();
    root
}

#[track_caller]
fn dpkg(root: &Folder, action: &str) {
    root.run(&format!(
        "dpkg --root={} --log=/dev/null --force-bad-path,depends {action}",
        root.path
    ))
    .ok();
}

fn installed(deb: &Utf8PathBuf) -> Folder {
    let root = root();
    dpkg(&root, &format!("--install {deb}"));
    root
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn generated_steps_run_at_the_debhelper_line() {
    let folder = with_metadata(&format!("{SCRIPTS}systemd-units = {{}}\n"));
    let script = format!(
        "#!/bin/sh\r\nset -u\r\nIFS=,\r\nstate=mine\r\n\
         say() {{ if [ -L /{LINK} ]; then echo \"$1 on\"; else echo \"$1 off\"; fi >>/log; \
         }}\r\nsay before\r\nif true; then\r\n  #DEBHELPER#\r\nfi\r\n\
         say \"after $1 $state {{{{ text }}}}\"\r\nexit 0\r\n"
    );
    folder.write("crates/demo/debian/service", UNIT);
    folder
        .write("crates/demo/debian/demo.postinst", &script)
        .write("crates/demo/debian/postrm", &script);
    let root = installed(&folder.one("deb", ""));
    assert_eq!(root.read("usr/lib/systemd/system/demo.service"), UNIT);
    assert_eq!(
        root.read("log"),
        "before off\nafter configure mine {{ text }} on\n"
    );
    dpkg(&root, "--purge demo");
    assert!(
        root.read("log")
            .ends_with("before on\nafter purge mine {{ text }} off\n")
    );
}

#[test]
#[ignore = "needs dpkg"]
fn scripts_and_control_files_ship_as_they_are_when_nothing_is_added() {
    let folder = with_metadata(&format!("{SCRIPTS}triggers-file = 'wake'\n"));
    let files = [
        (
            "debian/preinst",
            "preinst",
            "#!/bin/sh\necho '{{ a }}'\n#DEBHELPER#\n",
        ),
        ("debian/config", "config", "#!/bin/sh\nexit 0\n"),
        (
            "debian/templates",
            "templates",
            "Template: demo/q\nType: boolean\n",
        ),
        ("wake", "triggers", "interest /opt\n"),
    ];
    for (path, _, text) in files {
        folder.write(&format!("crates/demo/{path}"), text);
    }
    let deb = folder.one("deb", "");
    for (_, name, text) in files {
        assert_eq!(
            folder.run(&format!("dpkg-deb --info {deb} {name}")).ok(),
            text
        );
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn units_are_found_and_looked_after_as_each_table_says() {
    let folder = with_metadata(
        r#"[package.metadata.deb]
maintainer-scripts = "debian"
assets = [["extra/*", "usr/lib/systemd/system/", "644"],
  ["extra/loose.service", "lib/systemd/system/old.service", "644"]]
systemd-units = [
  { unit-name = "main" },
  { unit-name = "off", unit-scripts = "units", enable = false },
  { unit-name = "calm", unit-scripts = "units", start = false,
    restart-after-upgrade = false, stop-on-upgrade = false },
]
"#,
    );
    for (path, text) in [
        (
            "debian/demo.main.service",
            &*format!("{UNIT}Also=friend.service\n"),
        ),
        ("debian/demo@.main.service", UNIT),
        ("debian/main.tmpfile", "d /run/demo\n"),
        ("units/off.service", UNIT),
        ("units/calm.service", UNIT),
        ("extra/friend.service", "[Service]\nExecStart=/bin/true\n"),
        ("extra/loose.service", UNIT),
    ] {
        folder.write(&format!("crates/demo/{path}"), text);
    }
    let unit = |name: &str, enable: bool, start: bool, restart: bool| {
        json!({
            "name": name, "enable": enable, "start": start, "restart": restart,
        })
    };
    assert_eq!(
        folder.planned("--format deb")[0]["services"],
        json!([
            unit("calm.service", true, false, false),
            unit("friend.service", false, false, true),
            unit("main.service", true, true, true),
            unit("off.service", false, false, true),
        ])
    );
    let root = installed(&folder.one("deb", ""));
    assert_eq!(
        root.run("ls etc/systemd/system/multi-user.target.wants")
            .ok(),
        "calm.service\nmain.service\n"
    );
    for path in [
        "usr/lib/systemd/system/main@.service",
        "usr/lib/systemd/system/loose.service",
        "usr/lib/tmpfiles.d/main.conf",
    ] {
        assert!(root.exists(path), "{path}");
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn units_are_only_installed_if_there_is_no_folder_of_scripts() {
    let folder = with_metadata("[package.metadata.deb]\nassets = []\nsystemd-units = {}\n");
    folder.write("crates/demo/systemd/demo.service", UNIT);
    assert_has(&folder.warnings(""), &["not enabled or started"]);
    let root = installed(&folder.one("deb", ""));
    assert!(root.exists("usr/lib/systemd/system/demo.service") && !root.exists(LINK));
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_variant_takes_the_crates_units_under_the_crates_name() {
    let folder = with_metadata(&format!(
        "{SCRIPTS}systemd-units = {{}}\n[package.metadata.deb.variants.lite]\n"
    ));
    folder.write("crates/demo/debian/demo.service", UNIT);
    assert!(installed(&folder.one("deb", "--variant lite")).exists(LINK));
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_sysusers_file_is_applied_before_tmpfiles() {
    let folder = with_metadata(&format!("{SCRIPTS}systemd-units = {{}}\n"));
    folder
        .write("crates/demo/debian/demo.sysusers", "u demo -\n")
        .write("crates/demo/debian/tmpfile", "d /run/demo - demo\n");
    let root = root();
    for tool in ["systemd-sysusers", "systemd-tmpfiles"] {
        root.write_executable(
            &format!("bin/{tool}"),
            format!("#!/bin/sh\necho {tool} \"$@\" >>/log\n"),
        );
    }
    dpkg(&root, &format!("--install {}", folder.one("deb", "")));
    assert_eq!(root.read("usr/lib/sysusers.d/demo.conf"), "u demo -\n");
    assert_eq!(
        root.read("log"),
        "systemd-sysusers demo.conf\nsystemd-tmpfiles --create demo.conf\n"
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_mask_left_by_removing_the_old_package_is_lifted_but_the_administrators_is_not() {
    let folder = with_metadata(&format!("{SCRIPTS}systemd-units = {{}}\n"));
    folder.write("crates/demo/debian/service", UNIT);
    let deb = folder.one("deb", "");
    for by_package in [true, false] {
        let root = root();
        root.run("mkdir -p etc/systemd/system").ok();
        root.run("ln -s /dev/null etc/systemd/system/demo.service")
            .ok();
        if by_package {
            root.write("var/lib/systemd/deb-systemd-helper-masked/demo.service", "");
        }
        dpkg(&root, &format!("--install {deb}"));
        assert_eq!(root.exists("etc/systemd/system/demo.service"), !by_package);
        assert_eq!(root.exists(LINK), by_package);
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn a_unit_that_is_not_to_be_restarted_is_stopped_before_the_upgrade_and_started_after() {
    let folder = with_metadata(&format!(
        "{SCRIPTS}systemd-units = {{ stop-on-upgrade = true, restart-after-upgrade = false }}\n"
    ));
    folder.write("crates/demo/debian/service", UNIT).write(
        "crates/demo/debian/postinst",
        "#!/bin/sh\necho postinst >>/log\n#DEBHELPER#\n",
    );
    let root = installed(&folder.one("deb", "--version 1.0.0"));
    let systemctl = "#!/bin/sh\nfor word; do case $word in\n\
                     list-units) echo demo.service loaded active running;;\n\
                     stop|start) echo $word >>/log;;\nesac; done\n";
    root.write_executable("bin/systemctl", systemctl)
        .write("run/systemd/system/.keep", "")
        .write("log", "");
    let next = folder.one("deb", "--version 2.0.0");
    dpkg(&root, &format!("--install {next}"));
    let log = root.read("log");
    let mut steps: Vec<&str> = log.lines().collect();
    steps.dedup();
    assert_eq!(steps, ["stop", "postinst", "start"]);
}
