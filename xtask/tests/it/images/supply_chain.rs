//! SBOMs, provenance and signatures.

use serde_json::{Value, json};

use crate::release::{ONE_FILE, package};
use crate::support::{Folder, Run, assert_has, assert_lacks};

const VALIDATE: &str = "
import sys
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
error = JsonStrictValidator(SchemaVersion.V1_6).validate_str(open(sys.argv[1]).read())
sys.exit(error and str(error))";

fn library(folder: &Folder, name: &str, more: &str) {
    let manifest = format!(
        "[package]\nname = '{name}'\nversion = '0.1.0+x'\nedition = '2024'\n\
         license = 'MIT/Apache-2.0'\n{more}"
    );
    folder
        .write(&format!("libs/{name}/Cargo.toml"), manifest)
        .write(&format!("libs/{name}/src/lib.rs"), "");
}

#[test]
#[ignore = "needs busybox, gpg, rpm and a CycloneDX validator"]
fn an_sbom_lists_the_crates_that_are_linked_and_validates() {
    let (folder, remote) = (Folder::workspace(), Folder::new());
    library(
        &remote,
        "fetched",
        "repository = 'https://user:token@example.org/fetched'",
    );
    let commit = remote.commit("first");
    for name in [
        "deep", "chosen", "unchosen", "arm", "build", "dev", "inmacro",
    ] {
        library(&folder, name, "");
    }
    library(&folder, "plain", "[dependencies]\ndeep.path = '../deep'");
    library(
        &folder,
        "derive",
        "[lib]\nproc-macro = true\n[dependencies]\ninmacro.path = '../inmacro'",
    );
    let manifest = "[dependencies]\nplain.path = '@plain'\nderive.path = '@derive'\n\
         chosen = { path = '@chosen', optional = true }\n\
         unchosen = { path = '@unchosen', optional = true }\nfetched.git = 'file://REMOTE'\n\
         [build-dependencies]\nbuild.path = '@build'\n[dev-dependencies]\ndev.path = '@dev'\n\
         [target.'cfg(target_arch = \"aarch64\")'.dependencies]\narm.path = '@arm'\n";
    folder.add_crate(
        "demo",
        &manifest
            .replace('@', "../../libs/")
            .replace("REMOTE", remote.path.as_str()),
        "fn main() {}",
    );
    folder.config(&format!(
        "[release]\narches = ['amd64', 'arm64']\nlinker = 'system'\n[package.demo]\n\
         features = ['chosen']\n[package.docs]\narches = ['all']\n{ONE_FILE}"
    ));
    folder
        .write("data/file", "")
        .xship("release --format sbom,bin")
        .ok();
    for (file, expected) in [
        (
            "demo-1.2.3-linux-amd64",
            "/usr/bin/demo chosen deep demo fetched plain rust-std",
        ),
        (
            "demo-1.2.3-linux-arm64",
            "/usr/bin/demo arm chosen deep demo fetched plain rust-std",
        ),
        ("docs-1.2.3-linux-all", ""),
    ] {
        let path = format!("dist/{file}.cdx.json");
        folder
            .command("cyclonedx-python")
            .args(["-c", VALIDATE, &path])
            .outcome()
            .ok();
        let sbom: Value = serde_json::from_str(&folder.read(&path)).unwrap();
        let names = sbom["components"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["name"].as_str().unwrap());
        assert_eq!(names.collect::<Vec<_>>().join(" "), expected);
    }
    let text = folder.read("dist/demo-1.2.3-linux-amd64.cdx.json");
    let digest = folder.run("sha256sum dist/bin/amd64/demo").ok();
    assert_has(
        &text,
        &[
            "MIT OR Apache-2.0",
            "pkg:cargo/deep@0.1.0%2Bx",
            &commit,
            &digest[..64],
        ],
    );
    assert_lacks(&text, &["token", folder.path.as_str()]);
}

#[test]
#[ignore = "needs busybox, gpg, rpm and a CycloneDX validator"]
fn provenance_names_the_commit_the_toolchain_and_every_artifact() {
    let folder = package("bins = ['demo']");
    let commit = folder.commit("first");
    folder.xship("debs").ok();
    assert!(!folder.exists("dist/provenance.intoto.json"));
    folder.xship("release --format sbom").ok();
    let statement = || folder.run("cat dist/provenance.intoto.json").json();
    let subjects = statement()["subject"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| {
            format!(
                "{}  {}\n",
                it["digest"]["sha256"].as_str().unwrap(),
                it["name"].as_str().unwrap()
            )
        })
        .collect::<String>();
    assert_eq!(
        folder
            .write("subjects", subjects)
            .run("sh -c 'cd dist; sha256sum -c ../subjects'")
            .ok()
            .lines()
            .count(),
        2
    );
    assert_has(
        &folder.run("sh -c 'cd dist; sha256sum -c SHA256SUMS'").ok(),
        &["provenance.intoto.json: OK"],
    );
    let build = &statement()["predicate"]["buildDefinition"];
    assert_eq!(
        build["resolvedDependencies"][0],
        json!({
            "name": "source", "digest": { "gitCommit": commit }, "annotations": { "dirty": false },
        })
    );
    assert_has(
        &folder.run("rustc -V").ok(),
        &[build["internalParameters"]["toolchains"]["amd64"]["rust"]
            .as_str()
            .unwrap()],
    );

    folder.write("data/file", "edited").xship("debs").ok();
    assert_has(&statement().to_string(), &["\"dirty\":true"]);
    folder.xship("debs --version 2.0.0").ok();
    assert!(!folder.exists("dist/provenance.intoto.json"));
}

#[test]
#[ignore = "needs busybox, gpg, rpm and a CycloneDX validator"]
fn rpm_and_gpgv_accept_the_signatures_and_no_sign_leaves_none() {
    for algorithm in ["ed25519", "rsa2048"] {
        let folder = package(ONE_FILE);
        folder.add_key(algorithm).xship("release").ok();
        folder
            .run("gpgv --keyring ./public.gpg dist/SHA256SUMS.asc dist/SHA256SUMS")
            .ok();
        let rpmkeys = |args| folder.run(&format!("rpmkeys --dbpath {} {args}", folder.join("db")));
        let check = || rpmkeys("--checksig dist/pkg-1.2.3-1.x86_64.rpm");
        assert_has(&check().exits(1).stdout, &["SIGNATURES NOT OK"]);
        rpmkeys("--import public.asc").ok();
        assert_has(&check().ok(), &["digests signatures OK"]);
        assert_lacks(&folder.xship("release -v").exits(0).stderr, &["Writing"]);

        folder
            .write("key.asc", "damaged")
            .xship("release --no-sign")
            .ok();
        assert_lacks(&check().ok(), &["signatures"]);
        assert!(!folder.exists("dist/SHA256SUMS.asc"));
    }
}

#[test]
#[ignore = "needs busybox, gpg, rpm and a CycloneDX validator"]
fn a_key_that_cannot_sign_stops_the_release_before_compiling() {
    let folder = package("bins = ['demo']\n[sign]\nkey = 'data/file'");
    let said = folder.xship("release").fails();
    assert_has(&said, &["key = 'data/file'"]);
    assert_lacks(&said, &["Compiling"]);
}
