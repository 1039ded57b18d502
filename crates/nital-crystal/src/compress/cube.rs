//! A free cube of one element, with {100} faces.

use nital_core::lattice::Lattice;
use nital_core::{Cell, Frame, Result, Silent, Vector, invalid};
use nital_sim::minimize::{CellFreedom, MinimizerSettings, minimize};
use nital_sim::{Potential, Precision, System, Wanted};

use super::CompressSettings;

/// The lattice constant at zero pressure, and the energy per atom there.
fn equilibrium(potential: &Potential, lattice: Lattice) -> Result<(f64, f64)> {
    let system = System::new(potential.clone(), vec![0; lattice.basis().len()], true)?;
    let energy = |cell: &Cell, positions: &[Vector]| -> Result<f64> {
        let totals = system.calculator(Precision::Double).compute(
            positions,
            Some(cell),
            &mut positions.to_vec(),
            Wanted::ENERGY,
        )?;
        Ok(totals.energy / positions.len() as f64)
    };
    // Shrinks from a dilute crystal to the first well: some tables have a false one further in.
    let (mut constant, mut lowest) = (7.0, f64::INFINITY);
    loop {
        let (cell, positions) = lattice.block(constant - 0.05, [1; 3]);
        let next = energy(&cell, &positions)?;
        if (next > lowest && lowest < -0.5) || constant < 2.0 {
            break;
        }
        (constant, lowest) = (constant - 0.05, next);
    }
    let (cell, positions) = lattice.block(constant, [1; 3]);
    let settings = MinimizerSettings { cell: CellFreedom::Isotropic, ..Default::default() };
    let relaxed = minimize(&system, &positions, Some(&cell), &settings, &Silent)?;
    let cell = relaxed.cell.unwrap_or(cell);
    Ok((cell.vectors.m11, energy(&cell, &relaxed.positions)?))
}

/// The cube of whole cells that is closest to the edge asked for. Opposite faces are alike.
pub fn cube(potential: &Potential, settings: &CompressSettings) -> Result<Frame> {
    let potential = potential.select(std::slice::from_ref(&settings.element))?;
    let choices =
        settings.lattice.map_or(vec![Lattice::Fcc, Lattice::Bcc], |lattice| vec![lattice]);
    let found = choices
        .iter()
        .map(|&lattice| Ok((lattice, equilibrium(&potential, lattice)?)))
        .collect::<Result<Vec<_>>>()?;
    let best = found.into_iter().min_by(|a, b| a.1.1.total_cmp(&b.1.1));
    let (lattice, (constant, _)) = best.ok_or_else(|| invalid!("there is no lattice to try"))?;
    let cells = (settings.edge / constant).round();
    let (_, mut positions) = lattice.block(constant, [cells as usize + 1; 3]);
    positions.retain(|position| position.max() < (cells + 0.25) * constant);
    let kinds = vec![0; positions.len()];
    Ok(Frame::from_elements(None, positions, &potential.elements, kinds))
}
