//! Cargo's config and lock file mean the same to a release as they do to Cargo.

use super::package;
use crate::support::{Folder, Run, assert_has};

const HOST: &str = "x86_64-unknown-linux-gnu";
const CONFIG: &str = ".cargo/config.toml";
const BUILT: &str = "dist/bin/amd64/demo";

/// `demo` prints the value of an expression.
fn printing(expression: &str) -> Folder {
    let folder = package("bins = ['demo']");
    let main = format!("fn main() {{ println!(\"{{:?}}\", {expression}); }}");
    folder.add_crate("demo", "[lints.rust]\nunexpected_cfgs = 'allow'\n", &main);
    folder
}

#[test]
#[ignore = "needs zig and cross compilers"]
fn rustflags_are_those_that_cargo_itself_passes() {
    let folder = printing("[cfg!(a), cfg!(b), cfg!(c)]");
    folder
        .write(
            ".cargo/more.toml",
            "include = ['deep/last.toml']\nbuild.rustflags = ['--cfg=a']",
        )
        .write(".cargo/deep/last.toml", "build.rustflags = ['--cfg=b']");
    let conditional = format!(
        "[build]\nrustflags = '--cfg a'\n\
         [target.{HOST}]\nrustflags = '-Ctarget-feature=+sse4.2 --cfg b'\n\
         [target.'cfg(target_feature = \"sse4.2\")']\nrustflags = ['--cfg=c']\n"
    );
    for (config, expected) in [
        (
            "include = ['more.toml', { path = 'absent.toml', optional = true }]",
            "[true, true, false]\n",
        ),
        (&conditional, "[false, true, true]\n"),
        (
            "build.rustflags = '--cfg c'\ntarget.'cfg(windows)'.rustflags = '--cfg a'",
            "[false, false, true]\n",
        ),
    ] {
        folder.write(CONFIG, config).xship("build").ok();
        assert_eq!(folder.run(BUILT).ok(), expected, "{config}");
        assert_eq!(folder.run("cargo run -q").ok(), expected, "{config}");
    }
}

#[test]
#[ignore = "needs zig and cross compilers"]
fn an_included_file_can_name_the_linker_and_a_profile() {
    let folder = package("bins = ['demo']\nprofile = 'small'");
    folder.write(CONFIG, "include = ['more.toml']").write(
        ".cargo/more.toml",
        format!("profile.small.inherits = 'release'\ntarget.{HOST}.linker = 'no-such-gcc'"),
    );
    assert_has(
        &folder.xship("build").fails(),
        &["no-such-gcc, is not installed"],
    );
}

#[test]
#[ignore = "needs zig and cross compilers"]
fn c_flags_from_cargos_env_table_are_kept_beside_the_remaps() {
    let folder = printing("env!(\"CFLAGS_x86_64_unknown_linux_gnu\")");
    for value in ["'-DOWN'", "{ value = '-DOWN', force = true }"] {
        let config = format!("[env]\nCFLAGS_x86_64_unknown_linux_gnu = {value}");
        folder.write(CONFIG, config).xship("build").ok();
        assert_has(&folder.run(BUILT).ok(), &["-DOWN -ffile-prefix-map="]);
    }
}

#[test]
#[ignore = "needs zig and cross compilers"]
fn flags_for_this_machines_processor_are_refused_from_any_source() {
    let folder = printing("1");
    folder.write(
        ".cargo/more.toml",
        "build.rustflags = '-C target-cpu=native'",
    );
    for (config, origin) in [
        ("build.rustflags = ['-Ctarget-cpu=native']", CONFIG),
        (
            "target.'cfg(unix)'.rustflags = '--codegen target_cpu=native'",
            CONFIG,
        ),
        ("include = ['more.toml']", ".cargo/more.toml"),
        ("env.CFLAGS = '-O2 -march=native'", "`env.CFLAGS` in .cargo"),
    ] {
        let said = folder.write(CONFIG, config).xship("build").fails();
        assert_has(&said, &[origin, "=native`, so the program would crash"]);
    }
    folder.write(CONFIG, "");
    for (name, value) in [
        ("RUSTFLAGS", "-C target-cpu=native"),
        ("CARGO_BUILD_RUSTFLAGS", "-Ctarget-cpu=native"),
        ("CXXFLAGS_x86_64_unknown_linux_gnu", "-march=native"),
    ] {
        let said = folder.xship_command("build").env(name, value).outcome();
        assert_has(&said.fails(), &[name, "native"]);
    }
    folder
        .write(CONFIG, "include = ['more.toml']")
        .xship("test")
        .ok();
    folder.config(&(folder.read("build/release.toml") + "[arch.amd64]\nenv.RUSTFLAGS = ''"));
    folder.xship("build").ok();
}

#[test]
#[ignore = "needs zig and cross compilers"]
fn a_static_glibc_is_refused_with_zig_and_static_with_gcc() {
    let folder = Folder::workspace();
    folder.write(
        CONFIG,
        "build.rustflags = '-C target-feature=+sse2,+crt-static'",
    );
    assert_has(
        &folder.xship("build --arch amd64").fails(),
        &[CONFIG, "+crt-static", "target = \"musl\""],
    );
    folder.config("[release]\nlinker = 'system'");
    folder.xship("build --arch amd64").ok();
    assert_has(&folder.run(&format!("file {BUILT}")).ok(), &["static"]);
}

#[test]
#[ignore = "needs zig and cross compilers"]
fn zig_leaves_unstable_cargo_off_and_build_scripts_to_the_hosts_linker() {
    let folder = Folder::workspace();
    // zig links its own unwinder in, where gcc loads libgcc_s.
    let script = r#"fn main() {
        assert!(std::env::vars().all(|(name, _)| !name.contains("CHANNEL_OVERRIDE")));
        assert!(std::fs::read_to_string("/proc/self/maps").unwrap().contains("libgcc_s"));
    }"#;
    folder
        .write("crates/demo/build.rs", script)
        .write(CONFIG, "[unstable]\nbuild-std = ['std']");
    folder.xship("build --arch amd64").ok();
    assert_eq!(folder.run(BUILT).ok(), "hello\n");
    assert!(
        !folder
            .run(&format!("readelf -d {BUILT}"))
            .ok()
            .contains("libgcc_s")
    );
}

#[test]
#[ignore = "needs zig and cross compilers"]
fn a_tracked_lock_file_that_is_stale_is_refused_and_left_alone() {
    let folder = printing("1");
    folder.run("cargo generate-lockfile").ok();
    folder.commit("Start");
    folder.xship("test -- --locked").ok();
    folder
        .add_crate("other", "", "fn main() {}")
        .commit("Add a crate");
    for command in ["plan", "verify", "test", "release --format sbom"] {
        assert_has(
            &folder.xship(command).fails(),
            &[
                "Cargo.lock does not fit the manifests",
                "cargo update --workspace",
            ],
        );
    }
    assert_eq!(folder.run("git status --porcelain").ok(), "");

    folder.run("git rm -q --cached Cargo.lock").ok();
    folder.xship("build").ok();
    folder.run("rm Cargo.lock").ok();
    folder.xship("build").ok();
}

#[test]
#[ignore = "needs zig and cross compilers"]
fn a_lock_file_that_goes_stale_after_planning_stops_the_build() {
    let folder = printing("1");
    folder.config(
        "[release]\narches = ['amd64']\nlinker = 'system'\n\
         prepare = [['sed', '-i', 's/1.2.3/1.2.4/', 'Cargo.toml']]",
    );
    folder.run("cargo generate-lockfile").ok();
    folder.commit("Start");
    assert_has(
        &folder.xship("build").fails(),
        &["Cargo.lock does not fit the manifests"],
    );
    folder.run("git diff --exit-code Cargo.lock").ok();
}
