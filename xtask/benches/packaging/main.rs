//! Runs xship and its peers side by side on the same input. `build/bench` installs the peers and
//! starts it.

mod measure;
mod ripgrep;
#[allow(dead_code)]
#[path = "../../tests/it/support/mod.rs"]
mod support;

use std::io::Write;

use measure::{Entrant, race};
use support::{Folder, XSHIP};

fn main() {
    let asked: Vec<String> = std::env::args()
        .skip(1)
        .filter(|arg| !arg.starts_with('-'))
        .collect();
    let rows: [(&str, fn()); 7] = [
        ("gzip", gzip),
        ("zstd", zstd),
        ("xz", xz),
        ("small", small),
        ("scale", scale),
        ("large", large),
        ("ripgrep", ripgrep::run),
    ];
    for name in asked {
        let found = rows.iter().find(|(known, _)| *known == name);
        let (_, row) = found.unwrap_or_else(|| panic!("there is no row `{name}`"));
        row();
    }
}

const CLEAN: &str = "rm -rf dist target; mkdir dist";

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
            "[package.demo]\nbins = []\n\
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

    /// Gives each architecture a file of its own, as a program would, so that no two packages are the same.
    fn with_own_files(self) -> Self {
        for arch in ["amd64", "armhf", "arm64", "ppc64le"] {
            self.0.write(&format!("own/{arch}"), arch.repeat(60_000));
        }
        let own = "files = [{ src = 'own/{{ arch }}', dst = '/opt/demo/0' }, ";
        self.0
            .config(&self.0.read("build/release.toml").replace("files = [", own));
        self
    }

    fn goreleaser(&self) -> Entrant {
        // It packages nothing without a build, so it gets one that only copies a small program.
        let built = "target/x86_64-unknown-linux-gnu/release";
        let script = format!("#!/bin/sh\nmkdir -p {built}; cp /bin/true {built}/demo\n");
        self.0.write_executable("build.sh", script).write(
            ".goreleaser.yaml",
            "version: 2\nproject_name: demo\nbuilds: [{builder: rust, tool: ./build.sh, \
             targets: [x86_64-unknown-linux-gnu]}]\nnfpms:\n\
             - meta: true\n  maintainer: Demo Team <team@example.org>\n  formats: \
             [deb, rpm]\n  contents: [{src: data/, dst: /opt/demo, type: tree}]\n",
        );
        Entrant::new("GoReleaser", "rm -rf dist", "goreleaser release --snapshot")
    }
}

/// For amd64.
fn xship(args: &str) -> Entrant {
    let command = format!("{XSHIP} release -q --arch amd64 {args}");
    Entrant::new(&format!("xship {args}"), CLEAN, &command)
}

fn xship_on_four() -> Entrant {
    let command = format!("{XSHIP} release -q --format deb,rpm");
    Entrant::new("the same on four architectures", CLEAN, &command)
}

fn cargo_deb(flags: &str) -> Entrant {
    let command = format!("cargo deb --no-build --no-strip {flags} -o dist/");
    Entrant::new("cargo-deb", CLEAN, &command)
}

fn cargo_generate_rpm(codec: &str) -> Entrant {
    let command = format!("cargo generate-rpm --payload-compress {codec} -o dist/");
    Entrant::new("cargo-generate-rpm", CLEAN, &command)
}

fn gzip() {
    println!("deb + rpm, gzip");
    let input = Input::cargo(1);
    let [ours, goreleaser, _] = race(
        &input.0,
        7,
        [
            xship("--format deb,rpm"),
            input.goreleaser(),
            xship("--format deb,rpm,tar,oci"),
        ],
    );
    ours.compare("GoReleaser", goreleaser);
    let [ours, deb, rpm] = race(
        &input.0,
        3,
        [
            xship("--format deb,rpm"),
            cargo_deb("--compress-type gzip --compress-system"),
            cargo_generate_rpm("gzip"),
        ],
    );
    ours.compare("cargo-deb + cargo-generate-rpm", deb + rpm);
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
    let dpkg_deb = "dpkg-deb -Zzstd -z3 --root-owner-group --build root dist/demo.deb";
    // A deb needs its md5sums, which dpkg-deb leaves to its caller.
    let with_sums = format!("sh -c 'md5sum root/opt/cargo >root/DEBIAN/md5sums && {dpkg_deb}'");
    let [ours, bare, whole] = race(
        &input.0,
        7,
        [
            xship("--format deb --compression zstd:3"),
            Entrant::new("dpkg-deb", CLEAN, dpkg_deb),
            Entrant::new("md5sum, then dpkg-deb", CLEAN, &with_sums),
        ],
    );
    ours.compare("dpkg-deb", bare);
    ours.compare("md5sum, then dpkg-deb", whole);
}

fn xz() {
    println!("deb + rpm, xz");
    let [ours, deb, rpm] = race(
        &Input::cargo(1).0,
        1,
        [
            xship("--format deb,rpm --compression xz"),
            cargo_deb("--compress-type xz"),
            cargo_generate_rpm("xz"),
        ],
    );
    ours.compare("cargo-deb + cargo-generate-rpm", deb + rpm);
}

fn small() {
    println!("20,000 files of 1 KiB, deb + rpm, gzip");
    let input = Input::small_files(20_000);
    let [ours, goreleaser] = race(&input.0, 7, [xship("--format deb,rpm"), input.goreleaser()]);
    ours.compare("GoReleaser", goreleaser);
}

fn scale() {
    let [few, many] = [20_000, 200_000].map(|count| {
        println!("{count} files of 1 KiB");
        let input = Input::small_files(count).with_own_files();
        let [one, four] = race(&input.0, 5, [xship("--format deb,rpm"), xship_on_four()]);
        println!(
            "  => four architectures take {:.2} times as long",
            four.seconds / one.seconds
        );
        [one, four]
    });
    let [one, four] = [0, 1].map(|at| (many[at].kibibytes - few[at].kibibytes) / 180_000.0);
    println!("  => each further file takes {one:.2} KiB, and {four:.2} KiB on four architectures");
}

fn large() {
    println!("one file of 420 MB");
    race(&Input::cargo(10).0, 3, [xship("--format deb,rpm")]);
    println!("one file over 4 GiB");
    let input = Input::cargo(104);
    let folder = &input.0;
    assert!(folder.join("data/cargo").metadata().unwrap().len() > 4 << 30);
    race(folder, 1, [xship("--format deb,rpm")]);
    // The root has no shell, so the deb is not configured.
    for install in [
        "dpkg --root=$PWD/root --log=/dev/null --unpack dist/*.deb",
        "rpm --root=$PWD/root -i dist/*.rpm",
    ] {
        folder
            .run(&format!(
                "sh -ec 'mkdir -p root/var/lib/dpkg; {install}; \
                 cmp data/cargo root/opt/demo/cargo; rm -r root'"
            ))
            .ok();
    }
    println!("  dpkg and rpm unpacked it, byte for byte");
}
