//! What `init` does with one file.

use serde::Serialize;

#[derive(Serialize)]
pub struct File {
    pub path: String,
    pub action: Action,
    /// Why it was kept.
    pub reason: Option<String>,
    #[serde(skip)]
    pub(super) text: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Created,
    Extended,
    Kept,
}

impl File {
    pub(super) fn written(path: &str, action: Action, text: String) -> Self {
        Self {
            path: path.to_owned(),
            action,
            reason: None,
            text: Some(text),
        }
    }

    pub(super) fn kept(path: &str, reason: impl Into<String>) -> Self {
        Self {
            path: path.to_owned(),
            action: Action::Kept,
            reason: Some(reason.into()),
            text: None,
        }
    }
}
