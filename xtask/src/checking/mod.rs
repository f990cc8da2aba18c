//! Checking a release before it ships: what it holds, and how it differs from another.

pub mod release;
