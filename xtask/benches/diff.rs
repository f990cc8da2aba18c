//! Times `diff` of two releases on four architectures. Arguments choose how many times over each
//! package holds the toolchain's `cargo`, of 42 MB. The default is 1 and 10.

#[allow(dead_code)]
#[path = "../tests/it/support/mod.rs"]
mod support;

use support::{Folder, XSHIP};

fn main() {
    let asked: Vec<usize> = std::env::args()
        .filter_map(|arg| arg.parse().ok())
        .collect();
    for copies in if asked.is_empty() { vec![1, 10] } else { asked } {
        let folder = two_releases(copies);
        for formats in ["deb", "deb,rpm,tar"] {
            let timed = "/usr/bin/time -f '%e s, %U s user, %S s system, %M KiB'";
            let line = format!("{timed} {XSHIP} diff 1.0.0 1.0.1 --format {formats}");
            let figures = folder.run(&line).exits(0).stderr;
            println!("{:>4} MB, {formats:<12} {}", copies * 42, figures.trim());
        }
    }
}

fn two_releases(copies: usize) -> Folder {
    let folder = Folder::workspace();
    let sysroot = folder.run("rustc --print sysroot").ok();
    let program = std::fs::read(format!("{}/bin/cargo", sysroot.trim())).unwrap();
    folder.config(
        "[package.demo]\nbins = []\n\
         files = [{ src = 'data/{{ arch }}/', dst = '/opt/demo/', inspect-elf = false }]\n",
    );
    for version in ["1.0.0", "1.0.1"] {
        for arch in ["amd64", "armhf", "arm64", "ppc64le"] {
            for copy in 0..copies {
                // No two programs are the same, as in a real release.
                let mark = format!("{version} {arch} {copy}");
                let bytes = [&program, mark.as_bytes()].concat();
                folder.write_executable(&format!("data/{arch}/{copy}"), bytes);
            }
        }
        folder
            .xship(&format!("release --version {version} --out {version}"))
            .ok();
    }
    folder
}
