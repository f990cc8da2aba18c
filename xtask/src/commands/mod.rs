//! One module for each command. Only these join the layers below.

pub mod attach;
pub mod ci;
pub mod codegen;
pub mod diff;
pub mod doctor;
pub mod init;
pub mod inspect;
pub mod lock;
pub mod manual;
pub mod merge;
pub mod pins;
pub mod plan;
pub mod publish;
pub mod reference;
pub mod rehearse;
pub mod release;
pub mod repo;
pub mod reproduce;
pub mod test;
pub mod translations;
pub mod verify;
