//! Tarballs for people and installers, and the list of crates in each program.

use super::demo;
use crate::support::assert_has;

#[test]
fn a_flat_tarball_has_programs_licence_and_readme_at_the_top() {
    let folder = demo(
        "formats = ['tar']
        [package.demo]
        tar.name = '{{ name }}-v{{ semver }}-{{ target }}'
        tar.layout = 'flat'
        files = [
          { src = 'README.md', dst = '/usr/share/man/man1/demo.1' },
          { link = '/usr/bin/d', to = '/usr/bin/demo' },
        ]",
    );
    folder
        .write("README.md", "Read me\n")
        .write("LICENSE", "MIT\n");
    folder.xship("release").ok();
    let top = "demo-v1.2.3-x86_64-unknown-linux-gnu";
    folder.run(&format!("tar -xf dist/{top}.tar.gz")).ok();
    let listed = folder.run(&format!("ls {top}")).ok();
    assert_eq!(listed, "LICENSE\nREADME.md\nd\ndemo\nshare\n");
    assert!(folder.exists(&format!("{top}/share/man/man1/demo.1")));
    assert_eq!(folder.run(&format!("env {top}/d")).ok(), "false false\n");
}

#[test]
#[ignore = "needs gdb"]
fn gdb_finds_the_debug_tarballs_symbols_once_both_are_unpacked() {
    let folder = demo("formats = ['tar']\n[package.demo]\ndebug-package = true");
    folder.xship("release").ok();
    for name in ["demo", "demo-debug"] {
        folder
            .run(&format!("tar -xf dist/{name}-1.2.3-linux-amd64.tar.gz"))
            .ok();
    }
    let program = "demo-1.2.3-linux-amd64/usr/bin/demo";
    let said = folder.run(&format!(
        "gdb-multiarch -batch -ex 'info line demo::main' {program}"
    ));
    assert_has(&said.ok(), &["main.rs"]);
    auditable_info::audit_info_from_file(folder.join(program).as_ref(), Default::default())
        .unwrap();
}

#[test]
fn cargo_auditables_reader_finds_the_crates_of_each_program_and_no_others() {
    let folder = demo("formats = ['bin']");
    let needs = "[dependencies]\nlinked.path = '../linked'\n\
                 [build-dependencies]\ntool.path = '../tool'\n";
    folder
        .add_crate("demo", needs, "fn main() {}")
        .write("crates/demo/build.rs", "fn main() {}");
    for name in ["linked", "tool", "other"] {
        folder.add_crate(name, "", "fn main() {}");
        folder.write(&format!("crates/{name}/src/lib.rs"), "");
    }
    let read = || {
        folder.xship("release").ok();
        let program = folder.join("dist/bin/amd64/demo");
        auditable_info::audit_info_from_file(program.as_ref(), Default::default())
    };
    let packages = read().unwrap().packages;
    let listed = packages
        .iter()
        .map(|it| format!("{} {:?} {}", it.name, it.kind, it.root));
    let expected = [
        "demo Runtime true",
        "linked Runtime false",
        "tool Build false",
    ];
    assert_eq!(listed.collect::<Vec<_>>(), expected);
    assert_eq!(packages[0].dependencies, [1, 2]);

    super::configure(
        &folder,
        "formats = ['bin']\n[package.demo]\nauditable = false",
    );
    assert!(read().is_err());
}
