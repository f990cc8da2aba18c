//! Releases that are split by architecture.

use crate::release::ONE_FILE;
use crate::support::{Folder, assert_has};

fn two_arches(more: &str) -> Folder {
    let folder = Folder::workspace();
    folder
        .write(".gitignore", "/*/\n!/build/\n!/crates/\n!/data/\n")
        .write("data/file", "content\n");
    folder.config(&format!(
        "[release]\narches = ['amd64', 'arm64']\nlinker = 'system'\ncompression = 'gzip:1'\n\
         {more}\n[package.docs]\narches = ['all']\n{ONE_FILE}\n"
    ));
    folder
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn merged_parts_are_the_bytes_of_a_single_run() {
    let folder = two_arches(
        "formats = ['deb', 'rpm', 'tar', 'bin', 'oci', 'sbom']\n[package.demo]\n\
         [image.demo]\nbase = 'oci:base/{{ arch }}'\narch-tags = true",
    );
    folder.make_glibc_base("amd64");
    folder.make_glibc_base("arm64");
    folder.add_key("ed25519").commit("first");
    folder.xship("release --out single").ok();
    assert_has(
        &folder.run("ls single").ok(),
        &["SHA256SUMS.asc", "provenance", "oci.tar", "cdx.json"],
    );
    for flags in ["", "--no-sign"] {
        for arch in ["amd64", "arm64"] {
            folder
                .xship(&format!("release --arch {arch} --out {arch} {flags}"))
                .ok();
        }
        folder.xship("merge arm64 amd64").ok();
        folder.run("diff -r single dist").ok();
        folder.run("dist/bin/amd64/demo").ok();
    }
    // One folder may also gather the architectures run by run.
    folder.xship("release --arch amd64 --out gathered").ok();
    folder.xship("release --arch arm64 --out gathered").ok();
    folder.run("diff -r single gathered").ok();
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn parts_that_do_not_add_up_are_refused_and_nothing_is_written() {
    let folder = two_arches("[package.pkg]\nfiles = [{ src = 'data/file', dst = '/opt/' }]");
    folder.commit("first");
    let release = |args: &str| folder.xship(&format!("release --arch {args}")).ok();
    let refused = |args: &str, cause: &str| {
        assert_has(&folder.xship(&format!("merge {args}")).fails(), &[cause]);
        assert!(!folder.exists("dist/manifest.json"));
    };
    release("amd64 --out a");
    refused("a", "the architecture arm64 is missing");
    folder.xship("merge a --arch amd64 --out alone").ok();
    refused("a nowhere", "no manifest.json in nowhere");
    release("arm64 --out b --format deb");
    refused("a b", "the run for arm64 left out the rpm");
    release("arm64 --out b --compression xz");
    refused("a b", "a and b disagree on docs_1.2.3-1_all.deb");
    release("arm64 --out b --version 2.0.0");
    refused("a b", "another version");
    release("arm64 --out b");
    folder
        .write("b/pkg_1.2.3-1_arm64.deb", "cut short")
        .run("rm b/pkg-1.2.3-1.aarch64.rpm")
        .ok();
    refused("a b", "b/pkg_1.2.3-1_arm64.deb is damaged");
    refused("a b", "cannot read b/pkg-1.2.3-1.aarch64.rpm");
    release("arm64 --out b");
    folder.commit("second");
    refused("a b", "this checkout is at");
    release("arm64 --out b");
    refused("a b", "b is of another commit");
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn an_architecture_that_no_package_is_made_for_needs_no_job() {
    for (more, busy) in [
        ("", "amd64"),
        (
            "[package.pkg]\narches = ['arm64']\nfiles = [{ dir = '/opt/pkg' }]",
            "arm64",
        ),
    ] {
        let folder = two_arches(more);
        folder.commit("first");
        let matrix = folder.xship("plan --matrix").ok();
        assert_eq!(
            matrix,
            format!("{{\"include\":[{{\"arch\":\"{busy}\"}}]}}\n")
        );
        assert_eq!(
            folder.xship("plan --json").json()["matrix"].to_string(),
            matrix.trim()
        );
        folder
            .xship(&format!("release --arch {busy} --out part"))
            .ok();
        folder.xship("merge part").ok();
        folder.xship("release --out single").ok();
        folder.run("diff -r single dist").ok();
    }
}
