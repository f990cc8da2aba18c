//! Files that other jobs made.

use super::paths;
use crate::distribute::keys::Keyring;
use crate::release::{ONE_FILE, package};
use crate::support::assert_has;

#[test]
#[ignore = "needs gpg"]
fn attached_files_are_summed_signed_kept_and_merged() {
    let (folder, key) = (package(ONE_FILE), Keyring::plain());
    key.give_to(&folder);
    folder.config(&(folder.read("build/release.toml") + "[sign]\nkey = 'key.asc'"));
    folder
        .write("mac/My App.dmg", "mac")
        .write("win/app.zip", "windows");
    folder.xship("release --format tar").ok();
    folder.xship("attach 'mac/My App.dmg' win/app.zip").ok();
    let manifest = folder.xship("release --format tar --json").json();
    let expected = ["My.App.dmg", "app.zip", "pkg-1.2.3-linux-amd64.tar.gz"];
    assert_eq!(paths(&manifest), expected);
    assert_eq!(manifest["artifacts"][0]["format"], "file");
    let checked = folder.run("env -C dist sha256sum -c SHA256SUMS").ok();
    assert_has(&checked, &["app.zip: OK"]);
    let sums = folder.join("dist/SHA256SUMS");
    key.gpg(&format!("--verify {sums}.asc {sums}")).ok();

    folder
        .xship("release --format tar --no-sign --out parts/linux")
        .ok();
    folder
        .xship("attach --no-sign --out parts/mac 'mac/My App.dmg'")
        .ok();
    folder.write("parts/win/app.zip", "windows");
    folder
        .xship("attach --no-sign --out parts/win parts/win/app.zip")
        .ok();
    folder
        .xship("merge parts/mac parts/linux parts/win --out merged")
        .ok();
    folder.run("diff -r dist merged").ok();
}

#[test]
fn attach_refuses_what_would_lose_or_spoil_a_file() {
    let folder = package(ONE_FILE);
    folder
        .write("a/app.zip", "one")
        .write("b/app.zip", "two")
        .write("empty", "");
    folder
        .write("sha256sums", "x")
        .write("pkg_1.2.3-1_amd64.deb", "x");
    folder.commit("first");
    folder.xship("release --format tar").ok();
    folder.xship("attach a/app.zip").ok();
    let before = folder.read("dist/SHA256SUMS");
    for (files, message) in [
        ("b/app.zip", "--overwrite"),
        ("a/app.zip b/app.zip", "would both be app.zip"),
        ("a", "is not a file"),
        ("empty", "is empty"),
        ("absent", "cannot read absent"),
        ("sha256sums", "a file of its own"),
        ("pkg_1.2.3-1_amd64.deb", "a file of its own"),
    ] {
        assert_has(
            &folder.xship(&format!("attach {files}")).fails(),
            &[message],
        );
        assert_eq!(folder.read("dist/SHA256SUMS"), before);
    }
    folder.xship("attach --overwrite b/app.zip").ok();
    assert_eq!(folder.read("dist/app.zip"), "two");
    folder.commit("second");
    assert_has(
        &folder.xship("attach a/app.zip").fails(),
        &["this checkout is at"],
    );
}
