//! Where one sample will first yield.

use nital_core::{Column, Frame, Progress, Result, Settings, ensure};
use nital_sim::Potential;
use serde::{Deserialize, Serialize};

use super::sample::{EventSummary, RelativeErrors, minimised};
use crate::indicators::Indicators;
use crate::model::GlassModel;
use crate::response::responses;
use crate::stepping::{Shearing, shear_glass};
use crate::{Direction, Glass};

/// The soft spots that are listed.
const SPOTS: usize = 10;
/// The second shell of neighbours ends at this many radii of the first.
const HIT_SHELLS: f64 = 1.7;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PredictSettings {
    /// The direction of shear, which makes the map far sharper. `None` is any direction.
    pub direction: Option<Direction>,
    /// Afterwards shear the sample, to see the real event.
    pub verify: bool,
    /// `None` is the built-in one.
    #[serde(skip)]
    pub model: Option<GlassModel>,
}

impl Settings for PredictSettings {
    fn check(&self) -> Result<()> {
        ensure!(!self.verify || self.direction.is_some(), "‹verify› needs a ‹direction›");
        self.model.as_ref().map_or(Ok(()), GlassModel::check)
    }
}

/// The softest atom of a region.
#[derive(Serialize)]
pub struct SoftSpot {
    pub id: i64,
    pub softness: f64,
    #[serde(skip)]
    pub row: usize,
}

/// How a prediction stands to the atom that then moved most.
#[derive(Serialize)]
pub struct Verification {
    /// That atom's place in the order of softness, from 1.
    pub rank: usize,
    /// From it to the softest spot, in Å.
    pub distance: f64,
    /// Whether that is within the second shell of neighbours, and so within the event.
    pub is_hit: bool,
    /// The first listed spot that is, from 1.
    pub hit_by_spot: Option<usize>,
}

impl Verification {
    fn of(glass: &Glass, softness: &[f64], spots: &[usize], core: usize) -> Verification {
        let shortest = glass.cell.shortener();
        let distance =
            |&spot: &usize| shortest(glass.positions[spot] - glass.positions[core]).norm();
        let hit = spots.iter().position(|spot| distance(spot) < HIT_SHELLS * glass.shell_radius());
        Verification {
            rank: 1 + softness.iter().filter(|&&other| other > softness[core]).count(),
            distance: distance(&spots[0]),
            is_hit: hit == Some(0),
            hit_by_spot: hit.map(|index| index + 1),
        }
    }
}

#[derive(Serialize)]
pub struct Prediction {
    /// The softest comes first.
    pub soft_spots: Vec<SoftSpot>,
    pub model_trained_on: String,
    /// The real one, if it was asked for.
    pub event: Option<EventSummary>,
    pub verification: Option<Verification>,
    pub relative_errors: Option<RelativeErrors>,
    /// The minimised sample, with the column `softness`.
    #[serde(skip)]
    pub frame: Frame,
    #[serde(skip)]
    pub softness: Vec<f64>,
    #[serde(skip)]
    pub indicators: Indicators,
    #[serde(skip)]
    pub shearing: Option<Shearing>,
}

/// Each atom's softness, from the undeformed configuration alone: the log odds, against a balanced
/// sample, that it is among the five that move most in the first event. A direction adds the
/// non-affine velocity −H⁺Ξ and its next two derivatives.
///
/// ```
/// # use nital_core::campaign::Runner;
/// # use nital_sim::Potential;
/// # let potential = Potential::load("CuZr-Borovikov2016")?;
/// # let mut quick = nital_glass::QuenchSettings::default();
/// # (quick.cooling.atoms, quick.cooling.rate, quick.cooling.melt_time) = (150, 2e14, 0.0);
/// # let glass = nital_glass::quench(&potential, &quick, 1, &Runner::default())?.glasses[0].1.frame();
/// use nital_glass::PredictSettings;
///
/// let settings = PredictSettings { direction: Some("+xy".parse()?), ..Default::default() };
/// let prediction = nital_glass::predict(&glass, &potential, &settings, 1, &nital_core::Silent)?;
/// let softest = &prediction.soft_spots[0];
/// assert!(prediction.softness.iter().all(|&softness| softness <= softest.softness));
/// # Ok::<(), nital_core::Error>(())
/// ```
pub fn predict(
    frame: &Frame,
    potential: &Potential,
    settings: &PredictSettings,
    seed: u64,
    progress: &dyn Progress,
) -> Result<Prediction> {
    settings.check()?;
    let model = settings.model.clone().unwrap_or_else(GlassModel::builtin);
    let parameters = model.parameters_for(frame)?;
    let (glass, mut frame) = minimised(frame, potential, progress)?;
    glass.check_amorphous()?;
    glass.check_dense()?;

    progress.stage("Computing indicators", 0);
    let system = glass.system(potential)?;
    let hessian = system.hessian(&glass.positions, Some(&glass.cell))?;
    let indicators =
        Indicators::all(&glass, &frame, &system, &*hessian, &parameters, seed, progress)?;
    let respond = |direction| responses(&glass, &system, &*hessian, &[direction]);
    let directed = settings.direction.map(respond).transpose()?;
    let softness = model.softness(&glass, &indicators, directed.as_ref().map(|all| &all[0][..]))?;
    frame.set_column(Column::real("softness", softness.iter().copied()));

    let verify = |direction| {
        progress.stage("Shearing", 0);
        shear_glass(&glass, potential, direction, &Default::default(), progress)
    };
    let shearing = settings.direction.filter(|_| settings.verify).map(verify).transpose()?;
    let spot = |row: usize| SoftSpot { id: glass.ids[row], softness: softness[row], row };
    let spots = glass.peaks(&softness, SPOTS)?;
    let judge = |shearing: &Shearing| {
        Verification::of(&glass, &softness, &spots, shearing.events[0].top[0])
    };
    Ok(Prediction {
        verification: shearing.as_ref().map(judge),
        soft_spots: spots.into_iter().map(spot).collect(),
        model_trained_on: model.trained_on,
        event: shearing.as_ref().map(|shearing| EventSummary::of(&shearing.events[0], &glass)),
        relative_errors: RelativeErrors::of(&indicators),
        frame,
        softness,
        indicators,
        shearing,
    })
}
