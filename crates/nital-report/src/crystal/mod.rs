//! The report of `crystal detect`.

mod fit;

use nital_core::{Frame, Result, Vector};
use nital_crystal::detect::{Class, ClassId, Classifier, Findings, Model, SURFACE};

use crate::figure::{Figure, Series, Style};
use crate::scene::{Layer, Legend, Shot};
use crate::palette::{self, Color};
use crate::{Report, Scene, TextTable, grouped};

pub struct Detection<'a> {
    /// What to call the input.
    pub source: &'a str,
    pub model: &'a Model,
    /// `None` if the model came from a file.
    pub findings: Option<&'a Findings>,
    pub classes: &'a [Class],
    /// The number of each frame, and its atoms in each class.
    pub counts: &'a [(usize, Vec<u64>)],
    /// The frame to draw, with its labels.
    pub shown: Option<(&'a Frame, &'a [ClassId])>,
}

fn class_color(id: ClassId) -> Color {
    if id == SURFACE { palette::GREY } else { palette::color(usize::from(id) - 1) }
}

impl Detection<'_> {
    fn present(&self) -> impl Iterator<Item = &Class> {
        self.classes.iter().filter(|class| class.count > 0)
    }

    fn host(&self) -> Option<&Class> {
        self.present().filter(|class| class.id != SURFACE).max_by_key(|class| class.count)
    }

    pub fn report(&self) -> Result<Report> {
        let total: u64 = self.classes.iter().map(|class| class.count).sum();
        let share = |class: &Class| format!("{:.2}%", 100.0 * class.count as f64 / total as f64);
        let frames = if self.counts.len() > 1 {
            format!(" in {} frames", self.counts.len())
        } else {
            String::new()
        };
        let mut finding = vec![format!(
            "The {} atoms{frames} fall into {} classes.",
            grouped(total),
            self.present().count()
        )];
        finding.extend(
            self.host().map(|host| format!("The largest is {} ({}).", host.name, share(host))),
        );
        let row = |class: &Class| {
            let shape = class.shape.map_or("", |shape| shape.name()).to_owned();
            vec![
                class.id.to_string(),
                class.name.clone(),
                shape,
                grouped(class.count),
                share(class),
            ]
        };
        let mut table = TextTable::new(
            "Classes",
            &["class", "name", "shape", "atoms", "share"],
            self.present().map(row),
        );
        table.colors = self.present().map(|class| class_color(class.id)).collect();

        let mut figures = Vec::from_iter((self.counts.len() > 1).then(|| self.against_time()));
        figures.extend(
            self.findings
                .into_iter()
                .flat_map(|findings| fit::figures(findings, self.model, self.classes)),
        );
        let (method, citation) = match self.model.classifier {
            Classifier::BondAngle(_) => (
                "Each atom is described by the angles between its neighbours, counted in nine ranges (χ0 to χ8). An \
                 autoencoder picks the counts that matter. K-means and DBSCAN cluster them, and a class is a pair of \
                 one cluster from each.",
                "Barbot and Gatti, Unsupervised learning for structure detection in plastically deformed crystals",
            ),
            Classifier::Steinhardt(_) => (
                "Each atom is described by its neighbour-averaged Steinhardt parameters q1 to q8. An autoencoder \
                 reduces them, a Gaussian mixture clusters the result, and overlapping components are merged.",
                "Boattini et al. (2019), as applied in appendix B of Barbot and Gatti",
            ),
        };
        let naming = "The classes come from the data alone. Afterwards each is named for the lattice that common \
                      neighbour analysis finds most in it, or else for its number of neighbours.";
        Ok(Report {
            title: format!("Structures in {}", self.source),
            finding,
            scene: self.shown.map(|(frame, labels)| self.scene(frame, labels)).transpose()?,
            figures,
            tables: vec![table],
            methods: vec![method.to_owned(), naming.to_owned()],
            citations: vec![citation],
..Report::default()
        })
    }

    fn against_time(&self) -> Figure {
        let series = |class: &Class| {
            let points = self
                .counts
                .iter()
                .map(|(frame, counts)| [*frame as f64, counts[usize::from(class.id)] as f64]);
            Series::new(&class.name, Style::Dotted, class_color(class.id), points)
        };
        let figure = Figure::new(
            "classes_by_frame",
            ["frame", "atoms"],
            "The atoms in each class, frame by frame.",
        );
        Figure { logarithmic: true, ..figure }.with(self.present().map(series))
    }

    fn scene(&self, frame: &Frame, labels: &[ClassId]) -> Result<Scene> {
        let host = self.host().map_or(SURFACE, |host| host.id);
        let is_defect = |class: ClassId| class != SURFACE && class != host;
        let any = labels.iter().any(|&class| is_defect(class));
        let legend = self.classes.iter().map(|class| Legend { name: class.name.clone(), color: class_color(class.id), visible: !any || is_defect(class.id) }).collect();
        let mut shot = Shot::of_rows(String::new(), frame, 0..frame.len());
        shot.layers.push(("class".to_owned(), Layer::Classes { legend, codes: labels.iter().map(|&class| class as u8).collect() }));
        Ok(Scene::new(String::new(), frame, vec![shot]))
    }
}
