//! Refuses to sign what the key did not write, and to sign in a way that clients would not accept.

use xship_base::error::{Error, Result};
use xship_sign::{PublicKey, Signer};

use super::index::ChannelIndex;

/// `change_key` accepts a change that clients will notice. Where the key stays as it is, the flag
/// vouches for an edited catalogue instead.
pub fn check(indexes: &[ChannelIndex], signer: Option<&Signer>, change_key: bool) -> Result<()> {
    let mut changes = Ok(());
    for index in indexes {
        changes = changes.and(check_key(index, signer));
    }
    if !change_key {
        changes?;
    } else if changes.is_ok() {
        return Ok(());
    }
    for index in indexes {
        if let Some(old) = &index.catalogue.settings.key {
            let key = match signer {
                Some(signer) if !change_key => signer.public(),
                _ => PublicKey::parse(&old.public)?,
            };
            index.check_signature(&key)?;
        }
    }
    Ok(())
}

fn check_key(index: &ChannelIndex, signer: Option<&Signer>) -> Result<()> {
    match (&index.catalogue.settings.key, signer) {
        (None, None) => Ok(()),
        (None, Some(_)) => Err(Error::new(
            "the repository is not signed, and clients that check signatures would refuse its \
             older rpms",
        )
        .help("start to sign with --change-key, or go on with --no-sign --allow-unsigned")),
        (Some(old), Some(signer)) if old.fingerprint == signer.fingerprint() => {
            let known = PublicKey::parse(&old.public)?;
            check_subkeys(&known, signer)?;
            if index.manager.signs_packages() && known.expiries() != signer.public().expiries() {
                return Err(changed_expiry(&old.fingerprint));
            }
            Ok(())
        }
        (Some(old), _) => {
            let new = signer.map_or("no signature".to_owned(), |signer| {
                format!("the key {}", signer.fingerprint())
            });
            Err(Error::new(format!(
                "the repository is signed with the key {}, so its clients would refuse an index \
                 with {new}",
                old.fingerprint
            ))
            .help("sign with that key, or pass --change-key and set each client up again"))
        }
    }
}

/// `known` is the key as the clients have it.
fn check_subkeys(known: &PublicKey, signer: &Signer) -> Result<()> {
    let known = known.signing_subkeys();
    if let Some(new) = signer.subkey().filter(|subkey| !known.contains(subkey)) {
        return Err(Error::new(format!(
            "the repository's clients do not know the subkey {new}, and would refuse its signature"
        ))
        .help("export the key without it, or pass --change-key and set each client up again"));
    }
    match known.difference(&signer.public().signing_subkeys()).next() {
        Some(lost) => Err(Error::new(format!(
            "the key was exported without the subkey {lost}, so new clients would refuse the \
             rpms that it signed"
        ))
        .help("export it with all its subkeys, or drop that one with --change-key")),
        None => Ok(()),
    }
}

/// Neither rpm before 6.0 nor dnf updates a key that it has imported.
fn changed_expiry(fingerprint: &str) -> Error {
    let id = fingerprint[fingerprint.len() - 8..].to_lowercase();
    Error::new(format!(
        "the expiry of the key {fingerprint} has changed, and dnf's clients keep the old one"
    ))
    .help(format!(
        "pass --change-key; then on each dnf client run `rpm -e gpg-pubkey-{id}` and remove the \
         repository's folder under /var/cache/dnf or /var/cache/libdnf5, and on each apt client \
         fetch its file again"
    ))
}
