//! The sides of a sample under uniaxial load, which give way until they carry no stress.

use nital_core::{Cell, Matrix, Result, Vector};
use nital_sim::{Calculator, Totals, Wanted};

/// The stretches of the two sides are one more vector after the positions, times a length that
/// makes them about as stiff as a soft atom.
#[derive(Clone, Copy)]
pub struct FreeSides {
    /// 1 for the two free axes, over that length.
    per_length: Vector,
}

struct WithSides {
    sides: FreeSides,
    calculator: Box<dyn Calculator>,
}

impl FreeSides {
    pub fn new(loaded_axis: usize, atoms: usize) -> FreeSides {
        let free = Vector::repeat(1.0) - Vector::ith(loaded_axis, 1.0);
        FreeSides { per_length: free / (4.0 * (atoms as f64).sqrt()) }
    }

    /// A calculator that takes the further vector, and gives the force on it.
    pub fn around(self, calculator: Box<dyn Calculator>) -> Box<dyn Calculator> {
        Box::new(WithSides { sides: self, calculator })
    }

    fn stretches(self, point: &[Vector]) -> Vector {
        point[point.len() - 1].component_mul(&self.per_length).add_scalar(1.0)
    }

    pub fn stretched(self, point: &[Vector], cell: &Cell) -> (Vec<Vector>, Cell) {
        let stretches = self.stretches(point);
        let atoms = point[..point.len() - 1].iter().map(|atom| atom.component_mul(&stretches));
        (atoms.collect(), cell.deformed(&Matrix::from_diagonal(&stretches)))
    }
}

impl Calculator for WithSides {
    fn compute(
        &mut self,
        point: &[Vector],
        cell: Option<&Cell>,
        forces: &mut [Vector],
        wanted: Wanted,
    ) -> Result<Totals> {
        let (positions, cell) = self.sides.stretched(point, cell.expect("a glass is periodic"));
        let (on_atoms, on_sides) = forces.split_at_mut(positions.len());
        let totals = self.calculator.compute(
            &positions,
            Some(&cell),
            on_atoms,
            Wanted { virial: true, ..wanted },
        )?;
        let stretches = self.sides.stretches(point);
        on_atoms.iter_mut().for_each(|force| force.component_mul_assign(&stretches));
        on_sides[0] = totals
            .virial
            .diagonal()
            .component_div(&stretches)
            .component_mul(&self.sides.per_length);
        Ok(totals)
    }

    fn rounding(&self) -> f64 {
        self.calculator.rounding()
    }
}
