//! Prebuilt programs: their checks, and the dependencies read from them.

use super::root::Root;
use crate::support::{Folder, assert_has, assert_lacks};

/// An arm64 program that needs libc, libm, libz.so.1 and libown.so.2, which has versioned symbols.
fn prebuilt(packages: &str) -> Folder {
    let folder = Folder::workspace();
    folder
        .write("own.c", "int own(void) { return 0; }")
        .write("own.map", "OWN_2 { own; };")
        .write("z.c", "int z(void) { return 0; }");
    folder.write(
        "main.c",
        "#include <math.h>\nint own(void), z(void);\n\
         int main(int n, char **v) { return own() + z() + cos(n); }",
    );
    for arguments in [
        "-shared own.c -Wl,-soname,libown.so.2,--version-script=own.map -o libown.so.2",
        "-shared z.c -Wl,-soname,libz.so.1 -o libz.so.1",
        "main.c libown.so.2 libz.so.1 -lm -o tool",
    ] {
        folder
            .run(&format!("aarch64-linux-gnu-gcc {arguments}"))
            .ok();
    }
    folder.config(&format!(
        "[release]\narches = ['arm64']\nglibc = '2.36'\n[package.pkg]\n{packages}"
    ));
    folder
}

const TOOL: &str = "files = [{ src = 'tool', dst = '/usr/bin/' }]";

#[test]
#[ignore = "needs zig, dpkg and rpm"]
fn an_unknown_library_is_an_error_that_names_the_key() {
    let folder = prebuilt(TOOL);
    assert_has(
        &folder.xship("debs").fails(),
        &[
            "tool needs libown.so.2",
            "deb.libraries = { \"libown.so.2\" = \"PACKAGE\" }",
        ],
    );
    let config = folder.read("build/release.toml");
    let released = folder
        .config(&format!(
            "{config}\ndeb.libraries.'libown.so.2' = 'libown2 >= 2.1'"
        ))
        .release("");
    assert_eq!(
        folder.deb_field(&released.find("pkg", "deb", "arm64"), "Depends"),
        "libc6 (>= 2.34), libown2 (>= 2.1), zlib1g"
    );
    let manual = folder
        .config(&format!("{config}\nauto-depends = false"))
        .release("");
    assert_eq!(
        folder.deb_field(&manual.find("pkg", "deb", "arm64"), "Depends"),
        ""
    );
}

#[test]
#[ignore = "needs zig, dpkg and rpm"]
fn an_rpm_requires_and_provides_what_rpms_own_generator_finds() {
    let folder = prebuilt(TOOL);
    let lines = |text: String| {
        let mut lines: Vec<String> = text
            .lines()
            .filter(|line| line.contains(".so"))
            .map(str::to_owned)
            .collect();
        lines.sort();
        lines
    };
    let elfdeps = |arguments: &str| {
        lines(
            folder
                .run(&format!("/usr/lib/rpm/elfdeps {arguments}"))
                .ok(),
        )
    };
    let rpm = folder.release("--format rpm").find("pkg", "rpm", "arm64");
    assert_eq!(
        lines(folder.rpm_query(&rpm, "--requires")),
        elfdeps("--requires tool")
    );
    folder.config(
        "[release]\narches = ['arm64']\n[package.pkg]\n\
         files = [{ src = 'libown.so.2', dst = '/usr/lib64/' }]",
    );
    let rpm = folder.release("--format rpm").find("pkg", "rpm", "arm64");
    assert_eq!(
        lines(folder.rpm_query(&rpm, "--provides")),
        elfdeps("--provides libown.so.2")
    );
}

#[test]
#[ignore = "needs zig, dpkg and rpm"]
fn a_library_that_the_package_or_a_sibling_ships_needs_no_key() {
    let folder = prebuilt(
        "files = [{ src = 'tool', dst = '/usr/bin/' }, { src = 'libown.so.2', \
         dst = '/usr/lib/pkg/' }]",
    );
    let link = "main.c libown.so.2 libz.so.1 -lm -o tool -Wl,-rpath,/usr/lib/pkg";
    folder.run(&format!("aarch64-linux-gnu-gcc {link}")).ok();
    let released = folder.release("");
    assert_eq!(
        folder.deb_field(&released.find("pkg", "deb", "arm64"), "Depends"),
        "libc6 (>= 2.34), zlib1g"
    );
    assert_lacks(
        &folder.rpm_query(
            &released.find("pkg", "rpm", "arm64"),
            "--requires --provides",
        ),
        &["libown"],
    );

    let folder = prebuilt(&format!(
        "{TOOL}\n[package.libown2]\nfiles = [{{ src = 'libown.so.2', \
         dst = '/usr/lib/aarch64-linux-gnu/' }}]"
    ));
    assert_has(
        &folder.deb_field(
            &folder.release("-p pkg").find("pkg", "deb", "arm64"),
            "Depends",
        ),
        &["libown2 (>= 1.2.3-1)"],
    );
    let library = folder.release("").find("libown2", "deb", "arm64");
    let control = Root::busybox("deb")
        .install(&library)
        .sh("cat /var/lib/dpkg/info/libown2.shlibs /var/lib/dpkg/info/libown2.triggers");
    assert_eq!(
        control,
        "libown 2 libown2 (>= 1.2.3)\nactivate-noawait ldconfig"
    );
}

#[test]
#[ignore = "needs zig, dpkg and rpm"]
fn a_siblings_private_library_counts_only_for_a_program_that_looks_there() {
    let folder = prebuilt(&format!(
        "{TOOL}\ndeb.libraries.'libown.so.2' = 'libown2'\n[package.bundle]\n\
         files = [{{ src = 'libz.so.1', dst = '/usr/lib/bundle/' }}]"
    ));
    let depends = || folder.deb_field(&folder.release("").find("pkg", "deb", "arm64"), "Depends");
    assert_eq!(depends(), "libc6 (>= 2.34), libown2, zlib1g");
    folder
        .run(
            "aarch64-linux-gnu-gcc main.c libown.so.2 libz.so.1 -lm -o tool \
             -Wl,-rpath,$ORIGIN/../lib/bundle",
        )
        .ok();
    assert_eq!(depends(), "libc6 (>= 2.34), libown2, bundle (>= 1.2.3-1)");
}

#[test]
#[ignore = "needs zig, dpkg and rpm"]
fn a_prebuilt_program_that_could_not_run_is_refused_before_compiling() {
    let folder = prebuilt(&format!("bins = ['demo']\n{TOOL}"));
    assert_has(
        &folder.xship("rpms --arch amd64").fails(),
        &["tool is built for arm64, not for amd64"],
    );
    folder.config(&folder.read("build/release.toml").replace("2.36", "2.28"));
    assert_has(
        &folder.xship("rpms").fails(),
        &["tool needs __libc_start_main@GLIBC_2.34, which is newer than glibc 2.28"],
    );
    assert!(!folder.exists("target/xship/release/cargo"));
    folder.config(&format!("[package.pkg]\narches = ['all']\n{TOOL}"));
    assert_has(&folder.xship("debs").fails(), &["architecture-independent"]);
    folder
        .config(
            "[package.pkg]\narches = ['all']\nfiles = [{ src = 'tool', \
             dst = '/usr/lib/firmware/', inspect-elf = false }]",
        )
        .xship("debs")
        .ok();
    folder
        .config(&format!("[package.pkg]\n{TOOL}"))
        .run("truncate -s 100 tool")
        .ok();
    assert_has(
        &folder.xship("debs").fails(),
        &["tool is a damaged ELF file"],
    );
}

#[test]
#[ignore = "needs zig, dpkg and rpm"]
fn a_package_can_carry_compiled_catalogues() {
    let folder = super::package("translations = ['app']\n[translations.app]");
    folder.write(
        "translations/app/de.po",
        "msgid \"\"\nmsgstr \"Content-Type: text/plain; charset=UTF-8\\n\"\n\nmsgid \"yes\"\n\
         msgstr \"ja\"\n",
    );
    let released = folder.release("--allow-stale");
    for root in Root::both() {
        root.install(&released.pkg(root.format));
        assert_has(
            &root
                .folder
                .run("msgunfmt usr/share/locale/de/LC_MESSAGES/app.mo")
                .ok(),
            &["msgstr \"ja\""],
        );
    }
}

/// `tool` needs libouter.so.1, which needs libinner.so.1. Both go into /usr/lib/pkg.
fn with_private_libraries(link: &str, more_files: &str) -> Folder {
    let folder = super::package(&format!(
        "files = [{{ src = 'tool', dst = '/usr/bin/' }}, \
         {{ src = 'lib*.so.1', dst = '/usr/lib/pkg/' }}, {more_files}]"
    ));
    folder
        .write("inner.c", "int inner(void) { return 0; }")
        .write(
            "outer.c",
            "int inner(void); int outer(void) { return inner(); }",
        )
        .write(
            "main.c",
            "int outer(void); int main(void) { return outer(); }",
        );
    for arguments in [
        "-shared inner.c -Wl,-soname,libinner.so.1 -o libinner.so.1",
        "-shared outer.c libinner.so.1 -Wl,-soname,libouter.so.1 -o libouter.so.1",
        &format!("main.c libouter.so.1 -Wl,-rpath-link,. -o tool {link}"),
    ] {
        folder.run(&format!("gcc {arguments}")).ok();
    }
    folder
}

#[test]
#[ignore = "needs zig, dpkg and rpm"]
fn a_private_library_is_refused_exactly_where_the_loader_misses_it() {
    const RUN_PATH: &str = "-Wl,-rpath,$ORIGIN/../lib/pkg";
    for (link, missed) in [
        (String::new(), Some("libouter.so.1")),
        ("-Wl,-rpath,$ORIGIN".to_owned(), Some("libouter.so.1")),
        (
            format!("{RUN_PATH},--enable-new-dtags"),
            Some("libinner.so.1"),
        ),
        (format!("{RUN_PATH},--disable-new-dtags"), None),
        (format!("{RUN_PATH},--no-as-needed libinner.so.1"), None),
        (
            "-Wl,-rpath,$ORIGIN/../lib/link,--disable-new-dtags".to_owned(),
            None,
        ),
    ] {
        let folder = with_private_libraries(&link, "{ link = '/usr/lib/link', to = 'pkg' }");
        let copy =
            "mkdir -p r/bin r/lib/pkg; cp tool r/bin; cp lib*.1 r/lib/pkg; ln -s pkg r/lib/link";
        folder.run(&format!("sh -ec '{copy}'")).ok();
        let started = folder.run("r/bin/tool");
        let Some(soname) = missed else {
            started.ok();
            folder.release("--format deb,rpm");
            continue;
        };
        assert_has(&started.exits(127).stderr, &[soname]);
        for command in ["debs", "rpms"] {
            assert_has(
                &folder.xship(command).fails(),
                &[&format!("needs {soname}"), "-Wl,-rpath,/usr/lib/pkg"],
            );
        }
    }
}

#[test]
#[ignore = "needs zig, dpkg and rpm"]
fn a_wrapper_or_ldconfig_can_lead_the_loader_to_a_private_library() {
    for (dst, text) in [
        ("/etc/ld.so.conf.d/pkg.conf", "# Ours\n/usr/lib/pkg/\n"),
        (
            "/usr/bin/run",
            "#!/bin/sh\nLD_LIBRARY_PATH=/usr/lib/pkg exec tool\n",
        ),
    ] {
        let folder = with_private_libraries("", &format!("{{ src = 'lead', dst = '{dst}' }}"));
        let deb = folder.write("lead", text).release("").pkg("deb");
        let control = folder.run(&format!("dpkg-deb --info {deb}")).ok();
        assert_eq!(control.contains("triggers"), dst.ends_with(".conf"));
    }
}

#[test]
#[ignore = "needs zig, dpkg and rpm"]
fn apt_picks_the_real_alsa_library_before_and_after_its_renaming() {
    let folder = super::package(TOOL);
    folder
        .write("alsa.c", "int snd(void) { return 0; }")
        .write("main.c", "int snd(void); int main(void) { return snd(); }");
    for arguments in [
        "-shared alsa.c -Wl,-soname,libasound.so.2 -o alsa.so",
        "main.c alsa.so -o tool",
    ] {
        folder.run(&format!("gcc {arguments}")).ok();
    }
    let depends = folder.deb_field(&folder.release("--format deb").pkg("deb"), "Depends");
    let stanza = |name: &str, version: &str, field: &str| {
        format!(
            "Package: {name}\nVersion: {version}\nArchitecture: amd64\nFilename: {name}.deb\n\
             Size: 1\n{field}\n\n"
        )
    };
    for (real, provides, installs) in [
        ("libasound2", "", true),
        ("libasound2t64", "Provides: libasound2 (= 1.2.11)", true),
        // So it is on armhf, where the new library has another ABI.
        ("libasound2t64", "", false),
    ] {
        let apt = Folder::new();
        let index = [
            stanza("pkg", "1", &format!("Depends: {depends}")),
            stanza("libc6", "2.39", ""),
            stanza("liboss4-salsa-asound2", "4.2", "Provides: libasound2"),
            stanza(real, "1.2.11", provides),
        ];
        apt.write("repo/Packages", index.concat())
            .write("var/lib/dpkg/status", "")
            .write(
                "etc/apt/sources.list",
                format!("deb [trusted=yes] file:{}/repo ./", apt.path),
            )
            .write(
                "apt.conf",
                format!("Dir \"{}\";\nAPT::Sandbox::User root;", apt.path),
            );
        apt.run("mkdir -p var/lib/apt/lists/partial var/cache/apt/archives/partial")
            .ok();
        let run = |args: &str| apt.run(&format!("env APT_CONFIG=apt.conf apt-get {args}"));
        run("update").ok();
        let said = run("--simulate install pkg").stdout;
        assert_eq!(said.contains(&format!("Inst {real} ")), installs, "{said}");
        assert_lacks(&said, &["Inst liboss4"]);
    }
}
