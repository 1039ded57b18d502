//! Telling two force fields apart by what they compute, where their names and parameters may not.

use nital_core::{Frame, Result, Vector, random};

use crate::minimize::dot;
use crate::scales::cuboctahedron;
use crate::{Potential, Precision, System, Wanted};

/// The random moves of the atoms in Å, which bring a whole range of distances into play.
const SHAKES: [f64; 2] = [0.03, 0.12];

impl Potential {
    /// The energy and the size of the forces, on two shaken copies of a frame. Without one, it
    /// takes a small cluster of all the potential's elements.
    pub fn response(&self, frame: Option<&Frame>) -> Result<Vec<f64>> {
        let frame = frame.cloned().map_or_else(|| self.mixed_cluster(), Ok)?;
        let system = System::of_frame(self, &frame)?;
        let mut calculator = system.unconstrained_calculator(Precision::Double);
        let random = &mut random::stream(0, &[]);
        let mut response = Vec::new();
        for size in SHAKES {
            let shake = |position: &Vector| position + random::normal_vector(random) * size;
            let positions: Vec<Vector> = frame.positions.iter().map(shake).collect();
            let mut forces = positions.clone();
            let totals =
                calculator.compute(&positions, frame.cell.as_ref(), &mut forces, Wanted::ENERGY)?;
            response.extend([totals.energy, dot(&forces, &forces).sqrt()]);
        }
        Ok(response)
    }

    fn mixed_cluster(&self) -> Result<Frame> {
        let lengths = &self.scales()?.lengths;
        let positions = cuboctahedron(lengths.iter().sum::<f64>() / lengths.len() as f64);
        let kinds = (0..positions.len()).map(|atom| atom % lengths.len());
        Ok(Frame::from_elements(None, positions, &self.elements, kinds))
    }
}
