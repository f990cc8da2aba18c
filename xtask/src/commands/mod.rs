//! One module for each command. Only these join the layers below.

pub mod ci;
pub mod doctor;
pub mod init;
pub mod merge;
pub mod publish;
pub mod release;
pub mod test;
pub mod verify;
