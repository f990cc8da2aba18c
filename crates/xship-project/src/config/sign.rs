//! The `[sign]` table.

use schemars::JsonSchema;
use serde::Deserialize;

use super::Text;

#[derive(Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct Sign {
    /// The path of an OpenPGP secret key, as GnuPG exports it. `{{ env.NAME }}` may give the path,
    /// or the armoured key itself. XSHIP_SIGNING_PASSPHRASE unlocks it.
    pub key: Text,
}
