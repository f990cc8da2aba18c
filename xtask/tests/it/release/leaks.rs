//! What lies among the sources without being meant to ship.

use super::package;
use crate::distribute::keys::{Keyring, SIGN};
use crate::support::{Run, assert_has, assert_lacks};

const TREE: &str = "{ src = 'data', dst = '/opt/pkg'";

#[test]
#[ignore = "needs zig and binutils"]
fn an_ignored_file_in_a_tree_or_glob_is_refused_until_it_is_excluded_or_named() {
    let folder = package("");
    folder
        .write(".gitignore", "/dist\n/target\n.env\ncache/\n")
        .write("data/.env", "TOKEN=1")
        .write("data/sub/cache/a", "")
        .write("data/sub/kept", "");
    folder.commit("Start");
    for src in ["data", "data/*", "data/**/*"] {
        folder.repackage(&format!("files = [{{ src = '{src}', dst = '/opt/pkg' }}]"));
        let said = folder.xship("release").fails();
        assert_has(
            &said,
            &[
                "exclude = [\"data/.env\"]",
                "holds data/sub/cache, which git ignores",
            ],
        );
    }
    for exclude in [
        "'.env', 'cache/'",
        "'data/.env', 'data/sub/cache'",
        "'*.env', 'sub/cache'",
    ] {
        folder.repackage(&format!("files = [{TREE}, exclude = [{exclude}] }}]"));
        assert_eq!(
            folder.shipped_under("/opt/pkg"),
            ["file", "sub/", "sub/kept"]
        );
    }
    folder.repackage(&format!(
        "files = [{TREE} }}, {{ src = 'data/.env', dst = '/opt/pkg/' }}, \
         {{ src = 'data/sub/cache', dst = '/opt/pkg/c' }}]"
    ));
    assert_eq!(
        folder.shipped_under("/opt/pkg"),
        [".env", "c/", "c/a", "file", "sub/", "sub/kept"]
    );
}

#[test]
#[ignore = "needs zig and binutils"]
fn a_tree_leaves_out_the_output_folder_and_what_an_interrupted_run_left() {
    let folder = package("files = [{ src = 'data', dst = '/opt/pkg' }]");
    folder.write("data/.xship-Ab3dEf", "half");
    let release = || folder.xship("debs --json --out data/out").json()["artifacts"].clone();
    assert_eq!(release(), release());
    let listing = folder
        .run("dpkg-deb --contents data/out/pkg_1.2.3-1_amd64.deb")
        .ok();
    assert_lacks(&listing, &["/out", ".xship-"]);
}

#[test]
#[ignore = "needs zig and binutils"]
fn the_signing_key_never_ships() {
    let (ring, folder) = (Keyring::plain(), package(""));
    ring.export(&folder, "--export-secret-keys");
    folder.run("mv key.asc data/backup.bin").ok();
    ring.give_to(&folder);
    folder.write("data/notes", format!("KEY='{}'", folder.read("key.asc")));
    for (src, name) in [
        ("key.asc", "key.asc"),
        ("data", "data/backup.bin"),
        ("data", "data/notes"),
    ] {
        folder.repackage(&format!(
            "files = [{{ src = '{src}', dst = '/opt/pkg/' }}]\n{SIGN}"
        ));
        let said = folder.xship("release --no-sign").fails();
        assert_has(&said, &[&format!("{name} holds a secret signing key")]);
    }
    folder.write("hook", "echo '{{ env.GPG_KEY }}'");
    folder.repackage("hooks.postinstall = 'hook'\n[sign]\nkey = '{{ env.GPG_KEY }}'");
    let mut release = folder.xship_command("release");
    let said = release
        .env("GPG_KEY", folder.read("key.asc"))
        .outcome()
        .fails();
    assert_has(&said, &["GPG_KEY is for signing"]);
}

#[test]
#[ignore = "needs zig and binutils"]
fn a_plan_hides_only_the_text_that_came_from_the_environment() {
    let folder = package(
        "summary = 'Built on {{ env.BUILDER }}'\nrevision = '{{ env.BUILD }}'\n\
         files = [{ src = 'data/file', dst = '/opt/{{ arch }}/' }]",
    );
    let mut plan = folder.xship_command("plan --json --format deb");
    let plan = plan
        .envs([("BUILDER", "amd64"), ("BUILD", "77")])
        .outcome()
        .json();
    let deb = &plan["artifacts"][0];
    assert_eq!(deb["summary"], "Built on {{ env.BUILDER }}");
    assert_eq!(deb["arch"], "amd64");
    assert_eq!(deb["path"], "pkg_1.2.3-{{ env.BUILD }}_amd64.deb");
    assert_has(&deb["files"].to_string(), &["/opt/amd64/file"]);
}

#[test]
fn a_hidden_file_is_refused_even_among_files_that_are_all_ignored() {
    let folder = package("files = [{ src = 'made', dst = '/opt/pkg' }]");
    folder
        .write(".gitignore", "/dist\n/target\n.env\n*.js\n")
        .write("made/app.js", "");
    folder.commit("Start");
    folder.xship("plan").ok();
    assert_has(
        &folder.write("made/.env", "").xship("plan").fails(),
        &["holds made/.env"],
    );
}
