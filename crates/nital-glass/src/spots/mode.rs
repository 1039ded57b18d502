//! The mode of one soft spot, by the iteration of Gartner and Lerner (2016).
//!
//! A spot's mode u solves H u ∝ U‴ : u u. Each round takes the forces on the right from within a window
//! around the spot, so that a softer spot nearby cannot take over, and far-apart spots share a solve.

use nital_core::neighbors::Neighbor;
use nital_core::{Matrix, Result, Vector};

use super::shells::Shells;
use crate::Direction;
use crate::elastic::unit_strains;

/// In shells: the radius of the window, and how far its middle may move in a round.
const WINDOW: f64 = 2.2;
const STRIDE: f64 = 1.3;
/// The peak D²min in Å² at which third derivatives are taken. A table's are rough on a finer scale, and
/// this is about how far a soft spot moves before it fails.
const PROBE: f64 = 0.03;
/// The size of the first forces, in eV/Å.
const FIRST_FORCE: f64 = 0.2;
/// The share of pseudo-harmonic forces among the cubic ones. It holds a mode whose cubic term is weak.
const STEADYING: f64 = 0.3;

#[derive(Clone)]
pub struct Mode {
    /// The first is the atom that it rearranges most.
    pub window: Vec<Neighbor>,
    /// On the atoms of the window: the forces of the next round.
    forces: Vec<Vector>,
    /// The same atoms' moves in the latest round, and their D²min, scaled to a peak of 1.
    pub moves: Vec<Vector>,
    pub d2min: Vec<f64>,
    /// The inverse of the strain at which it fails under a gradient G is `softening` : G.
    pub softening: Matrix,
    /// u·H u over the peak D²min, in eV/Å².
    pub stiffness: f64,
}

fn norm(vectors: &[Vector]) -> f64 {
    vectors.iter().map(Vector::norm_squared).sum::<f64>().sqrt().max(f64::MIN_POSITIVE)
}

impl Mode {
    /// It begins as what `field` does to the first shell of an atom.
    pub fn new(shells: &Shells, atom: usize, field: &[Vector]) -> Result<Mode> {
        let mut mode = Mode {
            window: shells.ball(atom, WINDOW)?,
            forces: Vec::new(),
            moves: Vec::new(),
            d2min: Vec::new(),
            softening: Matrix::zeros(),
            stiffness: 0.0,
        };
        let nearness = |distance: f64| (-2.0 * (distance / shells.radius).powi(2)).exp();
        let forces = mode.balanced(mode.pseudo_harmonic(shells, field), nearness);
        mode.forces = forces.iter().map(|force| force * (FIRST_FORCE / norm(&forces))).collect();
        Ok(mode)
    }

    pub fn center(&self) -> usize {
        self.window[0].index
    }

    pub fn add_forces(&self, field: &mut [Vector]) {
        self.window.iter().zip(&self.forces).for_each(|(at, force)| field[at.index] += force);
    }

    /// The forces of Richard, Kapteijns, Giannini, Manning and Lerner (2021), which need no potential.
    fn pseudo_harmonic(&self, shells: &Shells, field: &[Vector]) -> Vec<Vector> {
        let on = |at: &Neighbor| {
            let changes =
                shells.bonds[at.index].iter().map(|bond| field[at.index] - field[bond.index]);
            changes.map(|change| change * change.norm_squared()).sum()
        };
        self.window.iter().map(on).collect()
    }

    /// The forces times a weight of their distance, with no net force left.
    fn balanced(&self, forces: Vec<Vector>, weight: impl Fn(f64) -> f64) -> Vec<Vector> {
        let weights: Vec<f64> = self.window.iter().map(|at| weight(at.distance())).collect();
        let net: Vector = forces.iter().zip(&weights).map(|(force, weight)| force * *weight).sum();
        let mean = net / weights.iter().sum::<f64>();
        forces.iter().zip(weights).map(|(force, weight)| (force - mean) * weight).collect()
    }

    fn work(&self, forces: &[Vector], field: &[Vector]) -> f64 {
        self.window.iter().zip(forces).map(|(at, force)| force.dot(&field[at.index])).sum()
    }

    /// Takes the response `field` to its forces, and any `cubic` forces U‴ : u u of that field. `velocities`
    /// are the non-affine ones of the unit strains.
    pub fn advance(
        &mut self,
        shells: &Shells,
        field: &[Vector],
        cubic: Option<&[Vector]>,
        velocities: &[Vec<Vector>],
    ) -> Result<()> {
        let energy = self.work(&self.forces, field);
        let d2min = |at: &Neighbor| shells.d2min(at.index, |row| field[row]);
        let inner = self.window.iter().take_while(|at| at.distance() < STRIDE * shells.radius);
        let (peak, center) = inner
            .map(|at| (d2min(at), at.index))
            .max_by(|a, b| a.0.total_cmp(&b.0))
            .expect("it holds its center");
        let peak = peak.max(f64::MIN_POSITIVE);
        self.window = shells.ball(center, WINDOW)?;
        self.moves = self.window.iter().map(|at| field[at.index] / peak.sqrt()).collect();
        self.d2min = self.window.iter().map(|at| (d2min(at) / peak).min(1.0)).collect();
        self.stiffness = energy / peak;

        let reach = shells.reach(WINDOW);
        let taper = |distance: f64| (1.0 - (distance / reach).powi(4)).powi(2);
        let mut forces = self.balanced(self.pseudo_harmonic(shells, field), taper);
        if let Some(cubic) = cubic {
            let cubic =
                self.balanced(self.window.iter().map(|at| cubic[at.index]).collect(), taper);
            // The square of the stiffness falls in a straight line, and so reaches zero at −κ / 2κ′.
            self.softening = Matrix::zeros();
            for (strain, velocity) in unit_strains().iter().zip(velocities) {
                let affine: f64 = self
                    .window
                    .iter()
                    .zip(&cubic)
                    .map(|(at, force)| force.dot(&(strain * at.vector)))
                    .sum();
                let rate = -2.0 * (affine + self.work(&cubic, velocity)) / energy;
                self.softening += strain * (rate / strain.norm_squared());
            }
            let steadying = STEADYING * norm(&cubic) / norm(&forces);
            let sign = self.work(&cubic, field).signum();
            forces
                .iter_mut()
                .zip(&cubic)
                .for_each(|(force, cubic)| *force = *force * steadying + cubic * sign);
        }
        let scale = energy / self.work(&forces, field) * (PROBE / peak).sqrt();
        self.forces = forces
            .iter()
            .map(|force| force * if scale.is_finite() { scale } else { 0.0 })
            .collect();
        Ok(())
    }

    /// The cosine, within its window, between its D²min and another of all atoms.
    pub fn likeness(&self, d2min: &[f64]) -> f64 {
        let other = || self.window.iter().map(|at| d2min[at.index]);
        let product: f64 = other().zip(&self.d2min).map(|(other, own)| other * own).sum();
        let squares = other().map(|value| value * value).sum::<f64>()
            * self.d2min.iter().map(|value| value * value).sum::<f64>();
        product / squares.sqrt().max(f64::MIN_POSITIVE)
    }

    /// The shear in which it fails soonest.
    pub fn weakest_direction(&self) -> Direction {
        Direction::normalized(self.shear_softening())
    }

    /// The part of the softening that a shear can feel.
    fn shear_softening(&self) -> Matrix {
        self.softening - Matrix::identity() * (self.softening.trace() / 3.0)
    }

    /// The inverse of the least shear strain at which it fails.
    pub fn weakness(&self) -> f64 {
        self.shear_softening().norm() / std::f64::consts::SQRT_2
    }
}
