//! What becomes of a base's files and settings.

use serde_json::json;

use super::shell_image;
use crate::support::{Folder, assert_has, assert_lacks};

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn a_bases_links_folders_accounts_and_settings_survive() {
    let folder = shell_image(
        "users = ['web']",
        "{ src = 'data/file', dst = '/lib/app/file' }, { src = 'data/file', dst = '/tmp/file' }",
        "base = 'oci:base/b:v1'\nentrypoint = ['sh']\nenv.A = 'new'",
    );
    let script = "mkdir -p usr/lib etc; mkdir -m 1777 tmp; ln -s usr/lib lib; \
                  echo old >usr/lib/old; \
                  printf 'root:x:0:0::/:\\nold:x:999:9::/:' >etc/passwd";
    folder.make_base(
        "b",
        "amd64",
        &[script],
        "--config.env PATH=/opt --config.env A=old --config.cmd old --config.user old",
    );
    let archive = folder.release("--format oci").find("app", "oci", "all");
    let (bundle, config) = folder.unpack_image(&format!("oci-archive:{archive}"), "amd64");
    assert_eq!(bundle.run("readlink rootfs/lib").ok(), "usr/lib\n");
    assert_eq!(
        bundle.read("rootfs/lib/old") + &bundle.read("rootfs/usr/lib/app/file"),
        "old\ncontent\n"
    );
    assert_eq!(bundle.run("stat -c %a rootfs/tmp").ok(), "1777\n");
    assert_has(
        &bundle.read("rootfs/etc/passwd"),
        &["old:x:999:9::/:\nweb:x:34102:34102:"],
    );
    let process = &config["config"];
    assert_eq!(
        json!([process["Env"], process["User"], process["Cmd"]]),
        json!([["PATH=/opt", "A=new"], "999", null])
    );
    assert_lacks(&folder.own_layer(&archive), &[" lib/"]);

    let plain = folder.release("--format oci");
    folder.run("tar -C base/b -cf base.tar .").ok();
    folder
        .amend("oci:base/b:v1", "oci-archive:base.tar")
        .release("--format oci")
        .assert_same_bytes(&plain);
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn what_a_later_layer_deletes_is_gone() {
    for (whiteout, starts) in [
        (".wh.sh", false),
        (".wh..wh..opq", false),
        (".wh.other", true),
    ] {
        let folder = shell_image("", "", "base = 'oci:base/b'\nentrypoint = ['/bin/sh']");
        let layers = [
            "mkdir bin; cp /usr/bin/busybox bin/a; ln bin/a bin/sh",
            &format!("mkdir bin; touch bin/{whiteout}"),
        ];
        folder.make_base("b", "amd64", &layers, "");
        let said = folder.xship("images").exits(i32::from(!starts)).stderr;
        assert_eq!(
            said.contains("/bin/sh is not in the image"),
            !starts,
            "{said}"
        );
    }
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn a_wrong_or_damaged_base_is_refused() {
    let folder = shell_image("", "", "base = 'oci:base/b'\nentrypoint = ['/opt/sh']");
    let refused = |part| {
        assert_has(
            &folder.xship("images").fails(),
            &[part, "build/release.toml"],
        )
    };
    refused("there is no base/b");
    folder.make_base("b", "arm64", &["seq 9000 >file"], "");
    refused("has no image for linux/amd64");
    folder
        .run("umoci config --image base/b:v1 --architecture amd64")
        .ok();
    folder
        .run("umoci config --image base/b:v1 --tag v2 --config.env A=1")
        .ok();
    refused("several images");
    folder.amend("base/b", "base/b:v3");
    refused("unknown tag `v3`");
    folder.amend("v3", "v2").xship("images").ok();
    folder
        .run("sh -c 'truncate -s 100 base/b/blobs/sha256/$(ls -S base/b/blobs/sha256 | head -1)'")
        .ok();
    assert_has(&folder.xship("images --out other").fails(), &["is damaged"]);
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn a_program_is_held_to_the_libraries_of_its_base() {
    let folder = Folder::workspace();
    folder.config("[release]\narches = ['amd64']\nlinker = 'system'\n[image.demo]\n");
    let said = folder.xship("images").fails();
    assert_has(
        &said,
        &[
            "could not start on amd64",
            "loader of glibc",
            "target = \"musl\"",
        ],
    );
    assert_lacks(&said, &["Compiling"]);

    let glibc = "mkdir lib lib64; cp -L /lib64/ld-linux* lib64; \
                 cp -L /usr/lib/x86_64-linux-gnu/libc.so.6 lib";
    folder.make_base(
        "b",
        "amd64",
        &[
            glibc,
            // Debian's loader does not look there.
            "mkdir -p usr/lib64; cp -L /usr/lib/x86_64-linux-gnu/libgcc_s.so.1 usr/lib64",
        ],
        "",
    );
    folder.amend("[image.demo]", "[image.demo]\nbase = 'oci:base/b'");
    assert_has(
        &folder.xship("images").fails(),
        &["/usr/bin/demo needs libgcc_s.so.1"],
    );
    folder
        .amend(
            "[image.demo]",
            "[image.demo]\nenv.LD_LIBRARY_PATH = '/usr/lib64'",
        )
        .xship("images")
        .ok();

    folder.make_base(
        "old",
        "amd64",
        &[
            glibc,
            "mkdir lib; cp -L /usr/lib/x86_64-linux-gnu/libm.so.6 lib/libgcc_s.so.1",
        ],
        "",
    );
    assert_has(
        &folder.amend("base/b", "base/old").xship("images").fails(),
        &["needs GCC_", "too old"],
    );
}

#[test]
#[ignore = "needs busybox, skopeo and umoci"]
fn a_static_program_starts_on_scratch() {
    let folder = Folder::workspace();
    folder.config("[release]\narches = ['arm64']\n[arch.arm64]\ntarget = 'musl'\n[image.demo]\n");
    let archive = folder.release("--format oci").find("demo", "oci", "all");
    let (bundle, config) = folder.unpack_image(&format!("oci-archive:{archive}"), "arm64");
    assert_eq!(config["config"]["Entrypoint"], json!(["/usr/bin/demo"]));
    assert_eq!(
        bundle.run("qemu-aarch64-static rootfs/usr/bin/demo").ok(),
        "hello\n"
    );
}
