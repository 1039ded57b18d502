//! Finding the structures in a deformed crystal without being told what to look for, after Barbot
//! and Gatti, *Unsupervised learning for structure detection in plastically deformed crystals*.
//!
//! [`detect()`] labels the atoms of any frames, and [`compress()`] makes the paper's own.
//!
//! ```
//! use nital_core::Frame;
//! use nital_core::campaign::Runner;
//! use nital_core::lattice::Lattice;
//!
//! let (cell, positions) = Lattice::Bcc.block(2.87, [4; 3]);
//! let iron = Frame::from_elements(Some(cell), positions, &["Fe"], [0; 128]);
//! let found = nital_crystal::detect(&iron, &Default::default(), 1, &Runner::default(), &mut |_| Ok(()))?;
//! let bcc = found.classes.iter().find(|class| class.name == "bcc");
//! assert_eq!(bcc.unwrap().count, 128);
//! # Ok::<(), nital_core::Error>(())
//! ```

pub mod compress;
pub mod detect;
pub mod microstructure;

pub use compress::compress;
pub use detect::detect;
