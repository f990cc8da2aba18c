use std::io::Write;

use camino::Utf8Path;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::TestRunner;
use xship_base::error::Result;
use xship_package::formats::MANAGERS;
use xship_package::read::Contents;

use super::*;
use crate::support::{assert_has, seeded};

/// The extension and the bytes of a small package in each format, with and without compression.
fn samples() -> Vec<(&'static str, Vec<u8>)> {
    let folder = workspace();
    configure(
        &folder,
        "1.0.0",
        &[PROGRAM, SETTINGS],
        "services = ['demo.service']",
    );
    let mut samples = Vec::new();
    for codec in ["none", "gzip", "xz", "zstd"] {
        folder
            .xship(&format!(
                "release --arch amd64 --compression {codec} --out out/{codec}"
            ))
            .ok();
        for extension in ["deb", "rpm", "gz"] {
            let path = file_in(&folder, &format!("out/{codec}"), extension);
            samples.push((extension, std::fs::read(folder.join(&path)).unwrap()));
        }
    }
    // Without the digest of an rpm's header, damage reaches the code that reads its tags.
    let mut unsummed = samples[1].1.clone();
    let tag = unsummed
        .windows(8)
        .position(|it| it == b"\0\0\x01\x11\0\0\0\x06")
        .unwrap();
    unsummed[tag + 3] = 0x7f;
    samples.push(("rpm", unsummed));
    samples
}

fn read(path: &Utf8Path, extension: &str, bytes: &[u8]) -> Result<Contents> {
    std::fs::write(path, bytes).unwrap();
    match MANAGERS
        .into_iter()
        .find(|it| it.format().to_string() == extension)
    {
        Some(manager) => Contents::of_package(manager, path),
        None => Contents::of_tarball(path),
    }
}

#[test]
fn a_package_that_is_cut_or_mutated_is_an_error_and_never_a_panic() {
    let (folder, samples) = (Folder::new(), samples());
    let path = folder.join("package");
    let cut = TestRunner::new(seeded(600)).run(&any::<[Index; 2]>(), |[sample, end]| {
        let (extension, bytes) = sample.get(&samples);
        // A deb's last byte may be padding.
        let result = read(&path, extension, &bytes[..end.index(bytes.len() - 1)]);
        prop_assert!(result.is_err(), "{extension}");
        Ok(())
    });
    cut.unwrap();
    let byte = prop_oneof![any::<u8>(), Just(0), Just(0xff), Just(b'7')];
    let edits = (
        any::<Index>(),
        prop::collection::vec((any::<Index>(), byte), 1..4),
    );
    let mutated = TestRunner::new(seeded(4000)).run(&edits, |(sample, edits)| {
        let (extension, mut bytes) = sample.get(&samples).clone();
        for (place, byte) in edits {
            *place.get_mut(&mut bytes) = byte;
        }
        if let Err(error) = read(&path, extension, &bytes) {
            prop_assert!(error.to_string().contains(path.as_str()), "{error}");
        }
        Ok(())
    });
    mutated.unwrap();
}

fn tar_header(name: &str, kind: tar::EntryType, size: u64) -> Vec<u8> {
    let mut header = tar::Header::new_gnu();
    header.as_old_mut().name[..name.len()].copy_from_slice(name.as_bytes());
    header.set_entry_type(kind);
    header.set_size(size);
    header.set_mode(0o644);
    header.set_cksum();
    header.as_bytes().to_vec()
}

/// A deb that says it holds 1 KiB. Its data is `start`, and then 4 GiB of zeros.
fn bomb(start: &[u8]) -> Vec<u8> {
    let fields = b"Package: bomb\nVersion: 1\nArchitecture: all\nInstalled-Size: 1\n";
    let mut control = tar_header("./control", tar::EntryType::Regular, fields.len() as u64);
    control.extend(fields);
    control.resize(2048, 0);
    let mut data = zstd::encode_all(start, 1).unwrap();
    let zeros = zstd::encode_all(&vec![0; 4 << 20][..], 1).unwrap();
    (0..1024).for_each(|_| data.write_all(&zeros).unwrap());
    let mut deb = ar::Builder::new(Vec::new());
    for (name, bytes) in [
        ("debian-binary", &b"2.0\n"[..]),
        ("control.tar", &control),
        ("data.tar.zst", &data),
    ] {
        deb.append(&ar::Header::new(name.into(), bytes.len() as u64), bytes)
            .unwrap();
    }
    deb.into_inner().unwrap()
}

#[test]
fn a_package_that_unpacks_to_far_more_than_it_says_is_refused() {
    use tar::EntryType::{GNULongName, Regular, XHeader};
    let folder = Folder::new();
    for (start, reason) in [
        (
            tar_header("./zeros", Regular, 4 << 30),
            "says that it holds 1 KiB",
        ),
        (
            tar_header("././@LongLink", GNULongName, 4 << 30),
            "outside any file",
        ),
        (
            tar_header("./attributes", XHeader, 4 << 30),
            "outside any file",
        ),
        (Vec::new(), "outside any file"),
        (
            tar_header("./../escape", Regular, 0),
            "leads out of the package",
        ),
    ] {
        folder.write("bomb.deb", bomb(&start));
        assert_has(
            &folder.xship("inspect bomb.deb").fails(),
            &["bomb.deb", reason],
        );
    }
}

#[test]
fn what_is_no_release_is_named_as_such() {
    let folder = Folder::new();
    folder
        .write("page.deb", "<html>404 Not Found</html>\n")
        .write("empty/notes.txt", "");
    for (place, reason) in [
        ("page.deb", "does not start as one does"),
        ("empty", "holds no deb"),
        ("empty/notes.txt", "is not a deb"),
        ("absent", "cannot open absent"),
    ] {
        assert_has(
            &folder.xship(&format!("inspect {place}")).fails(),
            &[reason],
        );
    }
}
