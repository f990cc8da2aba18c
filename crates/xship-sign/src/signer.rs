//! Signs with a secret key.

use pgp::composed::{ArmorOptions, CleartextSignedMessage, DetachedSignature, SignedSecretKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{SignatureConfig, SignatureType, Subpacket, SubpacketData};
use pgp::ser::Serialize;
use pgp::types::{Password, SigningKey, Timestamp};
use xship_base::error::{Context, Error, Result};

use super::choose::{self, Part};
use super::{PublicKey, secret_key};

/// The environment variable that unlocks the key.
pub const PASSPHRASE: &str = "XSHIP_SIGNING_PASSPHRASE";

/// A key that is fit to sign, and unlocked.
pub struct Signer {
    key: SignedSecretKey,
    part: Part,
    time: u32,
}

impl Signer {
    /// `key` is a secret key as GnuPG exports it. Signatures are dated `time`, or when the key
    /// became valid if that is later, so that the same input gives the same bytes on every run.
    pub fn new(key: &[u8], passphrase: &str, time: u32) -> Result<Self> {
        let mut key = secret_key::parse(key)?;
        // Clients judge the key by their clock, whatever date the signature bears.
        let chosen = choose::signing_part(&key, time.max(Timestamp::now().as_secs()))?;
        unlock(&mut key, chosen.part, passphrase)?;
        Ok(Self {
            key,
            part: chosen.part,
            time: time.max(chosen.valid_from),
        })
    }

    /// The primary key's fingerprint, in upper-case hex.
    pub fn fingerprint(&self) -> String {
        choose::name(&self.key.primary_key)
    }

    /// The fingerprint of the subkey that signs, if one does.
    pub fn subkey(&self) -> Option<String> {
        match self.part {
            Part::Primary => None,
            Part::Subkey(index) => Some(choose::name(&self.key.secret_subkeys[index].key)),
        }
    }

    /// A detached signature, as one binary packet.
    pub fn sign(&self, data: &[u8]) -> Result<Vec<u8>> {
        self.detached(data)
            .and_then(|signature| signature.to_bytes())
            .context(|| "cannot sign")
    }

    /// A detached signature, as the text of an .asc file.
    pub fn sign_armored(&self, data: &[u8]) -> Result<String> {
        self.detached(data)
            .and_then(|signature| signature.to_armored_string(ArmorOptions::default()))
            .context(|| "cannot sign")
    }

    /// A text with its signature below it, as apt's InRelease is.
    pub fn sign_inline(&self, text: &str) -> Result<String> {
        let key = Box::new(self.secret());
        self.config(SignatureType::Text)
            .and_then(|config| CleartextSignedMessage::new(text, config, &key, &Password::empty()))
            .and_then(|message| message.to_armored_string(ArmorOptions::default()))
            .context(|| "cannot sign")
    }

    /// The public key, with its subkeys, as the text of an .asc file.
    pub fn public_key(&self) -> Result<String> {
        self.key
            .to_public_key()
            .to_armored_string(ArmorOptions::default())
            .context(|| "cannot write the public key")
    }

    pub fn public(&self) -> PublicKey {
        PublicKey(self.key.to_public_key())
    }

    fn detached(&self, data: &[u8]) -> pgp::errors::Result<DetachedSignature> {
        self.config(SignatureType::Binary)?
            .sign(&Box::new(self.secret()), &Password::empty(), data)
            .map(DetachedSignature::new)
    }

    fn config(&self, kind: SignatureType) -> pgp::errors::Result<SignatureConfig> {
        let key = self.secret();
        let mut config = SignatureConfig::v4(kind, key.algorithm(), HashAlgorithm::Sha256);
        config.hashed_subpackets = [
            SubpacketData::SignatureCreationTime(Timestamp::from_secs(self.time)),
            SubpacketData::IssuerFingerprint(key.fingerprint()),
            // Older rpm finds the key by this alone.
            SubpacketData::IssuerKeyId(key.legacy_key_id()),
        ]
        .into_iter()
        .map(Subpacket::regular)
        .collect::<Result<_, _>>()?;
        Ok(config)
    }

    fn secret(&self) -> &dyn SigningKey {
        match self.part {
            Part::Primary => &self.key.primary_key,
            Part::Subkey(index) => &self.key.secret_subkeys[index].key,
        }
    }
}

/// Unlocks once, because deriving a key from a passphrase is slow by design.
fn unlock(key: &mut SignedSecretKey, part: Part, given: &str) -> Result<()> {
    let mut opens = |passphrase: &str| {
        let password = Password::from(passphrase);
        match part {
            Part::Primary => key.primary_key.remove_password(&password),
            Part::Subkey(index) => key.secret_subkeys[index].key.remove_password(&password),
        }
        .is_ok()
    };
    // GnuPG reads a passphrase as one line, so a line end came from the store of secrets.
    if opens(given.trim_end_matches(['\r', '\n'])) {
        Ok(())
    } else if given.is_empty() {
        Err(Error::new("the signing key is locked with a passphrase")
            .help(format!("put the passphrase in {PASSPHRASE}")))
    } else {
        Err(
            Error::new(format!("{PASSPHRASE} does not unlock the signing key"))
                .help("check the passphrase, and that this is the key it belongs to"),
        )
    }
}
