//! Monte Carlo exchange of elements, at fixed positions and exact composition.
//!
//! Nearly all exchanges of two random atoms fail, since few sites suit both elements. So sites are
//! drawn by how little an estimate minds changing their element, with the weight e^(−Δ/2kT), and
//! the chance of the reverse draw enters the Metropolis-Hastings rule. That keeps detailed balance
//! with the true energy, however poor the estimate is.

mod general;
mod lottery;

use nital_core::random::Random;
use nital_core::units::BOLTZMANN;
use nital_core::{Cell, Result, Vector, ensure};
use rand::RngExt;

use crate::System;
pub use general::WholeEnergy;
use lottery::Lottery;

/// The largest logarithm of a weight.
const STEEPEST: f64 = 100.0;
/// About the error of an estimate, in eV. Weights that are steeper than for this kT would never draw a
/// good exchange that the estimate misjudges.
const ESTIMATE_ERROR: f64 = 0.03;

/// Places for atoms, and the element on each.
pub struct Sites<'a> {
    pub positions: &'a [Vector],
    pub cell: Option<&'a Cell>,
    pub kinds: &'a mut [usize],
}

/// The change of the energy when two sites trade their elements. It lives across calls, so that it
/// can keep what makes that change local.
pub trait SwapEnergy: Send {
    /// Takes new positions or kinds, for exchanges between these two elements.
    fn prepare(&mut self, sites: &Sites, elements: [usize; 2]) -> Result<()>;

    /// Roughly a site's energy with the first element less that with the second, in eV. It may depend
    /// on the positions and on the kinds, but not on how they came about.
    fn estimate(&self, _site: usize) -> f64 {
        0.0
    }

    /// Trades the kinds of two sites, and returns the change of the energy. It adds the sites whose
    /// estimates have changed to `touched`.
    fn exchange(
        &mut self,
        sites: &mut Sites,
        pair: [usize; 2],
        touched: &mut Vec<usize>,
    ) -> Result<f64>;

    /// Forgets the latest exchange, whose kinds the caller puts back.
    fn undo(&mut self);
}

/// Exchanges atoms of different elements. An atom keeps its row and its element, so two trade their positions.
///
/// ```
/// use nital_core::{Frame, Vector, random};
/// use nital_sim::swaps::Swapper;
/// use nital_sim::{Potential, System};
///
/// // Silver suits this spacing better than copper, and takes the middle of a cold chain.
/// let chain = (0..3).map(|site| Vector::x() * 2.6 * f64::from(site)).collect();
/// let mut frame = Frame::from_elements(None, chain, &["Ag", "Cu"], [0, 1, 0]);
/// let system = System::of_frame(&Potential::load("AgCu-Baletto2003")?, &frame)?;
/// let mut swapper = Swapper::new(&system, &frame.positions, None)?;
/// swapper.run(&mut frame.positions, None, 10.0, 20, &mut random::stream(1, &[]))?;
/// assert_ne!(frame.positions[1].x, 2.6);
/// # Ok::<(), nital_core::Error>(())
/// ```
pub struct Swapper {
    energy: Box<dyn SwapEnergy>,
    /// The elements that occur.
    elements: Vec<usize>,
    /// By site. A site moves with the atom on it, but stays when that atom is exchanged.
    atoms: Vec<usize>,
    kinds: Vec<usize>,
    positions: Vec<Vector>,
}

/// The weights of the sites that hold each of two elements.
struct Draws {
    elements: [usize; 2],
    lotteries: [Lottery; 2],
    /// 1/2kT.
    steepness: f64,
}

impl Draws {
    fn weight(&self, side: usize, kind: usize, estimate: f64) -> f64 {
        if kind != self.elements[side] {
            return 0.0;
        }
        let gain = if side == 0 { estimate } else { -estimate };
        (gain * self.steepness).clamp(-STEEPEST, STEEPEST).exp()
    }

    fn update(&mut self, sites: &[usize], kinds: &[usize], energy: &dyn SwapEnergy) {
        for side in 0..2 {
            for &site in sites {
                let weight = self.weight(side, kinds[site], energy.estimate(site));
                self.lotteries[side].set(site, weight);
            }
        }
    }

    /// The logarithm of the chance to draw two sites.
    fn log_chance(&mut self, pair: [usize; 2]) -> f64 {
        (self.lotteries[0].chance(pair[0]) * self.lotteries[1].chance(pair[1])).ln()
    }
}

impl Swapper {
    /// The estimates are fitted to these positions.
    pub fn new(system: &System, positions: &[Vector], cell: Option<&Cell>) -> Result<Swapper> {
        let energy = system.potential.force_field().swap_energy(system, positions, cell)?;
        Swapper::with_energy(system, energy)
    }

    pub fn with_energy(system: &System, energy: Box<dyn SwapEnergy>) -> Result<Swapper> {
        let mut elements = system.kinds.clone();
        elements.sort_unstable();
        elements.dedup();
        ensure!(elements.len() > 1, "swaps need two elements or more");
        ensure!(system.fixed.is_none(), "fixed atoms cannot be swapped");
        Ok(Swapper {
            energy,
            elements,
            atoms: (0..system.len()).collect(),
            kinds: system.kinds.clone(),
            positions: Vec::new(),
        })
    }

    /// Makes `trials` between two of the elements, chosen at random. Returns the rows that have traded
    /// places, in order.
    pub fn run(
        &mut self,
        positions: &mut [Vector],
        cell: Option<&Cell>,
        temperature: f64,
        trials: usize,
        random: &mut Random,
    ) -> Result<Vec<[usize; 2]>> {
        let chosen = rand::seq::index::sample(random, self.elements.len(), 2);
        let mut elements = [0, 1].map(|side| self.elements[chosen.index(side)]);
        elements.sort_unstable();
        self.positions.clear();
        self.positions.extend(self.atoms.iter().map(|&atom| positions[atom]));
        let mut sites = Sites { positions: &self.positions, cell, kinds: &mut self.kinds };
        self.energy.prepare(&sites, elements)?;
        let thermal = BOLTZMANN * temperature;
        let mut draws = Draws {
            elements,
            lotteries: [(); 2].map(|()| Lottery::new(positions.len())),
            steepness: 0.5 / thermal.max(ESTIMATE_ERROR),
        };
        let mut touched: Vec<usize> = (0..positions.len()).collect();
        draws.update(&touched, sites.kinds, &*self.energy);

        let mut traded = Vec::new();
        for _ in 0..trials {
            let [first, second] = draws.lotteries.each_mut().map(|lottery| lottery.draw(random));
            let forward = draws.log_chance([first, second]);
            touched.clear();
            touched.extend([first, second]);
            let change = self.energy.exchange(&mut sites, [first, second], &mut touched)?;
            draws.update(&touched, sites.kinds, &*self.energy);
            let backward = draws.log_chance([second, first]);
            if random.random::<f64>().ln() < backward - forward - change / thermal {
                self.atoms.swap(first, second);
                positions.swap(self.atoms[first], self.atoms[second]);
                traded.push([self.atoms[first], self.atoms[second]]);
            } else {
                sites.kinds.swap(first, second);
                self.energy.undo();
                draws.update(&touched, sites.kinds, &*self.energy);
            }
        }
        Ok(traded)
    }
}
