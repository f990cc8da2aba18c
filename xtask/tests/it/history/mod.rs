//! Notes, cherry-picks, bumps and branches.

mod backports;
mod branch;
mod bump;
mod changelogs;
mod conflicts;
mod credit;
mod fixture;
mod github;
mod interruptions;
mod notes;
mod pick;
mod releasable;
mod settings;
mod stored;
mod story;
