//! Getting std and zig, holding them to their pins, and sharing the cache.

use std::process::{Command, Stdio};

use super::{Released, cross, package};
use crate::support::{Folder, Run, assert_has, assert_lacks};

/// xship with the folder's `tools` first on PATH.
fn with_tools(folder: &Folder, args: &str) -> Command {
    let mut command = folder.xship_command(args);
    command.env(
        "PATH",
        format!(
            "{}:{}",
            folder.join("tools"),
            std::env::var("PATH").unwrap()
        ),
    );
    command
}

/// The same, with an empty cache of its own.
fn with_own_cache(folder: &Folder, args: &str) -> Command {
    let mut command = with_tools(folder, args);
    command.env("XSHIP_CACHE_DIR", folder.join("cache"));
    command
}

/// Makes the toolchain seem to have no foreign std, and rustup unable to fetch one.
fn without_foreign_std(folder: &Folder) {
    let sysroot = folder.run("rustc --print sysroot").ok();
    folder.run("mkdir -p sysroot/lib/rustlib").ok();
    folder
        .run(&format!(
            "ln -s {}/lib/rustlib/src sysroot/lib/rustlib/",
            sysroot.trim()
        ))
        .ok();
    let rustc = format!(
        "#!/bin/sh\n[ \"$*\" != --print=sysroot ] || exec echo {}\nexec {}/bin/rustc \"$@\"\n",
        folder.join("sysroot"),
        sysroot.trim()
    );
    folder
        .write_executable("tools/rustc", rustc)
        .write_executable("tools/rustup", "#!/bin/sh\ntouch \"$0.ran\"\nexit 1\n");
}

#[test]
#[ignore = "needs the network, pip and zig"]
fn offline_fetches_nothing_and_names_all_that_is_missing() {
    let folder = Folder::workspace();
    without_foreign_std(&folder);
    folder
        .write_executable("tools/python3", "#!/bin/sh\ntouch \"$0.ran\"\n")
        .write_executable("tools/zig", "#!/bin/sh\necho 0.9.0\n");
    let said = with_own_cache(&folder, "release --offline --arch arm64,armhf")
        .outcome()
        .fails();
    assert_has(
        &said,
        &[
            "zig 0.15.2 is missing",
            "rustup target add aarch64-unknown-linux-gnu",
            "rustup target add armv7-unknown-linux-gnueabihf",
        ],
    );
    assert!(!folder.exists("tools/python3.ran") && !folder.exists("tools/rustup.ran"));
    let report = with_own_cache(&folder, "doctor --arch arm64")
        .outcome()
        .ok();
    assert_has(&report, &["will fetch  zig", "will fetch  arm64 std"]);
    assert_has(
        &with_own_cache(&folder, "doctor --offline --arch arm64")
            .outcome()
            .exits(1)
            .stdout,
        &["MISSING"],
    );
}

#[test]
#[ignore = "needs the network, pip and zig"]
fn std_is_built_from_source_once_and_a_killed_build_is_not_trusted() {
    let folder = Folder::workspace();
    without_foreign_std(&folder);
    folder.write(
        "Cargo.toml",
        folder.read("Cargo.toml") + "[profile.release]\nlto = true\npanic = \"abort\"\n",
    );
    folder.config("[release]\nlinker = 'system'\narches = ['arm64']\n");
    // This Cargo kills the run that asks it for std, after leaving part of the work behind.
    let cargo = format!(
        "#!/bin/sh\n[ \"$1\" = build ] || exec {} \"$@\"\nfor last; do :; done\n\
         mkdir -p \"$last\"\nkill -9 $PPID\n",
        env!("CARGO")
    );
    folder.write_executable("tools/cargo", cargo);
    assert_eq!(with_own_cache(&folder, "build").outcome().code, None);
    folder.run("rm tools/cargo").ok();

    let outcome = with_own_cache(&folder, "build --json").outcome().exits(0);
    assert_has(&outcome.stderr, &["from source, once"]);
    let released = Released {
        out: folder.join("dist"),
        manifest: outcome.json(),
    };
    assert_eq!(released.manifest["toolchains"]["arm64"]["std"], "source");
    assert_eq!(cross::run(&folder, &released, "demo", "arm64"), "hello");
    assert_lacks(
        &folder.run("strings dist/bin/arm64/demo").ok(),
        &[folder.path.as_str()],
    );
    assert_lacks(
        &with_own_cache(&folder, "build --offline")
            .outcome()
            .exits(0)
            .stderr,
        &["from source"],
    );
}

#[test]
#[ignore = "needs the network, pip and zig"]
fn two_runs_share_one_download_and_a_killed_one_is_not_trusted() {
    let [first, second] = [Folder::workspace(), Folder::workspace()];
    first.write_executable("tools/zig", "#!/bin/sh\necho 0.9.0\n");
    // Stands in for pip. The zig that it installs can only tell its version.
    let pip = |ending: &str| {
        let script = "#!/bin/sh\n[ \"$3\" = install ] || exit 0\n\
                      while [ \"$1\" != --target ]; do shift; done\necho \"$3\" >>\"$0.log\"\n\
                      mkdir -p \"$2/ziglang\"; printf '#!/bin/sh\\n[ $1 = version ] && \
                      echo 0.15.2' >\"$2/ziglang/zig\"; chmod +x \"$2/ziglang/zig\"\n";
        first.write_executable("tools/python3", format!("{script}{ending}\n"));
    };
    pip("kill -9 $PPID");
    assert_eq!(
        with_own_cache(&first, "build --arch amd64").outcome().code,
        None
    );
    assert_has(
        &with_own_cache(&first, "doctor --arch amd64").outcome().ok(),
        &["will fetch  zig"],
    );
    pip("sleep 1");
    let runs = [&first, &second].map(|folder| {
        with_own_cache(&first, &format!("-C {} build --arch amd64", folder.path))
            .stderr(Stdio::piped())
            .spawn()
            .unwrap()
    });
    for run in runs {
        assert_has(
            &String::from_utf8(run.wait_with_output().unwrap().stderr).unwrap(),
            &["Compiling demo"],
        );
    }
    assert_eq!(
        first.read("tools/python3.log"),
        "ziglang==0.15.2\n".repeat(2)
    );
}

/// A rustup home whose toolchain `other` is the real one, but says that it is 1.70.0.
fn with_other_toolchain(folder: &Folder, args: &str) -> Command {
    let real = folder.run("rustc --print sysroot").ok().trim().to_owned();
    let rustc = format!(
        "#!/bin/sh\nif [ \"$*\" = -vV ]; then {real}/bin/rustc -vV | \
         sed 's/^release: .*/release: 1.70.0/'; exit; fi\n\
         COMPILER=other exec {real}/bin/rustc \"$@\"\n"
    );
    folder
        .write_executable("rustup/toolchains/other/bin/rustc", rustc)
        .write_executable(
            "rustup/toolchains/other/bin/cargo",
            format!("#!/bin/sh\nexec {real}/bin/cargo \"$@\"\n"),
        );
    folder
        .run(&format!("ln -sfn {real} rustup/toolchains/real"))
        .ok();
    let mut command = folder.xship_command(args);
    command
        .env("RUSTUP_HOME", folder.join("rustup"))
        .env("RUSTUP_TOOLCHAIN", "real");
    command
}

#[test]
#[ignore = "needs the network, pip and zig"]
fn the_compiler_that_really_runs_is_held_to_the_pin() {
    let folder = package("bins = ['demo']");
    let version = folder
        .run("rustc -V")
        .ok()
        .split(' ')
        .nth(1)
        .unwrap()
        .to_owned();
    folder.write(
        "build/pins.toml",
        format!("[rust]\nversion = '{version}'\n"),
    );
    let said = with_other_toolchain(&folder, "build")
        .env("RUSTUP_TOOLCHAIN", "other")
        .outcome()
        .fails();
    assert_has(
        &said,
        &[
            &format!("pinned to {version}, but the one that runs is 1.70.0"),
            "build/pins.toml:2",
            "RUSTUP_TOOLCHAIN",
        ],
    );
    assert_eq!(
        with_other_toolchain(&folder, "build --json")
            .outcome()
            .json()["toolchains"]["amd64"]["rust"],
        version
    );
}

#[test]
#[ignore = "needs the network, pip and zig"]
fn an_architecture_can_have_a_toolchain_of_its_own() {
    let folder = package("bins = ['demo']\n[arch.amd64]\ntoolchain = 'other'");
    folder.add_crate("demo", "", r#"fn main() { println!(env!("COMPILER")); }"#);
    assert_eq!(
        with_other_toolchain(&folder, "build --json")
            .outcome()
            .json()["toolchains"]["amd64"]["rust"],
        "1.70.0"
    );
    assert_eq!(folder.run("dist/bin/amd64/demo").ok(), "other\n");
    folder.config(&folder.read("build/release.toml").replace("other", "1.1.0"));
    assert_has(
        &with_other_toolchain(&folder, "build --offline")
            .outcome()
            .fails(),
        &["rustup toolchain install --profile minimal 1.1.0"],
    );
}
