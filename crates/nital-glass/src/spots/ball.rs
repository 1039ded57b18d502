//! The strain at which one spot fails, from a ball of atoms around it (after Patinet, Vandembroucq and Falk 2016).
//!
//! Atoms move by γ w + s u + δ. The field w is the whole sample's linear response to the strain γ, and u is
//! the spot's mode with its elastic far field. Only the inner atoms have a δ of their own. The energy is
//! that of the ball as a free cluster, with its terms up to second order in γ and s replaced by those of
//! the whole sample. So the surroundings give way, where a rigid wall would hold a soft spot far too long.

use nital_core::neighbors::Neighbor;
use nital_core::{Matrix, Result, Vector};
use nital_sim::minimize::{Limits, Minimizer, Objective, add_scaled, dot};
use nital_sim::{Calculator, Precision, System, Wanted, max_norm};

use super::shells::Shells;

/// In shells: the radius of the ball, and how far within its rim the atoms are free, and are watched.
/// A thinner held rim leaves free atoms with too few neighbours, which then fail by themselves.
const RADIUS: f64 = 3.6;
const HELD_RIM: f64 = 0.6;
const UNWATCHED_RIM: f64 = 1.2;
/// The farthest move of the differences that give the cluster's Hessian, in Å.
const SHIFT: f64 = 0.004;
const LIMITS: Limits = Limits { force: 7e-4, evaluations: 50, step: 0.03 };
/// It has failed once a step of this share of the strain gives an atom this D²min, in Å².
const RESOLUTION: f64 = 0.04;
const JUMP: f64 = 0.003;
/// The least step of the strain.
const LEAST_STEP: f64 = 1e-5;

#[derive(Clone)]
pub struct Ball {
    atoms: Vec<Neighbor>,
    free: usize,
    watched: usize,
    /// On its atoms u, which is of unit length there, and H u. Then u·H u of the whole sample.
    mode: Vec<Vector>,
    held: Vec<Vector>,
    stiffness: f64,
}

/// How a spot fails.
#[derive(Clone)]
pub struct Failure {
    pub strain: f64,
    /// The watched atoms' rows and D²min, scaled to a peak of 1 and in falling order.
    pub d2min: Vec<(usize, f64)>,
}

/// The energy of a ball at one strain. A point is the δ of the free atoms, and then s as an x.
struct Embedded<'a> {
    ball: &'a Ball,
    calculator: Box<dyn Calculator>,
    rest: Vec<Vector>,
    /// w, and the cluster's forces at rest and its Hessian times w.
    velocity: Vec<Vector>,
    rest_forces: Vec<Vector>,
    strain_forces: Vec<Vector>,
    /// What the cluster lacks of H u and of u·H u.
    coupling: Vec<Vector>,
    stiffness: f64,
    strain: f64,
    forces: Vec<Vector>,
}

impl<'a> Embedded<'a> {
    fn new(ball: &'a Ball, system: &System, velocity: Vec<Vector>) -> Result<Self> {
        let kinds = ball.atoms.iter().map(|at| system.kinds[at.index]).collect();
        // It has no cell. Yet the kernel for bulk suits so many atoms better than that for clusters.
        let mut calculator =
            System::new(system.potential.clone(), kinds, true)?.calculator(Precision::Mixed);
        let rest: Vec<Vector> = ball.atoms.iter().map(|at| at.vector).collect();
        let mut forces_at = |size: f64, field: &[Vector]| {
            let (mut positions, mut forces) = (rest.clone(), rest.clone());
            add_scaled(&mut positions, size, field);
            calculator.compute(&positions, None, &mut forces, Wanted::default()).map(|_| forces)
        };
        let rest_forces = forces_at(0.0, &velocity)?;
        let mut product = |field: &[Vector]| {
            let size = SHIFT / max_norm(field);
            let both = forces_at(-size, field)?.into_iter().zip(forces_at(size, field)?);
            Result::Ok(
                both.map(|(before, after)| (before - after) / (2.0 * size))
                    .collect::<Vec<Vector>>(),
            )
        };
        let strain_forces = product(&velocity)?;
        let own: Vec<Vector> = product(&ball.mode)?;
        let coupling =
            ball.held.iter().zip(&own).take(ball.free).map(|(whole, own)| whole - own).collect();
        let stiffness = ball.stiffness - dot(&ball.mode, &own);
        Ok(Embedded {
            ball,
            calculator,
            forces: rest.clone(),
            rest,
            velocity,
            rest_forces,
            strain_forces,
            coupling,
            stiffness,
            strain: 0.0,
        })
    }

    /// s u + δ.
    fn moves(&self, point: &[Vector]) -> Vec<Vector> {
        let (own, amplitude) = point.split_at(self.ball.free);
        let mut moves: Vec<Vector> =
            self.ball.mode.iter().map(|along| along * amplitude[0].x).collect();
        add_scaled(&mut moves[..own.len()], 1.0, own);
        moves
    }
}

impl Objective for Embedded<'_> {
    fn evaluate(&mut self, point: &[Vector], forces: &mut [Vector]) -> Result<f64> {
        let free = self.ball.free;
        let amplitude = point[free].x;
        let moves = self.moves(point);
        let mut positions = self.rest.clone();
        add_scaled(&mut positions, self.strain, &self.velocity);
        add_scaled(&mut positions, 1.0, &moves);
        let cluster =
            self.calculator.compute(&positions, None, &mut self.forces, Wanted::ENERGY)?.energy;
        add_scaled(&mut self.forces, -1.0, &self.rest_forces);
        add_scaled(&mut self.forces, self.strain, &self.strain_forces);
        let crossed = dot(&self.coupling, &point[..free]);
        forces[..free].copy_from_slice(&self.forces[..free]);
        add_scaled(&mut forces[..free], -amplitude, &self.coupling);
        forces[free] = Vector::x()
            * (dot(&self.ball.mode, &self.forces) - crossed - amplitude * self.stiffness);
        let linear =
            dot(&self.rest_forces, &moves) - self.strain * dot(&self.strain_forces, &moves);
        Ok(cluster + linear + amplitude * (crossed + amplitude * self.stiffness / 2.0))
    }

    fn rounding(&self) -> f64 {
        self.calculator.rounding()
    }
}

impl Ball {
    /// `field` is the mode on all atoms, and `held` is H times that.
    pub fn new(shells: &Shells, center: usize, field: &[Vector], held: &[Vector]) -> Result<Ball> {
        let atoms = shells.ball(center, RADIUS)?;
        let within = |rim: f64| {
            atoms
                .partition_point(|at| at.distance() < shells.reach(RADIUS) - rim * shells.radius)
                .max(1)
        };
        let mean = atoms.iter().map(|at| field[at.index]).sum::<Vector>() / atoms.len() as f64;
        let length =
            atoms.iter().map(|at| (field[at.index] - mean).norm_squared()).sum::<f64>().sqrt();
        Ok(Ball {
            free: within(HELD_RIM),
            watched: within(UNWATCHED_RIM),
            mode: atoms.iter().map(|at| (field[at.index] - mean) / length).collect(),
            held: atoms.iter().map(|at| held[at.index] / length).collect(),
            stiffness: dot(field, held) / length.powi(2),
            atoms,
        })
    }

    /// Strains it by `gradient`, under which the atoms have the non-affine `velocity`. `None` if it holds
    /// up to `limit`. `expected` sets the size of the steps.
    pub fn fail(
        &self,
        shells: &Shells,
        system: &System,
        (gradient, velocity): (&Matrix, &[Vector]),
        expected: f64,
        limit: f64,
    ) -> Result<Option<Failure>> {
        let drift = velocity[self.atoms[0].index];
        let velocity =
            self.atoms.iter().map(|at| gradient * at.vector + velocity[at.index] - drift).collect();
        let mut embedded = Embedded::new(self, system, velocity)?;
        let mut minimizer = Minimizer::default();
        let mut point = vec![Vector::zeros(); self.free + 1];
        let mut speed = point.clone();
        let mut changes = vec![Vector::zeros(); system.len()];
        let mut strain = 0.0;
        let mut step = expected / 2.0;
        // The end of a step in which the atoms moved far.
        let mut suspect = 0.0;
        while strain < limit {
            embedded.strain = strain + step;
            let mut next = point.clone();
            add_scaled(&mut next, step, &speed);
            // One that runs out of evaluations is falling, which the moves then show.
            let _ = minimizer.resume_unless(&mut embedded, &mut next, LIMITS, |_, _| false)?;
            let change: Vec<Vector> =
                next.iter().zip(&point).map(|(next, now)| next - now).collect();
            for ((at, moved), velocity) in
                self.atoms.iter().zip(embedded.moves(&change)).zip(&embedded.velocity)
            {
                changes[at.index] = moved + velocity * step;
            }
            let watched = self.atoms[..self.watched].iter();
            let mut d2min: Vec<(usize, f64)> =
                watched.map(|at| (at.index, shells.d2min(at.index, |row| changes[row]))).collect();
            let peak = d2min.iter().map(|entry| entry.1).fold(0.0, f64::max);
            let finest = LEAST_STEP.max(RESOLUTION * embedded.strain);
            if peak <= JUMP {
                speed = change.iter().map(|change| change / step).collect();
                (point, strain) = (next, embedded.strain);
                step = match suspect - strain {
                    room if room > finest => room / 2.0,
                    room if room > LEAST_STEP / 2.0 => room,
                    _ => (2.0 * step).min(strain.max(expected) / 2.0),
                };
            } else if step > finest {
                suspect = embedded.strain;
                step /= 2.0;
            } else {
                d2min.iter_mut().for_each(|entry| entry.1 /= peak);
                d2min.sort_by(|a, b| b.1.total_cmp(&a.1));
                return Ok(Some(Failure { strain: strain + step / 2.0, d2min }));
            }
        }
        Ok(None)
    }
}
