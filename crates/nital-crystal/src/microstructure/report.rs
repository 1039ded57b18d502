//! From an analysis to its tables, its totals and the labels of the frame's rows.

use nital_core::neighbors::{NeighborSearch, Query};
use nital_core::{Frame, Result, Vector};
use rayon::prelude::*;

use super::analysis::rows_with;
use super::defects::{self, Entry};
use super::geometry::rounded;
use super::map::NONE;
use super::order::warren_cowley;
use super::result::{Measures, Microstructure, WarrenCowley};
use super::role::Role;
use super::tables::{self};
use super::{Analysis, Reference, class, surfaces};
use crate::detect::ClassId;

/// By row of the frame. Grains and defects count from 1, and 0 is none.
#[derive(Default)]
pub struct AtomLabels {
    pub classes: Vec<ClassId>,
    pub grains: Vec<u32>,
    pub defects: Vec<u32>,
    /// The atoms at each one's site in the reference. Without a reference it is empty.
    pub occupancy: Vec<u32>,
}

impl Analysis {
    /// Labels the solutes by their nearest host atoms, and returns an entry for each that is in a crystal.
    fn place_solutes(&self, frame: &Frame, labels: &mut AtomLabels) -> Result<Vec<Entry>> {
        if self.solutes.is_empty() {
            return Ok(Vec::new());
        }
        let positions = |rows: &[u32]| {
            rows.iter().map(|&row| frame.positions[row as usize]).collect::<Vec<Vector>>()
        };
        let hosts = rows_with(frame, &self.types);
        let solutes = rows_with(frame, &self.solutes);
        let search = NeighborSearch::new(&positions(&hosts), frame.cell.as_ref())?;
        let nearest = search.map_points(&positions(&solutes), Query::Nearest(1), |_, near| {
            (hosts[near[0].index] as usize, near[0].vector)
        })?;
        let mut entries = Vec::new();
        for (row, (host, to_host)) in solutes.into_iter().zip(nearest) {
            let atom = self.atom_of_row[host];
            let is_outside = self.roles[atom] == Role::Surface
                && to_host.dot(&self.map.imbalance(atom).cast()) > 0.0;
            if is_outside || self.roles[atom] == Role::Disordered {
                labels.classes[row as usize] = labels.classes[host];
                continue;
            }
            labels.classes[row as usize] = class::INTERSTITIAL;
            labels.grains[row as usize] = labels.grains[host];
            entries.push(Entry::point("solute", vec![row], frame.positions[row as usize], Some(1)));
        }
        Ok(entries)
    }

    /// Replaces the vacancies and interstitials by those of a Wigner-Seitz count.
    fn count_against(
        &self,
        reference: &Reference,
        frame: &Frame,
        entries: &mut Vec<Entry>,
    ) -> Result<Vec<u32>> {
        let rows = rows_with(frame, &self.types);
        let positions: Vec<Vector> =
            rows.iter().map(|&row| frame.positions[row as usize]).collect();
        let count = reference.without_others(frame, &self.types).count(
            &positions,
            frame.cell.as_ref(),
            self.map.points.spacing.into(),
        )?;
        entries.retain(|entry| !["vacancy", "interstitial"].contains(&entry.kind.as_str()));
        entries
            .iter_mut()
            .filter(|entry| entry.kind != "dislocation")
            .for_each(|entry| entry.excess_atoms = None);
        entries.extend(count.clusters.iter().map(|cluster| {
            let kind = if cluster.vacancies > 0 { "vacancy" } else { "interstitial" };
            let excess = cluster.interstitials as i64 - cluster.vacancies as i64;
            Entry::point(
                kind,
                cluster.atoms.iter().map(|&atom| rows[atom]).collect(),
                cluster.center,
                Some(excess),
            )
        }));
        let mut occupancy = vec![0; frame.len()];
        rows.iter().zip(count.occupancy).for_each(|(&row, atoms)| occupancy[row as usize] = atoms);
        Ok(occupancy)
    }

    /// The volume of the matter, which in an open sample is less than that of its cell.
    fn volume(&self, frame: &Frame, found: &Microstructure) -> f64 {
        let is_filled = |cell: &nital_core::Cell| {
            cell.periodic == [true; 3] && !self.roles.0.contains(&Role::Surface)
        };
        let in_grains: usize = found.grains.iter().map(|grain| grain.row.atoms).sum();
        let of_grains: f64 = found.grains.iter().map(|grain| grain.row.volume).sum();
        let atoms = self.map.len() / self.map.points.copies;
        frame
            .cell
            .filter(is_filled)
            .map_or(of_grains * atoms as f64 / in_grains.max(1) as f64, |cell| cell.volume())
    }

    fn measures(&self, found: &Microstructure, classes: &[ClassId]) -> Measures {
        let of_kind =
            |kind: &'static str| found.defects.iter().filter(move |defect| defect.kind == kind);
        let area_of =
            |kind: &'static str| rounded(of_kind(kind).filter_map(|defect| defect.area).sum(), 1);
        let counted = || {
            found
                .defects
                .iter()
                .filter(|defect| defect.kind != "dislocation")
                .filter_map(|defect| defect.excess_atoms)
        };
        let between = |is_wanted: &dyn Fn(&str) -> bool| {
            rounded(
                found
                    .boundaries
                    .iter()
                    .filter(|boundary| is_wanted(&boundary.kind))
                    .map(|boundary| boundary.area)
                    .sum(),
                1,
            )
        };
        let length = |lines: &[super::Dislocation]| {
            rounded(lines.iter().map(|line| line.segment.length).sum(), 3)
        };
        let line_length = length(&found.dislocations);
        let at_surfaces =
            self.map.select(|atom| matches!(self.roles[atom], Role::Surface | Role::Void));
        let surface_area: f64 =
            surfaces::areas(&self.map, &at_surfaces).into_iter().map(f64::from).sum();
        Measures {
            vacancies: counted().map(|excess| (-excess).max(0) as usize).sum(),
            interstitials: counted().map(|excess| excess.max(0) as usize).sum(),
            fault_area: area_of("stacking fault"),
            twin_area: area_of("twin boundary"),
            grain_boundary_area: between(&|kind| kind != "twin" && kind != "phase"),
            line_length,
            dislocation_density: if line_length > 0.0 {
                line_length / found.volume * 1e20
            } else {
                0.0
            },
            noise: rounded(self.noise.into(), 4),
            denoised: self.is_denoised,
            antisites: self
                .antisites
                .iter()
                .filter(|&&atom| self.map.points.is_original(atom))
                .count(),
            grains: found.grains.len(),
            solutes: of_kind("solute").count(),
            voids: of_kind("void").count(),
            junctions: 0,
            loops: of_kind("dislocation").filter(|defect| defect.excess_atoms.is_some()).count(),
            boundary_line_length: length(&found.boundary_dislocations),
            phase_boundary_area: between(&|kind| kind == "phase"),
            antiphase_boundary_area: area_of("antiphase boundary"),
            planar_defect_area: area_of("planar defect"),
            surface_area: rounded(surface_area / self.map.points.copies as f64, 1),
            disordered_atoms: classes.iter().filter(|&&class| class == class::DISORDERED).count(),
            other_point_defects: of_kind("point defect").count(),
        }
    }

    fn short_range_order(&self, frame: &Frame) -> Vec<WarrenCowley> {
        let row = |parameter: warren_cowley::Parameter| WarrenCowley {
            lattice: parameter.lattice.name().to_owned(),
            shell: parameter.shell,
            center: frame.label_of(parameter.center),
            neighbor: frame.label_of(parameter.neighbor),
            alpha: rounded(parameter.alpha, 5),
        };
        warren_cowley::parameters(&self.map, &self.roles, &self.types)
            .into_iter()
            .map(row)
            .collect()
    }

    /// `frame` is the one that was analysed. With a `reference`, vacancies and interstitials are
    /// counted against that.
    pub fn conclude(
        &self,
        frame: &Frame,
        reference: Option<&Reference>,
    ) -> Result<(AtomLabels, Microstructure)> {
        let map = &self.map;
        let classes: Vec<ClassId> = map
            .points
            .all()
            .map(|atom| {
                class::class_of(
                    map,
                    &self.ordering,
                    self.roles[atom],
                    atom,
                    self.grains.anchors[atom as usize],
                )
            })
            .collect();
        let grain_of = |atom: u32| {
            Some(self.grains.of_atom[atom as usize])
                .filter(|&grain| grain != NONE)
                .map_or(0, |grain| grain + 1)
        };
        let mut labels = AtomLabels {
            classes: self.by_row(class::IGNORED, |atom| classes[atom as usize]),
            grains: self.by_row(0, grain_of),
            defects: vec![0; frame.len()],
            occupancy: Vec::new(),
        };
        let mut entries = self.entries();
        if let Some(reference) = reference {
            labels.occupancy = self.count_against(reference, frame, &mut entries)?;
        }
        entries.extend(self.place_solutes(frame, &mut labels)?);
        defects::sort(&mut entries);

        let (mut lines, junctions) = tables::dislocations(self);
        for (id, entry) in (1..).zip(&entries) {
            entry.rows.iter().for_each(|&row| labels.defects[row as usize] = id);
            entry
                .segments
                .iter()
                .for_each(|&index| lines[index].segment.defect = Some(id as usize));
        }
        let ordinary =
            self.dislocations.segments.partition_point(|segment| !segment.is_in_boundary);
        let boundary = |found: &super::grains::boundaries::Boundary| {
            tables::boundary(map, self.grains.list[found.grains[0] as usize].lattice, found)
        };
        let mut found = Microstructure {
            measures: Measures::default(),
            defects: (1..)
                .zip(entries)
                .map(|(id, entry)| entry.into_defect(id, &self.wrap))
                .collect(),
            boundary_dislocations: lines.split_off(ordinary),
            dislocations: lines,
            grains: tables::grains(self, &classes),
            boundaries: self.boundaries.list.iter().map(boundary).collect(),
            short_range_order: self.short_range_order(frame),
            volume: 0.0,
        };
        found.volume = self.volume(frame, &found);
        found.measures = Measures { junctions, ..self.measures(&found, &labels.classes) };
        Ok((labels, found))
    }
}
