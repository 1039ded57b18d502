//! An atom's energy, stress and affine moduli, from the derivatives of its pair terms.

use nital_core::Matrix;

use super::PairHessian;
use crate::AtomMechanics;

fn deviatoric_square(tensor: Matrix) -> f64 {
    tensor.norm_squared() - tensor.trace().powi(2) / 3.0
}

/// The stress is half of each of the atom's pairs', and the moduli are those of its own energy.
pub fn of_atom(hessian: &PairHessian, atom: usize) -> AtomMechanics {
    let functions = hessian.system.functions();
    let kinds = &hessian.system.kinds;
    let [mut energy, slope, curvature] = hessian.embeddings[atom];
    let mut stress = Matrix::zeros();
    let mut coupling = Matrix::zeros();
    let mut stiffness = 0.0;
    for bond in &hessian.bonds[atom] {
        let r = bond.length;
        let outer = bond.direction * bond.direction.transpose();
        let pair = functions.pair(kinds[atom], kinds[bond.other], r);
        let density = functions.density(kinds[bond.other], kinds[atom], r);
        let [first, second] = [1, 2].map(|order| pair[order] / 2.0 + slope * density[order]);
        energy += pair[0] / 2.0;
        stress += outer * (bond.tangential * r * r / 2.0);
        coupling += outer * (density[1] * r);
        stiffness += (second - first / r) * r * r;
    }
    AtomMechanics {
        energy,
        pressure: -stress.trace() / 3.0,
        von_mises: (1.5 * deviatoric_square(stress)).max(0.0).sqrt(),
        bulk_modulus: (stiffness + curvature * coupling.trace().powi(2)) / 9.0,
        shear_modulus: stiffness / 15.0 + curvature * deviatoric_square(coupling) / 10.0,
    }
}
