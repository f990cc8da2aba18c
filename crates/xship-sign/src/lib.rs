//! OpenPGP keys and signatures.
//!
//! The library's generic code is large and takes little time to run, so it is compiled here, away
//! from the crates that are optimised.

mod choose;
mod keyring;
mod leaks;
mod public;
mod secret_key;
mod signature;
mod signer;

pub use keyring::Keyring;
pub use leaks::holds_secret_key;
pub use public::PublicKey;
pub use secret_key::{ARMOUR, EXPORT};
pub use signature::Signature;
pub use signer::{PASSPHRASE, Signer};
