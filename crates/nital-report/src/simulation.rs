//! The reports of `md` and `crystal compress`.

use nital_core::Frame;
use nital_crystal::compress::{CompressSettings, Compression};
use nital_sim::Potential;
use nital_sim::dynamics::Observables;

use crate::figure::{Figure, Series, Style};
use crate::palette::{BLUE, RED};
use crate::{Report, Scene, grouped};

/// A sentence that credits a potential.
pub(crate) fn credit(potential: &Potential) -> String {
    format!("The potential is {}: {}.", potential.name, potential.citation.trim_end_matches('.'))
}

pub fn dynamics(source: &str, potential: &Potential, rows: &[Observables], last: &Frame) -> Report {
    let curve = |name: &str, label: &str, value: fn(&Observables) -> Option<f64>| {
        let points =
            rows.iter().map(|row| Some([row.time, value(row)?])).collect::<Option<Vec<_>>>()?;
        let figure = Figure::new(
            name,
            ["time (ps)", label],
            format!("The {} at each saved frame.", name.replace('_', " ")),
        );
        Some(figure.with([Series::new("", Style::Line, BLUE, points)]))
    };
    let figures = [
        curve("temperature", "temperature (K)", |row| Some(row.temperature)),
        curve("total_energy", "potential + kinetic energy (eV)", |row| {
            Some(row.potential_energy + row.kinetic_energy)
        }),
        curve("pressure", "pressure (GPa)", |row| row.pressure),
        curve("volume", "volume (Å³)", |row| row.volume),
    ];
    let ending = |last: &Observables| {
        format!(
            "After {} steps ({:.3} ps) the temperature is {:.1} K and the potential energy {:.4} eV.",
            grouped(last.step),
            last.time,
            last.temperature,
            last.potential_energy
        )
    };
    let error = rows.iter().map(|row| row.force_error).fold(0.0, f64::max);
    let precision = format!(
        "Energies are f64. At the saved frames, no force that drove the run was more than {error:.1e} eV/Å from its f64 value."
    );
    Report {
        title: format!("Dynamics of {source}"),
        finding: rows.last().map(ending).into_iter().collect(),
        scene: Some(Scene::of_frame("The last frame.", last)),
        figures: figures.into_iter().flatten().collect(),
        methods: vec![credit(potential), precision],
        ..Report::default()
    }
}

/// Puts a compression in front of the report of the detection on its frames.
pub fn compression(
    source: &str,
    potential: &Potential,
    settings: &CompressSettings,
    outcome: &Compression,
    mut report: Report,
) -> Report {
    let yielding = outcome.yield_strain.zip(outcome.yield_stress);
    let sample = format!("The {} atoms", grouped(outcome.atoms as u64));
    let finding = match yielding {
        Some((strain, stress)) => {
            format!("{sample} yield at a strain of {strain:.4} and a stress of {stress:.2} GPa.")
        }
        None => format!("{sample} show no plastic event up to a strain of {}.", settings.strain),
    };
    let caption = "The load on the indenters over the first cross-section (the paper's figure 1b).";
    let curve = Series::new(
        "",
        Style::Line,
        BLUE,
        outcome.curve.iter().map(|sample| [sample.strain, sample.stress]),
    );
    let peak =
        yielding.map(|peak| Series::new("first plastic event", Style::Rings, RED, [peak.into()]));
    let figure =
        Figure::new("stress_strain", ["engineering strain", "compressive stress (GPa)"], caption);
    let method = format!(
        "Two flat indenters compress the relaxed sample at {:e}/s, with a Nosé-Hoover thermostat at {} K. The yield \
         point is the peak before the first fall of the stress by 5% during which bonds break. {}",
        settings.rate,
        settings.temperature,
        credit(potential)
    );
    report.title = format!("Compression of {source}");
    report.finding.insert(0, finding);
    let strain = |frame: usize| outcome.frames[frame].1;
    for shot in report.scene.iter_mut().flat_map(|scene| &mut scene.shots) {
        shot.label = format!("Frame {}, at a strain of {:.4}", shot.number, strain(shot.number));
    }
    let links = report
        .scene
        .as_ref()
        .map_or(Vec::new(), |scene| scene.links(|frame| (strain(frame), None)));
    report.figures.insert(0, figure.with([curve]).with(peak).linked(links));
    report.methods.insert(0, method);
    report
}
