use std::str::FromStr;

use nital_core::{Error, Result, Vector, invalid};
use serde::{Deserialize, Serialize};

/// An infinite moving plane that pushes an atom at depth d out with the force K d².
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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
    pub(super) fn push(&self, time: f64, positions: &[Vector], forces: &mut [Vector]) -> [f64; 2] {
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
