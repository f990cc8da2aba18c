//! Runs the xship binary as a user would, and asks tools that we did not write about the result.

mod adopt;
mod builds;
mod checking;
mod distribute;
mod generate;
mod history;
mod images;
mod install;
mod locked;
mod manual;
mod rehearse;
mod release;
mod stored;
mod support;
