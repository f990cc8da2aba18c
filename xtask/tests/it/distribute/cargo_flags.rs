//! Cargo's flags, as its users type them by habit.

use super::versioned;
use crate::support::{Folder, assert_has};

#[test]
fn flags_with_a_plain_meaning_plan_the_same_release() {
    let folder = versioned("");
    folder.run("cargo generate-lockfile --offline").ok();
    let plan = folder.xship("plan --arch arm64").ok();
    for command in [
        "plan --release --locked --workspace",
        "plan --profile release --frozen",
        "release --dry-run -r --all",
    ] {
        let line = format!("{command} --target aarch64-unknown-linux-gnu");
        assert_eq!(folder.xship(&line).ok(), plan, "{line}");
    }
    assert!(!folder.exists("dist"));
    folder.xship("verify --locked --workspace").ok();
}

#[test]
fn other_flags_say_what_to_write_instead() {
    let folder = Folder::new();
    for (line, advice) in [
        ("release --features tls", "features = ["),
        ("debs --features=tls", "features = ["),
        ("build --no-default-features", "default-features = false"),
        ("plan --profile dist", "profile = \"dist\""),
        ("verify --release", "leave it out"),
        ("release --target-dir x", "CARGO_TARGET_DIR"),
        ("release --workspace -p a", "cannot be used with"),
        ("plan --manifest-path .", "-C"),
    ] {
        assert_has(&folder.xship(line).exits(2).stderr, &[advice]);
    }
}

#[test]
fn a_target_must_be_the_one_that_the_config_builds() {
    let musl = "plan --target x86_64-unknown-linux-musl";
    assert_has(&versioned("").xship(musl).fails(), &["[arch.amd64]"]);
    let folder = versioned("[arch.amd64]\ntarget = 'x86_64-unknown-linux-musl'");
    folder.xship(musl).ok();
    let said = folder
        .xship("plan --target x86_64-unknown-linux-gnu")
        .fails();
    assert_has(&said, &["builds amd64 for x86_64-unknown-linux-musl"]);
}

#[test]
fn locked_refuses_a_stale_lock_that_git_does_not_track() {
    let folder = Folder::workspace();
    folder.run("cargo generate-lockfile --offline").ok();
    folder.add_crate("more", "", "fn main() {}");
    assert_has(&folder.xship("plan --locked").fails(), &["Cargo.lock"]);
}

#[test]
fn a_manifest_path_leaves_other_paths_where_they_were_typed() {
    let (workspace, here) = (versioned(""), Folder::new());
    let manifest = workspace.join("Cargo.toml");
    here.xship(&format!("debs --manifest-path {manifest} --out out"))
        .ok();
    assert!(here.exists("out/manifest.json") && !workspace.exists("out"));
}

#[test]
fn test_passes_features_and_the_profile_to_cargo() {
    let folder = Folder::workspace();
    let main = "fn main() {}\n#[test] fn set() { \
                assert!(cfg!(feature = \"tls\") && !cfg!(debug_assertions)); }";
    folder.add_crate("demo", "[features]\ntls = []", main);
    folder.config("[arch.amd64]\nlinker = 'system'");
    let said = folder
        .xship("test --arch amd64 --release --features tls")
        .ok();
    assert_has(&said, &["1 passed"]);
}
