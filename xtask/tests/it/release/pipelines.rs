//! The generated CI pipelines, and the timeline of a run.

use serde_json::{Value, json};

use super::{ONE_FILE, package};
use crate::distribute::server::serve;
use crate::support::{Folder, Outcome, Run, XSHIP, assert_has, assert_lacks, repository};

const INSTALL: &str = "echo 'a: b' \"#<<sign>>\" '${{ secrets.X }}'\ntrue";

fn two_arches() -> Folder {
    let folder = Folder::workspace();
    folder.write("data/file", "content\n").config(&format!(
        "[release]\narches = ['amd64', 'arm64']\ntag = 'pkg/v+{{{{ version }}}}'\n\
         [package.pkg]\n{ONE_FILE}\n"
    ));
    folder
}

fn pipeline(folder: &Folder, forge: &str) -> Value {
    let text = folder
        .xship_command(&format!("ci {forge} --install"))
        .arg(INSTALL)
        .outcome()
        .ok();
    read_yaml(folder, &text)
}

/// Also leaves it in `ci.yml`.
fn read_yaml(folder: &Folder, text: &str) -> Value {
    folder
        .write("ci.yml", text)
        .run(
            "/usr/bin/python3 -c 'import json, yaml; \
             print(json.dumps(yaml.safe_load(open(\"ci.yml\"))))'",
        )
        .json()
}

/// As a runner would, after working out GitHub's one expression for two braces.
fn try_step(folder: &Folder, script: &Value, arch: &str) -> Outcome {
    let programs = std::path::Path::new(XSHIP).parent().unwrap().display();
    folder
        .command("sh")
        .args([
            "-ec",
            &script.as_str().unwrap().replace("${{ '${{' }}", "${{"),
        ])
        .env(
            "PATH",
            format!(
                "{}/bin:{programs}:{}",
                folder.path,
                std::env::var("PATH").unwrap()
            ),
        )
        .envs([("XSHIP_ARCH", arch), ("GITHUB_OUTPUT", "output")])
        .env("no_proxy", "*")
        .env("RUNNER_TEMP", folder.join("target"))
        .env("XSHIP_BIN", folder.join("target/xship"))
        .env("GITHUB_PATH", folder.join("target/path"))
        .outcome()
}

#[track_caller]
fn run_step(folder: &Folder, script: &Value, arch: &str) {
    try_step(folder, script, arch).ok();
}

#[test]
#[ignore = "needs actionlint"]
fn the_github_workflow_passes_actionlint_and_its_steps_make_the_release() {
    let folder = two_arches();
    let jobs = &pipeline(&folder, "github")["jobs"];
    folder.run("actionlint -ignore SC2016 ci.yml").ok();
    assert_lacks(&folder.read("ci.yml"), &["XSHIP_SIGNING", "'${{ secrets.X"]);
    let run_job = |job: &str, arch: &str| {
        let scripts = jobs[job]["steps"]
            .as_array()
            .unwrap()
            .iter()
            .filter_map(|step| step.get("run"));
        scripts.for_each(|script| run_step(&folder, script, arch));
    };
    run_job("xship", "");
    run_job("plan", "");
    let matrix: Value = folder
        .read("output")
        .strip_prefix("matrix=")
        .unwrap()
        .parse()
        .unwrap();
    for job in matrix["include"].as_array().unwrap() {
        run_job("build", job["arch"].as_str().unwrap());
    }
    run_job("merge", "");
    folder.xship("release --out single").ok();
    folder.run("diff -r single dist").ok();

    folder.config(&(folder.read("build/release.toml") + "[sign]\nkey = '{{ env.GPG_KEY }}'"));
    let jobs = &pipeline(&folder, "github")["jobs"];
    folder.run("actionlint -ignore SC2016 ci.yml").ok();
    assert_has(&jobs["merge"].to_string(), &["secrets.GPG_KEY"]);
    assert_lacks(
        &jobs["build"].to_string(),
        &["secrets.GPG_KEY", "XSHIP_SIGNING"],
    );
    run_job("plan", "");
    run_job("build", "amd64");
}

#[test]
fn the_gitlab_pipelines_scripts_make_the_release() {
    let folder = two_arches();
    let jobs = pipeline(&folder, "gitlab");
    assert_has(jobs["xship"]["script"][0].as_str().unwrap(), &[INSTALL]);
    assert_eq!(
        jobs["workflow"]["rules"][0]["if"],
        r"$CI_COMMIT_TAG =~ /^pkg\/v\+[0-9].*$/"
    );
    assert_eq!(
        jobs["build"]["parallel"]["matrix"],
        json!([{ "XSHIP_ARCH": ["amd64", "arm64"] }])
    );
    for (job, arch) in [
        ("verify", ""),
        ("build", "amd64"),
        ("build", "arm64"),
        ("merge", ""),
    ] {
        run_step(&folder, &jobs[job]["script"][0], arch);
    }
    folder.xship("release --out single").ok();
    folder.run("diff -r single dist").ok();
}

#[test]
#[ignore = "needs actionlint"]
fn a_pipeline_runs_the_xtask_or_must_be_told_how_to_install_xship() {
    let folder = two_arches();
    assert_has(&folder.xship("ci github").fails(), &["--install"]);
    let text = folder.xship(&format!("-C {} ci github", repository())).ok();
    assert_eq!(text.matches("cargo xtask").count(), 1);
    folder.write("ci.yml", text).run("actionlint ci.yml").ok();
}

#[test]
fn the_first_job_builds_the_xtask_and_hands_on_its_program() {
    let folder = two_arches();
    let dependency = "[dependencies]\nxship = { path = '../xship' }\n";
    folder
        .add_crate("xship", "", "fn main() {}")
        .write("crates/xship/src/lib.rs", "")
        .add_crate("xtask", dependency, "fn main() { println!(\"own\"); }")
        .write(".cargo/config.toml", "alias.xtask = 'run -p xtask --'");
    let jobs = read_yaml(&folder, &folder.xship("ci gitlab").ok());
    run_step(&folder, &jobs["xship"]["script"][0], "");
    assert_eq!(folder.run("env target/xship/xship").ok(), "own\n");
}

#[test]
fn xship_is_installed_once_with_its_own_rust_and_then_cached() {
    let folder = two_arches();
    folder.write("build/pins.toml", "rust.version = '1.85.0'");
    let text = folder.xship("ci gitlab --install 'echo once >>log'").ok();
    assert_eq!(text.matches("echo once").count(), 1);
    let job = &read_yaml(&folder, &text)["xship"];
    let rust = &job["variables"]["RUSTUP_TOOLCHAIN"];
    assert_eq!(rust, env!("CARGO_PKG_RUST_VERSION"));
    assert_eq!(job["cache"]["paths"], job["artifacts"]["paths"]);
    run_step(&folder, &job["script"][0], "");
    run_step(&folder, &job["script"][0], "");
    assert_eq!(folder.read("log"), "once\n");
}

#[test]
#[ignore = "needs actionlint and curl"]
fn a_configured_download_is_checked_before_it_is_used() {
    let (folder, site) = (two_arches(), Folder::new());
    site.write_executable("top/xship", "#!/bin/sh\necho fetched\n")
        .write("top/share/bash-completion/completions/xship", "");
    site.run("tar -czf xship-1.0.tar.gz top").ok();
    let sum = site.run("sha256sum xship-1.0.tar.gz").ok();
    let server = serve(site.path.clone());
    let base = folder.read("build/release.toml");
    let configure = |sha256: &str| {
        let url = format!("{server}/xship-{{{{ pins.tool }}}}.tar.gz");
        folder.write("build/pins.toml", "tool.version = '1.0'");
        folder.config(&format!(
            "{base}[ci]\nxship = {{ url = '{url}', sha256 = '{sha256}' }}"
        ));
        folder.xship("ci github")
    };
    assert_has(
        &configure("abc").fails(),
        &["not a SHA-256", "release.toml:"],
    );
    let step = |text: String| read_yaml(&folder, &text)["jobs"]["xship"]["steps"][1]["run"].clone();
    try_step(&folder, &step(configure(&"0".repeat(64)).ok()), "").fails();
    assert!(!folder.exists("target/xship/xship"));
    run_step(&folder, &step(configure(&sum[..64]).ok()), "");
    assert_eq!(folder.run("env target/xship/xship").ok(), "fetched\n");
    folder.run("actionlint ci.yml").ok();
}

#[test]
#[ignore = "needs actionlint"]
fn a_pipeline_fetches_submodules_lfs_files_and_cross_compilers_where_they_are_used() {
    let folder = two_arches();
    folder.commit("first");
    for forge in ["github", "gitlab"] {
        assert_lacks(
            &pipeline(&folder, forge).to_string(),
            &["recursive", "lfs", "g++"],
        );
    }
    folder
        .config("[release]\narches = ['amd64', 'arm64']\nlinker = 'system'")
        .write(".gitmodules", "[submodule \"a\"]\npath = a\nurl = ../a\n")
        .write("data/.gitattributes", "*.bin filter=lfs -text\r\n");
    let jobs = &pipeline(&folder, "github")["jobs"];
    folder.run("actionlint -ignore SC2016 ci.yml").ok();
    let checkout = json!({ "fetch-depth": 0, "submodules": "recursive", "lfs": true });
    for job in ["plan", "build", "merge"] {
        assert_eq!(jobs[job]["steps"][0]["with"], checkout);
    }
    assert_has(&jobs["build"].to_string(), &["g++-aarch64-linux-gnu"]);
    let jobs = pipeline(&folder, "gitlab");
    assert_eq!(jobs["variables"]["GIT_SUBMODULE_STRATEGY"], "recursive");
    assert_has(&jobs.to_string(), &["git-lfs", "g++-aarch64-linux-gnu"]);
    run_step(&folder, &jobs["build"]["script"][0], "amd64");
}

#[test]
fn the_timeline_has_a_bar_for_each_step_and_loads_nothing() {
    let folder = package("bins = ['demo']");
    folder.config(
        &folder
            .read("build/release.toml")
            .replace("[release]", "[release]\nname = '<script>'"),
    );
    assert_has(
        &folder.xship("release --timings").exits(0).stderr,
        &["target/xship/timings.html"],
    );
    let page = folder.read("target/xship/timings.html");
    assert_has(
        &page,
        &[
            "Plan<",
            "Compile demo for amd64",
            "Package pkg_1.2.3-1_amd64.deb",
            "&lt;script&gt;",
        ],
    );
    assert_lacks(&page, &["<script", "src=", "href=", "url("]);
}

#[test]
fn a_pipeline_finds_a_workspace_below_the_repositorys_root() {
    let (workspace, top) = (two_arches(), Folder::new());
    top.run("mkdir a").ok();
    top.run(&format!("cp -r {} 'a/my rust'", workspace.path))
        .ok();
    top.commit("first");
    let text = top.xship("-C 'a/my rust' ci gitlab --install true").ok();
    let jobs = read_yaml(&top, &text);
    for (job, arch) in [
        ("verify", ""),
        ("build", "amd64"),
        ("build", "arm64"),
        ("merge", ""),
    ] {
        run_step(&top, &jobs[job]["script"][0], arch);
    }
    assert!(top.exists("dist/pkg_1.2.3-1_arm64.deb"));
}

/// A release of 1.1.0 that drops a program which 1.0.0, in `old`, had. 2.0.0 is on another branch.
fn after_a_release() -> Folder {
    let folder = two_arches();
    let config = folder.read("build/release.toml");
    folder.write(
        "Cargo.toml",
        folder.read("Cargo.toml").replace("1.2.3", "1.1.0"),
    );
    folder.write(".gitignore", "/*/\n!/build\n!/crates\n!/data\n");
    folder.config(&config.replace("/usr/share/pkg/file'", "/usr/bin/pkg', mode = '0755'"));
    folder.commit("first");
    folder.xship("release --version 1.0.0 --out old/dist").ok();
    folder.run("git tag pkg/v+1.0.0").ok();
    for tag in ["1.0.1", "1.1.0-rc.1", "1.1.0", "2.0.0"] {
        folder.config(&config).commit(tag);
        folder.run(&format!("git tag pkg/v+{tag}")).ok();
    }
    folder.run("git checkout -q pkg/v+1.1.0").ok();
    folder.xship("release").ok();
    folder
}

#[test]
#[ignore = "needs mmdebstrap and a Debian mirror"]
fn the_github_workflow_checks_against_the_last_published_release_in_its_history() {
    let folder = after_a_release();
    let jobs = &pipeline(&folder, "github")["jobs"];
    let steps = |job: &str| jobs[job]["steps"].as_array().unwrap();
    let last = |job: &str| &steps(job).last().unwrap()["run"];
    let fetch = steps("diff").iter().find(|it| it["id"] == "previous");
    let fetch = &fetch.unwrap()["run"];
    assert_eq!(
        jobs["rehearse"]["strategy"]["matrix"]["arch"],
        json!(["amd64", "arm64"])
    );

    folder.write_executable("bin/gh", "#!/bin/sh\nexit 1\n");
    try_step(&folder, fetch, "").fails();
    folder.write_executable("bin/gh", "#!/bin/sh\n");
    assert_has(&try_step(&folder, fetch, "").ok(), &["No earlier release"]);
    run_step(&folder, last("diff"), "");

    let gh = "#!/bin/sh\ncase $2 in\n\
              list) printf 'pkg/v+%s\\n' 2.0.0 1.1.0 1.1.0-rc.1 1.0.0 ;;\n\
              view) ls old/dist ;;\n\
              download) [ $3 = pkg/v+1.0.0 ] && cp -r old/dist $5 ;;\nesac\n";
    run_step(folder.write_executable("bin/gh", gh), fetch, "");
    assert_has(
        &try_step(&folder, last("diff"), "").fails(),
        &["/usr/bin/pkg"],
    );
    assert_has(
        &try_step(&folder, last("rehearse"), "amd64").ok(),
        &["upgrade"],
    );
}

#[test]
#[ignore = "needs curl and unzip"]
fn the_gitlab_pipeline_compares_with_the_artifacts_of_the_last_release() {
    let folder = after_a_release();
    let script = &pipeline(&folder, "gitlab")["diff"]["script"];
    let tag: String = "pkg/v+1.0.0"
        .bytes()
        .map(|it| format!("%{it:02x}"))
        .collect();
    let zip = format!("site/projects/7/jobs/artifacts/{tag}/download?job=merge&job_token=t");
    folder.write(&zip, "");
    folder
        .run(&format!("/usr/bin/python3 -m zipfile -c '{zip}' old/dist"))
        .ok();
    let url = serve(folder.join("site"));
    let variables = format!("CI_API_V4_URL={url} CI_PROJECT_ID=7 CI_JOB_TOKEN=t");
    let fetch = json!(format!("{variables}\n{}", script[0].as_str().unwrap()));
    run_step(&folder, &fetch, "");
    assert_has(
        &try_step(&folder, &script[1], "").fails(),
        &["/usr/bin/pkg"],
    );

    let config = folder.read("build/release.toml");
    folder.config(&config.replace("[release]", "[release]\nformats = ['tar']"));
    let text = folder
        .xship("ci gitlab --install true --previous 'cp -r old previous'")
        .ok();
    assert_has(&text, &["cp -r old previous"]);
    assert_lacks(&text, &["rehearse", "curl"]);
}
