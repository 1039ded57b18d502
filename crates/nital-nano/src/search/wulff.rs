//! Wulff's construction on a lattice of several grains, each with its own {111} and {100} planes. About a twin
//! plane or a fivefold axis it gives re-entrant grooves too (Marks 1983).

use nital_core::Vector;
use nital_core::random::{self, Random};
use rand::RngExt;

use super::lattice::{Lattice, Packing};

/// The ranges of the distance of {100} planes, and of the grooves of a decahedron, over that of {111} planes.
const SQUARE_RATIOS: std::ops::Range<f64> = 1.0..1.24;
const GROOVE_RATIOS: std::ops::Range<f64> = 0.92..1.08;
/// Centers lie halfway between two of the sites within so many bond lengths of the origin.
const CENTRAL: f64 = 1.45;
/// A tilt that fills the last, incomplete planes from one side.
const TILT: f64 = 1e-4;

/// The unit normals of one grain's planes, each with whether it is a {100}.
type Planes = Vec<(Vector, bool)>;

pub struct Grains {
    planes: Vec<Planes>,
    /// A site on a boundary belongs to one of its grains.
    of_site: Vec<u8>,
}

fn planes_at(sites: &[Vector], site: usize, neighbors: &[u32; 12]) -> Planes {
    let bonds = neighbors.map(|other| (sites[other as usize] - sites[site]).normalize());
    let mut planes = Planes::new();
    for (a, b) in bonds.iter().flat_map(|a| bonds.iter().map(move |b| (a, b))) {
        let Some(normal) = a.cross(b).try_normalize(0.5) else { continue };
        if planes.iter().all(|known| known.0.dot(&normal) < 0.99) {
            planes.push((normal, a.dot(b).abs() < 0.25));
        }
    }
    planes
}

impl Grains {
    /// `is_inner` says whether a site has all its neighbours, and lies on no boundary.
    pub fn new(
        sites: &[Vector],
        neighbors: &[[u32; 12]],
        is_inner: impl Fn(usize) -> bool,
    ) -> Grains {
        let mut of_site = vec![None; sites.len()];
        let mut planes = Vec::new();
        for seed in (0..sites.len()).filter(|&site| is_inner(site)) {
            if of_site[seed].is_some() {
                continue;
            }
            let mut waiting = vec![seed];
            while let Some(site) = waiting.pop() {
                if of_site[site].is_none() {
                    of_site[site] = Some(planes.len() as u8);
                    waiting.extend(
                        neighbors[site]
                            .iter()
                            .filter(|_| is_inner(site))
                            .map(|&other| other as usize),
                    );
                }
            }
            planes.push(planes_at(sites, seed, &neighbors[seed]));
        }
        Grains { planes, of_site: of_site.into_iter().map(|grain| grain.unwrap_or(0)).collect() }
    }
}

/// For each site, the size at which a random Wulff shape takes it in.
pub fn sizes(lattice: &Lattice, random: &mut Random) -> Vec<f64> {
    let central: Vec<&Vector> =
        lattice.sites.iter().filter(|site| site.norm_squared() < CENTRAL * CENTRAL).collect();
    let mut center = [(); 2]
        .map(|()| central[random.random_range(0..central.len())] / 2.0)
        .iter()
        .sum::<Vector>();
    if random.random_bool(0.7) {
        match lattice.packing {
            Packing::Fcc => {}
            Packing::Twinned => center.z = 0.0,
            Packing::Decahedral => center = Vector::z() * center.z,
            Packing::Icosahedral => center = Vector::zeros(),
        }
    }
    let square = random.random_range(SQUARE_RATIOS);
    let groove = random.random_range(GROOVE_RATIOS);
    let scaled = |&(normal, is_square): &(Vector, bool)| match is_square {
        true => normal / square,
        false if lattice.packing == Packing::Decahedral && normal.z.abs() < 0.2 => normal / groove,
        false => normal,
    };
    let grains: Vec<Vec<Vector>> =
        lattice.grains.planes.iter().map(|planes| planes.iter().map(scaled).collect()).collect();
    let tilt = random::normal_vector(random) * TILT;
    let size = |(site, &grain): (&Vector, &u8)| {
        let arm = site - center;
        let heights = grains[usize::from(grain)].iter().map(|normal| normal.dot(&arm));
        heights.fold(0.0, f64::max) + tilt.dot(&arm)
    };
    lattice.sites.iter().zip(&lattice.grains.of_site).map(size).collect()
}
