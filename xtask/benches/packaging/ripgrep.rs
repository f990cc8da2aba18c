//! A real program, from its published crate and with no config, for four architectures.

use crate::measure::{Entrant, race};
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
    // ripgrep's own release script has the program write these before it packages.
    for file in ["rg.1", "rg.bash", "rg.fish", "_rg"] {
        folder.write(&format!("deployment/deb/{file}"), "# A stand-in.\n");
    }
    folder.run("git init -q").ok();
    folder.run("git add --force deployment").ok();
    folder.commit("ripgrep");

    // The peer gets xship's zig and its cache. Both keep the debug info of ripgrep's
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
    let bare = format!("{bare} --features pcre2 --target-dir target/peer");
    let release = format!("{XSHIP} release -q --timings");
    // The value differs on every turn, and reaches the program.
    let edit = "git checkout -q crates/core/main.rs; \
                echo \"#[used] static EDIT: u64 = $(date +%s);\" >>crates/core/main.rs";
    for (work, turns, before_ours, before_theirs) in [
        ("cold", 3, "rm -rf target/xship dist", "rm -rf target/peer"),
        ("nothing changed", 9, "true", "true"),
        ("one line changed", 3, edit, "true"),
    ] {
        let [ours, theirs] = race(
            &folder,
            turns,
            [
                Entrant::new(&format!("xship, {work}"), before_ours, &release),
                Entrant::new(&format!("cargo zigbuild, {work}"), before_theirs, &bare),
            ],
        );
        ours.compare("cargo zigbuild", theirs);
        println!(
            "  => xship's last turn spent {:.2} s outside Cargo",
            outside_cargo(&folder)
        );
    }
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
}

/// Compiling varies by more than all else takes, so xship's own timings are asked too.
fn outside_cargo(folder: &Folder) -> f64 {
    let page = folder.read("target/xship/timings.html");
    let steps = page.lines().filter_map(|line| {
        let [_, name, start, length, ..] = line.split("<td>").collect::<Vec<_>>()[..] else {
            return None;
        };
        Some((
            name,
            start.parse::<f64>().ok()?,
            length.parse::<f64>().ok()?,
        ))
    });
    let end = steps
        .clone()
        .map(|(_, start, length)| start + length)
        .fold(0.0, f64::max);
    let compiling = steps.filter(|(name, ..)| name.starts_with("Compile "));
    end - compiling.map(|(.., length)| length).sum::<f64>()
}
