//! Recognises a secret key, so that no package ships one.

use pgp::composed::PublicOrSecret;

/// Whether a file is an OpenPGP secret key, or holds an armoured one among other text.
pub fn holds_secret_key(bytes: &[u8]) -> bool {
    // Every shipped text is searched, and `str::split` would do that without optimisation.
    let armour = xship_base::pattern!("-----BEGIN PGP PRIVATE KEY BLOCK-----");
    match str::from_utf8(bytes) {
        // Documents quote the first line of a key, but not the hundreds of characters after it.
        Ok(text) => armour.split(text).skip(1).any(|rest| {
            let body = rest.split("-----END").next().unwrap_or_default();
            let mut runs = body.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
            runs.any(|run| run.len() >= 60)
        }),
        // These are the tags of a secret-key packet, in the old format and the new.
        Err(_) => {
            matches!(bytes[0], 0x94..=0x96 | 0xc5)
                && PublicOrSecret::from_reader_many(bytes).is_ok_and(|(mut keys, _)| {
                    matches!(keys.next(), Some(Ok(PublicOrSecret::Secret(_))))
                })
        }
    }
}
