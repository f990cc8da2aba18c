//! The public half of a key, as clients hold it.

use std::collections::{BTreeMap, BTreeSet};

use pgp::composed::{Deserializable, DetachedSignature, SignedPublicKey, SignedPublicSubKey};
use pgp::packet::SignatureType;
use xship_base::error::{Context, Result};

use super::choose::{self, expiry, newest, self_certificate};

pub struct PublicKey(pub(super) SignedPublicKey);

impl PublicKey {
    pub fn parse(armored: &str) -> Result<Self> {
        SignedPublicKey::from_string(armored)
            .map(|(key, _)| Self(key))
            .context(|| "cannot read the repository's public key")
    }

    /// Whether any part of this key made a binary detached signature.
    pub fn has_signed(&self, data: &[u8], signature: &[u8]) -> bool {
        let mut subkeys = self.0.public_subkeys.iter();
        DetachedSignature::from_bytes(signature).is_ok_and(|signature| {
            signature.verify(&self.0.primary_key, data).is_ok()
                || subkeys.any(|subkey| signature.verify(&subkey.key, data).is_ok())
        })
    }

    /// The fingerprints of the subkeys that may sign.
    pub fn signing_subkeys(&self) -> BTreeSet<String> {
        self.signers().map(|it| choose::name(&it.key)).collect()
    }

    /// When the primary key and each signing subkey expire, by fingerprint, for those that do.
    pub fn expiries(&self) -> BTreeMap<String, u32> {
        let primary = &self.0.primary_key;
        let own = self_certificate(primary, &self.0.details)
            .and_then(|certificate| Some((choose::name(primary), expiry(primary, certificate)?)));
        let subkeys = self.signers().filter_map(|subkey| {
            let all = subkey.signatures.iter();
            let binding = newest(all.filter(|it| it.typ() == Some(SignatureType::SubkeyBinding)))?;
            Some((choose::name(&subkey.key), expiry(&subkey.key, binding)?))
        });
        subkeys.chain(own).collect()
    }

    fn signers(&self) -> impl Iterator<Item = &SignedPublicSubKey> {
        let subkeys = self.0.public_subkeys.iter();
        subkeys.filter(|subkey| subkey.signatures.iter().any(|it| it.key_flags().sign()))
    }
}
