//! A real program, from its published crate and with no config, for four architectures.

use crate::measure::measure;
use crate::support::{Folder, XSHIP};

const VERSION: &str = "15.1.0";
/// Debian's name, the Rust target, and how to run its programs.
const ARCHES: [(&str, &str, &str); 4] = [
    ("amd64", "x86_64-unknown-linux-gnu", "qemu-x86_64-static"),
    (
        "armhf",
        "armv7-unknown-linux-gnueabihf",
        "qemu-arm-static -L /usr/arm-linux-gnueabihf",
    ),
    (
        "arm64",
        "aarch64-unknown-linux-gnu",
        "qemu-aarch64-static -L /usr/aarch64-linux-gnu",
    ),
    (
        "ppc64el",
        "powerpc64le-unknown-linux-gnu",
        "qemu-ppc64le-static -L /usr/powerpc64le-linux-gnu",
    ),
];

pub fn run() {
    println!("ripgrep {VERSION}, four architectures");
    // "Cold" means an empty target folder: the crates, std and zig's runtime are there for every
    // tool.
    let warm_up = Folder::workspace();
    warm_up.xship("build").ok();
    let folder = Folder::new();
    folder.run(&format!("cargo info ripgrep@{VERSION}")).ok();
    folder
        .run(&format!(
            "sh -c 'cp -r \"${{CARGO_HOME:-$HOME/.cargo}}\"/registry/src/*/ripgrep-{VERSION}/. . \
             && cargo fetch'"
        ))
        .ok();
    folder.commit("ripgrep");

    let cold = "rm -rf target dist";
    let ours = measure(&folder, "xship, cold", cold, &format!("{XSHIP} release -q"));
    measure(
        &folder,
        "xship, nothing changed",
        "true",
        &format!("{XSHIP} release -q"),
    );
    for (arch, _, qemu) in ARCHES {
        folder
            .run(&format!(
                "dpkg-deb --extract dist/ripgrep_{VERSION}-1_{arch}.deb target/{arch}"
            ))
            .ok();
        assert_eq!(
            folder
                .run(&format!(
                    "{qemu} target/{arch}/usr/bin/rg --count ^name.=..ripgrep.$ Cargo.toml"
                ))
                .ok(),
            "1\n"
        );
    }
    println!("  each packaged binary searched a file");

    // The peers get xship's zig and its cache. Every tool keeps the debug info of ripgrep's
    // profile.
    let doctor = folder.xship("doctor --json").json();
    let detail = |name: &str| {
        doctor["checks"]
            .as_array()
            .unwrap()
            .iter()
            .find(|check| check["name"] == name)
            .unwrap()["detail"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let (cache, zig) = (detail("cache"), detail("zig"));
    let (version, zig) = zig.split_once(" at ").unwrap();
    let path = format!(
        "{}:{}",
        zig.trim_end_matches("/zig"),
        std::env::var("PATH").unwrap()
    );
    let env = format!("env 'PATH={path}' ZIG_GLOBAL_CACHE_DIR={cache}/zig-work/{version}/cache");
    let targets = ARCHES.map(|(_, target, _)| format!("{target}.2.28"));
    let bare = format!(
        "{env} cargo zigbuild --release --target {}",
        targets.join(" --target ")
    );
    warm_up.run(&bare).ok();
    // ripgrep's cargo-deb metadata asks for this feature, and xship follows it.
    let bare = format!("{bare} --features pcre2");
    ours.compare(
        "cargo zigbuild",
        measure(&folder, "cargo zigbuild, cold", cold, &bare),
    );
    folder.write(
        ".goreleaser.yaml",
        format!(
            "version: 2\nproject_name: ripgrep\n\
             builds: [{{builder: rust, binary: rg, flags: [--release, --features=pcre2], \
             targets: [{}]}}]\nnfpms: [{{maintainer: Demo Team <team@example.org>, \
             formats: [deb, rpm]}}]\n",
            ARCHES.map(|(_, target, _)| target).join(", ")
        ),
    );
    let goreleaser = format!("{env} goreleaser release --snapshot --clean");
    ours.compare(
        "GoReleaser",
        measure(&folder, "GoReleaser, cold", cold, &goreleaser),
    );
    measure(&folder, "GoReleaser, nothing changed", "true", &goreleaser);
}
