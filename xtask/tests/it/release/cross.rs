//! Compiling for other architectures, with either linker.

use super::{Released, package, qemu};
use crate::support::{Folder, Run, assert_has, assert_lacks};

#[track_caller]
pub fn run(folder: &Folder, released: &Released, package: &str, arch: &str) -> String {
    folder
        .run(&format!(
            "{} {}",
            qemu(arch),
            released.find(package, "bin", arch)
        ))
        .ok()
        .trim()
        .to_owned()
}

/// `demo` calls C code, compiled by the cc crate, under LTO and panic = "abort".
fn with_c_code() -> Folder {
    let folder = Folder::workspace();
    let main = r#"unsafe extern "C" { fn bits() -> i32; }
        fn main() {
            println!("{} {} {}", std::env::consts::ARCH, unsafe { bits() }, cfg!(from_user));
        }"#;
    folder.add_crate(
        "demo",
        "[build-dependencies]\ncc = \"1\"\n[lints.rust]\nunexpected_cfgs = \"allow\"\n",
        main,
    );
    folder.write(
        "crates/demo/build.rs",
        r#"fn main() {
            cc::Build::new().file(std::fs::canonicalize("bits.c").unwrap()).compile("bits");
        }"#,
    );
    folder.write(
        "crates/demo/bits.c",
        "#include <stdio.h>\nint bits(void) { fputs(__FILE__, stderr); \
         return 8 * sizeof(void *); }\n",
    );
    folder.write(
        "Cargo.toml",
        folder.read("Cargo.toml") + "[profile.release]\nlto = true\npanic = \"abort\"\n",
    );
    folder.write(
        ".cargo/config.toml",
        "[build]\nrustflags = [\"--cfg\", \"from_user\"]\n",
    );
    folder
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn c_code_lto_and_the_users_rustflags_work_with_zig() {
    let folder = with_c_code();
    let released = folder.release("--format bin --arch amd64,armhf,arm64,ppc64le,s390x");
    with_c_code()
        .release("--format bin --arch arm64")
        .assert_same_bytes(&released);
    for (arch, expected) in [
        ("amd64", "x86_64 64"),
        ("armhf", "arm 32"),
        ("arm64", "aarch64 64"),
        ("ppc64le", "powerpc64 64"),
        ("s390x", "s390x 64"),
    ] {
        assert_eq!(
            run(&folder, &released, "demo", arch),
            format!("{expected} true")
        );
        let program = released.find("demo", "bin", arch);
        assert_has(
            &folder.run(&format!("file {program}")).ok(),
            &[", stripped"],
        );
        assert_lacks(
            &folder.run(&format!("strings {program}")).ok(),
            &[folder.path.as_str()],
        );
    }
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn the_system_linker_works_and_its_glibc_is_held_to_the_floor() {
    let folder = with_c_code();
    folder.config("[release]\nlinker = 'system'\narches = ['arm64']\n");
    // The host's strip could not read the result, so it must never be tried.
    folder.write_executable("tools/strip", "#!/bin/sh\ntouch \"$0.ran\"\n");
    let path = format!(
        "{}:{}",
        folder.join("tools"),
        std::env::var("PATH").unwrap()
    );
    let manifest = folder
        .xship_command("release --json --format bin,deb")
        .env("PATH", path)
        .outcome()
        .json();
    let released = Released {
        out: folder.join("dist"),
        manifest,
    };
    assert_eq!(run(&folder, &released, "demo", "arm64"), "aarch64 64 true");
    assert!(!folder.exists("tools/strip.ran"));
    assert_eq!(
        folder.deb_field(&released.find("demo", "deb", "arm64"), "Depends"),
        "libc6 (>= 2.34), libgcc-s1 | libgcc1"
    );
    folder.config("[release]\nlinker = 'system'\narches = ['arm64']\nglibc = '2.28'\n");
    assert_has(
        &folder.xship("release").fails(),
        &["demo needs ", "@GLIBC_2.34, which is newer than glibc 2.28"],
    );
    folder.write(
        ".cargo/config.toml",
        "[target.aarch64-unknown-linux-gnu]\nlinker = 'no-such-gcc'\n",
    );
    assert_has(
        &folder.xship("release").fails(),
        &["no-such-gcc, is not installed"],
    );
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn a_musl_program_is_static_and_needs_no_libc() {
    let folder = Folder::workspace();
    let released = folder
        .config("[arch.arm64]\ntarget = 'musl'\n")
        .release("--arch arm64 --format bin,deb");
    assert_eq!(
        folder
            .run(&format!(
                "qemu-aarch64-static {}",
                released.find("demo", "bin", "arm64")
            ))
            .ok(),
        "hello\n"
    );
    let deb = released.find("demo", "deb", "arm64");
    assert_eq!(folder.deb_field(&deb, "Depends"), "");
    folder.run(&format!("lintian --fail-on error {deb}")).ok();
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn a_jemalloc_that_can_be_told_for_one_target_lets_architectures_share_a_run() {
    for (version, variable, run_of_cargo) in [
        ("0.5.4", "JEMALLOC_SYS_WITH_LG_PAGE", "demo for arm64\n"),
        (
            "0.6.0",
            "AARCH64_UNKNOWN_LINUX_GNU_JEMALLOC_SYS_WITH_LG_PAGE",
            "demo for amd64, arm64\n",
        ),
    ] {
        let folder = Folder::workspace();
        let main = format!("fn main() {{ println!(\"{{:?}}\", option_env!({variable:?})); }}");
        folder
            .write(
                "crates/sys/Cargo.toml",
                format!(
                    "[package]\nname = 'tikv-jemalloc-sys'\nversion = '{version}'\nedition = '2024'"
                ),
            )
            .write("crates/sys/src/lib.rs", "")
            .add_crate("demo", "", &main)
            .run("cargo generate-lockfile")
            .ok();
        let outcome = folder.xship("build --json --arch amd64,arm64").exits(0);
        assert_has(&outcome.stderr, &[run_of_cargo]);
        let released = Released {
            out: folder.join("dist"),
            manifest: outcome.json(),
        };
        assert_eq!(run(&folder, &released, "demo", "arm64"), "Some(\"16\")");
    }
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn each_architecture_gets_its_own_environment_and_large_pages_for_jemalloc() {
    let folder = Folder::workspace();
    folder.add_crate(
        "demo",
        "",
        r#"fn main() {
            let page = option_env!("JEMALLOC_SYS_WITH_LG_PAGE");
            println!("{:?}", (option_env!("BOARD"), page, env!("XSHIP_VERSION")));
        }"#,
    );
    let released = folder
        .config("[arch.armv7hl]\nenv.BOARD = 'pi-{{ arch }}'\nglibc = '2.17'\n")
        .release("--format bin --arch armhf,arm64,ppc64le --version 4.0.0");
    assert_eq!(
        run(&folder, &released, "demo", "armhf"),
        r#"(Some("pi-armhf"), None, "4.0.0")"#
    );
    for arch in ["arm64", "ppc64le"] {
        assert_eq!(
            run(&folder, &released, "demo", arch),
            r#"(None, Some("16"), "4.0.0")"#
        );
    }
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn names_and_paths_come_from_cargo() {
    let folder = package(
        "bins = [{ name = 'other-name', dst = '/usr/libexec/pkg/' }]\nprofile = 'small'\n\
         strip = false",
    );
    folder.add_crate(
        "demo",
        "[[bin]]\nname = 'other-name'\npath = 'src/main.rs'\n",
        r#"fn main() { println!("{}", cfg!(debug_assertions)); }"#,
    );
    folder.write(
        ".cargo/config.toml",
        "[build]\ntarget-dir = 'moved here'\n[profile.small]\ninherits = 'release'\n\
         debug-assertions = true\nstrip = true\n",
    );
    let released = folder.release("--format tar,bin");
    assert_eq!(run(&folder, &released, "pkg", "amd64"), "true");
    assert_has(
        &folder.run(&format!("file {}", released.pkg("bin"))).ok(),
        &["bin/amd64/other-name", "not stripped"],
    );
    assert_has(
        &folder
            .run(&format!("tar -tzf {}", released.pkg("tar")))
            .ok(),
        &["/usr/libexec/pkg/other-name"],
    );
    assert!(!folder.exists("target"));
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn two_packages_of_one_crate_each_get_their_own_features() {
    let folder = package(
        "bins = ['demo']\nconflicts = ['fast']\n[package.fast]\nbins = ['demo']\n\
         features = ['fast']\ndefault-features = false",
    );
    folder.add_crate(
        "demo",
        "[features]\ndefault = ['safe']\nsafe = []\nfast = []\n",
        r#"fn main() { println!("{} {}", cfg!(feature = "safe"), cfg!(feature = "fast")); }"#,
    );
    let released = folder.release("--format bin");
    assert_eq!(
        ["pkg", "fast"].map(|name| run(&folder, &released, name, "amd64")),
        ["true false", "false true"]
    );
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn choosing_one_package_does_not_change_how_features_unify() {
    let folder = package("bins = ['demo']\n[package.other]");
    folder.write(
        "crates/shared/Cargo.toml",
        "[package]\nname = 'shared'\nversion = '0.1.0'\nedition = '2024'\n[features]\nloud = []\n",
    );
    folder.write(
        "crates/shared/src/lib.rs",
        r#"pub const LOUD: bool = cfg!(feature = "loud");"#,
    );
    folder.add_crate(
        "demo",
        "[dependencies]\nshared.path = '../shared'\n",
        r#"fn main() { println!("{}", shared::LOUD); }"#,
    );
    folder.add_crate(
        "other",
        "[dependencies]\nshared = { path = '../shared', features = ['loud'] }\n",
        "fn main() {}",
    );
    folder
        .release("-p pkg")
        .assert_same_bytes(&folder.release(""));
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn tests_run_under_qemu_and_their_failure_is_ours() {
    let folder = Folder::workspace();
    folder.add_crate(
        "demo",
        "",
        "fn main() {}\n#[test]\nfn wide() { assert_eq!(usize::BITS, 64); }",
    );
    folder.config("[arch.armhf]\nglibc = '2.17'\n");
    assert_has(
        &folder.xship("test --arch arm64").ok(),
        &["test wide ... ok", "arm64: passed"],
    );
    assert_has(
        &folder.xship("test --arch armhf").exits(1).stdout,
        &["test wide ... FAILED", "armhf: FAILED"],
    );
    assert_eq!(
        folder
            .xship("test --json --arch armhf -- -- --skip wide")
            .json()["tests"][0]["passed"],
        true
    );
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn architectures_share_a_run_of_cargo_unless_their_features_differ() {
    let folder = Folder::workspace();
    folder.write(
        "crates/shared/Cargo.toml",
        "[package]\nname = 'shared'\nversion = '0.1.0'\nedition = '2024'\n[features]\narm = []\n",
    );
    folder.write(
        "crates/shared/src/lib.rs",
        r#"pub const ARM: bool = cfg!(feature = "arm");"#,
    );
    let manifest = "[dependencies]\nshared.path = '../shared'\n\
                    [target.'cfg(target_arch = \"aarch64\")'.dependencies]\n\
                    shared = { path = '../shared', features = ['arm'] }\n";
    folder
        .add_crate(
            "demo",
            manifest,
            r#"fn main() { println!("{}", shared::ARM); }"#,
        )
        .run("cargo generate-lockfile")
        .ok();
    let outcome = folder
        .xship("build --json --arch amd64,arm64,ppc64le")
        .exits(0);
    assert_has(
        &outcome.stderr,
        &["demo for amd64, ppc64le\n", "demo for arm64\n"],
    );
    let released = Released {
        out: folder.join("dist"),
        manifest: outcome.json(),
    };
    assert_eq!(
        ["amd64", "arm64", "ppc64le"].map(|arch| run(&folder, &released, "demo", arch)),
        ["false", "true", "false"]
    );
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn separate_runs_of_cargo_do_not_make_each_other_compile_again() {
    let folder = Folder::workspace();
    folder
        .add_crate("tool", "", "fn main() {}")
        .write("crates/tool/src/lib.rs", "")
        .add_crate(
            "demo",
            "[build-dependencies]\ntool.path = '../tool'\n",
            "fn main() {}",
        )
        .write("crates/demo/build.rs", "fn main() {}")
        .config(
            "[release]\narches = ['amd64', 'arm64']\n[arch.arm64]\nenv.APART = '1'\n[package.demo]",
        );
    folder.xship("build").ok();
    let said = folder.xship("build -v").exits(0).stderr;
    assert_has(&said, &["demo for amd64\n", "demo for arm64\n"]);
    assert_lacks(&said, &["Compiling tool v", "Compiling demo v"]);
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn sccache_gets_hits_across_two_checkouts_and_changes_no_byte() {
    let cache = Folder::new();
    let with_sccache = |mut command: std::process::Command| {
        command
            .env("RUSTC_WRAPPER", "sccache")
            .env("SCCACHE_DIR", cache.join("cache"))
            .env("SCCACHE_SERVER_UDS", cache.join("socket"));
        command.env("SCCACHE_IDLE_TIMEOUT", "120").outcome()
    };
    let sccache = |args: &[&str]| {
        let mut command = cache.command("sccache");
        command.args(args);
        with_sccache(command)
    };
    let checkout = || {
        let folder = Folder::workspace();
        folder.add_crate(
            "demo",
            "[dependencies]\nhex = '0.4'\n",
            r#"fn main() { println!("{}", hex::encode(file!())); }"#,
        );
        folder.config("[release]\nlinker = 'system'\narches = ['arm64']\nformats = ['bin']\n");
        folder
    };
    sccache(&["--start-server"]).ok();
    let plain = checkout();
    let expected = plain.release("");
    let hits = [checkout(), checkout()].map(|folder| {
        let manifest = with_sccache(folder.xship_command("release --json")).json();
        Released {
            out: folder.join("dist"),
            manifest,
        }
        .assert_same_bytes(&expected);
        let shown = sccache(&["--show-stats", "--stats-format=json"]).json();
        shown["stats"]["cache_hits"]["counts"]["Rust"]
            .as_u64()
            .unwrap_or(0)
    });
    sccache(&["--stop-server"]).ok();
    assert_eq!(hits, [0, 1]);
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn c_code_behaves_under_zig_as_it_does_under_gcc() {
    let folder = Folder::workspace();
    let main = "unsafe extern \"C\" { fn report(n: i32); }\nfn main() { unsafe { report(1) } }";
    let script = r#"fn main() {
        cc::Build::new().file("report.c").flag("-mtune=skylake").flag("-Wp,-DPASSED=7")
            .compile("r");
        cc::Build::new().file("quiet.c").define("NDEBUG", None).compile("q");
    }"#;
    let report = r#"#include <assert.h>
        #include <stdio.h>
        #ifdef __AVX2__
        #error tuning must not add instructions
        #endif
        void report(int n) {
            int checked = 0;
            assert(++checked);
            volatile int overflowed = n + 0x7fffffff;
            printf("%d %d %d %zu\n", checked, quiet(), PASSED, sizeof __DATE__);
        }"#;
    folder
        .add_crate("demo", "[build-dependencies]\ncc = '1'\n", main)
        .write("crates/demo/build.rs", script)
        .write("crates/demo/report.c", report)
        .write(
            "crates/demo/quiet.c",
            "#include <assert.h>\nint quiet(void) { int n = 0; assert(++n); return n; }",
        );
    for linker in ["system", "zig"] {
        folder.config(&format!("[release]\nlinker = '{linker}'"));
        folder.xship("build --arch amd64").ok();
        assert_eq!(folder.run("dist/bin/amd64/demo").ok(), "1 0 7 12\n");
    }
}

#[test]
#[ignore = "needs zig, cross compilers and QEMU"]
fn doctests_for_another_architecture_get_the_users_rustdocflags() {
    let folder = Folder::workspace();
    folder.write(
        "crates/demo/src/lib.rs",
        "#![allow(unexpected_cfgs)]\n#[cfg(from_user)]\n/// ```\n/// assert!(true);\n\
         /// ```\npub fn f() {}",
    );
    let outcome = folder
        .xship_command("test --arch arm64 -- --doc")
        .env("RUSTDOCFLAGS", "--cfg from_user")
        .outcome();
    assert_has(&outcome.ok(), &["1 passed"]);
}
