//! The energy of exchanging two atoms' elements, from their neighbours alone.
//!
//! The estimate replaces F by its tangent at each element's mean density. The energy is then a sum
//! over pairs, ψ = φ + F′ f + F′ f, and one vectorised pass gives the estimates of all sites.

use std::collections::BTreeMap;
use std::sync::Arc;

use nital_core::neighbors::Neighbor;
use nital_core::{Cell, Result, Vector};

use super::bulk::{self, Densities};
use super::eam::Spline;
use super::{Eam, EmbeddedAtoms, Form, Functions, with_functions};
use crate::pairs::LazyList;
use crate::swaps::{Sites, SwapEnergy};

/// In Å. A list is cheap to keep and costly to build.
const SKIN: f64 = 1.5;
/// The farthest neighbour in Å that an estimate counts, and the points of its table.
const REACH: f64 = 12.0;
const POINTS: usize = 1000;
/// The most sites whose densities give the tangents.
const SAMPLED: usize = 500;

/// A sum over each site's neighbours of a function of distance and elements, as a density is.
struct Field {
    atoms: EmbeddedAtoms,
    kernel: Option<Box<dyn Densities>>,
    values: Vec<f64>,
}

impl Field {
    fn new(atoms: EmbeddedAtoms) -> Field {
        Field { kernel: bulk::densities(&atoms), values: vec![0.0; atoms.len()], atoms }
    }

    fn sum(&mut self, sites: &Sites, list: &mut LazyList) -> Result<()> {
        if let Some(kernel) = &mut self.kernel
            && kernel.sum(sites.positions, sites.cell, sites.kinds, &mut self.values)?
        {
            return Ok(());
        }
        for (site, value) in self.values.iter_mut().enumerate() {
            *value = density_at(self.atoms.functions(), site, sites, list)?;
        }
        Ok(())
    }
}

fn density_at(
    functions: &dyn Functions,
    site: usize,
    sites: &Sites,
    list: &mut LazyList,
) -> Result<f64> {
    let share = |near: Neighbor| {
        functions.density(sites.kinds[near.index], sites.kinds[site], near.distance())[0]
    };
    Ok(list.neighbors(site, sites.positions, sites.cell)?.map(share).sum())
}

/// For two elements: ψ of the first less ψ of the second, summed over a site's neighbours.
struct Estimates {
    field: Field,
    /// By the neighbour's element.
    differences: Vec<Spline>,
    /// What makes the mean estimate zero, so that the weights stay in range.
    offset: Option<f64>,
}

pub struct LocalSwaps {
    list: LazyList,
    densities: Field,
    /// F′ of each element.
    slopes: Vec<f64>,
    estimates: BTreeMap<[usize; 2], Estimates>,
    elements: [usize; 2],
    /// The sites that the latest exchange has changed, with their densities and estimates before.
    journal: Vec<(usize, f64, f64)>,
}

impl LocalSwaps {
    pub fn new(
        atoms: EmbeddedAtoms,
        positions: &[Vector],
        cell: Option<&Cell>,
    ) -> Result<LocalSwaps> {
        let functions = atoms.functions();
        let mut list = LazyList::new(atoms.reach(), SKIN);
        list.prepare(positions, cell)?;
        let sites = Sites { positions, cell, kinds: &mut atoms.kinds.to_vec() };
        let mut slopes = Vec::new();
        for element in 0..atoms.elements {
            let own = (0..atoms.len()).filter(|&site| atoms.kinds[site] == element).take(SAMPLED);
            let densities = own
                .map(|site| density_at(functions, site, &sites, &mut list))
                .collect::<Result<Vec<_>>>()?;
            let mean = densities.iter().sum::<f64>() / densities.len().max(1) as f64;
            slopes.push(functions.embedding(element, mean)[1]);
        }
        Ok(LocalSwaps {
            list,
            densities: Field::new(atoms),
            slopes,
            estimates: BTreeMap::new(),
            elements: [0; 2],
            journal: Vec::new(),
        })
    }

    fn tabulate(&self, [first, second]: [usize; 2]) -> Estimates {
        let atoms = &self.densities.atoms;
        let functions = atoms.functions();
        let cutoff = functions.cutoff().min(REACH);
        let step = cutoff / (POINTS - 1) as f64;
        let effective = |own: usize, other: usize, r: f64| {
            functions.pair(own, other, r)[0]
                + self.slopes[own] * functions.density(other, own, r)[0]
                + self.slopes[other] * functions.density(own, other, r)[0]
        };
        let difference = |other: usize| {
            let distances = (0..POINTS).map(|point| step * point.max(1) as f64);
            let mut values: Vec<f64> = distances
                .map(|r| effective(first, other, r) - effective(second, other, r))
                .collect();
            // So it stays beyond the table.
            values[POINTS - 1] = 0.0;
            Spline::new(&values, step)
        };
        let differences: Vec<Spline> = (0..atoms.elements).map(difference).collect();
        let form = Eam {
            densities: differences
                .iter()
                .map(|spline| vec![spline.clone(); atoms.elements])
                .collect(),
            embeddings: Vec::new(),
            pairs: Vec::new(),
            max_density: f64::INFINITY,
            cutoff,
            own_cutoffs: None,
        };
        let field = Field::new(EmbeddedAtoms { form: Arc::new(Form::Eam(form)), ..atoms.clone() });
        Estimates { field, differences, offset: None }
    }

    /// Gives one site another element, and returns the change of the energy.
    fn change(
        &mut self,
        functions: &impl Functions,
        sites: &mut Sites,
        site: usize,
        new: usize,
    ) -> Result<f64> {
        let estimates = self.estimates.get_mut(&self.elements).expect("they have been prepared");
        let densities = &mut self.densities.values;
        let old = std::mem::replace(&mut sites.kinds[site], new);
        let mut energy = 0.0;
        let mut own = [0.0; 2];
        self.journal.push((site, densities[site], estimates.field.values[site]));
        for near in self.list.neighbors(site, sites.positions, sites.cell)? {
            let (other, r) = (near.index, near.distance());
            self.journal.push((other, densities[other], estimates.field.values[other]));
            estimates.field.values[other] +=
                estimates.differences[new].at(r)[0] - estimates.differences[old].at(r)[0];
            // In a thin cell a site meets its own images, which change with it. It has each such pair twice.
            let kind = sites.kinds[other];
            let (before, share) = if other == site { (old, 0.5) } else { (kind, 1.0) };
            energy += share * (functions.pair(new, kind, r)[0] - functions.pair(old, before, r)[0]);
            own[0] += functions.density(before, old, r)[0];
            own[1] += functions.density(kind, new, r)[0];
            if other != site {
                energy -= functions.embedding(kind, densities[other])[0];
                densities[other] +=
                    functions.density(new, kind, r)[0] - functions.density(old, kind, r)[0];
                energy += functions.embedding(kind, densities[other])[0];
            }
        }
        densities[site] = own[1];
        Ok(energy + functions.embedding(new, own[1])[0] - functions.embedding(old, own[0])[0])
    }
}

impl SwapEnergy for LocalSwaps {
    fn prepare(&mut self, sites: &Sites, elements: [usize; 2]) -> Result<()> {
        self.list.prepare(sites.positions, sites.cell)?;
        self.densities.sum(sites, &mut self.list)?;
        self.elements = elements;
        let mut estimates =
            self.estimates.remove(&elements).unwrap_or_else(|| self.tabulate(elements));
        estimates.field.sum(sites, &mut self.list)?;
        let values = &estimates.field.values;
        estimates.offset.get_or_insert_with(|| -values.iter().sum::<f64>() / values.len() as f64);
        self.estimates.insert(elements, estimates);
        Ok(())
    }

    fn estimate(&self, site: usize) -> f64 {
        let estimates = &self.estimates[&self.elements];
        estimates.field.values[site] + estimates.offset.unwrap_or(0.0)
    }

    fn exchange(
        &mut self,
        sites: &mut Sites,
        [first, second]: [usize; 2],
        touched: &mut Vec<usize>,
    ) -> Result<f64> {
        self.journal.clear();
        let form = self.densities.atoms.form.clone();
        let mut energy = 0.0;
        for (site, kind) in [(first, sites.kinds[second]), (second, sites.kinds[first])] {
            energy +=
                with_functions!(&*form, functions => self.change(functions, sites, site, kind))?;
        }
        touched.extend(self.journal.iter().map(|entry| entry.0));
        Ok(energy)
    }

    fn undo(&mut self) {
        let estimates = self.estimates.get_mut(&self.elements).expect("they have been prepared");
        for (site, density, estimate) in self.journal.drain(..).rev() {
            self.densities.values[site] = density;
            estimates.field.values[site] = estimate;
        }
    }
}
