//! The natural length, energy and stiffness of a potential, so that one search suits them all, and
//! the rough estimates that follow from them.

use nital_core::{Result, Vector, ensure};

use crate::{Potential, Precision, System, Wanted};

/// The bond lengths in Å between which an element's is looked for, and the ratio of two trials.
const LONGEST: f64 = 5.0;
const SHORTEST: f64 = 0.7;
const SHRINK: f64 = 0.97;
/// A shallower well, in eV per atom, is a ripple in the potential's tail.
const LEAST_BINDING: f64 = 0.01;
/// How much longer the bonds, and how much stronger the binding, are in the bulk of a metal than in
/// its cluster of 13 atoms.
const BULK_LENGTH: f64 = 1.04;
const BULK_BINDING: f64 = 1.4;
/// The central atom's move, in bond lengths, that measures its stiffness.
const NUDGE: f64 = 0.01;

#[derive(Clone)]
pub struct Scales {
    /// For each element: its nearest-neighbour distance, and its binding energy per atom in fcc.
    pub lengths: Vec<f64>,
    pub cohesion: Vec<f64>,
    /// The spring constant of an atom in the bulk, for the stiffest element.
    pub stiffness: f64,
    /// The power of an atom's coordination that its binding follows: ½ in a metal, 1 for pairs.
    pub exponent: f64,
}

/// The bonds of a cluster, for estimates of what changing an atom's element would cost.
pub struct Surroundings<'a> {
    pub positions: &'a [Vector],
    pub kinds: &'a [usize],
    /// The atoms that an atom is bonded to.
    pub bonded: &'a dyn Fn(usize) -> &'a [u32],
    pub scales: &'a Scales,
}

impl Surroundings<'_> {
    /// Each bonded atom, with the distance to it.
    pub fn bonds(&self, atom: usize) -> impl Iterator<Item = (usize, f64)> {
        (self.bonded)(atom).iter().map(move |&other| {
            (other as usize, (self.positions[atom] - self.positions[other as usize]).norm())
        })
    }

    /// Estimates from the scales alone: the binding that an element has with so many neighbours,
    /// and the strain of its bonds.
    pub fn count_bonds(&self) -> Vec<f64> {
        let Scales { lengths, cohesion, stiffness, exponent } = self.scales;
        // Twelve bonds give an atom four times their own stiffness, and half of a strain relaxes.
        let spring = stiffness / 8.0;
        let energy_as = |atom: usize, element: usize| {
            let share = ((self.bonded)(atom).len() as f64 / 12.0).min(1.0).powf(*exponent);
            let strain = |(other, r): (usize, f64)| {
                (r - (lengths[element] + lengths[self.kinds[other]]) / 2.0).powi(2)
            };
            spring / 2.0 * self.bonds(atom).map(strain).sum::<f64>() - cohesion[element] * share
        };
        let mut costs = Vec::new();
        for (atom, &kind) in self.kinds.iter().enumerate() {
            let now = energy_as(atom, kind);
            costs.extend((0..lengths.len()).map(|element| energy_as(atom, element) - now));
        }
        costs
    }
}

/// An atom with its twelve neighbours in fcc. The central one is the first.
pub(crate) fn cuboctahedron(length: f64) -> Vec<Vector> {
    let steps = |index: i32| [index % 3, index / 3 % 3, index / 9].map(|step| f64::from(step - 1));
    let sites = (0..27).map(|index| Vector::from(steps(index)));
    let shell = sites.filter(|site| site.norm_squared() == 2.0);
    [Vector::zeros()].into_iter().chain(shell.map(|site| site.normalize() * length)).collect()
}

/// One element's bond length, binding energy and stiffness.
fn measure_element(potential: &Potential, element: usize) -> Result<[f64; 3]> {
    let evaluate = |positions: &[Vector]| -> Result<(f64, Vector)> {
        let system = System::new(potential.clone(), vec![element; positions.len()], false)?;
        let mut forces = positions.to_vec();
        let mut calculator = system.calculator(Precision::Double);
        let totals = calculator.compute(positions, None, &mut forces, Wanted::ENERGY)?;
        Ok((totals.energy / positions.len() as f64, forces[0]))
    };
    let (alone, _) = evaluate(&[Vector::zeros()])?;
    // From far apart to the first well: a fitted model may have false ones further in.
    let mut length = LONGEST;
    let mut binding = 0.0;
    loop {
        let next = alone - evaluate(&cuboctahedron(SHRINK * length))?.0;
        if next < binding && binding > LEAST_BINDING {
            break;
        }
        length *= SHRINK;
        binding = next;
        ensure!(
            length > SHORTEST,
            "the potential does not bind {} at any distance from {SHORTEST} to {LONGEST} Å",
            potential.elements[element]
        );
    }
    let mut nudged = cuboctahedron(length);
    nudged[0].x = NUDGE * length;
    let stiffness = -evaluate(&nudged)?.1.x / (NUDGE * length);
    ensure!(stiffness > 0.0, "the potential does not hold an atom in its cage");
    Ok([BULK_LENGTH * length, BULK_BINDING * binding, stiffness])
}

impl Scales {
    /// For any potential, from the energies of each element's cluster of 13 atoms.
    pub fn measure(potential: &Potential) -> Result<Scales> {
        let measure = |element| measure_element(potential, element);
        let found: Vec<_> = (0..potential.elements.len()).map(measure).collect::<Result<_>>()?;
        Ok(Scales {
            lengths: found.iter().map(|&[length, ..]| length).collect(),
            cohesion: found.iter().map(|&[_, binding, _]| binding).collect(),
            stiffness: found.iter().map(|&[.., stiffness]| stiffness).fold(0.0, f64::max),
            exponent: 0.5,
        })
    }

    /// The energy of moving an atom to a site with one bond fewer, roughly. Small clusters melt
    /// when kT is about a third of it.
    pub fn bond_energy(&self) -> f64 {
        let mean = self.cohesion.iter().sum::<f64>() / self.cohesion.len() as f64;
        mean / if self.exponent == 1.0 { 8.5 } else { 19.0 }
    }
}
