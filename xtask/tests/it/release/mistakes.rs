//! Bad input is refused before compiling, all at once, with a place and a way out.

use super::{ONE_FILE, package};
use crate::support::{Folder, Run, assert_has, assert_lacks};

#[test]
fn every_mistake_is_reported_together_before_anything_is_compiled() {
    let folder = Folder::workspace();
    folder
        .write("hook.sh", "#!/bin/sh\necho {{ verison }}\n")
        .write("broken.sh", "true\nif then\n")
        .config(
            r#"[release]
arches = ["amd64", "arm46"]
glibc = 2.28
[package.demo]
depend = ["x >> "]
bins = ["dmeo"]
hooks.postinstall = "hook.sh"
hooks.preremove = "broken.sh"
files = [{ scr = "Cargo.tom", dst = "usr/share/x" }]
"#,
        );
    let outcome = folder.xship("release --json").exits(1);
    let errors: serde_json::Value = serde_json::from_str(&outcome.stdout).unwrap();
    let found: Vec<String> = errors["errors"]
        .as_array()
        .unwrap()
        .iter()
        .map(|error| {
            format!(
                "{}:{} {}",
                error["file"].as_str().unwrap(),
                error["line"],
                error["help"].as_str().unwrap()
            )
        })
        .collect();
    assert_has(
        &found.join("\n"),
        &[
            "build/release.toml:2 did you mean `arm64`?",
            "build/release.toml:3 put it in quotes: \"2.28\"",
            "build/release.toml:5 did you mean `depends`?",
            "build/release.toml:5 write `name`",
            "build/release.toml:6 did you mean `demo`?",
            "build/release.toml:9 did you mean `src`?",
            "build/release.toml:9 did you mean `Cargo.toml`?",
            "build/release.toml:9 did you mean `/usr/share/x`?",
            "broken.sh:2 mend the script",
            "hook.sh:2 did you mean `version`?",
        ],
    );
    assert_eq!(found.len(), 10, "{found:#?}");
    assert_has(&outcome.stderr, &["hook.sh:2:9", "echo {{ verison }}"]);
    assert!(!folder.exists("target") && !folder.exists("dist"));
    assert_has(&folder.xship("verify").fails(), &["did you mean `demo`?"]);
}

#[test]
fn each_package_that_would_be_broken_is_refused() {
    let file = |keys: &str| format!("files = [{{ src = 'data/file', dst = '/opt/x', {keys} }}]");
    let cases = [
        (
            "files = [{ src = 'data/*.txt', dst = '/opt/' }]".to_owned(),
            "matches nothing",
        ),
        (
            "files = [{ src = 'data/file', dst = '/opt/x' }, { link = '/opt/x', to = 'y' }]"
                .to_owned(),
            "two sources for /opt/x",
        ),
        (
            "files = [{ src = 'data/file', dst = '/opt/x' }, { dir = '/opt/x/y' }]".to_owned(),
            "which is not a folder",
        ),
        (
            "files = [{ src = 'data/file', dst = '/usr/bin' }]".to_owned(),
            "write `/usr/bin/`",
        ),
        (
            "files = [{ src = 'data/file', dst = '/opt/../etc/x' }]".to_owned(),
            "holds `..`",
        ),
        (
            "files = [{ src = 'data/file', dst = \"/opt/a\\nb\" }]".to_owned(),
            "control character",
        ),
        (
            "files = [{ dir = '/etc', mode = '0700' }]".to_owned(),
            "belongs to the system",
        ),
        (
            "files = [{ src = 'data/file' }]".to_owned(),
            "not one file, folder or link",
        ),
        (file("mode = '0999'"), "is not a mode"),
        (file("caps = 'cap_fly=ep'"), "are not capabilities"),
        (file("owner = 'a;b'"), "cannot be a user's"),
        (
            file("owner = 'becaon'") + "\nusers = ['beacon']",
            "did you mean `beacon`?",
        ),
        (
            format!("{ONE_FILE}\nsummary = \"a\\nEssential: yes\""),
            "one line",
        ),
        (
            format!("{ONE_FILE}\nmaintainer = 'someone'"),
            "not a name and an address",
        ),
        (
            format!("{ONE_FILE}\nversion = '1.2'"),
            "not a semver version",
        ),
        (
            format!("{ONE_FILE}\nrevision = '1-2'"),
            "cannot be a revision",
        ),
        (
            format!("{ONE_FILE}\nconflicts = ['a | b']"),
            "may offer a choice",
        ),
        (
            format!("{ONE_FILE}\nsection = 'net'"),
            "unknown key `section`",
        ),
        (
            format!("depends = ['lib = 9.0.0']\n[package.lib]\n{ONE_FILE}"),
            "cannot be met",
        ),
        (
            format!("depends = ['lib = 1.2.3']\n[package.lib]\nformats = ['deb']\n{ONE_FILE}"),
            "is not made as a rpm",
        ),
        (
            "bins = ['demo']\narches = ['all']".to_owned(),
            "cannot hold a compiled binary",
        ),
        (
            "bins = ['demo']\nfeatures = ['fast']".to_owned(),
            "unknown feature `fast`",
        ),
        (
            "bins = ['demo']\nprofile = 'relaese'".to_owned(),
            "did you mean `release`?",
        ),
        ("summary = 'Nothing'".to_owned(), "would be empty"),
        (
            "services = ['data/file']".to_owned(),
            "systemd would not understand",
        ),
        (
            format!("{ONE_FILE}\nrestart-units = ['a b.service']"),
            "not a systemd unit's name",
        ),
        (
            format!(
                "{ONE_FILE}\nsummary = '{{{{ vars.a }}}}'\n[vars]\na = '{{{{ vars.b }}}}'\n\
                 b = '{{{{ vars.a }}}}'"
            ),
            "depends on itself",
        ),
        (
            format!("{ONE_FILE}\n[arch.ppc64le]\nglibc = '2.17'"),
            "older than 2.19",
        ),
        (
            format!("{ONE_FILE}\n[arch.arm64]\ntarget = 'x86_64-unknown-linux-musl'"),
            "unknown arm64 target",
        ),
    ];
    for (keys, expected) in cases {
        assert_has(
            &package(&keys).xship("release").fails(),
            &[expected, "--> ", "help:"],
        );
    }
}

#[test]
fn a_script_that_could_never_run_is_refused() {
    let folder = package("files = [{ src = 'data/run', dst = '/usr/bin/' }]");
    folder.write_executable("data/run", "#!/bin/sh\r\ntrue\r\n");
    assert_has(
        &folder.xship("release").fails(),
        &["data/run has CRLF line ends"],
    );
    folder
        .write("debs/pkg/postinstall", "true")
        .write("rpms/pkg/postinst", "true")
        .write("debs/pkg/triggers", "intrest x")
        .write("debs/pkg/README", "");
    let said = folder.xship("plan").fails();
    assert_has(
        &said,
        &[
            "did you mean debs/pkg/postinst?",
            "did you mean rpms/pkg/post?",
            "debs/pkg/triggers:1",
        ],
    );
    assert_lacks(&said, &["README"]);
}

#[test]
fn input_past_the_limits_is_refused() {
    let doubling: String = (0..30)
        .map(|n| format!("v{n} = '{{{{ vars.v{0} }}}}{{{{ vars.v{0} }}}}'\n", n + 1))
        .collect();
    let folder = package(&format!(
        "{ONE_FILE}\nsummary = '{{{{ vars.v0 }}}}'\n[vars]\n{doubling}v30 = 'ha'"
    ));
    assert_has(&folder.xship("plan").fails(), &["grows past 1 MiB"]);
    assert_has(
        &folder
            .config(&format!("a = {}", "[".repeat(100_000)))
            .xship("plan")
            .fails(),
        &["build/release.toml:1"],
    );
    assert_has(
        &folder.config(&"#".repeat(17 << 20)).xship("plan").fails(),
        &["over the limit of 16 MiB"],
    );
    assert_has(
        &folder
            .write("build/release.toml", b"\n# caf\xe9")
            .xship("plan")
            .fails(),
        &["build/release.toml:2 is not UTF-8"],
    );
}

#[test]
fn wrong_usage_exits_2() {
    let folder = package(ONE_FILE);
    for args in [
        "release --arch sparc",
        "release --compression gzip:12",
        "release --version 1",
        "release --snapshot --version 1.0.0",
        "relase",
        "-j 0 plan",
    ] {
        assert_has(&folder.xship(args).exits(2).stderr, &["error:"]);
    }
    assert_has(
        &folder.xship("release -p pgk").fails(),
        &["did you mean `pkg`?"],
    );
    assert_has(
        &Folder::new().xship("release").fails(),
        &["outside a workspace, name one with -C"],
    );
}

#[test]
#[ignore = "needs dpkg"]
fn values_from_the_environment_reach_the_package_and_no_output() {
    let folder = package(
        "summary = 'Key {{ env.TOKEN }}'\nrevision = '{{ env.BUILD }}'\n\
         hooks.postinstall = 'data/hook'\nfiles = [{ src = 'data/file', \
         dst = '/opt/{{ vars.secret }}/file' }]\n[vars]\nsecret = '{{ env.TOKEN }}'",
    );
    folder.write("data/hook", "echo {{ env.TOKEN }}");
    let run = |args: &str| {
        folder
            .xship_command(args)
            .envs([("TOKEN", "hunter2"), ("BUILD", "77")])
            .outcome()
    };
    for args in ["plan -v", "plan --json"] {
        let shown = run(args).ok();
        assert_has(&shown, &["pkg_1.2.3-{{ env.BUILD }}_amd64.deb", "/opt/{{ "]);
        assert_lacks(&shown, &["hunter2", "-77"]);
    }
    let released = run("release -v").exits(0);
    assert_lacks(
        &(released.stdout + &released.stderr + &folder.read("dist/manifest.json")),
        &["hunter2"],
    );
    assert_has(
        &folder
            .run("dpkg-deb --info dist/pkg_1.2.3-77_amd64.deb postinst")
            .ok(),
        &["echo hunter2"],
    );
    folder.config("[package.pkg]\ndepends = ['{{ env.TOKEN }} 1']");
    assert_lacks(&run("plan").fails(), &["hunter2"]);
    assert_has(&folder.xship("plan").fails(), &["TOKEN is not set"]);
}

#[test]
fn a_unit_that_nearly_names_its_program_or_user_is_refused() {
    let folder = package(
        "users = ['my_app']\nservices = ['app.service']\n\
         bins = [{ name = 'demo', dst = '/usr/bin/my_app' }]\n\
         files = [{ link = '/opt/bin', to = '/usr/bin' }]",
    );
    let plan = |line: &str| {
        folder.write("app.service", format!("[Service]\n{line}\n"));
        folder.xship("plan")
    };
    for (line, meant) in [
        ("ExecStart=/usr/bin/my-app --flag", "/usr/bin/my_app"),
        ("ExecStartPre=+\"/usr/local/bin/my_app\"", "/usr/bin/my_app"),
        ("ExecStart=/usr/bin/ym_app", "/usr/bin/my_app"),
        ("User=my-app", "my_app"),
        ("Group=my-app", "my_app"),
    ] {
        assert_has(
            &plan(line).fails(),
            &[&format!("did you mean {meant}?"), "build/release.toml:"],
        );
    }
    for line in [
        "ExecStart=/bin/my_app",
        "ExecStart=/opt/bin/my_app",
        "ExecStart=my_app",
        "ExecReload=/bin/kill",
        "User=my_app",
        "User=nobody",
        "User=my_app%i",
    ] {
        plan(line).ok();
    }
}

#[test]
fn a_misplaced_config_or_a_misnamed_control_file_is_pointed_out() {
    let folder = package(ONE_FILE);
    let notice = ["there is no build/release.toml"];
    assert_lacks(&folder.xship("plan").exits(0).stderr, &notice);
    folder.write("debs/pkg/trigger", "activate ldconfig\n");
    assert_has(
        &folder.xship("plan").fails(),
        &["did you mean debs/pkg/triggers?"],
    );
    folder.run("mv build/release.toml .").ok();
    assert_has(&folder.xship("plan").exits(0).stderr, &notice);
}

#[test]
#[ignore = "needs dpkg"]
fn a_description_file_leaves_the_crates_summary() {
    let folder = package("bins = ['demo']\ndescription-file = 'about'");
    folder.write("about", "Install it with care.\n");
    folder.xship("debs").ok();
    let description = folder.run("dpkg-deb --field dist/pkg_1.2.3-1_amd64.deb Description");
    assert_eq!(
        description.ok(),
        "Shows what a release looks like\n Install it with care.\n"
    );
}

#[test]
fn a_folder_of_scripts_that_belongs_to_no_package_is_refused() {
    let folder = package(ONE_FILE);
    folder
        .write("debs/pgk/postinst", "true")
        .write("rpms/former/post", "true");
    let said = folder.write("debs/notes/README", "").xship("plan").fails();
    assert_has(
        &said,
        &[
            "did you mean debs/pkg?",
            "rpms/former belongs to no package",
        ],
    );
    assert_lacks(&said, &["debs/notes"]);
    folder
        .write("build/other.toml", "[package.pgk]\n[package.former]\n")
        .xship("plan")
        .ok();
}

#[test]
fn packages_that_need_each_other_cannot_ship_one_path() {
    let two = "[package.two]\nfiles = [{ src = 'data/file', dst = '/bin/x' }]";
    let one = "files = [{ src = 'Cargo.toml', dst = '/usr/bin/x' }]";
    for (keys, needy) in [
        (format!("{one}\ndepends = ['two']\n{two}"), "pkg"),
        (
            format!("{one}\n{two}\n[package.all]\narches = ['all']\ndepends = ['pkg', 'two']"),
            "all",
        ),
    ] {
        let said = package(&keys).xship("plan").fails();
        assert_has(
            &said,
            &["both ship", &format!("so {needy} could never be installed")],
        );
    }
    package(&format!("{one}\nconflicts = ['two']\n{two}"))
        .xship("plan")
        .ok();
}
