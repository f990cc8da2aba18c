//! What is in a package, as dpkg, rpm and tar read it.

use std::collections::BTreeMap;

use proptest::prelude::*;

use super::root::Root;
use super::{ONE_FILE, Released, noise, package};
use crate::support::{Folder, Run, XSHIP, assert_has, assert_lacks, seeded};

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn long_paths_and_link_targets_install() {
    let long = format!("/opt/pkg/{}/{}", "d".repeat(120), "f".repeat(150));
    let exact = format!("/opt/{}", "e".repeat(94));
    let folder = package(&format!(
        "files = [{{ src = 'data/file', dst = '{long}' }}, {{ src = 'data/file', \
         dst = '{exact}' }}, {{ link = '/opt/pkg/link', to = '{long}' }}]"
    ));
    let released = folder.release("");
    for root in Root::both() {
        root.install(&released.pkg(root.format)).verify("pkg");
        assert_eq!(
            root.sh(&format!("cat /opt/pkg/link {exact}")),
            "content\ncontent"
        );
    }
    assert_has(
        &folder
            .run(&format!("tar -tzf {}", released.pkg("tar")))
            .ok(),
        &[&format!("pkg-1.2.3-linux-amd64{long}\n")],
    );
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn a_deb_lists_each_ancestor_once_and_an_rpm_owns_only_private_folders() {
    let folder = package(
        "files = [{ src = 'data/file', dst = '/usr/bin/tool' }, { src = 'data/file', \
         dst = '/etc/pkg/a/' }, { dir = '/var/lib/pkg/empty' }]",
    );
    let released = folder.release("");
    let listing = folder
        .run(&format!(
            "sh -c 'dpkg-deb --fsys-tarfile {} | tar -t'",
            released.pkg("deb")
        ))
        .ok();
    let names: Vec<&str> = listing
        .lines()
        .filter(|name| !name.contains("/share/"))
        .collect();
    let expected = [
        "./",
        "./etc/",
        "./etc/pkg/",
        "./etc/pkg/a/",
        "./etc/pkg/a/file",
        "./usr/",
        "./usr/bin/",
        "./usr/bin/tool",
        "./var/",
        "./var/lib/",
        "./var/lib/pkg/",
        "./var/lib/pkg/empty/",
    ];
    assert_eq!(names, expected);
    let owned = folder.rpm_query(&released.pkg("rpm"), "--list");
    assert_eq!(
        owned,
        "/etc/pkg\n/etc/pkg/a\n/etc/pkg/a/file\n/usr/bin/tool\n/var/lib/pkg\n/var/lib/pkg/empty\n"
    );
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn a_description_stays_inside_its_field() {
    let folder = package(&format!(
        "{ONE_FILE}\nsummary = 'One'\ndescription = \"First.\\r\\n\\r\\nEssential: \
         yes\\n.\\n  indented\""
    ));
    let released = folder.release("");
    assert_eq!(
        folder.deb_field(&released.pkg("deb"), "Description"),
        "One\n First.\n .\n Essential: yes\n  .\n   indented"
    );
    assert_eq!(folder.deb_field(&released.pkg("deb"), "Essential"), "no");
    assert_eq!(
        folder.rpm_query(&released.pkg("rpm"), "--qf %{DESCRIPTION}"),
        "First.\n\nEssential: yes\n.\n  indented"
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn an_edited_config_file_survives_an_upgrade() {
    let folder = package(
        "files = [{ src = 'data/file', dst = '/etc/pkg/kept' }, { src = 'data/file', \
         dst = '/etc/pkg/replaced', config = false },
                  { src = 'data/file', dst = '/opt/pkg/kept', config = true }]",
    );
    let old = folder.release("");
    let new = folder
        .write("data/file", "new\n")
        .release("--version 2.0.0");
    for root in Root::both() {
        root.install(&old.pkg(root.format))
            .sh("for f in /etc/pkg/* /opt/pkg/*; do echo edited >$f; done");
        root.install(&new.pkg(root.format));
        assert_eq!(
            root.sh("cat /etc/pkg/kept /etc/pkg/replaced /opt/pkg/kept"),
            "edited\nnew\nedited",
            "{}",
            root.format
        );
    }
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn globs_and_trees_keep_relative_paths_links_and_the_execute_bit() {
    let folder = package(
        "files = [{ src = 'data/**/up.sh', dst = '/opt/glob/' }, { src = 'data/tree/', \
         dst = '/opt/tree' }, { src = 'data/t*', dst = '/opt/star/', mode = '0600' }]",
    );
    folder
        .write_executable("data/a/up.sh", "a")
        .write("data/b/c/up.sh", "b")
        .write("data/tree/ä b", "c");
    folder.run("mkdir data/tree/empty").ok();
    folder.run("ln -s nowhere data/tree/dangling").ok();
    let released = folder.release("");
    for root in Root::both() {
        root.install(&released.pkg(root.format)).verify("pkg");
        let found = root.sh(
            "cd /opt; stat -c '%a %F %n' glob/a/up.sh glob/b/c/up.sh tree/* star/tree/ä*; \
             readlink tree/dangling",
        );
        let expected = "755 regular file glob/a/up.sh\n644 regular file glob/b/c/up.sh\n\
                        777 symbolic link tree/dangling\n755 directory tree/empty\n\
                        644 regular file tree/ä b\n600 regular file star/tree/ä b\nnowhere";
        assert_eq!(found, expected);
    }
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn an_rpm_has_the_tags_and_digests_that_tools_ask_for() {
    let folder = package(ONE_FILE);
    let released = folder.release("");
    let rpm = released.pkg("rpm");
    assert_eq!(
        folder.rpm_query(
            &rpm,
            "--qf '%{SOURCERPM} %{FILEDIGESTALGO} %{PAYLOADDIGESTALGO}'"
        ),
        "pkg-1.2.3-1.src.rpm 8 8"
    );
    assert_has(
        &folder.run(&format!("rpm -Kv {rpm}")).ok(),
        &["Header SHA256 digest: OK", "Payload SHA256 digest: OK"],
    );
    folder
        .run(&format!(
            "createrepo_c --general-compress-type=gz {}",
            released.out
        ))
        .ok();
    let primary = folder
        .run(&format!(
            "sh -c 'zcat {}/repodata/*primary.xml.gz'",
            released.out
        ))
        .ok();
    assert_has(&primary, &["<name>pkg</name>", "<arch>x86_64</arch>"]);
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn a_deb_sums_its_generated_files_and_states_its_size() {
    let folder = package(&format!("{ONE_FILE}\nusers = ['svc']"));
    let deb = folder
        .write("data/file", noise(5000))
        .release("")
        .pkg("deb");
    folder.run(&format!("dpkg-deb --raw-extract {deb} x")).ok();
    let checked = folder.run("sh -c 'cd x && md5sum -c DEBIAN/md5sums'").ok();
    assert_has(
        &checked,
        &[
            "doc/pkg/copyright: OK",
            "changelog.Debian.gz: OK",
            "sysusers.d/pkg.conf: OK",
            "pkg/file: OK",
        ],
    );
    // Seven folders, three small files and one of 5 KiB.
    assert_eq!(folder.deb_field(&deb, "Installed-Size"), "15");
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn every_compression_installs_and_is_the_same_on_any_number_of_cores() {
    let folder = package("files = [{ src = 'data/', dst = '/opt/pkg/' }]");
    let big = noise(3_000_001);
    folder
        .write("data/big", &big)
        .write("data/twin", &big)
        .write("data/empty", "");
    for (compression, member, tag) in [
        ("gzip", "gz", "gzip"),
        ("XZ:0", "xz", "xz"),
        ("zstd:5", "zst", "zstd"),
        ("none", "tar", "(none)"),
    ] {
        let released = folder.release(&format!("--compression {compression} -j 1"));
        folder
            .release(&format!("--compression {compression} -j 5"))
            .assert_same_bytes(&released);
        assert!(
            folder
                .run(&format!("ar t {}", released.pkg("deb")))
                .ok()
                .ends_with(&format!(".{member}\n"))
        );
        assert_eq!(
            folder.rpm_query(&released.pkg("rpm"), "--qf %{PAYLOADCOMPRESSOR}"),
            tag
        );
        folder
            .run(&format!("gzip --test {}", released.pkg("tar")))
            .ok();
        for root in Root::both() {
            root.install(&released.pkg(root.format)).verify("pkg");
            assert!(
                root.folder.read("opt/pkg/twin").as_bytes() == big,
                "{compression}"
            );
        }
    }
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn a_large_body_is_deflated_once_for_all_three_archives() {
    let folder = package(ONE_FILE);
    let released = folder.write("data/file", noise(2 << 20)).release("");
    let [deb, rpm, tar] =
        ["deb", "rpm", "tar"].map(|format| std::fs::read(released.pkg(format)).unwrap());
    let middle = &tar[2000..tar.len() - 2000];
    for other in [deb, rpm] {
        let start = other
            .windows(64)
            .position(|window| window == &middle[..64])
            .unwrap();
        assert!(other[start..].starts_with(middle));
    }
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn packaging_a_gibibyte_stays_under_128_mib() {
    let folder = package(ONE_FILE);
    folder
        .write("data/file", noise(32 << 20))
        .run("truncate -s 1G data/file")
        .ok();
    folder
        .run(&format!(
            "/usr/bin/time -f %M -o peak {XSHIP} release -j 16"
        ))
        .ok();
    let kibibytes: u64 = folder.read("peak").trim().parse().unwrap();
    assert!(kibibytes < 128 << 10, "{kibibytes} KiB");
    assert_has(
        &folder
            .run("dpkg-deb --contents dist/pkg_1.2.3-1_amd64.deb")
            .ok(),
        &[" 1073741824 "],
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn formats_and_architectures_get_their_own_keys() {
    let folder = Folder::workspace();
    folder.write(
        "data/file",
        "{{ name }} {{ arch }} {{ format_arch }} {{ target }} {{ format }} {{ vars.who }} {{ \
         pins.cni }} {{ date }} {{ commit }} ${#x}\n",
    );
    folder
        .write("build/pins.toml", "[cni]\nversion = 'v0.9.1'\n")
        .config(
            r#"
        [vars]
        who = "any-{{ vars.port }}"
        port = 80
        [arch.ppc64el]
        vars.who = "power"
        [package.pkg]
        summary = "Shared"
        depends = ["both"]
        deb = { depends = ["only-deb"], section = "net", summary = "For Debian" }
        rpm.depends = ["only-rpm"]
        rpm.revision = "3.el9"
        rpm.files = [{ src = "data/file", dst = "/etc/sysconfig/pkg", template = false }]
        files = [
          { src = "data/file", dst = "/opt/{{ name }}/file", template = true },
          { src = "Cargo.toml", dst = "/etc/default/pkg", formats = ["deb"], arches = ["aarch64"] },
        ]
        [package.docs]
        arches = ["all"]
        formats = ["deb", "rpm"]
        version = "{{ pins.cni }}"
        files = [{ dir = "/opt/docs" }]
        "#,
        );
    folder.run("git init -q").ok();
    folder.run("git add -A").ok();
    folder
        .run("env 'GIT_COMMITTER_DATE=2024-02-29T23:30:00-0100' git commit -qm first")
        .ok();
    let commit = folder.run("git rev-parse HEAD").ok();
    let released = folder.release("--version 7.0.0");
    assert_eq!(released.artifacts().len(), 4 * 3 + 2);

    let (deb, rpm) = (
        released.find("pkg", "deb", "arm64"),
        released.find("pkg", "rpm", "ppc64le"),
    );
    assert_eq!(
        ["Depends", "Section", "Version"].map(|field| folder.deb_field(&deb, field)),
        ["both, only-deb", "net", "7.0.0-1"]
    );
    assert_has(
        &folder.rpm_query(&rpm, "--requires --list --info"),
        &[
            "both\n",
            "only-rpm\n",
            "/etc/sysconfig/pkg",
            "3.el9",
            "Shared",
        ],
    );
    assert_lacks(
        &folder
            .run(&format!("dpkg-deb -c {}", released.pkg("deb")))
            .ok(),
        &["/etc/"],
    );
    let [deb_root, rpm_root] = Root::both();
    let rest = format!("v0.9.1 2024-03-01 {} ${{#x}}", commit.trim());
    assert_eq!(
        deb_root
            .install(&deb)
            .sh("test -f /etc/default/pkg && cat /opt/pkg/file"),
        format!("pkg arm64 arm64 aarch64-unknown-linux-gnu deb any-80 {rest}")
    );
    assert_eq!(
        rpm_root.install(&rpm).sh("cat /opt/pkg/file"),
        format!("pkg ppc64le ppc64le powerpc64le-unknown-linux-gnu rpm power {rest}")
    );
    assert_eq!(
        released.find("docs", "deb", "all").file_name(),
        Some("docs_0.9.1-1_all.deb")
    );
    assert_eq!(
        folder.rpm_query(&released.find("docs", "rpm", "all"), "--qf %{NVRA}"),
        "docs-0.9.1-1.noarch"
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn two_rpms_share_a_folder_that_one_of_them_restricts() {
    let folder = package(
        "files = [{ dir = '/var/lib/pkg', mode = '0700' }]\n[package.plugin]\n\
         files = [{ src = 'data/file', dst = '/var/lib/pkg/' }]",
    );
    let released = folder.release("");
    let root = Root::busybox("rpm");
    root.install(&released.pkg("rpm"))
        .install(&released.find("plugin", "rpm", "amd64"));
    assert_eq!(root.sh("stat -c %a /var/lib/pkg"), "700");
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn the_changelog_and_manuals_are_in_each_formats_form() {
    let folder = package(
        "files = [{ src = 'data/file', dst = '/usr/share/man/man1/a.1' }, \
         { link = '/usr/share/man/man1/b.1', to = 'a.1' }]",
    );
    folder.write(
        "CHANGELOG.md",
        "# Changes\r\n\r\n## 1.2.3 - 1999-06-01\r\n- Mend the\r\n  thing\r\n\r\n\
         ## 1.0.0 - 1998-01-01\r\n- Start\r\n",
    );
    let released = folder.release("");
    assert_has(
        &folder.rpm_query(&released.pkg("rpm"), "--changelog"),
        &[
            "- 1.2.3-1\n- Mend the thing",
            "Thu Jan 01 1998",
            "- 1.0.0-1\n- Start",
        ],
    );
    let root = Root::busybox("deb");
    assert_eq!(
        root.install(&released.pkg("deb"))
            .sh("zcat /usr/share/man/man1/b.1.gz"),
        "content"
    );
    let parsed = root
        .folder
        .run("dpkg-parsechangelog --all -l usr/share/doc/pkg/changelog.Debian.gz")
        .exits(0);
    assert_has(
        &parsed.stdout,
        &["Version: 1.2.3-1", "* Mend the thing", "* Start"],
    );
    assert_eq!(parsed.stderr, "");
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn a_config_saved_on_windows_gives_the_same_packages() {
    let folder = package(
        "description = '''\nTwo\nlines'''\n\
         files = [{ src = 'data/file', dst = '/etc/pkg', template = true }]",
    );
    let clean = folder.release("");
    let config = folder
        .read("build/release.toml")
        .replace("\"amd64\"", "\" X86_64 \"")
        .replace("system", "System");
    folder
        .config(&format!(
            "\u{feff}{}",
            config.trim_end().replace('\n', "\r\n")
        ))
        .write("data/file", "\u{feff}content\r\n");
    folder.release("").assert_same_bytes(&clean);
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn times_come_from_source_date_epoch() {
    let folder = package(ONE_FILE);
    let manifest = folder
        .xship_command("release --json")
        .env("SOURCE_DATE_EPOCH", "1700000000")
        .outcome()
        .json();
    let released = Released {
        out: folder.join("dist"),
        manifest,
    };
    for root in Root::both() {
        assert_eq!(
            root.install(&released.pkg(root.format))
                .sh("stat -c %Y /usr/share/pkg/file"),
            "1700000000"
        );
    }
    assert_has(
        &folder
            .xship_command("release")
            .env("SOURCE_DATE_EPOCH", "soon")
            .outcome()
            .fails(),
        &["SOURCE_DATE_EPOCH is `soon`"],
    );
}

proptest! {
    #![proptest_config(seeded(6))]
    #[test]
    #[ignore = "needs root, dpkg and rpm"]
    fn any_tree_comes_out_of_each_format_as_it_went_in(
        files in prop::collection::btree_map(
            "(d[a-z é%$'\\\\-]{0,60}x/){0,3}f[a-z .é*\"-]{0,70}x",
            prop::sample::select(vec![0, 1, 3, 511, 512, 200_000]),
            1..12,
        ),
    ) {
        let folder = package("files = [{ src = 'tree', dst = '/opt/tree' }]");
        let files: BTreeMap<String, usize> = files;
        for (name, size) in &files {
            folder.write(&format!("tree/{name}"), noise(*size));
        }
        let released = folder.release("");
        for root in Root::both() {
            root.install(&released.pkg(root.format));
            folder.run(&format!("diff -r tree {}", root.folder.join("opt/tree"))).ok();
        }
        folder.run(&format!("tar -xzf {}", released.pkg("tar"))).ok();
        folder.run("diff -r tree pkg-1.2.3-linux-amd64/opt/tree").ok();
    }
}

#[test]
#[ignore = "needs dpkg and rpm"]
fn a_file_over_4_gib_is_read_back_by_rpm() {
    let folder = package(
        "files = [{ src = 'data/', dst = '/opt/pkg/' }, { link = '/opt/pkg/link', to = 'file' }]",
    );
    folder.run("truncate -s 4294967301 data/big").ok();
    let rpm = folder
        .release("--format rpm --compression zstd:1")
        .pkg("rpm");
    let listing = folder
        .run(&format!(
            "bash -o pipefail -c 'rpm2archive -n - <{rpm} | tar -tv'"
        ))
        .ok();
    assert_has(
        &listing,
        &[" 4294967301 ", "./opt/pkg/file", "./opt/pkg/link -> file"],
    );
}
