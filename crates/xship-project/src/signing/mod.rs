//! Finds the key that `[sign]` names. No message quotes what the environment or the key holds.

pub mod environment;

use std::fs::File;
use std::io::Read;

use xship_base::error::{Context, Error, Result};
use xship_base::template;
use xship_sign::{ARMOUR, EXPORT, PASSPHRASE, Signer};

use crate::config::Text;
use crate::project::Project;

const LIMIT: u64 = 4 << 20;

/// The release's signer, or `None` without `[sign]`. Its signatures are dated `time`.
pub fn signer(project: &Project, time: u32) -> Result<Option<Signer>> {
    let Some(settings) = &project.config.sign else {
        return Ok(None);
    };
    refuse_pasted(&settings.key)?;
    let passphrase = environment::variable(PASSPHRASE).unwrap_or_default();
    read(project, &settings.key)
        .and_then(|key| Signer::new(&key, &passphrase, time))
        .map(Some)
        .map_err(|error| error.at(project.config.at(&settings.key)))
}

/// This error has no place, because showing the place would print the key.
fn refuse_pasted(setting: &Text) -> Result<()> {
    if setting.contains(ARMOUR) {
        return Err(Error::new(
            "`key` under [sign] holds a key, where anyone with the sources can read it",
        )
        .help("write key = \"{{ env.XSHIP_SIGNING_KEY }}\", and set that variable"));
    }
    Ok(())
}

fn read(project: &Project, setting: &Text) -> Result<Vec<u8>> {
    let value = template::render_string(setting, &project.config.at(setting), variable)?;
    if value.contains(ARMOUR) && !value.trim().contains('\n') {
        return Err(Error::new("the signing key has lost its line breaks").help(
            "store it as a file or a multi-line secret, and quote the variable where it is set",
        ));
    }
    if value.contains(ARMOUR) {
        return Ok(value.into_bytes());
    }
    let mut bytes = Vec::new();
    File::open(project.root().join(value.trim()))
        .and_then(|file| file.take(LIMIT + 1).read_to_end(&mut bytes))
        .context(|| "cannot read the signing key")
        .map_err(|error| {
            error.help(
                "`key` is a path from the workspace root, or an armoured key in a \
                variable; decode base64 first",
            )
        })?;
    if bytes.len() as u64 > LIMIT {
        return Err(Error::new(format!(
            "the signing key is over the limit of {} MiB",
            LIMIT >> 20
        ))
        .help(EXPORT));
    }
    Ok(bytes)
}

fn variable(name: &str) -> Result<String> {
    let Some(variable) = name.strip_prefix("env.") else {
        return Err(Error::new(format!("`{name}` cannot be used in `key`"))
            .help("only `env.NAME` can, as in {{ env.XSHIP_SIGNING_KEY }}"));
    };
    // CI gives an empty text for a secret that the job may not see.
    environment::variable(variable)
        .filter(|value| !value.trim().is_empty())
        .ok_or_else(|| {
            Error::new(format!("the environment variable {variable} is not set"))
                .help("set it to the signing key's path, or go without signatures: --no-sign")
        })
}
