//! Runs xship and its peers side by side on the same input. `build/bench` installs the peers and
//! starts it.

mod measure;
mod ripgrep;
#[allow(dead_code)]
#[path = "../../tests/it/support/mod.rs"]
mod support;

use std::io::Write;

use measure::{Figures, measure};
use support::{Folder, XSHIP};

fn main() {
    let asked: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let rows: [(&str, fn()); 6] = [
        ("gzip", gzip),
        ("zstd", zstd),
        ("xz", xz),
        ("small", small),
        ("scale", scale),
        ("ripgrep", ripgrep::run),
    ];
    for (_, row) in rows
        .iter()
        .filter(|(name, _)| asked.is_empty() || asked.iter().any(|arg| arg == name))
    {
        row();
    }
}

/// A workspace that ships all under `data/`, described for each tool.
struct Input(Folder);

impl Input {
    fn new() -> Self {
        let folder = Folder::new();
        folder
            .write("src/main.rs", "fn main() {}")
            .write(".gitignore", "*\n")
            .write(
                "Cargo.toml",
                r#"[package]
name = "demo"
version = "1.0.0"
edition = "2024"
license = "MIT"
description = "Benchmark"
authors = ["Demo Team <team@example.org>"]
[package.metadata.deb]
depends = "libc6"
assets = [["data/*", "opt/demo/", "755"]]
[package.metadata.generate-rpm]
auto-req = "no"
assets = [{ source = "data/*", dest = "/opt/demo/", mode = "755" }]
"#,
            );
        folder.config(
            "[release]\narches = ['amd64']\n[package.demo]\nbins = []\n\
             files = [{ src = 'data/', dst = '/opt/demo/', inspect-elf = false }, \
             { src = 'sh', dst = '/bin/', formats = ['oci'] }]\n[image.demo]\n\
             name = 'localhost/demo'\npackages = ['demo']\nbase = 'scratch'\n\
             entrypoint = ['/bin/sh']\n",
        );
        folder.run("mkdir data").ok();
        // An image must hold a program that can start.
        folder.run("cp /bin/busybox sh").ok();
        folder.commit("first");
        Self(folder)
    }

    /// The toolchain's own `cargo`, so many times over in one file.
    fn cargo(times: usize) -> Self {
        let input = Self::new();
        let sysroot = input.0.run("rustc --print sysroot").ok();
        let bytes = std::fs::read(format!("{}/bin/cargo", sysroot.trim())).unwrap();
        let mut file = std::fs::File::create(input.0.join("data/cargo")).unwrap();
        (0..times).for_each(|_| file.write_all(&bytes).unwrap());
        input
    }

    /// Files of 1 KiB, each different, cut from `cargo`.
    fn small_files(count: usize) -> Self {
        let input = Self::cargo(1);
        let bytes = std::fs::read(input.0.join("data/cargo")).unwrap();
        input.0.run("rm data/cargo").ok();
        for (index, piece) in bytes.chunks_exact(1016).cycle().take(count).enumerate() {
            input.0.write(
                &format!("data/{index:06}"),
                [piece, &(index as u64).to_le_bytes()].concat(),
            );
        }
        input
    }

    fn xship(&self, args: &str) -> Figures {
        measure(
            &self.0,
            &format!("xship {args}"),
            "rm -rf dist target",
            &format!("{XSHIP} release -q {args}"),
        )
    }

    fn cargo_tools(&self, codec: &str) -> Figures {
        let system = if codec == "gzip" {
            "--compress-system"
        } else {
            ""
        };
        let clean = "rm -rf dist target; mkdir dist";
        let deb = measure(
            &self.0,
            "cargo-deb",
            clean,
            &format!("cargo deb --no-build --no-strip --compress-type {codec} {system} -o dist/"),
        );
        deb + measure(
            &self.0,
            "cargo-generate-rpm",
            clean,
            &format!("cargo generate-rpm --payload-compress {codec} -o dist/"),
        )
    }

    fn goreleaser(&self, formats: &str) -> Figures {
        // It packages nothing without a build, so it gets one that only copies a small program.
        let built = "target/x86_64-unknown-linux-gnu/release";
        self.0.write_executable(
            "build.sh",
            format!("#!/bin/sh\nmkdir -p {built}; cp /bin/true {built}/demo\n"),
        );
        let config = format!(
            "version: 2\nproject_name: demo\nbuilds: [{{builder: rust, tool: ./build.sh, \
             targets: [x86_64-unknown-linux-gnu]}}]\nnfpms:\n\
             - meta: true\n  maintainer: Demo Team <team@example.org>\n  formats: \
             [{formats}]\n  contents: [{{src: data/, dst: /opt/demo, type: tree}}]\n"
        );
        measure(
            self.0.write(".goreleaser.yaml", config),
            &format!("GoReleaser {formats}"),
            "rm -rf dist",
            "goreleaser release --snapshot",
        )
    }

    /// GoReleaser once for each format, and once for both.
    fn compare_with_goreleaser(&self, ours: Figures) {
        ours.compare(
            "GoReleaser, a run for each",
            self.goreleaser("deb") + self.goreleaser("rpm"),
        );
        ours.compare("GoReleaser, one run", self.goreleaser("deb, rpm"));
    }
}

fn gzip() {
    println!("deb + rpm, gzip");
    let input = Input::cargo(1);
    let ours = input.xship("--format deb,rpm");
    ours.compare("cargo-deb + cargo-generate-rpm", input.cargo_tools("gzip"));
    input.compare_with_goreleaser(ours);
    ours.compare(
        "xship with tarball and image too",
        input.xship("--format deb,rpm,tar,oci"),
    );
}

fn zstd() {
    println!("deb, zstd level 3");
    let input = Input::cargo(1);
    let control = "Package: demo\nVersion: 1\nArchitecture: amd64\n\
                   Maintainer: Demo Team <team@example.org>\nDescription: Benchmark\n";
    input
        .0
        .write("root/DEBIAN/control", control)
        .run("cp -al data root/opt")
        .ok();
    let ours = input.xship("--format deb --compression zstd:3");
    ours.compare(
        "dpkg-deb",
        measure(
            &input.0,
            "dpkg-deb",
            "rm -rf dist; mkdir dist",
            "dpkg-deb -Zzstd -z3 --root-owner-group --build root dist/demo.deb",
        ),
    );
}

fn xz() {
    println!("deb + rpm, xz");
    let input = Input::cargo(1);
    input
        .xship("--format deb,rpm --compression xz")
        .compare("cargo-deb + cargo-generate-rpm", input.cargo_tools("xz"));
}

fn small() {
    println!("20,000 files of 1 KiB, deb + rpm, gzip");
    let input = Input::small_files(20_000);
    input.compare_with_goreleaser(input.xship("--format deb,rpm"));
}

fn scale() {
    println!("200,000 files of 1 KiB");
    Input::small_files(200_000).xship("--format deb,rpm");
    println!("one file, ten times the size");
    Input::cargo(10).xship("--format deb,rpm");
    println!("one file over 4 GiB");
    let input = Input::cargo(104);
    let folder = &input.0;
    assert!(folder.join("data/cargo").metadata().unwrap().len() > 4 << 30);
    input.xship("--format deb,rpm");
    for install in [
        "dpkg --root=$PWD/root --log=/dev/null -i dist/*.deb",
        "rpm --root=$PWD/root -i dist/*.rpm",
    ] {
        folder
            .run(&format!(
                "sh -ec 'mkdir -p root/var/lib/dpkg; {install}; \
                 cmp data/cargo root/opt/demo/cargo; rm -r root'"
            ))
            .ok();
    }
    println!("  dpkg and rpm installed it, byte for byte");
}
