//! Pins and their mentions, and images that are not pinned.

use std::os::unix::fs::symlink;

use super::*;
use crate::support::{assert_has, assert_lacks};

const PINS: &str = "build/pins.toml";

fn pinned(version: &str, path: &str, pattern: &str) -> Folder {
    let folder = Folder::workspace();
    folder.write(
        PINS,
        format!(
            "[tool]\nversion = '{version}'\nrefs = [{{ path = '{path}', match = '{pattern}' }}]\n"
        ),
    );
    folder
}

#[test]
fn every_stale_mention_is_reported_and_then_mended() {
    let folder = pinned("1.2.0", "docs/**/*.md", "tool {{ version }}");
    folder
        .write("docs/a.md", "tool 1.2.0\ntool 1.1.0\ntool 1.2.01.\n")
        .write("docs/x y/b.md", "tool 1.2.0-rc.1");
    let before = snapshot(&folder);
    let checked = folder.xship("pins --check").exits(1);
    assert_has(
        &checked.stderr,
        &[
            "docs/a.md:2:6",
            "docs/a.md:3:6",
            "docs/x y/b.md:1:6",
            "run `cargo xtask pins`",
        ],
    );
    assert_lacks(&checked.stderr, &["docs/a.md:1:"]);
    assert_has(&checked.stdout, &["-tool 1.1.0\n", "+tool 1.2.0.\n"]);
    assert_eq!(snapshot(&folder), before);

    assert_eq!(
        folder.xship("pins").ok(),
        "wrote docs/a.md\nwrote docs/x y/b.md\n"
    );
    assert_eq!(
        folder.read("docs/a.md"),
        "tool 1.2.0\ntool 1.2.0\ntool 1.2.0.\n"
    );
    folder.xship("pins --check").ok();
}

#[test]
fn setting_a_pin_keeps_each_places_spelling_and_every_other_byte() {
    let folder = Folder::workspace();
    let pins = "\u{feff}# Ä\r\n[tool]\r\nversion  =  '1.0.0' # why\r\n\
                refs = [{ path = 'link', match = 'tool={{ version }}' }]";
    let script = |version: &str| {
        [
            b"\xef\xbb\xbf\xe4 tool=v",
            version.as_bytes(),
            b"\r\n\ttool=",
            version.as_bytes(),
        ]
        .concat()
    };
    folder
        .write(PINS, pins)
        .write_executable("get.sh", script("1.0.0"));
    symlink("get.sh", folder.join("link")).unwrap();
    folder.xship("pins set tool v1.10.0").ok();
    assert_eq!(
        std::fs::read(folder.join("get.sh")).unwrap(),
        script("1.10.0")
    );
    assert_eq!(folder.read(PINS), pins.replace("1.0.0", "1.10.0"));
    folder.run("test -x get.sh -a -L link").ok();
    assert_eq!(folder.xship("pins get tool").ok(), "1.10.0\n");
    assert_eq!(
        folder.xship("--json pins list").json()["pins"]["tool"],
        "1.10.0"
    );
}

#[test]
fn setting_a_pin_changes_all_or_none() {
    let folder = pinned("1.0", "*.txt", "tool:{{ version }}");
    folder
        .write("a.txt", "tool:1.0")
        .write("b.txt", "\ntool:1.0-slim");
    let before = snapshot(&folder);
    for (args, message) in [
        ("tool 2.0", "b.txt:2:6"),
        ("tool '2.0\"; rm'", "is not a version"),
        ("tool ''", "is not a version"),
        ("tol 2.0", "did you mean `tool`"),
    ] {
        assert_has(
            &folder.xship(&format!("pins set {args}")).fails(),
            &[message],
        );
    }
    assert_eq!(snapshot(&folder), before);

    folder.write(
        PINS,
        folder.read(PINS).replace(
            "}]",
            "}, { path = 'b.txt', match = 'tool:{{ version }}-slim' }]",
        ),
    );
    folder.xship("pins set tool 2.0").ok();
    assert_eq!(
        folder.read("a.txt") + &folder.read("b.txt"),
        "tool:2.0\ntool:2.0-slim"
    );
}

#[test]
fn a_ref_that_guards_nothing_is_an_error() {
    for (path, pattern, message) in [
        ("a.txt", "other {{ version }}", "matches nowhere"),
        ("b.txt", "tool {{ version }}", "names no file"),
        ("../a.txt", "tool {{ version }}", "outside the workspace"),
        ("a.txt", "tool 1.0", "must hold the version"),
        ("a.txt", "{{ version }}", "some text around it"),
        ("a.txt", "tool {{ verison }}", "did you mean `version`"),
        ("a.txt", "tool {{ patch }}", "has no patch number"),
    ] {
        let folder = pinned("1.0", path, pattern);
        folder.write("a.txt", "tool 1.0");
        assert_has(
            &folder.xship("pins --check").fails(),
            &["pins.toml:3:", message],
        );
    }
}

#[test]
fn two_pins_cannot_claim_one_place() {
    let folder = pinned("1.0", "a.txt", "v={{ version }}");
    folder.write("a.txt", "v=1.0").write(
        PINS,
        folder.read(PINS)
            + &folder
                .read(PINS)
                .replace("tool", "other")
                .replace("1.0", "2.0"),
    );
    assert_has(
        &folder.xship("pins").fails(),
        &["two refs disagree", "a.txt:1:3"],
    );
}

#[test]
fn a_glob_passes_over_build_output_and_generated_and_binary_files() {
    let folder = pinned("2", "**", "tool {{ version }}");
    folder.config("[codegen.a]\nrun = ['true']\nstdout = 'generated'\n");
    for path in [
        "mine",
        "generated",
        "target/a",
        "web/node_modules/a",
        "vendor/.git",
        "vendor/a",
    ] {
        folder.write(path, "tool 1");
    }
    folder.write("image.png", "\0tool 1");
    assert_eq!(folder.xship("pins").ok(), "wrote mine\n");
}

#[test]
fn an_image_with_no_tag_or_with_latest_is_an_error() {
    let dockerfile = "\
ARG BASE=alpine
ARG TAG=3.21
FROM debian AS build # bad
from --platform=$BUILDPLATFORM localhost:5000/tool as Tools # bad
FROM ${BASE}:latest # bad
FROM $BASE # bad
COPY --from=busybox /a /b # bad
FROM $BASE:${TAG}
FROM $UNKNOWN
FROM build
FROM scratch
FROM debian:latest@sha256:0b1c
COPY --from=tools /a /b
COPY --from=0 /a /b
# FROM debian
";
    let yaml = r#"- image: nginx # bad
  image: "registry.example.org/a:latest" # bad
  containers: [{ name: a, image: "a:1" }, { image: redis }] # bad
  "image": "nginx", # bad
  uses: docker://alpine # bad
Image=nginx # bad
  uses: actions/checkout@v4
  image: nginx:1.27 # once image: nginx
  image: "{{ .Values.image }}"
  image: app:${TAG}
  imagePullPolicy: Always
  image:
"#;
    let folder = Folder::workspace();
    folder
        .write(PINS, "image-files = ['deploy']\n")
        .write("unlisted/Dockerfile", "FROM debian");
    let mut expected = Vec::new();
    for (path, text) in [("deploy/Dockerfile", dockerfile), ("deploy/pod.yaml", yaml)] {
        folder.write(path, text.replace(" # bad", "").replace('\n', "\r\n"));
        let bad = text
            .lines()
            .zip(1..)
            .filter(|(line, _)| line.ends_with("# bad"));
        expected.extend(bad.map(|(_, number)| format!("\"{path}\":{number}")));
    }
    let report: serde_json::Value =
        serde_json::from_str(&folder.xship("pins --check --json").exits(1).stdout).unwrap();
    let errors = report["errors"].as_array().unwrap().iter();
    assert_eq!(
        errors
            .map(|error| format!("{}:{}", error["file"], error["line"]))
            .collect::<Vec<_>>(),
        expected
    );
}

#[test]
fn a_pin_mends_an_image_that_followed_latest() {
    let folder = pinned("trixie-20250811", "Dockerfile", "debian:{{ version }}");
    folder.write(
        PINS,
        format!("image-files = ['Dockerfile']\n{}", folder.read(PINS)),
    );
    folder
        .write("Dockerfile", "FROM debian:latest\n")
        .xship("pins")
        .ok();
    assert_eq!(folder.read("Dockerfile"), "FROM debian:trixie-20250811\n");
}

#[test]
fn a_tag_and_its_digest_move_together_or_not_at_all() {
    let [old, new] = ["a1", "b2"].map(|pair| format!("@sha256:{}", pair.repeat(32)));
    let folder = pinned("1.0.0", "*.txt", "tool:{{ version }}");
    let prose = "}, { path = 'b.txt', match = 'tool {{ version }}' }]";
    folder
        .write(PINS, folder.read(PINS).replace("}]", prose))
        .write("a.txt", format!("FROM tool:1.0.0{old}\n"))
        .write("b.txt", "Use tool 1.0.0.");
    folder.xship("pins --check").ok();
    let before = snapshot(&folder);
    assert_has(
        &folder.xship("pins set tool 2.0.0").fails(),
        &["a.txt:1:11", "old digest", "pins set tool 2.0.0@sha256:"],
    );
    assert_eq!(snapshot(&folder), before);

    folder.xship(&format!("pins set tool 2.0.0{new}")).ok();
    assert_eq!(folder.read("a.txt"), format!("FROM tool:2.0.0{new}\n"));
    assert_eq!(folder.read("b.txt"), "Use tool 2.0.0.");
    folder.xship("pins --check").ok();
    assert_has(
        &folder.xship("pins set tool 3.0.0").fails(),
        &["would lose its digest"],
    );
    folder.write(PINS, folder.read(PINS).replace("2.0.0", "3.0.0"));
    assert_has(&folder.xship("pins").fails(), &["old digest"]);
}

#[test]
fn a_version_does_not_move_away_from_what_fixes_it() {
    let hex = "a1".repeat(20);
    let base = format!("[vars]\nbase = 'x:{{{{ pins.tool }}}}-slim@sha256:{hex}'");
    for (pattern, text, config, message) in [
        (
            "x:{{ version }}-slim",
            format!("x:1.0-slim@sha256:{hex}"),
            "",
            "old digest",
        ),
        (
            "x:{{ major }}",
            format!("x:1@sha256:{hex}"),
            "",
            "old digest",
        ),
        (
            "# v{{ version }}",
            format!("uses: a/b@{hex} # v1.0"),
            "",
            "old commit",
        ),
        (
            "x {{ version }}",
            "x 1.0".to_owned(),
            &base,
            "release.toml:2",
        ),
    ] {
        let folder = pinned("1.0", "a.txt", pattern);
        folder.write("a.txt", &text).config(config);
        assert_has(&folder.xship("pins set tool 2.0").fails(), &[message]);
        assert_eq!(folder.read("a.txt"), text);
    }
}

#[test]
fn a_stale_mention_in_utf_16_is_not_passed_over() {
    let folder = pinned("2", "*.txt", "tool {{ version }}");
    let wide = "\u{feff}tool 1".encode_utf16().flat_map(u16::to_le_bytes);
    folder
        .write("a.txt", "tool 2")
        .write("b.txt", wide.collect::<Vec<_>>());
    assert_has(&folder.xship("pins").fails(), &["save b.txt as UTF-8"]);
}

#[test]
fn many_pins_over_one_glob_each_move_their_own_mentions() {
    let folder = Folder::workspace();
    let pins = (0..200).map(|n| {
        format!(
            "[t{n}]\nversion = '2.{n}'\n\
             refs = [{{ path = 'd/*', match = 'image: t{n}:{{{{ version }}}}' }}]\n"
        )
    });
    folder.write(PINS, pins.collect::<String>());
    for n in 0..2000 {
        folder.write(&format!("d/{n}"), format!("image:\t t{}:1\n", n % 200));
    }
    folder.xship("pins").ok();
    for n in 0..2000 {
        let expected = format!("image:\t t{0}:2.{0}\n", n % 200);
        assert_eq!(folder.read(&format!("d/{n}")), expected);
    }
}
