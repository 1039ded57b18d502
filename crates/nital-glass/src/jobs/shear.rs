//! The first plastic event of one sample.

use nital_core::{Column, Frame, Progress, Result, Settings};
use nital_sim::Potential;
use serde::{Deserialize, Serialize};

use super::sample::{EventSummary, minimised};
use crate::stepping::{Shearing, StepSettings, shear_glass};
use crate::{Direction, Glass};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ShearSettings {
    pub direction: Direction,
    pub steps: StepSettings,
}

impl Settings for ShearSettings {
    fn check(&self) -> Result<()> {
        self.steps.check()
    }
}

#[derive(Serialize)]
pub struct ShearResult {
    #[serde(flatten)]
    pub first_event: EventSummary,
    /// Strains at which the stress rose by less than half its elastic rise, without falling.
    pub small_jumps: Vec<f64>,
    pub force_calls: usize,
    pub events: Vec<EventSummary>,
    /// The minimised sample, with the first event's `d2min`.
    #[serde(skip)]
    pub frame: Frame,
    #[serde(skip)]
    pub glass: Glass,
    #[serde(skip)]
    pub shearing: Shearing,
}

impl ShearResult {
    /// The columns `strain` and `stress`.
    pub fn curve(&self) -> [Column; 2] {
        let column = |name, axis: usize| {
            Column::real(name, self.shearing.curve.iter().map(|point| point[axis]))
        };
        [column("strain", 0), column("stress", 1)]
    }
}

/// Shears a glass quasistatically, until its stress first falls. The atoms of the event are those
/// with the highest D²min = min_J Σ |d − J d₀|² (Falk and Langer 1998).
///
/// ```
/// # use nital_core::campaign::Runner;
/// # use nital_sim::Potential;
/// # let potential = Potential::load("CuZr-Borovikov2016")?;
/// # let mut quick = nital_glass::QuenchSettings::default();
/// # (quick.cooling.atoms, quick.cooling.rate, quick.cooling.melt_time) = (150, 2e14, 0.0);
/// # let glass = nital_glass::quench(&potential, &quick, 1, &Runner::default())?.glasses[0].1.frame();
/// let result = nital_glass::shear(&glass, &potential, &Default::default(), &nital_core::Silent)?;
/// assert!(result.first_event.strain > 0.0 && result.first_event.stress_drop > 0.0);
/// # Ok::<(), nital_core::Error>(())
/// ```
pub fn shear(
    frame: &Frame,
    potential: &Potential,
    settings: &ShearSettings,
    progress: &dyn Progress,
) -> Result<ShearResult> {
    settings.check()?;
    let (glass, mut frame) = minimised(frame, potential, progress)?;
    glass.check_amorphous()?;
    progress.stage("Shearing", 0);
    let shearing = shear_glass(&glass, potential, settings.direction, &settings.steps, progress)?;
    frame.set_column(Column::real("d2min", shearing.d2min.iter().map(|&value| value.into())));
    let events: Vec<_> =
        shearing.events.iter().map(|event| EventSummary::of(event, &glass)).collect();
    Ok(ShearResult {
        first_event: events[0].clone(),
        small_jumps: shearing.small_jumps.clone(),
        force_calls: shearing.force_calls,
        events,
        frame,
        glass,
        shearing,
    })
}
