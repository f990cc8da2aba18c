//! What the importers have to say about the metadata that they read.

use xship_base::error::Error;
use xship_package::model::{Format, PackageName};

/// A key that is not honoured as it stands.
pub struct Note {
    pub package: PackageName,
    /// The format whose metadata has it; for an omission, the one that is left out.
    pub format: Format,
    pub severity: Severity,
    pub error: Error,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Severity {
    Refusal,
    Warning,
    Omission,
}

impl Note {
    /// Whether it matters to a run that makes `formats`, of which the command line named `asked`.
    pub fn bears_on(&self, formats: &[Format], asked: &[Format]) -> bool {
        match self.severity {
            Severity::Omission => asked.contains(&self.format),
            _ => formats
                .iter()
                .any(|&format| format == self.format || !format.is_managed()),
        }
    }
}
