//! xship outside this checkout: installed, as another workspace's xtask, and from its own packages.

use std::process::Command;

use camino::Utf8Path;

use crate::release::beacon::checkout;
use crate::release::root::Root;
use crate::release::{ONE_FILE, package, qemu};
use crate::support::{Folder, Run, assert_has, repository};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Cargo, set to reuse the dependencies that were compiled for these tests.
fn cargo(folder: &Folder, args: &str) -> Command {
    let manifest = std::fs::read_to_string(repository().join("Cargo.toml")).unwrap();
    let profiles = &manifest[manifest.find("[profile").unwrap()..];
    let compiled = Utf8Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
    folder.write(
        "reuse.toml",
        format!("[build]\nbuild-dir = '{compiled}'\n{profiles}"),
    );
    let mut cargo = folder.command("cargo");
    cargo
        .args(shlex::split(args).unwrap())
        .args(["--config", "reuse.toml"]);
    cargo
}

/// Leaves in `xship-VERSION` what a user of the published crate would get. The crates that it is
/// made of lie beside it, and patches.toml has Cargo take them from there.
fn unpack_crates(folder: &Folder) {
    checkout(folder, "source");
    let package = "package --locked --no-verify --workspace --manifest-path source/Cargo.toml";
    folder.run(&format!("cargo {package}")).ok();
    let mut patches = "[patch.crates-io]\n".to_owned();
    for entry in folder
        .join("source/target/package")
        .read_dir_utf8()
        .unwrap()
    {
        let entry = entry.unwrap();
        if let Some(name) = entry.file_name().strip_suffix(&format!("-{VERSION}.crate")) {
            folder.run(&format!("tar -xf {}", entry.path())).ok();
            if name.starts_with("xship-") {
                let path = folder.join(&format!("{name}-{VERSION}"));
                patches += &format!("{name}.path = '{path}'\n");
            }
        }
    }
    folder
        .write("patches.toml", patches)
        .run("rm -rf source")
        .ok();
    // The lock file expects them in a registry, and a patch has no source or checksum.
    let lock = format!("xship-{VERSION}/Cargo.lock");
    let unpublish = r#"/^name = "xship-/,/^$/{/^source/d;/^checksum/d}"#;
    folder.run(&format!("sed -i '{unpublish}' {lock}")).ok();
}

/// Demands that the workspace's `demo`, linked by zig for arm64, runs from its deb.
fn assert_released(workspace: &Folder) {
    let root = Root::busybox("deb");
    root.install(&workspace.join("dist/demo_1.2.3-1_arm64.deb"));
    assert_eq!(
        root.folder
            .run(&format!("{} usr/bin/demo", qemu("arm64")))
            .ok(),
        "hello\n"
    );
}

fn assert_installs(folder: &Folder, source: &str) {
    cargo(
        folder,
        &format!("install --locked --debug --root installed {source}"),
    )
    .outcome()
    .ok();
    let workspace = Folder::workspace();
    let path = format!(
        "'PATH={}:{}'",
        folder.join("installed/bin"),
        std::env::var("PATH").unwrap()
    );
    workspace.run(&format!("env {path} xship init")).ok();
    workspace
        .run(&format!("env {path} cargo xtask release --arch arm64"))
        .ok();
    assert_released(&workspace);
}

#[test]
#[ignore = "needs root, the network, zig and QEMU"]
fn installed_from_its_crates_it_releases_another_workspace() {
    let folder = Folder::new();
    unpack_crates(&folder);
    assert_installs(
        &folder,
        &format!("--path xship-{VERSION} --config patches.toml"),
    );
}

#[test]
#[ignore = "needs root, the network, zig and QEMU"]
fn installed_from_git_it_releases_another_workspace() {
    let folder = Folder::new();
    checkout(&folder, "source");
    assert_installs(
        &folder,
        &format!("--git file://{} xship", folder.join("source")),
    );
}

const XTASK: &str = r#"
use xship::Subcommand;

fn main() -> std::process::ExitCode {
    xship::main_with(&[
        Subcommand::new("greet", "Say hello", |call| {
            println!("{:?} in {}", call.args(), call.workspace_root()?.display());
            Ok(())
        }),
        Subcommand::new("debs", "Make our debs", |call| call.xship(["debs", "--arch", "arm64"])),
        Subcommand::new("fail", "Go wrong", |_| Err("out of luck".into())),
    ])
}
"#;

#[test]
#[ignore = "needs root, the network, zig and QEMU"]
fn a_workspaces_own_xtask_releases_it_and_adds_subcommands() {
    let (library, folder) = (Folder::new(), Folder::workspace());
    unpack_crates(&library);
    let patches = library.read("patches.toml");
    folder.write("Cargo.toml", folder.read("Cargo.toml") + &patches);
    let library = library.join(&format!("xship-{VERSION}"));
    folder.add_crate(
        "xtask",
        &format!("[dependencies]\nxship = {{ path = '{library}' }}"),
        XTASK,
    );
    folder.run(&format!("cp {library}/Cargo.lock .")).ok();
    cargo(&folder, "build --package xtask").outcome().ok();
    let xtask = |args: &str| folder.run(&format!("target/debug/xtask {args}"));

    assert_eq!(
        xtask("-C crates greet --json -C x").ok(),
        format!("[\"--json\", \"-C\", \"x\"] in {}\n", folder.path)
    );
    assert_has(
        &xtask("--help").ok(),
        &["Say hello", "Make our debs", "cherry-pick"],
    );
    assert_has(&xtask("fail").fails(), &["error: out of luck"]);
    assert_has(&xtask("gret").exits(2).stderr, &["greet"]);
    assert_eq!(
        xtask("--json debs").json()["artifacts"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
    assert_released(&folder);
    assert_has(&xtask("ci github").fails(), &["--install"]);
    folder.write(
        ".cargo/config.toml",
        "[alias]\nxtask = 'run --package xtask --'",
    );
    assert_has(&xtask("ci github").ok(), &["cargo xtask", "verify"]);
}

#[test]
#[ignore = "needs root, the network, zig and QEMU"]
fn its_own_arm64_package_has_a_manual_and_plans_under_qemu() {
    let folder = Folder::new();
    checkout(&folder, ".");
    // Optimising would take three times as long, and show nothing more.
    let config = folder
        .read("build/self.toml")
        .replace("[package.xship]", "[package.xship]\nprofile = 'dev'");
    let manifest = folder
        .read("Cargo.toml")
        .replace("opt-level = 3", "opt-level = 0");
    folder
        .write("build/self.toml", config)
        .write("Cargo.toml", manifest);
    let released = folder.release("--config build/self.toml --arch arm64 --format deb,rpm");
    let deb = released.find("xship", "deb", "arm64");
    folder
        .run(&format!("lintian --allow-root --fail-on error {deb}"))
        .ok();

    let workspace = package(ONE_FILE);
    for (root, zsh) in Root::both()
        .into_iter()
        .zip(["vendor-completions", "site-functions"])
    {
        let installed = &root
            .install(&released.find("xship", root.format, "arm64"))
            .folder;
        let plan = workspace
            .run(&format!(
                "{} {} plan",
                qemu("arm64"),
                installed.join("usr/bin/xship")
            ))
            .ok();
        assert_eq!(plan, workspace.xship("plan").ok());
        assert_has(
            &installed
                .run("man -l usr/share/man/man1/xship-release.1.gz")
                .ok(),
            &["--snapshot"],
        );
        let complete = "source usr/share/bash-completion/completions/xship; \
                        COMP_WORDS=(xship cher); \
                        COMP_CWORD=1; _xship xship cher xship; echo $COMPREPLY";
        assert_eq!(
            installed
                .command("bash")
                .args(["-c", complete])
                .outcome()
                .ok(),
            "cherry-pick\n"
        );
        assert!(installed.exists(&format!("usr/share/zsh/{zsh}/_xship")));
        assert!(installed.exists("usr/share/fish/vendor_completions.d/xship.fish"));
    }
}

#[test]
fn every_way_to_build_xship_optimises_the_same_crates() {
    let read = |path: &str| std::fs::read_to_string(repository().join(path)).unwrap();
    let written_by_init = read("xtask/src/commands/init/profile.toml");
    for copy in [".cargo/config.toml", "docs/xtask.md"] {
        assert_has(&read(copy), &[&written_by_init]);
    }
    let optimised = |text: &str, profile: &str| {
        let table: toml::Value = toml::from_str(text).unwrap();
        let crates = table["profile"][profile]["package"].as_table().unwrap();
        let level = |settings: &toml::Value| settings["opt-level"].as_integer();
        crates
            .iter()
            .map(|(name, settings)| (name.clone(), level(settings)))
            .filter(|(_, level)| *level != Some(0))
            .collect::<Vec<_>>()
    };
    assert_eq!(
        optimised(&read("Cargo.toml"), "release"),
        optimised(&written_by_init, "xtask")
    );
}
