//! cargo-generate-rpm's metadata, judged by rpm.

use super::{MAIN, with_metadata};
use crate::support::{Folder, assert_has, assert_lacks};

const PROGRAM: &str =
    "assets = [{ source = 'target/release/demo', dest = '/usr/bin/', mode = '755' }]";

#[test]
#[ignore = "needs rpm"]
fn files_get_the_flags_that_the_metadata_gives_and_no_others() {
    let folder = with_metadata(
        r#"[package.metadata.generate-rpm]
assets = [
  { source = "target/release/demo", dest = "/usr/sbin/demod", caps = "cap_net_raw=ep" },
  { source = "a", dest = "/etc/plain", mode = "644" },
  { source = "a", dest = "/etc/replaced", mode = "640", config = true, group = "adm" },
  { source = "a", dest = "/etc/kept", mode = "644", config = "noreplace" },
  { source = "a", dest = "/opt/both", mode = "644", config = ["missingok", "noreplace"] },
  { source = "a", dest = "/opt/guide", doc = true, user = "daemon" },
  { source = "icons/*/small.png", dest = "/opt/", mode = "644" },
  { dir = true, dest = "/var/lib/demo" },
]
"#,
    );
    folder.touch(&["a", "icons/red/small.png"]);
    let format = "--queryformat '[%{FILEMODES:perms} %{FILEUSERNAME}:%{FILEGROUPNAME} %{FILENAMES} \
                  %{FILEFLAGS:fflags}%{FILECAPS};]'";
    let listing = folder.rpm_query(&folder.one("rpm", ""), format);
    assert_eq!(
        listing
            .split_terminator(';')
            .map(str::trim)
            .collect::<Vec<_>>(),
        [
            "-rw-r--r-- root:root /etc/kept cn",
            "-rw-r--r-- root:root /etc/plain",
            "-rw-r----- root:adm /etc/replaced c",
            "-rw-r--r-- root:root /opt/both cmn",
            "-rw-rw-r-- daemon:root /opt/guide d",
            "drwxr-xr-x root:root /opt/red",
            "-rw-r--r-- root:root /opt/red/small.png",
            "-rwxr-xr-x root:root /usr/sbin/demod cap_net_raw=ep",
            "drwxrwxr-x root:root /var/lib/demo",
        ]
    );
}

#[test]
#[ignore = "needs rpm"]
fn tags_and_relations_keep_their_meaning() {
    let folder = with_metadata(&format!(
        r#"[package.metadata.generate-rpm]
{PROGRAM}
name = "My_Demo"
version = "2.0.0~rc1"
release = 4
epoch = 2
license = "BSD"
summary = "One line"
url = "https://example.org/demo"
vendor = "A Vendor"
auto-req = "no"
requires = {{ any = "*", ranged = ">= 1.2, < 3" }}
recommends = {{ "(a if b)" = "" }}
suggests = {{ hint = "*" }}
supplements = {{ host = "*" }}
enhances = {{ guest = "> 1" }}
conflicts = {{ foe = "*" }}
obsoletes = {{ older = "< 2" }}
provides = {{ service = "= 1" }}
[package.metadata.generate-rpm.variants.bare]
require-sh = false
requires = {{ other = "*" }}
"#
    ));
    let rpm = folder.one("rpm", "");
    let query = |options: &str| folder.rpm_query(&rpm, options);
    assert_eq!(
        query("--queryformat '%{NEVR}|%{LICENSE}|%{SUMMARY}|%{URL}|%{VENDOR}'"),
        "My_Demo-2:2.0.0~rc1-4|BSD|One line|https://example.org/demo|A Vendor"
    );
    assert!(query("--requires").starts_with("/bin/sh\nany\nranged >= 1.2\nranged < 3\nrpmlib("));
    assert_eq!(
        query("--recommends --suggests --supplements --enhances --conflicts --obsoletes"),
        "(a if b)\nhint\nhost\nguest > 1\nfoe\nolder < 2\n"
    );
    assert_has(
        &query("--provides"),
        &["My_Demo = 2:2.0.0~rc1-4", "service = 1"],
    );
    let bare = folder.rpm_query(&folder.one("rpm", "--variant bare"), "--requires");
    assert!(bare.starts_with("other\nrpmlib("), "{bare}");
}

#[test]
fn a_source_is_looked_for_at_the_root_before_the_crate() {
    let assets = "{ source = 'both', dest = '/opt/both' }, { source = 'own', dest = '/opt/own' }";
    let sources = |program: &str| {
        let folder = with_metadata(&format!(
            "[package.metadata.generate-rpm]\n\
             assets = [{assets}, {{ source = '{program}', dest = '/usr/bin/' }}]\n"
        ));
        folder.touch(&["both", "own"]).write("both", "");
        let files = &folder.planned("--format rpm")[0]["files"];
        format!("{} {}", files[0]["src"], files[1]["src"])
    };
    assert_eq!(
        sources("target/release/demo"),
        r#""both" "crates/demo/own""#
    );
    assert_eq!(
        sources("../../target/release/demo"),
        r#""crates/demo/both" "crates/demo/own""#
    );
}

#[test]
#[ignore = "needs root, dpkg and rpm"]
fn scriptlets_run_as_typed_whether_text_file_or_lua() {
    let folder = with_metadata(
        r#"[package.metadata.generate-rpm]
assets = [{ source = "a", dest = "/usr/lib/systemd/system/a.service", mode = "644" }]
pre_trans_script = "io.open('/log', 'w'):write('lua\\n'):close()"
pre_trans_script_prog = ["<lua>"]
pre_install_script = "echo \"pre $1 {{ text }}\" >>/log"
post_install_script = "post.sh"
post_trans_script = "echo %{NAME} >>/log"
post_trans_script_flags = 2
pre_uninstall_script = "echo \"preun $-\" | grep -q u && echo preun >>/log"
pre_uninstall_script_prog = ["/bin/sh", "-u"]
post_uninstall_script = "io.open('/log', 'a'):write('postun\\n'):close()"
post_uninstall_script_prog = ["<lua>"]
post_untrans_script = "true"
"#,
    );
    // rpm never saw this -e, so the script goes on past a failure.
    folder.touch(&["a"]).write(
        "crates/demo/post.sh",
        "#!/bin/sh -e\nfalse\necho \"post $1 {{ file }}\" >>/log\n",
    );
    let rpm = folder.one("rpm", "");
    let root = super::scripts::root();
    let manage = |action: &str| {
        root.run(&format!(
            "rpm --root={} --dbpath=/rpm --nodeps {action}",
            root.path
        ))
        .ok()
    };
    manage(&format!("--install {rpm}"));
    manage("--erase demo");
    assert_eq!(
        root.read("log"),
        "lua\npre 1 {{ text }}\npost 1 {{ file }}\ndemo\npreun\npostun\n"
    );
    assert_lacks(&folder.rpm_query(&rpm, "--requires"), &["<lua>"]);
    let read = rpm::PackageMetadata::open(&rpm).unwrap();
    assert_has(&read.get_post_untrans_script().unwrap().script, &["true"]);
}

#[test]
fn each_tool_keeps_its_own_name_and_files() {
    let folder = Folder::workspace();
    folder.add_crate(
        "demo",
        &format!(
            "[package.metadata.deb]\nname = 'one'\n[package.metadata.generate-rpm]\n\
             name = 'two'\n{PROGRAM}"
        ),
        MAIN,
    );
    assert_eq!(
        folder.planned_paths("--arch amd64"),
        [
            "one_1.2.3-1_amd64.deb",
            "two-1.2.3-1.x86_64.rpm",
            "one-1.2.3-linux-amd64.tar.gz"
        ]
    );
    folder.add_crate(
        "demo",
        &format!(
            "[package.metadata.deb]\nassets = [['target/release/demo', 'usr/sbin/']]\n\
             [package.metadata.generate-rpm]\n{PROGRAM}"
        ),
        MAIN,
    );
    let programs: Vec<String> = (folder.planned("--arch amd64 --format deb,rpm,tar").iter())
        .flat_map(|artifact| artifact["files"].as_array().unwrap())
        .filter(|file| file["bin"] == "demo")
        .map(|file| file["path"].as_str().unwrap().to_owned())
        .collect();
    assert_eq!(
        programs,
        ["/usr/sbin/demo", "/usr/bin/demo", "/usr/sbin/demo"]
    );
    assert_eq!(
        folder.planned_paths("--arch amd64 --format bin"),
        ["bin/amd64/demo"]
    );
}

#[test]
#[ignore = "needs rpm"]
fn a_globs_owner_gets_its_files_and_not_their_folders() {
    let folder = with_metadata(
        "[package.metadata.generate-rpm]\nassets = [{ source = 'd/**/*', dest = '/opt', \
         user = 'daemon' }]\n",
    );
    folder.touch(&["d/inner/file"]);
    assert_eq!(
        folder.rpm_query(
            &folder.one("rpm", ""),
            "--queryformat '[%{FILEUSERNAME} %{FILENAMES};]'"
        ),
        "root /opt/inner;daemon /opt/inner/file;"
    );
}
