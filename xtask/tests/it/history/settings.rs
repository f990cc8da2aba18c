//! Users' own git settings and layouts.

use super::fixture::{Repo, block};
use crate::support::{Folder, Run, assert_has};

const SETTINGS: &str = r#"
[core]
    pager = false
    editor = false
    commentChar = "`"
    abbrev = 20
    autocrlf = true
[color]
    ui = always
    diff = always
[column]
    ui = always
[log]
    showSignature = true
    decorate = full
    date = relative
    showRoot = false
[format]
    pretty = oneline
[i18n]
    logOutputEncoding = UTF-16
[diff]
    external = false
    noprefix = true
[commit]
    cleanup = strip
    verbose = true
    gpgSign = true
[tag]
    gpgSign = true
    sort = -creatordate
[gpg]
    format = ssh
[merge]
    ff = false
[status]
    branch = true
    short = true
[push]
    followTags = true
    default = nothing
"#;

#[test]
#[ignore = "needs ssh-keygen"]
fn git_settings_and_hooks_confuse_no_command_and_signing_is_honoured() {
    let repo = Repo::new();
    repo.outside
        .run("ssh-keygen -q -t ed25519 -N '' -f key")
        .ok();
    let key = repo.outside.join("key");
    repo.outside.write(
        "gitconfig",
        format!("{SETTINGS}[user]\nsigningKey = {key}\n"),
    );
    repo.squash(1, "Café", &block("# Café au lait"));
    repo.git(&format!(
        "-c gpg.format=ssh -c user.signingKey={key} commit -q -S --amend --no-edit"
    ));
    for hook in [
        "pre-commit",
        "prepare-commit-msg",
        "post-checkout",
        "reference-transaction",
    ] {
        repo.write_executable(
            &format!(".git/hooks/{hook}"),
            "#!/bin/sh\n[ -z \"$FUSSY\" ]\n",
        );
    }
    let xship = |args: &str| {
        repo.xship_command(args)
            .env("GIT_CONFIG_GLOBAL", repo.outside.join("gitconfig"))
            .envs([
                ("FUSSY", "1"),
                ("LANGUAGE", "de"),
                ("LC_ALL", "de_DE.UTF-8"),
                ("GIT_PAGER", "false"),
            ])
            .env("GIT_INDEX_FILE", repo.join(".git/index"))
            .outcome()
            .ok()
    };
    assert_eq!(
        xship("notes"),
        "### Other changes\n\n- \\# Café au lait (#1)\n"
    );
    xship("cherry-pick release-1.2 1");
    let branch = "automated-cherry-pick-of-#1-release-1.2";
    assert_has(
        &repo.git(&format!("cat-file commit {branch}")),
        &["SSH SIGNATURE", &block("# Café au lait")],
    );
    xship("bump minor");
    xship("branch 1.3");
    for object in ["tag v1.3.0", "commit v1.3.0"] {
        assert_has(&repo.git(&format!("cat-file {object}")), &["SSH SIGNATURE"]);
    }
    assert_eq!(
        repo.git("diff --name-only v1.2.3 main"),
        "1.txt\nCHANGELOG.md\nCargo.toml"
    );
}

#[test]
fn works_in_a_workspace_below_the_top_of_the_repository() {
    let top = Folder::new();
    top.write(
        "rust/Cargo.toml",
        "[package]\nname = \"solo\"\nversion = \"0.1.0\"\nedition = \"2024\"\n",
    );
    top.write("rust/src/main.rs", "")
        .write("rust/build/pins.toml", "[go]\nversion = \"1\"\n");
    top.commit("Start");
    top.xship("-C rust/src bump final").ok();
    top.write("rust/build/pins.toml", "[go]\nversion = \"2\"\n");
    top.commit("Upgrade\n\nRelease-Note: Newer tools.");
    top.xship("-C rust/src bump minor").ok();
    assert_has(
        &top.read("rust/CHANGELOG.md"),
        &["## 0.2.0", "Newer tools.", "go: 1 to 2"],
    );
    assert_has(&top.read("rust/Cargo.toml"), &["0.2.0"]);
    assert_has(&top.xship("-C rust notes -p solo").ok(), &["Newer tools."]);
}
