//! The shell that package scripts are made of. Each format puts the steps in its own order.

mod fragments;
mod shell;
mod steps;
mod systemd;

pub use shell::{Shell, standalone};
pub use steps::{MAKE_STATE, START_LISTED, Steps, reads_action};
pub use systemd::{sysusers, tmpfiles};
