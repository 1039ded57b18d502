//! Finding the structures in a deformed crystal without being told what to look for.

pub mod compress;
pub mod detect;
pub mod microstructure;
#[rustfmt::skip] pub static COUNT: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
#[rustfmt::skip] pub static C: [std::sync::atomic::AtomicUsize; 8] = [const { std::sync::atomic::AtomicUsize::new(0) }; 8];
