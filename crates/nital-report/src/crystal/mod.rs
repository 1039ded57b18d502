//! The report of `crystal detect`.

mod fit;
mod microstructure;
mod pictures;

use nital_crystal::detect::{Class, Classifier, Detection, NOT_SEEN, SURFACE, Shape};

use crate::figure::{Figure, Series, Style};
use crate::palette::{self, BLUE, Color};
use crate::{Report, Scene, TextTable, counted, grouped};
pub use pictures::FramePictures;

/// The report of a detection on the input called `source`. Without `pictures` it has none.
pub fn detection(source: &str, found: &Detection, pictures: Option<FramePictures>) -> Report {
    Page { source, found }.report(pictures)
}

struct Page<'a> {
    source: &'a str,
    found: &'a Detection,
}

/// A class with a known name has the same colour in every report. The others take the colours
/// that are left, in order.
fn class_color(class: &Class, classes: &[Class]) -> Color {
    let named = |class: &Class| palette::of_name(&class.name);
    let mut free = (0..palette::COUNT)
        .map(palette::color)
        .filter(|&color| classes.iter().all(|other| named(other) != Some(color)))
        .cycle();
    let is_ahead =
        |other: &&Class| other.id < class.id && named(other).is_none() && other.name != NOT_SEEN;
    let rank = classes.iter().filter(is_ahead).count();
    named(class).or_else(|| free.nth(rank)).unwrap_or(palette::INK)
}

impl Page<'_> {
    fn present(&self) -> impl Iterator<Item = &Class> {
        self.found.classes.iter().filter(|class| class.count > 0)
    }

    /// The method in words, and the paper whose method it is.
    fn method(&self) -> (&'static str, Option<&'static str>) {
        const BARBOT: &str = "Barbot and Gatti, Unsupervised learning for structure detection in plastically deformed crystals";
        match self.found.model.classifier {
            Classifier::Auto(_) => (
                "Each atom is fitted to a site of an ideal lattice, which is a known one or is learnt from the sample, and thermal \
                 noise is removed where there is any. Defects are named by what they do to that lattice. A circuit of ideal \
                 vectors that does not close holds a dislocation, and gives its Burgers vector. Where the lattice turns there is a \
                 grain boundary. Vacancies and interstitials are the difference between the sites and the atoms of a region.",
                None,
            ),
            Classifier::BondAngle(_) => (
                "Each atom is described by the angles between its neighbours, counted in nine ranges (χ0 to χ8). An autoencoder picks \
                 the counts that matter. K-means and DBSCAN cluster them, and a class is a pair of one cluster from each. Afterwards a \
                 class is named for the lattice that common neighbour analysis finds in it, or else for its number of neighbours.",
                Some(BARBOT),
            ),
            Classifier::Steinhardt(_) => (
                "Each atom is described by its neighbour-averaged Steinhardt parameters q1 to q8. An autoencoder reduces them, a Gaussian \
                 mixture clusters the result, and overlapping components are merged. Afterwards a class is named for the lattice that \
                 common neighbour analysis finds in it, or else for its number of neighbours.",
                Some("Boattini et al. (2019), as applied in appendix B of Barbot and Gatti"),
            ),
        }
    }

    fn report(&self, pictures: Option<FramePictures>) -> Report {
        let (total, is_run) = (
            self.found.classes.iter().map(|class| class.count).sum::<u64>(),
            self.found.counts.len() > 1,
        );
        let share = |class: &Class| format!("{:.2}%", 100.0 * class.count as f64 / total as f64);
        let host =
            self.present().filter(|class| class.id != SURFACE).max_by_key(|class| class.count);
        let frames =
            if is_run { format!(" in {} frames", self.found.counts.len()) } else { String::new() };
        let mut finding = vec![format!(
            "The {} atoms{frames} fall into {}.",
            grouped(total),
            counted(self.present().count(), "class")
        )];
        finding.extend(host.map(|host| format!("The largest is {} ({}).", host.name, share(host))));
        finding.extend(self.found.measures.last().map(|(_, measures)| {
            format!(
                "{} has {}.",
                if is_run { "The last frame" } else { "The sample" },
                microstructure::in_words(measures)
            )
        }));

        let unknown = self.present().find(|class| class.name == "unknown");
        finding.extend(unknown.map(|class| {
            format!("The model has no class for {}.", counted(class.count as usize, "atom"))
        }));

        let is_alloy = self.present().any(|class| class.composition.len() > 1);
        let row = |class: &Class| {
            let composition: Vec<String> = class
                .composition
                .iter()
                .map(|(name, share)| format!("{:.0}% {name}", 100.0 * share))
                .collect();
            let cells = [
                class.id.to_string(),
                class.name.clone(),
                class.shape.map_or("", Shape::name).to_owned(),
                grouped(class.count),
                share(class),
            ];
            cells.into_iter().chain(is_alloy.then(|| composition.join(", "))).collect()
        };
        let header = &["class", "name", "shape", "atoms", "share", "composition"]
            [..5 + usize::from(is_alloy)];
        let mut tables = vec![TextTable {
            colors: self.present().map(|class| class_color(class, &self.found.classes)).collect(),
            ..TextTable::new("Classes", header, self.present().map(row))
        }];
        let comparison = pictures.as_ref().map(|pictures| pictures.comparison(&self.found.classes));
        let gallery = pictures.iter().flat_map(FramePictures::grain_picture).collect();
        let scene = pictures.and_then(|pictures| {
            pictures.into_scene(&self.found.classes, host.map_or(SURFACE, |host| host.id))
        });
        let when = if is_run { " in the last frame" } else { "" };
        if let Some(found) = &self.found.last {
            let shot = scene.as_ref().map(|scene| scene.first);
            tables.extend(microstructure::Tables { found, when, shot }.all());
        }
        tables.extend(comparison);

        let mut figures =
            if is_run { self.against_time(scene.as_ref()) } else { vec![self.sizes()] };
        figures
            .extend(self.found.last.iter().flat_map(|found| microstructure::figures(found, when)));
        figures.extend(
            self.found.findings.iter().flat_map(|findings| {
                fit::figures(findings, &self.found.model, &self.found.classes)
            }),
        );
        let (method, citation) = self.method();
        let title = format!("Structures in {}", self.source);
        Report {
            title,
            finding,
            scene,
            figures,
            tables,
            methods: vec![method.to_owned()],
            citations: citation.into_iter().collect(),
            gallery,
            ..Report::default()
        }
    }

    fn sizes(&self) -> Figure {
        let bar = |(x, class): (usize, &Class)| {
            Series::new(
                "",
                Style::Bars,
                class_color(class, &self.found.classes),
                [[x as f64, class.count as f64]],
            )
        };
        let figure = Figure::new("class_sizes", ["", "atoms"], "The atoms in each class.");
        let categories = self.present().map(|class| class.name.clone()).collect();
        Figure { logarithmic: true, categories, ..figure }.with(self.present().enumerate().map(bar))
    }

    fn against_time(&self, scene: Option<&Scene>) -> Vec<Figure> {
        let style = if self.found.counts.len() > 60 { Style::Line } else { Style::Dotted };
        let series = |class: &Class| {
            let points = self.found.counts.iter().map(|(frame, counts)| {
                [
                    *frame as f64,
                    counts.get(usize::from(class.id)).map_or(0.0, |&count| count as f64),
                ]
            });
            Series::new(&class.name, style, class_color(class, &self.found.classes), points)
        };
        let figure = Figure::new(
            "classes_by_frame",
            ["frame", "atoms"],
            "The atoms in each class, frame by frame.",
        );
        let mut figures =
            vec![Figure { logarithmic: true, ..figure }.with(self.present().map(series))];
        if self.found.measures.iter().any(|(_, measures)| measures.line_length > 0.0) {
            let lengths = Series::new(
                "",
                style,
                BLUE,
                self.found
                    .measures
                    .iter()
                    .map(|(frame, measures)| [*frame as f64, measures.line_length]),
            );
            figures.push(
                Figure::new(
                    "line_length",
                    ["frame", "line length (Å)"],
                    "The length of the dislocations, frame by frame.",
                )
                .with([lengths]),
            );
        }
        let links = scene.map_or(Vec::new(), |scene| scene.links(|frame| (frame as f64, None)));
        figures.into_iter().map(|figure| figure.linked(links.clone())).collect()
    }
}
