//! A package's licence and maintainer, for the documents in which a placeholder would mislead.

use super::Meta;

impl Meta {
    pub fn spdx_license(&self) -> Option<String> {
        spdx(&self.license).filter(|license| license != "Unspecified")
    }

    pub fn known_maintainer(&self) -> Option<&str> {
        Some(self.maintainer.as_str()).filter(|text| !text.ends_with(".invalid>"))
    }
}

/// A licence as an SPDX expression. Older crates write `/` for OR.
pub fn spdx(license: &str) -> Option<String> {
    let choices: Vec<&str> = license.split('/').map(str::trim).collect();
    Some(choices.join(" OR ")).filter(|text| !text.is_empty())
}
