//! Finds the modes of all soft spots.

use nital_core::neighbors::Neighbor;
use nital_core::{Progress, Result, Vector, random};
use nital_sim::minimize::add_scaled;
use nital_sim::{Calculator, Hessian, Precision, System, Wanted};

use super::ball::Ball;
use super::mode::Mode;
use super::shells::Shells;

/// The fields that one solve takes at no more cost than one. Beside the unit strains, the rest are random.
const LANES: usize = 16;
/// The Hessian's products for the responses to those fields, and for each round of the modes.
const FIRST_PRODUCTS: usize = 100;
const PRODUCTS: usize = 20;
/// The fields among which the spots are shared out, and the least distance in shells of two in one.
const FIELDS: usize = 3 * LANES;
const APART: f64 = 4.5;
/// The atoms for each site at which a spot is looked for.
const ATOMS_PER_SEED: usize = 15;
/// The rounds with shared fields. The first has no cubic forces, since its amplitudes are unknown.
const ROUNDS: usize = 2;
/// The weakest spots get a last round in a field of their own, and then a [`Ball`].
const REFINED: usize = 4 * LANES;
const LAST_PRODUCTS: usize = 55;
/// Two modes are one if their centers are within a shell, and their D²min are this alike.
const ALIKE: f64 = 0.9;

/// How the whole sample responds.
pub struct Probing {
    /// The non-affine velocities under the unit strains, and then the responses to random forces.
    pub fields: Vec<Vec<Vector>>,
    /// Each atom's D²min in all fields, each over its median, and the field in which it is highest.
    pub activity: Vec<f64>,
    liveliest: Vec<usize>,
}

impl Probing {
    pub fn new(
        shells: &Shells,
        hessian: &dyn Hessian,
        strain_forces: &[Vec<Vector>],
        seed: u64,
    ) -> Result<Probing> {
        let atoms = shells.bonds.len();
        let random = &mut random::stream(seed, &[7]);
        let mut forces = strain_forces.to_vec();
        // Opposite forces on the two ends of a bond leave the long waves alone.
        forces.resize_with(LANES, || {
            let mut field = vec![Vector::zeros(); atoms];
            for (atom, bonds) in shells.bonds.iter().enumerate() {
                for bond in bonds.iter().filter(|bond| bond.index > atom) {
                    let force = random::normal_vector(random);
                    field[atom] += force;
                    field[bond.index] -= force;
                }
            }
            field
        });
        let fields = hessian.approach(&forces, &[], FIRST_PRODUCTS)?.moves;
        let mut probing = Probing { fields, activity: vec![0.0; atoms], liveliest: vec![0; atoms] };
        let mut highest = vec![0.0; atoms];
        for (index, field) in probing.fields.iter().enumerate() {
            let values = shells.d2min_of_all(field);
            let median = *values.clone().select_nth_unstable_by(atoms / 2, f64::total_cmp).1;
            for (atom, value) in
                values.iter().map(|value| value / median.max(f64::MIN_POSITIVE)).enumerate()
            {
                probing.activity[atom] += value;
                if value > highest[atom] {
                    (highest[atom], probing.liveliest[atom]) = (value, index);
                }
            }
        }
        Ok(probing)
    }
}

/// A spot's mode, and its ball if it is among the weakest.
type Found = (Mode, Option<Ball>);

pub struct Search<'a> {
    pub shells: &'a Shells<'a>,
    pub system: &'a System,
    pub hessian: &'a dyn Hessian,
    pub probing: &'a Probing,
    pub progress: &'a dyn Progress,
}

fn are_alike(a: &Mode, b: &Mode) -> bool {
    let in_b = |at: &Neighbor| b.window.iter().position(|other| other.index == at.index);
    let product: f64 = a
        .window
        .iter()
        .zip(&a.d2min)
        .filter_map(|(at, value)| Some(value * b.d2min[in_b(at)?]))
        .sum();
    let norm = |mode: &Mode| mode.d2min.iter().map(|value| value * value).sum::<f64>().sqrt();
    product > ALIKE * norm(a) * norm(b)
}

impl Search<'_> {
    /// A mode at each of the most active sites, with the field that it is in.
    fn seeds(&self) -> Result<Vec<(Mode, usize)>> {
        let Probing { fields, activity, liveliest } = self.probing;
        let glass = self.shells.glass;
        let shortest = glass.cell.shortener();
        let mut order: Vec<usize> = (0..activity.len()).collect();
        order.sort_by(|&a, &b| activity[b].total_cmp(&activity[a]));
        let mut is_covered = vec![false; order.len()];

        let wanted = (order.len() / ATOMS_PER_SEED).max(FIELDS);
        let mut seeds: Vec<(Mode, usize)> = Vec::new();
        let mut tried = 0;
        for atom in order {
            if is_covered[atom] || tried == wanted {
                continue;
            }
            tried += 1;
            self.shells.bonds[atom].iter().for_each(|bond| is_covered[bond.index] = true);
            let mut gaps = vec![f64::INFINITY; FIELDS];
            for (mode, field) in &seeds {
                gaps[*field] = gaps[*field]
                    .min(shortest(glass.positions[mode.center()] - glass.positions[atom]).norm());
            }
            let (field, &gap) = gaps
                .iter()
                .enumerate()
                .max_by(|a, b| a.1.total_cmp(b.1))
                .expect("there are fields");
            if gap > APART * self.shells.radius {
                seeds.push((Mode::new(self.shells, atom, &fields[liveliest[atom]])?, field));
            }
        }
        Ok(seeds)
    }

    /// U‴ : u u, from the forces at ±u.
    fn cubic_forces(
        &self,
        calculator: &mut dyn Calculator,
        field: &[Vector],
    ) -> Result<Vec<Vector>> {
        let glass = self.shells.glass;
        let mut sum = vec![Vector::zeros(); field.len()];
        let mut forces = sum.clone();
        for sign in [1.0, -1.0] {
            let mut positions = glass.positions.clone();
            add_scaled(&mut positions, sign, field);
            calculator.compute(&positions, Some(&glass.cell), &mut forces, Wanted::default())?;
            add_scaled(&mut sum, -1.0, &forces);
        }
        Ok(sum)
    }

    /// The weakest first, and of those that are alike only that.
    fn distinct(&self, mut modes: Vec<Found>) -> Vec<Found> {
        modes.retain(|(mode, _)| mode.weakness().is_normal());
        modes.sort_by(|a, b| b.0.weakness().total_cmp(&a.0.weakness()));
        let mut at_atom = vec![Vec::new(); self.system.len()];
        let mut kept: Vec<Found> = Vec::new();
        for (mode, ball) in modes {
            let near = mode.window.iter().take_while(|at| at.distance() < self.shells.radius);
            if !near
                .flat_map(|at| &at_atom[at.index])
                .any(|&other: &usize| are_alike(&mode, &kept[other].0))
            {
                at_atom[mode.center()].push(kept.len());
                kept.push((mode, ball));
            }
        }
        kept
    }

    /// The weakest first.
    pub fn run(&self) -> Result<Vec<Found>> {
        let zeros = vec![Vector::zeros(); self.system.len()];
        let velocities = &self.probing.fields;
        let calculator = &mut *self.system.calculator(Precision::Mixed);
        let mut seeds = self.seeds()?;
        for first in (0..FIELDS).step_by(LANES) {
            let mut fields = Vec::new();
            for round in 0..ROUNDS {
                self.progress.check()?;
                let mut forces = vec![zeros.clone(); LANES];
                for (index, forces) in (first..).zip(&mut forces) {
                    seeds
                        .iter()
                        .filter(|seed| seed.1 == index)
                        .for_each(|(mode, _)| mode.add_forces(forces));
                }
                fields = self.hessian.approach(&forces, &fields, PRODUCTS)?.moves;
                for (index, field) in (first..).zip(&fields) {
                    let cubic =
                        (round > 0).then(|| self.cubic_forces(calculator, field)).transpose()?;
                    for (mode, _) in seeds.iter_mut().filter(|seed| seed.1 == index) {
                        mode.advance(self.shells, field, cubic.as_deref(), velocities)?;
                    }
                }
            }
        }

        let mut modes = self.distinct(seeds.into_iter().map(|(mode, _)| (mode, None)).collect());
        for group in modes.chunks_mut(LANES).take(REFINED / LANES) {
            self.progress.check()?;
            let mut forces = vec![zeros.clone(); group.len()];
            group.iter().zip(&mut forces).for_each(|((mode, _), field)| mode.add_forces(field));
            let response = self.hessian.approach(&forces, &[], LAST_PRODUCTS)?;
            for ((mode, ball), (field, held)) in
                group.iter_mut().zip(response.moves.iter().zip(&response.forces))
            {
                let cubic = self.cubic_forces(calculator, field)?;
                mode.advance(self.shells, field, Some(&cubic), velocities)?;
                *ball = Some(Ball::new(self.shells, mode.center(), field, held)?);
            }
        }
        Ok(self.distinct(modes))
    }
}
