//! cargo-deb's assets, in all their forms.

use super::{MAIN, QUICK, with_metadata};
use crate::support::assert_has;

#[test]
#[ignore = "needs dpkg"]
fn a_table_with_no_assets_ships_the_programs_and_the_readme() {
    let folder = with_metadata("[package.metadata.deb]\n");
    folder
        .touch(&["README.md"])
        .write("crates/demo/src/bin/helper.rs", MAIN);
    assert_eq!(
        folder.deb_files(&folder.one("deb", "")),
        [
            "-rwxr-xr-x /usr/bin/demo",
            "-rwxr-xr-x /usr/bin/helper",
            "-rw-r--r-- /usr/share/doc/demo/README.md"
        ]
    );
}

#[test]
#[ignore = "needs dpkg"]
fn every_form_of_asset_lands_where_cargo_deb_puts_it() {
    let folder = with_metadata(
        r#"[package.metadata.deb]
conf-files = ["var/lib/demo/b.txt"]
assets = [
  "$auto",
  ["target/release/other", "usr/sbin/", "750"],
  ["demo.conf", "./etc/demo/"],
  { source = "key", dest = "/etc/demo/secret", mode = "600" },
  { dest = "usr/sbin/demod", link_name = "/usr/bin/demo" },
  { dest = "opt/", link_name = "../usr/bin/demo" },
  ["data/*", "var/lib/demo", "644"],
  ["data/**/*.txt", "usr/share/demo/", "444"],
  ["icons/*/small.png", "usr/share/pixmaps", "644"],
  ["NEWS", "usr/share/doc/demo/", "644"],
  ["demo.1", "usr/share/man/man1/", "644"],
]
"#,
    );
    folder.add_crate("other", "", MAIN);
    folder.touch(&[
        "demo.conf",
        "key",
        "data/a.txt",
        "data/b.txt",
        "data/deep/c.txt",
        "icons/red/small.png",
        "NEWS",
        "demo.1",
    ]);
    let deb = folder.one("deb", "");
    assert_eq!(
        folder.deb_files(&deb),
        [
            "-rw-r--r-- /etc/demo/demo.conf",
            "-rw------- /etc/demo/secret",
            "lrwxrwxrwx /opt/demo -> /usr/bin/demo",
            "-rwxr-xr-x /usr/bin/demo",
            "lrwxrwxrwx /usr/sbin/demod -> ../bin/demo",
            "-rwxr-x--- /usr/sbin/other",
            "-r--r--r-- /usr/share/demo/a.txt",
            "-r--r--r-- /usr/share/demo/b.txt",
            "-r--r--r-- /usr/share/demo/deep/c.txt",
            "-rw-r--r-- /usr/share/doc/demo/NEWS.gz",
            "-rw-r--r-- /usr/share/man/man1/demo.1.gz",
            "-rw-r--r-- /usr/share/pixmaps/small.png",
            "-rw-r--r-- /var/lib/demo/a.txt",
            "-rw-r--r-- /var/lib/demo/b.txt",
        ]
    );
    assert_eq!(
        folder.run(&format!("dpkg-deb --info {deb} conffiles")).ok(),
        "/etc/demo/demo.conf\n/etc/demo/secret\n/var/lib/demo/b.txt\n"
    );
}

#[test]
#[ignore = "needs dpkg"]
fn the_first_source_for_a_path_wins_over_a_later_glob() {
    let folder = with_metadata(
        "[package.metadata.deb]\nassets = [['d/run', 'opt/d/', '755'], ['d/*', 'opt/d/', '644']]\n",
    );
    folder.touch(&["d/run", "d/text"]);
    assert_has(
        &folder.warnings(""),
        &["/opt/d/run already comes from line"],
    );
    assert_eq!(
        folder.deb_files(&folder.one("deb", "")),
        ["-rwxr-xr-x /opt/d/run", "-rw-r--r-- /opt/d/text"]
    );
}

#[test]
#[ignore = "needs dpkg"]
fn links_are_followed_unless_they_are_to_be_preserved() {
    let folder = with_metadata(
        r#"[package.metadata.deb]
assets = [
  ["d/link", "opt/followed", "644"],
  ["d/*", "opt/all/", "644"],
  { source = "d/link", dest = "opt/kept", preserve_symlinks = true },
]
[package.metadata.deb.variants.links]
preserve-symlinks = true
assets = [["d/link", "opt/", "644"]]
"#,
    );
    folder
        .touch(&["d/real"])
        .run("ln -s real crates/demo/d/link")
        .ok();
    let deb = folder.one("deb", "");
    assert_eq!(
        folder.deb_files(&deb),
        [
            "-rw-r--r-- /opt/all/link",
            "-rw-r--r-- /opt/all/real",
            "-rw-r--r-- /opt/followed",
            "lrwxrwxrwx /opt/kept -> real"
        ]
    );
    assert_eq!(folder.deb_text(&deb, "/opt/followed"), "d/real\n");
    assert_eq!(
        folder.deb_files(&folder.one("deb", "--variant links")),
        ["lrwxrwxrwx /opt/link -> real"]
    );
}

#[test]
#[ignore = "needs dpkg"]
fn dots_after_a_linked_folder_lead_to_the_parent_of_its_target() {
    let folder = with_metadata(
        "[package.metadata.deb]\nassets = [['linked/../file', 'opt/far'], ['../demo/file', \
         'opt/near']]\n",
    );
    folder
        .touch(&["file"])
        .write("shared/file", "far\n")
        .write("shared/inner/keep", "");
    folder
        .run("ln -s ../../shared/inner crates/demo/linked")
        .ok();
    let deb = folder.one("deb", "");
    assert_eq!(folder.deb_text(&deb, "/opt/far"), "far\n");
    assert_eq!(folder.deb_text(&deb, "/opt/near"), "file\n");
}

#[test]
#[ignore = "needs dpkg"]
fn variants_append_and_merge_assets() {
    let folder = with_metadata(
        r#"[package.metadata.deb]
assets = [["a", "opt/a", "644"], ["b", "opt/b", "644"]]
[package.metadata.deb.variants.more]
merge-assets.append = [["c", "opt/c", "644"]]
[package.metadata.deb.variants.dest]
merge-assets.by.dest = [["c", "opt/a", "600"]]
[package.metadata.deb.variants.src]
merge-assets.by.src = [["a", "opt/moved", "644"]]
"#,
    );
    folder.touch(&["a", "b", "c"]);
    let files = |variant: &str| {
        folder
            .deb_files(&folder.one("deb", &format!("--variant {variant}")))
            .join(", ")
    };
    assert_eq!(
        files("more"),
        "-rw-r--r-- /opt/a, -rw-r--r-- /opt/b, -rw-r--r-- /opt/c"
    );
    assert_eq!(files("dest"), "-rw------- /opt/a, -rw-r--r-- /opt/b");
    assert_eq!(files("src"), "-rw-r--r-- /opt/b, -rw-r--r-- /opt/moved");
}

#[test]
#[ignore = "needs dpkg"]
fn any_way_to_cargos_folder_names_a_program_to_compile() {
    let folder = with_metadata(
        "[package.metadata.deb]\nassets = [['../../target/release/demo', 'usr/bin/'], \
         ['target/release/tool-*', 'opt/t', '755']]\n",
    );
    folder
        .write("crates/demo/src/bin/tool-a.rs", MAIN)
        .write("crates/demo/src/bin/unlisted.rs", MAIN);
    assert_eq!(
        folder.deb_files(&folder.one("deb", "")),
        ["-rwxr-xr-x /opt/t/tool-a", "-rwxr-xr-x /usr/bin/demo"]
    );
}

#[test]
#[ignore = "needs dpkg"]
fn a_question_mark_alone_names_one_file() {
    let folder = with_metadata("[package.metadata.deb]\nassets = [['v?', 'opt/renamed', '644']]\n");
    folder.touch(&["v1"]);
    assert_eq!(
        folder.deb_files(&folder.one("deb", "")),
        ["-rw-r--r-- /opt/renamed"]
    );
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn a_shared_library_and_an_example_are_compiled_for_the_package() {
    let folder = with_metadata(
        "[lib]\ncrate-type = ['cdylib']\n[package.metadata.deb]\n\
         assets = ['$auto', ['target/release/examples/demo', 'usr/share/demo/', '755']]",
    );
    folder
        .write(
            "crates/demo/src/lib.rs",
            "#[unsafe(no_mangle)] pub extern \"C\" fn answer() -> i32 { 42 }",
        )
        .write(
            "crates/demo/examples/demo.rs",
            "fn main() { println!(\"example\"); }",
        );
    let deb = folder.one("deb", "");
    assert_eq!(
        folder.deb_files(&deb),
        [
            "-rwxr-xr-x /usr/bin/demo",
            "-rw-r--r-- /usr/lib/libdemo.so",
            "-rwxr-xr-x /usr/share/demo/demo"
        ]
    );
    folder.run(&format!("dpkg-deb --extract {deb} root")).ok();
    assert_eq!(folder.run("root/usr/share/demo/demo").ok(), "example\n");
    assert_eq!(folder.run("root/usr/bin/demo").ok(), "");
    let call =
        "python3 -c 'import ctypes; print(ctypes.CDLL(\"root/usr/lib/libdemo.so\").answer())'";
    assert_eq!(folder.run(call).ok(), "42\n");

    folder.config("[release]\narches = ['armhf', 'arm64']\n[package.demo]\nbins = ['libdemo.so']");
    let released = folder.release("--format rpm,sbom");
    for (arch, path) in [
        ("armhf", "/usr/lib/libdemo.so"),
        ("arm64", "/usr/lib64/libdemo.so"),
    ] {
        assert_eq!(
            folder
                .rpm_query(&released.find("demo", "rpm", arch), "--list")
                .lines()
                .next(),
            Some(path)
        );
    }
}

#[test]
#[ignore = "needs dpkg"]
fn a_missing_man_page_is_refused_unless_it_is_yet_to_be_prepared() {
    let folder =
        with_metadata("[package.metadata.deb]\nassets = [['made/demo.1', 'usr/share/man/man1/']]");
    assert_has(
        &folder.xship("plan").fails(),
        &[
            "there is no `crates/demo/made/demo.1`",
            "crates/demo/Cargo.toml:",
        ],
    );
    folder.config(&format!(
        "{QUICK}prepare = [['install', '-Dm644', 'Cargo.toml', 'crates/demo/made/demo.1']]"
    ));
    assert_eq!(
        folder.deb_files(&folder.one("deb", "")),
        ["-rw-r--r-- /usr/share/man/man1/demo.1.gz"]
    );
}

#[test]
#[ignore = "needs dpkg"]
fn what_an_earlier_build_left_in_cargos_folder_never_ships() {
    let with_leftover = |source: &str, path: &str| {
        let folder = with_metadata(&format!(
            "[package.metadata.deb]\nassets = [['{source}', 'opt/']]"
        ));
        folder.write(path, "old");
        assert_has(&folder.xship("debs").fails(), &["some earlier build"]);
        folder.config(&format!(
            "{QUICK}prepare = [['sed', '-i', 's/old/new/', '{path}']]"
        ));
        folder
    };
    for (source, path) in [
        ("target/release/data", "target/release/data"),
        (
            "target/release/build/demo-*/out/data",
            "target/release/build/demo-1/out/data",
        ),
    ] {
        let said = with_leftover(source, path).xship("debs").fails();
        assert_has(&said, &["some earlier build"]);
    }
    let folder = with_leftover("../../target/generated/data", "target/generated/data");
    assert_eq!(folder.deb_text(&folder.one("deb", ""), "/opt/data"), "new");
}

const MUSL: &str = "[package.metadata.deb]
assets = [['target/aarch64-unknown-linux-musl/release/demo', 'usr/bin/']]";

#[test]
#[ignore = "needs zig and dpkg"]
fn a_path_for_musl_gives_a_static_program() {
    let folder = with_metadata(MUSL);
    folder.config("[arch.aarch64]\nlinker = 'zig'");
    let deb = folder.one("deb", "--arch arm64");
    folder.run(&format!("dpkg-deb --extract {deb} root")).ok();
    assert_has(&folder.run("file root/usr/bin/demo").ok(), &["static"]);
}

#[test]
fn the_target_that_a_path_names_is_converted_and_never_forced_on_another_program() {
    let folder = with_metadata(MUSL);
    let plan = || folder.xship("plan --json --arch amd64").ok();
    assert_has(&plan(), &["x86_64-unknown-linux-musl"]);
    folder.config(&folder.xship("init --print").ok());
    assert_has(&plan(), &["x86_64-unknown-linux-musl"]);

    folder.config(QUICK).add_crate("other", "", MAIN);
    assert_has(
        &folder.xship("plan").fails(),
        &["other is also built for glibc"],
    );
    folder.config("[arch.amd64]\ntarget = 'musl'");
    assert_has(&plan(), &["x86_64-unknown-linux-musl"]);
}

#[test]
#[ignore = "needs dpkg"]
fn a_conffile_at_another_path_than_its_asset_is_refused() {
    let metadata = |path: &str| {
        format!(
            "[package.metadata.deb]\nconf-files = ['/etc/demo', '{path}']\n\
             assets = [['a.conf', 'opt/demo/'], ['a.conf', 'etc/demo/']]"
        )
    };
    let folder = with_metadata(&metadata("/opt/demo/a.cnof"));
    let said = folder.touch(&["a.conf"]).xship("debs").fails();
    assert_has(&said, &["did you mean `/opt/demo/a.conf`?"]);
    let deb = folder
        .add_crate("demo", &metadata("/opt/demo/a.conf"), MAIN)
        .one("deb", "");
    assert_eq!(
        folder.run(&format!("dpkg-deb --info {deb} conffiles")).ok(),
        "/etc/demo/a.conf\n/opt/demo/a.conf\n"
    );
}

#[test]
fn a_glob_that_becomes_a_list_ships_no_ignored_file_unless_its_folder_is_ignored() {
    let folder = with_metadata("[package.metadata.deb]\nassets = [['d/*', 'opt/d/']]");
    folder.touch(&["d/a", "d/.env", "d/deep/b"]);
    folder.write(".gitignore", ".env\n").commit("Start");
    assert_has(
        &folder.xship("plan").fails(),
        &["d/.env, which git ignores"],
    );
    folder.run("git rm -rq --cached crates/demo/d").ok();
    folder.write(".gitignore", "/crates/demo/d\n");
    assert_has(&folder.xship("plan -v").ok(), &["/opt/d/.env"]);
}
