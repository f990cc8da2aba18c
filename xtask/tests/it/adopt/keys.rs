//! Keys of release.toml that a converted config leans on.

use super::{MAIN, QUICK};
use crate::support::{Folder, Run, assert_has};

fn with_keys(keys: &str) -> Folder {
    let folder = Folder::workspace();
    folder.config(&format!("{QUICK}[package.demo]\n{keys}\n"));
    folder
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn a_formats_bins_add_to_the_crates_own() {
    let folder =
        with_keys("deb.bins = ['other']\nrpm.bins = [{ name = 'demo', dst = '/usr/sbin/' }]");
    folder.add_crate("other", "", MAIN);
    let released = folder.release("--format deb,rpm");
    assert_eq!(
        folder.deb_files(&released.find("demo", "deb", "amd64")),
        ["-rwxr-xr-x /usr/bin/demo", "-rwxr-xr-x /usr/bin/other"]
    );
    assert_eq!(
        folder.rpm_query(&released.find("demo", "rpm", "amd64"), "--list"),
        "/usr/sbin/demo\n"
    );
}

#[test]
fn verify_needs_no_secret_but_a_release_does() {
    let folder = Folder::workspace();
    folder
        .write("hook", "echo {{ env.XSHIP_TEST_SECRET }}\n")
        .write("a.service", "[Service]\n{{ env.XSHIP_TEST_SECRET }}\n");
    let config = r#"[release]
version = "{{ env.XSHIP_TEST_SECRET }}"
prepare = [["fetch", "{{ env.XSHIP_TEST_SECRET }}"]]
[vars]
build = "{{ env.XSHIP_TEST_SECRET }}"
[package.demo]
revision = "{{ vars.build }}"
hooks.postinstall = "hook"
services = ["a.service"]
files = [{ src = "fetched", dst = "/opt/" }]
"#;
    folder.config(config).commit("Start");
    folder.run("git tag v9.0.0").ok();
    folder.xship("verify").ok();
    for command in ["plan", "release"] {
        assert_has(
            &folder.xship(command).fails(),
            &["XSHIP_TEST_SECRET is not set"],
        );
    }
    let set = folder
        .xship_command("verify")
        .env("XSHIP_TEST_SECRET", "no version")
        .outcome();
    assert_has(&set.fails(), &["not a semver version"]);
    folder.config(&format!("{config}depends = ['a b']\n"));
    assert_has(&folder.xship("verify").fails(), &["needs an operator"]);
}

#[test]
fn scripts_and_names_that_could_not_work_are_refused() {
    for (keys, expected) in [
        ("deb.scripts.postinstall = 'x'", "unknown script"),
        (
            "rpm.scripts.post = { src = 'x', text = 'y' }",
            "not one script",
        ),
        (
            "deb.scripts.prerm = { text = 'true' }",
            "debs/demo/prerm is also",
        ),
        (
            "deb.scripts.postinst = { text = 'true', flags = ['expand'] }",
            "no `interpreter` or `flags`",
        ),
        (
            "rpm.scripts.post = { text = 'true', interpreter = ['sh'] }",
            "absolute path",
        ),
        (
            "users = ['demo']\nrpm.scripts.pre = { text = 'print(1)', interpreter = ['<lua>'] }",
            "cannot share",
        ),
        ("rpm.name = 'other'", "not a spelling of demo"),
        ("crate = 'dmeo'", "did you mean `demo`?"),
        ("depends = ['a, b [amd64]']", "after one relation"),
    ] {
        let folder = with_keys(keys);
        folder.write("debs/demo/prerm", "true\n");
        assert_has(&folder.xship("plan").fails(), &[expected]);
    }
}
