//! What remains unexplained gets its role from the shape that it forms: a line, a sheet or a volume.

use std::f64::consts::PI;

use nital_core::neighbors::{NeighborSearch, Query};
use nital_core::{Result, Vector};

use super::field::{Field, Region};
use super::role::Role;
use crate::detect::Shape;

/// The radius of the ball in which a shape is judged, in bond lengths.
const BALL: f64 = 4.0;
/// The atoms in that ball of a single close-packed layer, and of the bulk.
const LAYER: f64 = 1.15 * PI * BALL * BALL;
const BULK: f64 = 1.41 * 4.0 / 3.0 * PI * BALL * BALL * BALL;

/// The search over the atoms of one role alone, with their rows.
pub fn search_of(field: &Field, role: Role) -> Result<(Vec<usize>, NeighborSearch)> {
    let (atoms, points): (Vec<usize>, Vec<Vector>) =
        field.with_role(role).map(|odd| (odd.atom, field.calm.positions[odd.atom])).unzip();
    Ok((atoms, NeighborSearch::new(&points, field.calm.cell.as_ref())?))
}

pub fn find_shapes(field: &mut Field) -> Result<()> {
    let (radius, (atoms, search)) = (BALL * field.length(), search_of(field, Role::Unknown)?);
    let roles = search.map(Query::Within(radius), |_, near| {
        let (count, points) = (
            near.len() as f64,
            near.iter().map(|near| near.vector).chain([Vector::zeros()]).collect::<Vec<_>>(),
        );
        Some(match Shape::in_ball(&points, radius) {
            _ if count > 0.72 * BULK => Role::Disordered,
            Shape::Sheet | Shape::Volume if count > 1.1 * LAYER => Role::GrainBoundary,
            _ => Role::DislocationCore,
        })
    })?;
    atoms
        .iter()
        .zip(roles.into_iter().flatten())
        .for_each(|(&atom, role)| field.roles[atom] = role);
    // Near its edge a volume looks like a sheet, and a sheet like a line.
    for (wide, narrow) in [
        (Role::Disordered, &[Role::GrainBoundary, Role::DislocationCore][..]),
        (Role::GrainBoundary, &[Role::DislocationCore]),
    ] {
        if wide == Role::GrainBoundary {
            judge_sheets(field)?;
        }
        for _ in 0..BALL as usize + usize::from(wide == Role::Disordered) * 2 {
            for &role in narrow {
                field.update(role, |field, odd| (field.count(odd, wide) > 0).then_some(wide));
            }
        }
    }
    for region in field.regions(Role::GrainBoundary) {
        // What fills nearly the whole sample has no crystal on either side.
        if 10 * region.atoms.len() > 9 * field.roles.len() {
            field.assign(&region, Role::Disordered);
        } else if !is_misoriented(field, &region)? {
            field.assign(&region, Role::PlanarDefect);
        }
    }
    Ok(())
}

/// Where lines meet or run side by side they fill a patch like a sheet, but not for far.
fn judge_sheets(field: &mut Field) -> Result<()> {
    for region in field.regions(Role::GrainBoundary) {
        let is_wide = region.is_periodic || region.atoms.len() as f64 > 4.0 * LAYER;
        if !is_wide || !(region.is_periodic || is_misoriented(field, &region)?) {
            field.assign(&region, Role::DislocationCore);
        }
    }
    Ok(())
}

/// Whether the host beside a region has more than one orientation.
fn is_misoriented(field: &Field, region: &Region) -> Result<bool> {
    let mut beside: Vec<usize> = field
        .bonds_of(region)
        .map(|(_, bond)| bond.other())
        .filter(|&atom| field.get(atom).is_none())
        .collect();
    beside.sort_unstable();
    beside.dedup();
    let shells = beside
        .iter()
        .step_by(beside.len().div_ceil(24).max(1))
        .map(|&atom| field.shell_of(atom))
        .collect::<Result<Vec<_>>>()?;
    let mismatch = |a: usize, b: usize| {
        let nearest = |bond: &Vector| {
            shells[b]
                .iter()
                .map(|other| (other.vector - bond).norm().min((other.vector + bond).norm()))
                .fold(f64::INFINITY, f64::min)
        };
        shells[a].iter().map(|near| nearest(&near.vector)).sum::<f64>() / shells[a].len() as f64
    };
    let pairs: Vec<bool> = (0..shells.len())
        .flat_map(|a| (0..a).map(move |b| (a, b)))
        .map(|(a, b)| mismatch(a, b) > 0.15 * field.length())
        .collect();
    Ok(4 * pairs.iter().filter(|&&differs| differs).count() > pairs.len())
}
