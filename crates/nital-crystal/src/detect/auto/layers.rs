//! Surfaces, and lattices other than the host: as faults in its stacking, or as phases.

use nital_core::{Result, Vector};

use super::field::{Field, Odd};
use super::lattices::Site;
use super::role::Role;

/// An atom on a close-packed face is 0.27 of its length off the middle of its shell, and one
/// beside a vacancy 0.09.
const ONE_SIDED: f64 = 0.19;
/// A region of one-sided atoms is a surface if this share of a sample of them faces empty space.
const OPEN: f64 = 0.5;

pub fn find_surfaces(field: &mut Field, coordination: usize) -> Result<()> {
    field.update(Role::Unknown, |_, odd| (odd.imbalance > ONE_SIDED).then_some(Role::Surface));
    for region in field.regions(Role::Surface) {
        let (probes, mut open) = (
            region
                .atoms
                .iter()
                .step_by(region.atoms.len().div_ceil(24))
                .filter_map(|&atom| field.get(atom)),
            Vec::new(),
        );
        for odd in probes {
            let outward = -odd
                .bonds
                .iter()
                .map(|bond| bond.vector())
                .sum::<Vector>()
                .try_normalize(0.0)
                .unwrap_or_default();
            let point = field.calm.positions[odd.atom] + outward * 1.4 * field.length();
            open.push(
                odd.bonds.len() < 3 || field.calm.near_point(&point, field.length())?.is_empty(),
            );
        }
        if (open.iter().filter(|&&open| open).count() as f64) < OPEN * open.len() as f64 {
            field.assign(&region, Role::Unknown);
        }
    }
    // The layer beneath lacks its farther neighbours, and has its pattern spoilt by those above.
    let is_beneath = |field: &Field, odd: &Odd| {
        field.count(odd, Role::Surface) >= if odd.bonds.len() < coordination { 2 } else { 4 }
    };
    field.update(Role::Unknown, |field, odd| is_beneath(field, odd).then_some(Role::Surface));
    Ok(())
}

/// Gives roles to the atoms that have the pattern of site `index`. Where they are too few to be a
/// layer or a phase, as within a dislocation's core, they stay unexplained.
pub fn find_lattice(field: &mut Field, sites: &[Site], index: usize, host: Option<&Site>) {
    let (site, own) = (&sites[index], Role::Lattice(index as u8));
    let alike = |field: &Field, odd: &Odd| {
        odd.neighbors()
            .filter(|&other| field.get(other).is_some_and(|other| other.key == site.key))
            .count()
    };
    let is_pair = |a: &str, b: &str| {
        [(site.name.as_deref(), Some(a)), (host.and_then(|host| host.name.as_deref()), Some(b))]
            .iter()
            .all(|(found, wanted)| found == wanted)
    };
    let can_twin = is_pair("hcp", "fcc") || is_pair("hexagonal diamond", "diamond");
    let can_fault = can_twin || is_pair("fcc", "hcp") || is_pair("diamond", "hexagonal diamond");
    // A phase has an inside, and a skin around that. A site without a name is common by now.
    field.update(Role::Unknown, |field, odd| {
        (odd.key == site.key && (site.name.is_none() || alike(field, odd) == odd.bonds.len()))
            .then_some(own)
    });
    field.update(Role::Unknown, |field, odd| {
        (odd.key == site.key && field.count(odd, own) > 0).then_some(own)
    });
    if !can_fault {
        return;
    }
    field.update(Role::Unknown, |field, odd| {
        (odd.key == site.key && alike(field, odd) >= 3).then_some(Role::StackingFault)
    });
    field.update(Role::Unknown, |field, odd| {
        (odd.key == site.key && field.count(odd, Role::StackingFault) > 0)
            .then_some(Role::StackingFault)
    });
    if !can_twin {
        return;
    }
    // A twin boundary is one layer with the host on both sides. Two such layers with a single
    // layer of the host between them are an extrinsic fault.
    let mut touches = vec![0u8; field.roles.len()];
    field
        .with_role(Role::StackingFault)
        .flat_map(Odd::neighbors)
        .for_each(|other| touches[other] = touches[other].saturating_add(1));
    let sides = site.neighbors / 2;
    field.update(Role::StackingFault, |field, odd| {
        let hosts = odd.neighbors().filter(|&other| field.get(other).is_none());
        let shared =
            hosts.clone().filter(|&other| usize::from(touches[other]) + 1 >= sides).count();
        (hosts.count() + 1 >= sides && shared < 2).then_some(Role::TwinBoundary)
    });
    // Along its edges a layer is ambiguous, and follows the rest.
    for _ in 0..3 {
        for (from, to) in
            [(Role::StackingFault, Role::TwinBoundary), (Role::TwinBoundary, Role::StackingFault)]
        {
            field.update(from, |field, odd| {
                (field.count(odd, to) > field.count(odd, from)).then_some(to)
            });
        }
    }
}
