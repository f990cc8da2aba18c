//! xship releases a Cargo monorepo: it cross-compiles every component and writes debs, rpms,
//! tarballs and images, with no Docker and no root.
//!
//! A workspace's own xtask needs one call:
//!
//! ```no_run
//! fn main() -> std::process::ExitCode {
//!     xship::main()
//! }
//! ```

mod checking;
mod cli;
mod commands;
mod output;
mod repository;
mod subcommand;

pub use subcommand::{Invocation, Subcommand};

/// Runs xship with the process's arguments: 0 is success, 1 a failure, 2 wrong usage.
///
/// Call it first thing in `main`: xship also runs its own executable as Cargo's linker.
pub fn main() -> std::process::ExitCode {
    main_with(&[])
}

/// [`main`], with subcommands of your own. One that has the name of xship's takes its place.
///
/// ```no_run
/// fn main() -> std::process::ExitCode {
///     xship::main_with(&[xship::Subcommand::new("nightly", "Release a snapshot", |call| {
///         call.xship(["release", "--snapshot"])?;
///         println!("see {}", call.workspace_root()?.join("dist").display());
///         Ok(())
///     })])
/// }
/// ```
pub fn main_with(subcommands: &[Subcommand]) -> std::process::ExitCode {
    cli::main(subcommands)
}
