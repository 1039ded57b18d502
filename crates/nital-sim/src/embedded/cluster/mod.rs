//! The mixed-precision calculator for small free clusters, whose atoms move too much in a
//! search for neighbour lists to pay.

mod kernel;
mod pairs;

use fearless_simd::{Level, dispatch};
use nital_core::{Cell, Result, Vector};

use super::Exact;
use super::curves::Curves;
use super::tables::Tables;
use crate::embedded::EmbeddedAtoms;
use crate::embedded::{Form, Gupta, Power};
use crate::{Calculator, Totals, Wanted};
use kernel::Kernel;

enum AnyKernel {
    Gupta(Kernel<Gupta>),
    Power(Kernel<Power>),
    Table(Kernel<Tables>),
}

pub struct Cluster {
    kernel: AnyKernel,
    level: Level,
    /// For a call with two atoms closer than the tables resolve.
    exact: Exact,
}

impl Cluster {
    pub fn new(system: &EmbeddedAtoms) -> Self {
        let kernel = match &*system.form {
            Form::Gupta(gupta) => AnyKernel::Gupta(Kernel::new(system, gupta.clone())),
            Form::Power(power) => AnyKernel::Power(Kernel::new(system, *power)),
            Form::Eam(_) => {
                AnyKernel::Table(Kernel::new(system, Tables::new(&Curves::new(system, None))))
            }
        };
        Cluster { kernel, level: nital_core::simd::chosen(), exact: Exact::new(system) }
    }

    /// Uses this instruction set in place of the best one.
    pub fn with_level(self, level: Level) -> Self {
        Cluster { level, ..self }
    }
}

impl Calculator for Cluster {
    fn compute(
        &mut self,
        positions: &[Vector],
        cell: Option<&Cell>,
        forces: &mut [Vector],
        wanted: Wanted,
    ) -> Result<Totals> {
        let (energy, closest) = match &mut self.kernel {
            AnyKernel::Gupta(kernel) => {
                dispatch!(self.level, simd => kernel.run(simd, positions, forces))
            }
            AnyKernel::Power(kernel) => {
                dispatch!(self.level, simd => kernel.run(simd, positions, forces))
            }
            AnyKernel::Table(kernel) => {
                dispatch!(self.level, simd => kernel.run(simd, positions, forces))
            }
        };
        if matches!(&self.kernel, AnyKernel::Table(kernel) if closest < kernel.form.least_square())
        {
            self.exact.reset();
            return self.exact.compute(positions, cell, forces, wanted);
        }
        let moments = positions
            .iter()
            .zip(forces.iter())
            .map(|(position, force)| (position - positions[0]) * force.transpose());
        Ok(Totals {
            energy,
            virial: if wanted.virial { moments.sum() } else { Default::default() },
        })
    }

    fn rounding(&self) -> f64 {
        1e-6
    }
}
