//! Flat walls that push on the atoms.

use std::str::FromStr;

use nital_core::{Error, Result, Vector, invalid};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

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
    /// Adds its forces, and returns their total size and its energy.
    fn push(&self, time: f64, positions: &[Vector], forces: &mut [Vector]) -> [f64; 2] {
        let (place, inward) = (self.place + self.speed * time, if self.above { 1.0 } else { -1.0 });
        let (mut load, mut energy) = (0.0, 0.0);
        for (position, force) in positions.iter().zip(forces) {
            let depth = inward * (position[self.axis] - place);
            if depth > 0.0 {
                let push = self.stiffness * depth * depth;
                force[self.axis] -= inward * push;
                load += push;
                energy += push * depth / 3.0;
            }
        }
        [load, energy]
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

/// Adds the forces of all indenters, and returns the load on each and their energy.
pub(super) fn push_walls(
    indenters: &[Indenter],
    time: f64,
    positions: &[Vector],
    forces: &mut [Vector],
) -> (Vec<f64>, f64) {
    let push = |indenter: &Indenter| {
        let chunks = positions.par_chunks(CHUNK).zip(forces.par_chunks_mut(CHUNK));
        let parts: Vec<[f64; 2]> =
            chunks.map(|(positions, forces)| indenter.push(time, positions, forces)).collect();
        [0, 1].map(|which| parts.iter().map(|part| part[which]).sum::<f64>())
    };
    let totals: Vec<[f64; 2]> = indenters.iter().map(push).collect();
    (totals.iter().map(|total| total[0]).collect(), totals.iter().map(|total| total[1]).sum())
}
