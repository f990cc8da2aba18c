//! Pinned downloads.

use super::serve_unreliably;
use crate::support::{Folder, Run, assert_has};

const PINS: &str = "build/pins.toml";

/// A workspace that packages the pin `tool`, with upstream's files made by `script` in `up`.
fn with_download(script: &str, pin: &str, src: &str) -> Folder {
    let folder = Folder::workspace();
    folder.write(".gitignore", "/dist\n/target\n/up\n");
    let script = format!("mkdir up; cd up; {script}");
    folder.command("sh").args(["-ec", &script]).outcome().ok();
    let url = serve_unreliably(folder.join("up"), ".tgz");
    let pin = pin.replace("URL", &url);
    folder.write(
        PINS,
        format!("# Kept.\r\n[tool]\r\nversion = '1.0'\r\n{pin}\r\n"),
    );
    folder.config(&format!(
        "[release]\narches = ['amd64', 'armhf']\nformats = ['deb']\n\
         [package.tool]\nsummary = 'A tool'\narches = ['amd64', 'armhf']\n\
         maintainer = 'M <m@example.org>'\nfiles = [{{ src = '{src}', dst = '/opt/tool/it' }}]"
    ));
    folder.run("cargo generate-lockfile --offline").ok();
    folder
}

fn shipped(folder: &Folder, arch: &str) -> String {
    let line = format!("dpkg-deb --fsys-tarfile dist/tool_*_{arch}.deb | tar xO ./opt/tool/it");
    folder.command("sh").args(["-ec", &line]).outcome().ok()
}

#[test]
#[ignore = "needs curl and dpkg"]
fn each_architecture_gets_its_own_checked_download() {
    let folder = with_download(
        "for it in amd64-1.0 arm-1.0 amd64-2.0 arm-2.0; do echo $it >it; tar czf $it.tgz it; done",
        "url = 'URL/{{ arch }}-{{ version }}.tgz'\r\narch-names.armhf = 'arm'\r\nunpack = true",
        "{{ downloads.tool }}/it",
    );
    for command in ["release", "verify", "lock --check"] {
        assert_has(&folder.with_own_cache(command).fails(), &["no checksum"]);
    }
    folder.with_own_cache("lock").ok();
    let sum = folder.run("sha256sum up/arm-1.0.tgz").ok();
    assert_has(&folder.read(PINS), &["# Kept.\r\n", &sum[..64]]);
    folder.commit("Start");
    folder.run("rm -r target/cache").ok();
    folder.with_own_cache("verify").ok();
    folder.with_own_cache("release").ok();
    assert_eq!(shipped(&folder, "armhf"), "arm-1.0\n");
    assert!(
        !folder
            .read("dist/manifest.json")
            .contains("\"dirty\": true")
    );
    folder.with_own_cache("release --offline").ok();

    let pins = folder.read(PINS);
    folder.with_own_cache("pins set tool 3.0").fails();
    assert_eq!(folder.read(PINS), pins);
    folder.write(PINS, pins.replace("'1.0'", "'2.0'"));
    let said = folder.with_own_cache("release --arch amd64").fails();
    assert_has(&said, &["SHA-256", "lock --update tool"]);
    folder.write(PINS, pins);
    folder.with_own_cache("pins set tool 2.0").ok();
    folder.with_own_cache("release --offline").ok();
    assert_eq!(shipped(&folder, "amd64"), "amd64-2.0\n");
}

#[test]
#[ignore = "needs curl, dpkg and python3"]
fn a_plain_file_and_a_zip_archive_are_shipped() {
    for (pin, src) in [
        ("url = 'URL/it'", "{{ downloads.tool }}"),
        (
            "url = 'URL/it.zip'\r\nunpack = true",
            "{{ downloads.tool }}/it",
        ),
    ] {
        let folder = with_download("echo text >it; python3 -m zipfile -c it.zip it", pin, src);
        folder.with_own_cache("lock").ok();
        folder.with_own_cache("release --offline --arch amd64").ok();
        assert_eq!(shipped(&folder, "amd64"), "text\n");
    }
}

#[test]
#[ignore = "needs curl"]
fn a_member_that_leaves_its_folder_is_refused() {
    for script in [
        "touch it; tar -cPf it.tar --transform s,^,../, it",
        "ln -s ../elsewhere it; tar cf it.tar it",
        "ln -s . here; ln -s here/.. it; tar cf it.tar here it",
    ] {
        let pin = "url = 'URL/it.tar'\r\nunpack = true";
        let folder = with_download(script, pin, "{{ downloads.tool }}");
        let pins = folder.read(PINS);
        assert_has(&folder.with_own_cache("lock").fails(), &["leads out"]);
        assert_eq!(
            (folder.read(PINS), folder.cached_files()),
            (pins, "".into())
        );
    }
}

#[test]
#[ignore = "needs curl and dpkg"]
fn a_file_is_whole_though_tar_names_it_twice_and_the_server_gives_no_length() {
    let folder = with_download(
        "mkdir in; echo text >in/it; tar -C in -czf it.tgz . it",
        "url = 'URL/bare/it.tgz'\r\nunpack = true",
        "{{ downloads.tool }}/it",
    );
    folder.with_own_cache("lock").ok();
    assert_has(
        &folder.read(PINS),
        &[&folder.run("sha256sum up/it.tgz").ok()[..64]],
    );
    folder.with_own_cache("release --arch amd64").ok();
    assert_eq!(shipped(&folder, "amd64"), "text\n");
}

#[test]
#[ignore = "needs curl and dpkg"]
fn a_download_follows_its_address() {
    let folder = with_download(
        "for it in 1.0-a 2.0-a 2.0-b 2.0-c; do echo $it >it; tar cf $it.tar it; done",
        "url = 'URL/{{ pins.tool }}-{{ pins.flavour }}.tar'\r\nunpack = true\r\n\
         [flavour]\r\nversion = 'a'",
        "{{ downloads.tool }}/it",
    );
    folder.with_own_cache("lock").ok();
    for (set, expected) in [("tool 2.0", "2.0-a\n"), ("flavour b", "2.0-b\n")] {
        folder.with_own_cache(&format!("pins set {set}")).ok();
        folder.with_own_cache("release --offline --arch amd64").ok();
        assert_eq!(shipped(&folder, "amd64"), expected);
    }
    let pins = folder.read(PINS);
    for (edit, message) in [("c", "SHA-256"), ("{{ arch }}", "a table by architecture")] {
        let edited = pins.replace("{{ pins.flavour }}", edit);
        assert_has(
            &folder.write(PINS, &edited).with_own_cache("lock").fails(),
            &[message],
        );
        assert_eq!(folder.read(PINS), edited);
    }
}
