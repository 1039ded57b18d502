//! The reports of the `nano` commands. Each is a part that `nano study` joins to the others.

mod families;
mod map;
mod melt;
mod order;
mod refinement;

use nital_core::Frame;
use nital_nano::harmonic::Superposition;
use nital_nano::regression::Fit;
use nital_nano::search::{Best, Search, mixing_energies};
use nital_nano::{Motif, Particle};

use crate::figure::{Band, Figure, Series, Style};
use crate::palette::{self, BLUE, RED};
use crate::scene::{ATOM, ROOM, Shot};
use crate::simulation::credit;
use crate::{Report, Scene, TextTable, counted, grouped};
pub use families::families;
use families::{Kind, bands, families_of};
pub use map::map;
pub use melt::melt;
pub use order::order;
pub use refinement::refinement;

const PAPER: &str =
    "Roncaglia, Rapetti and Ferrando, on regression and clustering of AgCu nanoalloys";
const MIXING: &str = "mixing energy (eV)";

fn part(title: String, finding: Vec<String>, method: String) -> Report {
    Report { title, finding, methods: vec![method], citations: vec![PAPER], ..Report::default() }
}

/// A scene with a shot for each cluster, or for as many as fit. The `wanted` ones are always among
/// them, and it begins on the first of those.
fn particle_scene<'a>(frames: impl Iterator<Item = &'a Frame>, wanted: &[usize]) -> Scene {
    let frames: Vec<&Frame> = frames.collect();
    // A study's page joins two such scenes, and a shot's own fields take room too.
    let stride =
        frames.iter().map(|frame| (ATOM + 1) * frame.len() + 500).sum::<usize>().div_ceil(ROOM / 2);
    let shot = |number: usize| {
        let frame = frames[number];
        let energy = frame.info("energy").and_then(|energy| energy.parse::<f64>().ok());
        let name = frame.info("formula").map_or(format!("Frame {number}"), str::to_owned);
        let label = name + &energy.map_or(String::new(), |energy| format!(", {energy:.4} eV"));
        Shot { number, label, ..Shot::of_frame(frame, &[], &[]) }
    };
    let shots: Vec<Shot> = (0..frames.len())
        .filter(|number| number % stride == 0 || wanted.contains(number))
        .map(shot)
        .collect();
    let mut caption = "Coloured by element; the cutaway under Slice shows the core.".to_owned();
    if stride > 1 {
        caption += &format!(" The page holds {} of the {} structures.", shots.len(), frames.len());
    }
    let first = shots.iter().position(|shot| shot.number == wanted[0]).unwrap_or(0);
    Scene { first, noun: "Particle", ..Scene::new(caption, frames[wanted[0]], shots) }
}

fn effort(search: &Search) -> String {
    format!(
        "The search took {}: {} minimisations and {} force calls. Its minima are putative, and a longer search may find lower ones. {}",
        counted(search.history.len(), "round"),
        grouped(search.steps()),
        grouped(search.evaluations()),
        credit(search.potential())
    )
}

fn motif_name(motif: Option<Motif>) -> &'static str {
    motif.map_or("no known motif", Motif::name)
}

fn in_words(particle: &Particle) -> [String; 2] {
    [motif_name(particle.morphology.motif).to_owned(), particle.chemistry().ordering_in_words]
}

/// `minima` are the distinct minima of one composition, lowest first.
pub fn search(search: &Search, best: &Best, minima: &[Particle]) -> Report {
    let ([motif, ordering], formula) = (in_words(&minima[0]), &minima[0].formula);
    let finding = vec![
        format!("The lowest {formula} found has {:.6} eV ({motif}, {ordering}).", best.energy),
        format!("It appeared in round {} of {}.", best.round, search.history.len()),
    ];
    let above = |particle: &Particle| particle.energy.unwrap_or(f64::NAN) - best.energy;
    let row = |(rank, particle): (usize, &Particle)| {
        let [motif, ordering] = in_words(particle);
        vec![
            rank.to_string(),
            format!("{:.4}", above(particle)),
            motif,
            ordering,
            particle.morphology.symmetry_order.to_string(),
        ]
    };
    let scene = particle_scene(minima.iter().map(|particle| &particle.frame), &[0]);
    let mut table = TextTable::new(
        "The lowest minima",
        &["frame", "above best (eV)", "motif", "ordering", "symmetry"],
        minima.iter().enumerate().take(10).map(row),
    );
    table.targets = (0..table.rows.len()).map(|rank| scene.target(rank)).collect();
    let progress =
        (1..).zip(&search.history).map(|(round, energies)| [f64::from(round), energies[0]]);
    let pool: Vec<_> = minima
        .iter()
        .map(|particle| [particle.morphology.signatures.fractions()[1], above(particle)])
        .collect();
    let figures = vec![
        Figure::new(
            "convergence",
            ["round", "best energy (eV)"],
            "The best energy after each round.",
        )
        .with([Series::new("", Style::Line, BLUE, progress)]),
        Figure::new(
            "pool",
            ["422 fraction", "energy above the best (eV)"],
            "The minima that were kept.",
        )
        .linked(scene.links(|rank| (pool[rank][0], Some(pool[rank][1]))))
        .with([Series::new("", Style::Points, BLUE, pool)]),
    ];

    Report {
        figures,
        scene: Some(scene),
        tables: vec![table],
        ..part(format!("Minima of {formula}"), finding, effort(search))
    }
}

fn composition_axis(element: &str) -> String {
    format!("{element} atoms, m")
}

pub fn sweep(search: &Search, best: &[Best]) -> Report {
    sweep_with(search, best, Vec::new())
}

/// The `bands` are those of the families, if they are known.
fn sweep_with(search: &Search, best: &[Best], bands: Vec<Band>) -> Report {
    let (elements, rounds) = (&search.potential().elements, search.history.len() as u64);
    let points: Vec<(f64, f64)> =
        best.iter().map(|best| (best.counts[0] as f64, best.energy)).collect();
    let (mixing, axis) = (mixing_energies(&points), composition_axis(&elements[0]));
    let deepest = (0..best.len()).min_by(|&a, &b| mixing[a].total_cmp(&mixing[b])).unwrap_or(0);
    let formula = best[deepest].frame.info("formula").unwrap_or("");
    let late = best.iter().filter(|best| 2 * best.round > rounds).count();
    let finding = vec![
        format!(
            "The mixing energy is negative for {} of {} alloys, and lowest at {formula} ({:.3} eV).",
            mixing.iter().filter(|&&energy| energy < -1e-9).count(),
            best.len() - 2,
            mixing[deepest]
        ),
        format!(
            "{late} of the {} compositions still improved in the second half of the {}.",
            best.len(),
            counted(rounds as usize, "round")
        ),
    ];
    let scene = particle_scene(best.iter().map(|best| &best.frame), &[deepest]);
    let borders = if bands.is_empty() { "" } else { " Each band is a family, with its number." };
    let curve = Series::new(
        "",
        Style::Dotted,
        BLUE,
        points.iter().zip(&mixing).map(|(point, &energy)| [point.0, energy]),
    );
    let found = Series::new(
        "",
        Style::Points,
        BLUE,
        best.iter().map(|best| [best.counts[0] as f64, best.round as f64]),
    );
    let last = &search.history[search.history.len() - 1];
    let unsettled = |energies: &Vec<f64>| {
        energies.iter().zip(last).filter(|(then, now)| **then - **now > 0.01).count() as f64
    };
    let settling = Series::new(
        "",
        Style::Line,
        BLUE,
        (1..).zip(&search.history).map(|(round, energies)| [f64::from(round), unsettled(energies)]),
    );
    let mut figures = vec![
        Figure::new(
            "mixing",
            [&axis, MIXING],
            format!(
                "The mixing energy of the best structures (the paper's figures 2A and 5).{borders}"
            ),
        )
        .with([curve])
        .linked(scene.links(|index| (points[index].0, Some(mixing[index])))),
        Figure::new(
            "found_in_round",
            [&axis, "round"],
            "The round that found each best structure. Late finds are the least certain.",
        )
        .with([found]),
        Figure::new(
            "convergence",
            ["round", "compositions"],
            "How many compositions were still more than 0.01 eV above their final energy.",
        )
        .with([settling]),
    ];
    figures[0].bands = bands;

    let title = format!("{} nanoalloys of {} atoms", elements.join("-"), best[0].frame.len());
    Report { figures, scene: Some(scene), ..part(title, finding, effort(search)) }
}

pub fn fit(source: &str, element: &str, fit: &Fit) -> Report {
    let points = |label: &str, style, color, points: &[(f64, f64)]| {
        Series::new(label, style, color, points.iter().map(|&point| point.into()))
    };
    let (mut figures, mut rows) = (Vec::new(), Vec::new());
    for split in &fit.splits {
        let (share, parameters) = ((100.0 * split.train_share).round(), split.parameters);
        let caption = format!(
            "The regression trained on {share}% of the compositions, and those held out to test it (the paper's figures 2B and 5)."
        );
        figures.push(
            Figure::new(
                format!("regression_{share}"),
                [&composition_axis(element), MIXING],
                caption,
            )
            .with([
                points("search", Style::Points, BLUE, &fit.points),
                points("held out", Style::Points, RED, &split.test),
                points("regression", Style::Line, palette::INK, &split.curve),
            ]),
        );
        let numbers = [parameters.gamma, parameters.c, parameters.epsilon]
            .map(|value| format!("{}", value as f32));
        rows.push(
            [
                vec![format!("{share}/{}", 100.0 - share)],
                numbers.to_vec(),
                vec![format!("{:.6}", split.r2_train), format!("{:.6}", split.r2_test)],
            ]
            .concat(),
        );
    }
    let finding = vec![format!(
        "A regression on 80% of the compositions predicts the rest with R² = {:.5}.",
        fit.splits[0].r2_test
    )];
    let method = "The mixing energy is fitted by ε-support vector regression with a Gaussian kernel. Its parameters are chosen by five-fold \
                  cross-validation on the training share alone. The table of predictions comes from a fit to all compositions.";
    let tables = vec![TextTable::new(
        "Regression",
        &["split", "γ", "C", "ε (eV)", "R² training", "R² test"],
        rows,
    )];
    Report {
        figures,
        tables,
        ..part(format!("Mixing energy in {source}"), finding, method.to_owned())
    }
}

/// The probability of each family against temperature.
fn probabilities(name: String, thermo: &Superposition) -> Figure {
    let series = thermo.families.families.iter().enumerate().map(|(index, family)| {
        let points =
            thermo.probabilities.iter().map(|(temperature, shares)| [*temperature, shares[index]]);
        Series::new(
            format!("{} {}", Kind::Isomers.name(index), family.describe()),
            Style::Line,
            Kind::Isomers.color(index),
            points,
        )
    });
    let (formula, members) =
        (&thermo.particles[0].formula, counted(thermo.families.members(), "isomer"));
    Figure::new(
        name,
        ["temperature (K)", "probability"],
        format!(
            "The families of {formula} against temperature, from {members} (the paper's figure 12)."
        ),
    )
    .with(series)
}

/// `others` are further compositions, which get a plot each.
pub fn thermo(
    potential: &nital_sim::Potential,
    thermo: &Superposition,
    others: &[Superposition],
) -> Report {
    let formula = &thermo.particles[0].formula;
    let lead = |(index, from, to): (usize, f64, f64)| {
        let family = &thermo.families.families[index];
        format!(
            "From {from} to {to} K the most probable family of {formula} is {}, {}.",
            Kind::Isomers.name(index),
            family.describe()
        )
    };
    let method = format!(
        "Each distinct minimum is weighted by the harmonic superposition approximation, from its energy, normal modes, moments of inertia and \
         point group. That holds well below melting, and counts only the minima given. {}",
        credit(potential)
    );
    let mut report = part(
        format!("{formula} against temperature"),
        thermo.leaders().into_iter().map(lead).collect(),
        method,
    );
    report.figures.push(probabilities("probabilities".to_owned(), thermo));
    report.appendix = others
        .iter()
        .map(|other| probabilities(format!("probabilities/{}", other.particles[0].formula), other))
        .collect();
    report.join(families_of(Kind::Isomers, "", None, &thermo.particles, &thermo.families))
}

/// The report of `nano study`, which joins those of its parts.
pub fn study(result: &nital_nano::StudyResult) -> Report {
    let Some(analysis) = &result.analysis else {
        return sweep(&result.search, &result.sweep.best);
    };
    let potential = result.search.potential();
    let element = &potential.elements[0];
    let nital_nano::FamilyResult { particles, families: found } = &analysis.compositions;
    let mut report =
        sweep_with(&result.search, &result.sweep.best, bands(element, particles, found))
            .join(families("", Some(element), particles, found));
    if let Some(regression) = &analysis.fit {
        report = report.join(fit("", element, regression));
    }
    let uncut =
        families_of(Kind::AllIsomers, "", None, &analysis.isomers.particles, &analysis.all_isomers);
    report.join(thermo(potential, &analysis.isomers, &analysis.others)).with_figures_of(uncut)
}
