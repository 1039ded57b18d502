//! The figures and tables of a clustering into families.

use nital_nano::Particle;
use nital_nano::families::{ClusterScore, Clustering, Families, Family};

use super::{part, particle_scene};
use crate::figure::{Figure, Series, Style};
use crate::page::Thumbnail;
use crate::palette::{self, BLUE, GREY, INK};
use crate::scene::Still;
use crate::{Report, Scene, TextTable, counted};

/// Each structure's number of atoms of `element` with its family, in order of that number.
fn along(
    element: &str,
    particles: &[Particle],
    families: &Families,
) -> Vec<(usize, Option<usize>)> {
    let mut all: Vec<_> = particles
        .iter()
        .map(|particle| particle.atoms_of(element))
        .zip(families.labels.iter().copied())
        .collect();
    all.sort_unstable();
    all.dedup();
    all
}

/// The numbers of atoms of `element` at which the family changes.
pub fn boundaries(element: &str, particles: &[Particle], families: &Families) -> Vec<f64> {
    along(element, particles, families)
        .windows(2)
        .filter(|pair| pair[0].1 != pair[1].1)
        .map(|pair| (pair[0].0 + pair[1].0) as f64 / 2.0)
        .collect()
}

fn map(name: String, particles: &[Particle], families: &Families, scene: &Scene) -> Figure {
    let place = |[axial, twin, _]: [f64; 3]| [twin, axial];
    let members = |label: Option<usize>| {
        let own = particles.iter().zip(&families.labels).filter(move |pair| *pair.1 == label);
        own.map(move |(particle, _)| place(particle.morphology.signatures.fractions()))
    };
    let mut series = Vec::from_iter(
        families
            .labels
            .contains(&None)
            .then(|| Series::new("above the cutoff", Style::Points, GREY, members(None))),
    );
    series.extend((0..families.k).map(|index| {
        Series::new(
            format!("family {}", index + 1),
            Style::Points,
            palette::color(index),
            members(Some(index)),
        )
    }));
    series.push(Series::new(
        "centres",
        Style::Rings,
        INK,
        families.families.iter().map(|family| place(family.center)),
    ));
    let mut caption = "Each structure by its shares of twin-plane (422) and fivefold (555) bonds (the paper's figures 3 and 6).";
    if let Some((mixture, _)) =
        families.mixture.as_ref().filter(|(_, columns)| columns[..] == [0, 1])
    {
        caption = "Each isomer by its shares of twin-plane (422) and fivefold (555) bonds, and each Gaussian at two standard deviations (the paper's figures 8 and 10).";
        for component in &mixture.components {
            let (mean, whitening) = (&component.mean, &component.whitening);
            let point = |step: u32| {
                let (sine, cosine) = (f64::from(step) * std::f64::consts::TAU / 48.0).sin_cos();
                let axial = 2.0 * cosine / whitening[0][0];
                [
                    mean[1] + (2.0 * sine - whitening[1][0] * axial) / whitening[1][1],
                    mean[0] + axial,
                ]
            };
            series.insert(0, Series::new("", Style::Line, GREY, (0..=48).map(point)));
        }
    }
    let links = scene.links(|number| {
        let [x, y] = place(particles[number].morphology.signatures.fractions());
        (x, Some(y))
    });
    Figure::new(name, ["422 fraction", "555 fraction"], caption).with(series).linked(links)
}

/// `prefix` begins the names of its files. Ranges of composition count the atoms of `element`.
pub fn families(
    source: &str,
    prefix: &str,
    element: Option<&str>,
    particles: &[Particle],
    families: &Families,
) -> Report {
    let isomers = particles.iter().all(|particle| particle.formula == particles[0].formula);
    let first = particles.iter().map(|particle| particle.formula.symbols[0].as_str()).min();
    let element = element.or(first).unwrap_or_default();
    let lowest =
        particles.iter().filter_map(|particle| particle.energy).fold(f64::INFINITY, f64::min);
    let order = along(element, particles, families);
    let extent = |family: &Family| {
        if isomers {
            return particles[family.representative]
                .energy
                .map_or(String::new(), |energy| format!("{:.3}", energy - lowest));
        }
        let runs = order.chunk_by(|a, b| a.1 == b.1).filter(|run| run[0].1 == Some(family.id - 1));
        let range = |run: &[(usize, _)]| {
            if run.len() == 1 {
                run[0].0.to_string()
            } else {
                format!("{}–{}", run[0].0, run[run.len() - 1].0)
            }
        };
        runs.map(range).collect::<Vec<_>>().join(", ")
    };
    let row = |family: &Family| {
        vec![
            family.id.to_string(),
            family.count.to_string(),
            family.describe(),
            family.ordering.name().to_owned(),
            extent(family),
        ]
    };
    let what = if isomers {
        format!("isomers of {}", particles[0].formula)
    } else {
        "structures".to_owned()
    };
    let last =
        if isomers { "lowest, above best (eV)".to_owned() } else { format!("{element} atoms") };
    let mut table = TextTable::new(
        &format!("Families of the {} {what}", families.members()),
        &["family", "members", "motif", "ordering", &last],
        families.families.iter().map(row),
    );
    let representatives: Vec<usize> =
        families.families.iter().map(|family| family.representative).collect();
    let scene = particle_scene(particles.iter().map(|particle| &particle.frame), &representatives);
    table.targets = representatives.iter().map(|&number| scene.target(number)).collect();
    table.colors = (0..families.k).map(palette::color).collect();
    let subset = |subset: &nital_nano::families::Subset| {
        vec![
            subset.signatures.clone(),
            subset.k.to_string(),
            format!("{:.3}", subset.adjusted_rand),
        ]
    };
    let subsets = TextTable::new(
        "Other choices of signatures",
        &["signatures", "families", "agreement with all three (adjusted Rand index)"],
        families.subsets.iter().map(subset),
    );

    let score = |name: &str, label: &str, value: fn(&ClusterScore) -> Option<f64>| {
        let points: Vec<_> = families
            .scores
            .iter()
            .filter_map(|score| Some([score.k as f64, value(score)?]))
            .collect();
        let caption = format!(
            "The {label} of the {} {what} against the number of families; the line marks the one chosen (the paper's figures 4A, 7A and 9).",
            families.members()
        );
        let figure = Figure::new(format!("{prefix}{name}"), ["families, K", label], caption)
            .marked([families.k as f64]);
        (!points.is_empty()).then(|| figure.with([Series::new("", Style::Dotted, BLUE, points)]))
    };
    let figures = [
        Some(map(format!("{prefix}family_map"), particles, families, &scene)),
        score("silhouette", "silhouette", |score| score.silhouette),
        score("bic", "BIC", |score| score.bic),
    ];
    let thumbnail = |family: &Family| {
        let particle = &particles[family.representative];
        let caption = format!(
            "Family {} of the {what}: {}, {}, {}.",
            family.id,
            particle.formula,
            family.describe(),
            particle.morphology.ordering.name()
        );
        Thumbnail {
            name: format!("{prefix}family_{}", family.id),
            caption,
            still: Still::with_cutaway(&particle.frame),
            target: scene.target(family.representative),
        }
    };
    let method = match families.method {
        Clustering::Kmeans => "K-means, with their number from the silhouette",
        Clustering::Gmm => {
            "a Gaussian mixture, with their number from the Bayesian information criterion"
        }
    };
    let method = format!(
        "Families come from the fractions of bonds with each common-neighbour signature, by {method}."
    );
    let finding = vec![format!(
        "The {} {what} fall into {}.",
        families.members(),
        counted(families.k, "family")
    )];
    Report {
        figures: figures.into_iter().flatten().collect(),
        tables: [table]
            .into_iter()
            .chain(Some(subsets).filter(|table| !table.rows.is_empty()))
            .collect(),
        gallery: families.families.iter().map(thumbnail).collect(),
        scene: Some(scene),
        ..part(format!("Families in {source}"), finding, method)
    }
}
