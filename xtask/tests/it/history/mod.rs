//! Notes, cherry-picks, bumps and branches.

mod backports;
mod branch;
mod bump;
mod changelogs;
mod conflicts;
mod conventions;
mod credit;
mod fix_table;
mod fixture;
mod github;
mod interruptions;
mod locks;
mod notes;
mod pick;
mod prerequisites;
mod releasable;
mod settings;
mod stored;
mod story;
