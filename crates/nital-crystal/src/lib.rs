//! Finding the structures in a deformed crystal without being told what to look for.

pub mod compress;
pub mod detect;
pub mod microstructure;
