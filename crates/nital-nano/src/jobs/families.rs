//! Sorting structures into families.

use nital_core::{Frame, Result, Settings, ensure, invalid};
use nital_sim::Potential;
use nital_sim::potential::Builtin;

use crate::Particle;
use crate::families::{ClusteringSettings, Families, MIN_STRUCTURES};

pub struct FamilyResult {
    /// In the order of the input.
    pub particles: Vec<Particle>,
    pub families: Families,
}

/// The elements of all frames, in alphabetical order.
pub(super) fn elements_of(frames: &[Frame]) -> Result<Vec<String>> {
    ensure!(!frames.is_empty(), "no structure is given");
    let mut symbols = Vec::new();
    for (number, frame) in frames.iter().enumerate() {
        symbols
            .extend(frame.elements().map_err(|error| error.within(format!("frame {number}")))?.0);
    }
    symbols.sort();
    symbols.dedup();
    Ok(symbols)
}

/// The built-in potential that the frames name, or else one for their elements.
pub fn default_potential(frames: &[Frame]) -> Result<Potential> {
    let symbols = elements_of(frames)?;
    let builtin = match frames[0].info("potential") {
        Some(name) => Builtin::named(name).ok_or_else(|| {
            invalid!("the structures come from the potential {name}; give it with ‹potential›")
        })?,
        None => Builtin::default_for(&symbols, "Gupta")?,
    };
    builtin.load()?.select(&symbols)
}

/// Clusters structures on their fractions of bonds with the CNA signatures 555 and 422, as
/// Roncaglia, Rapetti and Ferrando do: compositions by K-means with the silhouette, and isomers by
/// a Gaussian mixture with the BIC. Without any potential for them, bond lengths are measured.
///
/// ```
/// use nital_core::campaign::Runner;
/// use nital_nano::SearchSettings;
/// use nital_nano::families::ClusteringSettings;
/// use nital_sim::Potential;
///
/// let potential = Potential::load("AgCu-Baletto2003")?;
/// let short = SearchSettings { steps: Some(200), ..Default::default() };
/// let found = nital_nano::search(&"Ag20Cu6".parse()?, &potential, &short, 1, &Runner::default(), &mut |_| Ok(()))?;
/// let frames = found.particles.into_iter().map(|particle| particle.frame).collect();
///
/// let settings = ClusteringSettings { k: Some(2), ..Default::default() };
/// assert_eq!(nital_nano::families(frames, None, &settings, 1)?.families.k, 2);
/// # Ok::<(), nital_core::Error>(())
/// ```
pub fn families(
    frames: Vec<Frame>,
    potential: Option<&Potential>,
    settings: &ClusteringSettings,
    seed: u64,
) -> Result<FamilyResult> {
    settings.check()?;
    let symbols = elements_of(&frames)?;
    let potential = match potential {
        Some(given) => Some(given.select(&symbols)?),
        None => default_potential(&frames).ok(),
    };
    let particles = Particle::all(frames, potential.as_ref())?;
    let families = Families::find(&particles, settings, true, seed)?;
    let members = families.members();
    let least = settings.k.unwrap_or(0).max(MIN_STRUCTURES);
    ensure!(
        members >= least,
        "too few structures to cluster: there are {members}, and it takes at least {least}"
    );
    Ok(FamilyResult { particles, families })
}
