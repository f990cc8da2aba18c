//! `rehearse`, with the real apt, dpkg, rpm and systemd. The tests share the roots in the cache.

use std::net::TcpListener;

use serde_json::{Value, json};

use crate::release::{ONE_FILE, package};
use crate::support::{Folder, assert_has, assert_lacks};

const CONFFILE: &str = "files = [{ src = 'data/file', dst = '/etc/pkg/pkg.conf' }]";

/// Releases the package at a version, into a folder of that name.
fn release(folder: &Folder, version: &str, keys: &str) {
    let line = format!("release --format deb,rpm --version {version} --out {version}");
    folder.repackage(keys).xship(&line).ok();
}

fn rehearse(folder: &Folder, args: &str, code: i32) -> Value {
    let outcome = folder.xship(&format!("rehearse --json {args}")).exits(code);
    serde_json::from_str(&outcome.stdout).unwrap()
}

/// Each run that `is_wanted` accepts, as `FORMAT SCENARIO STEP`.
fn steps(report: &Value, is_wanted: impl Fn(&Value) -> bool) -> Vec<String> {
    let runs = report["runs"].as_array().unwrap().iter();
    let words = |run: &Value| {
        let words = ["format", "scenario", "step"].map(|key| run[key].as_str().unwrap());
        words.join(" ")
    };
    runs.filter(|run| is_wanted(run)).map(words).collect()
}

fn failed(report: &Value) -> Vec<String> {
    steps(report, |run| run["ok"] == false)
}

#[test]
#[ignore = "needs mmdebstrap and a Debian mirror"]
fn a_sound_release_is_upgraded_tried_and_removed_without_a_trace() {
    let folder = package("");
    let keys = "users = ['pkg']\nfiles = [{ src = 'data/file', dst = '/etc/pkg/pkg.conf' }, \
                { dir = '/var/lib/pkg', owner = 'pkg' }]";
    release(&folder, "1.0.0", keys);
    folder.write("data/file", "changed\n");
    let smoke = r#"smoke = [['stat', '-c', "%U; '$x", '/var/lib/pkg'], ['touch', 'scratch']]"#;
    release(&folder, "1.1.0", &format!("{keys}\n{smoke}"));
    let report = rehearse(&folder, "--from 1.0.0 --out 1.1.0", 0);
    let upgrade = steps(&report, |run| {
        run["format"] == "deb" && run["scenario"] == "upgrade"
    });
    assert_eq!(
        upgrade.join(" ").replace("deb upgrade ", ""),
        "install libraries smoke smoke edit upgrade conffiles libraries smoke smoke remove purge \
         leftovers"
    );
    assert_eq!(
        steps(&report, |it| it["output"] == "/etc/pkg/pkg.conf").len(),
        4
    );
    assert_has(&report.to_string(), &[r"\npkg; '$x"]);
    assert_eq!(report["leftovers"], json!([]));
    assert_eq!(report["systemd"], false);

    let text = folder
        .xship("rehearse --out 1.1.0 --format rpm --keep --offline")
        .ok();
    assert_has(&text, &["systemd was not exercised", "Kept "]);
    let kept = "target/xship/rehearsal/trixie-amd64-rpm-fresh-pkg";
    assert_has(&folder.read(&format!("{kept}/etc/passwd")), &["\npkg:"]);
}

#[test]
#[ignore = "needs mmdebstrap and a Debian mirror"]
fn a_failing_postinst_fails_it_even_where_rpm_only_warns() {
    let folder = package("");
    release(&folder, "1.0.0", ONE_FILE);
    folder.write(
        "hook",
        "[ $XSHIP_ACTION = install ] || { echo no upgrades; exit 1; }\n",
    );
    release(
        &folder,
        "1.1.0",
        &format!("{ONE_FILE}\nhooks.postinstall = 'hook'"),
    );
    let report = rehearse(&folder, "--from 1.0.0 --out 1.1.0", 1);
    assert_eq!(
        steps(&report, |run| run["ok"] == false
            && run["scenario"] == "upgrade"),
        ["deb upgrade upgrade", "rpm upgrade upgrade"]
    );
    assert_has(&report.to_string(), &["no upgrades"]);
}

#[test]
#[ignore = "needs mmdebstrap and a Debian mirror"]
fn an_edit_is_lost_unless_it_follows_its_file() {
    let folder = package("");
    release(&folder, "1.0.0", CONFFILE);
    let moved = CONFFILE.replace("/etc/pkg/", "/etc/other/");
    let followed = moved.replace(" }", ", was = '/etc/pkg/pkg.conf' }");
    release(&folder, "1.1.0", &followed);
    rehearse(&folder, "--from 1.0.0 --out 1.1.0", 0);

    let lost = ["deb upgrade conffiles", "rpm upgrade conffiles"];
    release(&folder, "1.2.0", &moved);
    assert_eq!(
        failed(&rehearse(&folder, "--from 1.0.0 --out 1.2.0", 1)),
        lost
    );

    folder.write("hook", "echo content >/etc/pkg/pkg.conf\n");
    release(
        &folder,
        "1.3.0",
        &format!("{CONFFILE}\nhooks.postinstall = 'hook'"),
    );
    let said = folder.xship("rehearse --out 1.3.0").fails();
    assert_eq!(
        said.matches("The edit to /etc/pkg/pkg.conf is lost")
            .count(),
        2
    );
}

#[test]
#[ignore = "needs mmdebstrap and a Debian mirror"]
fn a_library_that_no_dependency_brings_fails_it() {
    let folder = package("");
    folder.write("gone.c", "int gone(void) { return 0; }\n");
    folder.write(
        "main.c",
        "int gone(void); int main(void) { return gone(); }\n",
    );
    folder
        .run("cc -shared -o libgone.so.1 -Wl,-soname,libgone.so.1 gone.c")
        .ok();
    folder.run("cc -o program main.c libgone.so.1").ok();
    let keys = "files = [{ src = 'program', dst = '/usr/bin/program', mode = '0755' }]\n\
                libraries = { 'libgone.so.1' = '' }";
    release(&folder, "1.0.0", keys);
    let said = folder.xship("rehearse --out 1.0.0").fails();
    assert_eq!(
        said.matches("libgone.so.1 => not found").count(),
        4,
        "{said}"
    );
}

#[test]
#[ignore = "needs mmdebstrap and a Debian mirror"]
fn a_leftover_fails_it_until_the_config_accepts_it() {
    let folder = package("");
    folder.write("hook", "mkdir -p /var/lib/pkg; : >'/var/lib/pkg/a b'\n");
    let keys = format!("{ONE_FILE}\nhooks.postinstall = 'hook'");
    release(&folder, "1.0.0", &keys);
    let report = rehearse(&folder, "--out 1.0.0", 1);
    assert_eq!(
        failed(&report),
        ["deb fresh leftovers", "rpm fresh leftovers"]
    );
    assert_eq!(report["leftovers"][1]["path"], "/var/lib/pkg/a b");
    folder.repackage(&format!(
        "{keys}\n[rehearse]\nleftovers = ['/var/lib/pkg/']"
    ));
    rehearse(&folder, "--out 1.0.0", 0);
}

#[test]
#[ignore = "needs mmdebstrap and a Debian mirror"]
fn scripts_see_neither_the_hosts_files_nor_its_network_and_cannot_hang() {
    let folder = package("");
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let hook = format!(
        "#!/bin/bash\nls {}/hook\necho >/dev/tcp/127.0.0.1/{port}\n\
         sleep 999 &\n",
        folder.path
    );
    folder.write("hook", hook);
    let keys = "hooks.postinstall = 'hook'\nsmoke = [['sh', '-c', \
                'test -e /run/once || { : >/run/once; sleep 999; }']]\n[rehearse]\ntimeout = 15";
    release(&folder, "1.0.0", &format!("{ONE_FILE}\n{keys}"));
    let report = rehearse(&folder, "--out 1.0.0 --format deb", 1);
    assert_eq!(failed(&report), ["deb fresh smoke"]);
    assert_has(
        &report.to_string(),
        &["No such file", "Connection refused", "stopped after 15 s"],
    );
}

#[test]
#[ignore = "needs mmdebstrap and a Debian mirror"]
fn packages_come_with_what_they_need_and_apart_from_what_they_conflict_with() {
    let folder = package("");
    let other = |name: &str, keys: &str| {
        format!(
            "[package.{name}]\n{}\n{keys}\n",
            ONE_FILE.replace("pkg", name)
        )
    };
    let keys = format!(
        "{ONE_FILE}\ndepends = ['common', 'vendor-tool >= 2']\n{}{}\
         [rehearse]\nassume = ['vendor-tool']",
        other("common", ""),
        other("rival", "conflicts = ['pkg']")
    );
    release(&folder, "1.0.0", &keys);
    let groups = |args: &str| {
        let report = rehearse(&folder, &format!("--out 1.0.0 {args}"), 0);
        let runs = report["runs"].as_array().unwrap().iter();
        let installs = runs.filter(|run| run["step"] == "install");
        installs
            .map(|run| run["packages"].clone())
            .collect::<Value>()
    };
    assert_eq!(
        groups("--format rpm"),
        json!([["common", "pkg"], ["rival"]])
    );
    assert_eq!(groups("--format deb -p pkg"), json!([["common", "pkg"]]));
}

#[test]
#[ignore = "needs mmdebstrap and a Debian mirror"]
fn each_variant_is_upgraded_from_its_own_build_in_a_root_of_its_own() {
    let folder = package("");
    folder.write("data/file", "{{ variant }}\n");
    let keys = "files = [{ src = 'data/file', dst = '/usr/share/pkg/file', template = true }]\n\
                smoke = [['cat', '/usr/share/pkg/file']]\n\
                [variant.el8]\nformats = ['deb']\npackages = ['pkg']";
    release(&folder, "1.0.0", keys);
    release(&folder, "1.1.0", keys);
    let smoked = |args: &str| {
        let args = format!("--from 1.0.0 --out 1.1.0 --format deb {args}");
        let report = rehearse(&folder, &args, 0);
        let runs = report["runs"].as_array().unwrap().iter();
        let runs = runs.filter(|run| run["step"] == "smoke" && run["scenario"] == "upgrade");
        let said = runs.map(|run| {
            json!([
                run["variant"],
                run["output"].as_str().unwrap().lines().last()
            ])
        });
        said.collect::<Vec<_>>()
    };
    let (default, el8) = (json!([null, "default"]), json!(["el8", "el8"]));
    assert_eq!(
        smoked(""),
        [&default, &default, &el8, &el8].map(Value::clone)
    );
    assert_eq!(smoked("--variant el8"), [el8.clone(), el8]);
}

#[test]
#[ignore = "needs mmdebstrap, a Debian mirror and QEMU"]
fn booting_finds_a_service_that_the_upgrade_breaks() {
    let folder = package("");
    let keys = "services = ['pkg.service']\nsmoke = [['systemctl', 'is-enabled', 'pkg']]";
    for (version, command) in [("1.0.0", "/bin/sleep infinity"), ("1.1.0", "/bin/false")] {
        let unit = format!("[Service]\nExecStart={command}\n[Install]\nWantedBy=default.target\n");
        release(folder.write("pkg.service", unit), version, keys);
    }
    let report = rehearse(&folder, "--from 1.0.0 --out 1.1.0 --format deb --boot", 1);
    assert_eq!(report["systemd"], true);
    let mut failed = failed(&report);
    failed.dedup();
    assert_eq!(failed, ["deb upgrade services", "deb fresh services"]);
    assert_has(
        &report.to_string(),
        &["pkg.service is active (running)", "ran before the upgrade"],
    );
}

#[test]
fn mistakes_are_named_before_any_root_is_made() {
    let folder = package(ONE_FILE);
    let refusal = |args: &str| {
        let said = folder.xship(&format!("rehearse {args}")).fails();
        assert_lacks(&said, &["Making"]);
        said
    };
    assert_has(&refusal(""), &["run `xship release` first"]);
    folder.xship("release --format deb").ok();
    for (args, expected) in [
        ("-p pgk", "did you mean `pkg`?"),
        ("--arch arm64", "no deb or rpm for arm64"),
        ("--format rpm", "has no rpm"),
        ("--format tar", "takes deb and rpm"),
        ("--suite ../x", "not the name of a Debian release"),
        ("--from nowhere", "cannot open nowhere"),
    ] {
        assert_has(&refusal(args), &[expected]);
    }
    for (keys, expected) in [
        ("smoke = [[]]", "is empty"),
        ("[rehearse]\nleftovers = ['var/x']", "not an absolute path"),
        ("[rehearse]\nmirror = 'example.org'", "not an http"),
        ("[rehearse]\ninstall = ['a; b']", "not the name of"),
    ] {
        folder.repackage(&format!("{ONE_FILE}\n{keys}"));
        assert_has(&refusal(""), &[expected]);
    }
}
