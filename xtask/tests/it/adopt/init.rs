//! `xship init`.

use camino::Utf8Path;
use serde_json::json;

use super::{MAIN, with_metadata};
use crate::support::{Folder, Run, assert_has, assert_lacks};

const CARGO: &str = ".cargo/config.toml";

/// What `cargo xtask pins list` prints, with xship installed as Cargo's subcommand.
fn through_alias(folder: &Folder) -> String {
    let installed = Utf8Path::new(env!("CARGO_BIN_EXE_cargo-xship"))
        .parent()
        .unwrap();
    let path = format!("{installed}:{}", std::env::var("PATH").unwrap());
    folder
        .command("cargo")
        .args(["xtask", "pins", "list", "--json"])
        .env("PATH", path)
        .outcome()
        .ok()
}

#[test]
fn a_fresh_workspace_gets_a_config_that_changes_nothing_and_an_alias_that_works() {
    let folder = Folder::workspace();
    folder
        .add_crate("My_Tool", "", MAIN)
        .write("crates/demo/pkg/demo.service", "[Service]\n");
    let before = folder.planned("");
    let outcome = folder.xship("-C crates/demo init --json").json();
    assert_eq!(outcome["command"], "cargo xtask");
    for (index, path) in ["build/release.toml", "build/pins.toml", CARGO]
        .iter()
        .enumerate()
    {
        assert_eq!(
            outcome["files"][index],
            json!({ "path": path, "action": "created", "reason": null })
        );
    }
    folder.xship("verify").ok();
    let sorted = |mut artifacts: Vec<serde_json::Value>| {
        artifacts.sort_by_key(ToString::to_string);
        artifacts
    };
    assert_eq!(sorted(folder.planned("")), sorted(before));
    assert_has(
        &folder.read("build/release.toml"),
        &["# services = [\"crates/demo/pkg/demo.service\"]"],
    );
    assert_has(&through_alias(&folder), &["\"pins\""]);
}

#[test]
fn nothing_is_overwritten() {
    let folder = Folder::workspace();
    let files = [
        ("build/release.toml", "not even TOML"),
        ("build/pins.toml", "# mine"),
        (CARGO, "[alias]\nxtask = 'run -p demo --'"),
    ];
    for (path, text) in files {
        folder.write(path, text);
    }
    assert_has(
        &folder.xship("init").ok(),
        &["runs something else", "`xship release`"],
    );
    for (path, text) in files {
        assert_eq!(folder.read(path), text);
    }
}

#[test]
fn the_alias_joins_cargos_config_and_leaves_its_other_bytes() {
    for (path, old, new) in [
        (
            CARGO,
            "\u{feff}[build]\r\njobs = 2 # few",
            "\u{feff}[build]\r\njobs = 2 # few\r\n\r\n[alias]\r\nxtask = \"xship\"\r\n",
        ),
        (
            CARGO,
            "[ alias ] # short\nb = 'build'\n[net]\n",
            "[ alias ] # short\nxtask = \"xship\"\nb = 'build'\n[net]\n",
        ),
        (
            CARGO,
            "alias.b = 'build'\n",
            "alias.xtask = \"xship\"\nalias.b = 'build'\n",
        ),
        (
            CARGO,
            "alias = { b = 'build' }\n",
            "alias = { xtask = \"xship\", b = 'build' }\n",
        ),
        (".cargo/config", "[alias]", "[alias]\nxtask = \"xship\"\n"),
    ] {
        let folder = Folder::workspace();
        folder.write(path, old).xship("init").ok();
        assert_eq!(folder.read(path), new);
        assert_has(&through_alias(&folder), &["\"pins\""]);
        assert_has(&folder.xship("init").ok(), &["runs xship already"]);
    }
}

/// A workspace whose crate `releaser` depends on a crate named xship, and runs `statement`.
fn with_releaser(statement: &str) -> Folder {
    let folder = Folder::workspace();
    folder
        .write("crates/xship/Cargo.toml", "[package]\nname = 'xship'\n")
        .write("crates/xship/src/lib.rs", "");
    folder.add_crate(
        "releaser",
        "[dependencies]\nxship.path = '../xship'\n",
        &format!("fn main() {{ {statement}; }}"),
    );
    folder
}

#[test]
fn an_xtask_is_compiled_without_the_workspaces_release_settings() {
    let folder = with_releaser("print!(\"{}\", cfg!(any(panic = \"abort\", debug_assertions)))");
    let release = "[profile.release]\nlto = true\npanic = 'abort'\n";
    folder.write("Cargo.toml", folder.read("Cargo.toml") + release);
    folder.write(CARGO, "\u{feff}[alias]\r\nb = 'build'");
    folder.xship("init").ok();
    let ran = folder.run("cargo xtask").exits(0);
    assert_eq!(ran.stdout, "false");
    assert_has(&ran.stderr, &["`xtask` profile [unoptimized]"]);
    assert_lacks(&ran.stderr, &["did not match"]);
    assert_lacks(&folder.read(CARGO).replace("\r\n", ""), &["\n"]);
}

#[test]
fn a_workspaces_own_xtask_profile_is_used_as_it_is() {
    for path in [CARGO, "Cargo.toml"] {
        let folder = with_releaser("()");
        folder.write(CARGO, "");
        let own = "[profile.xtask]\ninherits = 'release'\n";
        folder.write(path, folder.read(path) + own);
        folder.xship("init").ok();
        let ran = folder.run("cargo xtask").exits(0);
        assert_has(&ran.stderr, &["`xtask` profile [optimized]"]);
    }
}

#[test]
fn an_xtask_gets_the_alias_only_if_it_calls_xship() {
    let folder = Folder::workspace();
    folder.add_crate("xtask", "", MAIN);
    assert_eq!(folder.xship("init --json").json()["command"], "xship");
    assert!(!folder.exists(CARGO));

    let folder = with_releaser("println!(\"{:?}\", std::env::args().skip(1).collect::<Vec<_>>())");
    folder.xship("init").ok();
    assert_eq!(through_alias(&folder), "[\"pins\", \"list\", \"--json\"]\n");
    assert_eq!(
        folder.planned_paths("--arch amd64 --format deb"),
        ["demo_1.2.3-1_amd64.deb"]
    );

    // With a tracked lock file, the alias must not let Cargo mend it.
    folder.run("rm -r .cargo").ok();
    folder.commit("Start");
    folder.xship("init").ok();
    let refused = folder.add_crate("new", "", MAIN).run("cargo xtask plan");
    assert_has(&refused.exits(101).stderr, &["--locked"]);
}

#[test]
fn the_compiler_is_pinned_only_if_the_workspace_names_one_exactly() {
    let toolchain = crate::support::repository().join("rust-toolchain.toml");
    let version = std::fs::read_to_string(toolchain)
        .unwrap()
        .split('"')
        .nth(1)
        .unwrap()
        .to_owned();
    // The variable outranks the file, so that rustup looks for no other toolchain.
    let active = Folder::new().run("rustc --print sysroot").ok();
    for (channel, pins) in [
        (version.as_str(), json!({ "rust": version })),
        ("stable", json!({})),
    ] {
        let folder = Folder::workspace();
        folder.write(
            "rust-toolchain.toml",
            format!("[toolchain]\r\nchannel='{channel}'\r\n"),
        );
        let run = |args: &str| {
            folder
                .xship_command(args)
                .env("RUSTUP_TOOLCHAIN", active.trim())
                .outcome()
        };
        run("init").ok();
        run("verify").ok();
        assert_eq!(run("pins list --json").json()["pins"], pins);
    }
}

#[test]
fn the_converted_config_gives_the_same_bytes_as_the_metadata() {
    let tables = r#"[package.metadata.deb]
depends = "$auto, passwd"
replaces = "older"
extended-description = "Says \"\"\" and ''' and {{ this }}\n[package.evil]\\"
maintainer-scripts = "debian"
systemd-units = { enable = false }
assets = ["$auto", ["data/*", "etc/demo/", "640"], ["target/release/other", "usr/sbin/", "755"]]
[package.metadata.generate-rpm]
post_install_script = "echo '{{{ \"a\" }}}'\r\necho b"
assets = [
  { source = "target/release/demo", dest = "/usr/bin/demo", mode = "755" },
  { source = "data/*", dest = "/etc/demo/", mode = "640", config = true },
]
"#;
    let folder = with_metadata(tables);
    folder
        .add_crate("other", "", MAIN)
        .add_crate("plain", "", MAIN)
        .write("crates/demo/data/a", "{{ version }}\n")
        .write("crates/demo/README.md", "{{name}}\n");
    folder.write(
        "crates/demo/debian/service",
        "[Service]\nExecStart=/bin/true\n",
    );
    folder.write(
        "crates/demo/debian/postinst",
        "#!/bin/sh\necho '{{'\n#DEBHELPER#\n",
    );
    let direct = folder.release("");
    assert_eq!(direct.artifacts().len(), 6);

    folder.run("rm build/release.toml").ok();
    assert_eq!(
        folder.xship("init --json").json()["converted"],
        json!(["crates/demo/Cargo.toml"])
    );
    folder.add_crate("demo", "", MAIN).xship("verify").ok();
    folder.config(&(folder.read("build/release.toml") + "[arch.amd64]\nlinker = 'system'\n"));
    let converted = folder.release("--arch amd64");
    assert_eq!(converted.artifacts().len(), 6);
    converted.assert_same_bytes(&direct);
    // A glob stays a glob.
    folder.touch(&["data/new"]);
    assert_has(&folder.xship("plan -v").ok(), &["/etc/demo/new"]);
}

#[test]
fn metadata_with_a_mistake_is_printed_on_request_but_never_written() {
    let folder = Folder::workspace();
    folder.add_crate(
        "demo",
        "[package.metadata.deb]\nbogus = 1\nassets = [['made/demo.1', 'usr/share/man/man1/']]\n",
        MAIN,
    );
    assert_has(
        &folder.xship("init").fails(),
        &["crates/demo/Cargo.toml:", "init --print"],
    );
    assert_has(
        &folder.xship("init --print").ok(),
        &[
            "Not converted, line 9: unknown key `bogus`",
            "crates/demo/made/demo.1",
        ],
    );
    assert!(!folder.exists("build") && !folder.exists(CARGO));
}

#[test]
fn a_variant_is_converted_into_a_config_of_its_own() {
    let folder = with_metadata("[package.metadata.deb.variants.small]\nrevision = '5'\n");
    folder
        .xship("init --variant small --config build/small.toml")
        .ok();
    let paths = folder.planned_paths("--config build/small.toml --arch amd64 --format deb");
    assert_eq!(paths, ["demo-small_1.2.3-5_amd64.deb"]);
}
