//! What an image holds and says, and who can load it.

use serde_json::json;

use super::{references, shell_image};
use crate::support::{assert_has, assert_lacks};

const START: &str = "entrypoint = ['/opt/sh']";

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn the_config_and_the_annotations_say_what_the_table_does() {
    let folder = shell_image(
        "",
        "",
        "entrypoint = ['/opt/sh', '-c']\ncmd = [' echo {{ version }} ']\nuser = 1000\n\
         workdir = '/work'\nports = [80, '53/UDP']\nvolumes = ['/data']\n\
         env.ARCH = '{{ arch }}'\nlabels.team = 'a \"b\"'",
    );
    let commit = folder.commit("first");
    let archive = folder.release("").find("app", "oci", "all");
    let (bundle, config) = folder.unpack_image(&format!("oci-archive:{archive}"), "amd64");
    let process = &config["config"];
    assert_eq!(process["Cmd"], json!([" echo 1.2.3 "]));
    assert_eq!(
        process["ExposedPorts"],
        json!({ "53/udp": {}, "80/tcp": {} })
    );
    assert_eq!(
        (
            &process["User"],
            &process["Env"][1],
            &process["Labels"]["team"]
        ),
        (&json!("1000"), &json!("ARCH=amd64"), &json!("a \"b\""))
    );
    assert_eq!(bundle.run("rootfs/opt/sh -c 'echo hello'").ok(), "hello\n");
    assert!(bundle.exists("rootfs/work") && bundle.exists("rootfs/data"));
    let index = folder
        .run(&format!("skopeo inspect --raw oci-archive:{archive}"))
        .json();
    for (key, value) in [
        ("version", "1.2.3"),
        ("revision", &commit),
        ("licenses", "MIT"),
    ] {
        assert_eq!(
            index["annotations"][format!("org.opencontainers.image.{key}")],
            value
        );
    }
    let planned = folder.xship("plan --json --format oci").json();
    assert_eq!(
        planned["artifacts"][0]["path"],
        archive.file_name().unwrap()
    );
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn podman_loads_the_archive_and_so_does_a_reader_of_dockers_format() {
    let folder = shell_image(
        "",
        "",
        &format!("{START}\nname = 'registry.example.org/app'"),
    );
    let archive = folder.release("--format oci").find("app", "oci", "all");
    let podman = format!(
        "podman --root {0}/root --runroot {0}/run --tmpdir {0}/tmp --storage-driver vfs \
         --events-backend none --cgroup-manager cgroupfs",
        folder.path
    );
    assert_has(
        &folder.run(&format!("{podman} load -i {archive}")).ok(),
        &["registry.example.org/app:1.2.3"],
    );
    for name in ["app", "app-amd64"] {
        let (bundle, _) = folder.unpack_image(
            &format!("docker-archive:{archive}:registry.example.org/{name}:1.2.3"),
            "amd64",
        );
        assert!(bundle.exists("rootfs/opt/sh"));
    }
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn declared_users_exist_and_own_their_files_and_capabilities_are_kept() {
    let caps = "cap_net_bind_service,cap_bpf=ep";
    let folder = shell_image(
        "users = [{ name = 'web', home = '/srv/web', groups = ['logs'] }, { name = 'db', \
         uid = 999 }]",
        &format!(
            "{{ dir = '/srv/web', owner = 'web', group = 'logs', mode = '0750' }}, \
             {{ src = 'data/busybox', dst = '/opt/net', caps = '{caps}' }}"
        ),
        &format!("{START}\nuser = 'web'"),
    );
    let archive = folder.release("--format oci").find("app", "oci", "all");
    assert_has(&folder.own_layer(&archive), &["drwxr-x--- 34102/58706"]);
    folder
        .run("tar --xattrs --xattrs-include=* -xf layer.tar.gz opt/net etc")
        .ok();
    assert_has(
        &folder.read("etc/passwd"),
        &[
            "root:x:0:0:",
            "db:x:999:999:",
            "web:x:34102:34102:app service:/srv/web:",
        ],
    );
    assert_has(&folder.read("etc/group"), &["logs:x:58706:web\n"]);
    assert_has(&folder.run("/usr/sbin/getcap opt/net").ok(), &[caps]);
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn only_the_newest_stable_release_moves_latest() {
    let folder = shell_image("", "", START);
    let names = |args: &str| references(&folder.release(&format!("--format oci {args}"))).join(" ");
    folder.commit("first");
    assert_eq!(names("--version 1.0.0+abc"), "app:1.0.0_abc");
    assert_eq!(names("--version 2.1.0-rc.1"), "app:2.1.0-rc.1");
    let before = folder.release("--format oci");
    assert_eq!(references(&before), ["app:1.2.3", "app:latest"]);
    folder
        .run("git clone -q --depth 1 --no-local . shallow")
        .ok();
    let shallow = |args: &str| folder.xship(&format!("-C shallow images --json {args}"));
    assert_has(&shallow("").ok(), &["app:latest"]);
    assert_has(&shallow("--offline").fails(), &["shallow", "full clone"]);

    folder.run("git commit -q --allow-empty -m later").ok();
    folder
        .run("sh -c 'git tag v2.0.0 && git tag v3.0.0-rc.1 && git checkout -q HEAD~'")
        .ok();
    let after = folder.release("--format oci");
    assert_eq!(references(&after), ["app:1.2.3"]);
    after.assert_same_bytes(&before);
    assert_lacks(&shallow("").ok(), &["latest"]);
    assert_eq!(names("--version 2.0.1"), "app:2.0.1 app:latest");
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn an_unchanged_image_is_kept_and_a_changed_one_equals_a_clean_build() {
    let folder = shell_image("", "{ src = 'data/file', dst = '/opt/' }", START);
    folder.xship("images").ok();
    assert_lacks(&folder.xship("images -v").exits(0).stderr, &["Writing"]);
    folder.amend("[image.app]", "[image.app]\nenv.A = 1");
    assert_has(
        &folder.xship("images -v").exits(0).stderr,
        &["for amd64: its settings changed"],
    );
    folder
        .amend("[image.app]", "[image.app]\ntags = ['edge']")
        .xship("images")
        .ok();
    folder.xship("images --out clean").ok();
    folder.run("diff -r dist clean").ok();
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn an_image_holds_all_its_packages_whichever_one_is_asked_for() {
    let folder = shell_image(
        "",
        "",
        &format!(
            "{START}\npackages = ['app', 'data']\n[package.data]\narches = ['all']\n\
             formats = ['oci']\nfiles = [{{ src = 'data/file', dst = '/opt/' }}]"
        ),
    );
    let one = folder.release("-p data");
    assert_eq!(one.artifacts().len(), 1);
    assert_has(
        &folder.own_layer(&one.find("app", "oci", "all")),
        &["opt/sh", "opt/file"],
    );
    one.assert_same_bytes(&folder.release(""));
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn a_users_ids_do_not_depend_on_the_others_and_the_config_holds_numbers() {
    for (users, user, expected) in [
        ("'web'", "web", "34102"),
        (
            "'api', { name = 'db', uid = 999 }, 'web', 'zoo'",
            "web:db",
            "34102:999",
        ),
    ] {
        let image = format!("{START}\nuser = '{user}'");
        let folder = shell_image(&format!("users = [{users}]"), "", &image);
        let archive = folder.release("--format oci").find("app", "oci", "all");
        let (bundle, config) = folder.unpack_image(&format!("oci-archive:{archive}"), "amd64");
        assert_has(&bundle.read("rootfs/etc/passwd"), &["\nweb:x:34102:34102:"]);
        assert_eq!(config["config"]["User"], expected);
    }
    let folder = shell_image("users = ['web', 'app']", "", START);
    let archive = folder.release("--format oci").find("app", "oci", "all");
    let (bundle, _) = folder.unpack_image(&format!("oci-archive:{archive}"), "amd64");
    assert_has(&bundle.read("rootfs/etc/passwd"), &["\napp:x:999:999:"]);
    let folder = shell_image("users = ['web', { name = 'db', uid = 34102 }]", "", START);
    assert_has(&folder.xship("images").fails(), &["where web has it"]);
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn an_image_holds_what_its_packages_depend_on_in_the_release() {
    let package = |name: &str, keys: &str| {
        format!(
            "\n[package.{name}]\n{keys}\nfiles = [{{ src = 'data/file', dst = '/opt/{name}' }}]"
        )
    };
    let others = [
        package("app-data", "arches = ['all']\ndeb.pre-depends = ['fonts']"),
        package("serif", "provides = ['fonts']\ndepends = ['app']"),
        package("spare", ""),
        package("board", "arches = ['arm64']"),
    ];
    let folder = shell_image(
        "depends = ['{{ name }}-data = {{ version }}', 'curl', \
         'spare | app-data', 'board [arm64]']\n\
         recommends = ['spare']",
        "",
        &format!("{START}{}", others.concat()),
    );
    let archive = folder.release("--format oci").find("app", "oci", "all");
    let layer = folder.own_layer(&archive);
    assert_has(&layer, &["opt/sh", "opt/app-data", "opt/serif"]);
    assert_lacks(&layer, &["opt/spare", "opt/board"]);
    assert_has(
        &folder
            .amend("board [arm64]", "board")
            .xship("images")
            .fails(),
        &["needs the package board, which is not made for amd64"],
    );
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn a_template_with_cr_line_ends_gives_the_same_image_as_a_clean_one() {
    let files = "{ src = 'data/unit', dst = '/opt/', template = true }";
    let folder = shell_image("", files, START);
    let text = "[Unit]\nDescription={{ name }}\n";
    let clean = folder.write("data/unit", text).release("--format oci");
    folder
        .write("data/unit", text.replace('\n', "\r"))
        .config(&folder.read("build/release.toml").replace('\n', "\r"))
        .release("--format oci")
        .assert_same_bytes(&clean);
}
