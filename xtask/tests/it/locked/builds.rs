//! A program that links a distro's library, in a deb, an image and an SBOM.

use super::mirror::Mirror;
use crate::support::{Folder, Run, assert_has, assert_lacks};

const LIBRARY: &str = r#"
    mkdir -p lib/x86_64-linux-gnu
    echo 'int old(void) { return 1; } int foo(void) { return 40; } int new(void) { return 3; }' |
        cc -shared -fPIC -xc - -Wl,-soname,libfoo.so.1 -o lib/x86_64-linux-gnu/libfoo.so.1
    printf 'libfoo.so.1 libfoo1 #MINVER#\n foo@Base 1.4\n new@Base 2\n old@Base 1\n' \
        >DEBIAN/symbols"#;

/// Its library is reached through a linker script and a link, both with absolute paths.
const HEADERS: &str = r#"
    lib=usr/lib/x86_64-linux-gnu; mkdir -p $lib/pkgconfig usr/include
    echo 'int foo(void); enum { MORE = 2 };' >usr/include/foo.h
    ln -s /lib/x86_64-linux-gnu/libfoo.so.1 $lib/libfoo-real.so
    echo "GROUP ( /$lib/libfoo-real.so )" >$lib/libfoo.so
    printf 'Name: foo\nDescription: foo\nVersion: 2\nLibs: -lfoo\n' >$lib/pkgconfig/foo.pc"#;

const LIBC: &str = "
    lib=lib/x86_64-linux-gnu; mkdir -p $lib lib64
    for it in libc.so.6 libm.so.6 libpthread.so.0 libdl.so.2 ld-linux-x86-64.so.2; do
        cp /$lib/$it $lib
    done
    ln -s /$lib/ld-linux-x86-64.so.2 lib64
    for it in symbols shlibs; do dpkg-query --control-show libc6:amd64 $it >DEBIAN/$it; done";

const AUTHORITIES: &str = "
    mkdir -p usr/share/ca-certificates/mozilla; cd usr/share/ca-certificates/mozilla
    printf first >a.crt; echo second >b.crt";

const TOOL: &str = r#"
    mkdir -p usr/sbin; touch usr/sbin/tool-nft
    printf '#!/bin/sh\nupdate-alternatives --install /usr/sbin/tool tool /usr/sbin/tool-nft 2\n' \
        >DEBIAN/postinst
    chmod +x DEBIAN/postinst"#;

/// Uses the tools as the crates cc, cmake and pkg-config do.
const BUILD_SCRIPT: &str = r#"
fn main() {
    let script = "
        if $PKG_CONFIG --exists zlib; then exit 1; fi
        $PKG_CONFIG --libs foo
        cd $OUT_DIR
        printf '#include <stdio.h>\n#include <foo.h>\nint sum(void) { return foo() + MORE; }' >s.c
        $CC_x86_64_unknown_linux_gnu -O1 -c s.c -o s.o
        ar crs libsum.a s.o
        echo $BINDGEN_EXTRA_CLANG_ARGS_x86_64_unknown_linux_gnu | grep -q sysroots
        echo 'cmake_minimum_required(VERSION 3.10)
            project(p NONE)
            find_library(FOO foo REQUIRED)
            find_path(HEADER foo.h REQUIRED)
            find_path(HOSTS stdio.h)
            if(HOSTS)
              message(FATAL_ERROR ${HOSTS})
            endif()' >CMakeLists.txt
        cmake -B b -DCMAKE_TOOLCHAIN_FILE=$CMAKE_TOOLCHAIN_FILE_x86_64_unknown_linux_gnu >&2";
    let status = std::process::Command::new("sh").args(["-ec", script]).status();
    assert!(status.unwrap().success());
    println!("cargo:rustc-link-search={}", std::env::var("OUT_DIR").unwrap());
    println!("cargo:rustc-link-lib=static=sum\ncargo:rustc-link-lib=foo");
}"#;

const MAIN: &str = r#"
unsafe extern "C" { safe fn sum() -> i32; }
fn main() { println!("{}", sum()); }
#[test] fn adds() { assert_eq!(sum(), 42); }"#;

#[test]
#[ignore = "needs apt, cmake, gpg, pkg-config, syft, umoci and zig"]
fn one_list_of_packages_serves_the_build_the_deb_the_image_and_the_sbom() {
    let (mirror, folder) = (Mirror::new(), Folder::workspace());
    mirror
        .add("stable libc6 2.36-9", "", LIBC)
        .add("stable libfoo1 2.1", "Depends: libc6 (>= 2.34)", LIBRARY)
        .add("stable libfoo-dev 2.1", "Depends: libfoo1", HEADERS)
        .add("stable ca-certificates 1", "", AUTHORITIES)
        .add("stable tool 1", "", TOOL)
        .publish("");
    folder.add_crate("demo", "", MAIN);
    folder.write("crates/demo/build.rs", BUILD_SCRIPT);
    let image = "[image.demo]\ninstall = ['ca-certificates', 'tool']";
    folder.config(&mirror.config(image));
    folder.xship("lock").ok();
    let said = folder.xship("release --format deb").fails();
    assert_has(&said, &["`build` under [distro.test]"]);

    folder.config(&mirror.config(&format!("build = ['libfoo-dev']\n{image}")));
    folder.xship("lock").ok();
    let said = folder.xship("release --offline --format deb,oci,sbom");
    assert_has(&said.exits(0).stderr, &["install scripts of tool in"]);
    assert_has(&folder.read("dist/manifest.json"), &["\"glibc\": \"2.34\""]);
    folder.xship("test").ok();

    let sh = |script: &str| folder.command("sh").args(["-ec", script]).outcome().ok();
    let by_dpkg = sh(&format!(
        "mkdir -p target/judge/debian; cd target/judge; echo 'Source: demo' >debian/control
         dpkg-deb -R ../../dist/demo_*.deb debian/demo
         dpkg-deb -R {}/pool/stable/libfoo1_*.deb debian/libfoo1
         dpkg-shlibdeps -O debian/demo/usr/bin/demo",
        mirror.0.path
    ));
    let ours = sh("dpkg-deb -f dist/demo_*.deb Depends");
    assert_has(&ours, &["libfoo1 (>= 1.4)"]);
    assert_eq!(format!("shlibs:Depends={ours}"), by_dpkg);

    sh(
        "skopeo copy oci-archive:$(ls dist/*.oci.tar) oci:target/layout:it
        umoci unpack --rootless --image target/layout:it target/bundle",
    );
    let root = "target/bundle/rootfs";
    assert_eq!(
        sh(&format!("unshare -r chroot {root} /usr/bin/demo")),
        "42\n"
    );
    let bundle = folder.read(&format!("{root}/etc/ssl/certs/ca-certificates.crt"));
    assert_eq!(bundle, "first\nsecond\n");
    assert!(folder.exists(&format!("{root}/usr/sbin/tool")));
    let scanned = sh("SYFT_CHECK_FOR_APP_UPDATE=false syft -q -o purls oci-dir:target/layout");
    let packages = ["libc6@2.36-9", "libfoo1@2.1", "ca-certificates@1", "tool@1"];
    for package in packages.map(|it| format!("pkg:deb/debian/{it}?arch=amd64&distro=debian-12")) {
        assert_has(&scanned, &[&package]);
        assert_has(&sh("cat dist/*.cdx.json"), &[&package]);
    }
    assert_lacks(&scanned, &["libfoo-dev"]);

    // On that image as a base, nothing is left to add.
    let rest = format!("build = ['libfoo-dev']\n{image}\nbase = 'oci:target/layout:it'");
    folder.config(&mirror.config(&rest));
    folder.xship("release --format oci").ok();
    let layers = sh("skopeo inspect oci-archive:$(ls dist/*.oci.tar) | jq '.Layers | length'");
    assert_eq!(layers, "3\n");
}
