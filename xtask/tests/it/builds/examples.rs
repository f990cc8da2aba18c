//! The two worked examples, taken from the manual as they stand there.

use super::paths;
use crate::release::root::Root;
use crate::support::{Folder, assert_has, repository};

/// A workspace with the config that follows a heading of the manual.
fn example(heading: &str) -> Folder {
    let page = std::fs::read_to_string(repository().join("docs/variants.md")).unwrap();
    let section = page.split_once(heading).unwrap().1;
    let config = section
        .split("```")
        .nth(1)
        .unwrap()
        .trim_start_matches("toml\n");
    assert!(config.lines().count() <= 25);
    let folder = Folder::workspace();
    let unit = "[Service]\nExecStart=/usr/bin/demo\n[Install]\nWantedBy=multi-user.target\n";
    folder.config(config).write("packaging/demo.service", unit);
    folder.run("cargo generate-lockfile").ok();
    folder.commit("first");
    folder
}

#[test]
#[ignore = "needs root, zig, QEMU and dpkg"]
fn the_command_line_tool_has_static_tarballs_that_run_and_a_deb() {
    let folder = example("## A command-line tool");
    assert_eq!(paths(&folder.xship("plan --json").json()).len(), 8);
    // The other two need a standard library of their own, and add nothing new.
    folder.xship("release --arch amd64,arm64,i386,armv6").ok();
    for (target, qemu) in [
        ("x86_64-unknown-linux-musl", "x86_64-static"),
        ("aarch64-unknown-linux-musl", "aarch64-static"),
        ("i686-unknown-linux-musl", "i386-static"),
        ("arm-unknown-linux-musleabihf", "arm-static -cpu arm1176"),
    ] {
        let top = format!("demo-v1.2.3-{target}");
        folder.run(&format!("tar -xf dist/{top}.tar.gz")).ok();
        assert_eq!(
            folder.run(&format!("qemu-{qemu} {top}/demo")).ok(),
            "hello\n"
        );
        let program = folder.join(&format!("{top}/demo"));
        auditable_info::audit_info_from_file(program.as_ref(), Default::default()).unwrap();
    }
    let root = Root::busybox("deb");
    root.install(&folder.join("dist/demo_1.2.3-1_amd64.deb"));
    assert_eq!(root.folder.run("env usr/bin/demo").ok(), "hello\n");
}

#[test]
#[ignore = "needs zig, dpkg and skopeo"]
fn the_daemon_has_packages_for_two_floors_a_static_image_and_its_source() {
    let folder = example("## A daemon");
    let manifest = folder.xship("release --arch amd64 --json").json();
    let expected = [
        "demo-1.2.3-1.el7.x86_64.rpm",
        "demo-1.2.3-1.x86_64.rpm",
        "demo-1.2.3-src.tar.gz",
        "demo-1.2.3.oci.tar",
        "demo_1.2.3-1.el7_amd64.deb",
        "demo_1.2.3-1_amd64.deb",
    ];
    assert_eq!(paths(&manifest), expected);
    for (revision, glibc) in [("1", "2.28"), ("1.el7", "2.17")] {
        let deb = folder.join(&format!("dist/demo_1.2.3-{revision}_amd64.deb"));
        let needs = folder.deb_field(&deb, "Depends");
        let floor = needs.split_once("libc6 (>= ").unwrap().1;
        assert!(&floor[..4] <= glibc && &floor[..4] > "2.10", "{needs}");
    }
    folder
        .run("skopeo copy oci-archive:dist/demo-1.2.3.oci.tar dir:image")
        .ok();
    folder
        .run("sh -c 'mkdir root; for layer in image/*; do tar -xf $layer -C root; done; :'")
        .ok();
    assert_has(&folder.run("file root/usr/bin/demo").ok(), &["static"]);
    assert_eq!(folder.run("env root/usr/bin/demo").ok(), "hello\n");
}
