//! The keys that someone else's repository is checked against.

use pgp::composed::{CleartextSignedMessage, Deserializable, DetachedSignature, SignedPublicKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{Signature, SignatureType};
use xship_base::error::{Context, Error, Result};
use xship_base::time::format_time;

use super::choose::{self, expiry, newest, self_certificate};

const BEGIN: &str = "-----BEGIN PGP PUBLIC KEY BLOCK-----";

pub struct Keyring(Vec<SignedPublicKey>);

impl Keyring {
    /// Reads binary keys, or any number of armoured blocks. Keys of unknown kinds are passed over.
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        let mut keys = Vec::new();
        let text = String::from_utf8_lossy(bytes);
        for block in text.split(BEGIN).skip(1) {
            let lines: Vec<&str> = block.lines().map(str::trim).collect();
            let block = format!("{BEGIN}{}\n", lines.join("\n"));
            if let Ok((found, _)) = SignedPublicKey::from_string_many(&block) {
                keys.extend(found.map_while(|key| key.ok()));
            }
        }
        if !text.contains(BEGIN)
            && let Ok(found) = SignedPublicKey::from_bytes_many(bytes)
        {
            keys.extend(found.take(bytes.len()).flatten());
        }
        if keys.is_empty() {
            return Err(Error::new("it holds no OpenPGP public key")
                .help("write the repository's key to it with `gpg --export --armor`"));
        }
        Ok(Self(keys))
    }

    /// The text of a clear-signed message, if one of the keys signed it. `now` is in seconds.
    pub fn open(&self, message: &[u8], now: i64) -> Result<String> {
        let (message, _) = CleartextSignedMessage::from_armor(message)
            .context(|| "it is not a clear-signed message")?;
        let text = message.signed_text();
        self.check(text.as_bytes(), message.signatures(), now)?;
        Ok(text.replace("\r\n", "\n"))
    }

    /// Checks a detached signature, armoured or binary.
    pub fn check_detached(&self, data: &[u8], signatures: &[u8], now: i64) -> Result<()> {
        let (all, _) = DetachedSignature::from_reader_many(signatures)
            .context(|| "its signature cannot be read")?;
        let all = all.map_while(|it| Some(it.ok()?.signature));
        self.check(data, &all.collect::<Vec<_>>(), now)
    }

    /// One good signature is enough, as it is for apt: archives sign with old and new keys at once.
    fn check(&self, data: &[u8], signatures: &[Signature], now: i64) -> Result<()> {
        let mut refusal = None;
        for signature in signatures {
            for key in &self.0 {
                match verdict(key, data, signature, now) {
                    Some(Ok(())) => return Ok(()),
                    Some(Err(error)) => refusal = Some(error),
                    None => {}
                }
            }
        }
        Err(refusal.unwrap_or_else(|| self.mismatch(signatures)))
    }

    fn mismatch(&self, signatures: &[Signature]) -> Error {
        let issuers = signatures.iter().flat_map(Signature::issuer_key_id);
        let issuers: Vec<String> = issuers.map(hex::encode_upper).collect();
        let mut own = self.0.iter().flat_map(|key| {
            let subkeys = key.public_subkeys.iter().map(|it| choose::name(&it.key));
            subkeys.chain([choose::name(&key.primary_key)])
        });
        if own.any(|name| issuers.iter().any(|issuer| name.ends_with(issuer))) {
            return Error::new("its signature does not match its text")
                .help("it was altered after it was signed: try another mirror");
        }
        Error::new(format!(
            "it has no signature by a key in the keyring, only by: {}",
            issuers.join(", ")
        ))
        .help("check that `keyring` holds this repository's current key")
    }
}

/// `None` if no part of the key made the signature.
fn verdict(
    key: &SignedPublicKey,
    data: &[u8],
    signature: &Signature,
    now: i64,
) -> Option<Result<()>> {
    use SignatureType::{Binary, SubkeyBinding, SubkeyRevocation, Text};
    if !matches!(signature.typ(), Some(Binary | Text)) {
        return None;
    }
    let primary = &key.primary_key;
    let mut subkeys = key.public_subkeys.iter();
    let subkey = subkeys.find(|subkey| signature.verify(&subkey.key, data).is_ok());
    if subkey.is_none() && signature.verify(primary, data).is_err() {
        return None;
    }
    let refuse = |why: &str| {
        let message = format!("it is signed by the key {}, {why}", choose::name(primary));
        Some(Err(Error::new(message).help(
            "get the repository's current key, and write it to the keyring",
        )))
    };
    let revocations = &key.details.revocation_signatures;
    let mut is_revoked = revocations.iter().any(|it| it.verify_key(primary).is_ok());
    let certificate = self_certificate(primary, &key.details);
    let mut ends = vec![certificate.and_then(|it| expiry(primary, it))];
    if let Some(subkey) = subkey {
        let of_kind = |kind| {
            subkey.signatures.iter().filter(move |it| {
                it.typ() == Some(kind) && it.verify_subkey_binding(primary, &subkey.key).is_ok()
            })
        };
        let binding = newest(of_kind(SubkeyBinding)).filter(|it| it.key_flags().sign())?;
        is_revoked |= of_kind(SubkeyRevocation).next().is_some();
        ends.push(expiry(&subkey.key, binding));
    }
    if is_revoked {
        return refuse("which is revoked");
    }
    if let Some(end) = ends.into_iter().flatten().map(i64::from).min()
        && end <= now
    {
        return refuse(&format!("which expired on {}", format_time(end, "%F")));
    }
    if matches!(
        signature.hash_alg(),
        Some(HashAlgorithm::Md5 | HashAlgorithm::Sha1 | HashAlgorithm::Ripemd160)
    ) {
        return refuse("with a digest that is too weak to trust");
    }
    Some(Ok(()))
}
