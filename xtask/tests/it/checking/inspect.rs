use std::collections::BTreeMap;

use proptest::prelude::*;
use serde_json::{Value, json};
use xship_base::digest::hash_bytes;

use super::*;
use crate::support::{assert_has, seeded};

const SPEC: &str = r#"
Name: other
Epoch: 2
Version: 1.0
Release: 3
Summary: Made by rpmbuild
License: MIT
BuildArch: noarch
Requires: curl >= 7
Obsoletes: older < 1
%description
Text.
%install
mkdir -p %{buildroot}/etc %{buildroot}/opt/other
cd %{buildroot}
echo kept >etc/kept; echo replaced >etc/replaced; echo tool >opt/other/a; : >opt/other/empty
ln opt/other/a opt/other/b; ln opt/other/empty opt/other/void; ln -s a opt/other/link
echo probe >opt/other/probe
%post
useradd -r -s /sbin/nologin other
%files
%config(noreplace) /etc/kept
%config /etc/replaced
%attr(2750, daemon, adm) %dir /opt/other
/opt/other/[abelv]*
%caps(cap_net_raw=pe) %attr(4755, root, root) /opt/other/probe
%ghost /var/log/other
"#;

fn inspect(folder: &Folder, path: &str) -> Value {
    folder.xship(&format!("inspect --json {path}")).json()["packages"][0].take()
}

fn files(package: &Value) -> BTreeMap<&str, &Value> {
    let files = package["files"].as_array().unwrap().iter();
    files.map(|it| (it["path"].as_str().unwrap(), it)).collect()
}

#[test]
#[ignore = "needs rpmbuild"]
fn an_rpm_agrees_with_rpm_however_it_is_compressed() {
    let folder = Folder::new();
    folder.write("other.spec", SPEC);
    for payload in [
        "w9.gzdio",
        "w9.bzdio",
        "w6.lzdio",
        "w6.xzdio",
        "w3.zstdio",
        "w.ufdio",
    ] {
        let top = &folder.path;
        folder
            .run(&format!(
                "rpmbuild -bb other.spec -D '_topdir {top}' -D '_binary_payload {payload}'"
            ))
            .ok();
        let rpm = "RPMS/noarch/other-1.0-3.noarch.rpm";
        let package = inspect(&folder, rpm);
        let files = files(&package);
        let columns =
            "[%{FILENAMES} %{FILEMODES:octal} %{FILEUSERNAME} %{FILEGROUPNAME} %{FILEDIGESTS}\n]";
        let listed = folder.run(&format!("rpm -qp {rpm} --qf '{columns}'")).ok();
        assert_eq!(files.len(), listed.lines().count());
        for line in listed.lines() {
            let words: Vec<_> = line.split(' ').collect();
            let file = files[words[0]];
            let mode = u32::from_str_radix(words[1], 8).unwrap() & 0o7777;
            let expected = json!([format!("{mode:04o}"), words[2], words[3]]);
            assert_eq!(
                json!([file["mode"], file["owner"], file["group"]]),
                expected,
                "{line}"
            );
            let content = if file["type"] == "hard-link" {
                files[file["target"].as_str().unwrap()]
            } else {
                file
            };
            assert_eq!(
                content["sha256"].as_str().unwrap_or_default(),
                words[4],
                "{payload} {line}"
            );
        }
        let requires = folder.run(&format!("rpm -qp {rpm} --requires")).ok();
        assert_eq!(
            package["relations"]["depends"],
            json!(requires.lines().collect::<Vec<_>>())
        );
        assert_eq!(package["version"], "2:1.0-3");
        assert_eq!(
            package["conffiles"],
            json!({"/etc/kept": "kept", "/etc/replaced": "replaced"})
        );
        assert_eq!(package["users"], json!(["other"]));
        assert_eq!(files["/opt/other/probe"]["caps"], "cap_net_raw=ep");
    }
}

#[test]
#[ignore = "needs dpkg-deb, ar, bzip2 and xz"]
fn a_deb_reads_the_same_however_it_is_compressed() {
    let folder = Folder::new();
    let control = "package: other\nVersion: 1:2.0-1\nArchitecture: all\nMaintainer: A <a@b.c>\n\
                   Depends: a(>=1)|b ,\n c\nDescription: Made by hand\n more\n";
    let long = format!("/opt/{}", "long".repeat(40));
    folder
        .write("root/DEBIAN/control", control)
        .write("root/DEBIAN/conffiles", "/etc/other\n");
    folder
        .write("root/etc/other", "text")
        .write_executable(&format!("root{long}"), "tool");
    folder.write_executable("root/DEBIAN/postinst", "#!/bin/sh\ntrue\n");
    let mut debs = Vec::new();
    for codec in ["gzip", "xz", "zstd", "none"] {
        folder
            .run(&format!(
                "dpkg-deb --root-owner-group -Z{codec} -b root {codec}.deb"
            ))
            .ok();
        debs.push(format!("{codec}.deb"));
    }
    // dpkg reads these two, but does not write them.
    for (program, ending) in [("bzip2", "bz2"), ("lzma", "lzma")] {
        folder.run("ar x none.deb").ok();
        folder.run(&format!("{program} data.tar")).ok();
        folder
            .run(&format!(
                "ar rc {ending}.deb debian-binary control.tar data.tar.{ending}"
            ))
            .ok();
        debs.push(format!("{ending}.deb"));
    }
    for deb in debs {
        let package = inspect(&folder, &deb);
        let listed = folder.run(&format!("dpkg-deb -c {deb}")).ok();
        assert_eq!(files(&package).len(), listed.lines().count() - 1);
        assert_eq!(files(&package)[&*long]["sha256"], hash_bytes(b"tool"));
        assert_eq!(
            package["relations"],
            json!({"depends": ["a (>= 1) | b", "c"]})
        );
        assert_eq!(package["conffiles"], json!({"/etc/other": "kept"}));
        assert_eq!(package["scripts"]["postinst"]["text"], "#!/bin/sh\ntrue\n");
        assert_eq!(
            json!([package["name"], package["version"]]),
            json!(["other", "1:2.0-1"])
        );
    }
}

#[test]
#[ignore = "needs busybox-static"]
fn an_image_shows_its_files_capabilities_and_settings() {
    let folder = workspace();
    folder.run("cp /bin/busybox busybox").ok();
    folder.config(&format!(
        "[release]\narches = ['{}']\n[package.demo]\nbins = []\n\
         files = [{{ src = 'busybox', dst = '/bin/sh', caps = 'cap_net_raw+ep' }}]\n\
         [image.demo]\nname = 'localhost/demo'\npackages = ['demo']\nbase = 'scratch'\n\
         entrypoint = ['/bin/sh']\n",
        std::env::consts::ARCH
    ));
    folder.xship("images").ok();
    let image = inspect(&folder, &file_in(&folder, "dist", ".tar"));
    assert_eq!(
        json!([image["format"], image["version"]]),
        json!(["oci", "1.2.3"])
    );
    assert_eq!(image["fields"]["Entrypoint"], "[\"/bin/sh\"]");
    assert_eq!(files(&image)["/bin/sh"]["caps"], "cap_net_raw=ep");
    assert_has(
        &folder.xship("inspect dist").ok(),
        &["/bin/sh  (cap_net_raw=ep)"],
    );
}

proptest! {
    #![proptest_config(seeded(8))]

    #[test]
    fn every_format_gives_back_the_files_that_went_in(
        given in prop::collection::btree_map(
            "([a-zé ]{1,40}x/){0,4}[a-z]{1,60}\\.dat",
            (
                prop::sample::select(&["0600", "0644", "0755"][..]),
                prop::collection::vec(any::<u8>(), 0..1200),
            ),
            1..8,
        ),
        codec in prop::sample::select(&["gzip", "xz", "zstd", "none"][..]),
    ) {
        let folder = workspace();
        let entries: Vec<_> = given.iter().enumerate().map(|(place, (path, (mode, bytes)))| {
            folder.write(&format!("data/{place}"), bytes);
            format!("{{ src = 'data/{place}', dst = '/opt/{path}', mode = '{mode}' }}")
        }).collect();
        configure(&folder, "1.0.0", &[&entries.join(", ")], "");
        folder.xship(&format!("release --arch amd64 --compression {codec}")).ok();
        let result = folder.xship("inspect dist --json").json();
        let packages = result["packages"].as_array().unwrap();
        prop_assert_eq!(packages.len(), 3);
        for found in packages.iter().map(files) {
            for (path, (mode, bytes)) in &given {
                let file = found[&*format!("/opt/{path}")];
                prop_assert_eq!(
                    json!([file["mode"], file["size"], file["sha256"]]),
                    json!([mode, bytes.len(), hash_bytes(bytes)])
                );
            }
        }
    }
}
