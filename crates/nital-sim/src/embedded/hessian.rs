//! Analytic second derivatives of the energy.

use std::sync::OnceLock;

use nalgebra::DMatrix;
use nital_core::neighbors::Neighbor;
use nital_core::{Cell, Matrix, Progress, Result, Vector};
use rayon::prelude::*;

use super::{Exact, mechanics};
use crate::embedded::EmbeddedAtoms;
use crate::embedded::with_functions;
use crate::embedded::{Functions, Jet};
use crate::hessian::{AtomMechanics, Hessian, Response, dense_zeros};
use crate::pairs::TASK;
use crate::vibrations::{BlockHessian, Softness, SoftnessRequest};

/// A pair, seen from one of its atoms.
#[derive(Clone, Copy)]
pub struct PairTerm {
    pub other: usize,
    /// From the atom to the other.
    pub direction: Vector,
    pub length: f64,
    /// The second derivative of the energy along the bond, and the first divided by the length,
    /// both with F′ held fixed.
    pub radial: f64,
    pub tangential: f64,
    /// f′ of the density that the atom feels, and of the one that it gives.
    pub felt: f64,
    pub given: f64,
}

impl PairTerm {
    pub(crate) fn stiffness(&self) -> Matrix {
        self.direction * self.direction.transpose() * (self.radial - self.tangential)
            + Matrix::identity() * self.tangential
    }
}

/// ∂²E/∂x∂x in eV/Å², kept as its pair terms.
pub struct PairHessian {
    pub bonds: Vec<Vec<PairTerm>>,
    /// F and its derivatives for each atom.
    pub embeddings: Vec<Jet>,
    pub(super) system: EmbeddedAtoms,
    /// The same in f32, once something has been solved.
    narrow: OnceLock<BlockHessian>,
}

impl PairHessian {
    pub fn new(
        system: &EmbeddedAtoms,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Result<PairHessian> {
        let mut exact = Exact::new(system);
        Ok(with_functions!(&*system.form, functions => {
            let (kinds, embeddings) = (&system.kinds, exact.embeddings(functions, positions, cell)?);
            let bonds_of = |atom: usize, neighbors: &[Neighbor]| {
                let bond = |near: &Neighbor| {
                    let (other, vector, length) = (near.index, near.vector, near.distance());
                    let pair = functions.pair(kinds[atom], kinds[other], length);
                    let felt = functions.density(kinds[other], kinds[atom], length);
                    let given = functions.density(kinds[atom], kinds[other], length);
                    let total = |order: usize| pair[order] + embeddings[atom][1] * felt[order] + embeddings[other][1] * given[order];
                    let (radial, tangential) = (total(2), total(1) / length);
                    PairTerm { other, direction: vector / length, length, radial, tangential, felt: felt[1], given: given[1] }
                };
                neighbors.iter().map(bond).collect::<Vec<_>>()
            };
            let bonds = exact.list.map(positions, cell, bonds_of)?;
            PairHessian { system: system.clone(), bonds, embeddings, narrow: OnceLock::new() }
        }))
    }

    /// The change of the energy's gradient, to first order, when each bond's vector changes by
    /// `change(atom, bond)`.
    fn response(&self, change: impl Fn(usize, &PairTerm) -> Vector + Sync) -> Vec<Vector> {
        let atoms = || self.bonds.par_iter().enumerate().with_min_len(TASK);
        let slope_change = |(atom, bonds): (usize, &Vec<PairTerm>)| {
            self.embeddings[atom][2]
                * bonds
                    .iter()
                    .map(|bond| bond.felt * bond.direction.dot(&change(atom, bond)))
                    .sum::<f64>()
        };
        let slopes: Vec<f64> = atoms().map(slope_change).collect();
        let pull = |atom: usize, bond: &PairTerm| {
            let change = change(atom, bond);
            let along = (bond.radial - bond.tangential) * bond.direction.dot(&change)
                + slopes[atom] * bond.felt
                + slopes[bond.other] * bond.given;
            bond.direction * along + change * bond.tangential
        };
        atoms()
            .map(|(atom, bonds)| -bonds.iter().map(|bond| pull(atom, bond)).sum::<Vector>())
            .collect()
    }

    /// The 3 × 3 block of one atom with itself, in a cell too large for it to meet its own images.
    pub(crate) fn own_block(&self, atom: usize) -> Matrix {
        let bonds = self.bonds[atom].iter();
        let slope: Vector = bonds.clone().map(|bond| bond.direction * bond.felt).sum();
        let of_bond = |bond: &PairTerm| {
            bond.stiffness()
                + bond.direction
                    * bond.direction.transpose()
                    * (self.embeddings[bond.other][2] * bond.given.powi(2))
        };
        bonds.map(of_bond).sum::<Matrix>() + slope * slope.transpose() * self.embeddings[atom][2]
    }

    /// The three columns of one atom, as a 3 × 3 block for each atom, added to `blocks`.
    pub fn add_columns(&self, atom: usize, blocks: &mut [Matrix]) {
        // F″ (∇ρ)(∇ρ)ᵀ of one atom's density, given that density's slope in the position of `atom`.
        let add_embedding = |blocks: &mut [Matrix], center: usize, slope: Vector| {
            let row = slope.transpose() * self.embeddings[center][2];
            for bond in &self.bonds[center] {
                let block = bond.direction * bond.felt * row;
                blocks[bond.other] += block;
                blocks[center] -= block;
            }
        };
        let mut own_slope = Vector::zeros();
        for bond in &self.bonds[atom] {
            blocks[atom] += bond.stiffness();
            blocks[bond.other] -= bond.stiffness();
            own_slope -= bond.direction * bond.felt;
            add_embedding(blocks, bond.other, -bond.direction * bond.given);
        }
        add_embedding(blocks, atom, own_slope);
    }

    fn narrow(&self) -> &BlockHessian {
        self.narrow.get_or_init(|| BlockHessian::new(self))
    }
}

impl Hessian for PairHessian {
    fn atoms(&self) -> usize {
        self.bonds.len()
    }

    fn product(&self, vector: &[Vector]) -> Result<Vec<Vector>> {
        Ok(self.response(|atom, bond| vector[bond.other] - vector[atom]))
    }

    fn strain_coupling(&self, gradient: &Matrix) -> Result<Vec<Vector>> {
        Ok(self.response(|_, bond| gradient * bond.direction * bond.length))
    }

    fn solve(&self, forces: &[Vec<Vector>]) -> Result<Vec<Vec<Vector>>> {
        self.narrow().solve(forces)
    }

    fn approach(
        &self,
        forces: &[Vec<Vector>],
        guesses: &[Vec<Vector>],
        products: usize,
    ) -> Result<Response> {
        self.narrow().approach(forces, guesses, products)
    }

    fn softness(&self, request: &SoftnessRequest, progress: &dyn Progress) -> Result<Softness> {
        let SoftnessRequest { masses, modes, seed, .. } = *request;
        match request.probes_needed() {
            Some(probes) => {
                Softness::estimate(self.narrow(), masses, modes, probes, seed, progress)
            }
            None => Softness::exact(&|atom, blocks| self.add_columns(atom, blocks), masses, modes),
        }
    }

    fn atom_mechanics(&self) -> Result<Option<Vec<AtomMechanics>>> {
        Ok(Some((0..self.atoms()).map(|atom| mechanics::of_atom(self, atom)).collect()))
    }

    fn assemble(&self) -> Result<DMatrix<f64>> {
        let count = self.bonds.len();
        let mut matrix = dense_zeros(count)?;
        matrix.as_mut_slice().par_chunks_mut(9 * count).enumerate().for_each(|(atom, columns)| {
            let mut blocks = vec![Matrix::zeros(); count];
            self.add_columns(atom, &mut blocks);
            for (axis, column) in columns.chunks_exact_mut(3 * count).enumerate() {
                column
                    .chunks_exact_mut(3)
                    .zip(&blocks)
                    .for_each(|(part, block)| part.copy_from_slice(block.column(axis).as_slice()));
            }
        });
        Ok(matrix)
    }
}
