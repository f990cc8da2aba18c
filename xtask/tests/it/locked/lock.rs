//! What `lock` chooses, keeps and refuses.

use super::mirror::Mirror;
use super::serve_unreliably;
use crate::support::{Folder, assert_has, assert_lacks};

const LOCK: &str = "build/distro.lock";

fn locked(folder: &Folder) -> Vec<String> {
    let lock: toml::Table = folder.read(LOCK).parse().unwrap();
    let packages = &lock["distro"]["test"]["arch"]["amd64"]["packages"];
    let all = packages.as_table().unwrap().iter();
    all.map(|(name, it)| format!("{name} {}", it["version"].as_str().unwrap()))
        .collect()
}

fn small() -> (Mirror, Folder) {
    let (mirror, folder) = (Mirror::new(), Folder::workspace());
    mirror
        .add("stable libfoo-dev 1", "Depends: libfoo1 (= 1)", "")
        .add("stable libfoo1 1", "", "")
        .add("stable other 1", "", "")
        .publish("");
    folder.config(&mirror.config("build = ['libfoo-dev']"));
    (mirror, folder)
}

#[test]
#[ignore = "needs apt and gpg"]
fn the_lock_holds_what_apt_would_install() {
    let (mirror, folder) = (Mirror::new(), Folder::workspace());
    for (id, fields) in [
        (
            "stable app 1",
            "Pre-Depends: early\nDepends: gone | lib (>= 2), mta, aa | bb",
        ),
        (
            "stable early 1",
            "Depends: api (>= 3), tool:any\nRecommends: aa",
        ),
        ("stable lib 1.9", ""),
        ("updates lib 2.0~rc1", ""),
        ("updates lib 1:0.1", ""),
        ("stable small-mta 1", "Provides: mta\nPriority: standard"),
        ("stable big-mta 1", "Provides: mta\nPriority: optional"),
        ("stable old-api 1", "Provides: api"),
        ("stable new-api 1", "Provides: api (= 3)"),
        ("stable tool 1", "Multi-Arch: allowed\nDepends: helper"),
        ("stable helper 1", "Depends: tool"),
        ("stable aa 1", ""),
        ("stable bb 1", ""),
    ] {
        mirror.add(id, fields, "");
    }
    mirror.publish("");
    for names in ["app", "app bb big-mta"] {
        let list: Vec<_> = names.split(' ').collect();
        folder.config(&mirror.config(&format!("build = {list:?}")));
        folder.with_own_cache("lock --update").ok();
        assert_eq!(locked(&folder), mirror.ask_apt(names));
    }
}

#[test]
#[ignore = "needs apt and gpg"]
fn versions_move_only_when_asked_and_the_notes_say_so() {
    let (mirror, folder) = small();
    folder.with_own_cache("lock").ok();
    folder.run("cargo generate-lockfile --offline").ok();
    folder.commit("Start");
    folder.run("git tag v1.2.3").ok();
    mirror.sh("rm pool/stable/libfoo*");
    mirror
        .add("stable libfoo-dev 2", "Depends: libfoo1 (= 2)", "")
        .add("stable libfoo1 2", "", "")
        .add("stable other 2", "", "")
        .publish("");

    folder.config(&mirror.config("build = ['libfoo-dev', 'other']"));
    folder.commit("Ask for more");
    for command in ["lock --check", "verify", "release", "bump patch"] {
        let said = folder.with_own_cache(command).fails();
        assert_has(&said, &["does not fit the config: it lacks other"]);
    }
    assert_has(
        &folder.with_own_cache("doctor").exits(1).stdout,
        &["it lacks other"],
    );
    let said = folder.with_own_cache("lock --update libfo1").fails();
    assert_has(&said, &["did you mean `libfoo1`?"]);
    folder.with_own_cache("lock").ok();
    assert_eq!(locked(&folder), ["libfoo-dev 1", "libfoo1 1", "other 2"]);

    folder.run("rm -r target/cache").ok();
    let said = folder.with_own_cache("lock").fails();
    assert_has(&said, &["left the mirror", "lock --update libfoo1"]);
    folder.with_own_cache("lock --update libfoo1").ok();
    assert_eq!(locked(&folder), ["libfoo-dev 2", "libfoo1 2", "other 2"]);
    folder.with_own_cache("verify").ok();
    folder.commit("Update");
    let pins = &folder.xship("notes --json").json()["pins"];
    let expected = serde_json::json!({ "name": "libfoo1 (test)", "from": "1", "to": "2" });
    assert_eq!(pins[1], expected);
}

#[test]
#[ignore = "needs apt and gpg"]
fn a_bad_mirror_or_name_leaves_the_lock_and_the_cache_alone() {
    let (mirror, folder) = small();
    folder.with_own_cache("lock").ok();
    let before = (folder.read(LOCK), folder.cached_files());
    let refuses = |parts: &[&str]| {
        assert_has(&folder.with_own_cache("lock").fails(), parts);
        assert_eq!((folder.read(LOCK), folder.cached_files()), before);
    };
    folder.config(&mirror.config("build = ['libfo-dev']"));
    refuses(&["unknown package `libfo-dev`", "did you mean `libfoo-dev`?"]);

    folder.config(&mirror.config("build = ['libfoo-dev', 'other', 'extra']"));
    mirror.add("stable extra 1", "Depends: libfoo1 (>= 5)", "");
    mirror.publish("");
    refuses(&["extra depends on libfoo1 (>= 5), but the sources have libfoo1 1"]);
    mirror.add("stable extra 1", "", "").publish("");
    mirror.sh("printf X | dd of=pool/stable/other_1_amd64.deb bs=1 seek=200 conv=notrunc");
    refuses(&["cannot fetch other 1 for amd64", "SHA-256"]);
    mirror.sh("echo >>dists/stable/main/binary-amd64/Packages.gz");
    refuses(&["Packages.gz", "SHA-256"]);
    mirror.sh("sed -i s/Debian/Other/ dists/stable/InRelease");
    refuses(&["signature does not match"]);
    mirror.publish("Valid-Until: Sat, 01 Jan 2022 00:00:00 UTC\\n");
    refuses(&["expired on Sat, 01 Jan 2022"]);
    mirror.0.write("key.asc", Mirror::new().0.read("key.asc"));
    refuses(&["no signature by a key in the keyring"]);
}

#[test]
#[ignore = "needs apt, curl and gpg"]
fn a_second_mirror_and_a_broken_transfer_give_the_same_lock() {
    let (mirror, folder) = small();
    folder.with_own_cache("lock").ok();
    let expected = folder.read(LOCK);
    folder.run("rm -r target/cache build/distro.lock").ok();
    let url =
        serve_unreliably(mirror.0.path.clone(), ".deb").replace("://", "://me:{{ env.SECRET }}@");
    let config = mirror
        .config("build = ['libfoo-dev']")
        .replace(".asc", ".gpg");
    let list = format!("['{{{{ env.XSHIP_TEST_UNSET }}}}', '{url}/gone', '{url}']");
    folder.config(&config.replace(&format!("'file:{}'", mirror.0.path), &list));
    let said = folder.with_own_cache("lock --offline").fails();
    assert_has(&said, &["--offline"]);
    assert_lacks(&said, &["hunter2"]);
    assert_has(
        &folder.with_own_cache("lock").exits(0).stderr,
        &["Retrying"],
    );
    assert_eq!(folder.read(LOCK), expected);
    mirror.sh("rm -r dists pool");
    folder.with_own_cache("lock --offline --update").ok();
    assert_eq!(folder.read(LOCK), expected);
}

#[test]
#[ignore = "needs apt and gpg"]
fn a_line_that_was_locked_beside_other_versions_does_not_fit() {
    let (mirror, folder) = small();
    folder.with_own_cache("lock").ok();
    let line = |name: &str| {
        let lock = folder.read(LOCK);
        lock.lines()
            .find(|it| it.starts_with(name))
            .unwrap()
            .to_owned()
    };
    let old = line("libfoo1 ");
    folder.commit("Start");
    folder.run("git tag v1.2.3").ok();
    mirror
        .add("stable libfoo-dev 2", "Depends: libfoo1 (= 2)", "")
        .add("stable libfoo1 2", "", "")
        .publish("");
    folder.with_own_cache("lock --update").ok();
    // A merge takes one package's line from each side.
    folder.write(LOCK, folder.read(LOCK).replace(&line("libfoo1 "), &old));
    let said = folder.with_own_cache("lock --check").fails();
    assert_has(&said, &["it lacks libfoo1 (= 2), which libfoo-dev needs"]);
    folder.with_own_cache("lock").ok();
    assert_eq!(locked(&folder), ["libfoo-dev 2", "libfoo1 2"]);

    folder
        .write(LOCK, folder.read(LOCK).replace('\n', "\r\n"))
        .commit("Update");
    assert_eq!(folder.xship("notes --json").json()["pins"][1]["to"], "2");
}

#[test]
#[ignore = "needs apt, curl and gpg"]
fn a_vendors_object_store_serves_beside_the_distro_in_either_order() {
    let (mirror, folder) = small();
    mirror.add("stable libc6 2.36-9", "", "").publish("");
    let vendor = Mirror::new();
    vendor.add("stable agent 1", "", "").publish("");
    vendor.sh(
        "sed '/^Version/d; s/Debian/Vendor/' Release >dists/stable/Release; cd dists/stable
         gpg --batch --detach-sign --output Release.gpg Release; gpgconf --kill all
         rm InRelease main/*/Packages.gz",
    );
    let url = serve_unreliably(vendor.0.path.clone(), "nothing");
    let key = vendor.0.join("key.asc");
    let source = format!("{{ url = '{url}/bare', suites = ['stable'], keyring = '{key}' }}");
    let config = mirror.config("build = ['agent']");
    folder.config(&config.replace("sources = [", &format!("sources = [{source}, ")));
    folder.with_own_cache("lock").ok();
    assert_has(&folder.read(LOCK), &["id = \"debian\", version = \"12\""]);
    folder.config(&config.replace(" }]", &format!(" }}, {source}]")));
    folder.run("rm -r target/cache").ok();
    folder.with_own_cache("lock").ok();
    assert_eq!(locked(&folder), ["agent 1", "libc6 2.36-9"]);
}
