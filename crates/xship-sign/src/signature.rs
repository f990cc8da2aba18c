//! What a detached signature says of the key that made it.

use pgp::composed::{Deserializable, DetachedSignature};
use pgp::crypto::public_key::PublicKeyAlgorithm;
use xship_base::error::{Context, Result};

pub struct Signature {
    pub is_rsa: bool,
    /// Fingerprints, in lower-case hex.
    pub issuers: Vec<String>,
}

impl Signature {
    /// Reads one binary packet.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let signature = DetachedSignature::from_bytes(bytes)
            .context(|| "cannot read a signature")?
            .signature;
        let issuers = signature.issuer_fingerprint().into_iter();
        Ok(Self {
            is_rsa: matches!(
                signature.config().map(|config| config.pub_alg),
                Some(PublicKeyAlgorithm::RSA | PublicKeyAlgorithm::RSASign)
            ),
            issuers: issuers.map(|it| hex::encode(it.as_bytes())).collect(),
        })
    }
}
