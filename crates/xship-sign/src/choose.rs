//! Which part of a key signs: as in GnuPG, the newest subkey that can, else the primary key.

use pgp::composed::{SignedKeyDetails, SignedSecretKey, SignedSecretSubKey};
use pgp::crypto::hash::HashAlgorithm;
use pgp::packet::{PublicKey, Signature, SignatureType};
use pgp::ser::Serialize;
use pgp::types::{
    EddsaLegacyPublicParams, KeyDetails, KeyVersion, PublicParams, S2kParams, SecretParams,
    StringToKey, Tag,
};
use xship_base::error::{Error, Result};
use xship_base::time::format_time;

/// apt and rpm refuse an RSA or DSA key of fewer bits.
const FEWEST_BITS: u16 = 2048;

#[derive(Clone, Copy)]
pub enum Part {
    Primary,
    Subkey(usize),
}

pub struct Chosen {
    pub part: Part,
    /// When the key was last certified. Sequoia, which rpm and apt verify with, refuses a
    /// signature from before that.
    pub valid_from: u32,
}

pub fn name(key: &impl KeyDetails) -> String {
    hex::encode_upper(key.fingerprint().as_bytes())
}

pub fn signing_part(key: &SignedSecretKey, now: u32) -> Result<Chosen> {
    let primary = key.primary_key.public_key();
    let revocations = &key.details.revocation_signatures;
    if revocations.iter().any(|it| it.verify_key(primary).is_ok()) {
        return Err(revoked(primary));
    }
    let certificate = self_certificate(primary, &key.details).ok_or_else(|| {
        Error::new(format!("the key {} has no valid user ID", name(primary)))
            .help("add one with `gpg --quick-add-uid`, and export the key again")
    })?;
    check_expiry(primary, certificate, now)?;
    if is_small(primary) {
        return Err(Error::new(format!(
            "the primary key {} has under {FEWEST_BITS} bits, so apt or rpm refuses all of the key",
            name(primary)
        ))
        .help("make a new one with `gpg --quick-generate-key NAME rsa4096 sign never`"));
    }
    check_digest(primary, certificate).map_err(|error| {
        error.help(format!(
            "renew it with `gpg --cert-digest-algo SHA512 --quick-set-expire {} never`, and \
             export it again",
            name(primary)
        ))
    })?;

    let mut subkeys: Vec<_> = key.secret_subkeys.iter().enumerate().collect();
    subkeys.sort_by_key(|(_, subkey)| subkey.key.created_at().as_secs());
    let mut refusal = None;
    for (index, subkey) in subkeys.into_iter().rev() {
        let binding = newest(subkey_signatures(
            subkey,
            primary,
            SignatureType::SubkeyBinding,
        ));
        let Some(binding) = binding.filter(|binding| binding.key_flags().sign()) else {
            continue;
        };
        match check_subkey(subkey, primary, binding, now) {
            Ok(()) => {
                return Ok(Chosen {
                    part: Part::Subkey(index),
                    valid_from: made(binding).max(made(certificate)),
                });
            }
            Err(error) => refusal = refusal.or(Some(error)),
        }
    }
    let usable = if certificate.key_flags().sign() {
        check_material(primary, key.primary_key.secret_params())
    } else {
        Err(
            Error::new(format!("no part of the key {} may sign", name(primary)))
                .help("add a subkey with `gpg --quick-add-key FINGERPRINT rsa4096 sign`"),
        )
    };
    usable.map_err(|error| refusal.unwrap_or(error))?;
    Ok(Chosen {
        part: Part::Primary,
        valid_from: made(certificate),
    })
}

/// The newest signature of the key on one of its own user IDs, which says what it may do.
pub fn self_certificate<'a>(
    primary: &PublicKey,
    details: &'a SignedKeyDetails,
) -> Option<&'a Signature> {
    let current = details.users.iter().filter_map(|user| {
        newest(user.signatures.iter().filter(|signature| {
            signature
                .verify_certification(primary, Tag::UserId, &user.id)
                .is_ok()
        }))
    });
    newest(current.filter(|signature| signature.typ() != Some(SignatureType::CertRevocation)))
}

fn subkey_signatures<'a>(
    subkey: &'a SignedSecretSubKey,
    primary: &'a PublicKey,
    kind: SignatureType,
) -> impl Iterator<Item = &'a Signature> {
    subkey.signatures.iter().filter(move |signature| {
        signature.typ() == Some(kind)
            && (signature.verify_subkey_binding(primary, subkey.key.public_key())).is_ok()
    })
}

pub fn newest<'a>(signatures: impl Iterator<Item = &'a Signature>) -> Option<&'a Signature> {
    signatures.max_by_key(|signature| made(signature))
}

fn made(signature: &Signature) -> u32 {
    signature.created().map_or(0, |time| time.as_secs())
}

fn check_subkey(
    subkey: &SignedSecretSubKey,
    primary: &PublicKey,
    binding: &Signature,
    now: u32,
) -> Result<()> {
    if subkey_signatures(subkey, primary, SignatureType::SubkeyRevocation).count() > 0 {
        return Err(revoked(&subkey.key));
    }
    check_expiry(&subkey.key, binding, now)?;
    // The subkey signs the primary key in turn, and GnuPG never renews that signature.
    let signatures = [Some(binding), binding.embedded_signature()];
    for signature in signatures.into_iter().flatten() {
        check_digest(&subkey.key, signature).map_err(|error| {
            error.help(format!(
                "add a new subkey with `gpg --cert-digest-algo SHA512 --quick-add-key {} rsa4096 \
                 sign never`, and export the key again",
                name(primary)
            ))
        })?;
    }
    check_material(&subkey.key, subkey.key.secret_params())
}

fn check_digest(key: &impl KeyDetails, certificate: &Signature) -> Result<()> {
    let digest = match certificate.hash_alg() {
        Some(HashAlgorithm::Md5) => "MD5",
        Some(HashAlgorithm::Sha1) => "SHA-1",
        Some(HashAlgorithm::Ripemd160) => "RIPEMD-160",
        _ => return Ok(()),
    };
    Err(Error::new(format!(
        "the signing key {} is certified with {digest}, which current apt and rpm refuse",
        name(key)
    )))
}

fn is_small(key: &impl KeyDetails) -> bool {
    let params = key.public_params();
    // Both kinds start with their modulus, and that starts with its length in bits.
    let bytes = params.to_bytes().unwrap_or_default();
    let bits = bytes.first_chunk().map_or(0, |it| u16::from_be_bytes(*it));
    matches!(params, PublicParams::RSA(_) | PublicParams::DSA(_)) && bits < FEWEST_BITS
}

fn revoked(key: &impl KeyDetails) -> Error {
    Error::new(format!("the signing key {} is revoked", name(key)))
        .help("clients refuse its signatures: sign with another key")
}

/// When a key expires, by one of its certificates. A life of 0 has no end.
pub fn expiry(key: &impl KeyDetails, certificate: &Signature) -> Option<u32> {
    let life = certificate.key_expiration_time()?.as_secs()?;
    (life > 0).then(|| key.created_at().as_secs().saturating_add(life))
}

fn check_expiry(key: &impl KeyDetails, certificate: &Signature, now: u32) -> Result<()> {
    if let Some(end) = expiry(key, certificate).filter(|end| *end <= now) {
        let day = format_time(end.into(), "%F");
        return Err(
            Error::new(format!("the signing key {} expired on {day}", name(key)))
                .help("extend it with `gpg --quick-set-expire`, and export it again"),
        );
    }
    Ok(())
}

fn check_material(key: &impl KeyDetails, secret: &SecretParams) -> Result<()> {
    let accepted = match key.public_params() {
        PublicParams::RSA(_) => !is_small(key),
        PublicParams::EdDSALegacy(EddsaLegacyPublicParams::Ed25519 { .. }) => true,
        _ => false,
    };
    if !accepted || key.version() != KeyVersion::V4 {
        return Err(Error::new(format!(
            "the signing key {} is of a kind that apt or rpm refuses",
            name(key)
        ))
        .help("use a version 4 key: RSA of 2048 bits or more, or Ed25519"));
    }
    // GnuPG marks with a private kind of lock a secret that it did not export.
    if let SecretParams::Encrypted(locked) = secret
        && let S2kParams::Cfb { s2k, .. } | S2kParams::MalleableCfb { s2k, .. } =
            locked.string_to_key_params()
        && matches!(s2k, StringToKey::Private { .. })
    {
        return Err(Error::new(format!(
            "the secret of the signing key {} was left out of the export",
            name(key)
        ))
        .help("export it with `gpg --export-secret-keys`; a key on a smartcard cannot be used"));
    }
    Ok(())
}
