//! The three steps that generate files.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Step {
    Pins,
    Codegen,
    Translations,
}

impl Step {
    /// Generators may read pinned files, and generated code may hold messages.
    pub(super) const IN_ORDER: [Self; 3] = [Self::Pins, Self::Codegen, Self::Translations];

    /// The command that mends what this step finds stale.
    pub fn command(self) -> &'static str {
        match self {
            Self::Pins => "cargo xtask pins",
            Self::Codegen => "cargo xtask codegen",
            Self::Translations => "cargo xtask translations",
        }
    }
}
