//! Parses the secret key. No message quotes what it holds.

use pgp::composed::{PublicOrSecret, SignedSecretKey};
use xship_base::error::{Error, Result};

/// How a key begins when it is text.
pub const ARMOUR: &str = "-----BEGIN PGP";
pub const EXPORT: &str = "export one key with `gpg --armor --export-secret-keys FINGERPRINT`";

pub fn parse(bytes: &[u8]) -> Result<SignedSecretKey> {
    let tidy;
    let bytes = match str::from_utf8(bytes) {
        // Armour that went through an editor or a YAML file.
        Ok(text) => {
            let lines = text.trim_start_matches('\u{feff}').trim().lines();
            tidy = lines
                .flat_map(|line| [line.trim(), "\n"])
                .collect::<String>();
            if tidy.matches(ARMOUR).count() > 1 {
                return Err(several());
            }
            tidy.as_bytes()
        }
        Err(_) => bytes,
    };
    // The parser's own errors may quote the input.
    let keys = PublicOrSecret::from_reader_many(bytes)
        .and_then(|(keys, _)| keys.collect::<Result<Vec<_>, _>>())
        .unwrap_or_default();
    let mut keys = keys.into_iter();
    match (keys.next(), keys.next()) {
        (Some(PublicOrSecret::Secret(key)), None) => Ok(key),
        (Some(PublicOrSecret::Public(_)), None) => {
            Err(Error::new("the signing key is a public key, which cannot sign").help(EXPORT))
        }
        (Some(_), Some(_)) => Err(several()),
        (None, _) => {
            Err(Error::new("the signing key is not an OpenPGP key, or is damaged").help(EXPORT))
        }
    }
}

fn several() -> Error {
    Error::new("`key` names several keys, and only one can sign").help(EXPORT)
}

#[cfg(test)]
mod tests {
    use super::*;

    proptest::proptest! {
        #![proptest_config(xship_base::testing::seeded(256))]
        #[test]
        fn noise_is_refused_without_being_quoted(body in "[A-Za-z0-9+/]{24,64}", tag: u8) {
            let armoured = format!("{ARMOUR} PRIVATE KEY BLOCK-----\n\n{body}\n");
            for bytes in [armoured.into_bytes(), [&[tag], body.as_bytes()].concat()] {
                assert!(!parse(&bytes).unwrap_err().to_string().contains(&body[..12]));
            }
        }
    }
}
