//! The Nosé-Hoover chain (Martyna, Klein and Tuckerman 1992).

use serde::{Deserialize, Serialize};

const LINKS: usize = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Chain {
    /// The friction of each link, in 1/ps.
    frictions: [f64; LINKS],
}

/// What a chain keeps at a temperature.
pub struct Bath {
    /// kT in eV.
    pub energy: f64,
    pub freedoms: f64,
    /// The time constant in ps.
    pub time: f64,
}

impl Chain {
    /// Advances by `duration`, and returns the factor by which that scales the velocities.
    pub fn advance(&mut self, bath: &Bath, kinetic: f64, duration: f64) -> f64 {
        let inertia = |link: usize| {
            bath.energy * bath.time * bath.time * if link == 0 { bath.freedoms } else { 1.0 }
        };
        // A start far from the bath's temperature makes the chain stiff, and needs short steps.
        let ratio = 2.0 * kinetic / (bath.freedoms * bath.energy);
        let fastest = self
            .frictions
            .iter()
            .fold((ratio * bath.freedoms).sqrt().min(ratio) / bath.time, |most, friction| {
                most.max(friction.abs())
            });
        let parts = (duration * fastest * 10.0).ceil().clamp(1.0, 1000.0);
        let (step, mut scale) = (duration / parts, 1.0);
        let kick = |frictions: &mut [f64; LINKS], link: usize, scale: f64| {
            let excess = match link {
                0 => 2.0 * kinetic * scale * scale - bath.freedoms * bath.energy,
                _ => inertia(link - 1) * frictions[link - 1].powi(2) - bath.energy,
            };
            let damping = frictions.get(link + 1).map_or(1.0, |next| (-next * step / 4.0).exp());
            frictions[link] =
                (frictions[link] * damping + excess / inertia(link) * step / 2.0) * damping;
        };
        for _ in 0..parts as usize {
            (0..LINKS).rev().for_each(|link| kick(&mut self.frictions, link, scale));
            scale *= (-self.frictions[0] * step).exp();
            (0..LINKS).for_each(|link| kick(&mut self.frictions, link, scale));
        }
        scale
    }
}
