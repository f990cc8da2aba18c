//! Which keys sign, and what GnuPG and rpm make of the signatures.

use super::keys::{Keyring, SIGN};
use super::versioned;
use crate::support::{Folder, Outcome, Run, assert_has, assert_lacks};

const LONG_AGO: &str = "--faked-system-time 20200101T000000!";

fn release(folder: &Folder, passphrase: &str) -> Outcome {
    let mut command = folder.xship_command("release");
    command
        .env("XSHIP_SIGNING_PASSPHRASE", passphrase)
        .outcome()
}

/// Demands good signatures on the checksums and the rpm, by that key or subkey.
#[track_caller]
fn assert_signed(folder: &Folder, ring: &Keyring, by: &str) {
    let sums = folder.join("dist/SHA256SUMS");
    let status = ring.gpg(&format!("--status-fd 1 --verify {sums}.asc {sums}"));
    assert_has(&status.ok(), &["GOODSIG", &format!("VALIDSIG {by}")]);
    let database = Folder::new();
    database.write("public.asc", ring.gpg("--armor --export").ok());
    let rpm = |args: &str| database.run(&format!("rpmkeys --dbpath {} {args}", database.path));
    let check = format!("--checksig {}", folder.join("dist/pkg-1.2.3-1.x86_64.rpm"));
    assert_has(&rpm(&check).exits(1).stdout, &["SIGNATURES NOT OK"]);
    rpm("--import public.asc").ok();
    assert_has(&rpm(&check).ok(), &["digests signatures OK"]);
}

#[test]
#[ignore = "needs gpg and rpm"]
fn rsa_and_ed25519_keys_sign_the_same_bytes_on_every_run() {
    for algorithm in ["rsa2048", "ed25519"] {
        let ring = Keyring::new(&format!("{algorithm} sign 1y"), "open sésame", "");
        let folder = versioned(SIGN);
        ring.give_to(&folder);
        release(&folder, "open sésame").ok();
        assert_signed(&folder, &ring, &ring.fingerprint);
        let first = folder.snapshot("dist");
        folder.run("rm -rf dist target").ok();
        release(&folder, "open sésame\r\n").ok();
        assert_eq!(folder.snapshot("dist"), first);
    }
}

#[test]
#[ignore = "needs gpg and rpm"]
fn the_newest_valid_subkey_signs_though_the_primary_secret_is_kept_back() {
    let ring = Keyring::new("ed25519 cert never", "pass", LONG_AGO);
    let at = |year: u32| format!("--faked-system-time {year}0101T000000!");
    ring.add_subkey("ed25519 sign never", &at(2021));
    let wanted = ring.add_subkey("rsa2048 sign never", &at(2022));
    ring.add_subkey("ed25519 sign 1d", &at(2023));
    ring.add_subkey("cv25519 encr never", &at(2024));
    let folder = versioned(SIGN);
    ring.export(&folder, "--export-secret-subkeys");
    release(&folder, "pass").ok();
    assert_signed(&folder, &ring, &wanted);
}

#[test]
#[ignore = "needs gpg and rpm"]
fn a_variable_gives_the_key_as_a_path_or_as_text_and_is_never_printed() {
    let (ring, folder) = (Keyring::plain(), versioned("[sign]\nkey = '{{ env.KEY }}'"));
    ring.give_to(&folder);
    let key = folder.read("key.asc");
    let pasted = format!("\u{feff}  {}", key.trim().replace('\n', " \r\n  "));
    let run = |value: &str| {
        folder
            .xship_command("release -v")
            .env("KEY", value)
            .outcome()
    };
    for value in [" key.asc\n", &key, &pasted] {
        run(value).ok();
        assert_signed(&folder, &ring, &ring.fingerprint);
    }
    let secret = key.lines().nth(3).unwrap();
    for (value, expected) in [
        ("", "KEY is not set"),
        (secret, "cannot read the signing key"),
        (&key[..key.len() / 2], "is damaged"),
        (&key.repeat(2), "several keys"),
        (&key.replace('\n', "\\n"), "lost its line breaks"),
    ] {
        let said = run(value).fails();
        assert_has(&said, &[expected, "build/release.toml:"]);
        assert_lacks(&said, &[secret]);
    }
    let doctor = |key: &str| folder.xship_command("doctor").env("KEY", key).outcome();
    assert_has(&doctor(&key).ok(), &[&ring.fingerprint]);
    assert_has(&doctor("").exits(1).stdout, &["KEY is not set"]);
    let said = versioned(&format!("[sign]\nkey = '''{key}'''"))
        .xship("release")
        .fails();
    assert_has(&said, &["holds a key"]);
    assert_lacks(&said, &[secret]);
}

#[test]
#[ignore = "needs gpg and rpm"]
fn a_key_that_cannot_sign_fails_before_compiling() {
    let folder = versioned(&format!("bins = ['demo']\n{SIGN}"));
    let refused = |ring: &Keyring, how: &str, passphrase: &str, expected: &str| {
        ring.export(&folder, how);
        let said = release(&folder, passphrase).fails();
        assert_has(&said, &[expected]);
        assert_lacks(&said, &["Compiling", "hunter2"]);
        assert!(!folder.exists("dist/manifest.json"));
    };
    let all = "--export-secret-keys";
    let locked = Keyring::new("ed25519 sign never", "right", "");
    refused(&locked, all, "hunter2", "does not unlock");
    refused(&locked, all, "", "locked with a passphrase");
    refused(&locked, "--export", "right", "is a public key");
    refused(
        &locked,
        "--export-secret-subkeys",
        "right",
        "left out of the export",
    );
    for (kind, expected) in [
        ("ed25519 sign 1d", "expired on 2020-01-02"),
        ("ed25519 cert never", "may sign"),
        ("rsa1024 sign never", "apt or rpm refuses"),
        ("nistp256 sign never", "apt or rpm refuses"),
    ] {
        refused(&Keyring::new(kind, "", LONG_AGO), all, "", expected);
    }
    let ring = Keyring::new("ed25519 cert never", "", LONG_AGO);
    let subkey = ring.add_subkey("ed25519 sign never", "");
    ring.edit("key 1\nrevkey\ny\n0\n\ny\nsave\n");
    refused(&ring, all, "", &format!("{subkey} is revoked"));
    ring.edit("revkey\ny\n0\n\ny\nsave\n");
    refused(&ring, all, "", &format!("{} is revoked", ring.fingerprint));
}

#[test]
#[ignore = "needs gpg and rpm"]
fn an_expired_key_signs_again_once_it_is_extended() {
    let (ring, folder) = (
        Keyring::new("ed25519 sign 1d", "", LONG_AGO),
        versioned(SIGN),
    );
    ring.gpg(&format!("--quick-set-expire {} 1y", ring.fingerprint))
        .ok();
    ring.give_to(&folder);
    release(&folder, "").ok();
    assert_signed(&folder, &ring, &ring.fingerprint);
}

#[test]
#[ignore = "needs gpg and rpm"]
fn a_key_certified_with_sha1_is_refused_until_it_is_renewed_as_the_error_says() {
    let sha1 = format!("{LONG_AGO} --allow-weak-key-signatures --cert-digest-algo SHA1");
    let old_subkey = Keyring::new("rsa2048 cert never", "", LONG_AGO);
    old_subkey.add_subkey("rsa2048 sign never", &sha1);
    for ring in [Keyring::new("rsa2048 sign never", "", &sha1), old_subkey] {
        let folder = versioned(SIGN);
        ring.give_to(&folder);
        let said = release(&folder, "").fails();
        assert_has(&said, &["certified with"]);
        let advice = said.split('`').find_map(|part| part.strip_prefix("gpg "));
        ring.gpg(&advice.unwrap().replace("rsa4096", "ed25519"))
            .ok();
        ring.give_to(&folder);
        release(&folder, "").ok();
        assert_signed(&folder, &ring, "");
    }
}

#[test]
#[ignore = "needs gpg and rpm"]
fn a_strong_subkey_does_not_make_up_for_a_weak_primary_key() {
    for kind in ["rsa1024", "dsa1024"] {
        let ring = Keyring::new(&format!("{kind} cert never"), "", "");
        ring.add_subkey("ed25519 sign never", "");
        let folder = versioned(SIGN);
        ring.give_to(&folder);
        assert_has(&release(&folder, "").fails(), &["under 2048 bits"]);
    }
}
