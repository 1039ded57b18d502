//! The order of the steps that make a map.

use rayon::prelude::*;

use super::{LatticeMap, State, denoise};
use crate::microstructure::lattice::{self, SiteId, learn};
use crate::microstructure::points::{Neighbors, Points};

impl LatticeMap {
    /// Maps the atoms onto the named lattices, and onto any other that they turn out to have.
    pub fn grow(points: Points, neighbors: Vec<Neighbors>) -> LatticeMap {
        let mut map = LatticeMap {
            states: points.all().map(|_| State::unmapped()).collect(),
            points,
            catalogue: lattice::named_catalogue(),
            neighbors,
            domain_of: Vec::new(),
            domains: Vec::new(),
            bonded: Vec::new(),
        };
        let seeds = map.seeds();
        map.flood_from_seeds(&seeds, 0..map.catalogue.sites.len() as SiteId);
        map.flood_from_seeds(
            &map.beside_fivefold_seeds(&seeds),
            0..map.catalogue.sites.len() as SiteId,
        );
        map.settle();
        while let Some(lattice) = learn::next_lattice(&mut map, &seeds) {
            map.flood_from_seeds(&seeds, map.catalogue.lattices[lattice].sites.clone());
            map.settle();
            if !map.has_bulk(lattice) {
                map.withdraw(lattice);
                break;
            }
        }
        map
    }

    /// Maps the atoms at the edges of the crystals, and decides which atoms to trust. Returns the
    /// thermal noise in bond lengths, and whether it was removed.
    pub fn finish(&mut self, may_denoise: bool) -> (f32, bool) {
        self.map_edges();
        let noise = self.noise();
        let is_denoised = may_denoise && noise > denoise::QUIET;
        if is_denoised {
            self.denoise();
        }
        self.check_closure();
        let bonded = |atom: u32| self.state(atom).filled | self.near(atom);
        let own = |atom: u32| {
            if self.state(atom).is_perfect() { self.state(atom).filled } else { bonded(atom) }
        };
        self.bonded = self.points.all().map(own).collect();
        (noise, is_denoised)
    }
}
