//! Runs that are interrupted at one of their git commands.

use super::fixture::Repo;
use crate::support::{Run, assert_has};

/// Runs xship with a git that stops it after the first command which holds `word`.
#[track_caller]
fn interrupt(repo: &Repo, args: &str, word: &str) {
    let git = which::which("git").unwrap();
    let script = format!(
        "#!/bin/sh\n'{}' \"$@\"\nstatus=$?\n\
         case \" $* \" in *' {word} '*) kill -KILL $PPID;; esac\n\
         exit $status\n",
        git.display()
    );
    repo.outside.write_executable("bin/git", script);
    assert_eq!(repo.xship_command(args).outcome().code, None, "{word}");
    std::fs::remove_file(repo.outside.join("bin/git")).unwrap();
}

fn versioned() -> Repo {
    Repo::with(|work| {
        work.config(
            "[codegen.version]\nrun = ['grep', '^version', 'Cargo.toml']\nstdout = 'version'",
        );
        work.xship("codegen").ok();
    })
}

#[test]
fn a_bump_that_is_repeated_after_an_interruption_releases_one_version() {
    for word in ["write-tree", "tag -a", "reset", "update-ref"] {
        let repo = versioned();
        interrupt(&repo, "bump patch", word);
        assert_has(&repo.xship("bump patch").ok(), &["1.2.3 to 1.2.4"]);
        assert_eq!(repo.git("tag"), "v1.2.3\nv1.2.4", "{word}");
        assert_eq!(repo.git("describe --exact-match"), "v1.2.4");
        assert_eq!(repo.git("status --porcelain"), "");
        assert_has(&repo.xship("bump patch").ok(), &["1.2.4 to 1.2.5"]);
    }
}

#[test]
fn a_branch_that_is_repeated_after_an_interruption_is_cut_once() {
    for word in ["tag -a", "reset", "update-ref"] {
        let repo = versioned();
        interrupt(&repo, "branch 1.3", word);
        repo.xship("branch 1.3").ok();
        assert_eq!(
            repo.git("describe --exact-match release-1.3"),
            "v1.3.0-rc.0"
        );
        assert_eq!(repo.git("describe --exact-match"), "v1.4.0-alpha.0");
        assert_eq!(repo.git("status --porcelain"), "");
    }
}

#[test]
fn undoing_an_interrupted_bump_keeps_what_was_edited_since() {
    let repo = Repo::new();
    interrupt(&repo, "bump patch", "tag -a");
    let edited = repo.read("Cargo.toml") + "# Mine\n";
    repo.write("Cargo.toml", &edited);
    assert_has(&repo.xship("bump patch").fails(), &["uncommitted changes"]);
    assert_eq!(
        (repo.read("Cargo.toml"), repo.git("tag")),
        (edited, "v1.2.3".to_owned())
    );
}

#[test]
fn an_interrupted_pick_goes_on_and_leaves_no_worktree() {
    for word in ["worktree add", "cherry-pick", "commit", "worktree remove"] {
        let repo = Repo::new();
        repo.squash(1, "One", "");
        interrupt(&repo, "cherry-pick --dry-run 1.2 1", word);
        interrupt(&repo, "cherry-pick 1.2 1", word);
        repo.xship("cherry-pick --continue").ok();
        let range = "release-1.2..automated-cherry-pick-of-#1-release-1.2";
        assert_eq!(repo.git(&format!("log --format=%s {range}")), "One (#1)");
        assert_eq!(repo.git("worktree list").lines().count(), 1, "{word}");
    }
}
