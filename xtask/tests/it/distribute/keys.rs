//! Keys as GnuPG makes and exports them.

use crate::support::{Folder, Outcome, Run};

pub const SIGN: &str = "[sign]\nkey = 'key.asc'";

pub struct Keyring {
    pub home: Folder,
    pub fingerprint: String,
    passphrase: &'static str,
}

impl Keyring {
    /// `kind` is the algorithm, usage and expiry, as --quick-generate-key takes them.
    pub fn new(kind: &str, passphrase: &'static str, options: &str) -> Self {
        let home = Folder::new();
        // The least stretching, since the tests' xship is not optimised.
        home.write("gpg-agent.conf", "s2k-count 65536\n");
        let mut ring = Self {
            home,
            fingerprint: String::new(),
            passphrase,
        };
        ring.gpg(&format!(
            "{options} --quick-generate-key 'Demo <team@example.org>' {kind}"
        ))
        .ok();
        ring.fingerprint = ring.fingerprints().remove(0);
        ring
    }

    pub fn plain() -> Self {
        Self::new("ed25519 sign never", "", "")
    }

    pub fn gpg(&self, args: &str) -> Outcome {
        self.home
            .command("gpg")
            .args(["--homedir", self.home.path.as_str(), "--batch", "--yes"])
            .args(["--pinentry-mode=loopback", "--passphrase", self.passphrase])
            .args(shlex::split(args).unwrap())
            .outcome()
    }

    fn fingerprints(&self) -> Vec<String> {
        let listing = self.gpg("--with-colons --list-keys").ok();
        let fingerprint = |line: &str| Some(line.strip_prefix("fpr:")?.trim_matches(':').into());
        listing.lines().filter_map(fingerprint).collect()
    }

    /// Returns its fingerprint.
    pub fn add_subkey(&self, kind: &str, options: &str) -> String {
        self.gpg(&format!(
            "{options} --quick-add-key {} {kind}",
            self.fingerprint
        ))
        .ok();
        self.fingerprints().pop().unwrap()
    }

    /// Answers the questions of --edit-key.
    pub fn edit(&self, answers: &str) {
        self.home.write("answers", answers);
        self.gpg(&format!(
            "--command-file answers --edit-key {}",
            self.fingerprint
        ))
        .ok();
    }

    /// Writes key.asc.
    pub fn export(&self, folder: &Folder, how: &str) {
        self.gpg(&format!("--output {} {how}", folder.join("key.asc")))
            .ok();
    }

    pub fn give_to(&self, folder: &Folder) {
        self.export(folder, "--armor --export-secret-keys");
    }
}

impl Drop for Keyring {
    fn drop(&mut self) {
        let _ = self.home.run("gpgconf --homedir . --kill gpg-agent");
    }
}
