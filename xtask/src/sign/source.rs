//! Finds and parses the secret key. No message quotes what the environment or the key holds.

use std::fs::File;
use std::io::Read;

use pgp::composed::{PublicOrSecret, SignedSecretKey};

use crate::config::Text;
use crate::error::{Context, Error, Result};
use crate::project::Project;
use crate::template;

const ARMOUR: &str = "-----BEGIN PGP";
const LIMIT: u64 = 4 << 20;
const EXPORT: &str = "export one key with `gpg --armor --export-secret-keys FINGERPRINT`";

/// This error has no place, because showing the place would print the key.
pub fn refuse_pasted(setting: &Text) -> Result<()> {
    if setting.contains(ARMOUR) {
        return Err(Error::new(
            "`key` under [sign] holds a key, where anyone with the sources can read it",
        )
        .help("write key = \"{{ env.XSHIP_SIGNING_KEY }}\", and set that variable"));
    }
    Ok(())
}

pub fn read(project: &Project, setting: &Text) -> Result<SignedSecretKey> {
    let value = template::render_string(setting, &project.config.at(setting), variable)?;
    if value.contains(ARMOUR) && !value.trim().contains('\n') {
        return Err(Error::new("the signing key has lost its line breaks").help(
            "store it as a file or a multi-line secret, and quote the variable where it is set",
        ));
    }
    if value.contains(ARMOUR) {
        return parse(value.as_bytes());
    }
    let mut bytes = Vec::new();
    File::open(project.root().join(value.trim()))
        .and_then(|file| file.take(LIMIT + 1).read_to_end(&mut bytes))
        .context(|| "cannot read the signing key")
        .map_err(|error| {
            error.help("`key` is a path from the workspace root, or an armoured key in a variable; decode base64 first")
        })?;
    if bytes.len() as u64 > LIMIT {
        return Err(Error::new(format!(
            "the signing key is over the limit of {} MiB",
            LIMIT >> 20
        ))
        .help(EXPORT));
    }
    parse(&bytes)
}

fn variable(name: &str) -> Result<String> {
    let Some(variable) = name.strip_prefix("env.") else {
        return Err(Error::new(format!("`{name}` cannot be used in `key`"))
            .help("only `env.NAME` can, as in {{ env.XSHIP_SIGNING_KEY }}"));
    };
    // CI gives an empty text for a secret that the job may not see.
    super::environment::variable(variable)
        .filter(|value| !value.trim().is_empty())
        .ok_or_else(|| {
            Error::new(format!("the environment variable {variable} is not set"))
                .help("set it to the signing key's path, or go without signatures: --no-sign")
        })
}

fn parse(bytes: &[u8]) -> Result<SignedSecretKey> {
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
        #![proptest_config(crate::testing::seeded(256))]
        #[test]
        fn noise_is_refused_without_being_quoted(body in "[A-Za-z0-9+/]{24,64}", tag: u8) {
            let armoured = format!("{ARMOUR} PRIVATE KEY BLOCK-----\n\n{body}\n");
            for bytes in [armoured.into_bytes(), [&[tag], body.as_bytes()].concat()] {
                assert!(!parse(&bytes).unwrap_err().to_string().contains(&body[..12]));
            }
        }
    }
}
