//! The reports of the `glass` commands.

mod learning;

use nital_core::{Frame, Result};
use nital_glass::cooling::CoolingSettings;
use nital_glass::indicators::{INDICATORS, Indicators};
use nital_glass::stepping::Shearing;
use nital_glass::{Glass, Verification};
use nital_sim::Potential;

use crate::figure::{Figure, Series, Style};
use crate::palette::{BLUE, GREY, RED};
use crate::scene::{Focus, Shot, Target};
use crate::simulation::credit;
use crate::{Report, Scene, TextTable, counted, grouped};
pub use learning::learning;

const PAPER: &str = "Wu, Xu, Sun and Guan, Quantitative structure-plasticity relationship in metallic glass: a machine learning study";
/// The share of the atoms that a softness map hides at first.
const HIDDEN: f64 = 0.96;

fn part(title: String, finding: Vec<String>, methods: Vec<String>) -> Report {
    Report { title, finding, methods, citations: vec![PAPER], ..Report::default() }
}

/// What the page calls the [`INDICATORS`], in their order.
const PLAIN_NAMES: [&str; INDICATORS.len()] = [
    "number of neighbours",
    "atomic volume",
    "fivefold symmetry",
    "anisotropy of the cage",
    "pair entropy",
    "potential energy",
    "pressure",
    "von Mises stress",
    "bulk modulus",
    "shear modulus",
    "share in the soft modes",
    "vibrational displacement",
    "flexibility volume",
];
/// A click on a spot or an event shows so many Å around its atom, which is two shells.
const AROUND_ATOM: f64 = 6.0;

/// Singles out the surroundings of an atom.
fn target(frame: &Frame, atom: usize, what: String) -> Option<Target> {
    let name = format!("{what}, around atom {}", frame.ids[atom]);
    let place = frame.cell?.wrapper()(&frame.positions[atom]);
    Some(Target {
        focus: Some(Focus { name, place, group: None, radius: AROUND_ATOM }),
        ..Target::default()
    })
}

/// The plain name of an indicator, with its unit.
fn with_unit(name: &str, unit: &str) -> String {
    let name = INDICATORS
        .iter()
        .position(|known| known.0 == name)
        .map_or(name, |index| PLAIN_NAMES[index]);
    if unit.is_empty() { name.to_owned() } else { format!("{name} ({unit})") }
}

/// The last indicator comes first: the vibrational ones tell most.
fn layers(indicators: &Indicators) -> impl Iterator<Item = (String, &[f64])> {
    INDICATORS
        .iter()
        .zip(&indicators.columns)
        .filter(|(_, values)| !values[0].is_nan())
        .map(|((name, unit), values)| (with_unit(name, unit), &values[..]))
        .rev()
}

/// A map of the first of `values`, on which the five atoms that moved most in `event` are marked.
fn map(frame: &Frame, values: &[(String, &[f64])], event: Option<&Shearing>) -> Scene {
    let shot =
        Shot::of_frame(frame, values, event.map_or(&[], |shearing| &shearing.events[0].top[..5]));
    let marked = if event.is_some() {
        " The five atoms that moved most in the first event are red."
    } else {
        ""
    };
    let caption = format!(
        "At first this shows the {:.0}% of the atoms with the highest {}.{marked}",
        100.0 * (1.0 - HIDDEN),
        values[0].0
    );
    let hidden_share = (1.0 - (1.0 - HIDDEN) * frame.len() as f64 / shot.ids.len() as f64).max(0.0);
    Scene { hidden_share, ..Scene::new(caption, frame, vec![shot]) }
}

/// How a study made its events, in words.
pub fn study_protocol(potential: &Potential, settings: &nital_glass::StudySettings) -> String {
    format!(
        "{} Each sample is sheared in {}; the paper sheared each of 200 samples once.",
        protocol(potential, &settings.cooling),
        counted(settings.directions, "direction")
    )
}

fn protocol(potential: &Potential, settings: &CoolingSettings) -> String {
    let faster = if settings.rate > 1e10 {
        " The paper cooled at 1e10 K/s; these glasses are less well annealed than its, and yield sooner."
    } else {
        ""
    };
    let CoolingSettings { composition, melt_temperature, final_temperature, rate, .. } = settings;
    format!(
        "{composition} is cooled from {melt_temperature} to {final_temperature} K at {rate:e} K/s and zero pressure, then minimised at zero stress.{faster} {}",
        credit(potential)
    )
}

pub fn quench(
    potential: &Potential,
    settings: &CoolingSettings,
    glasses: &[(usize, Glass)],
) -> Result<Report> {
    let row = |(sample, glass): &(usize, Glass)| {
        let atoms = glass.positions.len() as f64;
        Ok(vec![
            sample.to_string(),
            format!("{:.5}", glass.energy(potential)? / atoms),
            format!("{:.4}", glass.cell.volume() / atoms),
        ])
    };
    let table = TextTable::new(
        "Samples",
        &["sample", "energy (eV per atom)", "volume (Å³ per atom)"],
        glasses.iter().map(row).collect::<Result<Vec<_>>>()?,
    );
    let finding = format!(
        "{} of {} atoms each became glass, and are in the folder `samples`.",
        counted(glasses.len(), "sample"),
        grouped(settings.atoms as u64)
    );
    let scene = Some(Scene::of_frame("The first sample.", &glasses[0].1.frame()));
    Ok(Report {
        scene,
        tables: vec![table],
        ..part(
            format!("Glasses of {}", settings.composition),
            vec![finding],
            vec![protocol(potential, settings)],
        )
    })
}

pub(crate) fn stress_strain(shearing: &Shearing) -> Figure {
    let in_megapascals = |&[strain, stress]: &[f64; 2]| [strain, 1000.0 * stress];
    let at = |strains: Vec<f64>| {
        shearing.curve.iter().filter(move |point| strains.contains(&point[0])).map(in_megapascals)
    };
    let figure = Figure::new(
        "stress_strain",
        ["shear strain", "shear stress (MPa)"],
        "The stress under athermal quasistatic shear; each dot is a minimum (the paper's figure 1).",
    );
    let series = [
        Series::new("", Style::Dotted, BLUE, shearing.curve.iter().map(in_megapascals)),
        Series::new(
            "event",
            Style::Rings,
            RED,
            at(shearing.events.iter().map(|event| event.strain).collect()),
        ),
        Series::new("smaller jump", Style::Rings, GREY, at(shearing.small_jumps.clone())),
    ];
    figure.with(series.into_iter().filter(|series| !series.points.is_empty()))
}

fn first_event(shearing: &Shearing, frame: &Frame) -> String {
    let event = &shearing.events[0];
    format!(
        "The first event is at a strain of {}, where the stress drops by {:.3} MPa around atom {}.",
        event.strain,
        1000.0 * event.stress_drop,
        frame.ids[event.top[0]]
    )
}

pub fn shear(source: &str, potential: &Potential, frame: &Frame, shearing: &Shearing) -> Report {
    let row = |event: &nital_glass::stepping::Event| {
        let ids: Vec<String> =
            event.top[..5].iter().map(|&atom| frame.ids[atom].to_string()).collect();
        vec![
            format!("{:.5}", event.strain),
            format!("{:.3}", 1000.0 * event.stress_drop),
            format!("{:.4}", event.top_d2min[0]),
            ids.join(" "),
        ]
    };
    let mut table = TextTable::new(
        "Events",
        &["strain", "stress drop (MPa)", "highest D²min (Å²)", "top five atoms"],
        shearing.events.iter().map(row),
    );
    table.targets = shearing
        .events
        .iter()
        .map(|event| {
            target(frame, event.top[0], format!("The event at a strain of {}", event.strain))
        })
        .collect();
    let d2min: Vec<f64> = shearing.d2min.iter().map(|&value| value.into()).collect();
    let method = format!(
        "The sample is sheared and minimised in turn. An event is a fall of the stress between consecutive multiples of the strain step. {}",
        credit(potential)
    );
    let scene = Some(map(frame, &[("D²min (Å²)".to_owned(), &d2min)], Some(shearing)));
    Report {
        scene,
        tables: vec![table],
        figures: vec![stress_strain(shearing)],
        ..part(format!("Shear of {source}"), vec![first_event(shearing, frame)], vec![method])
    }
}

fn histogram(name: &str, label: &str, values: &[f64]) -> Figure {
    const BINS: usize = 40;
    let (low, high) = (
        values.iter().copied().fold(f64::INFINITY, f64::min),
        values.iter().copied().fold(f64::NEG_INFINITY, f64::max),
    );
    let (width, mut counts) = ((high - low) / BINS as f64, [0.0; BINS]);
    values.iter().for_each(|value| counts[(((value - low) / width) as usize).min(BINS - 1)] += 1.0);
    let steps = (0..BINS)
        .flat_map(|bin| [0.0, 1.0].map(|side| [low + (bin as f64 + side) * width, counts[bin]]));
    Figure::new(
        format!("histogram_{name}"),
        [label, "atoms"],
        format!("The distribution of the {}.", with_unit(name, "")),
    )
    .with([Series::new("", Style::Line, BLUE, steps)])
}

fn estimates(indicators: &Indicators) -> Option<String> {
    let [vmsd, participation] = indicators.errors?.map(|error| 100.0 * error);
    Some(format!(
        "The vibrational indicators are estimates, with a standard error per atom of {vmsd:.1}% for the harmonic vMSD and {participation:.1}% for the participation."
    ))
}

pub fn indicators(
    source: &str,
    potential: Option<&Potential>,
    frame: &Frame,
    indicators: &Indicators,
) -> Report {
    let named =
        || INDICATORS.iter().zip(&indicators.columns).filter(|(_, values)| !values[0].is_nan());
    let row = |((name, unit), values): (&(&str, &str), &Vec<f64>)| {
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        let spread = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>()
            / values.len() as f64)
            .sqrt();
        vec![with_unit(name, unit), format!("{mean:.4}"), format!("{spread:.4}")]
    };
    let finding = format!(
        "Each of the {} atoms has {} indicators.",
        grouped(frame.len() as u64),
        indicators.columns.len()
    );
    let without = "Without a potential there are only the five geometric indicators, of the structure as it is.".to_owned();
    Report {
        scene: Some(map(frame, &layers(indicators).collect::<Vec<_>>(), None)),
        tables: vec![TextTable::new(
            "Indicators",
            &["indicator", "mean", "standard deviation"],
            named().map(row),
        )],
        figures: named()
            .map(|((name, unit), values)| histogram(name, &with_unit(name, unit), values))
            .collect(),
        ..part(
            format!("Indicators of {source}"),
            [finding].into_iter().chain(estimates(indicators)).collect(),
            vec![potential.map_or(without, credit)],
        )
    }
}

/// A softness map, and perhaps the event that then took place.
struct SoftnessMap<'a> {
    pub frame: &'a Frame,
    pub indicators: &'a Indicators,
    pub softness: &'a [f64],
    /// The softest atom of each soft spot, softest first.
    pub spots: &'a [usize],
    pub event: Option<&'a Shearing>,
    pub verification: Option<&'a Verification>,
}

impl SoftnessMap<'_> {
    fn scene(&self) -> Scene {
        let values: Vec<_> = [("softness".to_owned(), self.softness)]
            .into_iter()
            .chain(layers(self.indicators))
            .collect();
        map(self.frame, &values, self.event)
    }

    fn report(&self, source: &str, potential: &Potential, trained_on: &str) -> Report {
        let place = |atom: usize| self.frame.positions[atom].map(|x| (x * 10.0).round() / 10.0);
        let row = |(rank, &atom): (usize, &usize)| {
            [
                rank.to_string(),
                self.frame.ids[atom].to_string(),
                format!("{:.2}", self.softness[atom]),
            ]
            .into_iter()
            .chain(place(atom).iter().map(|x| format!("{x:.1}")))
            .collect()
        };
        let mut table = TextTable::new(
            "Soft spots",
            &["rank", "softest atom", "softness", "x (Å)", "y (Å)", "z (Å)"],
            (1..).zip(self.spots).map(row),
        );
        table.targets = (1..)
            .zip(self.spots)
            .map(|(rank, &atom)| target(self.frame, atom, format!("Soft spot {rank}")))
            .collect();
        let (first, at) = (self.frame.ids[self.spots[0]], place(self.spots[0]));
        let mut finding = vec![format!(
            "The glass is likeliest to yield first around atom {first}, at ({:.1}, {:.1}, {:.1}) Å.",
            at.x, at.y, at.z
        )];
        if let Some((shearing, verification)) = self.event.zip(self.verification) {
            let Verification { rank, distance, hit_by_spot, .. } = verification;
            let verdict = match hit_by_spot {
                Some(1) => format!(
                    "The prediction hit: that is {distance:.1} Å from the atom that then moved most."
                ),
                Some(spot) => format!(
                    "The prediction missed by {distance:.1} Å; the event came at soft spot {spot}."
                ),
                None => format!(
                    "The prediction missed by {distance:.1} Å, and so did the other soft spots."
                ),
            };
            let ranking = format!(
                "That atom ranks {rank} of {} in softness.",
                grouped(self.frame.len() as u64)
            );
            finding.extend([verdict, first_event(shearing, self.frame), ranking]);
        }
        let method = format!(
            "Softness comes from the undeformed configuration alone, by a model trained on {trained_on}. {}",
            credit(potential)
        );
        let figures = [histogram("softness", "softness", self.softness)]
            .into_iter()
            .chain(self.event.map(stress_strain))
            .collect();
        let methods = [method].into_iter().chain(estimates(self.indicators)).collect();
        Report {
            scene: Some(self.scene()),
            tables: vec![table],
            figures,
            ..part(format!("Soft spots of {source}"), finding, methods)
        }
    }
}

/// The report of `glass predict`.
pub fn prediction(source: &str, potential: &Potential, found: &nital_glass::Prediction) -> Report {
    let spots: Vec<usize> = found.soft_spots.iter().map(|spot| spot.row).collect();
    let map = SoftnessMap {
        frame: &found.frame,
        indicators: &found.indicators,
        softness: &found.softness,
        spots: &spots,
        event: found.shearing.as_ref(),
        verification: found.verification.as_ref(),
    };
    map.report(source, potential, &found.model_trained_on)
}
