//! The first plastic event of one sample.

use nital_core::{Column, Frame, Progress, Result, Settings};
use nital_sim::Potential;
use serde::{Deserialize, Serialize};

use super::sample::{EventSummary, minimised};
use crate::stepping::{Dip, Event, Shearing, StepSettings, shear_glass};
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
    /// Falls of the stress in which no atoms rearrange.
    pub smooth_dips: Vec<Dip>,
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

/// A row of the catalogue. The place is that of the atom that moves most, in the undeformed sample.
#[derive(Serialize)]
pub struct CatalogueRow {
    pub event: usize,
    pub strain: f64,
    /// In GPa: the stress at that strain, and the whole fall.
    pub stress: f64,
    pub stress_drop: f64,
    pub energy_drop: f64,
    pub size: f64,
    pub d2min: f64,
    pub id: i64,
    pub x: f64,
    pub y: f64,
    pub z: f64,
}

impl ShearResult {
    pub fn catalogue(&self) -> Vec<CatalogueRow> {
        let wrap = self.glass.cell.wrapper();
        let row = |(number, event): (usize, &Event)| {
            let [x, y, z] = wrap(&self.glass.positions[event.top[0]]).into();
            let curve = &self.shearing.curve;
            CatalogueRow {
                event: number,
                strain: event.strain,
                stress: curve[curve.partition_point(|point| point[0] < event.strain)][1],
                stress_drop: event.stress_drop,
                energy_drop: event.energy_drop,
                size: event.size,
                d2min: event.top_d2min[0],
                id: self.glass.ids[event.top[0]],
                x,
                y,
                z,
            }
        };
        (1..).zip(&self.shearing.events).map(row).collect()
    }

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
    for (number, values) in (1..).zip(&shearing.each_d2min) {
        frame.set_column(Column::real(
            format!("d2min_{number}"),
            values.iter().map(|&value| value.into()),
        ));
    }
    let events: Vec<_> =
        shearing.events.iter().map(|event| EventSummary::of(event, &glass)).collect();
    Ok(ShearResult {
        first_event: events[0].clone(),
        small_jumps: shearing.small_jumps.clone(),
        smooth_dips: shearing.dips.clone(),
        force_calls: shearing.force_calls,
        events,
        frame,
        glass,
        shearing,
    })
}
