//! What the map says of each atom, on request.

use rayon::prelude::*;

use super::geometry::{Mat3, Vec3};
use super::lattice::indices::System;
use super::{Analysis, AtomProperty, class};

impl Analysis {
    fn orientation(&self, atom: u32) -> [f32; 6] {
        let turn = self.grains.of(atom).and_then(|grain| grain.turn_from(&self.map, atom));
        let own = self.map.state(atom).orientation();
        let lattice = self.map.lattice(atom);
        let standard = lattice.axes.standard();
        let least = || lattice.least_turning(&own).rotation;
        let parts = (own * turn.unwrap_or_else(least).inverse() * standard).coords;
        let [x, y, z, w] = (parts * parts.w.signum()).into();
        [w, x, y, z, 0.0, 0.0]
    }

    /// A snapshot does not say which lattice is free of stress. The grain's mean volume stands in
    /// for that, and in a hexagonal lattice its mean c/a as well.
    fn strain(&self, atom: u32) -> Option<[f32; 6]> {
        let map = &self.map;
        let grain = self.grains.of(atom)?;
        let mut relaxed = Vec3::repeat(grain.deformation.determinant().cbrt());
        if map.site(atom).lattice == grain.lattice
            && map.lattice(atom).kind.is_hexagonal()
            && map.lattice(atom).axes.system == System::Hexagonal
        {
            let along = grain.deformation.column(2).norm();
            let across = (grain.deformation.determinant() / along).sqrt();
            relaxed = Vec3::new(across, across, along);
        }
        let elastic = map.strain_and_rest(atom)?.0 * Mat3::from_diagonal(&relaxed.map(f32::recip));
        let in_sample = elastic * map.state(atom).orientation().inverse().to_rotation_matrix();
        let strain = (in_sample.transpose() * in_sample - Mat3::identity()) / 2.0;
        Some([strain.m11, strain.m22, strain.m33, strain.m23, strain.m13, strain.m12])
    }

    /// The columns of a property, by row of the frame. An atom that is on no trusted site has zeros.
    pub fn columns(&self, property: AtomProperty) -> Vec<Vec<f32>> {
        let map = &self.map;
        let values = |atom: u32| match property {
            _ if !map.state(atom).is_trusted() => [0.0; 6],
            AtomProperty::Site => {
                let phase = class::lattice_class(map, self.ordering.name_at(atom), atom);
                let site = map.state(atom).site - map.lattice(atom).sites.start + 1;
                [phase.into(), site.into(), 0.0, 0.0, 0.0, 0.0]
            }
            AtomProperty::Orientation => self.orientation(atom),
            AtomProperty::Strain => self.strain(atom).unwrap_or_default(),
        };
        let all: Vec<[f32; 6]> = map.points.all().map(values).collect();
        (0..property.names().len())
            .map(|part| self.by_row(0.0, |atom| all[atom as usize][part]))
            .collect()
    }
}
