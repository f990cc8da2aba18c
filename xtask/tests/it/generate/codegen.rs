//! Generators: what they may write, when they run, and what a failure leaves.

use std::os::unix::fs::symlink;

use super::*;
use crate::support::{Run, assert_has, assert_lacks};

/// Copies "my schema" to "my gen", and logs each run in target/.
fn copier() -> Folder {
    let folder = Folder::workspace();
    folder.config(
        "[codegen.copy]\nrun = [\"./my tools/copy\", \"{{ out }}\"]\n\
         inputs = [\"my schema/**\"]\noutput = \"my gen\"\n",
    );
    folder.write_executable(
        "my tools/copy",
        "#!/bin/sh -e\ntest -z \"$(ls -A \"$1\")\"\nmkdir -p target\necho >> target/runs\n\
         cp -R 'my schema/.' \"$1\"\n",
    );
    folder
        .write("my schema/a b.txt", "a\n")
        .write("my schema/deep/c.txt", "c\n");
    folder
}

fn runs(folder: &Folder) -> usize {
    folder.read("target/runs").len()
}

/// A table for a shell script, which gets the scratch folder as `$0`.
fn shell(name: &str, script: &str, rest: &str) -> String {
    format!("[codegen.{name}]\nrun = ['sh', '-ec', '{script}', '{{{{ out }}}}']\n{rest}\n")
}

#[test]
fn only_files_that_differ_are_written_and_orphans_are_removed() {
    let folder = copier();
    folder.write("my schema/old/orphan", "");
    folder
        .xship_command("codegen")
        .current_dir(folder.join("crates/demo"))
        .outcome()
        .ok();
    let inode = || folder.join("my gen/a b.txt").metadata().unwrap().ino();
    let before = inode();
    std::fs::remove_dir_all(folder.join("my schema/deep")).unwrap();
    std::fs::remove_dir_all(folder.join("my schema/old")).unwrap();
    folder.write_executable("my schema/deep", "now a file");
    assert_eq!(
        folder.xship("codegen").ok(),
        "wrote my gen/deep\nremoved my gen/deep/c.txt\nremoved my gen/old/orphan\n"
    );
    assert_eq!(inode(), before);
    assert!(!folder.exists("my gen/old"));
    folder.run("test -x 'my gen/deep'").ok();
    folder.run("diff -r 'my schema' 'my gen'").ok();
}

#[test]
fn a_generator_is_skipped_until_the_content_of_something_changes() {
    let folder = copier();
    let reruns = |args: &str| {
        let before = runs(&folder);
        folder.xship(args).ok();
        runs(&folder) > before
    };
    folder.xship("codegen").ok();
    folder
        .run("touch -d tomorrow 'my schema/a b.txt' 'my gen/a b.txt'")
        .ok();
    assert!(!reruns("codegen") && !reruns("verify"));
    assert!(reruns("codegen --force"));
    for (path, addition) in [
        ("my schema/a b.txt", "more"),
        ("my gen/a b.txt", "edit"),
        ("my tools/copy", "true"),
    ] {
        folder.write(path, folder.read(path) + addition);
        assert!(reruns("codegen") && !reruns("codegen"), "{path}");
    }
    folder.config(
        &folder
            .read("build/release.toml")
            .replace("}}\"", "}}\", \"--new\""),
    );
    assert!(reruns("codegen"));
}

#[test]
fn an_upgraded_tool_makes_the_output_stale() {
    for (run, tool) in [
        ("'tool'", "outside/bin/tool"),
        ("'sh', 'tools/gen.sh'", "outside/bin/tool"),
        ("'sh', '-c', 'tools/helper | cat'", "tools/helper"),
        ("'sh', 'tools/beside.sh'", "tools/helper"),
        ("'sh', '-c', 'sh uv.lock'", "uv.lock"),
    ] {
        let folder = Folder::workspace();
        folder
            .config(&format!(
                "[codegen.a]\nrun = [{run}]\ninputs = ['schema']\nstdout = 'made'\n"
            ))
            .write("schema", "")
            .write("tools/gen.sh", "tool")
            .write("tools/beside.sh", "\"$(dirname \"$0\")/helper\"");
        let path = format!(
            "{}/outside/bin:{}",
            folder.path,
            std::env::var("PATH").unwrap()
        );
        let xship = |args| folder.xship_command(args).env("PATH", &path).outcome();
        folder.write_executable(tool, "#!/bin/sh\necho 1\n");
        xship("codegen").ok();
        folder.write_executable(tool, "#!/bin/sh\necho 2\n");
        assert_has(&xship("verify").fails(), &["made is stale"]);
        xship("codegen").ok();
        assert_eq!(folder.read("made"), "2\n");
    }
}

#[test]
fn a_change_to_a_crate_that_the_generator_uses_makes_the_output_stale() {
    let folder = Folder::workspace();
    let main = "fn main() { print!(\"{}\", style::N); }";
    folder
        .add_crate("maker", "[dependencies]\nstyle.path = '../style'\n", main)
        .add_crate("style", "", "fn main() {}")
        .write("crates/style/src/lib.rs", "pub const N: u8 = 1;")
        .write("schema", "")
        .config(
            "[codegen.a]\nrun = ['cargo', 'run', '-q', '-p', 'maker']\n\
             inputs = ['schema']\nstdout = 'made'\n",
        );
    folder.xship("codegen").ok();
    folder.write(MAIN, "fn main() {}");
    assert_lacks(&folder.xship("verify").exits(0).stderr, &["Generating"]);
    folder.write("crates/style/src/lib.rs", "pub const N: u8 = 2;");
    assert_has(&folder.xship("verify").fails(), &["made is stale"]);
}

#[test]
fn a_check_never_makes_a_stale_tree_look_fresh() {
    let folder = copier();
    folder.xship("codegen").ok();
    folder.write("my schema/new.txt", "new\n");
    for _ in 0..2 {
        assert_has(
            &folder.xship("codegen --check").fails(),
            &["my gen/new.txt is missing"],
        );
    }
    folder.xship("codegen").ok();
    std::fs::remove_dir_all(folder.join("target")).unwrap();
    folder.xship("codegen --check").ok();
    assert_eq!(runs(&folder), 1);
}

#[test]
fn a_generator_waits_for_those_whose_output_it_reads() {
    let folder = Folder::workspace();
    folder
        .write("build/pins.toml", "[tool]\nversion = \"7\"\n")
        .write("gen/seed.txt", "seed\n");
    folder.config(
        &[
            shell("a", "cat b.txt", "inputs = ['b.*']\nstdout = 'a.txt'"),
            shell(
                "b",
                "cat gen/c/*.txt",
                "inputs = ['gen/**/*.txt']\nstdout = 'b.txt'",
            ),
            shell("c", "echo {{ pins.tool }} > $0/c.txt", "output = 'gen/c'"),
            shell("d", "echo d", "stdout = 'd.txt'"),
        ]
        .concat(),
    );
    folder.xship("codegen").ok();
    assert_eq!(folder.read("a.txt"), "7\n");

    folder
        .write("d.txt", "edited")
        .xship("pins set tool 8")
        .ok();
    assert_has(
        &folder.xship("codegen --check").fails(),
        &[
            "gen/c/c.txt is stale",
            "`b` was checked against the stale output of `c`",
        ],
    );
    assert_eq!(
        folder.xship("codegen a").ok(),
        "wrote gen/c/c.txt\nwrote b.txt\nwrote a.txt\n"
    );
    assert_has(
        &folder.xship("codegen e").fails(),
        &["unknown generator `e`"],
    );
}

#[test]
fn independent_generators_run_at_the_same_time() {
    let folder = Folder::workspace();
    // Opening a pipe waits for its other end.
    folder.run("mkfifo pipe").ok();
    folder.config(
        &(shell("a", "echo met | timeout 20 tee pipe", "stdout = 'a'")
            + &shell("b", "timeout 20 cat pipe", "stdout = 'b'")),
    );
    folder.xship("codegen -j 2").ok();
    assert_eq!(folder.read("b"), "met\n");
}

#[test]
fn a_failing_generator_shows_its_output_and_leaves_the_tree_as_it_was() {
    let folder = Folder::workspace();
    folder.config(
        &[
            shell(
                "first",
                "echo new > $0/a; echo new > $0/b",
                "output = 'one'",
            ),
            shell(
                "second",
                "echo half > $0/c; echo said$$; echo cried$$ >&2; exit 3",
                "inputs = ['one']\noutput = 'two'",
            ),
        ]
        .concat(),
    );
    folder
        .write("one/a", "old")
        .write("one/deep/orphan", "old")
        .write("two/c", "old");
    folder.commit("Start");
    let said = folder.xship("codegen").fails();
    assert_has(
        &said,
        &[
            "generator `second` failed (exit status: 3)",
            "release.toml:4",
        ],
    );
    assert_has(
        &said.replace(|c: char| c.is_ascii_digit(), "#"),
        &["said#", "cried#"],
    );
    assert_eq!(folder.run("git status --porcelain").ok(), "");
}

#[test]
fn settings_that_would_lose_files_or_make_none_are_refused() {
    let write = |rest: &str| shell("a", "echo > $0/file", rest);
    for (config, message) in [
        (write("output = '.'"), "workspace root cannot be an output"),
        (write("output = '../elsewhere'"), "outside the workspace"),
        (write("output = '.git/hooks'"), "outside the workspace"),
        (write("output = 'link/gen'"), "leads out of the workspace"),
        (write("output = 'build'"), "overlaps build/release.toml"),
        (
            write("output = 'crates/demo/src'"),
            "would remove crates/demo/src/main.rs",
        ),
        (
            write("output = 'crates'\ninputs = ['crates/demo/*.toml']"),
            "which it reads",
        ),
        (
            write("output = 'gen'") + &shell("b", "echo", "stdout = 'gen/b'"),
            "overlaps that of `a`",
        ),
        (
            write("output = 'gen'\ninputs = ['shcema/*']"),
            "names no file",
        ),
        (write("output = 'gen'\ninputs = ['[']"), "a glob may hold"),
        (write(""), "needs one of `output` and `stdout`"),
        (write("stdout = 'file'"), "made nothing"),
        (shell("a", "true", "output = 'gen'"), "made nothing"),
        (
            write("output = 'a'\ninputs = ['b']")
                + &shell("b", "echo", "stdout = 'b'\ninputs = ['a']"),
            "wait for each other",
        ),
        (
            "[codegen.a]\nrun = ['true']\noutput = 'gen'".into(),
            "not told where to write",
        ),
        (
            "[codegen.a]\nrun = []\nstdout = 'a'".into(),
            "nothing to run",
        ),
        (
            "[codegen.a]\nrun = ['echo hi']\nstdout = 'a'".into(),
            "cannot run `echo hi`",
        ),
        (
            "[codegen.a]\nrun = ['echo', '{{ otu }}']\nstdout = 'a'".into(),
            "did you mean `out`",
        ),
    ] {
        let (folder, outside) = (Folder::workspace(), Folder::new());
        symlink(&outside.path, folder.join("link")).unwrap();
        let before = snapshot(folder.config(&config));
        assert_has(&folder.xship("codegen").fails(), &[message, "help: "]);
        assert_eq!(snapshot(&folder), before);
        assert!(snapshot(&outside).is_empty());
    }
}

#[test]
fn xship_describes_its_own_config_and_commands() {
    let folder = Folder::workspace();
    folder.config("[codegen.schema]\nrun = ['{{ xship }}', 'schema']\nstdout = 'schema.json'\n");
    folder.xship("codegen").ok();
    let schema: serde_json::Value = serde_json::from_str(&folder.read("schema.json")).unwrap();
    assert_eq!(
        schema["$defs"]["Generator"]["required"],
        serde_json::json!(["run"])
    );

    let page = Folder::new().xship("reference").ok();
    assert_has(
        &page,
        &[
            "### pins set",
            "xship pins set [OPTIONS] <NAME> <VERSION>",
            "| `-j, --jobs <N>` |",
        ],
    );
    let events: Vec<_> = pulldown_cmark::Parser::new(page.split_once("-->").unwrap().1).collect();
    assert_lacks(&format!("{events:?}"), &["InlineHtml"]);
}
