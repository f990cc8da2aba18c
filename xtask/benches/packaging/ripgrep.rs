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
    let compare = |work: &str, turns, before_ours: &str, before_theirs: &str| {
        let keep = "mkdir -p target/turns; cp target/xship/timings.html target/turns/$(date +%s%N)";
        let before_theirs = format!("{keep}; {before_theirs}");
        let [ours, theirs] = race(
            &folder,
            turns,
            [
                Entrant::new(&format!("xship, {work}"), before_ours, &release),
                Entrant::new(&format!("cargo zigbuild, {work}"), &before_theirs, &bare),
            ],
        );
        ours.compare("cargo zigbuild", theirs);
        let outside = median_outside_cargo(&folder);
        println!("  => xship spent {outside:.2} s before and after compiling");
    };
    compare("cold", 3, "rm -rf target/xship dist", "rm -rf target/peer");
    compare("nothing changed", 9, "true", "true");
    let [ours, alone] = race(
        &folder,
        9,
        [
            Entrant::new("xship, nothing changed", "true", &release),
            Entrant::new("Cargo alone", "true", &cargo_alone(&folder, &bare)),
        ],
    );
    ours.compare("Cargo alone", alone);
    // The value differs on every turn, and reaches the program.
    let edit = "git checkout -q crates/core/main.rs; \
                echo \"#[used] static EDIT: u64 = $(date +%s);\" >>crates/core/main.rs";
    compare("one line changed", 3, edit, "true");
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

/// A command that starts Cargo as cargo-zigbuild does, without the time that it takes to set up.
fn cargo_alone(folder: &Folder, zigbuild: &str) -> String {
    folder.write_executable(
        "target/record",
        "#!/bin/sh\n{ export -p; echo exec cargo \"$@\"; } >target/replay\n",
    );
    let recording = "CARGO=target/record cargo-zigbuild zigbuild";
    folder
        .run(&zigbuild.replace("cargo zigbuild", recording))
        .ok();
    "sh target/replay".to_owned()
}

/// Compiling varies by more than all else takes, so xship's own timings are asked too.
fn median_outside_cargo(folder: &Folder) -> f64 {
    let names = folder.run("ls target/turns").ok();
    let pages = names
        .lines()
        .map(|it| folder.read(&format!("target/turns/{it}")));
    let mut seconds: Vec<f64> = pages.map(|page| outside_cargo(&page)).collect();
    folder.run("rm -r target/turns").ok();
    seconds.sort_by(f64::total_cmp);
    seconds[seconds.len() / 2]
}

fn outside_cargo(page: &str) -> f64 {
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
