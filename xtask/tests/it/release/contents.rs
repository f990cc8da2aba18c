//! What each format holds, read with Rust crates, so that plain `cargo test` covers the writers.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;

use camino::Utf8Path;
use rpm::{FileFlags, PackageMetadata};
use serde_json::Value;

use super::{noise, package};
use crate::support::{Folder, assert_has};

/// The files and links of a tar archive, by path: each one's mode, and its bytes or its target.
type Tree = BTreeMap<String, (u32, Vec<u8>)>;

fn decompress(bytes: &[u8]) -> Vec<u8> {
    let mut reader: Box<dyn Read> = match bytes {
        [0x1f, 0x8b, ..] => Box::new(flate2::read::GzDecoder::new(bytes)),
        [0xfd, b'7', ..] => Box::new(liblzma::read::XzDecoder::new(bytes)),
        [0x28, 0xb5, ..] => Box::new(zstd::Decoder::new(bytes).unwrap()),
        _ => Box::new(bytes),
    };
    let mut plain = Vec::new();
    reader.read_to_end(&mut plain).unwrap();
    plain
}

fn untar(bytes: &[u8]) -> Tree {
    let plain = decompress(bytes);
    let mut tree = Tree::new();
    for entry in tar::Archive::new(&plain[..]).entries().unwrap() {
        let mut entry = entry.unwrap();
        let path = entry.path().unwrap().display().to_string();
        let mut body = entry.link_name_bytes().unwrap_or_default().into_owned();
        entry.read_to_end(&mut body).unwrap();
        if !entry.header().entry_type().is_dir() {
            let mode = entry.header().mode().unwrap();
            tree.insert(path.trim_start_matches("./").to_owned(), (mode, body));
        }
    }
    tree
}

/// The control archive and the data archive.
fn read_deb(path: &Utf8Path) -> (Tree, Tree) {
    let mut archive = ar::Archive::new(File::open(path).unwrap());
    let [version, control, data] = ["debian-binary", "control.tar", "data.tar"].map(|name| {
        let mut member = archive.next_entry().unwrap().unwrap();
        assert!(member.header().identifier().starts_with(name.as_bytes()));
        let mut bytes = Vec::new();
        member.read_to_end(&mut bytes).unwrap();
        bytes
    });
    assert_eq!(version, b"2.0\n");
    (untar(&control), untar(&data))
}

/// The header, once its digests have been checked, and the cpio archive.
fn read_rpm(path: &Utf8Path) -> (PackageMetadata, Vec<u8>) {
    let header = PackageMetadata::open(path).unwrap();
    header.verify_digests().unwrap();
    let start = header.get_package_segment_offsets().payload as usize;
    (header, decompress(&fs::read(path).unwrap()[start..]))
}

/// The mode and the flags of a file in an rpm.
fn rpm_file(header: &PackageMetadata, path: &str) -> (u16, FileFlags) {
    let files = header.get_file_entries().unwrap();
    let file = files.iter().find(|file| file.path() == *path).unwrap();
    (file.permissions(), file.flags())
}

fn text<'a>(tree: &'a Tree, path: &str) -> &'a str {
    str::from_utf8(&tree[path].1).unwrap()
}

/// Large enough to be compressed apart and spliced into each archive.
fn large() -> Vec<u8> {
    noise(600_000)
}

fn sample() -> Folder {
    let folder = package(
        "depends = ['other >= 2']
        hooks.postinstall = 'data/hook'
        files = [
            { src = 'data/file', dst = '/etc/pkg.conf', mode = '0640' },
            { src = 'data/large', dst = '/usr/share/pkg/large' },
            { link = '/usr/share/pkg/link', to = 'large' },
        ]",
    );
    folder.write("data/large", large());
    folder.write("data/hook", "echo installed {{ version }}\n");
    folder
}

#[track_caller]
fn assert_holds_sample(tree: &Tree, top: &str) {
    let at = |path: &str| &tree[&format!("{top}{path}")];
    assert_eq!(at("etc/pkg.conf"), &(0o640, b"content\n".to_vec()));
    assert!(at("usr/share/pkg/large") == &(0o644, large()));
    assert_eq!(at("usr/share/pkg/link").1, b"large");
}

#[test]
fn a_deb_holds_its_fields_script_and_files_under_each_compression() {
    let folder = sample();
    for codec in ["gzip", "xz:1", "zstd:3"] {
        let released = folder.release(&format!("--format deb --compression {codec}"));
        let (control, data) = read_deb(&released.pkg("deb"));
        assert_has(
            text(&control, "control"),
            &["Package: pkg\n", "Version: 1.2.3-1\n", "other (>= 2)"],
        );
        assert_eq!(text(&control, "conffiles"), "/etc/pkg.conf\n");
        assert_has(text(&control, "postinst"), &["echo installed 1.2.3"]);
        assert_holds_sample(&data, "");
    }
}

#[test]
fn an_rpm_holds_its_tags_script_and_files_under_each_compression() {
    let (folder, large) = (sample(), large());
    for codec in ["gzip", "xz:1", "zstd:3"] {
        let released = folder.release(&format!("--format rpm --compression {codec}"));
        let (header, cpio) = read_rpm(&released.pkg("rpm"));
        assert_eq!(header.get_name().unwrap(), "pkg");
        assert_eq!(header.get_version().unwrap(), "1.2.3");
        let needs = header.get_requires().unwrap();
        assert!(needs.contains(&rpm::Dependency::greater_eq("other", "2")));
        let script = header.get_post_install_script().unwrap().script;
        assert_has(&script, &["echo installed 1.2.3"]);
        assert_eq!(
            rpm_file(&header, "/etc/pkg.conf"),
            (0o640, FileFlags::CONFIG | FileFlags::NOREPLACE)
        );
        assert!(cpio.windows(large.len()).any(|body| body == large));
    }
}

#[test]
fn a_tarball_holds_the_files_under_one_folder() {
    let folder = sample();
    let tarball = folder.release("--format tar").pkg("tar");
    let top = tarball.file_name().unwrap().replace(".tar.gz", "/");
    assert_holds_sample(&untar(&fs::read(&tarball).unwrap()), &top);
}

#[test]
fn an_images_manifest_leads_to_its_config_and_its_layer() {
    let folder = Folder::workspace();
    folder.write("main.c", "void _start(void) { for (;;); }");
    folder.run("cc -static -nostdlib -o program main.c").ok();
    folder.config(
        "[release]
        arches = ['amd64']
        [package.app]
        files = [{ src = 'program', dst = '/opt/program' }]
        [image.app]
        base = 'scratch'
        entrypoint = ['/opt/program']",
    );
    let released = folder.release("--format oci");
    let path = released.artifacts()[0]["path"].as_str().unwrap();
    let archive = untar(&fs::read(released.out.join(path)).unwrap());
    let json = |path: &str| serde_json::from_str::<Value>(text(&archive, path)).unwrap();
    let manifest = &json("manifest.json")[0];
    let config = json(manifest["Config"].as_str().unwrap());
    assert_eq!(config["config"]["Entrypoint"][0], "/opt/program");
    let layer = untar(&archive[manifest["Layers"][0].as_str().unwrap()].1);
    assert!(layer["opt/program"] == (0o755, fs::read(folder.join("program")).unwrap()));
}

#[test]
fn other_tools_metadata_gives_a_deb_and_an_rpm_with_the_compiled_program() {
    let folder = Folder::workspace();
    let tables = "
        [package.metadata.deb]
        section = 'net'
        assets = [['target/release/demo', 'usr/sbin/', '755'], ['demo.conf', 'etc/', '600']]
        [package.metadata.generate-rpm]
        assets = [
            { source = 'target/release/demo', dest = '/usr/bin/demo', mode = '755' },
            { source = 'demo.conf', dest = '/etc/demo.conf', mode = '640', config = true },
        ]";
    folder.add_crate("demo", tables, "fn main() { println!(\"hello\"); }");
    folder.write("crates/demo/demo.conf", "level = 1\n");
    folder.config("[release]\narches = ['amd64']\nlinker = 'system'\n");
    let released = folder.release("--format deb,rpm");

    let (control, data) = read_deb(&released.find("demo", "deb", "amd64"));
    assert_has(text(&control, "control"), &["Section: net\n", "libc6 (>= "]);
    assert_eq!(data["etc/demo.conf"], (0o600, b"level = 1\n".to_vec()));
    folder.write_executable("unpacked", &data["usr/sbin/demo"].1);
    assert_eq!(folder.run("sh -c ./unpacked").ok(), "hello\n");

    let (header, _) = read_rpm(&released.find("demo", "rpm", "amd64"));
    assert_eq!(rpm_file(&header, "/usr/bin/demo").0, 0o755);
    assert_eq!(
        rpm_file(&header, "/etc/demo.conf"),
        (0o640, FileFlags::CONFIG)
    );
}
