//! All that a release takes from outside: a distro's packages, and pinned downloads.
//!
//! Only `lock` and `pins set` read an index or record a checksum. A release fetches just the files
//! that are already named by their digests.

mod address;
pub mod downloads;
mod indexes;
mod relock;
mod sources;
mod wanted;

pub use relock::{Update, relock};
pub use sources::Sources;
pub use wanted::{Asked, Wanted};
