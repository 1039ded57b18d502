//! Flat walls that push on the atoms.

use std::str::FromStr;

use nital_core::{Error, Result, Vector, invalid};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::external::{ExternalForce, Push};
use crate::pairs::CHUNK;

/// An infinite moving plane that pushes an atom at depth d out with the force K d².
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Indenter {
    pub axis: usize,
    /// Whether it fills the side of higher coordinates.
    pub above: bool,
    /// Its place at time zero in Å, and its speed in Å/ps.
    pub place: f64,
    pub speed: f64,
    /// K in eV/Å³.
    pub stiffness: f64,
}

impl Indenter {
    fn push_some(&self, time: f64, positions: &[Vector], forces: &mut [Vector]) -> Push {
        let place = self.place + self.speed * time;
        let inward = if self.above { 1.0 } else { -1.0 };
        let mut total = Push::default();
        for (position, force) in positions.iter().zip(forces) {
            let depth = inward * (position[self.axis] - place);
            if depth > 0.0 {
                let push = self.stiffness * depth * depth;
                force[self.axis] -= inward * push;
                total.load += push;
                total.energy += push * depth / 3.0;
            }
        }
        total
    }
}

impl TryFrom<String> for Indenter {
    type Error = Error;

    fn try_from(text: String) -> Result<Self> {
        text.parse()
    }
}

impl FromStr for Indenter {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parse = || {
            let [axis, side, place, speed, stiffness] = text.split(',').collect::<Vec<_>>()[..]
            else {
                return None;
            };
            let number = |word: &str| word.parse().ok().filter(|value: &f64| value.is_finite());
            Some(Indenter {
                axis: ["x", "y", "z"].iter().position(|name| *name == axis)?,
                above: ["below", "above"].iter().position(|name| *name == side)? == 1,
                place: number(place)?,
                speed: number(speed)?,
                stiffness: number(stiffness).filter(|stiffness| *stiffness > 0.0)?,
            })
        };
        parse().ok_or_else(|| {
            invalid!("expected axis,above|below,place,speed,stiffness, as in z,above,50,-0.1,1000")
        })
    }
}

impl ExternalForce for Indenter {
    fn push(&self, time: f64, positions: &[Vector], forces: &mut [Vector]) -> Push {
        let chunks = positions.par_chunks(CHUNK).zip(forces.par_chunks_mut(CHUNK));
        let parts: Vec<Push> =
            chunks.map(|(positions, forces)| self.push_some(time, positions, forces)).collect();
        Push {
            load: parts.iter().map(|part| part.load).sum(),
            energy: parts.iter().map(|part| part.energy).sum(),
        }
    }
}
